//! A form: one encoding of a mnemonic, with the operands that it accepts.
//!
//! Each operand belongs to exactly one of 32 shapes, so one mask test decides whether a form fits an instruction.

use crate::asm::operand::MAX_OPERANDS;
use crate::asm::{Class, Operand, Register, Size};

/// A set of operand shapes.
pub(crate) type Shapes = u32;

pub(crate) mod shape {
    use super::Shapes;

    macro_rules! shapes {
        ($bit:expr; $name:ident $($rest:ident)*) => {
            pub const $name: Shapes = 1 << $bit;
            shapes!($bit + 1; $($rest)*);
        };
        ($bit:expr;) => {};
    }

    // Memory comes first, in the order of `Size`. `OTHER_n` is any n-bit register without a shape of its own.
    shapes!(0; M8 M16 M32 M64 M80 M128 M256 UNSIZED
        AL CL OTHER_8 AX DX OTHER_16 EAX OTHER_32 RAX OTHER_64 XMM YMM ST0 OTHER_ST SEGMENT
        ONE SIGNED_8 UNSIGNED_8 ANY_16 SIGNED_32 ANY_64 ADDRESS BRANCH ABSENT);

    pub const R8: Shapes = AL | CL | OTHER_8;
    pub const R16: Shapes = AX | DX | OTHER_16;
    pub const R32: Shapes = EAX | OTHER_32;
    pub const R64: Shapes = RAX | OTHER_64;
    pub const MEMORY: Shapes = M8 | M16 | M32 | M64 | M80 | M128 | M256 | UNSIZED;
}

/// Where an operand goes in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// Nowhere: the opcode implies it.
    Implied,
    /// ModRM's `reg` field.
    Reg,
    /// ModRM's `r/m` field, and what follows it.
    Rm,
    /// VEX's `vvvv` field.
    Vvvv,
    /// The low bits of the opcode.
    InOpcode,
    /// The high bits of a final byte.
    InImmediate,
    /// An immediate of so many bytes.
    Immediate(u8),
    /// A distance of so many bytes.
    Distance(u8),
    /// A distance of one byte if that reaches, else four.
    Jump,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Flags: u8 {
        /// REX.W or VEX.W.
        const W = 1;
        /// The operand-size prefix.
        const WORD = 1 << 1;
        const VEX = 1 << 2;
        /// VEX.L: 256 bits.
        const L = 1 << 3;
        const MODRM = 1 << 4;
        /// An `fwait` comes first.
        const WAIT = 1 << 5;
        /// May have a `lock` prefix if it has a memory operand.
        const LOCKABLE = 1 << 6;
        /// The linker knows how to make it do without the global offset table.
        const RELAXABLE = 1 << 7;
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Form {
    /// The shapes of each operand, from the low bits up.
    pub(super) accepts: u128,
    pub roles: [Role; MAX_OPERANDS],
    /// The mandatory prefix, or zero.
    pub prefix: u8,
    /// The opcode map: none, `0f`, `0f 38` or `0f 3a`.
    pub map: u8,
    pub opcode: u8,
    /// The bits of ModRM that no operand supplies.
    pub modrm: u8,
    pub flags: Flags,
    /// What AT&T syntax appends to the mnemonic, padded with zeros.
    pub(super) suffix: [u8; 2],
}

impl Form {
    pub const fn shapes(&self, operand: usize) -> Shapes {
        (self.accepts >> (32 * operand)) as Shapes
    }

    pub fn suffix(&self) -> &str {
        str::from_utf8(&self.suffix).expect("suffixes are ASCII").trim_end_matches('\0')
    }
}

#[inline(always)]
pub(crate) fn shape_of(operand: &Operand, first: &Operand) -> Shapes {
    match *operand {
        Operand::Register(register) => register_shape(register),
        Operand::Memory(memory) => 1 << memory.size as u32,
        Operand::Immediate(value) => immediate_shape(value, first),
        Operand::Address(..) => shape::ADDRESS,
        Operand::Branch(_) => shape::BRANCH,
    }
}

#[inline(always)]
fn register_shape(register: Register) -> Shapes {
    use shape::*;
    /// By class: the shapes of registers 0, 1, 2 and the rest. Every form refuses `rip`, which has all shapes.
    const SHAPES: [[Shapes; 4]; Class::ALL.len()] = [
        [AL, CL, OTHER_8, OTHER_8],
        [AX, OTHER_16, DX, OTHER_16],
        [EAX, OTHER_32, OTHER_32, OTHER_32],
        [RAX, OTHER_64, OTHER_64, OTHER_64],
        [OTHER_8; 4],
        [XMM; 4],
        [YMM; 4],
        [ST0, OTHER_ST, OTHER_ST, OTHER_ST],
        [SEGMENT; 4],
        [Shapes::MAX; 4],
    ];
    SHAPES[register.class() as usize][usize::from(register.number().min(3))]
}

#[inline]
fn immediate_shape(value: i64, first: &Operand) -> Shapes {
    let size = match first {
        Operand::Register(register) => register.size(),
        Operand::Memory(memory) => memory.size,
        _ => Size::Qword,
    };
    // An unsigned value with its top bit set may have a shorter signed twin.
    let value = match size {
        Size::Word if value >> 16 == 0 => (value as i16).into(),
        Size::Dword if value >> 32 == 0 => (value as i32).into(),
        _ => value,
    };
    match value {
        1 => shape::ONE,
        -0x80..0x80 => shape::SIGNED_8,
        0x80..0x100 => shape::UNSIGNED_8,
        -0x8000..0x1_0000 => shape::ANY_16,
        -0x8000_0000..0x8000_0000 => shape::SIGNED_32,
        _ => shape::ANY_64,
    }
}
