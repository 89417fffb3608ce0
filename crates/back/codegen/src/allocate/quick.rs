//! The quick allocator: one pass forwards, which looks no further than each value's last use.
//!
//! A value that is used outside its block has a slot of its own, written where the value is defined. Registers only
//! cache such values, so nothing has to be reconciled where paths meet.

use bezoar_ir::{Id, Result, Table};
use smallvec::SmallVec;

use super::{Allocation, Location, Move, Reserved, new_spill_slot, out_of_registers};
use crate::frame::{Frame, Slot};
use crate::machine::{Block, Constraint, Function, Operand, Role, Virtual};
use crate::registers::{Class, Physical, RegisterFile, RegisterSet};

#[derive(Clone, Copy, Default)]
struct Value {
    /// The index of the last instruction that mentions it.
    last_use: u32,
    /// Where its definition is.
    block: Option<Block>,
    crosses_blocks: bool,
    /// The register that its first user would like it in.
    hint: Option<Physical>,
    register: Option<Physical>,
    /// Once there is a slot, it holds the value.
    slot: Option<Slot>,
}

struct Allocator<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    frame: &'a mut Frame,
    values: Table<Virtual, Value>,
    holders: [Option<Virtual>; Physical::COUNT],
    occupied: RegisterSet,
    free_slots: [Vec<Slot>; 2],
    /// The instruction that new moves precede.
    here: u32,
    output: Allocation,
}

pub(super) fn run(function: &Function, file: &RegisterFile, frame: &mut Frame) -> Result<Allocation> {
    let unset = Location::Register(Physical::new(Class::Integer, 0));
    let mut allocator = Allocator {
        function,
        file,
        frame,
        values: survey(function),
        holders: [None; Physical::COUNT],
        occupied: RegisterSet::EMPTY,
        free_slots: Default::default(),
        here: 0,
        output: Allocation { locations: vec![unset; function.operands.len()], moves: Vec::new() },
    };
    function.blocks.ids().try_for_each(|block| allocator.block(block))?;
    Ok(allocator.output)
}

fn survey(function: &Function) -> Table<Virtual, Value> {
    let mut values = Table::<Virtual, Value>::filled(Value::default(), function.classes.len());
    for (block, data) in function.blocks.iter() {
        let mut mention = |register: Virtual, index: usize, constraint: Constraint| {
            let value = &mut values[register];
            value.last_use = index as u32;
            value.crosses_blocks |= *value.block.get_or_insert(block) != block;
            if let Constraint::Fixed(wanted) = constraint {
                value.hint.get_or_insert(wanted);
            }
        };
        for index in data.instructions.range() {
            function.operands(index).iter().for_each(|operand| mention(operand.register, index, operand.constraint));
        }
        for &argument in function.arguments(block) {
            mention(argument, function.terminator(block), Constraint::Anywhere);
        }
        function.parameters(block).iter().for_each(|&parameter| values[parameter].crosses_blocks = true);
    }
    values
}

