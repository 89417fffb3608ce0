//! Emission for BPF: machine operations and their allocated operands become instructions.

mod assembly;
mod frame;

use std::ops::{Deref, DerefMut};

use bezoar_asm::{Label, Symbol};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::debug_info::DebugInfo;
use bezoar_codegen::emit::{Emission, Emit};
use bezoar_codegen::frame::Slot;

use bezoar_codegen::machine::Block;
use bezoar_ir::{Global, IntPredicate, Result};

pub use self::frame::Layout;
use crate::asm::*;
use crate::cpu::Cpu;
use crate::machine_op::{MachineOp, OPERAND, at_level, with_predicate};

/// In a function of at most this many machine instructions, every jump's distance fits in its offset.
const MAX_NEAR_INSTRUCTIONS: usize = 10_000;

struct Emitter<'a, 'u, const BIG_ENDIAN: bool> {
    emission: Emission<'a, 'u, Bpf<BIG_ENDIAN>>,
    ops: &'a [MachineOp],
    cpu: Cpu,
    layout: Layout,
    is_naked: bool,
    start: Option<Symbol>,
    relocations: Vec<(Symbol, Global)>,
    /// A register and the constant that it was given in that block, if only stores have come since.
    last_constant: Option<(Block, u8, i64)>,
}

/// The function's start, the instructions that the loader changes, and the trace.
type Emitted = (Symbol, Vec<(Symbol, Global)>, Option<DebugInfo>);

pub fn run<'a, const BIG_ENDIAN: bool>(
    emission: Emission<'a, '_, Bpf<BIG_ENDIAN>>,
    ops: &'a [MachineOp],
    cpu: Cpu,
    layout: Layout,
    is_naked: bool,
) -> Result<Emitted> {
    let (start, relocations, last_constant) = Default::default();
    let mut emitter = Emitter { emission, ops, cpu, layout, is_naked, start, relocations, last_constant };
    let trace = bezoar_codegen::emit::run(&mut emitter)?;
    Ok((emitter.start.expect("the prologue has come"), emitter.relocations, trace))
}

fn number(location: Location) -> u8 {
    if let Location::Register(register) = location { register.number() } else { FRAME_POINTER }
}

fn allocated(instruction: Instruction, locations: &[Location]) -> Instruction {
    let register = |field: u8| field.checked_sub(OPERAND).map_or(field, |index| number(locations[usize::from(index)]));
    Instruction { destination: register(instruction.destination), source: register(instruction.source), ..instruction }
}

