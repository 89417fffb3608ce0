//! The instructions for calls, entries and returns, which [`bezoar_codegen::call`] puts together.

use bezoar_codegen::call::{Area, Binding, CallLowering, CallSite, CallState, MachineCall, StackAddress, lower_call};
use bezoar_codegen::inline_asm::assembly;
use bezoar_ir::{Call, ConstantKind, TailKind};

use super::prelude::*;
use crate::convention::{ARGUMENT_REGISTERS, BpfAbi};
use crate::machine_op::{Address, Base};

impl Selector<'_> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let call = self.body.as_call(self.context, inst).expect("the instruction is a call");
        if let Some(intrinsic) = call.intrinsic(self.context) {
            return self.intrinsic(inst, intrinsic, call);
        }
        if assembly(self.context, call.callee).is_some() {
            self.assembly(inst)?;
        } else if matches!(self.body.op(inst), Op::Call(_, TailKind::MustTail)) {
            let error = Error::unsupported("BPF cannot jump to a function");
            return Err(error.with_help("use the helper `bpf_tail_call`"));
        } else {
            lower_call(self, inst, call)?;
        }
        Ok(None)
    }

    /// The instruction that calls a helper, one of the kernel's functions or one of our own.
    fn callee(&self, call: Call<'_>) -> Result<Instruction> {
        let global = call.callee.as_global();
        if call.arguments.len() > ARGUMENT_REGISTERS
            && global.is_none_or(|global| self.context.globals[global].is_declaration())
        {
            return Err(Error::unsupported(format!(
                "a function outside the module takes at most {ARGUMENT_REGISTERS} words of arguments"
            )));
        }
        let helper = match self.definition(call.callee) {
            Some((cast, Op::Cast(CastOp::IntToPtr))) => self.context.as_i64(self.body.operands(cast)[0]),
            _ => call.callee.as_constant().and_then(|constant| match self.context.constant_kind(constant) {
                ConstantKind::Expression(_) => self.module_info.address(constant).ok()?.constant(),
                _ => None,
            }),
        };
        match (global, helper.filter(|&number| i32::try_from(number).is_ok())) {
            (Some(global), _) => Ok(Instruction::new(JUMP | CALL, 0, 1).to(self.module_info.symbol(global))),
            (_, Some(number)) => Ok(Instruction::with_immediate(JUMP | CALL, 0, number)),
            _ => Err(Error::unsupported("BPF has no calls through a pointer")
                .with_help("if this calls a helper, optimise the module with `opt -O2` first")),
        }
    }
}

impl<'a> CallLowering<'a> for Selector<'a> {
    type Abi = BpfAbi;

    fn abi(&self) -> BpfAbi {
        BpfAbi
    }

    fn call_state(&mut self) -> &mut CallState {
        &mut self.calls
    }

    fn extend_argument(&mut self, value: Value, is_signed: bool) -> Virtual {
        let source = self.extended_source(value, is_signed, false);
        self.in_register(source, false)
    }

    fn mask_bool(&mut self, value: Virtual) -> Virtual {
        self.lowest_bit(value)
    }

    fn load_argument(&mut self, _: Type, from: StackAddress) -> Virtual {
        self.load_from(from.into(), None, Instruction::new(LOAD_REGISTER | MEMORY | size_code(64), 0, 0))
    }

    fn store_argument(&mut self, value: Virtual, _: Type, to: StackAddress) {
        self.store_to(to.into(), None, Instruction::new(STORE_REGISTER | MEMORY | size_code(64), 0, 0), value);
    }

    fn call_instruction(&mut self, site: &CallSite<'a>, _: &[Binding]) -> Result<MachineCall<MachineOp>> {
        Ok(MachineOp::Plain(self.callee(site.call)?).into())
    }

    fn emit_entry(&mut self) {
        self.emit(MachineOp::Nothing, []);
    }

    /// A function without a result still sets one, as the verifier objects to a stack address that was left there.
    fn emit_return(&mut self, results: &[Binding]) {
        let value = results.first().map_or_else(|| self.number(0), |&(value, _)| value);
        self.emit(MachineOp::Plain(Instruction::new(JUMP | EXIT, 0, 0)), [Operand::read(value, fixed(0))]);
    }

    fn trusts_result_extension(&self, call: &Call<'_>) -> bool {
        crate::extension::is_own_function(self.context, call.callee)
    }
}

impl From<StackAddress> for Address {
    fn from(address: StackAddress) -> Self {
        let base = match address.area {
            Area::Slot(slot) => Base::Slot(slot),
            Area::Register(register) => Base::Register(register),
            Area::Incoming | Area::Outgoing => unreachable!("a register points to the stack arguments"),
        };
        // A caller with more arguments is refused for the size of its frame.
        Self { base, offset: address.offset.min(512) as i16 }
    }
}
