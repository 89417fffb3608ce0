//! Instructions and their prefixes.

use crate::asm::operand::MAX_OPERANDS;
use crate::asm::{Mnemonic, Operand, Register};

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
}
