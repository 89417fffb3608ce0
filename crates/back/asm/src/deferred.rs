//! Padding and variable-length numbers whose size is an expression, which may have to wait for layout.

use crate::formula::{Origin, Value};
use crate::{Error, Expression, Machine, leb128};

/// What a directive makes of its expression.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// So many of this byte.
    Skip(u8),
    /// So many items of up to eight bytes, of which only the low four come from the pattern. None if it is negative.
    Fill {
        size: u8,
        pattern: u32,
    },
    /// So many bytes of no-ops, none of them longer than this.
    Nops(u8),
    /// This byte, up to that place.
    Origin(u8),
    Leb128 {
        is_signed: bool,
    },
}

pub(crate) struct Deferred {
    pub shape: Shape,
    pub value: Expression,
    /// The count or the number, in the latest round of layout.
    pub number: i64,
}

impl Shape {
    /// The count or the number that `value` stands for at `here`.
    pub fn number(self, value: Value, here: Value) -> Result<i64, Error> {
        match self {
            Self::Origin(_) if [Origin::Absolute, here.origin].contains(&value.origin) => {
                Ok(value.offset.wrapping_sub(here.offset))
            }
            Self::Origin(_) => Err(Error::new("`.org` cannot move to another section")),
            _ => value.number().ok_or_else(|| Error::new("a size or a LEB128 number cannot be an address")),
        }
    }

    pub fn check(self, number: i64) -> Result<(), Error> {
        match self {
            Self::Origin(_) if number < 0 => Err(Error::new("`.org` cannot move backwards")),
            Self::Skip(_) | Self::Nops(_) if number < 0 => Err(Error::new(format!("the size {number} is negative"))),
            _ => Ok(()),
        }
    }

    /// How many bytes `number` needs.
    pub fn size(self, number: i64) -> u64 {
        match self {
            Self::Skip(_) | Self::Nops(_) | Self::Origin(_) => number.max(0) as u64,
            Self::Fill { size, .. } => (number.max(0) as u64).saturating_mul(size.into()),
            Self::Leb128 { is_signed: false } => leb128::unsigned_size(number as u64) as u64,
            Self::Leb128 { is_signed: true } => leb128::signed_size(number) as u64,
        }
    }

    pub fn is_zeros(self) -> bool {
        matches!(self, Self::Skip(0) | Self::Origin(0) | Self::Fill { pattern: 0, .. } | Self::Fill { size: 0, .. })
    }

    /// Appends exactly `size` bytes, which for a LEB128 number may be more than it needs.
    pub fn write(self, number: i64, size: usize, machine: &Machine, out: &mut Vec<u8>) {
        let start = out.len();
        match self {
            Self::Skip(byte) | Self::Origin(byte) => out.resize(start + size, byte),
            Self::Fill { size: item_size, pattern } => {
                let mut item = u64::from(pattern).to_le_bytes();
                if machine.is_big_endian {
                    item[..item_size.min(4).into()].reverse();
                }
                out.extend(item[..item_size.into()].iter().cycle().take(size));
            }
            Self::Nops(longest) => {
                out.resize(start + size, 0);
                out[start..].chunks_mut(longest.into()).for_each(machine.fill_with_nops);
            }
            Self::Leb128 { is_signed: false } => leb128::write_padded(out, number as u64, size),
            Self::Leb128 { is_signed: true } => leb128::write_signed_padded(out, number, size),
        }
    }
}
