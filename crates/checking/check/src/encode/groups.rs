//! Groups the undef choices that are parts of one value, for the lockstep encoding.
//!
//! `select i1 undef, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 3, i8 4>` is never `<i8 1, i8 4>`, but the lanes of two uses
//! of it may be. So the lanes of an input are one group, and so are the bytes that the source reads at once.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

/// A lane or a byte of an input.
#[derive(Clone, Copy)]
pub struct Part {
    /// Identifies the value, or for a byte the object and the event that left it.
    pub owner: u64,
    /// For a byte, the id of the term for its address.
    pub address: Option<u32>,
}

#[derive(Default)]
pub struct Groups {
    /// By the origin of their choices.
    parts: FxHashMap<u64, Part>,
    /// A union-find forest over the ids of addresses.
    parents: FxHashMap<u32, u32>,
}

impl Groups {
    pub fn add(&mut self, origin: u64, part: Part) {
        self.parts.insert(origin, part);
    }

    /// Puts the bytes at these addresses into one group.
    pub fn join(&mut self, addresses: &[u32]) {
        let roots: Vec<u32> = addresses.iter().map(|&address| self.root(address)).collect();
        let Some(&least) = roots.iter().min() else { return };
        self.parents.extend(roots.into_iter().filter(|&root| root != least).map(|root| (root, least)));
    }

    /// The group of the choices with this origin. One that is part of no input is a group by itself.
    pub fn of(&self, origin: u64) -> u64 {
        let group = |part: &Part| FxBuildHasher.hash_one((part.owner, part.address.map(|it| self.root(it))));
        self.parts.get(&origin).map_or(origin, group)
    }

    fn root(&self, mut address: u32) -> u32 {
        while let Some(&parent) = self.parents.get(&address) {
            address = parent;
        }
        address
    }
}

/// One use of a value that may be undef: the group of its choices, and their occurrence.
pub type Use = (u64, u32);