impl Allocator<'_> {
    fn block(&mut self, block: Block) -> Result<()> {
        let function = self.function;
        self.here = function.blocks[block].instructions.start;
        let predecessors = &function.predecessors[block];
        if !matches!(predecessors, [only] if only.index() + 1 == block.index()) {
            self.occupied.iter().for_each(|register| self.release(register));
        }
        for &parameter in function.parameters(block) {
            self.slot(parameter);
        }
        if let &[only] = predecessors {
            self.save_results(function.terminator(only));
        }
        for index in function.blocks[block].instructions.range() {
            if index == function.terminator(block) {
                self.pass_arguments(block)?;
            }
            self.instruction(index)?;
            self.here += 1;
            if index != function.terminator(block) {
                self.save_results(index);
            }
        }
        Ok(())
    }

    fn instruction(&mut self, index: usize) -> Result<()> {
        let instruction = &self.function.instructions[index];
        let (first, operands) = (instruction.operands.start as usize, self.function.operands(index));
        let mut reserved = Reserved::of(self.function, index);
        let destroyed = reserved.at_end;
        if !reserved.at_start.is_empty() {
            self.fixed_inputs(first, operands);
        }
        self.other_inputs(first, operands, &mut reserved)?;
        self.early_results(first, operands, &mut reserved)?;
        operands.iter().filter(|operand| operand.is_read()).for_each(|operand| self.release_if_dead(operand.register));
        (destroyed & self.occupied).iter().for_each(|register| self.evict(register));
        self.results(first, operands, reserved.at_end)?;
        operands.iter().for_each(|operand| self.recycle_slot(operand.register));
        Ok(())
    }

    fn fixed_inputs(&mut self, first: usize, operands: &[Operand]) {
        for (index, operand) in operands.iter().enumerate() {
            let Constraint::Fixed(register) = operand.constraint else { continue };
            self.output.locations[first + index] = Location::Register(register);
            if operand.role == Role::EarlyWrite {
                self.evict(register);
            } else if operand.is_read() && self.holders[register.index()] != Some(operand.register) {
                self.evict(register);
                self.copy(self.location(operand.register), Location::Register(register));
            }
        }
    }

    fn other_inputs(&mut self, first: usize, operands: &[Operand], reserved: &mut Reserved) -> Result<()> {
        let is_flexible = |operand: &Operand| operand.is_read() && !matches!(operand.constraint, Constraint::Fixed(_));
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| is_flexible(operand)) {
            let value = operand.register;
            let is_tied = operands.iter().any(|other| other.constraint == Constraint::Tied(index as u8));
            let is_late = is_tied || operand.role == Role::LateRead;
            let unfit = if is_late { reserved.at_end } else { RegisterSet::EMPTY };
            let outlives = is_tied && self.values[value].last_use > self.here && self.values[value].slot.is_none();
            let location = match self.location(value) {
                Location::Register(register) if !unfit.contains(register) && !outlives => Location::Register(register),
                slot @ Location::Slot(_) if operand.constraint == Constraint::Anywhere => slot,
                from => {
                    let register = self.take(value, unfit | reserved.at_start)?;
                    self.copy(from, Location::Register(register));
                    if self.values[value].register.is_none() {
                        self.hold(register, value);
                    }
                    Location::Register(register)
                }
            };
            self.output.locations[first + index] = location;
            if let Location::Register(register) = location {
                reserved.at_start |= register;
                if is_late {
                    reserved.at_end |= register;
                }
            }
        }
        Ok(())
    }

    fn early_results(&mut self, first: usize, operands: &[Operand], reserved: &mut Reserved) -> Result<()> {
        for (index, operand) in operands.iter().enumerate() {
            if operand.role == Role::EarlyWrite && operand.constraint == Constraint::Register {
                let register = self.take(operand.register, reserved.at_start | reserved.at_end)?;
                reserved.at_end |= register;
                self.output.locations[first + index] = Location::Register(register);
            }
        }
        Ok(())
    }

    fn results(&mut self, first: usize, operands: &[Operand], mut taken: RegisterSet) -> Result<()> {
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| !operand.is_read()) {
            let known = |index: usize| match self.output.locations[first + index] {
                Location::Register(register) => register,
                Location::Slot(_) => unreachable!("results and their tied inputs are in registers"),
            };
            let register = match operand.constraint {
                Constraint::Fixed(register) => register,
                Constraint::Tied(input) => known(input.into()),
                _ if operand.role == Role::EarlyWrite => known(index),
                _ => self.take(operand.register, taken)?,
            };
            taken |= register;
            self.evict(register);
            self.output.locations[first + index] = Location::Register(register);
            if self.values[operand.register].last_use > self.here {
                self.hold(register, operand.register);
            }
        }
        Ok(())
    }

    /// Writes those results of an instruction that other blocks use to their slots.
    fn save_results(&mut self, index: usize) {
        for place in self.function.instructions[index].operands.range() {
            let operand = self.function.operands[place];
            let value = &self.values[operand.register];
            if !operand.is_read() && value.crosses_blocks && value.last_use >= self.here {
                let slot = self.slot(operand.register);
                self.copy(self.output.locations[place], Location::Slot(slot));
            }
        }
    }

    /// Writes a jump's arguments to the slots of its target's parameters, as if all at once.
    fn pass_arguments(&mut self, block: Block) -> Result<()> {
        let function = self.function;
        let arguments = function.arguments(block);
        if arguments.is_empty() {
            return Ok(());
        }
        let target = function.successors[block][0];
        let mut scratch = [None; 2];
        for &argument in arguments {
            let class = function.classes[argument] as usize;
            if scratch[class].is_none() {
                scratch[class] = Some(self.take(argument, RegisterSet::EMPTY)?);
            }
        }
        let mut pending = SmallVec::<[_; 8]>::new();
        for (&argument, &parameter) in arguments.iter().zip(function.parameters(target)) {
            let scratch = scratch[function.classes[argument] as usize].expect("each class has one");
            let mut from = self.location(argument);
            // Along a back edge, the argument may be a parameter whose slot is about to be overwritten.
            if matches!(from, Location::Slot(_)) && target <= block && self.values[argument].block >= Some(target) {
                let aside = Location::Slot(new_spill_slot(self.frame, self.file, scratch.class()));
                self.copy_through(scratch, std::mem::replace(&mut from, aside), aside);
            }
            pending.push((scratch, from, Location::Slot(self.slot(parameter))));
        }
        pending.into_iter().for_each(|(scratch, from, to)| self.copy_through(scratch, from, to));
        arguments.iter().for_each(|&argument| self.release_if_dead(argument));
        Ok(())
    }

    /// An empty register for `value` that is not among `excluded`.
    fn take(&mut self, value: Virtual, excluded: RegisterSet) -> Result<Physical> {
        let candidates = (self.file.allocatable & RegisterSet::class(self.function.classes[value])) - excluded;
        let free = candidates - self.occupied;
        let hint = self.values[value].hint.filter(|&hint| free.contains(hint));
        if let Some(register) = hint.or_else(|| (free - self.file.preserved).lowest()).or_else(|| free.lowest()) {
            return Ok(register);
        }
        let last_use = |register: &Physical| self.holders[register.index()].map(|holder| self.values[holder].last_use);
        let register = candidates.iter().max_by_key(last_use).ok_or_else(out_of_registers)?;
        self.evict(register);
        Ok(register)
    }

    #[inline]
    fn location(&self, value: Virtual) -> Location {
        let Value { register, slot, .. } = self.values[value];
        register.map(Location::Register).or(slot.map(Location::Slot)).expect("a value is defined before its uses")
    }

    fn slot(&mut self, value: Virtual) -> Slot {
        let class = self.function.classes[value];
        let state = &mut self.values[value];
        let reusable = &mut self.free_slots[class as usize];
        let is_shared = !state.crosses_blocks && !self.function.returns_twice;
        *state.slot.get_or_insert_with(|| {
            reusable.pop_if(|_| is_shared).unwrap_or_else(|| new_spill_slot(self.frame, self.file, class))
        })
    }

    #[inline]
    fn hold(&mut self, register: Physical, value: Virtual) {
        self.holders[register.index()] = Some(value);
        self.values[value].register = Some(register);
        self.occupied |= register;
    }

    #[inline]
    fn release(&mut self, register: Physical) {
        if let Some(value) = self.holders[register.index()].take() {
            self.values[value].register = None;
            self.occupied -= register;
        }
    }

    #[inline]
    fn release_if_dead(&mut self, value: Virtual) {
        let state = &self.values[value];
        if let Some(register) = state.register.filter(|_| state.last_use <= self.here) {
            self.release(register);
        }
    }

    /// Comes after the instruction's spills, which must not overwrite a slot that it still reads.
    #[inline]
    fn recycle_slot(&mut self, value: Virtual) {
        let state = &mut self.values[value];
        if state.slot.is_some() && state.last_use <= self.here && !state.crosses_blocks {
            self.free_slots[self.function.classes[value] as usize].extend(state.slot.take());
        }
    }

    /// Empties a register, and saves its value unless a slot has it.
    #[inline]
    fn evict(&mut self, register: Physical) {
        let Some(value) = self.holders[register.index()] else { return };
        if self.values[value].slot.is_none() {
            let slot = self.slot(value);
            self.copy(Location::Register(register), Location::Slot(slot));
        }
        self.release(register);
    }

    #[inline]
    fn copy(&mut self, from: Location, to: Location) {
        if from != to {
            self.output.moves.push(Move { before: self.here, from, to });
        }
    }

    fn copy_through(&mut self, scratch: Physical, mut from: Location, to: Location) {
        if matches!(from, Location::Slot(_)) && from != to {
            self.copy(from, Location::Register(scratch));
            from = Location::Register(scratch);
        }
        self.copy(from, to);
    }
}
