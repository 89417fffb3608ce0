//! The caller's side of a call.

use bezoar_asm::{Modifier, Reference};
use bezoar_codegen::frame::SlotKind;
use bezoar_codegen::inline_asm::assembly;
use bezoar_codegen::registers::Physical;
use bezoar_codegen::select::TailCall;
use bezoar_ir::{Align, AttributeKind, Attributes, Call, Error, Global, Result};
use smallvec::SmallVec;

use super::prelude::*;
use crate::convention::{Place, Placer, Rules, result_types};
use crate::machine_op::{self, CallKind, Callee};
use crate::registers::{R10, R11, RAX, RDX};

/// Values, each with the register that it is passed in.
pub type Bindings = SmallVec<[(Virtual, Physical); 8]>;
/// What a call has defined, and in which registers.
pub type Returned = Bindings;

/// Where a call's arguments go.
struct Plan<'a> {
    call: Call<'a>,
    rules: Rules,
    places: SmallVec<[(Place, &'a Attributes); 8]>,
    placer: Placer,
}

impl<'a> Selector<'a> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let call = self.body.as_call(self.context, inst).expect("the instruction is a call");
        let is_invoke = matches!(self.body.op(inst), Op::Invoke(_));
        if let Some(intrinsic) = call.intrinsic(self.context) {
            if is_invoke {
                return Err(Error::unplaced("this intrinsic cannot be invoked on x86-64"));
            }
            return self.intrinsic(inst, intrinsic, call.arguments);
        }
        if assembly(self.context, call.callee).is_some() {
            return self.assembly(inst).map(|()| None);
        }
        let plan = self.plan(call)?;
        self.needs.outgoing = self.needs.outgoing.max(plan.placer.stack_size);
        self.note_call(plan.placer.stack_align);
        let bindings = self.pass_arguments(&plan, Base::Outgoing);
        let callee = self.callee(call.callee, Constraint::Anywhere);
        self.read_bindings(&bindings);

        let results = || plan.rules.result_registers(result_types(self.context, &self.body[inst].ty));
        let mut clobbers = plan.rules.clobbers(results());
        if is_invoke {
            // Whatever else the callee preserves, the unwinder restores only what C does.
            clobbers = clobbers | Rules::SYSTEM_V.clobbers(std::iter::empty());
        }
        let mut written: SmallVec<[Physical; 4]> = results().flatten().collect();
        for register in [RAX, RDX].into_iter().filter(|_| is_invoke) {
            if !written.contains(&register) {
                written.push(register);
            }
        }
        self.returned = written.into_iter().map(|register| (self.temporary(register.class()), register)).collect();
        for &(value, register) in &self.returned {
            self.selection.operand(Operand::write(value, Constraint::Fixed(register)));
        }
        self.push_call(&call, callee, if is_invoke { CallKind::Invoke } else { CallKind::Plain }, clobbers);
        if !is_invoke {
            self.take_results(inst);
        }
        Ok(None)
    }

    fn push_call(&mut self, call: &Call<'_>, callee: Option<Callee>, kind: CallKind, clobbers: RegisterSet) {
        let has = |attribute| self.settings.tracks_branches && call.has(self.context, attribute);
        let (is_tracked, returns_twice) = (!has(AttributeKind::NoCfCheck), has(AttributeKind::ReturnsTwice));
        self.push(Payload::Call(machine_op::Call { callee, kind, is_tracked, returns_twice }), clobbers);
    }

    pub(super) fn after_invoke(&mut self, invoke: Inst, successor: usize) -> Option<[Virtual; 2]> {
        if successor == 0 {
            self.take_results(invoke);
            return None;
        }
        let value_in =
            |wanted| self.returned.iter().find(|&&(_, register)| register == wanted).map(|&(value, _)| value);
        Some([value_in(RAX)?, value_in(RDX)?])
    }

    fn take_results(&mut self, inst: Inst) {
        let (context, ty) = (self.context, &self.body[inst].ty);
        let site = context.call_site_data(self.body.op(inst).call_site().expect("the instruction is a call"));
        let rules = Rules::of(site.convention).expect("the call has been planned");
        let mut in_registers = 0..;
        let parts = result_types(context, ty);
        for (index, (&part, register)) in (0..).zip(parts.iter().zip(rules.result_registers(parts))) {
            let result =
                if context.as_struct(*ty).is_some() { self.field_result(inst, index) } else { self.result(inst) };
            let value = match register {
                None => self.x87_pop(part),
                Some(_) => self.returned[in_registers.next().unwrap_or_default()].0,
            };
            let value = self.received(value, part, context.result_attributes(site.attributes));
            self.alias(result, value);
        }
    }

    fn plan(&self, call: Call<'a>) -> Result<Plan<'a>> {
        let context = self.context;
        let rules = Rules::of(call.site.convention)?;
        let mut plan = Plan { call, rules, places: SmallVec::new(), placer: Placer::new(rules) };
        for (index, &argument) in call.arguments.iter().enumerate() {
            let attributes = context.parameter_attributes(self.passing_attributes(&call, index), index);
            plan.places.push((plan.placer.place(context, self.type_of(argument), attributes)?, attributes));
        }
        Ok(plan)
    }

    /// Writes the stack arguments to `area`, and returns the others.
    fn pass_arguments(&mut self, plan: &Plan, area: Base) -> Bindings {
        let arguments = || plan.call.arguments.iter().zip(&plan.places);
        for (&argument, &(place, attributes)) in arguments() {
            match place {
                Place::Register(_) => {}
                Place::Stack(offset) => {
                    let value = self.passed(argument, attributes);
                    let size = if self.size(argument) == Tbyte { Xmmword } else { widened(self.size(argument)) };
                    self.store(value, size, Address::from(area).plus(offset));
                }
                Place::Copy { offset, size } => {
                    let from = self.address(argument);
                    self.copy_block(Address::from(area).plus(offset), from, size);
                }
            }
        }
        let mut bindings = Bindings::new();
        for (&argument, &(place, attributes)) in arguments() {
            if let Place::Register(register) = place {
                bindings.push((self.passed(argument, attributes), register));
            }
        }
        if self.context.signature(plan.call.site.ty).variadic && bindings.iter().all(|&(_, register)| register != RAX) {
            bindings.push((self.number(plan.placer.vectors_used.into()), RAX));
        }
        bindings
    }

    /// The target of a direct call. For another, adds the call's first operand.
    fn callee(&mut self, callee: Value, constraint: Constraint) -> Option<Callee> {
        let is_in_reach =
            |&global: &Global| self.context.globals[global].thread_local.is_none() && !self.is_large_model();
        let Some(global) = callee.as_global().filter(is_in_reach) else {
            let address = self.register(callee);
            self.operand(Operand::read(address, constraint));
            return None;
        };
        let function = self.context.globals[global].as_function();
        // The loader's stub for lazy binding keeps only what the C convention does.
        let is_eager = function.is_some_and(|function| {
            !Rules::of(function.convention).is_ok_and(Rules::is_like_c)
                || self.context.function_attributes(function.attributes).has(AttributeKind::NonLazyBind)
        });
        Some(match self.linker.nearby_symbol(global) {
            Some(symbol) => Callee::Direct(symbol.into()),
            None if is_eager || self.settings.avoids_plt => Callee::Table(self.linker.symbol(global)),
            None => Callee::Direct(Reference::new(self.linker.symbol(global), Modifier::Plt)),
        })
    }

    pub(super) fn read_bindings(&mut self, bindings: &[(Virtual, Physical)]) {
        bindings.iter().for_each(|&(value, register)| self.operand(Operand::read(value, Constraint::Fixed(register))));
    }

    pub(super) fn note_call(&mut self, arguments_align: Align) {
        let align = arguments_align.max(self.call_align);
        self.needs.call_align = self.needs.call_align.max(Some(align));
        self.needs.moves_stack |= align > self.needs.entry_align;
    }

    /// Calls a C function that takes integers or pointers, and whose result does not matter.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[Virtual]) {
        let (rules, symbol) = (Rules::SYSTEM_V, self.linker.library_symbol(name));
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
        self.read_bindings(&arguments.iter().copied().zip(rules.arguments.iter().copied()).collect::<Bindings>());
        let call = machine_op::Call { callee, kind: CallKind::Plain, is_tracked: true, returns_twice: false };
        self.push(Payload::Call(call), rules.clobbers(std::iter::empty()));
    }
}

