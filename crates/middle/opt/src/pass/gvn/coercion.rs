//! Builds what a load finds in a part of a stored value, or in memory that was filled with one byte.

use bezoar_ir::{BinaryOp, Builder, Context, Int, Type, Value};

use crate::analysis::FunctionRef;
use crate::utility::convert::{extract_bytes, reinterpret};

/// The most fields of a struct that are searched, and the most bytes of a value that is made from a fill.
const MAX_FIELDS: u64 = 32;
const MAX_REPEATS: u64 = 64;

/// Whether a value of the type, or each of its lanes, is just the bytes that store it.
fn is_bits(function: FunctionRef<'_>, ty: Type) -> bool {
    let lane = function.context.lane_type(ty);
    (lane.is_int() || lane.is_float() || ty == Type::PTR)
        && function.context.bit_size(lane).is_multiple_of(8)
        && (lane == ty || (!function.is_scalable(ty) && function.context.bit_size(lane).is_power_of_two()))
}

/// The member of an aggregate that holds a `part` at `offset`: its index, its type, and the offset into it.
fn member(context: &Context, whole: Type, offset: u64, part: Type) -> Option<(u32, Type, u64)> {
    let index = match context.as_struct(whole) {
        Some(_) => (0..context.element_count(whole).min(MAX_FIELDS))
            .rfind(|&it| context.element_offset(whole, it) <= offset)?,
        None => offset.checked_div(context.alloc_size(context.element_type(whole, 0)?))?,
    };
    let (ty, inner) = (context.element_type(whole, index)?, offset - context.element_offset(whole, index));
    (inner + context.store_size(part) <= context.store_size(ty)).then_some((index as u32, ty, inner))
}

/// Whether [`extract`] can make a `part` from a `whole` that it lies in.
pub(super) fn can_extract(function: FunctionRef<'_>, whole: Type, offset: u64, part: Type) -> bool {
    let context = function.context;
    if whole == part {
        return true;
    }
    if context.is_aggregate(whole) {
        return member(context, whole, offset, part)
            .is_some_and(|(_, ty, inner)| can_extract(function, ty, inner, part));
    }
    // A pointer that is pieced together would have no provenance.
    let is_whole_address = || !whole.is_composite() && context.bit_size(whole) == context.bit_size(part);
    is_bits(function, whole) && is_bits(function, part) && (!part.is_pointer() || is_whole_address())
}

pub(super) fn extract(builder: &mut Builder<'_>, value: Value, offset: u64, part: Type) -> Value {
    let (context, whole) = (builder.context, builder.type_of(value));
    if whole == part {
        return value;
    }
    if !context.is_aggregate(whole) {
        return extract_bytes(builder, value, offset, part);
    }
    let (index, _, inner) = member(context, whole, offset, part).expect("the part can be extracted");
    let member = builder.extract_value(value, index);
    extract(builder, member, inner, part)
}

/// Whether [`repeat`] can make a `ty` from `byte`.
pub(super) fn can_repeat(function: FunctionRef<'_>, byte: Value, ty: Type) -> bool {
    let context = function.context;
    let most = if context.as_u64(byte).is_some() { MAX_REPEATS } else { 8 };
    is_bits(function, ty) && (context.is_zero(byte) || (!ty.is_pointer() && context.store_size(ty) <= most))
}

/// The value that has `byte` in each of its bytes.
pub(super) fn repeat(builder: &mut Builder<'_>, byte: Value, ty: Type) -> Value {
    let (context, size) = (builder.context, builder.context.store_size(ty) as u32);
    let repeated = |byte: u8| context.big_int(Int::from_le_bytes(8 * size, &vec![byte; size as usize])).into();
    let bits = match context.as_u64(byte) {
        Some(0) => return context.zero(ty).into(),
        Some(byte) => repeated(byte as u8),
        None if size == 1 => byte,
        None => {
            let wide = builder.resize(byte, Type::int(8 * size), false);
            builder.binary(BinaryOp::Mul, wide, repeated(1))
        }
    };
    reinterpret(builder, bits, ty)
}
