//! Fixups: the fields of instructions that hold addresses, and the forms that branch relaxation chooses from.

use bezoar_asm::{ADDEND, BranchForm, Field, Usage};

// The kinds of field.
pub(crate) const LOW_HALF: u8 = 0;
pub(crate) const HIGH_HALF: u8 = 1;
pub(crate) const CALL: u8 = 2;
pub(crate) const JUMP: u8 = 3;
pub(crate) const CONDITIONAL: u8 = 4;
const NARROW_JUMP: u8 = 5;
const NARROW_CONDITIONAL: u8 = 6;
pub(crate) const ON_ZERO: u8 = 7;
const TABLE_ENTRY: u8 = 8;

/// An entry of `tbb` or `tbh`.
pub fn table_entry(size: u8) -> Field {
    Field { size, relative: false, usage: Usage::Bits(TABLE_ENTRY) }
}

/// The narrow and the wide branch for each condition.
pub(crate) static BRANCHES: [[BranchForm; 2]; 15] = {
    static BYTES: [[u8; 6]; 14] = {
        let (mut bytes, mut condition) = ([[0; 6]; 14], 0);
        while condition < 14 {
            bytes[condition as usize] = [0, 0xd0 | condition, condition << 6, 0xf0 | condition >> 2, 0, 0x80];
            condition += 1;
        }
        bytes
    };
    const fn form(bytes: &'static [u8], kind: u8, bits: u8) -> BranchForm {
        let size = bytes.len() as u8;
        BranchForm {
            bytes,
            field: Field { size, relative: true, usage: Usage::BranchBits(kind) },
            bias: size as i8 - 4,
            bits,
        }
    }
    let (mut forms, mut condition) =
        ([const { [form(&[0, 0xe0], NARROW_JUMP, 12), form(&[0, 0xf0, 0, 0x90], JUMP, 25)] }; 15], 0);
    while condition < 14 {
        let (narrow, wide) = BYTES[condition].split_at(2);
        forms[condition] = [form(narrow, NARROW_CONDITIONAL, 9), form(wide, CONDITIONAL, 21)];
        condition += 1;
    }
    forms
};

/// Writes `value` into a field of this kind, if it fits.
pub(crate) fn insert(kind: u8, value: i64, bytes: &mut [u8]) -> Option<()> {
    let signed = |bits: u32| matches!(value >> (bits - 1), -1 | 0).then_some(value as u32);
    let halved = |bits: u32| signed(bits).map(|value| value >> 1);
    let bit = |value: u32, index: u32| value >> index & 1;
    let half = |value: u32| [value >> 1 & 0x400 | value >> 12 & 0xf, value << 4 & 0x7000 | value & 0xff];
    let halfwords = match kind & !ADDEND {
        LOW_HALF | HIGH_HALF if kind & ADDEND != 0 => half(signed(16)?),
        LOW_HALF => half(value as u32),
        HIGH_HALF => half((value >> 16) as u32),
        CALL | JUMP => {
            let (steps, sign) = (halved(25)?, u32::from(value < 0));
            [
                sign << 10 | steps >> 11 & 0x3ff,
                (bit(steps, 22) ^ sign ^ 1) << 13 | (bit(steps, 21) ^ sign ^ 1) << 11 | steps & 0x7ff,
            ]
        }
        CONDITIONAL => halved(21).map(|steps| {
            [bit(steps, 19) << 10 | steps >> 11 & 0x3f, bit(steps, 17) << 13 | bit(steps, 18) << 11 | steps & 0x7ff]
        })?,
        NARROW_JUMP => [halved(12)? & 0x7ff, 0],
        NARROW_CONDITIONAL => [halved(9)? & 0xff, 0],
        // What is left only goes forwards.
        _ if value < 0 => return None,
        ON_ZERO => halved(8).map(|steps| [bit(steps, 5) << 9 | (steps & 0x1f) << 3, 0])?,
        _ => [halved(8 * bytes.len() as u32 + 2)?, 0],
    };
    bytes.iter_mut().zip((halfwords[0] | halfwords[1] << 16).to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
    Some(())
}
