//! Conversions between floats and integers, and between formats.

use super::format::Format;
use super::library::mode;
use super::narrow::{self, is_narrow};
use crate::integer::negated_if;
use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn convert(&'e self, op: CastOp, value: Term<'e>, ty: Type) -> Option<Term<'e>> {
        match op {
            _ if is_narrow(value.ty) => Some(narrow::widened(value).cast(op, ty)),
            CastOp::FpTrunc if is_narrow(ty) => Some(narrow::narrowed(value, ty)),
            CastOp::FpExt | CastOp::FpTrunc => {
                let verb = if op == CastOp::FpExt { "extend" } else { "trunc" };
                self.call_routine(&format!("__{verb}{}{}2", mode(value.ty)?, mode(ty)?), ty, &[value])
            }
            CastOp::FpToSi | CastOp::FpToUi => Some(self.float_to_int(value, ty.int_width()?, op == CastOp::FpToSi)),
            _ => Some(self.int_to_float(value, ty, op == CastOp::SiToFp)),
        }
    }

    /// Whether the target converts between these two types itself, taking the integer as signed.
    fn converts(&'e self, op: CastOp, from: Type, to: Type) -> bool {
        let operands = [self.zero(from).value];
        let operation = Operation::new(self.context(), &self.body(), Op::Cast(op).into(), to, &operands);
        self.legality.accepts(&self.body(), &operation)
    }

    fn float_to_int(&'e self, value: Term<'e>, width: u32, signed: bool) -> Term<'e> {
        let ty = Type::int(width);
        let by_signed = |value: Term<'e>, width| value.cast(CastOp::FpToSi, Type::int(width));
        if width < 32
            || (33..64).contains(&width)
            || (width == 32 && self.converts(CastOp::FpToSi, value.ty, Type::I64))
        {
            return by_signed(value, (width + 1).next_power_of_two().max(32)).fit(width);
        } else if self.converts(CastOp::FpToSi, value.ty, ty) {
            let half = Format::of(value).power_of_two(value, width - 1);
            let is_high = value.compare_floats(FloatPredicate::Oge, half);
            let low = by_signed(value.binary(BinaryOp::FSub, is_high.select(half, self.zero(value.ty))), width);
            return low ^ (is_high.fit(width) << (width - 1));
        }
        let name = || Some(format!("__fix{}{}{}", if signed { "" } else { "uns" }, mode(value.ty)?, mode(ty)?));
        name().and_then(|name| self.call_routine(&name, ty, &[value])).unwrap_or_else(|| decoded(value, width))
    }

    fn int_to_float(&'e self, value: Term<'e>, ty: Type, signed: bool) -> Term<'e> {
        let (width, format) = (value.width(), Format::of(self.zero(ty)));
        let op = if signed { CastOp::SiToFp } else { CastOp::UiToFp };
        // What `float` cannot hold exactly is too large for `half`.
        if ty == Type::HALF || (ty == Type::BFLOAT && width <= 24) {
            return value.cast(op, Type::FLOAT).cast(CastOp::FpTrunc, ty);
        } else if width < 32
            || (33..64).contains(&width)
            || (width == 32 && self.converts(CastOp::SiToFp, Type::I64, ty))
        {
            return value.resize((width + 1).next_power_of_two().max(32), signed).cast(CastOp::SiToFp, ty);
        } else if self.converts(CastOp::SiToFp, value.ty, ty) {
            let is_high = value.less(0);
            if format.precision >= width {
                return value
                    .cast(CastOp::SiToFp, ty)
                    .binary(BinaryOp::FAdd, is_high.select(format.power_of_two(self.zero(ty), width), self.zero(ty)));
            }
            // Halving keeps the lowest bit, so that the one rounding sees it.
            let converted = is_high.select((value >> 1) | (value & 1), value).cast(CastOp::SiToFp, ty);
            return is_high.select(converted.binary(BinaryOp::FAdd, converted), converted);
        }
        let name = || Some(format!("__float{}{}{}", if signed { "" } else { "un" }, mode(value.ty)?, mode(ty)?));
        name()
            .and_then(|name| self.call_routine(&name, ty, &[value]))
            .unwrap_or_else(|| encoded(value, signed, format).read_as(ty))
    }
}

/// The whole part of a float, by shifting its significand.
fn decoded(value: Term<'_>, width: u32) -> Term<'_> {
    let (format, bits) = (Format::of(value), value.bits());
    let (point, roomy) = (format.precision - 1, width.max(format.width));
    let exponent = ((bits << 1) >> (format.exponent_start + 1)).fit(32) - format.bias();
    let significand = ((bits & Int::all_ones(point)) | Int::new(format.width, 1).shl(point)).fit(roomy);
    let (up, down) = ((exponent - point).fit(roomy), (exponent.number(point) - exponent).fit(roomy));
    let magnitude = exponent.greater(point).select(significand << up, significand >> down).fit(width);
    exponent.greater(-1).select(negated_if(bits.less(0).resize(width, true), magnitude), 0)
}

/// The bits of the float that is nearest to an integer.
fn encoded(value: Term<'_>, signed: bool, format: Format) -> Term<'_> {
    let (width, point) = (value.width().max(format.width), format.precision - 1);
    let sign = if signed { value.sign() } else { value.number(0) };
    let magnitude = negated_if(sign, value).fit(width);
    let zeros = (magnitude | 1).apply(Intrinsic::Ctlz, [value.expander.int(Type::I1, 1)]);
    let (normal, exponent) = (magnitude << zeros, zeros.fit(32).number(width - 1) - zeros.fit(32));
    let (kept, rest) = (normal >> (width - format.precision), normal << format.precision);
    let rounds_up = (rest | (kept & 1)).above(Int::signed_min(width));
    // The leading one adds one to the exponent, and so does a carry out of the fraction.
    let mut bits = ((exponent + (format.bias() - 1)).fit(format.width) << point)
        + kept.fit(format.width)
        + rounds_up.fit(format.width);
    if format.stores_leading_one() {
        bits = ((bits >> point) << format.exponent_start) | (bits & Int::all_ones(point)) | format.with_exponent(0);
    }
    let finite = exponent.greater(format.bias()).select(bits.number(format.infinity()), bits);
    magnitude.differs(0).select(finite | (sign.resize(format.width, true) & Int::signed_min(format.width)), 0)
}

pub(super) fn saturating(value: Term<'_>, width: u32, signed: bool) -> Term<'_> {
    let (expander, ty) = (value.expander, value.with_width(width));
    let end = Format::of(value).power_of_two(value, width - u32::from(signed));
    let start = if signed { expander.emit(Op::FNeg, value.ty, &[end]) } else { expander.zero(value.ty) };
    let plain = value.cast(if signed { CastOp::FpToSi } else { CastOp::FpToUi }, ty);
    let (least, most) = if signed {
        (Int::signed_min(width), Int::signed_max(width))
    } else {
        (Int::zero(width), Int::all_ones(width))
    };
    let not_low = value.compare_floats(FloatPredicate::Ogt, start).select(plain, least);
    let clamped = value.compare_floats(FloatPredicate::Oge, end).select(plain.number(most), not_low);
    if signed { value.compare_floats(FloatPredicate::Ord, value).select(clamped, 0) } else { clamped }
}
