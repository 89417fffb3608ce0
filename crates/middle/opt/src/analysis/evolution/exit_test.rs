//! Solves the test of one exit for the iteration in which it first fails.

use bezoar_ir::{BinaryOp, Block, Body, Constant, Flags, Inst, IntPredicate, Op, Value};

use super::ScalarEvolution;
use super::algebra::inverse;
use super::assumptions::Assumptions;
use super::expr::{Affine, Comparison, Expr, Kind, Operands, Sign};
use crate::analysis::known_bits::low_mask;
use crate::analysis::{Loop, logical_parts};

/// How deeply `and` and `or` are followed.
const MAX_DEPTH: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct ExitCount {
    /// The exiting block.
    pub from: Block,
    /// The iteration, from zero, in which the loop leaves here, unless it has left before.
    pub exact: Option<Expr>,
    /// An iteration by which it has surely left.
    pub maximum: Option<Expr>,
}

#[derive(Clone, Copy)]
struct Limit {
    count: Expr,
    is_exact: bool,
}

/// One side of a comparison.
#[derive(Clone, Copy)]
struct Side {
    value: Option<Value>,
    start: Expr,
    step: Expr,
}

/// `left < right` or `left <= right`, in which the left side does not fall and the right side does not rise.
#[derive(Clone, Copy)]
struct Approach {
    left: Side,
    right: Side,
    sign: Sign,
    is_strict: bool,
    /// By how much they get closer in each iteration. It is not zero.
    speed: Expr,
}

/// Why the sides of an [`Approach`] do not wrap before they meet.
#[derive(Clone, Copy, PartialEq)]
enum Reason {
    /// The side that stands still leaves room for a whole step beyond it.
    Room,
    /// Wrapping would give poison, and so would a step to the first values from those before them.
    ExactIncrements,
    /// Wrapping would give poison.
    Flags,
}

pub(super) struct ExitTest<'a> {
    evolution: &'a ScalarEvolution<'a>,
    body: &'a Body,
    id: Loop,
    from: Block,
    /// Whether nothing else can end the loop: no other exit, no other part of this one's condition, and no wrapping that
    /// has been assumed away.
    is_only_exit: bool,
    assumptions: Option<&'a mut Assumptions>,
}

/// Conditions.
impl<'a> ExitTest<'a> {
    pub fn count(
        evolution: &'a ScalarEvolution<'a>,
        body: &'a Body,
        id: Loop,
        from: Block,
        is_only_exit: bool,
        assumptions: Option<&'a mut Assumptions>,
    ) -> ExitCount {
        let limit = Self { evolution, body, id, from, is_only_exit, assumptions }.terminator();
        ExitCount { from, exact: limit.filter(|it| it.is_exact).map(|it| it.count), maximum: limit.map(|it| it.count) }
    }

    fn terminator(&mut self) -> Option<Limit> {
        let Self { evolution, body, id, from, .. } = *self;
        let (latch, last) = (evolution.shape(body, id)?.latch, body.terminator(from)?);
        if evolution.loops.innermost(from) != Some(id) || !evolution.dominators.dominates(from, latch) {
            return None;
        }
        // The pass may have put a block on an edge.
        let targets = || body.successors(from).map(|to| evolution.knows(to).then(|| evolution.loops.contains(id, to)));
        let stays: Vec<bool> = targets().collect::<Option<_>>()?;
        match (body.op(last), &stays[..]) {
            (Op::CondBr, &[if_true, if_false]) if if_true != if_false => {
                self.condition(body.operands(last)[0], if_true, MAX_DEPTH)
            }
            (Op::Switch, [true, cases @ ..]) => {
                let mut leaving = body.cases(last).zip(cases).filter(|(_, stays)| !**stays).map(|(case, _)| case.0);
                let (case, None) = (leaving.next()?, leaving.next()) else { return None };
                let count = self.comparison(IntPredicate::Ne, [body.operands(last)[0], case], false)?;
                Some(Limit { count, is_exact: true })
            }
            _ => None,
        }
    }

