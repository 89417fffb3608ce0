//! The program's memory: allocations and their shadows. What an access may do is for `access` to say.

mod foreign;
mod heap;
mod record;
pub mod shadow;
pub mod space;
mod stack;

use rustc_hash::FxHashMap;

use self::foreign::Foreign;
pub use self::foreign::Use;
use self::heap::Heap;
use self::record::Records;
pub use self::record::{Family, Record, State};
use self::stack::Stack;
use crate::value::{Provenance, Site, Slot, Tag};

/// Allocations from this size on start out as defined zeros, so that pages which the program never touches stay free.
pub const UNTRACKED_SIZE: u64 = 256 << 20;

/// There is one for the process. It outlives a run, because libraries may keep what they allocated.
pub struct Memory {
    pub records: Records,
    pub stack: Stack,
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
        let (foreign, poisoned) = Default::default();
        Ok(Self { records: Records::new(), stack: Stack::new(), foreign, poisoned, heap: Heap::new() })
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

    /// A new stack object, which is dormant if it is to wait for its `llvm.lifetime.start`.
    #[inline]
    pub fn push(&mut self, size: u64, align: u64, state: State, site: Site) -> Option<Slot> {
        let pointer = self.stack.push(&mut self.records, size, align, site)?;
        self.set_lifetime(pointer.provenance(), state, Site::NONE);
        Some(pointer)
    }

    /// Starts or ends the lifetime of an object that is on the stack.
    #[inline]
    pub fn set_lifetime(&mut self, object: Provenance, state: State, site: Site) {
        self.records.set_state(object, state, site);
        if state == State::Live {
            let record = self.records.get_mut(object);
            record.is_lent = false;
            // SAFETY: every record is of a part of the arena.
            unsafe { shadow::fill(record.start, record.size(), shadow::FILLER, shadow::UNDEFINED) };
        }
    }

    #[inline(always)]
    pub fn restore_stack(&mut self, top: u64, site: Site) {
        if top != self.stack.top() {
            self.stack.restore(&mut self.records, top, site);
        }
    }

    /// The allocation, perhaps dead, that `address` is in or shortly behind.
    pub fn owner(&self, address: u64) -> Option<Record> {
        if space::STACK.contains(&address) { self.stack.owner(address) } else { self.heap.owner(address) }
    }

    /// The pointer for an address that came without a provenance.
    pub fn pointer_to(&self, address: u64) -> Slot {
        let owner = self.owner(address).filter(|owner| owner.state != State::Dead && address <= owner.end);
        Slot::pointer(address, owner.map_or(Provenance::UNKNOWN, |owner| owner.provenance()))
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
