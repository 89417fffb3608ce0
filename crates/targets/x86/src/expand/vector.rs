//! Vector operations that take a few SSE2 instructions.

use bezoar_ir::{Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};

use super::assembly;
use crate::Features;

pub fn operation<'e>(features: Features, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    let (context, ty) = (expander.context(), operation.ty);
    let width =
        context.as_vector(ty).filter(|vector| !vector.scalable && context.bit_size(ty) == 128)?.element.int_width()?;
    if !matches!(width, 8 | 16 | 32 | 64) {
        return None;
    }
    match (operation.action, &expander.all_operands(operation)[..]) {
        (Action::Op(Op::InsertElement), &[vector, lane, index])
            if width == 8 && !features.contains(Features::SSE41) =>
        {
            Some(insert_byte(vector, lane, index.as_u64().filter(|&index| index < 16)? as u32))
        }
        _ => None,
    }
}

fn binary<'e>(mnemonic: &str, left: Term<'e>, right: Term<'e>) -> Term<'e> {
    assembly(left.expander, &format!("{mnemonic} $0, $2"), "=x,0,x", left.ty, &[left, right])
}

/// The same register, with lanes of `width` bits.
fn in_lanes(register: Term<'_>, width: u32) -> Term<'_> {
    register.bitcast(register.expander.context().vector_type(Type::int(width), 128 / width))
}

pub(super) fn shift_by_scalar<'e>(mnemonic: &str, value: Term<'e>, count: Term<'e>) -> Term<'e> {
    match count.as_u64() {
        Some(count) => {
            assembly(value.expander, &format!("{mnemonic} $0, {}", count.min(255)), "=x,0", value.ty, &[value])
        }
        None => binary(mnemonic, value, in_lanes(value.number(0), 64).with_lane(0, count.fit(64))),
    }
}

/// Replaces the word that holds the byte.
fn insert_byte<'e>(vector: Term<'e>, byte: Term<'e>, index: u32) -> Term<'e> {
    let (words, shift) = (in_lanes(vector, 16), index % 2 * 8);
    let word = (words.lane(index / 2) & (0xff00 >> shift)) | (byte.fit(16) << shift);
    words.with_lane(index / 2, word).bitcast(vector.ty)
}
