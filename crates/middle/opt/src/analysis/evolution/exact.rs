//! Restates an expression, which wraps, as a linear form, which does not.
//!
//! A form that is congruent to the expression is easy to find. It is exact if the prover shows that it stays within the
//! range of the type. Otherwise the whole expression is one atom. That one step is behind every proof that something does
//! not wrap.

use std::cmp::Reverse;

use bezoar_ir::{BinaryOp, Block, Body, CastOp, Flags, Inst, Op, Step, Type, Value};

use super::expr::{Expr, Kind, Operands, Sign};
use super::guards::Place;
use super::linear::{Atom, Linear};
use super::values::as_arithmetic;
use super::{Memo, ScalarEvolution};
use crate::analysis::Loop;
use crate::analysis::known_bits::sign_extend;

/// How many instructions in a row are followed by their flags.
const MAX_FLAGGED_DEPTH: u32 = 4;

pub(super) type Forms = Memo<(Expr, Sign, Place), Option<Linear>>;

impl ScalarEvolution<'_> {
    /// Extends an integer, term by term if it does not wrap in `block`. The result holds only there. A type that is not
    /// wider truncates.
    pub fn extend(&self, body: &Body, expr: Expr, sign: Sign, ty: Type, block: Block) -> Expr {
        let is_composite = matches!(self.kind(expr), Kind::Sum | Kind::Product | Kind::Recurrence(_) | Kind::Truncate);
        if !is_composite || ty.int_width() <= Some(self.width(expr)) {
            return self.resize(expr, sign, ty);
        }
        if let Kind::Recurrence(id) = self.kind(expr)
            && self.is_promised_not_to_wrap(body, expr, sign)
            && let [start, step] = self.first_operands(expr)
        {
            let [start, step] = [(start, sign), (step, Sign::Signed)]
                .map(|(part, sign)| self.extend(body, part, sign, ty, self.header(id)));
            return self.recurrence(id, start, step);
        }
        let form = self.exact(body, expr, sign, self.place(body, block));
        let wide = self.expr_of_form(&form, ty).filter(|&wide| self.scope(wide) <= self.scope(expr));
        wide.unwrap_or_else(|| self.resize(expr, sign, ty))
    }

    fn expr_of_form(&self, form: &Linear, ty: Type) -> Option<Expr> {
        let mut terms = Operands::from_slice(&[self.constant(ty, form.constant as i64)]);
        for &(atom, coefficient) in &form.terms {
            terms.push(match atom {
                Atom::Value(expr, sign) => self.mul_constant(self.resize(self.address(expr)?, sign, ty), coefficient),
                Atom::Iteration(Reverse(id)) => {
                    self.recurrence(id, self.constant(ty, 0), self.constant(ty, coefficient))
                }
            });
        }
        Some(self.sum(&terms))
    }

    /// The number that an expression stands for at a place.
    pub(super) fn exact(&self, body: &Body, expr: Expr, sign: Sign, place: Place) -> Linear {
        let operand = |sign| self.exact(body, self.first_operands::<1>(expr)[0], sign, place);
        let known = self.known_bits(expr);
        let proved = match self.kind(expr) {
            _ if known.as_constant().is_some() => return sign.bounds(&known).0.into(),
            Kind::Extend(inner) if inner == sign || inner == Sign::Unsigned => return operand(inner),
            Kind::Address => return operand(sign),
            Kind::Sum | Kind::Product | Kind::Recurrence(_) | Kind::Truncate | Kind::Extend(_) => {
                let place = self.last_place_about(expr, place);
                self.nested(|| self.forms.answer((expr, sign, place), || self.find_exact(body, expr, sign, place)))
            }
            _ => None,
        };
        proved.unwrap_or_else(|| Atom::Value(expr, if known.smin >= 0 { Sign::Unsigned } else { sign }).into())
    }

    fn find_exact(&self, body: &Body, expr: Expr, sign: Sign, place: Place) -> Option<Linear> {
        let fits = |form: &Linear| self.fits(body, form, sign, self.width(expr), place);
        let first = self.congruent(body, expr, sign, place);
        if first.as_ref().is_some_and(|form| self.is_promised_not_to_wrap(body, expr, sign) || fits(form)) {
            return first;
        }
        let second = self.congruent(body, expr, sign.other(), place);
        if second != first && second.as_ref().is_some_and(fits) {
            return second;
        }
        // A guard may have compared sums that do wrap, and whose difference is close to this one.
        let (terms, constant) = self.split_constant(expr);
        self.knowledge(body, place, self.subjects(expr)).find_map(|knowledge| {
            let gap = knowledge.gaps.iter().find(|gap| gap.terms == terms)?;
            let form = gap
                .exact
                .clone()
                .offset(sign_extend(constant.wrapping_sub(gap.constant) as u64, self.width(expr)).into());
            Some(form).filter(|form| Some(form) != first.as_ref() && Some(form) != second.as_ref() && fits(form))
        })
    }

    /// A form that differs from the expression by a multiple of two to its width. `sign` says how the parts are read.
    fn congruent(&self, body: &Body, expr: Expr, sign: Sign, place: Place) -> Option<Linear> {
        let exact = |part| self.exact(body, part, sign, place);
        match self.kind(expr) {
            Kind::Product if self.split_coefficient(expr).1 == expr => None,
            Kind::Sum | Kind::Product => self.addends(expr).into_iter().try_fold(Linear::default(), |sum, addend| {
                if let Some(constant) = self.as_constant(addend) {
                    return Some(sum.offset(constant.into()));
                }
                let (coefficient, rest) = self.split_coefficient(addend);
                sum.plus(&exact(rest), coefficient.into())
            }),
            Kind::Recurrence(id) => {
                let [start, step] = self.first_operands(expr);
                stepped(exact(start), id, self.as_constant(step)?.into())
            }
            Kind::Extend(inner) => Some(self.exact(body, self.first_operands::<1>(expr)[0], inner, place)),
            _ => Some(exact(self.first_operands::<1>(expr)[0])),
        }
    }

    /// The number that a value stands for in `block`, unless it is poison. Its flags save proofs.
    pub(super) fn exact_value(
        &self,
        body: &Body,
        value: Value,
        sign: Sign,
        block: Block,
        place: Place,
    ) -> Option<Linear> {
        Flagged { evolution: self, body, block, place }.value(value, sign, MAX_FLAGGED_DEPTH)
    }
}