    /// The loop goes on for as long as `condition` is `stays_if`.
    fn condition(&mut self, condition: Value, stays_if: bool, depth: u32) -> Option<Limit> {
        let Self { evolution, body, .. } = *self;
        if condition == Constant::from(!stays_if).into() {
            return Some(Limit {
                count: evolution.constant(body.type_of(evolution.context, condition), 0),
                is_exact: true,
            });
        }
        let inst = condition.as_inst()?;
        let count = match (body.op(inst), body.operands(inst), logical_parts(body, inst)) {
            (Op::ICmp(predicate), &[left, right], _) => {
                let predicate = if stays_if { predicate } else { predicate.negated() };
                self.comparison(predicate, [left, right], body[inst].flags.contains(Flags::SAMESIGN))?
            }
            (Op::ExtractValue, ..) if !stays_if => self.until_overflow(inst)?,
            (Op::Binary(BinaryOp::Xor), &[inner, other], _) if other == Constant::TRUE.into() => {
                return self.condition(inner, !stays_if, depth.checked_sub(1)?);
            }
            (_, _, Some((is_and, parts))) if is_and == stays_if => {
                return self.both(parts, stays_if, depth.checked_sub(1)?);
            }
            _ => return None,
        };
        Some(Limit { count, is_exact: true })
    }

    /// The loop ends as soon as either part fails.
    fn both(&mut self, parts: [Value; 2], stays_if: bool, depth: u32) -> Option<Limit> {
        self.is_only_exit = false;
        match parts.map(|part| self.condition(part, stays_if, depth)) {
            [Some(first), Some(second)] => Some(Limit {
                count: self.evolution.sequential_min(first.count, second.count),
                is_exact: first.is_exact && second.is_exact,
            }),
            [first, second] => Some(Limit { is_exact: false, ..first.or(second)? }),
        }
    }

    fn comparison(&mut self, predicate: IntPredicate, sides: [Value; 2], has_same_sign: bool) -> Option<Expr> {
        let (left, right) = (self.side(sides[0])?, self.side(sides[1])?);
        let (is_strict, sign) =
            (matches!(predicate.unsigned(), IntPredicate::Ult | IntPredicate::Ugt), Sign::of(predicate));
        let (lesser, greater) = match predicate.unsigned() {
            IntPredicate::Ne => return self.while_unequal(left, right),
            IntPredicate::Eq => return self.while_equal(left, right),
            IntPredicate::Ult | IntPredicate::Ule => (left, right),
            _ => (right, left),
        };
        let signed = if has_same_sign { self.while_less(lesser, greater, sign.other(), is_strict) } else { None };
        signed.or_else(|| self.while_less(lesser, greater, sign, is_strict))
    }

    /// For the flag of a checked addition or subtraction of an invariant.
    fn until_overflow(&mut self, flag: Inst) -> Option<Expr> {
        let evolution = self.evolution;
        let (op, sign, [moving, fixed]) = evolution.as_checked(self.body, flag, 1)?;
        let (moving, fixed) = (self.side(moving)?, self.side(fixed).filter(|side| !self.moves(*side))?);
        let rises = match (op, sign) {
            (BinaryOp::Mul, _) => return None,
            (_, Sign::Unsigned) => op == BinaryOp::Add,
            (_, Sign::Signed) => (op == BinaryOp::Add) == (evolution.as_constant(fixed.start)? >= 0),
        };
        let addend = if op == BinaryOp::Add { fixed.start } else { evolution.negate(fixed.start) };
        let (floor, ceiling) = self.limits(addend, sign);
        let bound = Side { value: None, start: evolution.sub(if rises { ceiling } else { floor }, addend), ..fixed };
        if rises { self.while_less(moving, bound, sign, false) } else { self.while_less(bound, moving, sign, false) }
    }

