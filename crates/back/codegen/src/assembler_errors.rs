//! Turns the assembler's errors into ours.

use bezoar_ir::Error;

/// An error of the same kind, for the caller to place.
#[cold]
pub fn from_assembler(error: bezoar_asm::Error) -> Error {
    if error.is_unsupported { Error::unsupported(error.message) } else { Error::unplaced(error.message) }
}

/// The same, for a fault in a statement of inline assembly.
#[cold]
pub fn from_inline_assembly(error: bezoar_asm::Error) -> Error {
    from_assembler(bezoar_asm::Error { message: format!("in the inline assembly: {}", error.message), ..error })
}
