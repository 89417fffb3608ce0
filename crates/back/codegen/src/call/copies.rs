//! Conventions that pass a large argument as the address of a copy, as Microsoft's for x64 does.

use bezoar_ir::{AttributeKind, Context, Type, Value};

use super::assignment::{Argument, Location};
use super::convention::{ByValue, Variadic};
use super::hooks::CallLowering;
use super::moves::extended;
use super::state::{Area, Bindings, CallKind, CallSite, Transfer};
use crate::machine::Virtual;
use crate::registers::Class;

/// Writes the stack arguments to `area`, and binds the others to their registers.
pub(super) fn pass_with_copies<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>, area: Area) -> Transfer {
    // A copy may take a call, so they are all made before any argument is in place.
    let mut copies = Vec::new();
    for (index, &location) in site.assignment.locations.iter().enumerate() {
        if let Location::ByValue { offset, size } = location {
            selector.pass_by_value(site.call.arguments[index], area.at(offset), size, &mut Bindings::new());
        } else {
            copies.push((index, copy(selector, site, index)));
        }
    }
    let mut transfer = Transfer::new(site.convention, area);
    for (index, copy) in copies {
        let (piece, location) = (site.arguments[index], site.assignment.locations[index]);
        let (value, ty) = match copy {
            Some(address) => (address, Type::PTR),
            None => (extended(selector, site.call.arguments[index], piece.attributes), piece.ty),
        };
        transfer.send(selector, value, ty, location);
        if site.is_variadic
            && site.convention.variadic == Variadic::FloatsInBoth
            && let Location::Register(register) = location
            && register.class() == Class::Float
        {
            let registers = site.convention.arguments;
            let position = registers.float.iter().position(|&it| it == register).expect("it is an argument register");
            transfer.bindings.push((selector.float_to_words(value, ty)[0], registers.integer[position]));
        }
    }
    transfer
}

/// Whether an argument is passed as the address of a copy.
pub(super) fn is_copied(context: &Context, site: &CallSite<'_>, piece: Argument<'_>) -> bool {
    site.convention.passes_address_of(context, piece.ty)
        || (site.convention.by_value == ByValue::Reference && piece.attributes.has(AttributeKind::ByVal))
}

/// If an argument is passed as the address of a copy, makes that copy and returns its address.
fn copy<'a, S: CallLowering<'a>>(selector: &mut S, site: &CallSite<'a>, index: usize) -> Option<Virtual> {
    let (context, value, piece) = (selector.context, site.call.arguments[index], site.arguments[index]);
    if !is_copied(context, site, piece) {
        return None;
    }
    if site.kind == CallKind::Tail {
        return Some(reuse_copy(selector, value, piece, index));
    }
    let object = piece.attributes.ty(AttributeKind::ByVal);
    let size = context.alloc_size(object.unwrap_or(piece.ty));
    let align = piece.attributes.align().unwrap_or_else(|| context.abi_align(object.unwrap_or(piece.ty)));
    let address = selector.room_for_copy(size, align.max(S::STACK_ALIGN));
    let to = Area::Register(address).at(0);
    if object.is_some() {
        selector.pass_by_value(value, to, size as u32, &mut Bindings::new());
    } else {
        let value = selector.register(value);
        selector.store_argument(value, piece.ty, to);
    }
    Some(address)
}

/// Our frame is gone after a `musttail` call. It has our own prototype, so it can have the copy that we were given.
fn reuse_copy<'a, S: CallLowering<'a>>(selector: &mut S, value: Value, piece: Argument<'_>, index: usize) -> Virtual {
    let register = selector.register(value);
    if piece.attributes.has(AttributeKind::ByVal) {
        if value != Value::parameter(index as u32) {
            selector.refuse("with this convention, a tail call can only pass on its own `byval` parameter".into());
        }
        return register;
    }
    let address = selector.temporary(Class::Integer);
    selector.call_state().reused_copies.push((index, address));
    selector.store_argument(register, piece.ty, Area::Register(address).at(0));
    address
}

/// Loads the parameter whose copy has its address in `location`.
pub(super) fn receive_copy<'a, S: CallLowering<'a>>(
    selector: &mut S,
    transfer: &Transfer,
    index: usize,
    location: Location,
) -> Virtual {
    let pointer = Argument { ty: Type::PTR, attributes: &Default::default() };
    let address = transfer.receive(selector, pointer, location);
    for (_, reused) in selector.call_state().reused_copies.clone().into_iter().filter(|&(it, _)| it == index) {
        selector.alias(reused, address);
    }
    let ty = selector.body.parameters[index];
    selector.load_argument(ty, Area::Register(address).at(0))
}
