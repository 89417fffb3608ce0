//! What the walk knows of earlier accesses: the memory operations of each block, and which bytes they touch.

use bezoar_ir::{Block, Inst, Table, Value, id};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::analysis::alias::{Location, MemoryOp};

id! {
    struct Entry;
}

#[derive(Clone, Copy)]
enum List {
    Missing,
    Latest(Option<Entry>),
}

/// The lists are linked backwards, and share one vector.
pub(super) struct History {
    lists: Table<Block, List>,
    /// Each with the entry before it.
    entries: Table<Entry, (Inst, MemoryOp, Option<Entry>)>,
}

impl History {
    pub fn new(block_count: usize, capacity: usize) -> Self {
        Self { lists: Table::filled(List::Missing, block_count), entries: Vec::with_capacity(capacity).into() }
    }

    /// Gives a block an empty list.
    pub fn begin(&mut self, block: Block) {
        self.lists[block] = List::Latest(None);
    }

    pub fn has(&self, block: Block) -> bool {
        matches!(self.lists[block], List::Latest(_))
    }

    #[inline]
    fn latest(&self, block: Block) -> Option<Entry> {
        if let List::Latest(entry) = self.lists[block] { entry } else { None }
    }

    #[inline]
    pub fn push(&mut self, block: Block, inst: Inst, memory_op: MemoryOp) {
        self.lists[block] = List::Latest(Some(self.entries.push((inst, memory_op, self.latest(block)))));
    }

    #[inline]
    pub fn latest_first(&self, block: Block) -> impl Iterator<Item = (Inst, &MemoryOp)> {
        let entries = std::iter::successors(self.latest(block), |&entry| self.entries[entry].2);
        entries.map(|entry| (self.entries[entry].0, &self.entries[entry].1))
    }
}

/// The bytes that were accessed so far. A search for any others would be in vain.
pub(super) struct Seen {
    /// A mask for each run of 64 bytes past a pointer. Without the number of a run, an object that was filled.
    masks: FxHashMap<(Value, Option<i32>), u64>,
}

impl Seen {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { masks: FxHashMap::with_capacity_and_hasher(capacity, FxBuildHasher) }
    }

    /// Says whether the location's first byte was accessed before.
    #[inline]
    pub fn note(&mut self, location: &Location) -> bool {
        let (start, size) = (location.offset.rem_euclid(64) as u32, location.size.unwrap_or(1));
        if start + size > u64::BITS {
            self.note_fill(location);
        }
        let mask = self.masks.entry((location.base, Some(location.offset.div_euclid(64)))).or_default();
        let was_accessed = *mask >> start & 1 != 0;
        *mask |= !u64::MAX.unbounded_shl(size) << start;
        was_accessed
    }

    pub fn note_fill(&mut self, location: &Location) {
        self.masks.insert((location.object, None), u64::MAX);
    }

    #[inline]
    pub fn is_filled(&self, location: &Location) -> bool {
        self.masks.contains_key(&(location.object, None))
    }
}
