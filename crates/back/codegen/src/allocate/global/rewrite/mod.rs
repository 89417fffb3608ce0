//! Rewriting: one pass forwards that gives every operand its location, and inserts the moves and reloads for that.
//!
//! It works like second-chance binpacking (Traub, Holloway and Smith, 1998): it tracks what each register holds, evicts
//! where an instruction needs a register, and reloads at the next use. Ours starts from the global assignment. Where
//! control flow joins, each value is in its assigned register, and a parallel move at the end of each predecessor sees
//! to that. Elsewhere the assigned register is only the first choice.
//!
//! A live value that is in no register is in its bundle's spill slot. This file deals with blocks and edges.

mod operands;
mod registers;

use bezoar_ir::{Id, Result, Table};
use smallvec::SmallVec;

use super::assign::Assignment;
use super::coalesce::Bundles;
use super::draft::{Draft, DraftLocation, SpillPoint};
use super::liveness::{Liveness, Segment, SegmentData};
use super::parallel_move::{self, ParallelMove, Transfer};
use crate::machine::{Block, Exit, Function, Span, Virtual};
use crate::registers::{Physical, RegisterFile, RegisterSet};

#[derive(Clone, Copy)]
struct ValueState {
    /// Its segment in the current block, if it is live there.
    segment: Segment,
    register: Option<Physical>,
}

/// The registers at the end of a block.
#[derive(Clone, Copy, Default)]
struct ExitState {
    /// A span of [`Rewriter::exit_contents`].
    contents: Span,
    dirty: RegisterSet,
}

struct Rewriter<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    liveness: &'a Liveness,
    bundles: &'a Bundles,
    assignment: Assignment,
    draft: Draft,
    block: Block,
    values: Table<Virtual, ValueState>,
    /// The value in each of the `occupied` registers.
    contents: [Virtual; Physical::COUNT],
    occupied: RegisterSet,
    /// The registers whose values may not be in their spill slots.
    dirty: RegisterSet,
    /// For a join, the registers that are dirty at its start. Its forward edges decide, and its back edges comply.
    dirty_at_join: Table<Block, RegisterSet>,
    exits: Table<Block, ExitState>,
    exit_contents: Vec<(Physical, Virtual)>,
}

pub fn run(
    function: &Function,
    file: &RegisterFile,
    liveness: &Liveness,
    bundles: &Bundles,
    assignment: Assignment,
) -> Result<Draft> {
    let mut rewriter = Rewriter {
        function,
        file,
        liveness,
        bundles,
        assignment,
        draft: Draft::new(function),
        block: Block::new(0),
        values: Table::filled(ValueState { segment: Segment::new(0), register: None }, function.classes.len()),
        contents: [Virtual::new(0); Physical::COUNT],
        occupied: RegisterSet::EMPTY,
        dirty: RegisterSet::EMPTY,
        dirty_at_join: Table::filled(RegisterSet::EMPTY, function.blocks.len()),
        exits: Table::filled(ExitState::default(), function.blocks.len()),
        exit_contents: Vec::new(),
    };
    for (block, data) in function.blocks.iter() {
        rewriter.enter_block(block);
        for index in data.instructions.range() {
            rewriter.instruction(index)?;
        }
        rewriter.leave_block();
    }
    Ok(rewriter.draft)
}

impl<'a> Rewriter<'a> {
    fn is_join(&self, block: Block) -> bool {
        self.function.predecessors[block].len() != 1 || !self.function.parameters(block).is_empty()
    }

    fn live_in(&self, block: Block) -> impl Iterator<Item = &'a SegmentData> + use<'a> {
        let liveness = self.liveness;
        liveness.live_in[block].iter().map(|&segment| &liveness.segments[segment])
    }

