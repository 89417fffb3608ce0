//! Attributes that the language has replaced.

use bezoar_ir::MemoryAccess::{Read, ReadWrite, Write};
use bezoar_ir::MemoryEffects;
use bezoar_ir::MemoryLocation::{Argument, Inaccessible};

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
