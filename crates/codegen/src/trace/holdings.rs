//! What is certain at one instruction: which value each variable has, and which locations hold those values.

use super::{Described, Meaning};
use crate::allocate::Location;
use crate::machine::Virtual;
use crate::registers::RegisterSet;

/// Past this many facts of either kind the oldest is forgotten, so that each step has a bounded cost.
const MAX_FACTS: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Binding {
    pub meaning: Meaning,
    pub value: Described,
    /// For a value in a virtual register, where to find it.
    pub location: Option<Location>,
}

impl Binding {
    pub fn is_known(&self) -> bool {
        self.location.is_some() || matches!(self.value, Described::Slot(_) | Described::Constant(_))
    }
}

#[derive(Clone, Default)]
pub(super) struct Holdings {
    contents: Vec<(Location, Virtual)>,
    /// At least the registers among `contents`.
    registers: RegisterSet,
    /// Only those that are known.
    pub bindings: Vec<Binding>,
    pub has_changed: bool,
}

fn push_bounded<T>(facts: &mut Vec<T>, fact: T) {
    if facts.len() == MAX_FACTS {
        facts.remove(0);
    }
    facts.push(fact);
}

impl Holdings {
    /// Prefers a slot, which lasts longer.
    fn find(contents: &[(Location, Virtual)], value: Described) -> Option<Location> {
        let Described::Register(value) = value else { return None };
        let holders = contents.iter().filter(|fact| fact.1 == value).map(|fact| fact.0);
        holders.min_by_key(|location| matches!(location, Location::Register(_)))
    }

    pub fn bind(&mut self, meaning: Meaning, value: Described) {
        let overlaps = |other: &Meaning| meaning.fragment.zip(other.fragment).is_none_or(|(a, b)| a.overlaps(b));
        self.bindings.retain(|other| other.meaning.subject != meaning.subject || !overlaps(&other.meaning));
        let binding = Binding { meaning, value, location: Self::find(&self.contents, value) };
        if binding.is_known() {
            push_bounded(&mut self.bindings, binding);
        }
        self.has_changed = true;
    }

    pub fn hold(&mut self, location: Location, value: Virtual) {
        if let Location::Register(register) = location {
            self.registers |= register;
        }
        if self.contents.len() == MAX_FACTS {
            self.overwrite(self.contents[0].0);
        }
        self.contents.push((location, value));
    }

    pub fn overwrite(&mut self, location: Location) {
        match location {
            Location::Register(register) => self.clobber(register.into()),
            Location::Slot(_) => self.forget(|fact| fact.0 == location),
        }
    }

    pub fn clobber(&mut self, registers: RegisterSet) {
        if !(self.registers & registers).is_empty() {
            self.registers -= registers;
            self.forget(|fact| matches!(fact.0, Location::Register(register) if registers.contains(register)));
        }
    }

    pub fn copy(&mut self, from: Location, to: Location) {
        self.overwrite(to);
        let values: smallvec::SmallVec<[_; 2]> = self.values_in(from).collect();
        values.into_iter().for_each(|value| self.hold(to, value));
    }

    fn values_in(&self, location: Location) -> impl Iterator<Item = Virtual> {
        self.contents.iter().filter(move |fact| fact.0 == location).map(|fact| fact.1)
    }

    fn forget(&mut self, is_lost: impl Fn(&(Location, Virtual)) -> bool) {
        let count = self.contents.len();
        self.contents.retain(|fact| !is_lost(fact));
        if self.contents.len() == count {
            return;
        }
        self.bindings.retain_mut(|binding| {
            if let (Some(location), Described::Register(value)) = (binding.location, binding.value)
                && is_lost(&(location, value))
            {
                binding.location = Self::find(&self.contents, binding.value);
                self.has_changed = true;
            }
            binding.is_known()
        });
    }

    /// What holds after a jump that passes each first register of `pairs` to the second.
    pub fn passing(&self, pairs: &[(Virtual, Virtual)]) -> Self {
        let mut after = self.clone();
        let is_parameter = |value| pairs.iter().any(|pair| pair.1 == value);
        after.forget(|fact| is_parameter(fact.1));
        for &(argument, parameter) in pairs {
            self.contents.iter().filter(|fact| fact.1 == argument).for_each(|fact| after.hold(fact.0, parameter));
        }
        after
    }

    /// Keeps what also holds in `other`. Says whether that is less.
    pub fn meet(&mut self, other: &Self) -> bool {
        let before = (self.contents.len(), self.bindings.len());
        self.forget(|fact| !other.contents.contains(fact));
        self.bindings.retain(|own| other.bindings.iter().any(|it| it.value == own.value && it.meaning == own.meaning));
        before != (self.contents.len(), self.bindings.len())
    }
}
