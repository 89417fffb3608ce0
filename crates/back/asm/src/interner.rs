//! Interns the names of symbols, from any thread.

use std::hash::BuildHasher;
use std::sync::Mutex;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::Symbol;

const SHARDS: usize = 16;

/// The names of one output file. A name that starts with `.L` is private: it stays out of the symbol table.
#[derive(Default)]
pub struct Symbols {
    names: boxcar::Vec<Box<[u8]>>,
    shards: [Mutex<HashTable<(u64, Symbol)>>; SHARDS],
}

impl Symbols {
    pub fn new() -> Self {
        Self::default()
    }

    /// The one symbol called `name`.
    pub fn intern(&self, name: &[u8]) -> Symbol {
        let hash = FxBuildHasher.hash_one(name);
        let mut shard = self.shards[(hash >> 32) as usize % SHARDS].lock().expect("interning does not panic");
        let entry = shard.entry(hash, |&(other, symbol)| other == hash && self.name(symbol) == name, |entry| entry.0);
        entry.or_insert_with(|| (hash, Symbol::from_index(self.names.push(name.into())))).get().1
    }

    pub fn name(&self, symbol: Symbol) -> &[u8] {
        &self.names[symbol.index()]
    }

    pub(crate) fn is_private(&self, symbol: Symbol) -> bool {
        self.name(symbol).starts_with(b".L")
    }

    pub(crate) fn count(&self) -> usize {
        self.names.count()
    }

    pub(crate) fn quoted(&self, symbol: Symbol) -> String {
        crate::error::quoted(self.name(symbol))
    }
}
