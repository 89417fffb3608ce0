//! Encodes numbers, ranges and flags as the fields of a record.

use bezoar_ir::{Align, Flags, Int, Op};

use crate::codes;

/// The sign is the lowest bit.
pub fn signed(value: i64) -> u64 {
    value.unsigned_abs() << 1 | u64::from(value < 0)
}

/// An integer's words up to the highest that is not zero.
pub fn words(int: &Int) -> Vec<u64> {
    let count = (int.width() - int.leading_zeros()).div_ceil(64).max(1);
    let bytes = int.resize(64 * count).to_le_bytes();
    bytes.as_chunks().0.iter().map(|&word| signed(i64::from_le_bytes(word))).collect()
}

/// The width of a range, and its ends.
pub fn range(ends: [Int; 2]) -> Vec<u64> {
    let width = ends[0].width().into();
    match ends.each_ref().map(Int::to_i64) {
        [Some(low), Some(high)] if width <= 64 => vec![width, signed(low), signed(high)],
        _ => {
            let [low, high] = ends.each_ref().map(words);
            [vec![width, low.len() as u64 | (high.len() as u64) << 32], low, high].concat()
        }
    }
}

pub fn alignment(align: impl Into<Option<Align>>) -> u64 {
    align.into().map_or(0, |align| u64::from(align.bytes().ilog2()) + 1)
}

pub fn flags(op: Op, flags: Flags) -> u64 {
    let bits = (0..).zip(codes::flag_bits(op)).filter(|&(_, &own)| flags.contains(own) && own != Flags::FAST);
    bits.map(|(bit, _)| 1 << bit).sum()
}

pub fn binary(op: bezoar_ir::BinaryOp) -> u64 {
    if op.is_float() { codes::FLOAT_OPERATIONS } else { codes::INT_OPERATIONS }.code(op)
}
