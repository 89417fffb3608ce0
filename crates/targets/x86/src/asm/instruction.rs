//! Instructions and their operands.

use bezoar_asm::Reference;

use crate::asm::{Mnemonic, Register};

/// How many bytes an operand has, by Intel's names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Size {
    Byte,
    Word,
    Dword,
    Qword,
    /// Ten bytes: an x87 number.
    Tbyte,
    Xmmword,
    Ymmword,
    /// For instructions that only take an address, such as `lea`. Those accept any size.
    Unsized,
}

impl Size {
    pub(crate) const SIZED: [Self; 7] =
        [Self::Byte, Self::Word, Self::Dword, Self::Qword, Self::Tbyte, Self::Xmmword, Self::Ymmword];

    #[inline]
    pub const fn bytes(self) -> u32 {
        [1, 2, 4, 8, 10, 16, 32, 0][self as usize]
    }

    #[inline]
    pub fn of_bytes(bytes: u32) -> Option<Self> {
        Self::SIZED.into_iter().find(|size| size.bytes() == bytes)
    }
}

/// The memory at `segment:[base + index * scale + target + displacement]`.
///
/// With [`Register::RIP`] as its base and a target, the address is that of the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// Exactly what the instruction reads or writes: `addsd` takes a quadword, `andps` all sixteen bytes.
    pub size: Size,
    pub base: Option<Register>,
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

/// A prefix that is written as a word. The values are the encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Prefix {
    Lock = 0xf0,
    /// Also `repe`.
    Rep = 0xf3,
    Repne = 0xf2,
    Notrack = 0x3e,
}

impl Prefix {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Lock => "lock",
            Self::Rep => "rep",
            Self::Repne => "repne",
            Self::Notrack => "notrack",
        }
    }
}

pub(crate) const MAX_OPERANDS: usize = 4;

/// An instruction with its explicit operands.
///
/// String instructions have none, and `blendvps` and its like do not list `xmm0`. A shift by `cl` lists it.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    pub mnemonic: Mnemonic,
    pub prefix: Option<Prefix>,
    count: u8,
    operands: [Operand; MAX_OPERANDS],
}

impl Instruction {
    #[inline]
    pub fn new<const N: usize>(mnemonic: Mnemonic, operands: [Operand; N]) -> Self {
        Self::from_slice(mnemonic, &operands)
    }

    /// There are at most four operands.
    #[inline]
    pub fn from_slice(mnemonic: Mnemonic, given: &[Operand]) -> Self {
        let mut operands = [Operand::Register(Register::RAX); MAX_OPERANDS];
        operands[..given.len()].copy_from_slice(given);
        Self { mnemonic, prefix: None, count: given.len() as u8, operands }
    }

    #[inline]
    pub fn with_prefix(self, prefix: Prefix) -> Self {
        Self { prefix: Some(prefix), ..self }
    }

    #[inline]
    pub fn operands(&self) -> &[Operand] {
        &self.operands[..self.count.into()]
    }

    #[inline]
    pub fn operands_mut(&mut self) -> &mut [Operand] {
        &mut self.operands[..self.count.into()]
    }

    /// Whether the processor has this instruction with these operands.
    pub fn is_encodable(&self) -> bool {
        crate::asm::encode::checked_form(self).is_some()
    }
}
