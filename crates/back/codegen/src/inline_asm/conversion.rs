//! Converts the operands of a statement to the types of their carriers, and back.

use bezoar_ir::{Access, Align, BinaryOp, Builder, CastOp, Inst, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Carrier;
use super::choice::Operand;

/// The values that bring `value` into its registers.
pub(super) fn input(builder: &mut Builder, value: Value, carrier: Carrier) -> SmallVec<[Value; 2]> {
    match carrier {
        Carrier::One(ty) => smallvec![convert(builder, value, ty)],
        Carrier::Pair(ty) => {
            let width = builder.context.bit_size(ty) as u32;
            let whole = convert(builder, value, Type::int(2 * width));
            let high = builder.binary_int(BinaryOp::LShr, whole, width.into());
            [whole, high].map(|half| convert(builder, half, ty)).into()
        }
    }
}

/// Stores the indirect outputs that `call` gave in registers, and returns the others as a `ty`.
pub(super) fn outputs(builder: &mut Builder, call: Inst, ty: Type, outputs: &[(&Operand, Carrier)]) -> Value {
    let has_fields = builder.context.as_struct(builder.body[call].ty).is_some();
    let mut indices = 0..;
    let mut field = |builder: &mut Builder| match indices.next() {
        Some(index) if has_fields => builder.extract_value(call.into(), index),
        _ => call.into(),
    };
    let mut direct = Vec::new();
    for &(operand, carrier) in outputs {
        let mut bits = field(builder);
        if let Carrier::Pair(half) = carrier {
            let width = builder.context.bit_size(half) as u32;
            let [low, high] = [bits, field(builder)].map(|half| convert(builder, half, Type::int(2 * width)));
            let high = builder.binary_int(BinaryOp::Shl, high, width.into());
            bits = builder.or(low, high);
        }
        let value = convert(builder, bits, operand.ty);
        match operand.value {
            Some(pointer) => drop(builder.store(value, pointer, Access::plain(Align::ONE))),
            None => direct.push(value),
        }
    }
    match direct[..] {
        [] => call.into(),
        [only] => only,
        _ => {
            let empty = builder.context.poison(ty).into();
            (0..).zip(direct).fold(empty, |all, (index, value)| builder.insert_value(all, value, index))
        }
    }
}

/// The low bits of `value` as a `ty`, with zeros above them.
fn convert(builder: &mut Builder, value: Value, ty: Type) -> Value {
    let (context, from) = (builder.context, builder.type_of(value));
    let bits_of = |ty| Type::int(context.bit_size(ty) as u32);
    if from == ty {
        return value;
    } else if !from.is_pointer() && !ty.is_pointer() && bits_of(from) == bits_of(ty) {
        return builder.cast(CastOp::BitCast, value, ty);
    }
    let bits = builder.cast(if from.is_pointer() { CastOp::PtrToInt } else { CastOp::BitCast }, value, bits_of(from));
    let bits = builder.resize(bits, bits_of(ty), false);
    builder.cast(if ty.is_pointer() { CastOp::IntToPtr } else { CastOp::BitCast }, bits, ty)
}
