//! Symbols: names interned from any thread, and the properties that units give them.

use std::hash::BuildHasher;
use std::sync::{Mutex, OnceLock};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::text::Definitions;

/// An interned name. Its number depends on thread timing, so it has no order and never reaches output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The symbol that gave this [`Symbol::index`].
    pub fn from_index(index: usize) -> Self {
        Self(index as u32)
    }
}

/// Who can refer to a symbol. Unless stated, a defined symbol is local and an undefined one global.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

/// How far a global symbol is seen once it is linked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Internal,
    Hidden,
    Protected,
}

/// What a symbol stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Unknown,
    Function,
    Object,
    ThreadLocal,
    /// A function that the loader calls to learn the symbol's real address.
    IndirectFunction,
}

const SHARDS: usize = 16;

/// The names of one output file. A name that starts with `.L` is private: it stays out of the symbol table.
#[derive(Default)]
pub struct Symbols {
    names: boxcar::Vec<Box<[u8]>>,
    shards: [Mutex<HashTable<(u64, Symbol)>>; SHARDS],
    /// What the module's own assembly text has defined.
    pub(crate) definitions: OnceLock<Definitions>,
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
        entry.or_insert_with(|| (hash, Symbol(self.names.push(name.into()) as u32))).get().1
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
