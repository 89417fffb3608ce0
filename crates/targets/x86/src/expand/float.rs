//! Operations on floats that take a few instructions, in place of a call of the C library.

use bezoar_ir::{BinaryOp, Intrinsic, Type};
use bezoar_legalise::{Expander, Operation, Term};

use super::instruction;
use crate::Features;

/// Rounds halves away from zero, by adding the number just below one half and truncating.
pub fn round(features: Features, value: Term<'_>) -> Option<Term<'_>> {
    let expander = value.expander;
    if !features.contains(Features::SSE41) || expander.is_strict() {
        return None;
    }
    let bits = match value.lane_type() {
        Type::FLOAT => 0.5f32.next_down().to_bits().into(),
        Type::DOUBLE => 0.5f64.next_down().to_bits(),
        _ => return None,
    };
    let almost_half = expander.zero(value.with_width(value.width())).number(bits).read_as(value.ty);
    Some(value.binary(BinaryOp::FAdd, almost_half.apply(Intrinsic::Copysign, [value])).apply(Intrinsic::Trunc, []))
}

/// A fused multiply-add on the processors that have only AMD's form of it.
pub fn fused<'e>(features: Features, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    let (context, ty) = (expander.context(), operation.ty);
    let suffix = match (context.lane_type(ty), context.bit_size(ty)) {
        _ if !features.contains(Features::FMA4) => return None,
        (Type::FLOAT, 128) => "ps.128",
        (Type::FLOAT, 256) => "ps.256",
        (Type::DOUBLE, 128) => "pd.128",
        (Type::DOUBLE, 256) => "pd.256",
        _ if ty == Type::FLOAT => "ss",
        _ if ty == Type::DOUBLE => "sd",
        _ => return None,
    };
    Some(instruction(expander, &format!("bezoar.vfmadd{suffix}"), ty, &expander.all_operands(operation)))
}
