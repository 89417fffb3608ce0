//! The instructions for calls, entries and returns, which [`bezoar_codegen::call`] puts together.

use bezoar_codegen::call::{
    Abi, Area, Binding, Bindings, CallKind, CallLowering, CallSite, CallState, MachineCall, StackAddress, lower_call,
    lower_library_call,
};
use bezoar_codegen::frame::SlotKind;
use bezoar_codegen::inline_asm::assembly;
use bezoar_ir::{Attributes, Linkage};
use smallvec::{SmallVec, smallvec};

use super::prelude::*;
use crate::cpu::Cpu;
use crate::registers::{ALL, PLATFORM};

impl Selector<'_> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let call = self.body.as_call(self.context, inst).expect("the instruction is a call");
        let is_invoke = matches!(self.body.op(inst), Op::Invoke(_));
        match (call.intrinsic(self.context), assembly(self.context, call.callee)) {
            (None, None) => lower_call(self, inst, call)?,
            _ if is_invoke => return Err(Error::unsupported("this cannot be invoked on ARM")),
            (Some(intrinsic), _) => return self.intrinsic(inst, intrinsic, call),
            (_, Some(_)) => self.assembly(inst)?,
        }
        Ok(None)
    }

    /// Calls a C function that takes words, and gives one or nothing.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[Virtual]) -> Virtual {
        self.has_calls = true;
        let op = MachineOp::Call(Some(self.module_info.library_symbol(name)), CallKind::Plain);
        lower_library_call(self, MachineCall { op, also_clobbers: self.platform_scratch() }, arguments)
    }

    /// What any function may change on this platform, whatever its convention.
    fn platform_scratch(&self) -> RegisterSet {
        if self.cpu.platform.is_apple { PLATFORM.into() } else { RegisterSet::EMPTY }
    }

    fn copy_block(&mut self, to: Address, from: Address, size: u32) {
        let arguments = [self.address_value(to), self.address_value(from), self.number(size)];
        self.call_library("memcpy", &arguments);
    }

    /// Where the variadic arguments start.
    pub(super) fn variadic_arguments(&mut self) -> Address {
        let named = &self.calls.parameters;
        let free = self.calls.convention.arguments.integer.len() - named.used_count(Class::Integer);
        self.needs.pushes_arguments |= free > 0;
        Address::from(Base::Incoming).plus(named.stack_size as i32 - 4 * free as i32)
    }
}

