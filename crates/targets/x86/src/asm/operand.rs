//! The operands of instructions.

use bezoar_asm::Reference;

use crate::asm::{Class, Register, Size};

pub(crate) const MAX_OPERANDS: usize = 4;

/// The memory at `segment:[base + index * scale + target + displacement]`.
///
/// With [`Register::RIP`] as its base and a target, the address is that of the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Exactly what the instruction reads or writes: `addsd` takes a quadword, `andps` all sixteen bytes. For a
    /// broadcast, gather or scatter it is one lane.
    pub size: Size,
    pub base: Option<Register>,
    /// A vector register in a gather or scatter.
    pub index: Option<Register>,
    /// 1, 2, 4 or 8.
    pub scale: u8,
    pub displacement: i32,
    pub target: Option<Reference>,
    pub segment: Option<Register>,
}

impl Memory {
    #[inline]
    pub const fn absolute(size: Size, displacement: i32) -> Self {
        Self { size, base: None, index: None, scale: 1, displacement, target: None, segment: None }
    }

    #[inline]
    pub const fn based(size: Size, base: Register, displacement: i32) -> Self {
        Self { base: Some(base), ..Self::absolute(size, displacement) }
    }

    /// The memory at `target`, addressed relative to the instruction.
    #[inline]
    pub fn relative(size: Size, target: impl Into<Reference>) -> Self {
        Self { target: Some(target.into()), ..Self::based(size, Register::RIP, 0) }
    }

    #[inline(always)]
    pub(crate) fn has_32_bit_address(&self) -> bool {
        self.base.or(self.index).is_some_and(|register| register.class() == Class::Dword)
    }
}

/// Registers, memory and `i64` convert to it with `into()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Memory),
    /// Signed or unsigned at the operation's size. At 64 bits, only `mov` to a register takes more than an `i32`.
    Immediate(i64),
    /// An immediate that is an address plus a constant.
    Address(Reference, i32),
    /// Where a direct jump or call goes.
    Branch(Reference),
}

impl From<Register> for Operand {
    #[inline]
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Memory> for Operand {
    #[inline]
    fn from(memory: Memory) -> Self {
        Self::Memory(memory)
    }
}

impl From<i64> for Operand {
    #[inline]
    fn from(value: i64) -> Self {
        Self::Immediate(value)
    }
}
