//! Value coercion: builds what a load would see of a stored value, at another type or in part.
//!
//! `sroa` turns copies into loads and stores, so a load may stand for a copy, in which poison stays in its own bytes.
//! Coercion therefore freezes a value before it joins parts of which only some may be poison.

use bezoar_ir::{BinaryOp, Builder, CastOp, Context, Int, Op, Type, Value};

/// The integer of the bytes that storing `value` writes.
fn bytes_of(builder: &mut Builder<'_>, value: Value) -> Value {
    let (context, ty) = (builder.context, builder.type_of(value));
    let bits = builder.cast(
        if ty.is_pointer() { CastOp::PtrToInt } else { CastOp::BitCast },
        value,
        Type::int(context.bit_size(ty) as u32),
    );
    builder.resize(bits, Type::int(8 * context.store_size(ty) as u32), false)
}

/// `value` as a `ty` of the same stored size. Neither is an aggregate or a vector of pointers.
pub fn reinterpret(builder: &mut Builder<'_>, value: Value, ty: Type) -> Value {
    let (context, from) = (builder.context, builder.type_of(value));
    let lane_bits = |ty| context.bit_size(context.lane_type(ty));
    let joins_lanes = from != ty && from.is_composite() && !lane_bits(from).is_multiple_of(lane_bits(ty));
    let value = if joins_lanes { builder.freeze(value) } else { value };
    if from == ty || (!from.is_pointer() && !ty.is_pointer() && context.bit_size(from) == context.bit_size(ty)) {
        return builder.cast(CastOp::BitCast, value, ty);
    }
    let bytes = bytes_of(builder, value);
    let bits = builder.resize(bytes, Type::int(context.bit_size(ty) as u32), false);
    builder.cast(if ty.is_pointer() { CastOp::IntToPtr } else { CastOp::BitCast }, bits, ty)
}

/// How far left the `part` bytes at `offset` lie in an integer of `whole` bytes.
fn shift(builder: &Builder<'_>, whole: u64, offset: u64, part: u64) -> i64 {
    8 * if builder.context.data_layout().big_endian { whole - offset - part } else { offset } as i64
}

/// What a load of type `ty` finds `offset` bytes into where `value` was stored.
pub fn extract_bytes(builder: &mut Builder<'_>, value: Value, offset: u64, ty: Type) -> Value {
    let [whole, part] = [builder.type_of(value), ty].map(|ty| builder.context.store_size(ty));
    if whole == part {
        return reinterpret(builder, value, ty);
    }
    if let Some(lanes) = Lanes::covering(builder.context, builder.type_of(value), offset, ty) {
        return lanes.extract(builder, value, ty);
    }
    // Poison in another lane must not spread.
    let value = if builder.type_of(value).is_composite() { builder.freeze(value) } else { value };
    let (bytes, amount) = (bytes_of(builder, value), shift(builder, whole, offset, part));
    let lowered = if amount == 0 { bytes } else { builder.binary_int(BinaryOp::LShr, bytes, amount) };
    let narrow = builder.resize(lowered, Type::int(8 * part as u32), false);
    reinterpret(builder, narrow, ty)
}

/// `value`, with the integer `part` stored `offset` bytes into it.
pub fn insert_bytes(builder: &mut Builder<'_>, value: Value, offset: u64, part: Value) -> Value {
    let (context, ty) = (builder.context, builder.type_of(value));
    let [whole, size] = [ty, builder.type_of(part)].map(|ty| context.store_size(ty));
    let (bytes, amount) = (bytes_of(builder, value), shift(builder, whole, offset, size));
    let hole = Int::all_ones(8 * size as u32).resize(8 * whole as u32).shl(amount as u32).not();
    let (kept, wide) =
        (builder.and(bytes, context.big_int(hole).into()), builder.resize(part, Type::int(8 * whole as u32), false));
    let raised = builder.binary_int(BinaryOp::Shl, wide, amount);
    let merged = builder.or(kept, raised);
    reinterpret(builder, merged, ty)
}

/// Some bytes of a vector, as whole lanes of the same vector at the type `view`.
pub struct Lanes {
    view: Type,
    start: u32,
    count: u32,
}

impl Lanes {
    /// The lanes that a `part` takes up at `offset`, if `whole` is a vector whose lanes are whole bytes.
    pub fn covering(context: &Context, whole: Type, offset: u64, part: Type) -> Option<Self> {
        let own = context.as_vector(whole)?.element;
        if !context.bit_size(own).is_multiple_of(8) {
            return None;
        }
        let (size, part_size) = (context.store_size(whole), context.store_size(part));
        let unit = 1 << (8 | size | offset | part_size | context.store_size(context.lane_type(part))).trailing_zeros();
        let lane = if context.store_size(own) == unit { own } else { Type::int(8 * unit as u32) };
        let view = context.vector_type(lane, (size / unit) as u32);
        Some(Self { view, start: (offset / unit) as u32, count: (part_size / unit) as u32 })
    }

    fn extract(&self, builder: &mut Builder<'_>, vector: Value, ty: Type) -> Value {
        let view = reinterpret(builder, vector, self.view);
        let part = match self.count {
            1 => builder.extract_element(view, self.start),
            _ => shuffle(builder, [view; 2], self.start..self.start + self.count),
        };
        reinterpret(builder, part, ty)
    }

    /// `vector`, with `part` stored in these lanes.
    pub fn insert(&self, builder: &mut Builder<'_>, vector: Value, part: Value) -> Value {
        let (context, ty) = (builder.context, builder.type_of(vector));
        let (view, lane) = (reinterpret(builder, vector, self.view), context.lane_type(self.view));
        let merged = if self.count == 1 {
            let part = reinterpret(builder, part, lane);
            builder.insert_element(view, part, self.start)
        } else {
            let total = context.element_count(self.view) as u32;
            let part = reinterpret(builder, part, context.vector_type(lane, self.count));
            let widened = shuffle(builder, [part; 2], (0..total).map(|index| index % self.count));
            let own = self.start..self.start + self.count;
            let pick = |index| if own.contains(&index) { total + index - self.start } else { index };
            shuffle(builder, [view, widened], (0..total).map(pick))
        };
        reinterpret(builder, merged, ty)
    }
}

fn shuffle(builder: &mut Builder<'_>, [first, second]: [Value; 2], indices: impl Iterator<Item = u32>) -> Value {
    let context = builder.context;
    let indices: Vec<_> = indices.map(|index| context.int(Type::I32, index.into())).collect();
    let mask_type = context.vector_type(Type::I32, indices.len() as u32);
    let ty = context.with_lane_type(mask_type, context.lane_type(builder.type_of(first)));
    builder.value(Op::ShuffleVector, ty, &[first, second, context.aggregate(mask_type, &indices).into()])
}
