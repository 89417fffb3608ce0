//! Widening. The extension of a narrow recurrence becomes a multiple of a counter as wide as an index, plus an invariant.
//! The narrow counter becomes a truncation of the wide one, and comparisons follow it.

use bezoar_ir::*;

use super::{Counter, Rewriter};
use crate::analysis::evolution::{Affine, Expr, Kind, Sign};
use crate::analysis::{Loop, is_defined};
use crate::utility::edges;

/// How many counters one loop may be given, and how many of its phis are tried for one.
const MAX_COUNTERS: usize = 8;
const MAX_PHIS: usize = 16;
/// What the invariant parts of an extension may cost.
const BUDGET: u32 = 12;

/// A counter that a recurrence can be computed from.
#[derive(Clone, Copy)]
enum Source {
    Wide(Counter),
    Narrow(Inst, Sign, Affine),
}

impl Rewriter<'_> {
    pub(super) fn widen(&mut self, insts: &[Inst]) {
        let wide = Type::int(self.context.index_width(Type::PTR));
        for &inst in insts {
            if matches!(self.body.op(inst), Op::Cast(CastOp::SExt | CastOp::ZExt))
                && self.body[inst].ty == wide
                && let Some(expr) =
                    self.evolution.of(self.body, inst).filter(|&expr| self.is_worth_computing(expr, inst))
                && let Some(value) = self.compute(expr, inst)
            {
                self.replace(inst, value, "extensions removed");
            }
        }
        if !self.wide_counters.is_empty() {
            insts.iter().for_each(|&inst| _ = self.widen_comparison(inst, wide));
        }
    }

    fn is_worth_computing(&self, expr: Expr, user: Inst) -> bool {
        let Kind::Recurrence(id) = self.evolution.kind(expr) else { return false };
        let block = self.body.block_of(user);
        self.evolution.affine(expr, id).is_some_and(|Affine { start, step }| {
            self.evolution.loops.contains(id, block) && self.expander.cost(self.body, &[start, step], block) <= BUDGET
        })
    }

    fn widen_comparison(&mut self, compare: Inst, wide: Type) -> Option<()> {
        let (evolution, Op::ICmp(predicate)) = (self.evolution, self.body.op(compare)) else { return None };
        let (sides, block) = (self.body.first_operands::<2>(compare), self.body.block_of(compare));
        let id = evolution.loops.innermost(block).filter(|&id| !self.wide_counters[id].is_empty())?;
        if self.body.type_of(self.context, sides[0]).int_width()? >= wide.int_width()?
            || self.is_replaced(compare.into())
        {
            return None;
        }
        // Sign extension keeps both orders, and zero extension only the unsigned one.
        let signs = [Sign::of(predicate), Sign::Signed];
        let exprs = signs.into_iter().find_map(|sign| {
            let [left, right] = sides.map(|side| evolution.of_extended(self.body, side, sign, wide, block));
            let exprs = [left?, right?];
            let steps = [evolution.affine(exprs[0], id)?.step, evolution.affine(exprs[1], id)?.step];
            let is_at_hand = |step: &Expr| self.wide_counters[id].iter().any(|counter| counter.affine.step == *step);
            let mut moving = steps.iter().filter(|&&step| evolution.as_constant(step) != Some(0)).peekable();
            (moving.peek().is_some() && moving.all(is_at_hand)).then_some(exprs)
        })?;
        let (left, right) = (self.compute(exprs[0], compare)?, self.compute(exprs[1], compare)?);
        let widened = self.builder(compare).icmp(predicate, left, right);
        self.replace(compare, widened, "comparisons widened");
        Some(())
    }

    /// Like the expander, but shares counters between recurrences.
    fn compute(&mut self, expr: Expr, before: Inst) -> Option<Value> {
        let evolution = self.evolution;
        let (Kind::Recurrence(id), ty) = (evolution.kind(expr), evolution.type_of(expr)) else {
            return Some(self.expand(expr, before));
        };
        let affine = evolution.affine(expr, id)?;
        let end = edges::terminator(self.body, evolution.shape(self.body, id)?.entering);
        let (counter, factor) = self.counter_for(id, expr, affine)?;
        let rest = evolution.sub(affine.start, evolution.mul_constant(counter.affine.start, factor));
        let (invariant, constant) = evolution.split_constant(rest);
        let invariant =
            if evolution.as_constant(invariant).is_some() { None } else { Some(self.compute(invariant, end)?) };
        // What is computed from a narrow counter and small constants alone is far from overflowing.
        let is_small = invariant.is_none()
            && [factor, constant].into_iter().all(|it| i16::try_from(it).is_ok())
            && ty == Type::I64;
        let flags = if is_small || (factor == 1 && rest == counter.affine.step) {
            self.body[counter.next].flags
        } else {
            Flags::empty()
        };
        let int = |value: i64| Value::from(self.context.int(ty, value));
        let operations = [
            (factor != 1).then(|| (BinaryOp::Mul, int(factor))),
            invariant.map(|invariant| (BinaryOp::Add, invariant)),
            (constant != 0).then(|| (BinaryOp::Add, int(constant))),
        ];
        Some(operations.into_iter().flatten().fold(counter.phi.into(), |value, (op, operand)| {
            let inst = self.builder(before).inst(Op::Binary(op), ty, &[value, operand]);
            self.body[inst].flags = flags;
            inst.into()
        }))
    }

    /// A wide counter, and what its step has to be multiplied by to give that of a recurrence.
    fn counter_for(&mut self, id: Loop, expr: Expr, affine: Affine) -> Option<(Counter, i64)> {
        let evolution = self.evolution;
        let factor_from = |base: Affine| {
            if !self.is_as_defined_as(base.start, expr) {
                return None;
            }
            if base.step == affine.step {
                return Some(1);
            }
            let (step, unit) = (evolution.as_constant(affine.step)?, evolution.as_constant(base.step)?);
            step.checked_div(unit).filter(|factor| factor * unit == step)
        };
        let made = self.wide_counters[id].iter().filter_map(|&it| Some((Source::Wide(it), factor_from(it.affine)?)));
        let narrow = self.narrow_counters(id, evolution.type_of(expr));
        let narrow = narrow.filter_map(|(phi, sign, wide)| Some((Source::Narrow(phi, sign, wide), factor_from(wide)?)));
        match made.chain(narrow).min_by_key(|&(_, factor)| factor != 1) {
            Some((Source::Wide(counter), factor)) => Some((counter, factor)),
            Some((Source::Narrow(phi, sign, wide), factor)) => Some((self.widen_counter(id, phi, sign, wide)?, factor)),
            None if self.prefers_size => None,
            None => {
                Some((self.add_counter(id, Affine { start: evolution.split_constant(affine.start).0, ..affine })?, 1))
            }
        }
    }

    /// The phis of a header whose extension is a recurrence.
    fn narrow_counters(&self, id: Loop, wide: Type) -> impl Iterator<Item = (Inst, Sign, Affine)> {
        let (evolution, body, header) = (self.evolution, &*self.body, self.evolution.loops.loops[id].header);
        let is_narrow_counter = move |&phi: &Inst| {
            body[phi].ty.int_width().is_some_and(|width| Some(width) < wide.int_width())
                && evolution.of(body, phi).is_some_and(|expr| evolution.kind(expr) == Kind::Recurrence(id))
        };
        let extended = move |phi: Inst, sign| {
            Some((phi, sign, evolution.affine(evolution.of_extended(body, phi.into(), sign, wide, header)?, id)?))
        };
        let phis = body.phis(header).take(MAX_PHIS).filter(is_narrow_counter);
        phis.filter_map(move |phi| extended(phi, Sign::Signed).or_else(|| extended(phi, Sign::Unsigned)))
    }

    /// Whether `part` is poison or undef only if `whole` is.
    fn is_as_defined_as(&self, part: Expr, whole: Expr) -> bool {
        let evolution = self.evolution;
        !evolution.any_part(part, &|leaf| match evolution.kind(leaf) {
            Kind::Unknown(value) => {
                !evolution.any_part(whole, &|it| it == leaf) && !is_defined(evolution.function(self.body), value)
            }
            _ => false,
        })
    }

    fn widen_counter(&mut self, id: Loop, phi: Inst, sign: Sign, affine: Affine) -> Option<Counter> {
        let (first, narrow) = (edges::insertion_point(self.body, self.body.block_of(phi))?, self.body[phi].ty);
        let counter = self.add_counter(id, affine)?;
        if 2 * self.context.bit_size(narrow) <= self.context.bit_size(self.body[counter.phi].ty) {
            self.body[counter.next].flags = Flags::NSW;
        }
        let truncated = self.builder(first).inst(Op::Cast(CastOp::Trunc), narrow, &[counter.phi.into()]);
        self.body[truncated].flags = sign.flag();
        self.replace(phi, truncated.into(), "counters widened");
        Some(counter)
    }

    fn add_counter(&mut self, id: Loop, affine: Affine) -> Option<Counter> {
        let (shape, ty) = (self.evolution.shape(self.body, id)?, self.evolution.type_of(affine.start));
        if self.wide_counters[id].len() == MAX_COUNTERS {
            return None;
        }
        let end = edges::terminator(self.body, shape.entering);
        let (start, step) = (self.compute(affine.start, end)?, self.compute(affine.step, end)?);
        let phi = self.builder(self.body.first_inst(shape.header)?).phi(ty, &[(start, shape.entering)]);
        let next = self.builder(edges::terminator(self.body, shape.latch)).inst(
            Op::Binary(BinaryOp::Add),
            ty,
            &[phi.into(), step],
        );
        self.body.push_operands(phi, &[next.into(), shape.latch.into()]);
        self.wide_counters[id].push(Counter { phi, next, affine });
        Some(Counter { phi, next, affine })
    }
}
