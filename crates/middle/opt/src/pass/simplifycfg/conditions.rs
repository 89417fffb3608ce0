//! If-conversion and the merging of branch conditions. Both speculate a little work to save a branch.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Simplifier;
use crate::analysis::effects;
use crate::utility::{edges, merge, weights};

/// How much may be speculated to save a branch, selects included. Most instructions cost 1.
const MAX_SPECULATED: u32 = 5;
const MAX_PHIS: usize = 12;
const MAX_PREDECESSORS: usize = 64;

type Differences = SmallVec<[(Inst, [Value; 2]); 4]>;

impl Simplifier<'_> {
    /// What it costs to run all of a block but its terminator, if that does no harm. Its assumptions would be lost.
    fn speculation_cost(&mut self, block: Block) -> Option<u32> {
        let mut total = 0;
        let mut next = self.body.first_inst(block);
        for _ in 0..=2 * MAX_SPECULATED {
            let inst = next?;
            self.replacements.apply_to(self.body, inst);
            total += match self.body.op(inst) {
                op if op.is_terminator() => return Some(total),
                Op::Call(..) if self.is_assumption(inst) => 0,
                op if op == Op::Phi || !effects::is_speculatable(self.context, self.body, inst) => return None,
                Op::Binary(BinaryOp::SDiv) if self.constant_operand(inst).is_some_and(u64::is_power_of_two) => 2,
                Op::Binary(BinaryOp::Mul) if self.constant_operand(inst).is_some_and(|factor| factor < 10) => 1,
                Op::Binary(op) if op.is_division() || op == BinaryOp::FDiv || op == BinaryOp::FRem => return None,
                Op::Call(..) if !self.body[inst].ty.is_int() => return None,
                Op::Cast(CastOp::Trunc | CastOp::PtrToInt | CastOp::IntToPtr)
                | Op::ExtractValue
                | Op::InsertValue
                | Op::Freeze => 0,
                Op::Call(..) | Op::Select | Op::Binary(BinaryOp::Mul) => 2,
                _ => 1,
            };
            next = self.body.next_inst(inst);
        }
        None
    }

    fn constant_operand(&self, binary: Inst) -> Option<u64> {
        self.context.as_u64(self.body.operands(binary)[1])
    }

    fn is_assumption(&self, inst: Inst) -> bool {
        self.body.intrinsic(self.context, inst) == Some(Intrinsic::Assume)
    }

    /// Moves all of a block but its terminator and its assumptions before `branch`.
    pub(super) fn speculate(&mut self, block: Block, branch: Inst) {
        while let Some(inst) = self.body.first_inst(block).filter(|&inst| !self.body.op(inst).is_terminator()) {
            self.body.remove_inst(inst);
            if !self.is_assumption(inst) {
                self.body.insert_before(branch, inst);
                merge::prepare_to_speculate(self.context, self.body, inst);
            }
        }
    }

    /// The block that `side` jumps to, if it is only an arm of the branch in `head`.
    pub(super) fn beyond(&self, side: Block, head: Block) -> Option<Block> {
        let jump = edges::terminator(self.body, side);
        if !self.belongs_to(side, head) || self.body.op(jump) != Op::Br {
            return None;
        }
        self.body.operands(jump)[0].as_block()
    }

    /// The phis of `join` that differ between two predecessors, with both values.
    fn differences(&mut self, join: Block, sources: [Block; 2]) -> Option<Differences> {
        let phis: SmallVec<[Inst; 4]> = self.body.phis(join).take(MAX_PHIS + 1).collect();
        if phis.len() > MAX_PHIS || (!phis.is_empty() && self.predecessors[join].len() > MAX_PREDECESSORS) {
            return None;
        }
        Some(
            phis.into_iter()
                .map(|phi| (phi, sources.map(|from| self.incoming(phi, from))))
                .filter(|(_, values)| values[0] != values[1])
                .collect(),
        )
    }

    fn select(&mut self, branch: Inst, operands @ [condition, if_true, if_false]: [Value; 3]) -> Value {
        operands.into_iter().for_each(|operand| self.count_uses(operand, 1));
        if [if_true, if_false] == [Constant::TRUE.into(), Constant::FALSE.into()] {
            return condition;
        }
        let select = Builder::before(self.context, self.body, branch).select(condition, if_true, if_false);
        self.count_uses(select, 1);
        select
    }

    /// A triangle or a diamond becomes straight code.
    pub(super) fn make_selects(&mut self, head: Block, branch: Inst) -> bool {
        let sides @ [if_true, if_false] = self.targets(branch);
        let (join, sources) = match sides.map(|side| self.beyond(side, head)) {
            [Some(first), Some(second)] if first == second => (first, sides),
            [Some(join), _] if join == if_false => (join, [if_true, head]),
            [_, Some(join)] if join == if_true => (join, [head, if_false]),
            _ => return false,
        };
        let arms = || sources.into_iter().filter(|&arm| arm != head);
        if join == head {
            return false;
        }
        let Some(cost) = arms().map(|arm| self.speculation_cost(arm)).sum::<Option<u32>>() else { return false };
        let Some(differences) = self.differences(join, sources) else { return false };
        // Floats are chosen by a mask, or by a branch after all.
        let price =
            |&(phi, _): &(Inst, _)| if self.body[phi].ty.is_int() || self.body[phi].ty.is_pointer() { 1 } else { 3 };
        let cost = cost + differences.iter().map(price).sum::<u32>();
        let is_chosen = self.speculates && !(weights::is_predictable(self.context, self.body, branch) && cost > 1);
        let budget = if is_chosen { MAX_SPECULATED } else { 0 };
        if cost > budget || differences.iter().any(|&(phi, _)| self.body[phi].ty == Type::TOKEN) {
            return false;
        }
        arms().for_each(|arm| self.speculate(arm, branch));
        let (condition, kept) =
            (self.body.operands(branch)[0], if sources.contains(&head) { head } else { sources[0] });
        for (phi, [if_true, if_false]) in differences {
            let select = self.select(branch, [condition, if_true, if_false]);
            self.body
                .operands_mut(phi)
                .as_chunks_mut()
                .0
                .iter_mut()
                .filter(|[_, from]| *from == kept.into())
                .for_each(|[value, _]| *value = select);
        }
        self.edit(head, |_, body| edges::make_branch(body, head, if kept == head { join } else { kept }));
        arms().filter(|&arm| arm != kept).for_each(|arm| self.discard(arm));
        true
    }

    /// Two branches in a row that share a target become one.
    pub(super) fn join_conditions(&mut self, head: Block, branch: Inst) -> bool {
        let sides = self.targets(branch);
        (0..2).any(|side| self.join_with(head, branch, sides[side], side == 0, sides[1 - side]).is_some())
    }

    fn join_with(&mut self, head: Block, branch: Inst, second: Block, is_on_true: bool, shared: Block) -> Option<()> {
        let inner = edges::terminator(self.body, second);
        if !self.speculates || self.body.op(inner) != Op::CondBr || !self.belongs_to(second, head) {
            return None;
        }
        let targets = self.targets(inner);
        let shared_side = match targets.map(|target| target == shared) {
            [true, false] => 0,
            [false, true] => 1,
            _ => return None,
        };
        if [branch, inner].iter().any(|&each| self.body.attachment(each, AttachmentKind::PROF).is_some()) {
            return None; // the branch weights would be lost
        }
        if self.is_header[head] || targets.iter().any(|&target| self.is_header[target]) {
            return None; // a loop's exit test is worth more to the loop passes on its own
        }
        if i64::from(self.speculation_cost(second)?) - 1 > self.bonus_insts {
            return None; // too much would be speculated
        }
        if self.body.insts(second).any(|inst| self.is_assumption(inst)) {
            return None; // the blocks after it may need them
        }
        if !self.differences(shared, [head, second])?.is_empty() {
            return None; // the shared target needs to know which branch led there
        }
        self.speculate(second, branch);
        let (first, otherwise) = (self.body.operands(branch)[0], Constant::from(shared_side == 0).into());
        let own = self.replacements.resolve(self.body.operands(inner)[0]);
        self.body.operands_mut(inner)[0] =
            self.select(branch, if is_on_true { [first, own, otherwise] } else { [first, otherwise, own] });
        self.edit(head, |_, body| edges::make_branch(body, head, second));
        Some(())
    }
}
