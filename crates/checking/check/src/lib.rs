//! Internal to bezoar: proves or refutes that one function refines another.
//!
//! This is translation validation (Pnueli, Siegel and Singerman, 1998), with the notion of refinement of Alive2 (Lopes
//! and others, 2021). Unlike Alive2, it proves loops by induction where the two sides agree in structure, and it does
//! not give a proof for a loop that is merely unrolled up to a bound.
//!
//! | Module | Job |
//! |---|---|
//! | `strategy` | chooses the encodings to try |
//! | `analysis` | finds loops, calls and allocas, and guesses which of them correspond |
//! | `encode` | executes each function symbolically, which gives the terms of `model` |
//! | `refinement` | lists the conditions under which the target goes wrong |
//! | `decide`, `solve` | look for inputs that meet one of those conditions |
//! | `explain` | turns such inputs into a counterexample |
//! | `roles` | says how each attribute and kind of metadata is treated, so that none is ignored |
//! | `symbols`, `modules` | compare what lies outside the bodies of functions |

mod analysis;
mod decide;
mod encode;
mod explain;
mod fingerprint;
mod model;
mod modules;
mod refinement;
mod roles;
mod solve;
mod stop;
mod strategy;
mod symbols;
mod term;

use std::time::Duration;

use bezoar_ir::{Body, Context, Global, Inst, keywords};
pub use modules::{Comparison, Difference, Pair};
pub use strategy::{check, is_always_undefined};

/// A verified function.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub context: &'a Context,
    pub global: Global,
    pub body: &'a Body,
}

/// Hands an SMT-LIB script to a solver for at most so long, and gives what that printed.
pub type Ask<'a> = dyn Fn(&str, Duration) -> Result<String, String> + Sync + 'a;

#[derive(Clone, Copy)]
pub struct Options<'a> {
    pub timeout: Duration,
    /// How often a loop may go round again.
    pub unroll: u32,
    /// Whether the change is known to have drawn on nothing outside the function, but for attributes and constants.
    pub is_local: bool,
    /// In place of the embedded solver.
    pub solver: Option<&'a Ask<'a>>,
    /// Is shown each query, as SMT-LIB.
    pub listener: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl Default for Options<'_> {
    fn default() -> Self {
        Self { timeout: Duration::from_secs(10), unroll: 4, is_local: false, solver: None, listener: None }
    }
}

#[derive(Clone, Debug)]
pub enum Verdict {
    Proved,
    Counterexample(Counterexample),
    /// With the reason.
    Unknown(String),
}

keywords! {
    pub enum Problem {
        Undefined = "the target has undefined behaviour where the source has none",
        Poison = "the target is more poisonous",
        Undef = "the target is undef where the source has one value",
        Value = "the target gives another value",
        Memory = "the target leaves other contents in memory",
        Control = "the target calls, returns or unwinds where the source does not",
    }
}

/// Values are spelled as in text, and a pointer as its object and offset.
#[derive(Clone, Debug)]
pub struct Counterexample {
    pub problem: Problem,
    /// The target's instruction at which it shows; `None` for the entry.
    pub place: Option<Inst>,
    /// What differs, as in "1 in the source, 2 in the target".
    pub detail: Option<String>,
    pub arguments: Vec<String>,
    /// What the source and the target execute. The source's choices are among those that it could make.
    pub traces: [Vec<Step>; 2],
}

#[derive(Clone, Debug)]
pub struct Step {
    pub inst: Inst,
    pub value: Option<String>,
    pub is_undefined: bool,
}
