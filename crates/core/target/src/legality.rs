//! Which types and operations a target's instruction selector takes as they are. The legaliser expands the rest.

use std::any::Any;

use bezoar_ir::{Context, FloatKind};

use crate::{CostTable, Operation};

/// What a subtarget has beyond the core that every target has. On legal scalar types, that core is:
///
/// - branches, `switch`, `phi`, `select`, `freeze`, calls, `alloca`, `getelementptr` and plain loads and stores;
/// - integer arithmetic but for division (on `i1` only `and`, `or` and `xor`), `icmp`, and casts among integers
///   and pointers.
pub trait LegalOperations: CostTable + Any + Send + Sync {
    fn legal_types(&self) -> LegalTypes;

    /// Whether the selector takes an operation outside the core. All of its types are legal.
    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool;
}

/// The types that a target's registers hold. Pointers and `i1` always have one.
#[derive(Clone, Copy, Debug)]
pub struct LegalTypes {
    /// The width of the widest integer. Every power of two from 8 to this is legal.
    pub word: u32,
    /// The floats that can at least be loaded, stored, chosen between and passed. Others travel as integers.
    pub floats: &'static [FloatKind],
    /// The width of the narrowest vector, or 0. Only a little-endian target may have vectors.
    pub vector: u32,
    /// Every power of two from there to this is the width of a vector too. Where there are several, the selector has
    /// to take the shuffles that give a half of a vector, and that join two halves.
    pub widest_vector: u32,
}