impl<'a, 'u: 'a, const BIG_ENDIAN: bool> Emit<'a, 'u> for Emitter<'a, 'u, BIG_ENDIAN> {
    type Isa = Bpf<BIG_ENDIAN>;

    const CODE_ALIGN: u64 = 8;
    const FAVOURS_SIZE: bool = true;

    fn has_frame_information(&self) -> bool {
        false
    }

    fn prologue(&mut self) {
        self.start = Some(self.export_here());
    }

    fn slot_offset(&self, slot: Slot) -> i32 {
        self.function.frame.slots[slot].offset as i32 - self.layout.depth as i32
    }

    fn instruction(&mut self, index: usize, locations: &[Location]) -> Result<()> {
        match self.ops[index] {
            MachineOp::Nothing => {}
            MachineOp::Plain(exit) if exit.opcode == JUMP | EXIT && locations.is_empty() => self.end_unreachably(exit),
            MachineOp::Plain(set) if set.opcode == ALU64 | MOVE => self.put_constant(allocated(set, locations)),
            MachineOp::Plain(instruction) => self.put(allocated(instruction, locations)),
            MachineOp::InSlot(instruction, slot) => self.put(Instruction {
                offset: instruction.offset + self.slot_offset(slot) as i16,
                ..allocated(instruction, locations)
            }),
            MachineOp::Relocated(instruction, global) => {
                let here = self.export_here();
                self.relocations.push((here, global));
                self.put(allocated(instruction, locations));
            }
            MachineOp::SlotAddress(slot, offset) => {
                self.put(Instruction::new(ALU64 | MOVE | FROM_REGISTER, number(locations[0]), FRAME_POINTER));
                self.put(Instruction::with_immediate(
                    ALU64 | ADD,
                    number(locations[0]),
                    offset + i64::from(self.slot_offset(slot)),
                ));
            }
            MachineOp::MoveUnless(instructions) => {
                instructions.into_iter().for_each(|it| self.put(allocated(it, locations)))
            }
            MachineOp::Branch { test, targets } => self.branch(allocated(test, locations), targets),
            MachineOp::Assembly(ref statement) => self.assembly(statement, locations)?,
        }
        Ok(())
    }

    fn copy(&mut self, from: Location, to: Location) {
        let (opcode, offset) = match (from, to) {
            (Location::Slot(slot), _) => (LOAD_REGISTER | MEMORY | size_code(64), self.slot_offset(slot)),
            (_, Location::Slot(slot)) => (STORE_REGISTER | MEMORY | size_code(64), self.slot_offset(slot)),
            _ => (ALU64 | MOVE | FROM_REGISTER, 0),
        };
        self.put(Instruction { offset: offset as i16, ..Instruction::new(opcode, number(to), number(from)) });
    }

    fn jump(&mut self, target: Label) {
        self.put(Instruction::new(if self.is_far() { JUMP32 } else { JUMP } | ALWAYS, 0, 0).to(target));
    }

    fn tables(&mut self) -> Result<()> {
        Ok(())
    }
}

impl<const BIG_ENDIAN: bool> Emitter<'_, '_, BIG_ENDIAN> {
    fn put(&mut self, instruction: Instruction) {
        let is_store = instruction.opcode & !size_code(64) == STORE_REGISTER | MEMORY;
        if !is_store {
            self.last_constant = None;
        }
        self.unit.instruction(&instruction);
    }

    /// Before v4 each store of a constant asks for it anew, as in an expanded `memset`.
    fn put_constant(&mut self, set: Instruction) {
        let constant = Some((self.block, set.destination, set.immediate));
        if self.last_constant != constant {
            self.put(set);
            self.last_constant = constant;
        }
    }

    fn export_here(&mut self) -> Symbol {
        let label = self.unit.here();
        self.unit.export(label)
    }

    fn is_far(&self) -> bool {
        self.cpu.version >= 4 && self.function.instructions.len() > MAX_NEAR_INSTRUCTIONS
    }

    /// The verifier may not see that control never gets here, and wants every path to end well.
    fn end_unreachably(&mut self, exit: Instruction) {
        if !self.is_naked {
            self.put(Instruction::new(ALU64 | MOVE, 0, 0));
            self.put(exit);
        }
    }

    fn branch(&mut self, test: Instruction, [if_true, if_false]: [Block; 2]) {
        let mut ways = [(test, if_true, if_false), (with_predicate(test, IntPredicate::negated), if_false, if_true)];
        if self.falls_into(if_true) {
            ways.reverse();
        }
        let usable = ways.into_iter().find_map(|(test, taken, other)| Some((at_level(test, self.cpu)?, taken, other)));
        let (test, taken, other) = usable.expect("each level has a test or its negation");
        if self.is_far() {
            self.put(Instruction { offset: 1, ..with_predicate(test, IntPredicate::negated) });
            self.jump(self.label(taken));
        } else {
            self.put(test.to(self.label(taken)));
        }
        self.continue_in(other);
    }
}

impl<'a, 'u, const BIG_ENDIAN: bool> Deref for Emitter<'a, 'u, BIG_ENDIAN> {
    type Target = Emission<'a, 'u, Bpf<BIG_ENDIAN>>;

    fn deref(&self) -> &Self::Target {
        &self.emission
    }
}

impl<const BIG_ENDIAN: bool> DerefMut for Emitter<'_, '_, BIG_ENDIAN> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.emission
    }
}
