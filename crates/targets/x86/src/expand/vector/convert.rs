//! Casts that extend lanes, or that convert them to or from floats. With F16C, that includes those of one `half`.

use bezoar_ir::CastOp::{self, *};
use bezoar_ir::{BinaryOp, Op, Type};
use bezoar_legalise::Term;

use super::pieces::{self, is_in_registers};
use crate::{Features, packed};

pub fn cast(features: Features, op: CastOp, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (expander, context) = (value.expander, value.expander.context());
    let is_vector = is_in_registers(context, value.ty) && is_in_registers(context, ty);
    // The lanes to spare may raise exceptions of their own.
    if !matches!(op, ZExt | SExt) && expander.is_strict() {
        return None;
    } else if !is_vector {
        return half(features, op, value, ty);
    }
    in_place(op, value, ty).or_else(|| directly(features, op, value, ty)).or_else(|| in_steps(features, op, value, ty))
}

fn half(features: Features, op: CastOp, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    match (op, value.ty, ty) {
        _ if !features.contains(Features::F16C) => None,
        (FpExt, Type::HALF, Type::FLOAT) | (FpTrunc, Type::FLOAT, Type::HALF) => {
            Some(value.expander.pattern(Op::Cast(op), ty, &[value]))
        }
        (FpExt | FpToSi | FpToUi, Type::HALF, _) => Some(value.cast(FpExt, Type::FLOAT).cast(op, ty)),
        _ => None,
    }
}

/// A `float` is so much more exact that rounding twice does no harm.
pub fn half_arithmetic<'e>(features: Features, op: BinaryOp, left: Term<'e>, right: Term<'e>) -> Option<Term<'e>> {
    (features.contains(Features::F16C) && op != BinaryOp::FRem && !left.expander.is_strict()).then(|| {
        let [first, second] = [left, right].map(|side| to_lanes(side, FpExt, Type::FLOAT));
        first.binary(op, second).cast(FpTrunc, left.ty)
    })
}

fn to_lanes(value: Term<'_>, op: CastOp, lane: Type) -> Term<'_> {
    value.cast(op, value.expander.context().with_lane_type(value.ty, lane))
}

/// Extends what was truncated from the same type, without moving its lanes.
fn in_place(op: CastOp, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let [whole] = value.made_by(Op::Cast(Trunc)).filter(|[whole]| whole.ty == ty)?;
    let spare = whole.width() - value.width();
    match op {
        ZExt => Some(whole & (u64::MAX >> (64 - value.width()))),
        SExt => Some((whole << spare).ashr(spare)),
        _ => None,
    }
}

fn directly(features: Features, op: CastOp, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (expander, context) = (value.expander, value.expander.context());
    let (to, width) = (context.lane_type(ty), value.width().max(expander.zero(ty).width()));
    let (_, needed) = packed::conversion(op, value.lane_type(), to)?;
    let exists = |size| {
        features.contains(needed)
            && match op {
                ZExt | SExt => features.has_integers(size, width),
                _ => !needed.intersects(Features::AVX512 | Features::AVX512DQ) || features.has_evex(size, width),
            }
    };
    let lanes = pieces::lanes_at_once(features, value.lane_count(), width, exists)?;
    let converted = |piece| expander.pattern(Op::Cast(op), context.vector_type(to, lanes), &[piece]);
    Some(pieces::join(ty, pieces::cut(value, lanes).into_iter().map(converted).collect()))
}

fn in_steps(features: Features, op: CastOp, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (from, to) = (value.lane_type(), value.expander.context().lane_type(ty));
    let has_halves = features.contains(Features::F16C);
    Some(match (op, from, to) {
        (FpExt | FpToSi | FpToUi, Type::HALF, _) if has_halves => to_lanes(value, FpExt, Type::FLOAT).cast(op, ty),
        // What `float` cannot hold exactly is too large for `half`.
        (SiToFp | UiToFp, _, Type::HALF) if has_halves => to_lanes(value, op, Type::FLOAT).cast(FpTrunc, ty),
        (SiToFp | UiToFp, Type::I8 | Type::I16, Type::DOUBLE) => value.resize(32, op == SiToFp).cast(SiToFp, ty),
        (FpToSi | FpToUi, Type::DOUBLE, Type::I8 | Type::I16) => to_lanes(value, FpToSi, Type::I32).cast(Trunc, ty),
        (UiToFp, Type::I32, Type::FLOAT | Type::DOUBLE) => {
            let [high, low] = [value >> 16, value & 0xffff].map(|half| half.cast(SiToFp, ty));
            high.binary(BinaryOp::FMul, power_of_two(high, 16)).binary(BinaryOp::FAdd, low)
        }
        (UiToFp, Type::I64, Type::DOUBLE) => unsigned_to_double(value, ty),
        (FpToUi, Type::FLOAT | Type::DOUBLE, Type::I32) => {
            // The instruction gives only the sign bit for a number that is too large.
            let [small, large] =
                [value, value.binary(BinaryOp::FSub, power_of_two(value, 31))].map(|it| it.cast(FpToSi, ty));
            small | (large & small.sign())
        }
        _ => return None,
    })
}

fn power_of_two(like: Term<'_>, exponent: i32) -> Term<'_> {
    let bits = if like.width() == 32 { 2f32.powi(exponent).to_bits().into() } else { 2f64.powi(exponent).to_bits() };
    like.expander.zero(like.with_width(like.width())).number(bits).read_as(like.ty)
}

/// Puts each half in the fraction of a power of two, where it is exact. Only the final sum is rounded.
fn unsigned_to_double(value: Term<'_>, ty: Type) -> Term<'_> {
    let (low_base, high_base) = (2f64.powi(52), 2f64.powi(84));
    let low = ((value & 0xffff_ffffu32) | low_base.to_bits()).read_as(ty);
    let high = ((value >> 32) | high_base.to_bits()).read_as(ty);
    high.binary(BinaryOp::FSub, value.number((high_base + low_base).to_bits()).read_as(ty)).binary(BinaryOp::FAdd, low)
}
