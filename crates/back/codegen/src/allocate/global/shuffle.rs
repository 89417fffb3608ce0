//! Orders copies that are meant to happen all at once.

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::stores::{Draft, Place};
use crate::registers::{Class, RegisterFile, RegisterSet};

#[derive(Clone, Copy)]
pub struct Copy {
    pub from: Place,
    pub to: Place,
    pub class: Class,
}

/// No two have the same destination.
pub type Copies = SmallVec<[Copy; 8]>;

/// The registers in `free` hold nothing yet.
pub fn run(draft: &mut Draft, mut copies: Copies, free: RegisterSet, file: &RegisterFile) {
    let settled = registers(copies.iter().map(|copy| copy.to));
    copies.retain(|copy| copy.from != copy.to);
    let mut shuffle = Shuffle { draft, file, free, temporaries: 0 };
    if copies.iter().any(|copy| !matches!(copy.to, Place::Register(_))) {
        shuffle.fill_slots(&mut copies);
    }
    shuffle.free -= settled;
    shuffle.fill_registers(copies);
}

fn registers(places: impl Iterator<Item = Place>) -> RegisterSet {
    places
        .fold(RegisterSet::EMPTY, |set, place| if let Place::Register(register) = place { set | register } else { set })
}

struct Shuffle<'a> {
    draft: &'a mut Draft,
    file: &'a RegisterFile,
    free: RegisterSet,
    temporaries: u32,
}

impl Shuffle<'_> {
    fn temporary(&mut self, class: Class) -> Place {
        self.temporaries += 1;
        Place::Temporary(class, self.temporaries - 1)
    }

    fn fill_slots(&mut self, copies: &mut Copies) {
        let overwritten: FxHashSet<_> =
            copies.iter().filter_map(|copy| if let Place::Slot(web) = copy.to { Some(web) } else { None }).collect();
        for copy in copies.iter_mut().filter(|copy| matches!(copy.from, Place::Slot(web) if overwritten.contains(&web)))
        {
            let aside = self.temporary(copy.class);
            self.write_slot(Copy { to: aside, ..*copy });
            copy.from = aside;
        }
        copies.iter().filter(|copy| !matches!(copy.to, Place::Register(_))).for_each(|&copy| self.write_slot(copy));
        copies.retain(|copy| matches!(copy.to, Place::Register(_)));
    }

    fn write_slot(&mut self, Copy { from, to, class }: Copy) {
        if let Place::Register(_) = from {
            return self.draft.copy(from, to);
        }
        let [free, any] = [self.free, self.file.allocatable].map(|set| (set & RegisterSet::class(class)).lowest());
        let between = Place::Register(free.or(any).expect("a class has registers"));
        let borrowed = free.is_none().then(|| self.temporary(class));
        borrowed.inspect(|&aside| self.draft.copy(between, aside));
        self.draft.copy(from, between);
        self.draft.copy(between, to);
        borrowed.inspect(|&aside| self.draft.copy(aside, between));
    }

    fn fill_registers(&mut self, mut copies: Copies) {
        while let Some(&first) = copies.first() {
            let sources = registers(copies.iter().map(|copy| copy.from));
            if let Some(ready) = copies.iter().position(|copy| (registers([copy.to].into_iter()) & sources).is_empty())
            {
                let Copy { from, to, .. } = copies.remove(ready);
                self.draft.copy(from, to);
                continue;
            }
            // Only cycles are left, and setting one register aside opens its cycle.
            let spare = ((self.free - sources) & RegisterSet::class(first.class)).lowest();
            let aside = spare.map_or_else(|| self.temporary(first.class), Place::Register);
            self.draft.copy(first.to, aside);
            copies.iter_mut().filter(|copy| copy.from == first.to).for_each(|copy| copy.from = aside);
        }
    }
}
