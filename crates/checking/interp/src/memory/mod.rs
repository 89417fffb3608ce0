//! The program's memory: allocations and their shadows. The checks of an access are in `access`.

mod foreign;
mod heap;
mod record;
pub mod shadow;
pub mod space;
mod stack;

use rustc_hash::FxHashMap;

pub use self::foreign::AccessKind;
use self::foreign::Foreign;
use self::heap::Heap;
use self::record::Records;
pub use self::record::{Family, Record, State};
pub use self::stack::Stack;
use crate::value::{Site, Slot, Tag};

/// Allocations from this size on start out as defined zeros, so that pages which the program never touches stay free.
pub const UNTRACKED_SIZE: u64 = 256 << 20;

/// What all threads share; each has a [`Stack`] besides. There is one for the host's process. It outlives a run,
/// because libraries may keep what they allocated.
pub struct Memory {
    pub records: Records,
    pub foreign: Foreign,
    /// For each byte that its shadow calls poison: the origin, and what it held.
    pub poisoned: FxHashMap<u64, (Tag, u8)>,
    heap: Heap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Contents {
    Undefined,
    Zeros,
}

impl Memory {
    /// Fails if there has been one before.
    pub fn new() -> std::io::Result<Self> {
        space::reserve()?;
        Ok(Self {
            records: Records::new(),
            foreign: Foreign::default(),
            poisoned: FxHashMap::default(),
            heap: Heap::new(),
        })
    }

    /// `align` is a power of two.
    pub fn allocate(&mut self, size: u64, align: u64, family: Family, contents: Contents, site: Site) -> Option<Slot> {
        let block = self.heap.allocate(&mut self.records, size, align, family, site)?;
        // SAFETY: the heap is part of the arena.
        unsafe {
            if contents == Contents::Undefined && size < UNTRACKED_SIZE {
                shadow::fill(block.pointer.bits, size, shadow::FILLER, shadow::UNDEFINED);
            } else if !block.is_blank {
                shadow::fill(block.pointer.bits, size, 0, shadow::DEFINED);
            }
        }
        Some(block.pointer)
    }

    pub fn free(&mut self, record: &Record, site: Site) {
        self.heap.free(&mut self.records, record, site);
    }

    /// The global or heap allocation, perhaps dead, that `address` is in or shortly behind.
    pub fn heap_owner(&self, address: u64) -> Option<Record> {
        self.heap.owner(address)
    }

    /// Copies bytes with all that is known of them.
    ///
    /// # Safety
    /// Both ranges are in the arena.
    #[inline]
    pub unsafe fn copy(&mut self, target: u64, source: u64, size: u64) {
        // SAFETY: as the caller promises.
        unsafe {
            if !self.poisoned.is_empty() {
                let offsets = memchr::memchr_iter(shadow::POISON, shadow::states(source, size)).map(|at| at as u64);
                let moved = |offset| Some((target + offset, *self.poisoned.get(&(source + offset))?));
                let origins: Vec<_> = offsets.filter_map(moved).collect();
                self.poisoned.extend(origins);
            }
            shadow::copy(target, source, size);
        }
    }
}
