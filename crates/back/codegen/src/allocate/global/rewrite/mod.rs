//! Rewriting: one pass forwards that gives every operand its location, and inserts the moves and reloads for that.
//!
//! It works like second-chance binpacking (Traub, Holloway and Smith, 1998): it tracks what each register holds, evicts
//! where an instruction needs a register, and reloads at the next use. Ours starts from the global assignment: a value's
//! assigned register is the first choice whenever it needs one. Where control flow [joins], a parallel move at the end of
//! each predecessor makes them agree.
//!
//! A live value that is in no register is in its bundle's spill slot. This file deals with blocks.

mod joins;
mod operands;
mod registers;

use bezoar_ir::{Id, Result, Table};

use super::assign::Assignment;
use super::coalesce::Bundles;
use super::draft::{Draft, DraftLocation};
use super::liveness::{Liveness, Segment, read_point};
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
    is_on_fast_path: Table<Block, bool>,
}

pub fn run(
    function: &Function,
    file: &RegisterFile,
    liveness: &Liveness,
    bundles: &Bundles,
    assignment: Assignment,
    is_on_fast_path: Table<Block, bool>,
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
        is_on_fast_path,
    };
    for (block, data) in function.blocks.iter() {
        rewriter.enter_block(block);
        let branches = matches!(data.exit, Exit::Branch | Exit::Switch);
        // A branch stays next to its comparison, so that the processor can fuse them.
        let comparison = (data.instructions.end.saturating_sub(2)).max(data.instructions.start) as usize;
        for index in data.instructions.range() {
            if branches && index == comparison {
                rewriter.move_to_assigned_registers(index);
            }
            rewriter.instruction(index)?;
        }
        rewriter.leave_block();
    }
    rewriter.draft.sort_moves();
    Ok(rewriter.draft)
}

impl Rewriter<'_> {
    fn enter_block(&mut self, block: Block) {
        if self.is_join(block) {
            return self.enter_join(block);
        }
        self.start_block(block);
        let exit = self.exits[self.function.predecessors[block][0]];
        for index in exit.contents.range() {
            let (register, value) = self.exit_contents[index];
            let is_live_in = self.segment(value).block == block;
            if is_live_in {
                self.occupy(register, value);
            }
        }
        self.dirty = exit.dirty & self.occupied;
    }

    /// Goes to the start of a block, with all registers empty.
    fn start_block(&mut self, block: Block) {
        self.go_to(block, self.function.blocks[block].instructions.start as usize);
        for segment in self.entering(block) {
            self.values[self.liveness.segments[segment].value].segment = segment;
        }
    }

    fn go_to(&mut self, block: Block, instruction: usize) {
        self.block = block;
        self.draft.here = instruction as u32;
        self.draft.frequency = self.function.blocks[block].weight();
        self.occupied.iter().for_each(|register| self.release(register));
    }

    /// One move before a branch saves one on each of the paths after it.
    fn move_to_assigned_registers(&mut self, index: usize) {
        self.draft.here = index as u32;
        let postponed = if self.is_on_fast_path[self.block] { self.file.preserved } else { RegisterSet::EMPTY };
        for register in self.occupied.iter() {
            let segment = self.segment(self.contents[register.index()]);
            let needed = || self.assignment.fixed.between(self.block, read_point(index), segment.end);
            if let Some(assigned) = segment.assigned
                && segment.is_live_out
                && !(self.occupied | postponed).contains(assigned)
                && !needed().contains(assigned)
            {
                self.relocate(register, assigned);
            }
        }
    }

    fn leave_block(&mut self) {
        match self.function.successors[self.block] {
            [] => {}
            [header] if header <= self.block => self.resolve_back_edge(header),
            _ => {
                let start = self.exit_contents.len();
                self.exit_contents.extend(self.occupied.iter().map(|it| (it, self.contents[it.index()])));
                let contents = Span::new(start, self.exit_contents.len());
                self.exits[self.block] = ExitState { contents, dirty: self.dirty };
            }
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
