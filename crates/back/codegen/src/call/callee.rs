//! The callee's side of a call: receiving the parameters, and returning the result.

use bezoar_ir::{AttributeKind, Inst, Result, Type};
use smallvec::SmallVec;

use super::assignment::{Abi, Argument, Location, result_types};
use super::copies::receive_copy;
use super::hooks::CallLowering;
use super::moves::extended;
use super::state::{Area, Transfer};
use super::tail::lower_tail_call;
use crate::machine::{Constraint, Operand};

/// Defines the parameters that the function uses. Implements [`Select::entry`](crate::select::Select::entry).
pub fn lower_entry<'a, S: CallLowering<'a>>(selector: &mut S) {
    let (context, types) = (selector.context, &selector.body.parameters);
    let state = selector.call_state();
    let (locations, attributes) = (state.parameters.locations.clone(), state.signature.attributes);
    let area_register = state.parameters.stack_area_register(state.convention);
    let mut transfer = Transfer::new(state.convention, Area::Incoming);
    transfer.bindings.extend_from_slice(&state.variadic_registers);
    for &(value, register) in &transfer.bindings {
        selector.operand(Operand::write(value, Constraint::Fixed(register)));
    }
    let is_used = |&index: &usize| transfer.convention.is_positional || selector.is_demanded(selector.parameter(index));
    let used: SmallVec<[usize; 8]> = (0..locations.len()).filter(is_used).collect();
    for &index in &used {
        transfer.define(selector, types[index], locations[index]);
    }
    if let Some(register) = area_register {
        transfer.area = Area::Register(transfer.define_register(selector, register));
    }
    selector.emit_entry();

    for index in used {
        let piece = Argument { ty: types[index], attributes: context.parameter_attributes(attributes, index) };
        let value = if transfer.convention.passes_address_of(context, piece.ty) {
            receive_copy(selector, &transfer, index, locations[index])
        } else {
            transfer.receive(selector, piece, locations[index])
        };
        let parameter = selector.parameter(index);
        selector.alias(parameter, value);
    }
}

/// Selects a `ret`, together with the call before it if that becomes a jump.
pub fn lower_return<'a, S: CallLowering<'a>>(selector: &mut S, ret: Inst) -> Result<()> {
    if S::Abi::HAS_TAIL_CALLS && lower_tail_call(selector, ret)? {
        return Ok(());
    }
    let (context, operand) = (selector.context, selector.body.operands(ret).first().copied());
    let state = selector.call_state();
    let attributes = context.result_attributes(state.signature.attributes);
    let mut transfer = Transfer::new(state.convention, Area::Outgoing);
    let (result, in_out) = (operand.or(state.returned_pointer), state.in_out());
    if let Some((pointer, register)) = in_out {
        let pointer = selector.register(pointer);
        transfer.send(selector, pointer, Type::PTR, Location::InOut(register));
    }
    if let Some(result) = result {
        let ty = selector.type_of(result);
        let is_struct = context.as_struct(ty).is_some();
        let locations = transfer.convention.result_locations(context, ty);
        let mut stacked = SmallVec::<[_; 2]>::new();
        for (index, (&piece, &location)) in (0..).zip(result_types(context, &ty).iter().zip(&locations)) {
            let value = if is_struct {
                selector.field(result, index)
            } else if ty == Type::I1 && !S::EXTENDS_RETURNED_BOOL && !attributes.has(AttributeKind::SignExt) {
                selector.register(result)
            } else {
                extended(selector, result, attributes)
            };
            if location == Location::RegisterStack {
                stacked.push((value, piece));
            } else {
                transfer.send(selector, value, piece, location);
            }
        }
        // The first has to end up on top.
        for (value, piece) in stacked.into_iter().rev() {
            transfer.send(selector, value, piece, Location::RegisterStack);
        }
    }
    selector.emit_return(&transfer.bindings);
    Ok(())
}
