//! Instructions and their prefixes.

use crate::asm::decorations::{Broadcast, Decorations};
use crate::asm::operand::MAX_OPERANDS;
use crate::asm::{Class, Encoding, Memory, Mnemonic, Operand, Register, Rounding};

/// A prefix that is written as a word. The values are the encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
    pub(crate) decorations: Decorations,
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
        Self { mnemonic, prefix: None, decorations: Decorations::default(), count: given.len() as u8, operands }
    }

    #[inline]
    pub fn with_prefix(self, prefix: Prefix) -> Self {
        Self { prefix: Some(prefix), ..self }
    }

    /// Writes only the lanes that `mask` selects, which is one of `k1` to `k7`. The others stay, or become zero.
    pub fn masked(self, mask: Register, is_zeroing: bool) -> Self {
        debug_assert!(mask.class() == Class::Mask && mask.number() != 0);
        Self { decorations: self.decorations.with_mask(mask.number()).with_zeroing(is_zeroing), ..self }
    }

    /// Only scalar and 512-bit instructions without a memory operand can have this.
    pub fn with_rounding(self, rounding: Rounding) -> Self {
        Self { decorations: self.decorations.with_rounding(rounding), ..self }
    }

    /// Repeats the memory operand, whose size is that of one lane, in all lanes.
    pub fn broadcasting(self) -> Self {
        Self { decorations: self.decorations.with_broadcast(Broadcast::Implied), ..self }
    }

    /// The same where the registers do not tell how many lanes there are, as in `vfpclassps`.
    pub fn broadcasting_to(self, lanes: u8) -> Self {
        debug_assert!(matches!(lanes, 2 | 4 | 8 | 16 | 32));
        Self { decorations: self.decorations.with_broadcast(Broadcast::To(lanes)), ..self }
    }

    /// Without this, an instruction has VEX where that fits, and else EVEX. Those that AVX-512 had first, such as
    /// `vpdpbusd`, have EVEX, as in every assembler.
    pub fn with_encoding(self, encoding: Encoding) -> Self {
        Self { decorations: self.decorations.with_encoding(encoding), ..self }
    }

    pub(crate) fn memory(&self) -> Option<&Memory> {
        self.operands().iter().find_map(|operand| match operand {
            Operand::Memory(memory) => Some(memory),
            _ => None,
        })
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
