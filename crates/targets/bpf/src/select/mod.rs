//! Instruction selection for BPF.
//!
//! An `i1` is 0 or 1. For any other narrow integer, [`Extensions`] knows what lies above it in its register.

mod arithmetic;
mod assembly;
mod call;
mod compare;
mod intrinsic;
mod memory;

use std::ops::{Deref, DerefMut};

use bezoar_codegen::call::{CallState, lower_entry, lower_return};
use bezoar_codegen::frame::Slot;

use bezoar_codegen::select::Selection;
use bezoar_codegen::{ModuleInfo, Offset};
use bezoar_ir::{Align, Body, Constant, ConstantKind, Global};
use bezoar_legalise::Legalised;

use self::prelude::*;
use crate::convention::BpfAbi;
use crate::cpu::Cpu;
use crate::extension::{Extensions, register_value};
use crate::machine_op::Needs;

pub type Selected = bezoar_codegen::pipeline::Selected<MachineOp, Needs>;

struct Selector<'a> {
    selection: Selection<'a, MachineOp>,
    cpu: Cpu,
    extensions: Extensions<'a>,
    calls: CallState,
}

pub fn run(module_info: &ModuleInfo, global: Global, body: &Body, signature: Legalised, cpu: Cpu) -> Result<Selected> {
    let extensions = Extensions::new(module_info.context, body, signature, cpu);
    let calls = CallState::new(module_info.context, &BpfAbi, global, signature)?;
    let mut selector = Selector { selection: Selection::new(module_info, body, true), cpu, extensions, calls };
    bezoar_codegen::select::run(&mut selector)?;
    let variables = body.insts(body.entry()).filter_map(|inst| Some((selector.slot(inst)?, inst))).collect();
    Ok(Selected { function: selector.selection.function, ops: selector.selection.ops, needs: Needs { variables } })
}

impl<'a> Select<'a> for Selector<'a> {
    type MachineOp = MachineOp;

    /// No program can see the bits of a stack address.
    const STACK_ALIGN: Align = Align::at_least(512);

    fn entry(&mut self) -> Result<()> {
        lower_entry(self);
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let operands = self.body.operands(inst);
        Ok(Some(match self.body.op(inst) {
            Op::Binary(op) => self.binary(inst, op),
            Op::Cast(op) => self.cast(inst, op),
            Op::Freeze if self.may_be_any_byte(operands[0]) => {
                let byte = self.register(operands[0]);
                self.lowest_bit(byte)
            }
            Op::Freeze => self.register(operands[0]),
            Op::ICmp(_) => self.comparison_value(inst),
            Op::Select => self.choose(operands[0], [operands[1], operands[2]]),
            Op::GetElementPtr { .. } => self.element_pointer(inst),
            Op::Load(_) => self.load(inst, MEMORY),
            Op::AtomicRmw { op, access } => return Ok(self.read_modify_write(inst, op, access)),
            Op::Call(..) | Op::CallBr(_) => return self.any_call(inst),
            _ => return self.statement(inst).map(|()| None),
        }))
    }

    fn jump(&mut self) {
        self.emit(MachineOp::Nothing, []);
    }

    fn after_call(&mut self, _: Inst, _: usize) -> Option<[Virtual; 2]> {
        None
    }

    fn materialise(&mut self, constant: Constant) -> Virtual {
        let (context, Offset { base, bytes }) = (self.context, Offset::of(self.context, constant));
        match context.constant_kind(base) {
            ConstantKind::Global(global)
                if context.globals[global].thread_local.is_none() && context.globals[global].address_space == 0 =>
            {
                let address = bezoar_asm::Expression::from(self.module_info.symbol(global)).plus(bytes);
                self.produce(MachineOp::Plain(Instruction::new(LOAD_WIDE, OPERAND, 0).to(address)))
            }
            ConstantKind::Int(_) => self.number(register_value(context, constant.into(), self.cpu).unwrap_or(0)),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => self.number(bytes),
            _ => {
                self.refuse(
                    "BPF has no addresses of labels, of thread-local variables, or in other address spaces".into(),
                );
                self.number(0)
            }
        }
    }

    fn slot_address(&mut self, slot: Slot) -> Virtual {
        self.produce(MachineOp::SlotAddress(slot, 0))
    }
}

