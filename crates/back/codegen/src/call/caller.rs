//! The caller's side of a call: passing the arguments, and taking the result.

use bezoar_ir::{Align, AttributeList, Call, Inst, Op, Result, Type};

use super::assignment::{Abi, Argument, Location, result_types};
use super::convention::{ByValue, Variadic};
use super::copies::pass_with_copies;
use super::hooks::CallLowering;
use super::moves::{extended, needs_mask};
use super::state::{Area, CallKind, CallSite, MachineCall, Returned, Transfer};
use crate::frame::{Slot, SlotKind};
use crate::machine::Virtual;
use crate::registers::{Class, RegisterSet};

/// Selects a `call` or an `invoke` of a function. It defines the result's registers itself.
pub fn lower_call<'a, S: CallLowering<'a>>(selector: &mut S, inst: Inst, call: Call<'a>) -> Result<()> {
    let (context, ty) = (selector.context, selector.body[inst].ty);
    let kind = if matches!(selector.body.op(inst), Op::Invoke(_)) { CallKind::Invoke } else { CallKind::Plain };
    let site = CallSite::new(selector, &selector.abi(), inst, call, kind)?;
    let mut arguments = pass_arguments(selector, &site, Area::Outgoing);
    count_floats(selector, &site, &mut arguments);
    let instruction = selector.call_instruction(&site, &arguments.bindings)?;
    selector.read_bindings(&arguments.bindings);

    let locations = site.convention.result_locations(context, ty);
    let mut results = Transfer::new(site.convention, Area::Outgoing);
    for (&piece, &location) in result_types(context, &ty).iter().zip(&locations) {
        results.define(selector, piece, location);
    }
    if let Some((_, register)) = site.in_out() {
        results.define_register(selector, register);
    }
    let mut preserved = site.convention.callee_saved;
    if kind == CallKind::Invoke {
        preserved = preserved & S::Abi::BASE.callee_saved;
        for register in S::Abi::EXCEPTION_REGISTERS.into_iter().flatten() {
            results.define_register(selector, register);
        }
    }
    push_call(selector, instruction, preserved, &results);

    let attributes = if selector.trusts_result_extension(&call) { call.site.attributes } else { AttributeList::EMPTY };
    let returned = Returned { locations, transfer: results, attributes, in_out: site.in_out() };
    if kind == CallKind::Invoke {
        selector.call_state().invoked = Some(returned);
    } else {
        take_result(selector, inst, &returned);
    }
    Ok(())
}

/// Selects a call into the runtime library, whose arguments are integers or pointers that all find a register.
/// Returns the first result register.
pub fn lower_library_call<'a, S: CallLowering<'a>>(
    selector: &mut S,
    instruction: MachineCall<S::MachineOp>,
    arguments: &[Virtual],
) -> Virtual {
    let convention = S::Abi::BASE;
    for (index, &value) in arguments.iter().enumerate() {
        selector.read_bindings(&[(value, convention.arguments.integer[index])]);
    }
    let mut results = Transfer::new(convention, Area::Outgoing);
    let result = results.define_register(selector, convention.results.integer[0]);
    push_call(selector, instruction, convention.callee_saved, &results);
    result
}

/// Implements [`Select::after_call`](crate::select::Select::after_call).
pub fn after_call<'a, S: CallLowering<'a>>(selector: &mut S, inst: Inst, successor: usize) -> Option<[Virtual; 2]> {
    if !matches!(selector.body.op(inst), Op::Invoke(_)) {
        return None;
    }
    let returned = selector.call_state().invoked.clone().expect("the `invoke` has just been selected");
    if successor == 0 {
        take_result(selector, inst, &returned);
        return None;
    }
    Some(S::Abi::EXCEPTION_REGISTERS?.map(|register| returned.transfer.value_in(register)))
}

