//! Keeps the cheapest set of stores that makes every reload right, and gives webs their slots.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bezoar_ir::Table;

use super::liveness::Liveness;
use super::webs::Webs;
use crate::allocate::{Allocation, Location, Move, new_spill_slot};
use crate::frame::{Frame, Slot};
use crate::machine::{Function, Virtual};
use crate::registers::{Class, Physical, RegisterFile};

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Register(Physical),
    /// That of a web.
    Slot(Virtual),
    /// A slot that is only used within one group of moves.
    Temporary(Class, u32),
}

/// Why a move is made, or might be.
#[derive(Clone, Copy)]
pub enum Need {
    Always,
    /// The value is losing its register.
    Eviction(Virtual),
    /// An instruction has just given the value.
    Definition(Virtual),
    /// The value's block has just begun.
    Parameter(Virtual),
    /// A parameter has just been given a value from another web.
    Inflow,
}

/// The allocation, with all the stores that might be wanted.
pub struct Draft {
    pub places: Vec<Place>,
    /// The instruction that new moves precede, and how often it runs.
    pub here: u32,
    pub frequency: f32,
    moves: Vec<(u32, Place, Place, Need)>,
    costs: Table<Virtual, Costs>,
}

/// How often the stores of each kind would run.
#[derive(Clone, Copy, Default)]
struct Costs {
    evictions: f32,
    definition: f32,
    /// For a web: those that write each value as it comes into the web.
    arrivals: f32,
}

impl Draft {
    pub fn new(function: &Function) -> Self {
        let places = vec![Place::Temporary(Class::Integer, 0); function.operands.len()];
        let (moves, costs) =
            (Vec::with_capacity(function.instructions.len()), Table::filled(Costs::default(), function.classes.len()));
        Self { places, here: 0, frequency: 1.0, moves, costs }
    }

    #[inline]
    pub fn copy(&mut self, from: Place, to: Place) {
        if from != to {
            self.moves.push((self.here, from, to, Need::Always));
        }
    }

    pub fn store(&mut self, register: Physical, web: Virtual, need: Need) {
        match need {
            Need::Eviction(value) => self.costs[value].evictions += self.frequency,
            Need::Parameter(value) => self.costs[value].definition = self.frequency,
            _ => self.costs[web].arrivals += self.frequency,
        }
        self.moves.push((self.here, Place::Register(register), Place::Slot(web), need));
    }

    /// Nothing can follow an instruction that `is_last` in its block.
    #[inline]
    pub fn define(&mut self, register: Physical, value: Virtual, web: Virtual, is_last: bool) {
        let cost = if is_last { f32::INFINITY } else { self.frequency };
        self.costs[value].definition = cost;
        self.costs[web].arrivals += cost;
        self.moves.push((self.here + 1, Place::Register(register), Place::Slot(web), Need::Definition(value)));
    }
}

pub fn settle(
    mut draft: Draft,
    function: &Function,
    liveness: &Liveness,
    webs: &Webs,
    (file, frame): (&RegisterFile, &mut Frame),
) -> Allocation {
    let costs = &draft.costs;
    let mut one_by_one = Table::<Virtual, f32>::filled(0.0, costs.len());
    costs.iter().for_each(|(value, own)| one_by_one[webs.of_value[value]] += own.evictions.min(own.definition));
    let is_early = |value: Virtual| costs[value].evictions > 0.0 && costs[value].definition <= costs[value].evictions;
    draft.moves.retain(|&(_, _, to, need)| {
        let on_arrival = matches!(to, Place::Slot(web) if costs[web].arrivals < one_by_one[web]);
        match need {
            Need::Always => true,
            Need::Eviction(value) => !on_arrival && !is_early(value),
            Need::Definition(value) => on_arrival || is_early(value),
            Need::Parameter(value) => !on_arrival && is_early(value),
            Need::Inflow => on_arrival,
        }
    });
    let used = draft.moves.iter().flat_map(|&(_, from, to, _)| [from, to]).chain(draft.places.iter().copied());
    let slots = share_slots(used, function, liveness, webs, (file, frame));
    let mut temporaries: [Vec<Slot>; 2] = Default::default();
    let mut location = |place| match place {
        Place::Register(register) => Location::Register(register),
        Place::Slot(web) => Location::Slot(slots[web].expect("each slot that is used was made")),
        Place::Temporary(class, number) => {
            let made = &mut temporaries[class as usize];
            made.resize_with(made.len().max(number as usize + 1), || new_spill_slot(frame, file, class));
            Location::Slot(made[number as usize])
        }
    };
    let moves = draft
        .moves
        .iter()
        .map(|&(before, from, to, _)| Move { before, from: location(from), to: location(to) })
        .collect();
    Allocation { moves, locations: draft.places.into_iter().map(location).collect() }
}

/// Webs share a slot if one ends before the other starts.
fn share_slots(
    used: impl Iterator<Item = Place>,
    function: &Function,
    liveness: &Liveness,
    webs: &Webs,
    (file, frame): (&RegisterFile, &mut Frame),
) -> Table<Virtual, Option<Slot>> {
    // A parameter's slot is written at the end of each predecessor, where the other webs' slots may still be read.
    let extent = |web: Virtual| {
        let points = webs.segments[web].iter().map(|&segment| &liveness.segments[segment]).flat_map(|data| {
            let sources = function.predecessors[data.block].iter().filter(|_| data.is_live_in);
            sources.map(|&from| super::liveness::reads_at(function.terminator(from))).chain([data.start, data.end])
        });
        points.fold((u32::MAX, 0), |(start, end), point| (start.min(point), end.max(point)))
    };
    let mut spilled: Vec<Virtual> =
        used.filter_map(|place| if let Place::Slot(web) = place { Some(web) } else { None }).collect();
    spilled.sort_unstable();
    spilled.dedup();
    let mut extents: Vec<_> = spilled.into_iter().map(|web| (extent(web), web)).collect();
    extents.sort_unstable();
    let mut slots = Table::filled(None, function.classes.len());
    let mut ending: [BinaryHeap<Reverse<(u32, Slot)>>; 2] = Default::default();
    for ((start, end), web) in extents {
        let (class, ending) = (function.classes[web], &mut ending[function.classes[web] as usize]);
        let reused = ending.peek().is_some_and(|next| next.0.0 < start).then(|| ending.pop()).flatten();
        let slot = reused.map_or_else(|| new_spill_slot(frame, file, class), |next| next.0.1);
        ending.push(Reverse((end, slot)));
        slots[web] = Some(slot);
    }
    slots
}
