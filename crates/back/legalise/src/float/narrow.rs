//! `half` and `bfloat`, which are computed as `float`. The conversions are inline, as runtimes disagree about them.

use crate::prelude::*;

const INFINITY: u32 = 0x7f80_0000;
/// What the exponents of `half` and `float` differ by, in the place of the latter's.
const REBIAS: u32 = (127 - 15) << 23;
/// The least normal `half`, as a `float`.
const LEAST_NORMAL: u32 = REBIAS + (1 << 23);

pub(super) fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::HALF | Type::BFLOAT)
}

/// Exactly the same number as a `float`.
pub(super) fn widened(value: Term<'_>) -> Term<'_> {
    let bits = value.bits().fit(32);
    if value.ty == Type::BFLOAT {
        return (bits << 16).read_as(Type::FLOAT);
    }
    let magnitude = (bits & 0x7fff) << 13;
    let subnormal = if value.expander.is_strict() {
        // The difference below is -0 when rounding down, and may be inexact where it is not needed.
        scaled((bits & 0x3ff).cast(CastOp::SiToFp, Type::FLOAT), -24)
    } else {
        let [offset, least] = [magnitude + LEAST_NORMAL, bits.number(LEAST_NORMAL)].map(|it| it.read_as(Type::FLOAT));
        offset.binary(BinaryOp::FSub, least)
    };
    let finite = magnitude.below(1 << 23).select(subnormal.bits(), magnitude + REBIAS);
    (magnitude.below(31 << 23).select(finite, magnitude | INFINITY) | ((bits & 0x8000) << 16)).read_as(Type::FLOAT)
}

pub(super) fn narrowed(value: Term<'_>, ty: Type) -> Term<'_> {
    if value.ty != Type::FLOAT {
        let single = value.cast(CastOp::FpTrunc, Type::FLOAT);
        let [rounded, exact] =
            [single.cast(CastOp::FpExt, value.ty), value].map(|side| side.apply(Intrinsic::Fabs, []));
        let [is_too_large, is_inexact] =
            [FloatPredicate::Ogt, FloatPredicate::One].map(|predicate| rounded.compare_floats(predicate, exact));
        return to_odd(single, is_too_large, is_inexact).cast(CastOp::FpTrunc, ty);
    }
    let single = if value.expander.is_strict() { rounded_in_current_mode(value, ty) } else { value };
    let (bits, magnitude) = (single.bits(), single.bits() & 0x7fff_ffff);
    let is_nan = magnitude.above(INFINITY);
    if ty == Type::BFLOAT {
        return is_nan.select((bits >> 16) | 0x40, without_low_bits(bits, 16)).fit(16).read_as(ty);
    }
    // The last bit of one half is worth as much as that of a subnormal, so adding it does the rounding.
    let one_half = bits.number(126 << 23);
    let subnormal =
        magnitude.read_as(Type::FLOAT).binary(BinaryOp::FAdd, one_half.read_as(Type::FLOAT)).bits() - one_half;
    let finite = magnitude.below(LEAST_NORMAL).select(subnormal, without_low_bits(magnitude - REBIAS, 13));
    let beyond = is_nan.select(((magnitude >> 13) & 0x3ff) | 0x7e00, 0x7c00);
    (magnitude.below(REBIAS + (31 << 23)).select(finite, beyond) | ((bits >> 16) & 0x8000)).fit(16).read_as(ty)
}

/// A `float` times a power of two.
fn scaled(single: Term<'_>, exponent: i64) -> Term<'_> {
    single.binary(BinaryOp::FMul, single.expander.int(Type::I32, (127 + exponent) << 23).read_as(Type::FLOAT))
}

/// The `float` that a conversion to `ty` gives in the current rounding mode, with the exceptions that this raises.
///
/// The processor rounds a sum at the last place of its larger term, so we add a power of two and take it away again.
fn rounded_in_current_mode(single: Term<'_>, ty: Type) -> Term<'_> {
    const SIGN: u32 = 1 << 31;
    const GREATEST_HALF: u32 = 0x477f_e000;
    let (fraction_bits, least_normal) = if ty == Type::HALF { (10u32, LEAST_NORMAL) } else { (7, 1 << 23) };
    let (sign, magnitude) = (single.bits() & SIGN, single.bits() & !SIGN);
    let exponent = magnitude.apply(Intrinsic::Umax, [magnitude.number(least_normal)]) >> 23;
    let addend = ((exponent + (1023 - 127 + 52 - fraction_bits)) << 20 | sign).fit(64) << 32;
    let (wide, addend) = (single.cast(CastOp::FpExt, Type::DOUBLE), addend.read_as(Type::DOUBLE));
    let rounded = wide.binary(BinaryOp::FAdd, addend).binary(BinaryOp::FSub, addend).cast(CastOp::FpTrunc, Type::FLOAT);
    let mut result = rounded.bits() & !SIGN;

    let underflows = result.differs(magnitude) & result.below(least_normal);
    single.expander.keep(scaled(underflows.select(result.number(1 << 23), 0).read_as(Type::FLOAT), -100));
    if ty == Type::HALF {
        // Scaled up, it overflows just if the `half` does. The mode then gives infinity or the greatest number.
        let is_clamped = (scaled(rounded, 127 - 15).bits() & !SIGN).equals(INFINITY - 1);
        result = is_clamped.select(result.number(GREATEST_HALF), result);
    }
    (result | sign).read_as(Type::FLOAT)
}

/// Rounds to nearest, and ties to even.
fn without_low_bits(bits: Term<'_>, count: u32) -> Term<'_> {
    (bits + ((1u32 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count
}

/// Of the two neighbours of an inexact result, the odd one. Rounding that again is as good as rounding once.
fn to_odd<'e>(rounded: Term<'e>, is_too_large: Term<'e>, is_inexact: Term<'e>) -> Term<'e> {
    ((rounded.bits() - is_too_large.fit(rounded.width())) | is_inexact.fit(rounded.width())).read_as(rounded.ty)
}

impl<'e> Expander<'e> {
    pub(crate) fn in_wider_format(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let (context, narrow) = (self.context(), operation.input);
        if operation.action == Intrinsic::Fma.into() {
            return Some(fused(self.operands(operation)).cast(CastOp::FpTrunc, narrow));
        }
        let wider = |ty: Type| if ty == narrow { context.with_lane_type(ty, Type::FLOAT) } else { ty };
        let operands: Terms = self
            .all_operands(operation)
            .into_iter()
            .map(|operand| operand.cast(CastOp::FpExt, wider(operand.ty)))
            .collect();
        let Some(fields) = context.as_struct(operation.ty).map(|result| result.fields()) else {
            return Some(self.redo(operation, wider(operation.ty), &operands).cast(CastOp::FpTrunc, operation.ty));
        };
        let ty = context.struct_type(&fields.iter().copied().map(wider).collect::<Vec<_>>(), false);
        let results = self.parts(self.redo(operation, ty, &operands)).into_iter().zip(fields);
        Some(
            self.whole(operation.ty, &results.map(|(result, &ty)| result.cast(CastOp::FpTrunc, ty)).collect::<Terms>()),
        )
    }
}

/// The product is exact as a `double`, and Knuth's two-sum tells what the addition lost.
fn fused(operands: [Term<'_>; 3]) -> Term<'_> {
    use BinaryOp::{FAdd, FMul, FSub};
    let [left, right, addend] = operands.map(|operand| operand.cast(CastOp::FpExt, Type::DOUBLE));
    let product = left.binary(FMul, right);
    let sum = product.binary(FAdd, addend);
    let added = sum.binary(FSub, product);
    let lost = product.binary(FSub, sum.binary(FSub, added)).binary(FAdd, addend.binary(FSub, added));
    let is_inexact = lost.compare_floats(FloatPredicate::One, sum.expander.zero(Type::DOUBLE));
    to_odd(sum, is_inexact & (lost.bits() ^ sum.bits()).less(0), is_inexact)
}
