//! Operands: anything that an instruction can name, in 32 bits.

use std::fmt;

use crate::{Block, Constant, Global, Id, Inst, Metadata};

/// An operand. Instructions, parameters and blocks belong to one body; the rest belong to the context.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

/// A [`Value`], taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    Inst(Inst),
    Parameter(u32),
    Block(Block),
    Metadata(Metadata),
    Constant(Constant),
}

/// Constants take the upper half of the range, and the other kinds share the lower half.
const CONSTANT: u32 = 1 << 31;
const TAG_SHIFT: u32 = 29;
const INST: u32 = 0;
const PARAMETER: u32 = 1;
const BLOCK: u32 = 2;
const METADATA: u32 = 3;

impl Value {
    #[inline]
    const fn tagged(tag: u32, index: usize) -> Self {
        Self(tag << TAG_SHIFT | index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        (self.0 & ((1 << TAG_SHIFT) - 1)) as usize
    }

    #[inline]
    pub const fn parameter(index: u32) -> Self {
        Self::tagged(PARAMETER, index as usize)
    }

    #[inline]
    pub const fn constant(constant: Constant) -> Self {
        Self(CONSTANT | constant.0)
    }

    #[inline]
    pub fn kind(self) -> ValueKind {
        match self.0 >> TAG_SHIFT {
            INST => ValueKind::Inst(Inst::new(self.index())),
            PARAMETER => ValueKind::Parameter(self.index() as u32),
            BLOCK => ValueKind::Block(Block::new(self.index())),
            METADATA => ValueKind::Metadata(Metadata::new(self.index())),
            _ => ValueKind::Constant(Constant(self.0 & !CONSTANT)),
        }
    }

    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (self.0 >> TAG_SHIFT == INST).then(|| Inst::new(self.0 as usize))
    }

    #[inline]
    pub fn as_parameter(self) -> Option<u32> {
        (self.0 >> TAG_SHIFT == PARAMETER).then(|| self.index() as u32)
    }

    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (self.0 >> TAG_SHIFT == BLOCK).then(|| Block::new(self.index()))
    }

    #[inline]
    pub fn as_metadata(self) -> Option<Metadata> {
        (self.0 >> TAG_SHIFT == METADATA).then(|| Metadata::new(self.index()))
    }

    #[inline]
    pub fn as_constant(self) -> Option<Constant> {
        (self.0 & CONSTANT != 0).then_some(Constant(self.0 & !CONSTANT))
    }

    #[inline]
    pub fn as_global(self) -> Option<Global> {
        self.as_constant()?.as_global()
    }
}

impl From<Inst> for Value {
    #[inline]
    fn from(inst: Inst) -> Self {
        Self::tagged(INST, inst.index())
    }
}

impl From<Block> for Value {
    #[inline]
    fn from(block: Block) -> Self {
        Self::tagged(BLOCK, block.index())
    }
}

impl From<Metadata> for Value {
    #[inline]
    fn from(metadata: Metadata) -> Self {
        Self::tagged(METADATA, metadata.index())
    }
}

impl From<Constant> for Value {
    #[inline]
    fn from(constant: Constant) -> Self {
        Self::constant(constant)
    }
}

impl From<Global> for Value {
    #[inline]
    fn from(global: Global) -> Self {
        Self::constant(global.into())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(formatter)
    }
}