    fn side(&mut self, value: Value) -> Option<Side> {
        let Self { evolution, body, id, from, .. } = *self;
        let expr = evolution.of_use(body, value, from)?;
        let proved = evolution.affine(expr, id);
        let Affine { start, step } = match &mut self.assumptions {
            Some(assumptions) => evolution.affine_assuming(expr, id, assumptions)?,
            None => proved?,
        };
        // Assumptions are only checked up to the count, so it must not rest on what would happen after that.
        self.is_only_exit &= proved.is_some();
        Some(Side { value: Some(value), start, step })
    }

    fn moves(&self, side: Side) -> bool {
        self.evolution.as_constant(side.step) != Some(0)
    }

    fn limits(&self, like: Expr, sign: Sign) -> (Expr, Expr) {
        let (floor, ceiling) = sign.limits(self.evolution.width(like));
        (self.evolution.constant_like(like, floor as i64), self.evolution.constant_like(like, ceiling as i64))
    }

    /// Whether a comparison holds when the loop is entered.
    fn holds(&self, left: Expr, predicate: IntPredicate, right: Expr) -> bool {
        self.evolution.holds(self.body, Comparison::new(left, predicate, right), self.evolution.header(self.id))
    }

    /// Assumes a comparison, if that is allowed.
    fn assume(&mut self, comparison: Comparison) -> Option<()> {
        self.assumptions.as_mut().map(|assumptions| assumptions.add(comparison))
    }

    /// Makes sure that the step is positive, or that it is negative.
    fn require_direction(&mut self, step: Expr, predicate: IntPredicate) -> Option<()> {
        let zero = self.evolution.constant_like(step, 0);
        match self.holds(step, predicate, zero) {
            true => Some(()),
            false if self.evolution.as_constant(step).is_some() => None,
            false => self.assume(Comparison::new(step, predicate, zero)),
        }
    }

    fn cannot_wrap(&self, side: Side, sign: Sign) -> bool {
        let has_flags = |value| self.evolution.has_flags_against_wrapping(self.body, value, self.id, sign, MAX_DEPTH);
        !self.moves(side) || side.value.is_some_and(has_flags)
    }

    /// Whether it would be undefined behaviour if the test never failed.
    fn must_fail(&self) -> bool {
        self.is_only_exit && self.evolution.must_end(self.body, self.id)
    }

    /// Whether the loop runs until the test fails, or until it branches on poison.
    fn is_only_way_out(&self) -> bool {
        self.is_only_exit && self.evolution.always_advances(self.body, self.id)
    }
}

/// Equality.
impl ExitTest<'_> {
    fn while_equal(&mut self, left: Side, right: Side) -> Option<Expr> {
        let evolution = self.evolution;
        let distance = evolution.difference(right.start, left.start)?;
        let one = evolution.constant_like(distance, 1);
        self.holds(left.step, IntPredicate::Ne, right.step)
            .then(|| evolution.sub(one, evolution.min(Sign::Unsigned, distance, one)))
    }

    /// Solves `speed * count = distance`, modulo two to the width.
    fn while_unequal(&mut self, left: Side, right: Side) -> Option<Expr> {
        let evolution = self.evolution;
        let (mut distance, mut speed) =
            (evolution.difference(right.start, left.start)?, evolution.sub(left.step, right.step));
        if evolution.known_bits(speed).smax < 0 || (evolution.as_constant(speed).is_none() && !self.moves(left)) {
            (distance, speed) = (evolution.negate(distance), evolution.negate(speed));
        }
        let constant = evolution.as_unsigned(speed);
        if constant == Some(1) {
            return Some(distance);
        }
        // A side that would step over the other goes on until it wraps.
        let has_flags = |sign| self.cannot_wrap(left, sign) && self.cannot_wrap(right, sign);
        if self.moves(left) != self.moves(right) && Sign::BOTH.into_iter().any(has_flags) && self.is_only_way_out() {
            self.require_direction(speed, IntPredicate::Sgt)?;
            return Some(self.divide(distance, speed));
        }
        let speed = constant.filter(|&speed| speed != 0)?;
        let zeros = speed.trailing_zeros();
        if evolution.known_bits(distance).zeros.trailing_ones() < zeros && !self.must_fail() {
            let low_bits = evolution.mul_constant(distance, 1 << (evolution.width(distance) - zeros));
            self.assume(Comparison::new(low_bits, IntPredicate::Eq, evolution.constant_like(distance, 0)))?;
        }
        let scaled = evolution.mul_constant(distance, inverse(speed >> zeros) as i64);
        Some(self.divide(scaled, evolution.constant_like(scaled, 1 << zeros)))
    }

    /// A quotient, without a division if the dividend is a multiple that does not wrap, plus a constant.
    fn divide(&self, dividend: Expr, divisor: Expr) -> Expr {
        let evolution = self.evolution;
        let term_by_term = || {
            let divisor = evolution.as_constant(divisor).filter(|&divisor| divisor > 1)?;
            let (mut terms, mut remainder) = (Operands::new(), 0);
            for addend in evolution.addends(dividend) {
                if let Some(constant) = evolution.as_constant(addend) {
                    terms.push(evolution.constant_like(addend, constant.div_euclid(divisor)));
                    remainder = constant.rem_euclid(divisor) as u64;
                    continue;
                }
                let (coefficient, rest) = Some(evolution.split_coefficient(addend)).filter(|it| it.0 % divisor == 0)?;
                terms.push(evolution.mul_constant(rest, coefficient / divisor));
            }
            let (quotient, greatest) =
                (evolution.sum(&terms), (low_mask(evolution.width(dividend)) - remainder) / divisor as u64);
            self.holds(quotient, IntPredicate::Ule, evolution.constant_like(quotient, greatest as i64))
                .then_some(quotient)
        };
        term_by_term().unwrap_or_else(|| evolution.udiv(dividend, divisor))
    }
}

