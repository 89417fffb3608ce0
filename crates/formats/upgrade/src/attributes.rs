//! Attributes that the language has replaced.

use bezoar_ir::MemoryAccess::{Read, ReadWrite, Write};
use bezoar_ir::MemoryLocation::{Argument, Inaccessible};
use bezoar_ir::{AttributeKind, Attributes, MemoryEffects};

/// What an older function attribute allows. A function with several is allowed what all of them allow.
pub fn old_memory_attribute(name: &[u8]) -> Option<MemoryEffects> {
    let none = MemoryEffects::NONE;
    Some(match name {
        b"readnone" => none,
        b"readonly" => MemoryEffects::everywhere(Read),
        b"writeonly" => MemoryEffects::everywhere(Write),
        b"argmemonly" => none.with(Argument, ReadWrite),
        b"inaccessiblememonly" => none.with(Inaccessible, ReadWrite),
        b"inaccessiblemem_or_argmemonly" => none.with(Argument, ReadWrite).with(Inaccessible, ReadWrite),
        _ => return None,
    })
}

/// Replaces the string attributes that have other spellings now.
pub fn upgrade_string_attributes(attributes: &mut Attributes) {
    let is_true = |value: Box<[u8]>| *value == *b"true";
    let everywhere = attributes.remove_string("no-frame-pointer-elim").map(is_true);
    match (everywhere, attributes.remove_string("no-frame-pointer-elim-non-leaf")) {
        (Some(true), _) => attributes.set_string(b"frame-pointer", b"all"),
        (_, Some(_)) => attributes.set_string(b"frame-pointer", b"non-leaf"),
        (Some(false), None) => attributes.set_string(b"frame-pointer", b"none"),
        (None, None) => {}
    }
    if attributes.remove_string("null-pointer-is-valid").is_some_and(is_true) {
        attributes.add(AttributeKind::NullPointerIsValid);
    }
}
