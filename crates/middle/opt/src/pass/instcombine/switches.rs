//! Folds of a `switch`: it tests the plainest value that it can, and loses the cases that cannot occur.

use bezoar_ir::*;

use super::Combiner;
use crate::analysis::known_bits::KnownBits;
use crate::utility::edges;

/// The most cases of a `switch` that is examined.
const MAX_CASES: usize = 256;

/// The edges that a `switch` never takes.
pub(super) struct Pruning {
    switch: Inst,
    is_case_dead: Vec<bool>,
    is_default_dead: bool,
}

impl Combiner<'_> {
    pub(super) fn switch(&mut self, switch: Inst) {
        if self.body.operands(switch).len() > 2 * MAX_CASES {
            return;
        }
        // Less may be known of the plainer value, so this comes first.
        if let Some(pruning) = self.pruning(switch) {
            self.prunings.push(pruning);
        }
        while self.may_build() && self.switch_on_operand(switch).is_some() {}
    }

    /// Undoes on the cases an extension, or the addition of a small constant.
    fn switch_on_operand(&mut self, switch: Inst) -> Option<()> {
        let (context, inst) = (self.context, self.body.operands(switch)[0].as_inst()?);
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let (Op::Cast(CastOp::ZExt | CastOp::SExt) | Op::Binary(BinaryOp::Add)) = op else { return None };
        let (inner, ty) = (operands[0], self.function().type_of(operands[0]));
        if !matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64) {
            return None;
        }
        let undo = |case: Value| -> Option<Value> {
            let number = context.as_i64(case)?;
            let narrow = context.int(ty, number);
            let undone = match op {
                Op::Cast(CastOp::ZExt) => (context.as_u64(narrow) == context.as_u64(case)).then_some(narrow),
                Op::Cast(_) => (context.as_i64(narrow) == Some(number)).then_some(narrow),
                _ => {
                    let addend = i16::try_from(context.as_i64(operands[1])?).ok()?;
                    Some(context.int(ty, number.wrapping_sub(addend.into())))
                }
            };
            undone.map(Value::from)
        };
        let cases: Vec<Value> = self.body.cases(switch).map(|(case, _)| undo(case)).collect::<Option<_>>()?;
        self.body.operands_mut(switch)[2..].iter_mut().step_by(2).zip(cases).for_each(|(case, undone)| *case = undone);
        let inner = self.share(inner);
        self.set_operand(switch, 0, inner);
        Some(())
    }

    fn pruning(&self, switch: Inst) -> Option<Pruning> {
        let (function, [value, default]) = (self.function(), self.body.first_operands(switch));
        let known = self.facts.entry(value)?;
        let is_dead = |(case, _)| self.facts.compare(function, IntPredicate::Eq, value, case) == Some(false);
        let is_case_dead: Vec<bool> = self.body.cases(switch).map(is_dead).collect();
        let live = is_case_dead.iter().filter(|&&is_dead| !is_dead).count();
        let is_default_dead =
            live as u64 >= count_of_values(known) && !edges::is_unreachable(self.body, default.as_block()?);
        (is_default_dead || live < is_case_dead.len()).then_some(Pruning { switch, is_case_dead, is_default_dead })
    }
}

/// The size of the smallest of the three sets that describe a value.
fn count_of_values(known: &KnownBits) -> u64 {
    let free_bits = (!(known.zeros | known.ones) & known.mask()).count_ones();
    let span = (known.umax - known.umin).min(known.smax.abs_diff(known.smin));
    span.saturating_add(1).min(2u64.saturating_pow(free_bits))
}

impl Pruning {
    pub(super) fn apply(self, context: &Context, body: &mut Body) {
        let (block, [value, mut default]) = (body.block_of(self.switch), body.first_operands(self.switch));
        if self.is_default_dead {
            edges::remove_incoming(body, default.as_block().expect("a switch has a default"), block);
            let nowhere = body.new_block_after(block);
            Builder::at_end(context, body, nowhere).unreachable();
            default = nowhere.into();
        }
        let mut operands = vec![value, default];
        for ((case, target), is_dead) in body.cases(self.switch).zip(self.is_case_dead).collect::<Vec<_>>() {
            if is_dead {
                edges::remove_incoming(body, target, block);
            } else {
                operands.extend([case, target.into()]);
            }
        }
        edges::set_terminator(body, self.switch, Op::Switch, &operands);
    }
}
