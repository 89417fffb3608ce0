//! Joins: chooses where each value is when paths meet, and brings it there on each edge.
//!
//! The header of a loop follows the assignment. Any other join is decided when all its predecessors are done. A value
//! stays in the register where they all have it, and stays spilled if few of them have it in one.

use smallvec::SmallVec;

use super::Rewriter;
use crate::allocate::global::draft::{DraftLocation, SpillPoint};
use crate::allocate::global::liveness::{Segment, SegmentData};
use crate::allocate::global::parallel_move::ParallelMove;
use crate::machine::{Block, Virtual};
use crate::registers::{Physical, RegisterSet};

/// How likely a value is to be read before it loses its register again, if the join itself does not read it.
const REUSE: f32 = 0.75;

/// The register of each segment that [enters](Rewriter::entering) a join.
type Plan = SmallVec<[Option<Physical>; 32]>;

/// Where the predecessors of a join have one of its values.
#[derive(Clone, Copy, Default)]
struct Tally {
    registers: RegisterSet,
    /// The weight of those that have it in its spill slot.
    spilled: f32,
}

impl<'a> Rewriter<'a> {
    pub(super) fn is_join(&self, block: Block) -> bool {
        self.function.predecessors[block].len() != 1 || !self.function.parameters(block).is_empty()
    }

