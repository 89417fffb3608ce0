//! Register allocation: a place for every operand, and the moves between those places.

mod check;
mod global;
mod quick;

use bezoar_ir::{Align, Result};

use crate::frame::{Frame, Slot, SlotKind};
use crate::machine::{Constraint, Function, Role};
use crate::registers::{Class, Physical, RegisterFile, RegisterSet};

/// Past this many instructions a function takes the quick allocator, whose cost is linear.
const MAX_OPTIMISED_INSTRUCTIONS: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    Register(Physical),
    Slot(Slot),
}

/// A copy of a whole register's worth of bits, which must leave the flags alone. It is never from slot to slot.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// The index of the instruction that it precedes.
    pub before: u32,
    pub from: Location,
    pub to: Location,
}

pub struct Allocation {
    /// One for each of the function's operands.
    pub locations: Vec<Location>,
    /// In the order of their instructions, and then in the order that they run.
    pub moves: Vec<Move>,
}

impl Allocation {
    /// The moves from those before `instruction` to the function's last.
    pub fn moves_from(&self, instruction: u32) -> &[Move] {
        &self.moves[self.moves.partition_point(|copy| copy.before < instruction)..]
    }

    /// Every register that the function may change.
    pub fn written(&self, function: &Function) -> RegisterSet {
        let results = function.operands.iter().zip(&self.locations).filter(|(operand, _)| !operand.is_read());
        let mut written = function.instructions.iter().fold(RegisterSet::EMPTY, |set, next| set | next.clobbers);
        for location in results.map(|(_, &location)| location).chain(self.moves.iter().map(|copy| copy.to)) {
            if let Location::Register(register) = location {
                written |= register;
            }
        }
        written
    }
}

/// Allocates registers, and adds the slots that it needs to the function's frame.
pub fn run(function: &mut Function, file: &RegisterFile, optimise: bool) -> Result<Allocation> {
    let mut frame = std::mem::take(&mut function.frame);
    // A second return finds the stack as later code left it, so no slot may serve two values.
    let is_planned = optimise && !function.returns_twice && function.instructions.len() <= MAX_OPTIMISED_INSTRUCTIONS;
    let planned = is_planned.then(|| global::run(function, file, &mut frame)).flatten();
    let allocation = planned.unwrap_or_else(|| quick::run(function, file, &mut frame))?;
    function.frame = frame;
    debug_assert!(check::holds(function, &allocation));
    Ok(allocation)
}

fn new_spill_slot(frame: &mut Frame, file: &RegisterFile, class: Class) -> Slot {
    let size = file.spill_sizes[class as usize].into();
    frame.new_slot(size, Align::at_least(size), SlotKind::Spill)
}

fn out_of_registers() -> bezoar_ir::Error {
    bezoar_ir::Error::unplaced("inline assembly needs more registers than the machine has")
}

/// The registers that an instruction has spoken for.
#[derive(Clone, Copy)]
struct Reserved {
    /// Not available to any other input.
    at_start: RegisterSet,
    /// Written by the instruction, or still needed while it writes.
    at_end: RegisterSet,
}

impl Reserved {
    /// Those that it names itself.
    #[inline]
    fn of(function: &Function, index: usize) -> Self {
        let mut reserved = Self { at_start: RegisterSet::EMPTY, at_end: function.instructions[index].clobbers };
        for operand in function.operands(index) {
            let Constraint::Fixed(register) = operand.constraint else { continue };
            if operand.role != Role::Write {
                reserved.at_start |= register;
            }
            if operand.role != Role::Read {
                reserved.at_end |= register;
            }
        }
        reserved
    }

    fn all(self) -> RegisterSet {
        self.at_start | self.at_end
    }
}
