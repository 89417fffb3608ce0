//! Vector operations that take a few SSE2 instructions.

use bezoar_ir::{Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};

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

/// The same register, with lanes of `width` bits.
fn in_lanes(register: Term<'_>, width: u32) -> Term<'_> {
    register.bitcast(register.expander.context().vector_type(Type::int(width), 128 / width))
}

/// Replaces the word that holds the byte.
fn insert_byte<'e>(vector: Term<'e>, byte: Term<'e>, index: u32) -> Term<'e> {
    let (words, shift) = (in_lanes(vector, 16), index % 2 * 8);
    let word = (words.lane(index / 2) & (0xff00 >> shift)) | (byte.fit(16) << shift);
    words.with_lane(index / 2, word).bitcast(vector.ty)
}
