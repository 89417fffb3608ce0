//! Chooses an instruction's encoding, and writes it.

use bezoar_asm::{Code, Error, Expression, Field, Usage};

use crate::asm::fixups::{self, BRANCHES};
use crate::asm::rows::{Row, Rule};
use crate::asm::{Condition, Flags, Form, Instruction, Statement};

pub struct Encoding {
    /// Of 32, the first halfword is the upper one.
    bits: u32,
    pub is_wide: bool,
    /// Whether the mnemonic takes an `s`.
    pub sets_flags: bool,
}

/// The twelve bits that stand for a constant: a byte that is repeated, or one that is rotated.
pub fn modified_immediate(value: u32) -> Option<u32> {
    let [low, second, ..] = value.to_le_bytes().map(u32::from);
    let repeated = [(low, low), (low, low * 0x0001_0001), (second, second * 0x0100_0100), (low, low * 0x0101_0101)];
    let pattern = (0..).zip(repeated).find(|(_, (_, whole))| *whole == value).map(|(kind, (byte, _))| kind << 8 | byte);
    let rotation = value.leading_zeros() + 8;
    pattern
        .or_else(|| (value.rotate_left(rotation) <= 0xff).then(|| rotation << 7 | value.rotate_left(rotation) & 0x7f))
}

pub(crate) fn float_value(byte: i32) -> f64 {
    let magnitude = f64::from(16 + (byte & 15)) / 16.0 * 2f64.powi(((byte >> 4 & 7) ^ 4) - 3);
    if byte & 0x80 != 0 { -magnitude } else { magnitude }
}

/// The eight bits that stand for a float.
pub fn float_immediate(value: f64) -> Option<i32> {
    let bits = value.to_bits();
    Some((bits >> 56 & 0x80 | bits >> 48 & 0x7f) as i32).filter(|&byte| float_value(byte) == value)
}

/// Spreads the bits of `value` over the places that `mask` has, if they suffice.
fn deposit(mut value: u32, mut mask: u32) -> Option<u32> {
    let mut bits = 0;
    while mask != 0 {
        let start = mask.trailing_zeros();
        let (length, run) = ((mask >> start).trailing_ones(), mask & !mask.wrapping_add(1 << start));
        (bits, value, mask) = (bits | value << start & run, value >> length, mask & !run);
    }
    (value == 0).then_some(bits)
}

impl Row {
    fn encode(&self, instruction: &Instruction) -> Option<Encoding> {
        let sets_flags = match self.flags {
            b'o' => instruction.condition == Condition::Always,
            b's' => instruction.flags == Flags::Set,
            _ => false,
        };
        let refused = if sets_flags { Flags::Keep } else { Flags::Set };
        if (instruction.flags == refused && self.flags != b'a') || (instruction.is_wide && !self.is_wide) {
            return None;
        }
        let (mut operands, mut bits) =
            (instruction.operands, self.bits | self.is_positive | if sets_flags { self.sets_flags } else { 0 });
        for &(index, rule) in &self.rules {
            let value = operands[index];
            operands[index] = match rule {
                Rule::Same(other) => (value == instruction.operands[other]).then_some(0)?,
                Rule::Fixed(wanted) => (value == wanted).then_some(0)?,
                Rule::Copy(other) => operands[other],
                Rule::Scaled(scale) => (value % scale == 0).then_some(value / scale)?,
                Rule::Modified => modified_immediate(value as u32)? as i32,
                Rule::Wide => {
                    (value >> 16 == 0).then_some(value << 4 & 0x8000 | value >> 1 & 0x7800 | value & 0x7ff)?
                }
                Rule::Negative => (value < 0).then_some(value.wrapping_neg())?,
                Rule::Signed => {
                    bits &= if value < 0 { !self.is_positive } else { !0 };
                    value.wrapping_abs()
                }
                Rule::Positive => (value > 0).then_some(value)?,
                Rule::Counted => value.wrapping_sub(1),
                Rule::Low(extra) => {
                    (value & !(0xff | 1 << extra) == 0).then_some(value & 0xff | (value >> extra) << 8)?
                }
                Rule::Only => (value.count_ones() == 1).then_some(value.trailing_zeros() as i32)?,
            };
        }
        for ((value, mask), low) in operands.map(|value| value as u32).into_iter().zip(self.masks).zip(self.low_masks) {
            bits |= if low == 0 { deposit(value, mask)? } else { deposit(value >> 1, mask)? | (low * (value & 1)) };
        }
        Some(Encoding { bits, is_wide: self.is_wide, sets_flags })
    }
}

impl Instruction {
    pub(crate) fn encoding(&self) -> Result<Encoding, Error> {
        let entry = self.form.entry();
        let found = entry.rows.iter().find_map(|row| row.encode(self));
        found.ok_or_else(|| Error::new(format!("`{}{}` has no encoding with these operands", entry.stem, entry.suffix)))
    }

    /// In bytes; `None` if there is no encoding.
    pub fn size(&self) -> Option<u32> {
        self.form
            .entry()
            .rows
            .iter()
            .find_map(|row| row.encode(self))
            .map(|encoding| if encoding.is_wide { 4 } else { 2 })
    }
}

pub(crate) fn encode(&Statement { instruction, target }: &Statement, code: &mut Code) -> Result<(), Error> {
    let plain = target.filter(|target| target.addend == 0 && target.base.is_none()).and_then(|target| target.reference);
    if let (Form::Branch, Some(reference), false) = (instruction.form, plain, instruction.is_wide) {
        code.branch(&BRANCHES[instruction.condition as usize], reference.target);
        return Ok(());
    }
    let Encoding { mut bits, is_wide, .. } = instruction.encoding()?;
    let usage = match instruction.form {
        Form::Branch if instruction.condition != Condition::Always => {
            bits = 0xf000_8000 | (instruction.condition as u32) << 22;
            Usage::BranchBits(fixups::CONDITIONAL)
        }
        Form::Branch => Usage::BranchBits(fixups::JUMP),
        Form::Call => Usage::BranchBits(fixups::CALL),
        Form::MoveLow => Usage::Bits(fixups::LOW_HALF),
        Form::MoveHigh => Usage::Bits(fixups::HIGH_HALF),
        _ => Usage::BranchBits(fixups::ON_ZERO),
    };
    let size = if is_wide { 4 } else { 2 };
    code.append(|bytes| {
        *bytes = if is_wide { bits.rotate_left(16) } else { bits }.to_le_bytes();
        size
    });
    if let Some(target) = target {
        // A branch counts from four bytes after its start.
        let relative = matches!(usage, Usage::BranchBits(_));
        code.fix_up(
            size,
            Field { size: size as u8, relative, usage },
            Expression::plus(target, if relative { -4 } else { 0 }),
        );
    }
    Ok(())
}