impl Selector<'_> {
    fn statement(&mut self, inst: Inst) -> Result<()> {
        let operands = self.body.operands(inst);
        match self.body.op(inst) {
            Op::Store(access) => self.store(operands[0], operands[1], access),
            Op::CmpXchg { .. } => self.compare_exchange(inst),
            Op::Fence { scope: bezoar_ir::SyncScope::SINGLE_THREAD, .. } => {}
            Op::CondBr => self.branch(inst),
            Op::Ret => lower_return(self, inst)?,
            Op::Unreachable => self.emit(MachineOp::Plain(Instruction::new(JUMP | EXIT, 0, 0)), []),
            Op::Alloca { .. } => {
                return Err(Error::unsupported("BPF has no stack of a variable size")
                    .with_help("give the array a constant bound"));
            }
            op => return Err(Error::unsupported(format!("`{}` is not supported on BPF", op.keyword()))),
        }
        Ok(())
    }

    fn emit(&mut self, machine_op: MachineOp, operands: impl IntoIterator<Item = Operand>) {
        operands.into_iter().for_each(|operand| self.operand(operand));
        self.push(machine_op, RegisterSet::EMPTY);
    }

    /// An instruction whose only operand is its result.
    fn produce(&mut self, machine_op: MachineOp) -> Virtual {
        let result = self.temporary(Class::Integer);
        self.emit(machine_op, [write(result)]);
        result
    }

    /// An instruction that changes its first operand, which is also its second.
    fn update(&mut self, machine_op: MachineOp, value: Virtual, others: impl IntoIterator<Item = Virtual>) -> Virtual {
        let result = self.temporary(Class::Integer);
        self.emit(
            machine_op,
            [read(value), Operand::write(result, Constraint::Tied(0))].into_iter().chain(others.into_iter().map(read)),
        );
        result
    }

    fn number(&mut self, number: i64) -> Virtual {
        let opcode = match i32::try_from(number) {
            Ok(_) => ALU64 | MOVE,
            Err(_) if self.cpu.alu32 && u32::try_from(number).is_ok() => ALU32 | MOVE,
            Err(_) => LOAD_WIDE,
        };
        self.produce(MachineOp::Plain(Instruction::with_immediate(opcode, OPERAND, number)))
    }

    fn width(&self, value: Value) -> u32 {
        crate::extension::width(self.type_of(value))
    }
}

impl<'a> Deref for Selector<'a> {
    type Target = Selection<'a, MachineOp>;

    fn deref(&self) -> &Self::Target {
        &self.selection
    }
}

impl DerefMut for Selector<'_> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.selection
    }
}

/// What every part of the selector names.
mod prelude {
    pub(super) use bezoar_codegen::machine::{Constraint, Operand, Virtual};
    pub(super) use bezoar_codegen::registers::{Class, Physical, RegisterSet};
    pub(super) use bezoar_codegen::select::Select;
    pub(super) use bezoar_ir::{BinaryOp, CastOp, Error, Inst, Op, Result, Type, Value};

    pub(super) use super::Selector;
    pub(super) use crate::asm::*;
    pub(super) use crate::machine_op::{MachineOp, OPERAND};

    /// The right-hand side of an instruction.
    #[derive(Clone, Copy)]
    pub(super) enum Source {
        Register(Virtual),
        Immediate(i32),
    }

    impl Source {
        /// `index` is the operand that a register will be.
        pub fn instruction(self, opcode: u8, destination: u8, index: u8) -> Instruction {
            match self {
                Self::Register(_) => Instruction::new(opcode | FROM_REGISTER, destination, OPERAND + index),
                Self::Immediate(number) => Instruction::with_immediate(opcode, destination, number.into()),
            }
        }

        pub fn register(self) -> Option<Virtual> {
            if let Self::Register(register) = self { Some(register) } else { None }
        }
    }

    pub(super) fn read(register: Virtual) -> Operand {
        Operand::read(register, Constraint::Register)
    }

    pub(super) fn write(register: Virtual) -> Operand {
        Operand::write(register, Constraint::Register)
    }

    pub(super) fn fixed(number: u8) -> Constraint {
        Constraint::Fixed(Physical::new(Class::Integer, number))
    }
}
