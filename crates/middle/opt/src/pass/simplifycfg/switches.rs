//! Turns a `switch` into branches where those say it more plainly.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::cannot_be_undef;
use crate::utility::edges;

const MAX_CASES: usize = 256;

impl Simplifier<'_> {
    pub(super) fn make_branches(&mut self, block: Block, switch: Inst) -> bool {
        if self.body.operands(switch).len() > 2 * MAX_CASES || !self.body.attachments(switch).is_empty() {
            return false;
        }
        if self.leads_to_large_join(block) {
            return false;
        }
        let chooser = self.body.operands(switch)[0].as_inst();
        chooser.iter().for_each(|&inst| self.replacements.apply_to(self.body, inst));
        let unfolded = chooser.and_then(|inst| match self.body.op(inst) {
            Op::Select => self.unfold_select(block, switch, inst),
            _ => self.unfold_order(block, switch, inst),
        });
        unfolded.or_else(|| self.compare_with_range(block, switch)).is_some()
    }

    /// The target of the `switch` for an integer constant.
    fn target_for(&self, switch: Inst, number: Value) -> Option<Block> {
        self.context.as_int(number)?;
        let case = self.body.cases(switch).find(|case| case.0 == number);
        case.map_or(self.body.operands(switch)[1].as_block(), |case| Some(case.1))
    }

    fn branch(&mut self, block: Block, condition: Value, targets: [Block; 2]) {
        self.redirect(block, Op::CondBr, &[condition, targets[0].into(), targets[1].into()]);
    }

    /// A `select` with a constant arm becomes a branch, past the `switch` on that side.
    fn unfold_select(&mut self, block: Block, switch: Inst, select: Inst) -> Option<()> {
        let [condition, if_true, if_false] = self.body.first_operands(select);
        let targets = [if_true, if_false].map(|arm| self.target_for(switch, arm));
        let is_possible = match targets {
            [None, None] => false,
            [Some(_), Some(_)] => if_true != if_false,
            _ => self.uses[select] <= 1 && cannot_be_undef(self.function(), condition),
        };
        if !is_possible {
            return None;
        }
        let sides = [(if_true, targets[0]), (if_false, targets[1])].map(|(arm, target)| match target {
            Some(target) => self.way_to(block, target),
            None => self.copy_switch(block, switch, arm),
        });
        self.branch(block, condition, sides);
        Some(())
    }

    /// A new block with the same `switch` on another value.
    fn copy_switch(&mut self, block: Block, switch: Inst, value: Value) -> Block {
        let (copy, location) = (self.body.new_block_after(block), self.body.location(switch));
        let operands = [&[value], &self.body.operands(switch)[1..]].concat();
        Builder { location, ..Builder::at_end(self.context, self.body, copy) }.inst(Op::Switch, Type::VOID, &operands);
        self.count_uses(value, 1);
        // The edges of `block` are about to go, so the uses in the phis stay as many.
        for target in operands.iter().filter_map(|operand| operand.as_block()) {
            edges::add_incoming_like(self.body, target, copy, block);
            self.predecessors[target].push(copy);
        }
        copy
    }

    /// A `switch` on a three-way comparison becomes two comparisons.
    fn unfold_order(&mut self, block: Block, switch: Inst, order: Inst) -> Option<()> {
        let is_less = match self.function().intrinsic(order)? {
            Intrinsic::Ucmp => IntPredicate::Ult,
            Intrinsic::Scmp => IntPredicate::Slt,
            _ => return None,
        };
        let ([_, left, right], ty) = (self.body.first_operands(order), self.body[order].ty);
        let target = |number| self.target_for(switch, self.context.int(ty, number).into());
        let [less, equal, greater] = [target(-1)?, target(0)?, target(1)?].map(|to| self.way_to(block, to));
        let mut builder = Builder::before(self.context, self.body, switch);
        let is_equal = builder.icmp(IntPredicate::Eq, left, right);
        let unequal = builder.body.new_block_after(block);
        builder.cursor = Cursor::End(unequal);
        let is_less = builder.icmp(is_less, left, right);
        builder.unreachable();
        [left, right].into_iter().for_each(|operand| self.count_uses(operand, 2));
        self.branch(unequal, is_less, [less, greater]);
        self.branch(block, is_equal, [equal, unequal]);
        Some(())
    }

    /// A `switch` with two targets, one of them for a range of consecutive values, becomes a test for that range.
    fn compare_with_range(&mut self, block: Block, switch: Inst) -> Option<()> {
        let [value, default] = self.body.first_operands(switch);
        if !self.compares_ranges || self.function().type_of(value).int_width()? > 64 {
            return None;
        }
        let first = self.body.cases(switch).next()?.1;
        let default = default.as_block().filter(|&default| !self.is_unreachable(default));
        let second = default.or_else(|| self.body.cases(switch).map(|case| case.1).find(|&target| target != first))?;
        if self.body.cases(switch).any(|(_, target)| target != first && Some(target) != default.xor(Some(second))) {
            return None;
        }
        let ((start, length), targets) = match self.range_of(switch, first) {
            Some(range) => (range, [first, second]),
            None => (self.range_of(switch, second)?, [second, first]),
        };
        let targets = targets.map(|target| self.way_to(block, target));
        let mut builder = Builder::before(self.context, self.body, switch);
        let index = builder.binary_int(BinaryOp::Add, value, start.wrapping_neg());
        let is_inside = builder.icmp(IntPredicate::Ule, index, builder.int_like(index, length - 1));
        self.count_uses(index, 1);
        self.branch(block, is_inside, targets);
        Some(())
    }

    /// The first of the cases that go to `target`, and their number, if they are consecutive.
    fn range_of(&self, switch: Inst, target: Block) -> Option<(i64, i64)> {
        let own = self.body.cases(switch).filter(|case| case.1 == target);
        let numbers: SmallVec<[u64; 8]> = own.map(|case| self.context.as_u64(case.0)).collect::<Option<_>>()?;
        let (&least, &greatest) = (numbers.iter().min()?, numbers.iter().max()?);
        (greatest - least == numbers.len() as u64 - 1).then_some((least as i64, numbers.len() as i64))
    }
}
