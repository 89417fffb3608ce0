//! Shrink-wrapping: keeps the prologue and the epilogue off the paths through a function that need no frame.
//!
//! The idea is Chow's ("Minimizing Register Usage Penalty at Procedure Calls", 1988). Ours moves the prologue as a
//! whole, and never takes the frame down before an exit. A short exit that is reached both with and without a frame is
//! duplicated.

use bezoar_ir::{Body, Id, SideTable, Table};

use super::steps::Code;
use super::{MachineOps, may_duplicate};
use crate::allocate::Location;
use crate::machine::{Block, Exit, Function, SIZE_WEIGHT};
use crate::registers::RegisterSet;

/// Whether a function's frame exists at the start of some code.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum FrameState {
    Absent,
    /// The code starts with the prologue.
    Built,
    #[default]
    Present,
}

impl FrameState {
    pub fn at_end(self) -> Self {
        if self == Self::Absent { self } else { Self::Present }
    }
}

/// A prologue that may run later than at the entry, as it changes no register but the stack pointer and the flags.
#[derive(Clone, Copy)]
pub struct Prologue {
    pub saved: RegisterSet,
    pub instructions: u32,
}

/// `None` if the prologue is best left at the entry.
pub(super) fn run(
    body: &Body,
    code: &Code,
    ops: &impl MachineOps,
    prologue: Prologue,
) -> Option<SideTable<Block, FrameState>> {
    let function = code.function;
    let needs_frame = |block| needs_frame(code, ops, prologue.saved, block);
    if needs_frame(Block::new(0)) {
        return None;
    }
    let exits = frameless_exits(body, code, needs_frame);
    let frequency: f32 = exits.iter().map(|&block| function.blocks[block].frequency).sum();
    let (states, copies) = states(function, exits);
    // Each copy of the prologue also takes room in the unwinding table, as does each change of state.
    let instructions = prologue.instructions as f32;
    let room = (3.0 * copies as f32 * instructions + 2.0) * SIZE_WEIGHT;
    (2.0 * frequency * instructions > room).then_some(states)
}

/// The blocks that no need for a frame can precede, and that leave the function or jump to a short exit.
fn frameless_exits(body: &Body, code: &Code, needs_frame: impl Fn(Block) -> bool) -> Vec<Block> {
    let function = code.function;
    let is_framed = after_a_need(code, &needs_frame);
    let is_copied = |block: Block| {
        is_framed[block]
            && function.blocks[block].exit == Exit::Leave
            && may_duplicate(body, function, block)
            && !needs_frame(block)
    };
    let is_exit = |block: Block| match function.blocks[block].exit {
        Exit::Leave => true,
        Exit::Jump => is_copied(function.successors[block][0]),
        _ => false,
    };
    function.blocks.ids().filter(|&block| !is_framed[block] && is_exit(block)).collect()
}

/// Builds the frame as soon as none of `exits` can be reached any more. Also returns in how many places that is.
fn states(function: &Function, exits: Vec<Block>) -> (SideTable<Block, FrameState>, u32) {
    let mut states = SideTable::default();
    let mut pending = exits;
    while let Some(block) = pending.pop() {
        if states[block] != FrameState::Absent {
            states[block] = FrameState::Absent;
            pending.extend(&function.predecessors[block]);
        }
    }
    let mut copies = 0;
    for (block, data) in function.blocks.iter() {
        // As no edge is critical, the successors of a branch have no other way in.
        if states[block] == FrameState::Absent && data.exit != Exit::Jump {
            for &next in &function.successors[block] {
                if states[next] == FrameState::Present {
                    states[next] = FrameState::Built;
                    copies += 1;
                }
            }
        }
    }
    (states, copies)
}

/// The blocks that need a frame, and all that can run after them.
fn after_a_need(code: &Code, needs_frame: impl Fn(Block) -> bool) -> Table<Block, bool> {
    let function = code.function;
    let mut is_framed = Table::filled(false, function.blocks.len());
    let mut pending = Vec::new();
    for block in function.blocks.ids() {
        if !is_framed[block] && needs_frame(block) {
            pending.push(block);
        }
        while let Some(block) = pending.pop() {
            if !is_framed[block] {
                is_framed[block] = true;
                pending.extend(&function.successors[block]);
            }
        }
    }
    is_framed
}

fn needs_frame(code: &Code, ops: &impl MachineOps, saved: RegisterSet, block: Block) -> bool {
    let is_in_frame = |location: &Location| match *location {
        Location::Register(register) => saved.contains(register),
        Location::Slot(_) => true,
    };
    let instructions = &code.function.instructions[code.function.blocks[block].instructions.range()];
    code.moves(block).iter().any(|copy| is_in_frame(&copy.from) || is_in_frame(&copy.to))
        || instructions.iter().any(|instruction| {
            ops.needs_frame(instruction.op as usize)
                || !(instruction.clobbers & saved).is_empty()
                || code.allocation.locations[instruction.operands.range()].iter().any(is_in_frame)
        })
}