    fn parameter_segments(&self, block: Block) -> &'a [Segment] {
        &self.liveness.of_edge_value[self.function.blocks[block].parameters.range()]
    }

    fn enter_block(&mut self, block: Block) {
        self.block = block;
        self.draft.here = self.function.blocks[block].instructions.start;
        self.draft.frequency = self.function.blocks[block].frequency;
        self.occupied.iter().for_each(|register| self.release(register));
        for &segment in self.liveness.live_in[block].iter().chain(self.parameter_segments(block)) {
            self.values[self.liveness.segments[segment].value].segment = segment;
        }
        if self.is_join(block) {
            self.start_from_assignment();
        } else {
            self.start_from_predecessor();
        }
    }

    fn start_from_predecessor(&mut self) {
        let exit = self.exits[self.function.predecessors[self.block][0]];
        for index in exit.contents.range() {
            let (register, value) = self.exit_contents[index];
            let is_live_in = self.segment(value).block == self.block;
            if is_live_in {
                self.occupy(register, value);
            }
        }
        self.dirty = exit.dirty & self.occupied;
    }

    fn start_from_assignment(&mut self) {
        for data in self.live_in(self.block) {
            if let Some(register) = data.assigned {
                self.occupy(register, data.value);
            }
        }
        self.dirty = self.dirty_at_join[self.block] & self.occupied;
        for &segment in self.parameter_segments(self.block) {
            let data = &self.liveness.segments[segment];
            let Some(register) = data.assigned else { continue };
            let bundle = self.bundles.of_value[data.value];
            self.draft.add_candidate_spill(register, bundle, SpillPoint::Parameter(data.value));
            if data.use_weight > 0.0 || data.is_live_out {
                self.occupy(register, data.value);
                self.dirty |= register;
            }
        }
    }

    fn leave_block(&mut self) {
        match self.function.successors[self.block] {
            [] => {}
            [target] if self.function.blocks[self.block].exit == Exit::Jump && self.is_join(target) => {
                self.resolve_edge(target);
            }
            _ => {
                let start = self.exit_contents.len();
                self.exit_contents.extend(self.occupied.iter().map(|it| (it, self.contents[it.index()])));
                let contents = Span::new(start, self.exit_contents.len());
                self.exits[self.block] = ExitState { contents, dirty: self.dirty };
            }
        }
    }

    /// Brings each value that is live into the join `target`, and each argument, to where the assignment has it there.
    fn resolve_edge(&mut self, target: Block) {
        let mut copies = ParallelMove::new();
        for data in self.live_in(target) {
            let Some(register) = data.assigned else {
                self.spill_if_dirty(data.value);
                continue;
            };
            let is_dirty = self.values[data.value].register.is_some_and(|current| self.dirty.contains(current));
            if is_dirty && target > self.block {
                self.dirty_at_join[target] |= register;
            } else if !self.dirty_at_join[target].contains(register) {
                self.spill_if_dirty(data.value);
            }
            copies.push(self.transfer(data.value, DraftLocation::Register(register)));
        }
        let mut entering = SmallVec::<[_; 8]>::new();
        for (&argument, &segment) in self.function.arguments(self.block).iter().zip(self.parameter_segments(target)) {
            let parameter = &self.liveness.segments[segment];
            let bundle = self.bundles.of_value[parameter.value];
            let is_coalesced = self.bundles.of_value[argument] == bundle;
            match parameter.assigned {
                Some(register) => {
                    copies.push(self.transfer(argument, DraftLocation::Register(register)));
                    if !is_coalesced {
                        entering.push((register, bundle));
                    }
                }
                None if is_coalesced => self.spill_if_dirty(argument),
                None => copies.push(self.transfer(argument, DraftLocation::SpillSlot(bundle))),
            }
        }
        self.add_parallel_move(copies, self.occupied);
        for (register, bundle) in entering {
            self.draft.add_candidate_spill(register, bundle, SpillPoint::IncomingEdge);
        }
    }

    fn transfer(&self, value: Virtual, to: DraftLocation) -> Transfer {
        Transfer { from: self.location(value), to, class: self.function.classes[value] }
    }

    /// The registers `in_use` cannot serve as scratch.
    fn add_parallel_move(&mut self, copies: ParallelMove, in_use: RegisterSet) {
        let free = self.assignment.paid_for - in_use;
        parallel_move::sequentialise(copies, free, self.file.allocatable, |from, to| self.draft.add_move(from, to));
    }
}
