//! The interner behind types, constants, attributes and strings: an append-only set that many threads fill at once.

use std::hash::{BuildHasher, Hash};
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

const SHARDS: usize = 16;

/// Numbers distinct items. Reading takes no lock; interning locks one of several shards.
pub(crate) struct Interner<T> {
    items: boxcar::Vec<T>,
    shards: [Shard; SHARDS],
}

/// Each entry is an item's hash and index. A cache line to itself keeps threads from slowing each other.
#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<(u32, u32)>>);

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: boxcar::Vec::new(), shards: Default::default() }
    }
}

impl<T> Interner<T> {
    #[inline]
    pub fn get(&self, index: usize) -> &T {
        &self.items[index]
    }

    /// The items that there are now, in order.
    pub fn iter(&self) -> impl Iterator<Item = &T> {
        (0..).map_while(|index| self.items.get(index))
    }

    pub fn items_mut(&mut self, mut visit: impl FnMut(&mut T)) {
        for index in 0..self.items.count() {
            self.items.get_mut(index).map(&mut visit);
        }
    }

    /// Adds an item that equals no other.
    pub fn push_distinct(&self, item: T) -> usize {
        self.items.push(item)
    }

    /// Finds the item that `matches`, among those interned with an equal `key`, or else makes it.
    #[inline]
    pub fn intern_with<K: Hash>(&self, key: K, matches: impl Fn(&T, &K) -> bool, make: impl FnOnce(K) -> T) -> usize {
        let full_hash = FxBuildHasher.hash_one(&key);
        let hash = full_hash as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let shard = &self.shards[(full_hash >> 32) as usize % SHARDS];
        let mut table = shard.0.lock().unwrap_or_else(PoisonError::into_inner);
        let found =
            table.find(spread(hash), |&(other, index)| other == hash && matches(self.get(index as usize), &key));
        if let Some(&(_, index)) = found {
            return index as usize;
        }
        let index = self.items.push(make(key));
        table.insert_unique(spread(hash), (hash, index as u32), |&(hash, _)| spread(hash));
        index
    }

    pub fn intern(&self, item: T) -> usize
    where
        T: Hash + Eq,
    {
        self.intern_with(item, T::eq, |item| item)
    }
}