/// Order.
impl ExitTest<'_> {
    fn while_less(&mut self, mut left: Side, mut right: Side, sign: Sign, is_strict: bool) -> Option<Expr> {
        let evolution = self.evolution;
        (left.start, right.start) = (evolution.address(left.start)?, evolution.address(right.start)?);
        let speed = evolution.sub(left.step, right.step);
        match (self.moves(left), self.moves(right)) {
            (false, false) => return None,
            (true, true) if left.step == right.step => return self.while_ahead(left, right, sign),
            (true, false) => self.require_direction(left.step, IntPredicate::Sgt)?,
            (false, true) => self.require_direction(right.step, IntPredicate::Slt)?,
            (true, true) if evolution.as_constant(left.step)? > 0 && evolution.as_constant(right.step)? < 0 => {}
            (true, true) => return None,
        }
        let mut approach = Approach { left, right, sign, is_strict, speed };
        let reason = self.reason(approach)?;
        if reason != Reason::Flags
            && let Some(count) = self.count_after_guard(approach)
        {
            return Some(count);
        }
        if !is_strict {
            // Where one of these is exact, `<=` is `<`.
            let moves_bound = reason != Reason::ExactIncrements;
            if self.moves(left) == moves_bound {
                approach.right.start = evolution.add_constant(right.start, 1);
            } else {
                approach.left.start = evolution.add_constant(left.start, -1);
            }
        }
        Some(self.count_of_strict(approach, reason))
    }

    /// One side keeps a constant ahead of the other, so the test is a check for overflow.
    fn while_ahead(&mut self, left: Side, right: Side, sign: Sign) -> Option<Expr> {
        let evolution = self.evolution;
        let lead = evolution.constant_difference(right.start, left.start).filter(|&lead| lead > 0)?;
        let start = evolution.add_constant(self.limits(left.start, sign).1, -lead);
        self.while_less(left, Side { value: None, start, step: evolution.constant_like(start, 0) }, sign, false)
    }

    fn reason(&mut self, approach: Approach) -> Option<Reason> {
        let Approach { left, right, sign, is_strict, speed } = approach;
        let Self { evolution, body, .. } = *self;
        let is_increment =
            |side: Side| !self.moves(side) || side.value.is_some_and(|it| evolution.is_exact_increment(body, it, sign));
        let are_increments = is_increment(left) && is_increment(right);
        let have_flags = || self.cannot_wrap(left, sign) && self.cannot_wrap(right, sign);
        if self.moves(left) && self.moves(right) {
            return match (are_increments, is_strict) {
                (true, _) => Some(Reason::ExactIncrements),
                (false, true) if evolution.as_constant(speed) == Some(2) => Some(Reason::ExactIncrements),
                _ => (is_strict && have_flags()).then_some(Reason::Flags),
            };
        }
        let (overshoot, (floor, ceiling)) = (self.overshoot(approach), self.limits(speed, sign));
        let room = match self.moves(left) {
            true => Comparison::new(right.start, sign.less(false), evolution.sub(ceiling, overshoot)),
            false => Comparison::new(evolution.add(floor, overshoot), sign.less(false), left.start),
        };
        // A step that divides the range comes back to the same values after wrapping.
        let would_repeat = evolution.as_unsigned(speed).is_some_and(u64::is_power_of_two);
        if self.holds(room.left, room.predicate, room.right) || (would_repeat && self.must_fail()) {
            Some(Reason::Room)
        } else if are_increments {
            Some(Reason::ExactIncrements)
        } else if have_flags() && (is_strict || self.is_only_way_out()) {
            Some(Reason::Flags)
        } else {
            self.assume(room).map(|()| Reason::Room)
        }
    }

    /// How far the bound must be from the end of the range, for the side that moves to get past it without wrapping.
    fn overshoot(&self, Approach { left, right, is_strict, speed, .. }: Approach) -> Expr {
        let evolution = self.evolution;
        let known = evolution.known_bits(if self.moves(left) { left.start } else { right.start });
        // A step that is a power of two leaves the low bits as they are.
        let mask = evolution.as_unsigned(speed).filter(|speed| speed.is_power_of_two()).map(|speed| speed - 1);
        let Some(mask) = mask else { return evolution.add_constant(speed, -i64::from(is_strict)) };
        let unreached = mask & if self.moves(left) { !known.ones } else { !known.zeros };
        evolution.constant_like(speed, (unreached + u64::from(!is_strict)) as i64)
    }

    /// A rotated loop is only entered if its test held of the values one step before the first.
    fn count_after_guard(&self, Approach { left, right, sign, is_strict, speed }: Approach) -> Option<Expr> {
        let evolution = self.evolution;
        let (left, right) = (self.before_start(left)?, self.before_start(right)?);
        let distance = evolution.add_constant(evolution.sub(right, left), -i64::from(is_strict));
        self.holds(left, sign.less(is_strict), right).then(|| self.divide(distance, speed))
    }

    /// `None` if that needs a value which the start does not, as a step that is never taken may be poison.
    fn before_start(&self, Side { start, step, .. }: Side) -> Option<Expr> {
        let evolution = self.evolution;
        let before = evolution.sub(start, step);
        let is_new =
            |part| matches!(evolution.kind(part), Kind::Unknown(_)) && !evolution.any_part(start, &|it| it == part);
        (!evolution.any_part(before, &is_new)).then_some(before)
    }

    fn count_of_strict(&self, Approach { left, right, sign, speed, .. }: Approach, reason: Reason) -> Expr {
        let evolution = self.evolution;
        let distance = if self.holds(left.start, sign.less(false), right.start) {
            evolution.sub(right.start, left.start)
        } else if self.moves(left) {
            evolution.sub(evolution.max(sign, left.start, right.start), left.start)
        } else {
            evolution.sub(right.start, evolution.min(sign, left.start, right.start))
        };
        if evolution.as_unsigned(speed).is_some_and(|speed| speed == 1 || reason == Reason::Room) {
            return self.divide(evolution.add_constant(evolution.add(distance, speed), -1), speed);
        }
        // Rounds up without an addition that could wrap, or bring in a step that is poison.
        let first = evolution.min(Sign::Unsigned, distance, evolution.constant_like(distance, 1));
        evolution.add(first, self.divide(evolution.sub(distance, first), speed))
    }
}
