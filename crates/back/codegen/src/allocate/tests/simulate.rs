//! The oracle: runs a function along a random path, on virtual registers and as allocated, and compares each read.

use bezoar_ir::{Id, Table};
use fastrand::Rng;

use crate::allocate::{Allocation, Location, spill_size};
use crate::machine::{Block, Function, Role, Virtual};
use crate::registers::{Physical, RegisterFile};

/// How many blocks a path has at most.
const MAX_STEPS: usize = 60;
const REGISTER_SIZE: usize = 64;

/// Each execution of a definition gives a new number.
type Number = Option<u32>;

struct Machine<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    allocation: &'a Allocation,
    /// With the number of bytes that matter.
    values: Table<Virtual, (Number, u8)>,
    registers: Vec<[Number; REGISTER_SIZE]>,
    /// One for each byte of the frame, so that slots which overlap or are too small show.
    stack: Vec<Number>,
    definitions: u32,
}

/// The frame must be laid out. An error is the index of the first instruction that reads a wrong value.
pub fn run(function: &Function, file: &RegisterFile, allocation: &Allocation, rng: &mut Rng) -> Result<(), usize> {
    let mut machine = Machine {
        function,
        file,
        allocation,
        values: Table::filled((None, 0), function.classes.len()),
        registers: vec![[None; REGISTER_SIZE]; Physical::COUNT],
        stack: vec![None; function.frame.size() as usize + REGISTER_SIZE],
        definitions: 0,
    };
    let mut block = Block::new(0);
    for _ in 0..MAX_STEPS {
        function.blocks[block].instructions.range().try_for_each(|index| machine.step(index))?;
        let Some(&next) = rng.choice(&function.successors[block]) else { break };
        let arguments: Vec<_> = function.arguments(block).iter().map(|&it| machine.values[it]).collect();
        for (&parameter, (number, size)) in function.parameters(next).iter().zip(arguments) {
            machine.values[parameter] = (number, size.min(spill_size(function, file, parameter)));
        }
        block = next;
    }
    Ok(())
}

impl Machine<'_> {
    /// The cells that an access of `size` bytes touches.
    fn cells(&mut self, location: Location, size: u8) -> &mut [Number] {
        match location {
            Location::Register(register) => &mut self.registers[register.index()][..size.into()],
            Location::Slot(slot) => &mut self.stack[self.function.frame.slots[slot].offset as usize..][..size.into()],
        }
    }

    fn step(&mut self, index: usize) -> Result<(), usize> {
        for copy in self.allocation.moves.iter().filter(|copy| copy.before as usize == index) {
            let size = match (copy.from, copy.to) {
                (Location::Slot(_), Location::Slot(_)) => return Err(index),
                (Location::Slot(slot), _) | (_, Location::Slot(slot)) => self.function.frame.slots[slot].size as u8,
                _ => REGISTER_SIZE as u8,
            };
            let moved = self.cells(copy.from, size).to_vec();
            self.cells(copy.to, size).copy_from_slice(&moved);
        }
        self.access(index, Role::EarlyWrite)?;
        self.access(index, Role::Read)?;
        for register in self.function.instructions[index].clobbers.iter() {
            let is_early_result = |position: usize| {
                self.function.operands[position].role == Role::EarlyWrite
                    && self.allocation.locations[position] == Location::Register(register)
            };
            if !self.function.instructions[index].operands.range().any(is_early_result) {
                self.registers[register.index()].fill(None);
            }
        }
        self.access(index, Role::Write)?;
        self.access(index, Role::LateRead)
    }

    fn access(&mut self, index: usize, role: Role) -> Result<(), usize> {
        let function = self.function;
        for position in function.instructions[index].operands.range().filter(|&it| function.operands[it].role == role) {
            let operand = function.operands[position];
            let location = self.allocation.locations[position];
            if !operand.is_read() {
                self.definitions += 1;
                self.values[operand.register] =
                    (Some(self.definitions), spill_size(function, self.file, operand.register));
            }
            let (number, size) = self.values[operand.register];
            let cells = self.cells(location, size);
            if !operand.is_read() {
                cells.fill(number);
            } else if cells.iter().any(|&cell| cell != number) {
                return Err(index);
            }
        }
        Ok(())
    }
}