/// Tail calls.
impl<'a> Selector<'a> {
    /// If `ret` follows a call that may or must become a jump, selects both.
    pub(super) fn leave_by_tail_call(&mut self, ret: Inst) -> Result<bool> {
        let Some(TailCall { inst, call, is_required, forwards_variadic }) = self.tail_call_before(ret, self.convention)
        else {
            return Ok(false);
        };
        let position = self.body[inst].position;
        let plan = self.plan(call).map_err(|error| error.or_at(position))?;
        if !is_required && !self.may_jump(inst, &plan) {
            return Ok(false);
        }
        if plan.placer.stack_size > self.incoming.placer.stack_size {
            return Err(Error::new(
                position,
                "a tail call with more stack arguments than its caller is not supported on x86-64",
            ));
        }
        self.tail_call(&plan, forwards_variadic);
        self.absorb(inst);
        Ok(true)
    }

    fn may_jump(&self, inst: Inst, plan: &Plan) -> bool {
        let passes_on =
            |pointer| plan.call.arguments.first() == Some(&pointer) && plan.places[0].1.has(AttributeKind::StructRet);
        let own_result = self.context.signature(self.signature.ty).result;
        let result = &self.body[inst].ty;
        let needs_frame = plan.placer.stack_size > 0 || self.sets_jump;
        let must_realign = self.call_align > self.needs.entry_align;
        let must_keep_more = !plan.rules.is_like_c() || !self.rules.is_like_c();
        let parts = result_types(self.context, result);
        let must_move_result = match own_result {
            Type::VOID => plan.rules.result_registers(parts).any(|register| register.is_none()),
            _ => !plan.rules.result_registers(parts).eq(self.rules.result_registers(parts)),
        };
        let must_give_pointer = !self.result_pointer().is_none_or(passes_on);
        ![needs_frame, must_realign, must_keep_more, must_move_result, must_give_pointer].contains(&true)
            && self.attributes_allow_jump(&plan.call, self.signature.attributes, own_result)
    }

