//! Internal to bezoar: proves or refutes that one function refines another.
//!
//! Both functions are executed on terms (`encode`), with the meaning that `bezoar_semantics` gives, in one unknown
//! world. `compare` says in which ways the target could then go wrong, and `solve` looks for one. Where the model is not
//! exact, a run notes a *gap*, which no proof may reach, or a *doubt*, which no counterexample may.
//!
//! `roles` says of every attribute and kind of metadata how it is dealt with, so that none is passed over. `symbols` and
//! `modules` compare what lies outside the bodies.

mod attempt;
mod compare;
mod encode;
mod explain;
mod fingerprint;
mod modules;
mod roles;
mod solve;
mod symbols;
mod term;

use std::time::Duration;

pub use attempt::{check, is_always_undefined};
use bezoar_ir::{Body, Context, Global, Inst, keywords};
pub use modules::{Comparison, Difference, Pair};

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
