//! Expands division into multiplication, a library call, or a shift-and-subtract loop.
//!
//! Constant divisors follow Granlund and Montgomery, "Division by Invariant Integers using Multiplication" (1994). Ours
//! searches for the least shift that is exact, at any width.

use bezoar_ir::Flags;

use super::negated_if;
use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn division(&'e self, op: BinaryOp, flags: Flags, left: Term<'e>, right: Term<'e>) -> Term<'e> {
        use BinaryOp::*;
        let width = left.width();
        let signed = matches!(op, SDiv | SRem);
        let is_remainder = matches!(op, URem | SRem);
        let has = |op| {
            let operands = [left.value, left.value];
            let operation = Operation::new(self.context(), &self.body(), Op::Binary(op).into(), left.ty, &operands);
            self.legality.accepts(&self.body(), &operation)
        };
        let (quotient, unsigned) = (if signed { SDiv } else { UDiv }, if is_remainder { URem } else { UDiv });
        let routine = || {
            let mode = [(32, "si"), (64, "di"), (128, "ti")].into_iter().find(|&(bits, _)| bits == width)?.1;
            let name =
                format!("__{}{}{mode}3", if signed { "" } else { "u" }, if is_remainder { "mod" } else { "div" });
            if width > 2 * self.legality.registers.word || has(UDiv) {
                return None;
            }
            self.call_routine(&name, left.ty, &[left, right])
        };
        if let Some(result) = self.division_by_constant(op, flags, left, right) {
            result
        } else if width < 32 {
            left.resize(32, signed).binary(op, right.resize(32, signed)).fit(width)
        } else if is_remainder && has(quotient) {
            left - left.binary(quotient, right) * right
        } else if let Some(result) = routine() {
            result
        } else if signed {
            let [left_sign, right_sign] = [left, right].map(Term::sign);
            let magnitude = negated_if(left_sign, left).binary(unsigned, negated_if(right_sign, right));
            negated_if(if is_remainder { left_sign } else { left_sign ^ right_sign }, magnitude)
        } else {
            self.long_division(left, right)[usize::from(is_remainder)]
        }
    }

    /// The quotient and the remainder. The one takes the place of the dividend as its bits move into the other.
    fn long_division(&'e self, dividend: Term<'e>, divisor: Term<'e>) -> [Term<'e>; 2] {
        let width = dividend.width();
        let start = [dividend, dividend.number(0), self.int(Type::I32, width.into())];
        let [quotient, remainder, _] = self.repeat(start, |[quotient, remainder, left]| {
            let doubled = (remainder << 1) | (quotient >> (width - 1));
            let fits = remainder.less(0) | doubled.at_least(divisor);
            (
                [(quotient << 1) | fits.fit(width), doubled - (divisor & fits.resize(width, true)), left - 1],
                left.differs(1),
            )
        });
        [quotient, remainder]
    }

    /// Also for vectors.
    pub(crate) fn division_by_constant(
        &'e self,
        op: BinaryOp,
        flags: Flags,
        left: Term<'e>,
        right: Term<'e>,
    ) -> Option<Term<'e>> {
        use BinaryOp::*;
        let divisor = right.uniform().filter(|divisor| !divisor.is_zero())?;
        let signed = matches!(op, SDiv | SRem);
        let is_shift = if signed { divisor.abs() } else { divisor.clone() }.is_power_of_two();
        if !(is_shift || (self.legality.for_speed && left.width() <= 2 * self.legality.registers.word)) {
            return None;
        }
        Some(match op {
            URem if is_shift => left & (right - 1),
            URem => left - unsigned_quotient(left, &divisor) * right,
            SRem => left - signed_quotient(left, &divisor) * right,
            _ if flags.contains(Flags::EXACT) => exact_quotient(left, &divisor, signed),
            UDiv => unsigned_quotient(left, &divisor),
            _ => signed_quotient(left, &divisor),
        })
    }
}

/// Multiplies by the inverse of the divisor's odd part, which Newton's method finds.
fn exact_quotient<'e>(dividend: Term<'e>, divisor: &Int, signed: bool) -> Term<'e> {
    let (twos, width) = (divisor.trailing_zeros(), divisor.width());
    let (odd, shifted) =
        if signed { (divisor.ashr(twos), dividend.ashr(twos)) } else { (divisor.lshr(twos), dividend >> twos) };
    let improve = |inverse: Int, _| inverse.mul(&Int::new(width, 2).sub(&odd.mul(&inverse)));
    shifted * (0..=width.ilog2()).fold(odd.clone(), improve)
}

/// The least `shift` and its `multiplier` for which `x * multiplier >> (width + shift)` is `x / divisor`, for all `x`
/// below two to the `precision`. The multiplier may need one bit more than the width.
fn reciprocal(divisor: &Int, precision: u32) -> (Int, u32) {
    let width = divisor.width();
    let (wide, one) = (divisor.resize(2 * width + 2), Int::new(2 * width + 2, 1));
    let candidate = |shift: u32| {
        let power = one.shl(width + shift);
        let multiplier = power.udiv(&wide)?.add(&one);
        let error = multiplier.mul(&wide).sub(&power);
        error.compare_unsigned(&one.shl(width + shift - precision)).is_le().then_some((multiplier, shift))
    };
    (0..=width).find_map(candidate).expect("the error is at most the divisor")
}

fn unsigned_quotient<'e>(dividend: Term<'e>, divisor: &Int) -> Term<'e> {
    let (width, twos) = (divisor.width(), divisor.trailing_zeros());
    let high = |value: Term<'e>, multiplier: Int| value.apply(Intrinsic::UmulHigh, [value.number(multiplier)]);
    if divisor.is_power_of_two() {
        return dividend >> twos;
    } else if divisor.is_negative() {
        return dividend.at_least(divisor.clone()).fit(width);
    }
    let (multiplier, shift) = reciprocal(divisor, width);
    if !multiplier.bit(width) {
        high(dividend, multiplier) >> shift
    } else if twos > 0 {
        let (multiplier, shift) = reciprocal(&divisor.lshr(twos), width - twos);
        high(dividend >> twos, multiplier) >> shift
    } else {
        let partial = high(dividend, multiplier);
        (((dividend - partial) >> 1) + partial) >> (shift - 1)
    }
}

fn signed_quotient<'e>(dividend: Term<'e>, divisor: &Int) -> Term<'e> {
    let (width, magnitude) = (divisor.width(), divisor.abs());
    let quotient = match magnitude.trailing_zeros() {
        0 if magnitude.is_power_of_two() => dividend,
        1 if magnitude.is_power_of_two() => (dividend + (dividend >> (width - 1))).ashr(1),
        twos if magnitude.is_power_of_two() => (dividend + (dividend.sign() >> (width - twos))).ashr(twos),
        _ => {
            let (multiplier, shift) = reciprocal(&magnitude, width - 1);
            let wraps = multiplier.bit(width - 1);
            let high = dividend.apply(Intrinsic::SmulHigh, [dividend.number(multiplier)]);
            (if wraps { high + dividend } else { high }).ashr(shift) - dividend.sign()
        }
    };
    if divisor.is_negative() { -quotient } else { quotient }
}
