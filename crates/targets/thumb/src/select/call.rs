//! The caller's side of a call.

use bezoar_asm::Symbol;
use bezoar_codegen::frame::SlotKind;
use bezoar_codegen::inline_asm::assembly;
use bezoar_codegen::select::TailCall;
use bezoar_ir::{AttributeList, Call, Linkage};
use smallvec::SmallVec;

use super::passing::{Bindings, bound, registers};
use super::prelude::*;
use crate::convention::{self, CORE_ARGUMENTS, Place, Placement, Rules, result_types, stack_offset};
use crate::machine_op::CallKind;
use crate::registers::{ALL, LINK, PLATFORM, SCRATCH, core};

/// Where a call's arguments go.
struct Plan<'a> {
    call: Call<'a>,
    rules: Rules,
    placement: Placement,
    /// For each argument, the list that says how it is passed.
    lists: SmallVec<[AttributeList; 8]>,
}

impl<'a> Selector<'a> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Result<Option<Virtual>> {
        let call = self.body.as_call(self.context, inst).expect("the instruction is a call");
        let is_invoke = matches!(self.body.op(inst), Op::Invoke(_));
        match (call.intrinsic(self.context), assembly(self.context, call.callee)) {
            (Some(_), _) | (_, Some(_)) if is_invoke => return Err(Error::unplaced("this cannot be invoked on ARM")),
            (Some(intrinsic), _) => return self.intrinsic(inst, intrinsic, call),
            (_, Some(_)) => return self.assembly(inst).map(|()| None),
            _ => {}
        }
        let (plan, ty) = (self.plan(call)?, self.body[inst].ty);
        self.needs.outgoing = self.needs.outgoing.max(plan.placement.stack_size);
        let bindings = self.pass_arguments(&plan, Base::Outgoing);
        let callee = self.callee(call.callee);
        self.read_bindings(&bindings);
        let results = result_types(self.context, &ty)
            .iter()
            .zip(self.result_places(plan.rules, ty))
            .flat_map(|(&ty, place)| registers(place, ty));
        let mut returned = Bindings::new();
        self.bind_results(results.chain([core(0), core(1)].into_iter().filter(|_| is_invoke)), &mut returned);
        let loses_all = is_invoke && self.number_invoke(inst)?;
        self.push_call(callee, if is_invoke { CallKind::Invoke } else { CallKind::Plain }, &returned, loses_all);
        self.returned = returned;
        if !is_invoke {
            self.take_results(inst);
        }
        Ok(None)
    }

    fn push_call(&mut self, callee: Option<Symbol>, kind: CallKind, returned: &Bindings, loses_all: bool) {
        let usual = if self.cpu.platform.is_apple { SCRATCH | LINK | PLATFORM } else { SCRATCH | LINK };
        let clobbers = returned.iter().fold(if loses_all { ALL } else { usual }, |set, binding| set - binding.1);
        self.has_calls = true;
        self.push(Payload::Call(callee, kind), clobbers);
    }

    pub(super) fn result_places(&self, rules: Rules, ty: Type) -> SmallVec<[Place; 8]> {
        let places = convention::place_result(self.context, self.cpu, rules, result_types(self.context, &ty));
        places.expect("a legal result fits the registers")
    }

    pub(super) fn after_invoke(&mut self, invoke: Inst, successor: usize) -> Option<[Virtual; 2]> {
        if successor == 0 {
            self.take_results(invoke);
            return None;
        }
        Some([bound(&self.returned, core(0))?, bound(&self.returned, core(1))?])
    }

    fn take_results(&mut self, inst: Inst) {
        let (context, ty, returned) = (self.context, self.body[inst].ty, self.returned.clone());
        let site = context.call_site_data(self.body.op(inst).call_site().expect("the instruction is a call"));
        let rules = Rules::of(self.cpu.platform, site.convention, context.signature(site.ty).variadic);
        let places = rules.map(|rules| self.result_places(rules, ty)).unwrap_or_default();
        for ((index, &piece), place) in (0..).zip(result_types(context, &ty)).zip(places) {
            let result = if ty.is_composite() { self.field_result(inst, index) } else { self.result(inst) };
            if self.is_demanded(result) || matches!(self.body.op(inst), Op::Invoke(_)) {
                let value = self.take(piece, place, context.result_attributes(site.attributes), &returned);
                self.alias(result, value);
            }
        }
    }

    fn plan(&self, call: Call<'a>) -> Result<Plan<'a>> {
        let context = self.context;
        let lists: SmallVec<_> = (0..call.arguments.len()).map(|index| self.passing_attributes(&call, index)).collect();
        let rules = Rules::of(self.cpu.platform, call.site.convention, context.signature(call.site.ty).variadic)?;
        let types: SmallVec<[Type; 8]> = call.arguments.iter().map(|&argument| self.type_of(argument)).collect();
        Ok(Plan {
            call,
            rules,
            placement: convention::place(context, self.cpu, rules, &types, &|index| lists[index])?,
            lists,
        })
    }

    /// Writes the stack arguments to `area`, and returns the others.
    fn pass_arguments(&mut self, plan: &Plan, area: Base) -> Bindings {
        let (mut order, mut bindings): (SmallVec<[usize; 8]>, _) = ((0..plan.lists.len()).collect(), Bindings::new());
        // Copies take calls, and stores free their registers, so those come first.
        order.sort_by_key(|&index| match plan.placement.places[index] {
            Place::Copy(..) => 0,
            Place::Word(CORE_ARGUMENTS..) => 1,
            _ => 2,
        });
        for index in order {
            let (argument, place) = (plan.call.arguments[index], plan.placement.places[index]);
            if let Place::Copy(first, size) = place {
                self.pass_copy(argument, first, size, area, &mut bindings);
                continue;
            }
            let value = self.passed(argument, self.selection.context.parameter_attributes(plan.lists[index], index));
            self.give(value, self.type_of(argument), place, area, &mut bindings);
        }
        bindings
    }

    fn pass_copy(&mut self, pointer: Value, first: u32, size: u32, area: Base, bindings: &mut Bindings) {
        let (source, in_registers) =
            (self.address(pointer, false), CORE_ARGUMENTS.saturating_sub(first).min(size.div_ceil(4)));
        if size > 4 * in_registers {
            let to = Address::from(area).plus(stack_offset(first + in_registers));
            self.copy_block(to, source.plus(4 * in_registers as i32), size - 4 * in_registers);
        }
        for index in 0..in_registers {
            bindings.push((self.load_word(source.plus(4 * index as i32)), core((first + index) as u8)));
        }
    }

    pub(super) fn copy_block(&mut self, to: Address, from: Address, size: u32) {
        let arguments = [self.address_value(to), self.address_value(from), self.number(size)];
        self.call_library("memcpy", &arguments);
    }

    /// The target of a direct call. For another, adds the call's first operand.
    fn callee(&mut self, callee: Value) -> Option<Symbol> {
        let Some(global) = callee.as_global().filter(|&global| self.context.globals[global].thread_local.is_none())
        else {
            let address = self.register(callee);
            self.operand(Operand::read(address, Constraint::Register));
            return None;
        };
        Some(self.linker.nearby_symbol(global).unwrap_or_else(|| self.linker.symbol(global)))
    }

    /// Calls a C function that takes words, and gives one or nothing.
    pub(super) fn call_library(&mut self, name: &str, arguments: &[Virtual]) -> Virtual {
        let mut returned = Bindings::new();
        self.read_bindings(&arguments.iter().copied().zip((0..).map(core)).collect());
        self.bind_results([core(0)].into_iter(), &mut returned);
        self.push_call(Some(self.linker.library_symbol(name)), CallKind::Plain, &returned, false);
        returned[0].0
    }
}

