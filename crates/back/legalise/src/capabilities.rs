//! What a target tells the legaliser.

use bezoar_ir::{Context, Convention, FloatKind, Type};

use crate::{Expander, Operation, Term};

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

/// A function of the compiler's runtime library or of the C library.
#[derive(Clone, Copy, Debug)]
pub struct Routine<'a> {
    pub name: &'a str,
    pub convention: Convention,
}

/// What a target has beyond the core, which is, on legal scalar types:
///
/// - branches, `switch`, `phi`, `select`, `freeze`, calls, `alloca`, `getelementptr` and plain loads and stores;
/// - integer arithmetic but for division (on `i1` only `and`, `or` and `xor`), `icmp`, and casts among integers and pointers.
pub trait Capabilities {
    fn registers(&self) -> Registers;

    /// Whether the selector takes an operation outside the core. All of its types are legal.
    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool;

    /// Whether a result made of these legal `pieces` comes back in registers, and not through memory.
    fn returns_in_registers(&self, context: &Context, convention: Convention, pieces: &[Type]) -> bool;

    /// The convention that a variadic function follows in place of its own.
    fn variadic_convention(&self, convention: Convention) -> Convention {
        convention
    }

    /// The type as which a vector, a `half` or a `bfloat` is passed and returned. The question is repeated until the
    /// answer stays the same.
    ///
    /// For a vector that is one of the same size, an array of its lanes, a vector of as many wider integers, or one of
    /// more lanes. For a float it is a wider one, whose low bits are used.
    fn passed_as(&self, _: &Context, ty: Type) -> Type {
        ty
    }

    /// The target's own expansion of an operation that it does not support, which goes before the shared ones.
    fn expand<'e>(&self, _: &'e Expander<'e>, _: &Operation<'_>) -> Option<Term<'e>> {
        None
    }

    /// The sign of each lane of a vector register, as the low bits of an `i32`, if there is a quick way to get that.
    fn sign_bits<'e>(&self, _: Term<'e>) -> Option<Term<'e>> {
        None
    }

    /// How to call what libgcc or the C library calls `name`, if it can be called.
    fn routine<'a>(&self, name: &'a str) -> Option<Routine<'a>> {
        Some(Routine { name, convention: Convention::C })
    }
}
