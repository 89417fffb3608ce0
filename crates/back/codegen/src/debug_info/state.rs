//! The data-flow state of variable locations at one instruction: which value each variable has, and which registers and
//! slots hold those values.

use super::Descriptor;
use crate::allocate::Location;
use crate::machine::{DebugValue, Virtual};
use crate::registers::RegisterSet;

/// Past this many facts of either kind the oldest is forgotten, so that each step has a bounded cost.
const MAX_FACTS: usize = 128;

/// A variable, or a fragment of one, with its current value.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Binding {
    pub descriptor: Descriptor,
    pub value: DebugValue,
    /// For a value in a virtual register, where to find it.
    pub location: Option<Location>,
}

impl Binding {
    pub fn is_known(&self) -> bool {
        self.location.is_some() || matches!(self.value, DebugValue::Slot(_) | DebugValue::Constant(_))
    }
}

/// What a jump gives to one parameter of its target.
pub(super) struct EdgeValue {
    pub argument: Virtual,
    pub parameter: Virtual,
    pub constant: Option<bezoar_ir::Constant>,
}

#[derive(Clone, Default)]
pub(super) struct LocationState {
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

impl LocationState {
    /// Prefers a slot, which lasts longer.
    fn find(contents: &[(Location, Virtual)], value: DebugValue) -> Option<Location> {
        let DebugValue::Register(value) = value else { return None };
        let holders = contents.iter().filter(|fact| fact.1 == value).map(|fact| fact.0);
        holders.min_by_key(|location| matches!(location, Location::Register(_)))
    }

    pub fn bind(&mut self, descriptor: Descriptor, value: DebugValue) {
        let overlaps = |other: &Descriptor| descriptor.fragment.zip(other.fragment).is_none_or(|(a, b)| a.overlaps(b));
        self.bindings.retain(|other| other.descriptor.entity != descriptor.entity || !overlaps(&other.descriptor));
        self.add(descriptor, value);
        self.has_changed = true;
    }

    fn add(&mut self, descriptor: Descriptor, value: DebugValue) {
        let binding = Binding { descriptor, value, location: Self::find(&self.contents, value) };
        if binding.is_known() && !self.bindings.contains(&binding) {
            push_bounded(&mut self.bindings, binding);
        }
    }

    pub fn add_content(&mut self, location: Location, value: Virtual) {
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
        values.into_iter().for_each(|value| self.add_content(to, value));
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
            if let (Some(location), DebugValue::Register(value)) = (binding.location, binding.value)
                && is_lost(&(location, value))
            {
                binding.location = Self::find(&self.contents, binding.value);
                self.has_changed = true;
            }
            binding.is_known()
        });
    }

    /// What holds after a jump. A variable that has an argument's value then has the parameter's too.
    pub fn across_edge(&self, all: &[EdgeValue]) -> Self {
        let mut after = self.clone();
        after.forget(|fact| all.iter().any(|passed| passed.parameter == fact.1));
        for &EdgeValue { argument, parameter, constant } in all {
            self.contents
                .iter()
                .filter(|fact| fact.1 == argument)
                .for_each(|fact| after.add_content(fact.0, parameter));
            let values = [Some(DebugValue::Register(argument)), constant.map(DebugValue::Constant)];
            for binding in self.bindings.iter().filter(|binding| values.contains(&Some(binding.value))) {
                after.add(binding.descriptor, DebugValue::Register(parameter));
            }
        }
        after
    }

    /// Keeps what also holds in `other`. Says whether that is less.
    pub fn meet(&mut self, other: &Self) -> bool {
        let before = (self.contents.len(), self.bindings.len());
        self.forget(|fact| !other.contents.contains(fact));
        self.bindings
            .retain(|own| other.bindings.iter().any(|it| it.value == own.value && it.descriptor == own.descriptor));
        before != (self.contents.len(), self.bindings.len())
    }
}
