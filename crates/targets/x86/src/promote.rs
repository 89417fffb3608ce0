//! Promotes the busiest stack slots of unoptimised code to registers, for the whole function.
//!
//! This runs on machine code, between selection and register allocation. Most x86 instructions take a register wherever
//! they take memory, so it only swaps one operand for another.

use crate::asm::Mnemonic;
use bezoar_codegen::frame::{Slot, SlotKind};
use bezoar_codegen::frequency;
use bezoar_codegen::machine::{Constraint, Function};
use bezoar_codegen::registers::{Physical, RegisterFile, RegisterSet};
use bezoar_ir::{Body, Op, Table};

use crate::machine_op::{Base, Form, MachineOp, Plain};
use crate::registers::{R8, R9, R10, R12, R13, R14, R15, RBP, RBX, named};

/// The first are free in a function that calls nothing. The registers that are not listed are enough for the allocator.
const CANDIDATES: [Physical; 9] = [R10, R9, R8, RBX, RBP, R12, R13, R14, R15];
/// A variable has to be accessed more often than this, to pay for saving and restoring a register.
const LEAST_GAIN: f32 = 3.5;

/// Returns the registers that it has taken.
pub fn run(body: &Body, function: &Function, ops: &mut [MachineOp], file: &RegisterFile) -> RegisterSet {
    // A second return would find the registers as they were at the first.
    if function.returns_twice {
        return RegisterSet::EMPTY;
    }
    // A runtime looks for values in their slots.
    if !function.stack_maps.is_empty() {
        return RegisterSet::EMPTY;
    }
    let Some((gains, claimed)) = weigh_slots(body, function, ops) else { return RegisterSet::EMPTY };
    let mut chosen: Vec<Slot> = gains.ids().filter(|&slot| gains[slot] > 0.0).collect();
    chosen.sort_by(|&left, &right| gains[right].total_cmp(&gains[left]));
    let mut assignment = Table::<Slot, Option<Physical>>::filled(None, gains.len());
    let mut taken = RegisterSet::EMPTY;
    let spare = CANDIDATES.into_iter().filter(|&register| (file.allocatable - claimed).contains(register));
    let pays = |&(slot, register): &(Slot, Physical)| gains[slot] > LEAST_GAIN || !file.preserved.contains(register);
    for (slot, register) in chosen.into_iter().zip(spare).filter(pays) {
        assignment[slot] = Some(register);
        taken |= register;
    }
    if taken.is_empty() {
        return taken;
    }
    for machine_op in ops {
        if let MachineOp::Plain(plain) = machine_op
            && let Base::Slot(slot) = plain.address.base
            && let Some(register) = assignment[slot]
        {
            let in_register =
                |form| if let Form::Memory(size) = form { Form::Register(named(register, size)) } else { form };
            plain.forms = plain.forms.map(in_register);
        }
    }
    taken
}

/// What a register would save for each slot, and the registers that instructions name. `None` with inline assembly.
fn weigh_slots(body: &Body, function: &Function, ops: &[MachineOp]) -> Option<(Table<Slot, f32>, RegisterSet)> {
    let (slots, frequencies) = (&function.frame.slots, frequency::from_loop_depth(function));
    let (mut gains, mut claimed) = (Table::filled(0.0, slots.len()), RegisterSet::EMPTY);
    for (block, data) in function.blocks.iter() {
        let frequency = frequencies[block];
        for instruction in &function.instructions[data.instructions.range()] {
            claimed |= instruction.clobbers;
            match &ops[instruction.op as usize] {
                MachineOp::Assembly(_) => return None,
                MachineOp::Plain(plain) if let Base::Slot(slot) = plain.address.base => {
                    let is_ordered = |inst| matches!(body.op(inst), Op::Load(it) | Op::Store(it) if !it.is_plain());
                    let fits = slots[slot].kind == SlotKind::Variable
                        && takes_register(plain, slots[slot].size)
                        && !instruction.origin.is_some_and(is_ordered);
                    gains[slot] += if fits { frequency } else { f32::NEG_INFINITY };
                }
                _ => {}
            }
        }
    }
    for operand in &function.operands {
        if let Constraint::Fixed(register) = operand.constraint {
            claimed |= register;
        }
    }
    Some((gains, claimed))
}

/// Whether the instruction does the same with a register as with its slot of `bytes`.
fn takes_register(plain: &Plain, bytes: u64) -> bool {
    use Mnemonic::*;
    // Writing a part of a register may clear the rest.
    let fits = match plain.forms {
        [Form::Memory(size), ..] => u64::from(size.bytes()) == bytes,
        [_, Form::Memory(size), ..] => u64::from(size.bytes()) <= bytes,
        _ => false,
    };
    fits && matches!(plain.mnemonic, Mov | Movzx | Movsx | Movsxd | Add | Sub | And | Or | Xor | Cmp | Test | Imul)
        && (plain.prefix, plain.address.index, plain.address.displacement) == (None, None, 0)
}
