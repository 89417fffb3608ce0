//! What a client supplies so that meaning can be computed: its bits, its poison and its way of choosing.

use bezoar_ir::{Flags, FloatKind, Int};
use smallvec::SmallVec;

use crate::{Bits, PoisonReason, Undefined};

pub trait Domain {
    type Bits: Bits;
    /// Whether a lane is poison, and whatever else the domain wants to remember about that.
    type Poison: Clone;

    fn constant(&self, value: Int) -> Self::Bits;

    /// Not poison.
    fn clean(&self) -> Self::Poison;

    fn poison_if(&self, condition: &Self::Bits, reason: PoisonReason) -> Self::Poison;

    /// Poison if either is. The first is the earlier cause.
    fn either(&self, first: &Self::Poison, second: &Self::Poison) -> Self::Poison;

    fn select_poison(&self, condition: &Self::Bits, if_set: &Self::Poison, if_clear: &Self::Poison) -> Self::Poison;

    fn is_poison(&self, poison: &Self::Poison) -> Self::Bits;

    fn undefined_if(&self, condition: &Self::Bits, reason: Undefined);

    /// Bits that the language leaves open. Zero gives the result that a machine would.
    fn choose(&self, width: u32) -> Self::Bits;

    /// What an operation with `flags` may give in place of the exact `result`: another NaN ([`crate::float::any_nan`])
    /// or, under the flags that allow rewriting, another number. `operands` are of `from`, and the result of `to`.
    fn loosen(
        &self,
        result: Self::Bits,
        flags: Flags,
        formats: (FloatKind, FloatKind),
        operands: &[&Self::Bits],
    ) -> Self::Bits;
}

/// A scalar, or one lane of a vector. The bits of a poison lane mean nothing.
pub struct Lane<D: Domain + ?Sized> {
    pub bits: D::Bits,
    pub poison: D::Poison,
}

/// The scalars of a value of any type, in order.
pub type Lanes<D> = SmallVec<[Lane<D>; 1]>;

impl<D: Domain> Clone for Lane<D> {
    fn clone(&self) -> Self {
        Self { bits: self.bits.clone(), poison: self.poison.clone() }
    }
}

impl<D: Domain> Lane<D> {
    pub fn clean(domain: &D, bits: D::Bits) -> Self {
        Self { bits, poison: domain.clean() }
    }

    pub fn poison(domain: &D, width: u32, reason: PoisonReason) -> Self {
        let bits = domain.constant(Int::zero(width));
        Self { poison: domain.poison_if(&bits.truth(true), reason), bits }
    }

    /// `bits`, which are poison if any of `operands` is.
    pub fn from_operands(domain: &D, bits: D::Bits, operands: &[&Self]) -> Self {
        let poison = operands.iter().fold(domain.clean(), |poison, lane| domain.either(&poison, &lane.poison));
        Self { bits, poison }
    }

    pub fn poison_if(self, domain: &D, condition: &D::Bits, reason: PoisonReason) -> Self {
        Self { poison: domain.either(&self.poison, &domain.poison_if(condition, reason)), bits: self.bits }
    }

    /// `if_set` or `if_clear`, with the poison of that one and of `self`.
    pub fn select(&self, domain: &D, if_set: &Self, if_clear: &Self) -> Self {
        let chosen = domain.select_poison(&self.bits, &if_set.poison, &if_clear.poison);
        Self { bits: self.bits.select(&if_set.bits, &if_clear.bits), poison: domain.either(&self.poison, &chosen) }
    }

    pub fn freeze(&self, domain: &D) -> Self {
        Self::clean(domain, domain.is_poison(&self.poison).select(&domain.choose(self.bits.width()), &self.bits))
    }
}
