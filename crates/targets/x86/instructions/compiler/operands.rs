//! The operands of a row.

use crate::form::shape::*;
use crate::form::{Role, Shapes};

const IMMEDIATE_8: Shapes = ONE | SIGNED_8 | UNSIGNED_8 | ADDRESS;
const IMMEDIATE_16: Shapes = IMMEDIATE_8 | ANY_16;
const IMMEDIATE_32: Shapes = IMMEDIATE_16 | SIGNED_32;

/// The bytes of each shape of memory, from the lowest bit up.
const MEMORY_SIZES: [u8; 8] = [1, 2, 4, 8, 10, 16, 32, 64];

/// What the operands of variable size mean in one of a row's forms.
#[derive(Clone, Copy)]
pub struct Widths {
    /// The bytes of `r`, `m`, `acc` and `i`.
    pub general: u8,
    /// The bytes of `V`. MMX has eight.
    pub vector: u8,
    pub has_32_registers: bool,
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub shapes: Shapes,
    /// None for registers and memory that are still to be given a field.
    pub role: Option<Role>,
    pub trailing_size: u8,
    pub index_size: u8,
}

impl Operand {
    pub fn parse(text: &str, widths: Widths) -> Result<Self, String> {
        let placed = |shapes, role, trailing_size| Self { shapes, role: Some(role), trailing_size, index_size: 0 };
        let trailing = |shapes, size| placed(shapes, Role::Trailing, size);
        let implied = |shapes| placed(shapes, Role::Implied, 0);
        Ok(match text {
            "i" => return Self::parse(&format!("i{}", 8 * widths.general.min(4)), widths),
            "s8" => trailing(ONE | SIGNED_8, 1),
            "i8" => trailing(IMMEDIATE_8, 1),
            "i16" => trailing(IMMEDIATE_16, 2),
            "i32" => trailing(IMMEDIATE_32, 4),
            "i64" => trailing(IMMEDIATE_32 | ANY_64, 8),
            "rel8" => trailing(BRANCH, 1),
            "rel32" => trailing(BRANCH, 4),
            "jump" => placed(BRANCH, Role::Jump, 0),
            "acc" => implied(general(widths.general) & (AL | AX | EAX | RAX)),
            "1" => implied(ONE),
            "cl" => implied(CL),
            "ax" => implied(AX),
            "dx" => implied(DX),
            "st0" => implied(ST0),
            "fs" => implied(FS),
            "gs" => implied(GS),
            _ => Self::in_field(text, widths).ok_or(format!("the operand `{text}` is unknown"))?,
        })
    }

    fn in_field(text: &str, widths: Widths) -> Option<Self> {
        let (kinds, index_size) = match text.split_once('@') {
            Some((kinds, index)) => (kinds, fraction(index, widths)?.max(16)),
            None => (text, 0),
        };
        let shapes = kinds.split('/').try_fold(0, |shapes, kind| Some(shapes | shapes_of(kind, widths)?))?;
        Some(Self { shapes, role: None, trailing_size: 0, index_size })
    }

    /// The bytes of the memory that it may be.
    pub fn memory_size(&self) -> Option<u8> {
        MEMORY_SIZES.get(self.shapes.trailing_zeros() as usize).copied()
    }
}

fn shapes_of(kind: &str, widths: Widths) -> Option<Shapes> {
    let is_mmx = widths.vector == 8;
    let bytes = |bits: &str| bits.parse::<u16>().ok().map(|bits| (bits / 8) as u8);
    Some(match kind {
        "r" => general(widths.general),
        "m" => memory(widths.general)?,
        "other" => general(widths.general) & !(AL | AX | EAX | RAX),
        "mem" => MEMORY,
        "unsized" => UNSIZED,
        "x" if is_mmx => MMX,
        "m128" if is_mmx => M64,
        "x" => vector(16, widths),
        "y" => vector(32, widths),
        "V0" => vector(widths.vector, widths) & (XMM_0 | YMM_0),
        "V8" => vector(widths.vector, widths) & (XMM_8 | YMM_8),
        "V" | "H" | "Q" => vector(fraction(kind, widths)?, widths),
        "Vm" | "Hm" | "Qm" | "Om" => {
            let size = fraction(&kind[..1], widths)?;
            vector(size, widths) | memory(size)?
        }
        "mV" => memory(widths.vector)?,
        "k" => MASK,
        "mm" => MMX,
        "t" => TILE,
        "st" => ST0 | OTHER_ST,
        "sreg" => FS | GS | OTHER_SEGMENT,
        "cr" => CONTROL,
        "dr" => DEBUG,
        _ => match kind.split_at_checked(1)? {
            ("r", bits) => general(bytes(bits)?),
            ("m", bits) => memory(bytes(bits)?)?,
            _ => return None,
        },
    })
}

/// The bytes of a whole vector, or of a half, a quarter or an eighth.
fn fraction(letter: &str, widths: Widths) -> Option<u8> {
    Some(widths.vector >> "VHQO".find(letter)?)
}

fn general(bytes: u8) -> Shapes {
    match bytes {
        1 => AL | CL | OTHER_8,
        2 => AX | DX | OTHER_16,
        4 => EAX | OTHER_32,
        _ => RAX | OTHER_64,
    }
}

fn memory(bytes: u8) -> Option<Shapes> {
    Some(1 << MEMORY_SIZES.iter().position(|&size| size == bytes)?)
}

fn vector(bytes: u8, widths: Widths) -> Shapes {
    let (low, high) = match bytes {
        _ if widths.vector == 8 => (MMX, 0),
        64 => (ZMM, 0),
        32 => (YMM_0 | YMM_8, YMM_16),
        _ => (XMM_0 | XMM_8, XMM_16),
    };
    if widths.has_32_registers { low | high } else { low }
}
