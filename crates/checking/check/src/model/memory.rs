//! The bytes of memory, their addresses, and sets of objects.

use bezoar_semantics::Bits;

use super::pointer::{BLOCK_WIDTH, Pointer};
use crate::term::{Term, TermPool};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Byte<'t> {
    pub bits: Term<'t>,
    pub poison: Term<'t>,
    /// Of the pointer that it is part of, or zero.
    pub block: Term<'t>,
    /// Whether the function has stored it as part of a number. What the environment has left may be either.
    pub is_number: Term<'t>,
    /// Whether it holds no value.
    pub is_uninitialised: Term<'t>,
    /// The bits that the environment has left undef, if it is probed. One choice would not do for all that a probe may
    /// be.
    pub undef: Term<'t>,
    /// Whether the function has stored to it since the environment last could.
    pub is_written: Term<'t>,
}

impl<'t> Byte<'t> {
    pub fn plain(bits: Term<'t>, poison: Term<'t>) -> Self {
        let block = bits.pool.number(BLOCK_WIDTH, 0);
        let yes = bits.truth(true);
        Self { bits, poison, block, is_number: yes, is_uninitialised: !yes, undef: bits.number(0), is_written: yes }
    }

    pub fn uninitialised(pool: &'t TermPool<'t>) -> Self {
        let no = pool.truth(false);
        Self { is_uninitialised: !no, is_number: no, ..Self::plain(pool.number(8, 0), no) }
    }

    /// Its bits, or zeros if they mean nothing.
    pub fn meaning(&self) -> Term<'t> {
        (self.poison | self.is_uninitialised).pick(self.bits.number(0), self.bits)
    }

    pub fn written(self) -> Self {
        Self { is_written: self.bits.truth(true), ..self }
    }

    pub fn pick(condition: Term<'t>, if_set: Self, if_clear: Self) -> Self {
        let pick = |part: fn(&Self) -> Term<'t>| condition.pick(part(&if_set), part(&if_clear));
        Self {
            bits: pick(|it| it.bits),
            poison: pick(|it| it.poison),
            block: pick(|it| it.block),
            is_number: pick(|it| it.is_number),
            is_uninitialised: pick(|it| it.is_uninitialised),
            undef: pick(|it| it.undef),
            is_written: pick(|it| it.is_written),
        }
    }
}

/// A set of objects.
#[derive(Clone)]
pub struct ObjectSet<'t> {
    /// Whether it has all of the environment's.
    pub is_outside: Term<'t>,
    /// Each with whether it counts.
    pub blocks: Vec<(Term<'t>, Term<'t>)>,
}

impl<'t> ObjectSet<'t> {
    pub fn includes(&self, block: Term<'t>) -> Term<'t> {
        let is_listed = block.pool.any(self.blocks.iter().map(|(other, counts)| *counts & block.equals(other)));
        !block.sign() & self.is_outside | is_listed
    }

    /// These objects, and the `other` ones too if `condition` holds.
    pub fn joined_if(mut self, condition: Term<'t>, other: Self) -> Self {
        if !condition.is_zero() {
            self.is_outside = self.is_outside | condition & other.is_outside;
            self.blocks.extend(other.blocks.into_iter().map(|(block, counts)| (block, condition & counts)));
        }
        self
    }
}

/// The address of a byte, as an aligned base and an offset. Aligned accesses can overlap in few ways, which keeps the
/// terms for aliasing small.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ByteAddress<'t> {
    pub base: Pointer<'t>,
    pub align: u64,
    pub within: u64,
}

impl<'t> ByteAddress<'t> {
    pub fn new(start: Pointer<'t>, align: u64, index: u64) -> Self {
        Self { base: start.plus(index - index % align), align, within: index % align }
    }

    pub fn anywhere(pointer: Pointer<'t>) -> Self {
        Self::new(pointer, 1, 0)
    }

    pub fn pointer(self) -> Pointer<'t> {
        self.base.plus(self.within)
    }
}
