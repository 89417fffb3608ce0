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
        if let Some(result) = name().and_then(|name| self.call_routine(&name, ty, &[value])) {
            return result;
        }
        if self.is_strict() {
            self.raise_conversion_exceptions(value, width, signed);
        }
        decoded(value, width)
    }

    /// Raises what converting `value` to an integer of more than a word does, by a conversion to a narrow one.
    fn raise_conversion_exceptions(&'e self, value: Term<'e>, width: u32, signed: bool) {
        let format = Format::of(value);
        let bits_of = |exponent| format.power_of_two(value, exponent).bits();
        let (is_negative, magnitude) = (value.bits().less(0), value.apply(Intrinsic::Fabs, []).bits());
        let end = bits_of(width - u32::from(signed));
        let is_least = magnitude.equals(end) & end.differs(format.infinity());
        let fits = match signed {
            true => magnitude.below(end) | (is_negative & is_least),
            false => magnitude.below(is_negative.select(bits_of(0), end)),
        };
        // The bits after the point are what is left when the others are shifted out.
        let (point, exponent) = (format.precision - 1, (magnitude >> format.exponent_start) - format.bias());
        let fraction = magnitude << (exponent + (format.width - point));
        let is_whole = exponent.less(0).select(magnitude, exponent.less(point).select(fraction, 0)).equals(0);
        let [half, invalid] = [0.5f32, f32::NAN].map(|stand_in| self.int(Type::I32, stand_in.to_bits().into()));
        let stand_in = fits.select(is_whole.select(half.number(0), half), invalid);
        self.keep(stand_in.read_as(Type::FLOAT).cast(CastOp::FpToSi, Type::I32));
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
        name().and_then(|name| self.call_routine(&name, ty, &[value])).unwrap_or_else(|| encoded(value, signed, ty))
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

/// The float for an integer, by shifting its leading one to the top.
fn encoded(value: Term<'_>, signed: bool, ty: Type) -> Term<'_> {
    let format = Format::of(value.expander.zero(ty));
    let (width, point) = (value.width().max(format.width), format.precision - 1);
    let sign = if signed { value.sign() } else { value.number(0) };
    let magnitude = negated_if(sign, value).fit(width);
    let zeros = (magnitude | 1).apply(Intrinsic::Ctlz, [value.expander.int(Type::I1, 1)]);
    let (normal, exponent) = (magnitude << zeros, zeros.fit(32).number(width - 1) - zeros.fit(32));
    let (kept, rest) = (normal >> (width - format.precision), normal << format.precision);
    let sign = sign.resize(format.width, true) & Int::signed_min(format.width);
    if value.expander.is_strict() {
        let rounded = rounded_in_current_mode([sign, kept, rest, exponent], ty);
        return magnitude.differs(0).select(rounded.bits(), 0).read_as(ty);
    }
    let rounds_up = (rest | (kept & 1)).above(Int::signed_min(width));
    // The leading one adds one to the exponent, and so does a carry out of the fraction.
    let mut bits = ((exponent + (format.bias() - 1)).fit(format.width) << point)
        + kept.fit(format.width)
        + rounds_up.fit(format.width);
    if format.stores_leading_one() {
        bits = ((bits >> point) << format.exponent_start) | (bits & Int::all_ones(point)) | format.with_exponent(0);
    }
    let finite = exponent.greater(format.bias()).select(bits.number(format.infinity()), bits);
    magnitude.differs(0).select(finite | sign, 0).read_as(ty)
}

/// Has the processor round, by adding the significand that is `kept` and a stand-in for the `rest` of the bits.
fn rounded_in_current_mode<'e>([sign, kept, rest, exponent]: [Term<'e>; 4], ty: Type) -> Term<'e> {
    let format = Format::of(sign.expander.zero(ty));
    let (point, bias) = (format.precision - 1, format.bias());
    let float = |biased: Term<'e>, fraction: Term<'e>| {
        (biased.fit(format.width) << format.exponent_start | fraction | format.with_exponent(0)).read_as(ty)
    };
    let significand = float(exponent.number(bias), sign | (kept.fit(format.width) & Int::all_ones(point)));
    // A quarter, a half or three quarters of the last place round as any rest on that side of one half does.
    let (is_high, is_sticky) = (rest.less(0), (rest << 1).differs(0));
    let quarters =
        float(is_high.fit(32) + (bias - point - 2), sign | ((is_high & is_sticky).fit(format.width) << (point - 1)));
    let sum = significand.binary(BinaryOp::FAdd, (is_high | is_sticky).select(quarters.bits(), 0).read_as(ty));
    // An exponent that is too large takes a second factor, so that the product overflows as the mode says.
    let factors = [exponent.apply(Intrinsic::Umin, [exponent.number(bias)]), exponent.above(bias).fit(32)];
    factors.into_iter().fold(sum, |product, power| product.binary(BinaryOp::FMul, float(power + bias, sign.number(0))))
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
