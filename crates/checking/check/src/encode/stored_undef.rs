//! Tracks the undef choices that are in memory, so that two copies of one are never taken for a single use.
//!
//! A store does not duplicate choices in the lockstep encoding. A load that may see two copies has to do that instead.

use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Encoder;
use super::groups::Use;
use super::undef::undef_choices;
use crate::model::{Byte, Mode, Pointer, is_private, lanes_of};
use crate::term::Term;

#[derive(Default)]
pub struct StoredUndef<'t> {
    /// The start and size of each range in which a use has been found or stored.
    ranges: FxHashMap<Use, Vec<(Pointer<'t>, u64)>>,
    /// The block and size of each store of an undef that may lie next to a copy of itself.
    pub repeats: Vec<(Term<'t>, u64)>,
}

/// The source's stores of values that may be undef.
#[derive(Default)]
pub struct SourceStores<'t> {
    ranges: FxHashSet<(Pointer<'t>, u64)>,
    /// The size of the widest, for each group of choices.
    widest: FxHashMap<u64, u64>,
}

impl<'t> Encoder<'t> {
    /// The source sees one member of the set that these bytes make up, so two uses in the target must not pass for one.
    pub fn group_bytes(&self, start: Pointer<'t>, size: u64) {
        if self.environment.mode == Mode::Lockstep && self.is_source() {
            let addresses: Vec<u32> = (0..size).map(|index| start.plus(index).address.id).collect();
            self.environment.duplicates.groups.borrow_mut().join(&addresses);
        }
    }

    /// Notes where the environment has left a byte.
    pub fn note_found(&mut self, pointer: Pointer<'t>, bits: Term<'t>) {
        if self.environment.mode == Mode::Lockstep {
            for choice in undef_choices([bits]) {
                self.stored_undef.ranges.entry(self.environment.use_of(choice)).or_default().push((pointer, 1));
            }
        }
    }

    /// Notes that a value is stored. If it is in memory already, a wider load may see both copies.
    pub fn note_stored(&mut self, pointer: Pointer<'t>, bytes: &[Byte<'t>]) {
        // In the exact encoding each store has choices of its own.
        if self.environment.mode != Mode::Lockstep {
            return;
        }
        let size = bytes.len() as u64;
        let choices = undef_choices(bytes.iter().map(|byte| byte.bits));
        let uses: FxHashSet<Use> = choices.into_iter().map(|choice| self.environment.use_of(choice)).collect();
        let is_near =
            |other: &(Pointer<'t>, u64)| *other != (pointer, size) && !other.0.block.equals(&pointer.block).is_zero();
        let is_repeat = uses.iter().filter_map(|it| self.stored_undef.ranges.get(it)).flatten().any(is_near);
        if is_repeat {
            self.stored_undef.repeats.push((pointer.block, size));
        }
        for &own in &uses {
            self.stored_undef.ranges.entry(own).or_default().push((pointer, size));
        }
        if pointer.block.as_u64().is_some_and(is_private) {
            return;
        }
        let mut stores = self.environment.source_stores.borrow_mut();
        if self.is_source() {
            stores.ranges.insert((pointer, size));
            for (group, _) in uses {
                stores.widest.entry(group).and_modify(|widest| *widest = size.max(*widest)).or_insert(size);
            }
        } else if is_repeat
            && !stores.ranges.contains(&(pointer, size))
            && uses.iter().any(|(group, _)| stores.widest.get(group).is_some_and(|&widest| widest > size))
        {
            // Memory is compared byte by byte, which does not show that the pieces are from different uses.
            self.underapproximate("a value that may be undef is stored in pieces");
        }
    }

    /// Makes the bytes of a load from `block` pick independently, if they may be from two stores of one value.
    pub fn separate_bytes(&self, block: Term<'t>, bytes: &mut [Byte<'t>]) {
        let may_be_inside =
            |&(other, size): &(Term<'t>, u64)| size < bytes.len() as u64 && !other.equals(&block).is_zero();
        if !self.stored_undef.repeats.iter().any(may_be_inside) {
            return;
        }
        let mut earlier = Vec::new();
        for byte in bytes {
            let mut lanes = lanes_of(&[byte.bits, byte.poison]);
            self.separate("load", &mut lanes, &earlier);
            (byte.bits, byte.poison) = (lanes[0].bits, lanes[0].poison);
            earlier.extend(lanes);
        }
    }
}
