//! Values at run time: up to 64 bits in each slot, beside what is known about them.

use bezoar_ir::{Constant, Global, Id, Int, Type, Value};
use smallvec::SmallVec;

/// A scalar, a lane, or one word of a wider scalar. Bits above its width are zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Slot {
    pub bits: u64,
    /// A [`Tag`] above a [`Provenance`], so that one comparison checks both.
    pub mark: u64,
}

/// The slots of a value of any type, as its [`crate::shape::Shape`] orders them.
pub type Slots = SmallVec<[Slot; 2]>;

pub const SLOT_SIZE: u32 = size_of::<Slot>() as u32;

/// An operand with its value.
#[derive(Clone)]
pub struct TypedValue {
    pub value: Value,
    pub ty: Type,
    pub slots: Slots,
}

impl TypedValue {
    /// A value that no instruction names.
    pub fn scalar(ty: Type, slot: Slot) -> Self {
        Self { value: Constant::NULL.into(), ty, slots: Slots::from_elem(slot, 1) }
    }
}

pub type Operands = SmallVec<[TypedValue; 3]>;

/// Zero for a clean value; otherwise the number of a [`crate::taint::Taint`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag(pub u32);

impl Tag {
    pub const CLEAN: Self = Self(0);
    pub const LIMIT: usize = 1 << (u64::BITS - Provenance::BITS);
}

/// The allocation that a pointer is based on: the number of a record, and which use of that record it was.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Provenance(pub u64);

impl Provenance {
    /// Leaves it to each access to find an allocation by its address.
    pub const UNKNOWN: Self = Self(0);

    pub const INDEX_BITS: u32 = 26;
    pub const GENERATION_BITS: u32 = 12;
    /// Set for a constant.
    pub const READ_ONLY: u64 = 1 << (Self::INDEX_BITS + Self::GENERATION_BITS);
    /// Set in no pointer, and in the key of a record that may not be accessed.
    pub const CLOSED: u64 = Self::READ_ONLY << 1;
    pub const BITS: u32 = Self::CLOSED.ilog2() + 1;

    #[inline(always)]
    pub fn index(self) -> usize {
        (self.0 & low_bits(Self::INDEX_BITS)) as usize
    }
}

impl Slot {
    #[inline(always)]
    pub const fn number(bits: u64) -> Self {
        Self { bits, mark: 0 }
    }

    #[inline(always)]
    pub const fn pointer(address: u64, provenance: Provenance) -> Self {
        Self { bits: address, mark: provenance.0 }
    }

    #[inline(always)]
    pub const fn is_clean(self) -> bool {
        self.mark >> Provenance::BITS == 0
    }

    pub const fn tag(self) -> Tag {
        Tag((self.mark >> Provenance::BITS) as u32)
    }

    pub const fn provenance(self) -> Provenance {
        Provenance(self.mark & low_bits(Provenance::BITS))
    }

    pub const fn with_tag(self, tag: Tag) -> Self {
        Self { bits: self.bits, mark: (tag.0 as u64) << Provenance::BITS | self.provenance().0 }
    }

    /// The same pointer, `bytes` further on.
    pub const fn offset(self, bytes: u64) -> Self {
        Self { bits: self.bits.wrapping_add(bytes), mark: self.mark }
    }
}

/// A mask of `width` bits, from 1 to 64.
#[inline(always)]
pub const fn low_bits(width: u32) -> u64 {
    u64::MAX >> (u64::BITS - width)
}

pub const fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (u64::BITS - width)) as i64 >> (u64::BITS - width)
}

/// The integer with these words, the lowest first.
pub fn bits_of(width: u32, mut words: impl Iterator<Item = u64>) -> Int {
    if width <= 128 {
        let mut word = || u128::from(words.next().unwrap_or(0));
        return Int::new(width, word() | word() << 64);
    }
    Int::from_le_bytes(width, &words.flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}

pub fn words_of(int: &Int) -> impl Iterator<Item = u64> + use<> {
    let count = int.width().div_ceil(64) as usize;
    let mut words: SmallVec<[u64; 2]> = [int.low_bits() as u64, (int.low_bits() >> 64) as u64].into();
    if count > 2 {
        let mut bytes = int.to_le_bytes();
        bytes.resize(8 * count, 0);
        words = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
    }
    words.into_iter().take(count)
}

/// The number that a run gives to a [`crate::ProgramPoint`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Site(pub u32);

impl Site {
    /// Outside the program.
    pub const NONE: Self = Self(0);

    pub fn of_global(global: Global) -> Self {
        Self(global.index() as u32 + 1)
    }
}
