//! The oracle: runs a function along a random path, on virtual registers and as allocated, and compares each read.

use bezoar_ir::{Id, Table};
use fastrand::Rng;

use crate::allocate::{Allocation, Location};
use crate::machine::{Block, Function, Role, Virtual};
use crate::registers::{Physical, RegisterFile};

/// How many blocks a path has at most.
const MAX_STEPS: usize = 60;

/// Each execution of a definition gives a new number.
type Number = Option<u32>;

struct Machine<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    allocation: &'a Allocation,
    values: Table<Virtual, Number>,
    registers: [Number; Physical::COUNT],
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
        values: Table::filled(None, function.classes.len()),
        registers: [None; Physical::COUNT],
        stack: vec![None; function.frame.size() as usize + 16],
        definitions: 0,
    };
    let mut block = Block::new(0);
    for _ in 0..MAX_STEPS {
        function.blocks[block].instructions.range().try_for_each(|index| machine.step(index))?;
        let Some(&next) = rng.choice(&function.successors[block]) else { break };
        let arguments: Vec<Number> = function.arguments(block).iter().map(|&it| machine.values[it]).collect();
        for (&parameter, argument) in function.parameters(next).iter().zip(arguments) {
            machine.values[parameter] = argument;
        }
        block = next;
    }
    Ok(())
}

impl Machine<'_> {
    /// The cells that an access of `size` bytes touches.
    fn cells(&mut self, location: Location, size: u8) -> &mut [Number] {
        match location {
            Location::Register(register) => std::slice::from_mut(&mut self.registers[register.index()]),
            Location::Slot(slot) => &mut self.stack[self.function.frame.slots[slot].offset as usize..][..size.into()],
        }
    }

    fn load(&mut self, location: Location, size: u8) -> Number {
        let cells = self.cells(location, size);
        if cells.iter().all(|&cell| cell == cells[0]) { cells[0] } else { None }
    }

    fn step(&mut self, index: usize) -> Result<(), usize> {
        for copy in self.allocation.moves.iter().filter(|copy| copy.before as usize == index) {
            let ((Location::Register(register), _) | (_, Location::Register(register))) = (copy.from, copy.to) else {
                return Err(index);
            };
            let size = self.file.spill_sizes[register.class() as usize];
            let number = self.load(copy.from, size);
            self.cells(copy.to, size).fill(number);
        }
        self.access(index, Role::EarlyWrite)?;
        self.access(index, Role::Read)?;
        for register in self.function.instructions[index].clobbers.iter() {
            let is_early_result = |position: usize| {
                self.function.operands[position].role == Role::EarlyWrite
                    && self.allocation.locations[position] == Location::Register(register)
            };
            if !self.function.instructions[index].operands.range().any(is_early_result) {
                self.registers[register.index()] = None;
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
            let size = self.file.spill_sizes[function.classes[operand.register] as usize];
            if !operand.is_read() {
                self.definitions += 1;
                let number = Some(self.definitions);
                self.values[operand.register] = number;
                self.cells(location, size).fill(number);
            } else if self.load(location, size)
                != Some(self.values[operand.register].expect("the function is in SSA form"))
            {
                return Err(index);
            }
        }
        Ok(())
    }
}