impl<'a> CallLowering<'a> for Selector<'a> {
    type Abi = Cpu;

    fn abi(&self) -> Cpu {
        self.cpu
    }

    fn call_state(&mut self) -> &mut CallState {
        &mut self.calls
    }

    fn extend_argument(&mut self, value: Value, is_signed: bool) -> Virtual {
        self.extended(value, is_signed)
    }

    fn mask_bool(&mut self, value: Virtual) -> Virtual {
        self.produce(Form::AndImmediate, [Read(value), Is(1)])
    }

    fn load_argument(&mut self, ty: Type, from: StackAddress) -> Virtual {
        self.load(if ty.is_float() { ty } else { Type::I32 }, from.into())
    }

    fn store_argument(&mut self, value: Virtual, ty: Type, to: StackAddress) {
        self.store(value, if ty.is_float() { ty } else { Type::I32 }, to.into());
    }

    fn call_instruction(&mut self, site: &CallSite<'a>, _: &[Binding]) -> Result<MachineCall<MachineOp>> {
        if site.kind != CallKind::Tail {
            self.has_calls = true;
            self.needs.outgoing = self.needs.outgoing.max(site.assignment.stack_size as u32);
        }
        let global = site.call.callee.as_global().filter(|&it| self.context.globals[it].thread_local.is_none());
        let symbol = global.map(|it| self.module_info.nearby_symbol(it).unwrap_or_else(|| self.module_info.symbol(it)));
        if symbol.is_none() {
            let address = self.register(site.call.callee);
            self.operand(Operand::read(address, Constraint::Register));
        }
        let lands_by_longjmp = if site.kind == CallKind::Invoke { self.number_invoke(site.inst)? } else { false };
        let also_clobbers = if lands_by_longjmp { ALL } else { self.platform_scratch() };
        Ok(MachineCall { op: MachineOp::Call(symbol, site.kind), also_clobbers })
    }

    fn emit_entry(&mut self) {
        self.emit(Code::default());
    }

    fn emit_return(&mut self, results: &[Binding]) {
        self.read_bindings(results);
        self.push(MachineOp::Return, RegisterSet::EMPTY);
    }

    /// A linker turns a call of a missing weak function into a no-op, and a jump would then fall through.
    fn forbids_tail_call(&self, site: &CallSite<'a>) -> bool {
        site.call.callee.as_global().is_some_and(|callee| self.context.globals[callee].linkage == Linkage::ExternWeak)
    }

    fn pass_by_value(&mut self, pointer: Value, to: StackAddress, size: u32, bindings: &mut Bindings) {
        let from = self.address(pointer, false);
        let in_registers = (-to.offset).max(0);
        if size as i32 > in_registers {
            self.copy_block(Address::from(to).plus(in_registers), from.plus(in_registers), size - in_registers as u32);
        }
        for distance in (0..size as i32).step_by(4) {
            let Some(register) = Cpu::BASE.register_at(to.offset + distance) else { break };
            bindings.push((self.load_word(from.plus(distance)), register));
        }
    }

    /// What asks for more alignment than a caller gives is copied once more.
    fn receive_by_value(&mut self, from: StackAddress, size: u32, attributes: &Attributes) -> Virtual {
        self.needs.pushes_arguments |= from.offset < 0;
        let given = self.calls.convention.max_align.min(Self::STACK_ALIGN);
        let Some(align) = attributes.align().filter(|&align| align > given) else {
            return self.address_value(from.into());
        };
        let slack = align.bytes() - 1;
        let slot = self.function.frame.new_slot(u64::from(size) + slack, Self::STACK_ALIGN, SlotKind::Array);
        let end = self.address_value(Address::from(Base::Slot(slot)).plus(slack as i32));
        let copy = self.round_down(end, align);
        self.copy_block(copy.into(), from.into(), size);
        copy
    }

    fn copy_arguments(&mut self, to: StackAddress, from: StackAddress, size: u32) {
        self.copy_block(to.into(), from.into(), size);
    }

    fn float_to_words(&mut self, value: Virtual, ty: Type) -> SmallVec<[Virtual; 2]> {
        if ty == Type::DOUBLE {
            return self.words_of_double(value).into();
        }
        smallvec![self.produce(Form::SingleToWord, [Read(value)])]
    }

    fn words_to_float(&mut self, words: &[Virtual]) -> Virtual {
        match *words {
            [low, high] => self.produce(Form::WordsToDouble, [Read(low), Read(high)]),
            _ => self.produce(Form::WordToSingle, [Read(words[0])]),
        }
    }

    fn pack_floats(&mut self, lower: Virtual, upper: Virtual) -> Virtual {
        let both = self.temporary(Class::Float);
        let mut code = Code::default();
        code.field(Update(both, lower));
        code.put(Form::MoveSingle, [Upper(both), Read(upper)]);
        self.emit(code);
        both
    }

    fn upper_float(&mut self, both: Virtual) -> Virtual {
        self.produce(Form::MoveSingle, [Upper(both)])
    }
}

impl From<StackAddress> for Address {
    fn from(address: StackAddress) -> Self {
        let base = match address.area {
            Area::Incoming => Base::Incoming,
            Area::Outgoing => Base::Outgoing,
            Area::Slot(slot) => Base::Slot(slot),
            Area::Register(register) => Base::Register(register),
        };
        Self::from(base).plus(address.offset)
    }
}