    /// The segments that are live into a block, and then those of its parameters.
    pub(super) fn entering(&self, block: Block) -> impl Iterator<Item = Segment> + use<'a> {
        let liveness = self.liveness;
        let parameters = &liveness.of_edge_value[self.function.blocks[block].parameters.range()];
        liveness.live_in[block].iter().chain(parameters).copied()
    }

    fn entering_data(&self, block: Block) -> impl Iterator<Item = &'a SegmentData> + use<'a> {
        let liveness = self.liveness;
        self.entering(block).map(|segment| &liveness.segments[segment])
    }

    /// The value that the current block gives each segment that enters `join`, if it has to give one.
    fn leaving(&self, join: Block) -> impl Iterator<Item = Option<Virtual>> + use<'a> {
        let (function, liveness) = (self.function, self.liveness);
        let live = liveness.live_in[join].iter().map(|&segment| liveness.segments[segment].value);
        let values = live.chain(function.arguments(self.block).iter().copied()).zip(self.entering_data(join));
        values.map(|(value, data)| (!data.is_unused() && Some(value) != function.undefined).then_some(value))
    }

    pub(super) fn enter_join(&mut self, join: Block) {
        let sources = &self.function.predecessors[join];
        let is_header = sources.iter().any(|&from| from >= join);
        let plan = if is_header { self.assigned_plan(join) } else { self.plan(join) };
        for &from in sources.iter().filter(|&&from| from < join) {
            self.return_to_end_of(from);
            self.resolve_edge(join, &plan);
        }
        self.start_block(join);
        let first_parameter = self.liveness.live_in[join].len();
        self.dirty = self.dirty_at_join[join];
        for (index, (data, register)) in self.entering_data(join).zip(plan).enumerate() {
            let Some(register) = register else { continue };
            self.occupy(register, data.value);
            if index >= first_parameter {
                let bundle = self.bundles.of_value[data.value];
                self.draft.add_candidate_spill(register, bundle, SpillPoint::Parameter(data.value));
                self.dirty |= register;
            }
        }
    }

    pub(super) fn resolve_back_edge(&mut self, header: Block) {
        self.resolve_edge(header, &self.assigned_plan(header));
    }

    fn return_to_end_of(&mut self, block: Block) {
        self.go_to(block, self.function.terminator(block));
        for index in self.exits[block].contents.range() {
            let (register, value) = self.exit_contents[index];
            self.occupy(register, value);
        }
        self.dirty = self.exits[block].dirty;
    }

    fn assigned_plan(&self, join: Block) -> Plan {
        self.entering_data(join).map(|data| if data.is_unused() { None } else { data.assigned }).collect()
    }

    fn plan(&mut self, join: Block) -> Plan {
        let tallies = self.tally(join);
        let weight = self.function.blocks[join].weight();
        let mut plan = self.assigned_plan(join);
        // The values that all predecessors have in one register, with that.
        let mut agreed = SmallVec::<[(usize, Physical); 16]>::new();
        let mut taken = RegisterSet::EMPTY;
        for (index, (data, tally)) in self.entering_data(join).zip(tallies).enumerate() {
            let reuse = if data.use_weight > 0.0 { 1.0 } else { REUSE };
            match (tally.registers.only(), plan[index]) {
                (Some(register), _) if tally.spilled == 0.0 => agreed.push((index, register)),
                (_, Some(assigned)) if tally.spilled < reuse * weight => taken |= assigned,
                _ => plan[index] = None,
            }
        }
        // A value that has to give way goes to its assigned register, from which it may drive another.
        while let Some(position) = first_conflict(&agreed, taken) {
            let (index, _) = agreed.swap_remove(position);
            taken = plan[index].map_or(taken, |assigned| taken | assigned);
        }
        agreed.into_iter().for_each(|(index, register)| plan[index] = Some(register));
        plan
    }

    fn tally(&mut self, join: Block) -> SmallVec<[Tally; 32]> {
        let mut tallies: SmallVec<[Tally; 32]> = self.entering(join).map(|_| Tally::default()).collect();
        for &from in &self.function.predecessors[join] {
            self.return_to_end_of(from);
            for ((tally, value), data) in tallies.iter_mut().zip(self.leaving(join)).zip(self.entering_data(join)) {
                let Some(value) = value else { continue };
                match self.values[value].register {
                    Some(register) => tally.registers |= register,
                    None if self.are_coalesced(value, data.value) => tally.spilled += self.draft.frequency,
                    // It has to be loaded wherever it goes.
                    None => tally.registers = self.file.allocatable,
                }
            }
        }
        tallies
    }

    fn are_coalesced(&self, first: Virtual, second: Virtual) -> bool {
        self.bundles.of_value[first] == self.bundles.of_value[second]
    }

    /// Brings the values that the current block gives to `join` to where `plan` has them.
    fn resolve_edge(&mut self, join: Block, plan: &Plan) {
        let mut copies = ParallelMove::new();
        let mut new_in_bundle = SmallVec::<[_; 8]>::new();
        let first_parameter = self.liveness.live_in[join].len();
        let edge = self.leaving(join).zip(self.entering_data(join)).zip(plan);
        for (index, ((value, data), &register)) in edge.enumerate() {
            let bundle = self.bundles.of_value[data.value];
            let Some(value) = value else {
                // Whatever the register holds becomes the value, which a `freeze` may rely on to stay the same.
                new_in_bundle.extend(register.map(|register| (register, bundle)));
                continue;
            };
            let is_coalesced = self.are_coalesced(value, data.value);
            match register {
                None if is_coalesced => self.spill_if_dirty(value),
                None => copies.push(self.transfer(value, DraftLocation::SpillSlot(bundle))),
                Some(register) => {
                    if index < first_parameter {
                        self.agree_on_dirt(value, register, join);
                    } else if !is_coalesced {
                        new_in_bundle.push((register, bundle));
                    }
                    copies.push(self.transfer(value, DraftLocation::Register(register)));
                }
            }
        }
        self.add_parallel_move(copies, self.occupied);
        for (register, bundle) in new_in_bundle {
            self.draft.add_candidate_spill(register, bundle, SpillPoint::IncomingEdge);
        }
    }

    /// Keeps [`Self::dirty_at_join`] true for a value that `join` has in `register`.
    fn agree_on_dirt(&mut self, value: Virtual, register: Physical, join: Block) {
        let is_dirty = self.values[value].register.is_some_and(|current| self.dirty.contains(current));
        if is_dirty && join > self.block {
            self.dirty_at_join[join] |= register;
        } else if !self.dirty_at_join[join].contains(register) {
            self.spill_if_dirty(value);
        }
    }
}

/// The first of the `wanted` registers that is `taken`, or that an earlier one names too.
fn first_conflict(wanted: &[(usize, Physical)], mut taken: RegisterSet) -> Option<usize> {
    wanted.iter().position(|&(_, register)| {
        let is_taken = taken.contains(register);
        taken |= register;
        is_taken
    })
}
