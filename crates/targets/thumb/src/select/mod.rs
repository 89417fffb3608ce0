//! Instruction selection for Thumb-2.
//!
//! An integer narrower than its register has garbage above it, except that an `i1` is 0 or 1.

mod arithmetic;
mod assembly;
mod atomic;
mod call;
mod code;
mod compare;
mod constant;
mod exceptions;
mod float;
mod intrinsic;
mod memory;
mod wide;

use std::ops::{Deref, DerefMut};

pub use arithmetic::addition;

use bezoar_codegen::ModuleInfo;
use bezoar_codegen::call::{CallState, after_call, lower_entry, lower_return};
use bezoar_codegen::frame::Slot;
use bezoar_codegen::select::Selection;
use bezoar_codegen::select::wants_frame_pointer;
use bezoar_ir::{Align, Body, Constant, Global};
use bezoar_legalise::Legalised;
pub use constant::steps;

use self::prelude::*;
use crate::cpu::Cpu;
use crate::machine_op::Needs;

pub type Selected = bezoar_codegen::pipeline::Selected<MachineOp, Needs>;

struct Selector<'a> {
    selection: Selection<'a, MachineOp>,
    cpu: Cpu,
    global: Global,
    signature: Legalised,
    calls: CallState,
    needs: Needs,
    has_calls: bool,
}

pub fn run(
    module_info: &ModuleInfo,
    global: Global,
    body: &Body,
    signature: Legalised,
    cpu: Cpu,
    optimise: bool,
) -> Result<Selected> {
    let calls = CallState::new(module_info.context, &cpu, global, signature)?;
    let attributes = module_info.context.function_attributes(signature.attributes);
    let selection = Selection::new(module_info, body, optimise);
    let mut selector = Selector { selection, cpu, global, signature, calls, needs: Needs::default(), has_calls: false };
    bezoar_codegen::select::run(&mut selector)?;
    code::protect_aliased_inputs(&mut selector.function);
    let Selector { selection, mut needs, has_calls, .. } = selector;
    needs.frame_pointer |=
        needs.moves_stack || wants_frame_pointer(attributes, has_calls).unwrap_or(cpu.platform.is_apple && has_calls);
    Ok(Selected { function: selection.function, ops: selection.ops, needs })
}

impl<'a> Select<'a> for Selector<'a> {
    type MachineOp = MachineOp;

    const STACK_ALIGN: Align = Align::at_least(8);

    fn entry(&mut self) -> Result<()> {
        lower_entry(self);
        Ok(())
    }

    fn instruction(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let (ty, operands) = (self.body[inst].ty, self.body.operands(inst));
        Ok(Some(match self.body.op(inst) {
            Op::Load(access) => self.load_instruction(inst, access, false),
            Op::GetElementPtr { .. } => self.element_pointer(inst),
            Op::Binary(op) if op.is_float() => self.float_binary(op, operands[0], operands[1]),
            Op::Binary(op) => self.integer_binary(inst, op),
            Op::FNeg => self.float_operation([Form::NegateSingle, Form::NegateDouble], operands[0]),
            Op::Cast(op) if ty.is_float() || self.type_of(operands[0]).is_float() => self.convert(op, operands[0], ty),
            Op::Cast(op) => self.cast(op, operands[0], ty),
            Op::ICmp(_) | Op::FCmp(_) => self.truth_value(inst),
            Op::Select => self.choose(inst),
            Op::Freeze if self.may_be_any_byte(operands[0]) => self.cast(bezoar_ir::CastOp::Trunc, operands[0], ty),
            Op::Freeze => self.register(operands[0]),
            Op::Alloca { allocated, align, .. } => self.alloca(inst, allocated, align),
            Op::AtomicRmw { op, access } => self.read_modify_write(inst, op, access),
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) => return self.any_call(inst),
            _ => return self.statement(inst).map(|()| None),
        }))
    }

    fn jump(&mut self) {
        self.emit(Code::default());
    }

    fn after_call(&mut self, call: Inst, index: usize) -> Option<[Virtual; 2]> {
        after_call(self, call, index)
    }

    fn materialise(&mut self, constant: Constant) -> Virtual {
        self.constant(constant)
    }

    fn slot_address(&mut self, slot: Slot) -> Virtual {
        self.address_value(Base::Slot(slot).into())
    }
}

impl Selector<'_> {
    fn statement(&mut self, inst: Inst) -> Result<()> {
        let operands = self.body.operands(inst);
        match self.body.op(inst) {
            Op::Store(access) => self.store_instruction(operands[0], operands[1], access),
            Op::CmpXchg { access, failure, .. } => self.compare_exchange(inst, access, failure),
            Op::Fence { ordering, scope } => self.barrier(scope, ordering >= bezoar_ir::Ordering::Acquire),
            Op::CondBr => self.branch(inst),
            Op::Switch => self.jump_table(inst),
            Op::IndirectBr => {
                let target = self.register(operands[0]);
                self.put(Form::Move, [Is(crate::asm::PC), Read(target)]);
            }
            Op::Ret => lower_return(self, inst)?,
            Op::Resume => self.resume(operands[0]),
            // After a call this also keeps the return address inside the function.
            Op::Unreachable => self.trap(),
            op => return Err(Error::unsupported(format!("`{}` is not supported on ARM", op.keyword()))),
        }
        Ok(())
    }

    fn trap(&mut self) {
        self.put(Form::Undefined, [Is(254)]);
    }

    fn width(&self, value: Value) -> u32 {
        self.type_of(value).int_width().unwrap_or(32)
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
    pub(super) use crate::asm::{Condition, Flags, Form, Instruction, Shift};
    pub(super) use bezoar_codegen::machine::{Constraint, Operand, Virtual};
    pub(super) use bezoar_codegen::registers::{Class, RegisterSet};
    pub(super) use bezoar_codegen::select::Select;
    pub(super) use bezoar_ir::{BinaryOp, CastOp, Error, Inst, Op, Result, Type, Value};

    pub(super) use super::Selector;
    pub(super) use super::code::Argument::{self, *};
    pub(super) use super::code::Code;
    pub(super) use crate::machine_op::{Address, Base, MachineOp, SymbolicAddress};
}
