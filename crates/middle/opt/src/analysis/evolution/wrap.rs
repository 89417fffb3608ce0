//! Finds out that a recurrence does not wrap: that with its start read by some sign, and its step as a signed number, it
//! stays within the range of that sign.
//!
//! A flag such as `nsw` only makes an instruction's result poison. It says something of the recurrence itself, which
//! other values may share, only if that poison would be undefined behaviour before the next iteration starts.

use std::rc::Rc;

use bezoar_ir::{BinaryOp, Body, CastOp, Flags, Inst, IntPredicate, Op, Value};
use rustc_hash::FxHashSet;

use super::expr::{Comparison, Expr, Kind, Sign};
use super::linear::Atom;
use super::values::as_arithmetic;
use super::{Memo, ScalarEvolution};
use crate::analysis::{Loop, logical_parts};

/// How many instructions in a row are followed.
const MAX_DEPTH: u32 = 4;

/// For each loop, instructions that are not poison in any iteration that goes back to the header.
pub(super) type Wraps = Memo<Loop, Rc<FxHashSet<Inst>>>;

impl ScalarEvolution<'_> {
    /// Whether an affine recurrence does not wrap in any iteration that starts.
    pub fn cannot_wrap(&self, body: &Body, recurrence: Expr, sign: Sign) -> bool {
        let Kind::Recurrence(id) = self.kind(recurrence) else { return false };
        let is_linear = || {
            let form = self.exact(body, recurrence, sign, self.place(body, self.header(id)));
            let pace = form.coefficient(Atom::Iteration(std::cmp::Reverse(id)));
            Some(pace) == self.constant_step(recurrence, id).map(i128::from)
        };
        self.is_promised_not_to_wrap(body, recurrence, sign) || is_linear()
    }

    /// Whether a recurrence with a constant step does not wrap, even in the step that ends the last iteration.
    pub fn can_step_once_more(&self, body: &Body, recurrence: Expr, sign: Sign) -> bool {
        let Kind::Recurrence(id) = self.kind(recurrence) else { return false };
        let (Some(step), place) = (self.constant_step(recurrence, id), self.place(body, self.header(id))) else {
            return false;
        };
        self.cannot_wrap(body, recurrence, sign)
            && self.fits(
                body,
                &self.exact(body, recurrence, sign, place).offset(step.into()),
                sign,
                self.width(recurrence),
                place,
            )
    }

    /// Whether a loop's phi is poison only if it starts so.
    pub fn stays_defined(&self, body: &Body, phi: Inst) -> bool {
        let Some((id, _, next)) = self.start_and_next(body, phi) else { return false };
        let defined = self.wraps.answer(id, || Rc::new(self.defined_insts(body, id)));
        next.as_inst().is_some_and(|next| defined.contains(&next))
    }

    pub(super) fn is_promised_not_to_wrap(&self, body: &Body, recurrence: Expr, sign: Sign) -> bool {
        let Kind::Recurrence(id) = self.kind(recurrence) else { return false };
        // The phi of an inner loop holds the recurrence too if its own step is zero.
        let mut phis = self.holders(recurrence).filter(|&phi| body.parent(phi) == Some(self.header(id)));
        phis.any(|phi| self.steps_without_wrapping(body, phi, sign) && self.stays_defined(body, phi))
    }

    /// Whether a phi is an affine recurrence, and its next value is poison if the step wraps.
    pub(super) fn steps_without_wrapping(&self, body: &Body, phi: Inst, sign: Sign) -> bool {
        let Some((id, _, next)) = self.start_and_next(body, phi) else { return false };
        let (Some(next), Some(affine)) = (next.as_inst(), self.of(body, phi).and_then(|it| self.affine(it, id))) else {
            return false;
        };
        let stands = |expr, predicate, bound| {
            self.holds(body, Comparison::new(expr, predicate, self.constant_like(expr, bound)), self.header(id))
        };
        let rises = || stands(affine.step, IntPredicate::Sge, 0);
        if matches!(body.op(next), Op::GetElementPtr { .. }) {
            let flags = body[next].flags;
            let is_step = sign == Sign::Unsigned && body.operands(next)[0] == phi.into();
            return is_step && (flags.contains(Flags::NUSW) || (flags.contains(Flags::NUW) && rises()));
        }
        match as_arithmetic(body, next) {
            Some((BinaryOp::Add, flags, operands)) if operands.contains(&phi.into()) => match sign {
                Sign::Signed => flags.contains(Flags::NSW),
                Sign::Unsigned if flags.contains(Flags::NUW) => rises(),
                Sign::Unsigned => flags.contains(Flags::NSW) && rises() && stands(affine.start, IntPredicate::Sge, 0),
            },
            Some((BinaryOp::Sub, flags, [left, _])) if left == phi.into() && flags.contains(sign.flag()) => {
                stands(self.negate(affine.step), IntPredicate::Sge, 0)
            }
            _ => false,
        }
    }

    /// Whether the affine recurrence of a value does not wrap for as long as the value has been computed in every
    /// iteration, and has never been poison. That is so for a value that each iteration branches on.
    pub(super) fn has_flags_against_wrapping(
        &self,
        body: &Body,
        value: Value,
        id: Loop,
        sign: Sign,
        depth: u32,
    ) -> bool {
        let (Some(inst), Some(depth)) = (value.as_inst(), depth.checked_sub(1)) else { return false };
        let is_fixed = |value| self.of(body, value).is_some_and(|expr| self.is_invariant(expr, id));
        let follows = |value| self.has_flags_against_wrapping(body, value, id, sign, depth);
        match (body.op(inst), body.operands(inst)) {
            (Op::Phi, _) => body.parent(inst) == Some(self.header(id)) && self.steps_without_wrapping(body, inst, sign),
            // Two neighbours are so close that the step must be their true difference.
            (Op::Cast(CastOp::ZExt), _) => true,
            (Op::Cast(CastOp::SExt), _) => sign == Sign::Signed,
            (Op::GetElementPtr { .. }, &[base, ..]) if is_fixed(base) => {
                sign == Sign::Unsigned && body[inst].flags.contains(Flags::INBOUNDS)
            }
            (Op::GetElementPtr { .. }, &[base, ref indices @ ..]) => {
                let is_exact = sign == Sign::Unsigned && body[inst].flags.intersects(Flags::NUSW | Flags::NUW);
                is_exact && indices.iter().all(|&index| is_fixed(index)) && follows(base)
            }
            _ => match as_arithmetic(body, inst).filter(|found| found.1.contains(sign.flag())) {
                Some((BinaryOp::Add | BinaryOp::Sub, _, [left, right])) if is_fixed(right) => follows(left),
                Some((BinaryOp::Add, _, [left, right])) if is_fixed(left) => follows(right),
                _ => false,
            },
        }
    }

    /// Whether a value is the next value of a phi that does not wrap, so that its first step is exact too.
    pub(super) fn is_exact_increment(&self, body: &Body, value: Value, sign: Sign) -> bool {
        let is_phi_of_it = |phi: Inst| {
            self.start_and_next(body, phi).is_some_and(|found| found.2 == value)
                && self.steps_without_wrapping(body, phi, sign)
        };
        value
            .as_inst()
            .is_some_and(|inst| body.operands(inst).iter().take(2).filter_map(|it| it.as_inst()).any(is_phi_of_it))
    }

    fn defined_insts(&self, body: &Body, id: Loop) -> FxHashSet<Inst> {
        let mut defined = FxHashSet::default();
        for inst in self.blocks_before_latch(body, id).flat_map(|block| body.insts(block)) {
            if let (Op::CondBr | Op::Switch | Op::Load(_), &[needed, ..]) | (Op::Store(_), &[_, needed]) =
                (body.op(inst), body.operands(inst))
            {
                self.add_defined(body, id, needed, &mut defined, MAX_DEPTH);
            }
        }
        defined
    }

    /// Adds a value, and those whose poison it would pass on.
    fn add_defined(&self, body: &Body, id: Loop, value: Value, defined: &mut FxHashSet<Inst>, depth: u32) {
        let Some(inst) = value.as_inst() else { return };
        if !self.is_inside(body, id, value) || !defined.insert(inst) || depth == 0 {
            return;
        }
        let sources = match body.op(inst) {
            Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::GetElementPtr { .. } => body.operands(inst),
            Op::Select if logical_parts(body, inst).is_some() => &body.operands(inst)[..1],
            _ => &[],
        };
        sources.iter().for_each(|&source| self.add_defined(body, id, source, defined, depth - 1));
    }
}