/// Writes the stack arguments to `area`, and binds the others to their registers.
#[inline]
pub(super) fn pass_arguments<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>, area: Area) -> Transfer {
    if site.convention.by_value == ByValue::Reference {
        return pass_with_copies(selector, site, area);
    }
    let area_register = site.assignment.stack_area_register(site.convention);
    let slot = area_register.map(|register| (outgoing_slot(selector, site), register));
    let mut transfer = Transfer::new(site.convention, slot.map_or(area, |(slot, _)| Area::Slot(slot)));
    let arguments = || site.call.arguments.iter().zip(&site.arguments).zip(&site.assignment.locations);
    // A copy may take a call, and a store ends a live range, so these come first.
    for ((&value, piece), &location) in arguments() {
        if let Location::ByValue { offset, size } = location {
            selector.pass_by_value(value, transfer.area.at(offset), size, &mut transfer.bindings);
        } else if let Location::Stack(_) = location {
            let value = extended(selector, value, piece.attributes);
            transfer.send(selector, value, piece.ty, location);
        }
    }
    let area_address = slot.map(|(slot, register)| (selector.slot_address(slot), register));
    for ((&value, piece), &location) in arguments() {
        if !matches!(location, Location::ByValue { .. } | Location::Stack(_)) {
            let value = extended(selector, value, piece.attributes);
            let is_postponed = matches!(location, Location::Register(it) if selector.postpone(site, (value, it)));
            if !is_postponed {
                transfer.send(selector, value, piece.ty, location);
            }
        }
    }
    if let Some(binding) = area_address {
        transfer.bindings.push(binding);
    }
    transfer
}

/// The slot that all calls share for their stack arguments, grown to hold those of `site`.
fn outgoing_slot<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>) -> Slot {
    let known = selector.call_state().outgoing_slot;
    let frame = &mut selector.function.frame;
    let slot = known.unwrap_or_else(|| frame.new_slot(0, Align::ONE, SlotKind::Variable));
    let data = &mut frame.slots[slot];
    data.size = data.size.max(site.assignment.stack_size);
    data.align = data.align.max(site.assignment.stack_align);
    selector.call_state().outgoing_slot = Some(slot);
    slot
}

/// Tells a variadic callee how many floating-point registers hold arguments, if its convention wants to know.
#[inline]
pub(super) fn count_floats<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>, arguments: &mut Transfer) {
    if site.is_variadic
        && let Variadic::CountingFloats(register) = site.convention.variadic
        && arguments.bound(register).is_none()
    {
        let count = selector.float_count(site.assignment.used_count(Class::Float));
        arguments.bindings.push((count, register));
    }
}

/// The result registers count as clobbered too: a debugger must not look for a variable there while the callee runs.
#[inline]
fn push_call<'a, S: CallLowering<'a>>(
    selector: &mut S,
    instruction: MachineCall<S::MachineOp>,
    preserved: RegisterSet,
    results: &Transfer,
) {
    let clobbers = (S::Abi::REGISTERS - preserved) | instruction.also_clobbers;
    selector.push(instruction.op, results.bindings.iter().fold(clobbers, |set, &(_, register)| set | register));
}

#[inline]
fn take_result<'a, S: CallLowering<'a>>(selector: &mut S, inst: Inst, returned: &Returned) {
    let (context, ty) = (selector.context, selector.body[inst].ty);
    if let Some((pointer, register)) = returned.in_out {
        let to = Area::Register(selector.register(pointer)).at(0);
        selector.store_argument(returned.transfer.value_in(register), Type::PTR, to);
    }
    if ty == Type::VOID {
        return;
    }
    let attributes = context.result_attributes(returned.attributes);
    // The phis that follow an `invoke` ask for its result only after this.
    let is_invoke = matches!(selector.body.op(inst), Op::Invoke(_));
    let is_struct = context.as_struct(ty).is_some();
    for (index, (&ty, &location)) in (0..).zip(result_types(context, &ty).iter().zip(&returned.locations)) {
        let piece = Argument { ty, attributes };
        let result = if is_struct { selector.field_result(inst, index) } else { selector.result(inst) };
        let is_wanted = match location {
            // This costs nothing, and a debug record may name it.
            Location::Register(_) if !needs_mask(piece) => true,
            // This has to be popped in any case.
            Location::RegisterStack => true,
            _ => is_invoke || selector.is_demanded(result),
        };
        if is_wanted {
            let value = returned.transfer.receive(selector, piece, location);
            selector.alias(result, value);
        }
    }
}
