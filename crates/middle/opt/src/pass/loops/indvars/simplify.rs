//! Simplifies single instructions by the bounds of the recurrences that they use.

use bezoar_ir::*;

use super::Rewriter;
use crate::analysis::evolution::{Kind, Sign};
use crate::analysis::{CanonicalLoop, Use};
use crate::utility::edges;

impl Rewriter<'_> {
    pub(super) fn simplify(&mut self, inst: Inst) {
        let simpler = match self.body.op(inst) {
            Op::ICmp(predicate) if !self.is_tested_by_latch(inst) => {
                self.decide(inst, predicate, self.body.first_operands(inst)).map(|holds| Constant::from(holds).into())
            }
            Op::Binary(op @ (BinaryOp::URem | BinaryOp::SRem | BinaryOp::SDiv)) => self.simpler_division(inst, op),
            Op::Call(..) => self.simpler_extreme(inst),
            Op::ExtractValue => self.simpler_checked(inst),
            _ => None,
        };
        if let Some(value) = simpler {
            self.replace(inst, value, "operations decided");
        }
    }

    /// The latch's test nearly always comes out both ways, and is not worth a search.
    fn is_tested_by_latch(&self, compare: Inst) -> bool {
        let (loops, block) = (&self.evolution.loops, self.body.block_of(compare));
        let is_tested = self.body.operands(edges::terminator(self.body, block)).first() == Some(&compare.into());
        is_tested
            && loops
                .innermost(block)
                .is_some_and(|id| self.body.successors(block).any(|to| to == loops.loops[id].header))
    }

    /// Whether one operand holds a recurrence, and neither is data of which nothing is known.
    fn depends_on_counter(&self, user: Inst, operands: [Value; 2]) -> bool {
        let (evolution, block) = (self.evolution, self.body.block_of(user));
        let is_data = |part| {
            matches!(evolution.kind(part), Kind::Unknown(_))
                && evolution.loops.innermost(block).is_some_and(|id| !evolution.is_invariant(part, id))
                && evolution.known_bits(part).is_unknown()
        };
        let [Some(left), Some(right)] = operands.map(|operand| evolution.of_use(self.body, operand, block)) else {
            return false;
        };
        [left, right].into_iter().any(|expr| self.holds_recurrence(expr))
            && ![left, right].into_iter().any(|expr| evolution.any_part(expr, &is_data))
    }

    fn decide(&self, user: Inst, predicate: IntPredicate, sides: [Value; 2]) -> Option<bool> {
        if !self.depends_on_counter(user, sides) {
            return None;
        }
        self.evolution.decide_values(self.body, predicate, sides, self.body.block_of(user))
    }

    fn simpler_division(&mut self, inst: Inst, op: BinaryOp) -> Option<Value> {
        let ([dividend, divisor], ty) = (self.body.first_operands(inst), self.body[inst].ty);
        if !ty.is_int() {
            return None;
        }
        let (block, zero) = (self.body.block_of(inst), self.context.int(ty, 0).into());
        let is_natural =
            |value| self.evolution.decide_values(self.body, IntPredicate::Sge, [value, zero], block) == Some(true);
        if op != BinaryOp::URem
            && !(self.depends_on_counter(inst, [dividend, divisor]) && is_natural(dividend) && is_natural(divisor))
        {
            return None;
        }
        if op != BinaryOp::SDiv && self.decide(inst, IntPredicate::Ult, [dividend, divisor]) == Some(true) {
            return Some(dividend);
        }
        match op {
            BinaryOp::SDiv => Some(self.builder(inst).binary(BinaryOp::UDiv, dividend, divisor)),
            BinaryOp::SRem => Some(self.builder(inst).binary(BinaryOp::URem, dividend, divisor)),
            _ => None,
        }
    }

    fn simpler_extreme(&self, call: Inst) -> Option<Value> {
        let picks_first_if = match self.body.intrinsic(self.context, call)? {
            Intrinsic::Umin => IntPredicate::Ule,
            Intrinsic::Umax => IntPredicate::Uge,
            Intrinsic::Smin => IntPredicate::Sle,
            Intrinsic::Smax => IntPredicate::Sge,
            _ => return None,
        };
        let [_, first, second] = self.body.first_operands(call);
        let orders = [[first, second], [second, first]];
        orders.into_iter().find(|&sides| self.decide(call, picks_first_if, sides) == Some(true)).map(|sides| sides[0])
    }

    /// A field of the result of checked arithmetic that cannot overflow.
    fn simpler_checked(&mut self, inst: Inst) -> Option<Value> {
        let field = self.context.as_i64(self.body.operands(inst)[1])?;
        let (op, sign, operands) = self.evolution.as_checked(self.body, inst, field)?;
        let block = self.body.block_of(self.body.operands(inst)[0].as_inst()?);
        if !self.depends_on_counter(inst, operands) || !self.evolution.has_room(self.body, op, sign, operands, block) {
            return None;
        }
        if field == 1 {
            return Some(Constant::FALSE.into());
        }
        let ty = self.body[inst].ty;
        let result = self.builder(inst).inst(Op::Binary(op), ty, &operands);
        self.body[result].flags = sign.flag();
        Some(result.into())
    }

    /// Gives each counter a plain addition for its step, with the flags that the trip count allows if it has none.
    pub(super) fn simplify_increments(&mut self, loop_: &CanonicalLoop<'_>) {
        let evolution = self.evolution;
        for counter in self.counters(loop_) {
            let (ty, step) = (self.body[counter.phi].ty, evolution.as_constant(counter.affine.step));
            let (true, Some(step), Some(latch)) = (ty.is_int(), step, loop_.latch) else { continue };
            let own = evolution.recurrence(loop_.id, counter.affine.start, counter.affine.step);
            let signs = Sign::BOTH.into_iter().filter(|&sign| sign == Sign::Signed || step > 0);
            if evolution.of(self.body, counter.next) != Some(evolution.add_constant(own, step)) {
                // It only equals this sum if the loop goes on, as for an inclusive range in Rust.
                let flags = signs.filter(|&sign| evolution.cannot_wrap(self.body, own, sign)).map(Sign::flag).collect();
                let operands = [counter.phi.into(), self.context.int(ty, step).into()];
                let next =
                    self.builder(edges::terminator(self.body, latch)).inst(Op::Binary(BinaryOp::Add), ty, &operands);
                self.body[next].flags = flags;
                let index = if self.body.operands(counter.phi)[1] == latch.into() { 0 } else { 2 };
                self.edits.operands.push((Use { user: counter.phi, index }, next.into()));
            } else if self.body.op(counter.next) == Op::Binary(BinaryOp::Add)
                && self.body[counter.next].flags.is_empty()
            {
                signs.for_each(|sign| self.add_flag_if_true(counter.next, sign));
            }
        }
    }

    fn add_flag_if_true(&mut self, sum: Inst, sign: Sign) {
        let (operands, block) = (self.body.first_operands(sum), self.body.block_of(sum));
        if self.evolution.has_room(self.body, BinaryOp::Add, sign, operands, block) {
            self.body[sum].flags |= sign.flag();
            self.edits.has_new_flags = true;
        }
    }
}
