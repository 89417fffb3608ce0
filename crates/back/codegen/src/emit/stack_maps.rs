//! Turns the plans of a function's stack maps into records, now that registers and offsets are known.

use bezoar_asm::Isa;
use bezoar_ir::Table;
use rustc_hash::FxHashMap;

use super::Emission;
use crate::allocate::{Allocation, Location};
use crate::frame::Slot;
use crate::machine::{Block, Function};
use crate::registers::{Class, Physical, RegisterSet};
use crate::stack_map::{self, FunctionRecord, Kind, Place, Plan, Record};

/// What a target has to say about a function's frame and registers for its stack maps.
pub struct FrameDescription {
    /// Where the slots start, as a DWARF register and an offset: for statepoints, and for the other kinds.
    pub slots_at_statepoints: (u16, i32),
    pub slots_elsewhere: (u16, i32),
    /// The distance from the stack pointer to the return address, if that is fixed.
    pub stack_size: Option<u64>,
    /// The registers that the function's callers rely on.
    pub callee_saved: RegisterSet,
    /// The bytes in the widest register of each class.
    pub register_sizes: [u8; 2],
    pub dwarf_number: fn(Physical) -> u16,
}

/// A machine instruction's index, and the registers whose values are needed after it.
type LiveOuts = (usize, RegisterSet);

impl<I: Isa> Emission<'_, '_, I> {
    /// Notes that the address of the plan with this index is here.
    pub fn note_stack_map(&mut self, plan: u32) {
        self.stack_maps.push((plan, self.unit.here()));
    }

    /// Hands the function's records to the module.
    pub fn finish_stack_maps(&mut self, frame: &FrameDescription) {
        let calls = live_outs(self.function, self.allocation);
        let mut records = Vec::new();
        for (plan, label) in std::mem::take(&mut self.stack_maps) {
            let plan = &self.function.stack_maps[plan as usize];
            let (index, live) = calls[&plan.op];
            let operands = &self.allocation.locations[self.function.instructions[index].operands.range()];
            let locations = plan.places.iter().map(|&place| self.locate(frame, plan, place, operands)).collect();
            let live = if plan.kind == Kind::PatchPoint { live | frame.callee_saved } else { RegisterSet::EMPTY };
            let describe = |it: Physical| ((frame.dwarf_number)(it), frame.register_sizes[it.class() as usize]);
            let mut live_outs: Vec<_> = live.iter().map(describe).collect();
            live_outs.sort_unstable();
            records.push(Record { id: plan.id, address: self.unit.export(label), locations, live_outs });
        }
        let start = self.unit.equate(self.code[0].into());
        self.module_info.stack_maps.add(FunctionRecord {
            ordinal: self.module_info.ordinal(self.global),
            symbol: self.module_info.symbol(self.global),
            start: self.unit.export(start),
            stack_size: frame.stack_size,
            records,
        });
    }

    fn locate(
        &self,
        frame: &FrameDescription,
        plan: &Plan,
        place: Place,
        operands: &[Location],
    ) -> stack_map::Location {
        /// A float is described with the whole of its vector register, as LLVM does.
        const VECTOR_BYTES: u16 = 16;
        let (base, start) =
            if plan.kind == Kind::Statepoint { frame.slots_at_statepoints } else { frame.slots_elsewhere };
        let offset = |slot: Slot| start + self.function.frame.slots[slot].offset as i32;
        let (location, size) = match place {
            Place::Constant(value) => return stack_map::Location::Constant(value),
            Place::Address(slot) => return stack_map::Location::Direct { base, offset: offset(slot) },
            Place::Slot { slot, size } => (Location::Slot(slot), size),
            Place::Register { register, size } => (Location::Register(register), size),
            Place::Operand { index, size } => (operands[index], size),
        };
        match location {
            Location::Slot(slot) => stack_map::Location::Indirect { base, offset: offset(slot), size },
            Location::Register(register) => stack_map::Location::Register {
                register: (frame.dwarf_number)(register),
                size: if register.class() == Class::Float { VECTOR_BYTES } else { size },
            },
        }
    }
}

/// For the machine op of each plan. This is the usual backward data flow, on physical registers.
fn live_outs(function: &Function, allocation: &Allocation) -> FxHashMap<u32, LiveOuts> {
    let mut calls = function.stack_maps.iter().map(|plan| (plan.op, LiveOuts::default())).collect();
    let mut live_in = Table::<Block, RegisterSet>::filled(RegisterSet::EMPTY, function.blocks.len());
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for block in function.blocks.ids().rev() {
            let at_end = function.successors[block].iter().fold(RegisterSet::EMPTY, |set, &next| set | live_in[next]);
            let at_start = scan_block(function, allocation, block, at_end, &mut calls);
            has_changed |= std::mem::replace(&mut live_in[block], at_start) != at_start;
        }
    }
    calls
}

/// Goes from what is `live` at the block's end to what is live at its start.
fn scan_block(
    function: &Function,
    allocation: &Allocation,
    block: Block,
    mut live: RegisterSet,
    calls: &mut FxHashMap<u32, LiveOuts>,
) -> RegisterSet {
    let as_set =
        |location| if let Location::Register(register) = location { register.into() } else { RegisterSet::EMPTY };
    let instructions = function.blocks[block].instructions;
    let mut moves = allocation.moves_in(instructions).iter().rev().peekable();
    for index in instructions.range().rev() {
        let instruction = &function.instructions[index];
        if let Some(call) = calls.get_mut(&instruction.op) {
            *call = (index, live);
        }
        let (mut read, mut written) = (RegisterSet::EMPTY, instruction.clobbers);
        for (operand, &location) in
            function.operands(index).iter().zip(&allocation.locations[instruction.operands.range()])
        {
            *if operand.is_read() { &mut read } else { &mut written } |= as_set(location);
        }
        live = (live - written) | read;
        while let Some(copy) = moves.next_if(|copy| copy.before as usize == index) {
            live = (live - as_set(copy.to)) | as_set(copy.from);
        }
    }
    live
}
