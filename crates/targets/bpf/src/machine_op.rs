//! What selection leaves for emission: the BPF part of each machine instruction, and the function's needs.

use bezoar_codegen::frame::Slot;
use bezoar_codegen::inline_asm::Statement;
use bezoar_codegen::machine::{Block, Virtual};
use bezoar_ir::{Global, Inst, IntPredicate};

use crate::asm::{CONDITIONS, FRAME_POINTER, FROM_REGISTER, Instruction};
use crate::cpu::Cpu;

/// In a machine operation, the register with this number is the instruction's first operand, and so on.
pub const OPERAND: u8 = 16;

pub enum MachineOp {
    Nothing,
    Plain(Instruction),
    /// With the slot's offset added to its own.
    InSlot(Instruction, Slot),
    /// With a number that the loader replaces, as the global says.
    Relocated(Instruction, Global),
    SlotAddress(Slot, i64),
    /// A conditional jump over one move.
    MoveUnless([Instruction; 2]),
    Branch {
        test: Instruction,
        targets: [Block; 2],
    },
    Assembly(Box<Statement<Address>>),
}

/// What a function needs besides its instructions and slots.
pub struct Needs {
    /// The slot of each `alloca`.
    pub variables: Vec<(Slot, Inst)>,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Base,
    pub offset: i16,
}

#[derive(Clone, Copy)]
pub enum Base {
    Register(Virtual),
    Slot(Slot),
}

impl Address {
    pub fn register(self) -> Option<Virtual> {
        if let Base::Register(register) = self.base { Some(register) } else { None }
    }

    /// The number of its register, given the operand that it would be.
    pub fn number(self, index: u8) -> u8 {
        self.register().map_or(FRAME_POINTER, |_| OPERAND + index)
    }

    pub fn machine_op(self, instruction: Instruction, relocation: Option<Global>) -> MachineOp {
        let instruction = Instruction { offset: self.offset, ..instruction };
        match (self.base, relocation) {
            (Base::Slot(slot), _) => MachineOp::InSlot(instruction, slot),
            (_, Some(global)) => MachineOp::Relocated(instruction, global),
            _ => MachineOp::Plain(instruction),
        }
    }
}

pub fn with_predicate(jump: Instruction, change: fn(IntPredicate) -> IntPredicate) -> Instruction {
    let predicate =
        IntPredicate::ALL.iter().find(|&&it| CONDITIONS[it as usize].1 == jump.operation()).expect("the jump compares");
    Instruction { opcode: jump.opcode & 0xf | CONDITIONS[change(*predicate) as usize].1, ..jump }
}

/// The jump in a form that the processor has: the first knows only "greater".
pub fn at_level(jump: Instruction, cpu: Cpu) -> Option<Instruction> {
    if cpu.version >= 2 || jump.operation() < 0xa0 {
        return Some(jump);
    }
    let swapped = Instruction {
        destination: jump.source,
        source: jump.destination,
        ..with_predicate(jump, IntPredicate::swapped)
    };
    (jump.opcode & FROM_REGISTER != 0).then_some(swapped)
}