fn stepped(start: Linear, id: Loop, step: i128) -> Option<Linear> {
    start.plus(&Atom::Iteration(Reverse(id)).into(), step)
}

/// Follows the instructions that promise not to wrap.
struct Flagged<'a> {
    evolution: &'a ScalarEvolution<'a>,
    body: &'a Body,
    block: Block,
    place: Place,
}

impl Flagged<'_> {
    fn value(&self, value: Value, sign: Sign, depth: u32) -> Option<Linear> {
        let Self { evolution, body, block, place } = *self;
        let expr = evolution.of_use(body, value, block)?;
        if let (Some(inst), Some(depth)) = (value.as_inst(), depth.checked_sub(1))
            && evolution.kind(expr) != Kind::Unknown(value)
            && let Some(form) = self.inst(inst, expr, sign, depth)
        {
            return Some(form);
        }
        Some(evolution.exact(body, expr, sign, place))
    }

    fn inst(&self, inst: Inst, expr: Expr, sign: Sign, depth: u32) -> Option<Linear> {
        let Self { evolution, body, .. } = *self;
        let operand = |index: usize, sign| self.value(body.operands(inst)[index], sign, depth);
        match body.op(inst) {
            Op::Cast(CastOp::ZExt) if body[inst].flags.contains(Flags::NNEG) => operand(0, Sign::Signed),
            Op::Cast(CastOp::ZExt) => operand(0, Sign::Unsigned),
            Op::Cast(CastOp::SExt) if sign == Sign::Signed => operand(0, sign),
            Op::Cast(CastOp::Trunc) if body[inst].flags.contains(sign.flag()) => operand(0, sign),
            Op::GetElementPtr { source } if sign == Sign::Unsigned => self.pointer(inst, source, depth),
            Op::Phi => {
                let (id, start, _) = evolution.start_and_next(body, inst)?;
                let step = evolution.constant_step(expr, id)?;
                if !evolution.steps_without_wrapping(body, inst, sign) {
                    return None;
                }
                stepped(self.value(start, sign, depth)?, id, step.into())
            }
            _ => {
                let (op, _, [_, right]) = as_arithmetic(body, inst).filter(|found| found.1.contains(sign.flag()))?;
                match op {
                    BinaryOp::Add => operand(0, sign)?.plus(&operand(1, sign)?, 1),
                    BinaryOp::Sub => operand(0, sign)?.minus(&operand(1, sign)?),
                    BinaryOp::Mul => {
                        operand(0, sign)?.times(operand(1, sign).filter(|it| it.terms.is_empty())?.constant)
                    }
                    _ => operand(0, sign)?.times(1 << evolution.context.as_u64(right).filter(|&amount| amount < 64)?),
                }
            }
        }
    }

    fn pointer(&self, inst: Inst, source: Type, depth: u32) -> Option<Linear> {
        let Self { evolution: ScalarEvolution { context, .. }, body, .. } = *self;
        let sign = match body[inst].flags {
            flags if flags.contains(Flags::NUW) => Sign::Unsigned,
            flags if flags.contains(Flags::NUSW) => Sign::Signed,
            _ => return None,
        };
        let (&base, indices) = body.operands(inst).split_first()?;
        let index_type = Type::int(context.index_width(body[inst].ty));
        let base = self.value(base, Sign::Unsigned, depth)?;
        context.steps(source, indices.iter().copied()).try_fold(base, |sum, step| match step {
            Step::Field { offset } => Some(sum.offset(offset.into())),
            Step::Element { index, .. } if body.type_of(context, index) != index_type => None,
            Step::Element { index, stride } => sum.plus(&self.value(index, sign, depth)?, stride.into()),
        })
    }
}