/// Tail calls.
impl Selector<'_> {
    /// If `ret` follows a call that may or must become a jump, selects both.
    pub(super) fn leave_by_tail_call(&mut self, ret: Inst) -> Result<bool> {
        let convention = self.context.function(self.global).convention;
        let Some(TailCall { inst, call, is_required, forwards_variadic }) = self.tail_call_before(ret, convention)
        else {
            return Ok(false);
        };
        let position = self.body[inst].position;
        let plan = self.plan(call).map_err(|error| error.or_at(position))?;
        if !is_required && !self.may_jump(&plan) {
            return Ok(false);
        } else if plan.placement.stack_size > self.incoming.stack_size {
            return Err(Error::new(
                position,
                "a tail call with more stack arguments than its caller is not supported on ARM",
            ));
        }
        self.tail_call(&plan, forwards_variadic);
        self.absorb(inst);
        Ok(true)
    }

    fn may_jump(&self, plan: &Plan) -> bool {
        let result = self.context.signature(self.signature.ty).result;
        let may_be_missing = |callee| self.context.globals[callee].linkage == Linkage::ExternWeak;
        plan.placement.stack_size == 0
            && (result == Type::VOID || plan.rules == self.rules)
            && !plan.call.callee.as_global().is_some_and(may_be_missing)
            && self.attributes_allow_jump(&plan.call, self.signature.attributes, result)
    }

    fn tail_call(&mut self, plan: &Plan, forwards_variadic: bool) {
        // The arguments may point into our own, so they are put together elsewhere first.
        let size = plan.placement.stack_size;
        let staging = (size > 0)
            .then(|| Base::Slot(self.function.frame.new_slot(size.into(), Self::STACK_ALIGN, SlotKind::Spill)));
        let mut bindings = self.pass_arguments(plan, staging.unwrap_or(Base::Outgoing));
        if let Some(staging) = staging {
            self.copy_block(Base::Incoming.into(), staging.into(), size);
        }
        if forwards_variadic {
            let unnamed = self.unnamed_arguments();
            for (word, offset) in (self.incoming.next_word..CORE_ARGUMENTS).zip((0..).step_by(4)) {
                bindings.push((self.load(Type::I32, unnamed.plus(offset)), core(word as u8)));
            }
        }
        let callee = self.callee(plan.call.callee);
        self.read_bindings(&bindings);
        self.push(Payload::Call(callee, CallKind::Tail), RegisterSet::EMPTY);
    }
}
