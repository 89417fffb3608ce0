//! The table behind the tags of slots. A value that is poison or has undefined bits is called tainted, and its tag
//! leads to the instruction where that began, much as with origin tracking in MemorySanitizer.

use bezoar_semantics::PoisonReason;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::value::{Site, Slot, Tag};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Operation(PoisonReason),
    /// The value breaks the attribute or metadata of this name.
    Promise(&'static str),
    /// A load from the stack object made here, outside its lifetime.
    OutOfScope(Site),
    Undef,
    /// A load from the allocation made here, where nothing was written.
    Unwritten(Site),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Taint {
    pub site: Site,
    pub cause: Cause,
    /// The bits that are undef; none for poison.
    pub undefined: u64,
}

/// The operands that poison was made from, where there are at most two and they fit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Witness {
    pub operands: [Option<u64>; 2],
    /// Whether these are only the latest of several that share the tag.
    pub is_shared: bool,
}

/// How many tags one instruction gets for its poison. Speculated arithmetic may make some at each turn of a loop.
const WITNESSES_PER_SITE: u8 = 32;

#[derive(Default)]
pub struct Taints {
    entries: Vec<(Taint, Witness)>,
    /// The latest tag of each taint, and how many it has.
    latest: FxHashMap<Taint, (Tag, u8)>,
    /// Instructions whose poison was used and allowed. From then on it counts as the bits that a machine would give.
    suppressed: FxHashSet<Site>,
}

impl Taints {
    pub fn get(&self, tag: Tag) -> Option<&Taint> {
        Some(&self.entries[(tag.0 as usize).checked_sub(1)?].0)
    }

    pub fn witness(&self, tag: Tag) -> Witness {
        self.entries[tag.0 as usize - 1].1
    }

    pub fn is_poison(&self, slot: Slot) -> bool {
        self.get(slot.tag()).is_some_and(|taint| taint.undefined == 0)
    }

    pub fn undefined_bits(&self, slot: Slot) -> u64 {
        self.get(slot.tag()).map_or(0, |taint| taint.undefined)
    }

    pub fn poison(&mut self, site: Site, cause: Cause, operands: [Option<u64>; 2]) -> Tag {
        if self.is_suppressed(site) {
            return Tag::CLEAN;
        }
        let taint = Taint { site, cause, undefined: 0 };
        let (tag, count) = self.latest.get(&taint).copied().unwrap_or_default();
        if count > 0 && self.witness(tag).operands == operands {
            return tag;
        }
        if count == WITNESSES_PER_SITE {
            self.entries[tag.0 as usize - 1].1 = Witness { operands, is_shared: true };
            return tag;
        }
        self.add(taint, Witness { operands, is_shared: false }, count + 1)
    }

    /// Clean if no bit is `undefined`.
    pub fn undef(&mut self, site: Site, cause: Cause, undefined: u64) -> Tag {
        if undefined == 0 {
            return Tag::CLEAN;
        }
        let taint = Taint { site, cause, undefined };
        match self.latest.get(&taint) {
            Some(&(tag, _)) => tag,
            None => self.add(taint, Witness::default(), 1),
        }
    }

    /// Other undefined bits, which stem from those of `origin`.
    pub fn spread(&mut self, origin: Tag, undefined: u64) -> Tag {
        match self.get(origin) {
            Some(taint) if taint.undefined == undefined => origin,
            Some(&Taint { site, cause, .. }) => self.undef(site, cause, undefined),
            None => Tag::CLEAN,
        }
    }

    /// Once the tags run out, new taints count as clean: that can hide an error, but not invent one.
    fn add(&mut self, taint: Taint, witness: Witness, count: u8) -> Tag {
        if self.entries.len() + 1 == Tag::LIMIT {
            return Tag::CLEAN;
        }
        self.entries.push((taint, witness));
        let tag = Tag(self.entries.len() as u32);
        self.latest.insert(taint, (tag, count));
        tag
    }

    pub fn suppress(&mut self, site: Site) {
        self.suppressed.insert(site);
    }

    pub fn is_suppressed(&self, site: Site) -> bool {
        self.suppressed.contains(&site)
    }

    /// The slot without its poison, if that has been suppressed.
    pub fn without_suppressed(&self, slot: Slot) -> Slot {
        match self.get(slot.tag()) {
            Some(taint) if taint.undefined == 0 && self.is_suppressed(taint.site) => slot.with_tag(Tag::CLEAN),
            _ => slot,
        }
    }
}
