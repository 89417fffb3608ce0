//! Selects the part of a call that a stack map records.

use bezoar_ir::{Convention, Error, Result, Type, Value};

use super::assignment::{Location, result_types};
use super::hooks::CallLowering;
use super::state::CallSite;
use crate::machine::{Constraint, Operand, Virtual};
use crate::select::Selection;
use crate::stack_map::{Kind, Place, Plan, Site};

/// Plans the record of the call that will be pushed next, and returns its index in the function's `stack_maps`.
///
/// `add_callee` is called at the moment when the call's first operands have to be added.
pub fn plan_stack_map<'a, S: CallLowering<'a>>(
    selector: &mut S,
    call: &CallSite<'a>,
    site: &Site<'_>,
    add_callee: impl FnOnce(&mut S),
) -> Result<u32> {
    let records_arguments = site.kind == Kind::PatchPoint && call.call.site.convention == Convention::ANY_REGISTER;
    let mut places = if records_arguments { register_places(selector, call)? } else { Vec::new() };
    // Each live value in a register, with the index of its place.
    let mut live: Vec<(usize, Virtual)> = Vec::new();
    for &[value, size] in site.entries {
        let size = selector.context.as_u64(size).expect("a size is a number") as u16;
        places.push(match (selector.slot_of(value), selector.context.as_i64(value)) {
            (Some(slot), _) if size == 0 => Place::Address(slot),
            (Some(slot), _) => Place::Slot { slot, size },
            (_, Some(number)) => Place::Constant(number),
            _ if site.kind == Kind::Statepoint => {
                return Err(Error::unsupported("a statepoint's `alloca` is more aligned than the stack"));
            }
            _ => {
                live.push((places.len(), selector.register(value)));
                Place::Operand { index: 0, size: size_of(selector, value) }
            }
        });
    }
    add_callee(selector);
    for (place, register) in live {
        if let Place::Operand { index, .. } = &mut places[place] {
            *index = selector.operand_count();
        }
        selector.operand(Operand::read(register, Constraint::Anywhere));
    }
    let (callee, op) = (site.callee(selector.context, &call.call), selector.ops.len() as u32);
    let plans = &mut selector.function.stack_maps;
    plans.push(Plan { kind: site.kind, id: site.id, bytes: site.bytes, callee, op, places });
    Ok(plans.len() as u32 - 1)
}

fn size_of<P>(selection: &Selection<'_, P>, value: Value) -> u16 {
    selection.context.store_size(selection.type_of(value)) as u16
}

/// With `anyregcc`, a record starts with the registers of the result and of the arguments.
fn register_places<P>(selection: &Selection<'_, P>, call: &CallSite<'_>) -> Result<Vec<Place>> {
    let (context, result) = (selection.context, selection.body[call.inst].ty);
    let arguments = call.call.arguments.iter().map(|&argument| selection.type_of(argument));
    let types = result_types(context, &result).iter().copied().chain(arguments);
    let results = call.convention.result_locations(context, result);
    let place = |(ty, location): (Type, &Location)| match *location {
        Location::Register(register) => Ok(Place::Register { register, size: context.store_size(ty) as u16 }),
        _ => Err(Error::unsupported("this patch point has more `anyregcc` arguments than there are registers")),
    };
    types.zip(results.iter().chain(&call.assignment.locations)).map(place).collect()
}
