//! The memory operations of each block, as lists that are linked backwards and share one vector.

use bezoar_ir::{Block, Inst, Table, id};

use crate::analysis::alias::MemoryOp;

id! {
    struct Entry;
}

#[derive(Clone, Copy)]
enum List {
    Missing,
    Latest(Option<Entry>),
}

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
