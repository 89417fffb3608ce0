//! Turns a parallel move, whose copies are meant to happen all at once, into a sequence of moves.
//!
//! Among registers this is the usual method (Rideau, Serpette and Leroy, "Tilting at Windmills with Coq", 2008): make a
//! copy once nothing else reads its destination, and break each remaining cycle with a temporary. Ours also has slots,
//! and no register set aside for scratch. Slots are written first, and a register is borrowed if none is free.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::draft::DraftLocation;
use crate::registers::{Class, RegisterSet};

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub from: DraftLocation,
    pub to: DraftLocation,
    pub class: Class,
}

/// No two have the same destination.
pub type ParallelMove = SmallVec<[Transfer; 8]>;

/// Calls `emit` with the source and the destination of each move, of which at least one is a register. The registers in
/// `free` hold nothing. All other locations that are no destination keep their values.
pub fn sequentialise(
    mut copies: ParallelMove,
    free: RegisterSet,
    allocatable: RegisterSet,
    emit: impl FnMut(DraftLocation, DraftLocation),
) {
    let destinations = registers_among(copies.iter().map(|copy| copy.to));
    copies.retain(|copy| copy.from != copy.to);
    let mut sequencer = Sequencer { emit, free, allocatable, temporaries: 0 };
    if copies.iter().any(|copy| copy.to.register().is_none()) {
        sequencer.write_slots(&mut copies);
    }
    sequencer.free -= destinations;
    sequencer.write_registers(copies);
}

fn registers_among(locations: impl Iterator<Item = DraftLocation>) -> RegisterSet {
    locations.filter_map(DraftLocation::register).fold(RegisterSet::EMPTY, |set, register| set | register)
}

struct Sequencer<F> {
    emit: F,
    free: RegisterSet,
    allocatable: RegisterSet,
    temporaries: u32,
}

impl<F: FnMut(DraftLocation, DraftLocation)> Sequencer<F> {
    fn new_temporary(&mut self, class: Class) -> DraftLocation {
        self.temporaries += 1;
        DraftLocation::Temporary(class, self.temporaries - 1)
    }

    /// Makes and removes the copies to slots. A slot that is both read and written is first saved in a temporary.
    fn write_slots(&mut self, copies: &mut ParallelMove) {
        let overwritten: FxHashSet<_> = copies.iter().filter_map(|copy| copy.to.spilled_bundle()).collect();
        for copy in copies.iter_mut() {
            if copy.from.spilled_bundle().is_some_and(|bundle| overwritten.contains(&bundle)) {
                let saved = self.new_temporary(copy.class);
                self.write_slot(Transfer { to: saved, ..*copy });
                copy.from = saved;
            }
        }
        for &copy in copies.iter().filter(|copy| copy.to.register().is_none()) {
            self.write_slot(copy);
        }
        copies.retain(|copy| copy.to.register().is_some());
    }

    fn write_slot(&mut self, Transfer { from, to, class }: Transfer) {
        let lowest = |set: RegisterSet| (set & RegisterSet::class(class)).lowest().map(DraftLocation::Register);
        if from.register().is_some() {
            (self.emit)(from, to);
        } else if let Some(scratch) = lowest(self.free) {
            (self.emit)(from, scratch);
            (self.emit)(scratch, to);
        } else {
            let borrowed = lowest(self.allocatable).expect("a class that has values has registers");
            let saved = self.new_temporary(class);
            (self.emit)(borrowed, saved);
            (self.emit)(from, borrowed);
            (self.emit)(borrowed, to);
            (self.emit)(saved, borrowed);
        }
    }

    /// There is at most one copy for each register, so the repeated searches are short.
    fn write_registers(&mut self, mut copies: ParallelMove) {
        while let Some(&first) = copies.first() {
            let sources = registers_among(copies.iter().map(|copy| copy.from));
            let is_ready = |copy: &Transfer| copy.to.register().is_none_or(|to| !sources.contains(to));
            if let Some(ready) = copies.iter().position(is_ready) {
                let Transfer { from, to, .. } = copies.remove(ready);
                (self.emit)(from, to);
                continue;
            }
            // Only cycles are left, and saving one register breaks its cycle.
            let spare = ((self.free - sources) & RegisterSet::class(first.class)).lowest();
            let saved = spare.map_or_else(|| self.new_temporary(first.class), DraftLocation::Register);
            (self.emit)(first.to, saved);
            copies.iter_mut().filter(|copy| copy.from == first.to).for_each(|copy| copy.from = saved);
        }
    }
}

#[cfg(test)]
mod tests {
    use bezoar_ir::Id;
    use fastrand::Rng;
    use rustc_hash::FxHashMap;

    use super::*;
    use crate::allocate::global::coalesce::Bundle;
    use crate::registers::Physical;

    /// A few registers and slots of each class.
    fn random_locations(rng: &mut Rng) -> Vec<(DraftLocation, Class)> {
        let mut all = Vec::new();
        for class in [Class::Integer, Class::Float] {
            all.extend((0..rng.u8(1..6)).map(|number| (DraftLocation::Register(Physical::new(class, number)), class)));
            for _ in 0..rng.usize(0..4) {
                all.push((DraftLocation::SpillSlot(Bundle::new(all.len())), class));
            }
        }
        all
    }

    /// Half of them are permutations, which have the most cycles.
    fn random_move(rng: &mut Rng, all: &[(DraftLocation, Class)]) -> ParallelMove {
        let is_permutation = rng.bool();
        let mut copies = ParallelMove::new();
        for class in [Class::Integer, Class::Float] {
            let mut locations: Vec<_> = all.iter().filter(|it| it.1 == class).map(|it| it.0).collect();
            rng.shuffle(&mut locations);
            let destinations = &locations[..rng.usize(0..=locations.len())];
            let mut sources = destinations.to_vec();
            rng.shuffle(&mut sources);
            for (&to, permuted) in destinations.iter().zip(sources) {
                let from = if is_permutation { permuted } else { locations[rng.usize(..locations.len())] };
                copies.push(Transfer { from, to, class });
            }
        }
        rng.shuffle(&mut copies);
        copies
    }

    #[test]
    fn the_sequence_does_what_the_parallel_move_says() {
        for seed in 0..5000 {
            let mut rng = Rng::with_seed(seed);
            let all = random_locations(&mut rng);
            let copies = random_move(&mut rng, &all);
            let allocatable = registers_among(all.iter().map(|it| it.0));
            let unread = allocatable - registers_among(copies.iter().map(|copy| copy.from));
            let free = unread.iter().fold(RegisterSet::EMPTY, |set, it| if rng.u8(..3) == 0 { set | it } else { set });

            // Each location starts out holding its own name and class.
            let mut state: FxHashMap<_, _> = all.iter().map(|&it| (it.0, it)).collect();
            sequentialise(copies.clone(), free, allocatable, |from, to| {
                let value = state[&from];
                assert!(from.register().or(to.register()).is_some(), "seed {seed}: from slot to slot");
                assert!(to.register().is_none_or(|it| it.class() == value.1), "seed {seed}: the wrong class");
                assert!(!matches!(to, DraftLocation::Temporary(class, _) if class != value.1), "seed {seed}");
                state.insert(to, value);
            });
            for &(location, _) in &all {
                let expected = match copies.iter().find(|copy| copy.to == location) {
                    Some(copy) => copy.from,
                    None if location.register().is_some_and(|register| free.contains(register)) => continue,
                    None => location,
                };
                assert_eq!(state[&location].0, expected, "seed {seed}: {location:?} after {copies:?}");
            }
        }
    }
}
