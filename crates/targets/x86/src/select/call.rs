//! The instructions for calls, entries and returns, which [`bezoar_codegen::call`] puts together.

use bezoar_asm::{Modifier, Reference};
use bezoar_codegen::call::{
    Abi, Area, Binding, Bindings, CallKind, CallLowering, CallSite, CallState, Location, MachineCall, StackAddress,
    lower_call, lower_library_call,
};
use bezoar_codegen::frame::SlotKind;
use bezoar_codegen::inline_asm::assembly;
use bezoar_codegen::machine::Span;
use bezoar_codegen::stack_map::Site;
use bezoar_ir::{Align, AttributeKind, Attributes, Convention, Error, Global, Result};
use smallvec::{SmallVec, smallvec};

use super::prelude::*;
use crate::Features;
use crate::convention::{X86Abi, needs_eager_binding};
use crate::machine_op::{Call, Callee};
use crate::registers::{R10, R11, RAX, RBP};

/// The only routine of the runtime library that we call and that may unwind.
pub const UNWIND_RESUME: &str = "_Unwind_Resume";

impl Selector<'_> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let call = self.body.as_call(self.context, inst).expect("the instruction is a call");
        self.stack_at_call = None;
        if let Some(intrinsic) = call.intrinsic(self.context) {
            if matches!(self.body.op(inst), Op::Invoke(_)) {
                return Err(Error::unsupported("this intrinsic cannot be invoked on x86-64"));
            }
            return match self.target_callee(inst) {
                Some(callee) => self.target_intrinsic(inst, callee),
                None => self.intrinsic(inst, intrinsic, call.arguments),
            };
        }
        if assembly(self.context, call.callee).is_some() {
            self.assembly(inst)?;
        } else {
            lower_call(self, inst, call)?;
            if matches!(self.body.op(inst), Op::Call(..)) {
                self.restore_stack_after_call();
            }
        }
        Ok(None)
    }

    /// Calls a C function that takes integers or pointers, and whose result does not matter.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[Virtual]) {
        let symbol = self.module_info.library_symbol(name);
        self.note_call(Align::ONE);
        let callee = if self.is_large_model() {
            let address = self.foreign_address(symbol);
            self.operand(Operand::read(address, Constraint::Register));
            None
        } else if self.settings.avoids_plt {
            Some(Callee::Table(symbol))
        } else {
            Some(Callee::Direct(Reference::new(symbol, Modifier::Plt)))
        };
        let call = Call { may_unwind: name == UNWIND_RESUME, ..Call::plain(callee) };
        lower_library_call(self, MachineOp::Call(call).into(), arguments);
    }

    pub(super) fn note_call(&mut self, arguments_align: Align) {
        let align = arguments_align.max(self.call_align);
        self.needs.call_align = self.needs.call_align.max(Some(align));
        self.needs.moves_stack |= align > self.needs.entry_align;
    }

    fn passes_wide(&self, site: &CallSite<'_>) -> bool {
        let is_wide = |(&argument, location): (&Value, &Location)| {
            matches!(location, Location::Register(it) if it.class() == Class::Float) && self.size(argument).bytes() > 16
        };
        self.features.contains(Features::AVX) && site.call.arguments.iter().zip(&site.assignment.locations).any(is_wide)
    }

    /// The target of a direct call. For another, adds the call's first operand.
    pub(super) fn callee(&mut self, callee: Value, constraint: Constraint) -> Option<Callee> {
        let is_in_reach =
            |&global: &Global| self.context.globals[global].thread_local.is_none() && !self.is_large_model();
        let Some(global) = callee.as_global().filter(is_in_reach) else {
            let address = self.register(callee);
            self.operand(Operand::read(address, constraint));
            return None;
        };
        Some(match self.module_info.nearby_symbol(global) {
            Some(symbol) => Callee::Direct(symbol.into()),
            None if self.settings.avoids_plt || self.is_bound_eagerly(global) => {
                Callee::Table(self.module_info.symbol(global))
            }
            None => Callee::Direct(Reference::new(self.module_info.symbol(global), Modifier::Plt)),
        })
    }

    /// Like [`Self::callee`], but a target that is loaded only for the call is read from memory.
    fn loaded_callee(&mut self, callee: Value, constraint: Constraint) -> Option<Callee> {
        let address = if callee.as_inst().is_some() { self.folded(callee, Qword) } else { None };
        let (register, constraint, callee) = match address {
            None => return self.callee(callee, constraint),
            Some(Address { base: Base::Register(base), index: None, segment: None, displacement, .. }) => {
                let constraint = if constraint == Constraint::Anywhere { Constraint::Register } else { constraint };
                (base, constraint, Some(Callee::Loaded(displacement)))
            }
            Some(address) => (self.load(Type::PTR, address), constraint, None),
        };
        self.operand(Operand::read(register, constraint));
        callee
    }

    fn is_bound_eagerly(&self, global: Global) -> bool {
        let Some(function) = self.context.globals[global].as_function() else { return false };
        self.abi().convention(function.convention, false).is_ok_and(needs_eager_binding)
            || self.context.function_attributes(function.attributes).has(AttributeKind::NonLazyBind)
    }
}

