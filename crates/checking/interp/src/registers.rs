//! Where an operation finds its operands: in the registers of its frame, or in the pool of constants.

use bezoar_ir::Constant;
use rustc_hash::FxHashMap;

use crate::memory::space::POOL;
use crate::value::{SLOT_SIZE, Site, Slot};

/// Where a slot is: an offset into the frame or, with the highest bit, into the pool.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source(u32);

impl Source {
    const CONSTANT: u32 = 1 << 31;

    fn constant(offset: u32) -> Self {
        Self(Self::CONSTANT | offset)
    }

    pub fn at(self, index: u32) -> Self {
        Self(self.0 + index * SLOT_SIZE)
    }

    pub fn offset(self) -> u64 {
        self.0.into()
    }
}

/// The address of a frame's slots.
#[derive(Clone, Copy)]
pub struct Registers(pub u64);

impl Registers {
    #[inline(always)]
    pub fn locate(self, source: Source) -> *mut Slot {
        let base = std::hint::select_unpredictable(
            source.0 & Source::CONSTANT == 0,
            self.0,
            POOL.start - u64::from(Source::CONSTANT),
        );
        (base + source.offset()) as *mut Slot
    }

    /// # Safety
    /// `source` is of this frame's code.
    #[inline(always)]
    pub unsafe fn any(self, source: Source) -> Slot {
        let slot = self.locate(source);
        // SAFETY: as the caller promises. Reading by words lets the processor forward the stores that wrote them.
        unsafe { Slot { bits: (&raw const (*slot).bits).read_volatile(), mark: (*slot).mark } }
    }

    /// # Safety
    /// `destination` is of this frame's code, and no constant.
    #[inline(always)]
    pub unsafe fn set(self, destination: Source, slot: Slot) {
        // SAFETY: as the caller promises.
        unsafe { ((self.0 + destination.offset()) as *mut Slot).write(slot) }
    }
}

/// The constants that decoded code uses, laid out as slots.
#[derive(Default)]
pub struct Pool {
    size: u32,
    /// A tainted constant has an entry for each instruction that names it, which is then the taint's origin.
    entries: FxHashMap<(Constant, Site), Source>,
}

impl Pool {
    pub fn find(&self, constant: Constant, user: Site) -> Option<Source> {
        self.entries.get(&(constant, Site::NONE)).or_else(|| self.entries.get(&(constant, user))).copied()
    }

    /// `None` if the pool is full.
    pub fn add(&mut self, constant: Constant, user: Site, slots: &[Slot]) -> Option<Source> {
        let offset = self.size;
        let end = offset + slots.len() as u32 * SLOT_SIZE;
        if u64::from(end) > POOL.end - POOL.start {
            return None;
        }
        // SAFETY: the pool is reserved, and has room.
        unsafe { std::ptr::copy(slots.as_ptr(), (POOL.start + u64::from(offset)) as *mut Slot, slots.len()) };
        self.size = end;
        let site = if slots.iter().all(|slot| slot.is_clean()) { Site::NONE } else { user };
        self.entries.insert((constant, site), Source::constant(offset));
        Some(Source::constant(offset))
    }
}
