//! A pointer is a block id, which names the object that it may access, followed by an address.
//!
//! Block 0 is no object. The highest bit of an id marks the objects that the function allocates itself, its *locals*.
//! All other blocks belong to the environment, and their sizes and addresses are uninterpreted functions of their ids.
//! Like Alive2 (Lee and others, "An SMT Encoding of LLVM's Memory Model for Bounded Translation Validation", 2021) we
//! tell local from non-local blocks, but a pointer holds an address where theirs holds an offset.

use bezoar_semantics::Bits;

use crate::term::Term;

pub const BLOCK_WIDTH: u32 = 16;
pub const LOCAL: u64 = 1 << (BLOCK_WIDTH - 1);
pub const HEAP: u64 = LOCAL >> 1;
pub const PRIVATE: u64 = LOCAL >> 2;
/// Set for a local that is the source's alone, and shifted once more for one of the target's.
pub const UNPAIRED: u64 = LOCAL >> 3;
pub const BY_VALUE: u64 = LOCAL >> 5;

/// Whether a block is a local whose address never escapes.
pub fn is_private(block: u64) -> bool {
    block & (LOCAL | PRIVATE) == LOCAL | PRIVATE
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pointer<'t> {
    pub block: Term<'t>,
    pub address: Term<'t>,
}

impl<'t> Pointer<'t> {
    pub fn of(bits: Term<'t>) -> Self {
        let width = bits.width - BLOCK_WIDTH;
        Self { block: bits.extract(width, BLOCK_WIDTH), address: bits.extract(0, width) }
    }

    pub fn bits(self) -> Term<'t> {
        self.block.concat(&self.address)
    }

    pub fn plus(self, bytes: u64) -> Self {
        Self { address: self.address + self.address.number(bytes as i64), ..self }
    }

    pub fn is_on_stack(self) -> Term<'t> {
        self.block.sign() & !self.block.extract(HEAP.ilog2(), 1)
    }
}

/// A block that the environment can name: one of its own, or a local that it has `captured`.
pub fn foreign_block<'t>(any: Term<'t>, captured: &[(Term<'t>, Term<'t>)]) -> Term<'t> {
    let own = any.extract(0, BLOCK_WIDTH - 1).fit(BLOCK_WIDTH, false);
    captured.iter().fold(own, |rest, &(block, is_captured)| (is_captured & any.equals(&block)).pick(block, rest))
}