    fn tail_call(&mut self, plan: &Plan, forwards_variadic: bool) {
        // The arguments may point into our own, so they are put together elsewhere first.
        let size = plan.placer.stack_size;
        let staging =
            (size > 0).then(|| Base::Slot(self.function.frame.new_slot(size, Self::STACK_ALIGN, SlotKind::Spill)));
        let mut bindings = self.pass_arguments(plan, staging.unwrap_or(Base::None));
        if let Some(staging) = staging {
            self.copy_block(Base::Incoming.into(), staging.into(), size);
        }
        if forwards_variadic {
            bindings.retain(|&mut (_, register)| register != RAX);
            bindings.extend(self.unnamed_registers());
        }
        let spare = if bindings.iter().any(|&(_, register)| register == R11) { R10 } else { R11 };
        let callee = self.callee(plan.call.callee, Constraint::Fixed(spare));
        self.read_bindings(&bindings);
        let mut needed = bindings.iter().map(|binding| binding.1).chain(callee.is_none().then_some(spare));
        if needed.any(|register| self.rules.preserved.contains(register)) {
            self.refuse("a tail call cannot pass arguments in registers that its convention preserves".into());
        }
        self.push_call(&plan.call, callee, CallKind::Tail, RegisterSet::EMPTY);
    }
}
