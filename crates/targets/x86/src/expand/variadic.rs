//! Reading and copying a `va_list`. It is Microsoft's in a `win64cc` function, and else System V's.

use bezoar_ir::{Access, Align, Convention, Type};
use bezoar_legalise::Term;

use crate::Features;
use crate::convention::passed_as;
use crate::convention::va_list::*;

const FIELD: Access = Access::plain(Align::at_least(4));

/// The next argument. Aggregates, and vectors that no one register carries as they are, are for the front end to take apart.
pub fn next(features: Features, list: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (expander, context) = (list.expander, list.expander.context());
    let size = context.alloc_size(ty).next_multiple_of(8);
    let passed = passed_as(context, features, ty);
    let most = if context.as_vector(ty).is_some() { u64::from(features.vector_bits() / 8) } else { 16 };
    if size > most || context.is_aggregate(passed) || context.bit_size(passed) != context.bit_size(ty) {
        return None;
    }
    if expander.convention() == Convention::WIN64 {
        return Some(next_by_position(list, ty));
    }
    let from_stack = || {
        let cursor = list.offset(STACK_AREA as u64);
        let start = ((cursor.load(Type::PTR, FIELD).bits() + (size - 1)) & -(size as i64)).read_as(Type::PTR);
        cursor.store(start.offset(size), FIELD);
        start
    };
    let from_registers = |field: i32, step: u64, end: i32| {
        let cursor = list.offset(field as u64);
        let offset = cursor.load(Type::I32, FIELD);
        let saved = || {
            cursor.store(offset + step, FIELD);
            list.offset(SAVE_AREA as u64).load(Type::PTR, FIELD).advance(offset.fit(64))
        };
        expander.either(offset.above(end as u64 - step), from_stack, saved)
    };
    let address = match ty {
        _ if ty == Type::X86_FP80 || size > 16 => from_stack(),
        _ if ty.is_int() || ty.is_pointer() => from_registers(GENERAL_OFFSET, size, SAVED_VECTORS),
        _ => from_registers(VECTOR_OFFSET, 16, SAVE_AREA_SIZE),
    };
    Some(address.load(ty, FIELD))
}

/// Each argument is one word, which for a larger type is the address of a copy. A wide integer is several arguments.
fn next_by_position(list: Term<'_>, ty: Type) -> Term<'_> {
    let context = list.expander.context();
    let (size, slot) = (context.alloc_size(ty).next_multiple_of(8), list.load(Type::PTR, FIELD));
    let is_copied = !ty.is_int() && (size > 8 || context.as_vector(ty).is_some());
    list.store(slot.offset(if is_copied { 8 } else { size }), FIELD);
    let address = if is_copied { slot.load(Type::PTR, FIELD) } else { slot };
    address.load(ty, FIELD)
}

pub fn copy([to, from]: [Term<'_>; 2]) -> Term<'_> {
    let words = if to.expander.convention() == Convention::WIN64 { 1 } else { 3 };
    to.store(from.load(to.expander.context().array_type(Type::I64, words), FIELD), FIELD)
}
