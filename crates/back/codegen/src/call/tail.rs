//! Tail calls: a call whose result is returned at once becomes a jump.
//!
//! The caller always pops the stack arguments, so the callee's have to fit where the function's own are. A call that
//! is merely marked `tail` becomes a jump only if it has none. (This is the *sibling call* optimisation.)

use bezoar_ir::{AttributeKind, AttributeList, Call, Convention, Error, Inst, Op, Result, TailKind, Type};

use super::assignment::{Abi, Location};
use super::caller::{count_floats, pass_arguments};
use super::hooks::CallLowering;
use super::moves::keep_variadic_registers;
use super::state::{Area, CallKind, CallSite};
use crate::frame::SlotKind;
use crate::inline_asm::assembly;
use crate::machine::{Constraint, Operand};
use crate::registers::RegisterSet;
use crate::select::Selection;

/// If `ret` follows a call that may or must become a jump, selects both and returns true.
pub(super) fn lower_tail_call<'a, S: CallLowering<'a>>(selector: &mut S, ret: Inst) -> Result<bool> {
    let Some((inst, call, kind)) = tail_call_before(selector, ret) else { return Ok(false) };
    let is_forced = kind == TailKind::MustTail;
    let is_required = is_forced || [call.site.convention, selector.call_state().convention_id] == [Convention::TAIL; 2];
    if !is_required && !selector.optimise {
        return Ok(false);
    }
    let position = selector.body[inst].position;
    let site =
        CallSite::new(selector, &selector.abi(), inst, call, CallKind::Tail).map_err(|error| error.or_at(position))?;
    if !is_required && !may_jump(selector, &site) {
        return Ok(false);
    }
    jump(selector, &site, is_forced && site.is_variadic).map_err(|error| error.or_at(position))?;
    selector.absorb(inst);
    Ok(true)
}

/// The `tail` or `musttail` call of a function whose result `ret` returns.
fn tail_call_before<'a, P>(selection: &Selection<'a, P>, ret: Inst) -> Option<(Inst, Call<'a>, TailKind)> {
    let (context, body) = (selection.context, selection.body);
    let inst = body.previous_inst(ret)?;
    let Op::Call(_, kind @ (TailKind::Tail | TailKind::MustTail)) = body.op(inst) else { return None };
    let call = body.as_call(context, inst)?;
    let is_function = call.intrinsic(context).is_none() && assembly(context, call.callee).is_none();
    let is_returned = body.operands(ret).iter().all(|&value| value == inst.into());
    (is_function && is_returned).then_some((inst, call, kind))
}

/// Whether a call that does not have to become a jump can become one.
fn may_jump<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>) -> bool {
    let context = selector.context;
    let state = selector.call_state();
    let (own, signature, returned_pointer) = (state.convention, state.signature, state.returned_pointer);
    if site.assignment.stack_size > 0 {
        return false; // the arguments would overwrite our own
    }
    if !own.has_registers_of(S::Abi::BASE) || !site.convention.has_registers_of(S::Abi::BASE) {
        return false; // the callee may not preserve all that we have to
    }
    if selector.function.returns_twice {
        return false; // the callee may `longjmp` back into this frame
    }
    if context.function_attributes(signature.attributes).string("disable-tail-calls") == Some(b"true") {
        return false;
    }
    if let Some(pointer) = returned_pointer {
        let is_passed_on =
            site.call.arguments.first() == Some(&pointer) && site.arguments[0].attributes.has(AttributeKind::StructRet);
        if !is_passed_on {
            return false; // the callee would not return our result's address
        }
    }
    if selector.forbids_tail_call(site) {
        return false;
    }

    let ty = selector.body[site.inst].ty;
    let locations = site.convention.result_locations(context, ty);
    if context.signature(signature.ty).result == Type::VOID {
        return !locations.contains(&Location::RegisterStack); // nobody would pop it
    }
    let extension = |list: AttributeList| {
        [AttributeKind::ZeroExt, AttributeKind::SignExt].map(|kind| context.result_attributes(list).has(kind))
    };
    if extension(signature.attributes) != extension(site.call.site.attributes) {
        return false; // the result has yet to be extended
    }
    site.convention.results == own.results && locations == own.result_locations(context, ty)
}

/// `forwards_variadic` says whether the function's own variadic arguments go along.
fn jump<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>, forwards_variadic: bool) -> Result<()> {
    let size = site.assignment.stack_size;
    if size > selector.call_state().parameters.stack_size {
        let target = S::Abi::NAME;
        return Err(Error::unsupported(format!(
            "a tail call with more stack arguments than its caller is not supported on {target}"
        )));
    }
    let mut arguments;
    if size == 0 {
        arguments = pass_arguments(selector, site, Area::Outgoing);
    } else {
        // The arguments may point into our own, so they are put together elsewhere first.
        let staging = Area::Slot(selector.function.frame.new_slot(size, S::STACK_ALIGN, SlotKind::Spill));
        arguments = pass_arguments(selector, site, staging);
        selector.copy_arguments(Area::Incoming.at(0), staging.at(0), size as u32);
    }
    if forwards_variadic {
        keep_variadic_registers(selector);
        for &(value, register) in &selector.call_state().variadic_registers {
            if arguments.bound(register).is_none() {
                arguments.bindings.push((value, register));
            }
        }
    } else {
        count_floats(selector, site, &mut arguments);
    }
    let instruction = selector.call_instruction(site, &arguments.bindings)?;
    selector.read_bindings(&arguments.bindings);

    // The epilogue restores the callee-saved registers before it jumps.
    let restored = selector.call_state().convention.callee_saved;
    let is_restored = |operand: &Operand| matches!(operand.constraint, Constraint::Fixed(it) if restored.contains(it));
    if selector.function.operands.iter().rev().take(selector.operand_count()).any(is_restored) {
        return Err(Error::unsupported("a tail call cannot pass arguments in registers that its convention preserves"));
    }
    selector.push(instruction.op, RegisterSet::EMPTY);
    Ok(())
}
