//! The result of encoding one function: when it is undefined, what the environment sees, and where the model is
//! inexact.
//!
//! An *underapproximation* is a condition under which the model may leave out real behaviour, as when a loop runs past
//! the unrolling bound. No proof may reach one. An *overapproximation* is a condition under which the model may allow
//! behaviour that cannot happen. No counterexample may reach either kind. So an inexact model can only ever give
//! "unknown".

use std::ops::Range;

use bezoar_ir::Inst;

use super::event::Event;
use super::value::ObservedValue;
use crate::term::Term;

/// A condition under which the model is not exact, and the reason to show.
pub struct Approximation<'t> {
    pub condition: Term<'t>,
    pub reason: String,
}

impl<'t> Approximation<'t> {
    pub fn new(condition: Term<'t>, reason: impl ToString) -> Option<Self> {
        (!condition.is_zero()).then(|| Self { condition, reason: reason.to_string() })
    }
}

/// One instruction of a trace, for a counterexample to show.
pub struct TraceStep<'t> {
    pub inst: Inst,
    pub reach: Term<'t>,
    pub value: Option<ObservedValue<'t>>,
    /// Its part of [`Behaviour::undefined`].
    pub undefined: Range<usize>,
}

/// All that a function may do.
#[derive(Default)]
pub struct Behaviour<'t> {
    /// The conditions for undefined behaviour, each with its instruction.
    pub undefined: Vec<(Term<'t>, Option<Inst>)>,
    pub events: Vec<Event<'t>>,
    pub choices: Vec<Term<'t>>,
    pub underapproximations: Vec<Approximation<'t>>,
    pub overapproximations: Vec<Approximation<'t>>,
    pub steps: Vec<TraceStep<'t>>,
    /// Whether it reads memory, calls a function without effects, or needs a value that may be undef not to be.
    pub inspects_undef: bool,
}