impl<'a> CallLowering<'a> for Selector<'a> {
    type Abi = X86Abi;

    const EXTENDS_RETURNED_BOOL: bool = false;

    fn abi(&self) -> X86Abi {
        self.settings.abi
    }

    fn call_state(&mut self) -> &mut CallState {
        &mut self.calls
    }

    fn extend_argument(&mut self, value: Value, is_signed: bool) -> Virtual {
        match self.type_of(value).int_width() {
            Some(..32) if is_signed => self.sign_extended(value, Dword, false),
            Some(..32) => self.zero_extended(value, false),
            _ => self.register(value),
        }
    }

    /// A constant that is made last needs no other register while its own is still occupied.
    fn postpone(&mut self, site: &CallSite<'a>, (value, register): Binding) -> bool {
        let is_ordinary = matches!(site.call.site.convention, Convention::C | Convention::FAST)
            && site.kind != CallKind::Tail
            && site.convention.arguments.integer.contains(&register);
        if !self.optimise || !is_ordinary || !matches!(self.ops.last(), Some(MachineOp::Plain(_))) {
            return false;
        }
        if Site::of(self.context, &site.call).is_some() {
            return false;
        }
        let Some(op) = self.take_back(value) else { return false };
        self.needs.postponed.push((op, register));
        true
    }

    fn mask_bool(&mut self, value: Virtual) -> Virtual {
        self.combine(Mnemonic::And, Dword, value, Immediate(1))
    }

    fn load_argument(&mut self, ty: Type, from: StackAddress) -> Virtual {
        self.load(ty, from.into())
    }

    fn store_argument(&mut self, value: Virtual, ty: Type, to: StackAddress) {
        let size = if ty == Type::X86_FP80 { Xmmword } else { widened(self.size_of(ty)) };
        self.store(value, size, to.into());
    }

    fn call_instruction(&mut self, site: &CallSite<'a>, arguments: &[Binding]) -> Result<MachineCall<MachineOp>> {
        let stack_shift = self.prepare_stack(site);
        let takes_rbp = !site.convention.callee_saved.contains(RBP);
        self.needs.linkage.gives_rbp |= takes_rbp;
        let postponed = Span::new(self.claimed_arguments, self.needs.postponed.len());
        self.claimed_arguments = self.needs.postponed.len();
        let constraint = match site.kind {
            // The target's address has to survive the epilogue.
            CallKind::Tail if arguments.iter().any(|&(_, register)| register == R11) => Constraint::Fixed(R10),
            CallKind::Tail => Constraint::Fixed(R11),
            // The postponed arguments must not overwrite it.
            _ if !postponed.range().is_empty() => {
                Constraint::Fixed(if arguments.iter().any(|&(_, register)| register == RAX) { R11 } else { RAX })
            }
            // Its slot may be out of reach by then.
            _ if takes_rbp => Constraint::Register,
            _ => Constraint::Anywhere,
        };
        let (callee, stack_map) = match Site::of(self.context, &site.call) {
            None if self.optimise && site.kind != CallKind::Tail && !takes_rbp => {
                (self.loaded_callee(site.call.callee, constraint), None)
            }
            None => (self.callee(site.call.callee, constraint), None),
            Some(recorded) => self.recorded_call(site, &recorded).map(|(callee, plan)| (callee, Some(plan)))?,
        };
        let has = |attribute| self.settings.tracks_branches && site.call.has(self.context, attribute);
        let (is_tracked, returns_twice) = (!has(AttributeKind::NoCfCheck), has(AttributeKind::ReturnsTwice));
        let (kind, passes_wide) = (site.kind, self.forward_whole_vectors(site, arguments) || self.passes_wide(site));
        let may_return = !site.call.has(self.context, AttributeKind::NoReturn);
        let may_unwind =
            !self.context.function_attributes(site.call.callee_attributes(self.context)).has(AttributeKind::NoUnwind);
        let call = Call {
            callee,
            kind,
            postponed,
            may_return,
            may_unwind,
            is_tracked,
            returns_twice,
            stack_shift,
            takes_rbp,
            passes_wide,
            stack_map,
        };
        Ok(MachineOp::Call(call).into())
    }

    fn emit_entry(&mut self) {
        self.push(MachineOp::Nothing, RegisterSet::EMPTY);
        self.fill_save_area();
    }

    fn emit_return(&mut self, results: &[Binding]) {
        self.read_bindings(results);
        self.push(MachineOp::Return, RegisterSet::EMPTY);
    }

    fn forbids_tail_call(&self, site: &CallSite<'a>) -> bool {
        // A jump may need `r11` for its target, and `rax` for the count of floats.
        let needed = RegisterSet::of(&[R11, RAX]);
        let lacks_registers = !((self.calls.preserved | site.assignment.used) & needed).is_empty();
        lacks_registers || self.call_align > self.needs.entry_align
    }

    fn pass_by_value(&mut self, pointer: Value, to: StackAddress, size: u32, _: &mut Bindings) {
        let from = self.address(pointer);
        self.copy_block(to.into(), from, size.into());
    }

    fn receive_by_value(&mut self, from: StackAddress, _: u32, _: &Attributes) -> Virtual {
        self.lea(from.into())
    }

    fn room_for_copy(&mut self, size: u64, align: Align) -> Virtual {
        let slack = align.bytes().saturating_sub(self.needs.entry_align.bytes());
        let slot = self.function.frame.new_slot(size.saturating_add(slack), Self::STACK_ALIGN, SlotKind::Spill);
        let start = self.slot_address(slot);
        if slack == 0 { start } else { self.round(start, slack, align) }
    }

    fn float_to_words(&mut self, value: Virtual, _: Type) -> SmallVec<[Virtual; 2]> {
        smallvec![self.cross(value, Qword)]
    }

    fn copy_arguments(&mut self, to: StackAddress, from: StackAddress, size: u32) {
        self.copy_block(to.into(), from.into(), size.into());
    }

    fn float_count(&mut self, count: usize) -> Virtual {
        self.number(count as i64)
    }

    fn push_register_stack(&mut self, value: Virtual, ty: Type) {
        self.x87_push(value, ty);
    }

    fn pop_register_stack(&mut self, ty: Type) -> Virtual {
        self.x87_pop(ty)
    }
}

impl From<StackAddress> for Address {
    #[inline]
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
