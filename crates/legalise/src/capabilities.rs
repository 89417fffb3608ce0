//! What a target tells the legaliser.

use bezoar_ir::{Context, Convention, FloatKind, Type};

use crate::Operation;

/// The types that a target's registers hold. Pointers and `i1` always have one.
#[derive(Clone, Copy, Debug)]
pub struct Registers {
    /// The width of the widest integer. Every power of two from 8 to this is legal.
    pub word: u32,
    /// The floats that can at least be loaded, stored, chosen between and passed. Others travel as integers.
    pub floats: &'static [FloatKind],
    /// The width of a vector, or 0. Only a little-endian target may have vectors.
    pub vector: u32,
}

/// What a target has beyond the core, which is, on legal scalar types:
///
/// - branches, `switch`, `phi`, `select`, `freeze`, calls, `alloca`, `getelementptr` and plain loads and stores;
/// - integer arithmetic but for division, `icmp`, and casts among integers and pointers.
pub trait Capabilities {
    fn registers(&self) -> Registers;

    /// Whether the selector takes an operation outside the core. All of its types are legal.
    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool;

    /// Whether a result made of these legal `pieces` comes back in registers, and not through memory.
    fn returns_in_registers(&self, context: &Context, convention: Convention, pieces: &[Type]) -> bool;
}
