//! Puts the refinement conditions of one encoding to the solver, and turns its answers into a verdict.
//!
//! The first query looks for any obstacle to a proof. If there is one, a second looks for a counterexample that rests
//! on no approximation, and a third for one with small numbers.

use std::time::Instant;

use bezoar_semantics::Bits;
use rustc_hash::FxHashSet;

use crate::encode::Environment;
use crate::model::{Ambiguity, Approximation, Behaviour, Inputs, Mode};
use crate::refinement::Goal;
use crate::solve::{Query, Solver};
use crate::stop::Result;
use crate::term::{Model, Term, cone};
use crate::{Verdict, explain};

/// How much of the time may go into a query on the side, such as for a counterexample with small numbers.
pub const SIDE_SHARE: f32 = 0.05;

const OPEN_QUESTION: &str = "the answer depends on what is left open, such as whether memory without a value is poison";
const ANY_SET: &str = "the target may go wrong if an input is any of several values at each use, as undef can be";

pub struct Decider<'t> {
    pub environment: &'t Environment<'t>,
    pub solver: Solver<'t>,
    pub sides: &'t [Behaviour<'t>; 2],
    pub goals: &'t [Goal<'t>],
}

impl<'t> Decider<'t> {
    pub fn verdict(&self) -> Result<Verdict> {
        let [source, target] = self.sides;
        let underapproximations = || source.underapproximations.iter().chain(&target.underapproximations);
        let obstacles = self.failures().into_iter().chain(underapproximations().map(|it| it.condition)).collect();
        let Some(mut model) = self.ask(self.solver, None, obstacles)? else {
            return Ok(Verdict::Proved);
        };
        let approximations: Vec<&Approximation<'t>> =
            underapproximations().chain(&source.overapproximations).chain(&target.overapproximations).collect();
        let reason = approximations
            .iter()
            .find(|approximation| model.holds(approximation.condition))
            .map(|approximation| &*approximation.reason);
        let unknown = || Verdict::Unknown(reason.unwrap_or(OPEN_QUESTION).to_owned());
        match self.environment.mode {
            Mode::Lockstep => return Ok(unknown()),
            Mode::Exact(Inputs::AnySet) => return Ok(Verdict::Unknown(ANY_SET.to_owned())),
            Mode::Exact(_) => {}
        }
        let is_sure = !self.solver.pool.any(approximations.iter().map(|it| it.condition));
        if reason.is_some() || self.needs_confirmation(is_sure) {
            match self.ask(self.solver, Some(is_sure), self.failures()) {
                Ok(Some(sure)) => model = sure,
                Err(stop) if reason.is_none() => return Err(stop),
                _ => return Ok(unknown()),
            }
        }
        let mut model = self.with_small_numbers(model, is_sure);
        let example = explain::counterexample(self.environment, self.sides, self.goals, &mut model);
        Ok(example.map_or_else(unknown, Verdict::Counterexample))
    }

    fn failures(&self) -> Vec<Term<'t>> {
        self.goals.iter().map(|goal| goal.condition).collect()
    }

    /// Whether a model that reaches no approximation may still be no counterexample.
    fn needs_confirmation(&self, is_sure: Term<'t>) -> bool {
        if !is_sure.is_all_ones() && !self.own_choices().is_empty() {
            return true; // the source may reach an approximation by other choices
        }
        // It has to be a counterexample under every reading of memory.
        let undefined = self.sides[0].undefined.iter().map(|it| it.0);
        let terms = cone(self.failures().into_iter().chain(undefined), |_| true);
        self.readings().iter().any(|reading| terms.contains(reading))
    }

    /// A counterexample with small arguments and no poison, if one is found quickly, and otherwise `model`.
    fn with_small_numbers(&self, mut model: Model<'t>, is_sure: Term<'t>) -> Model<'t> {
        let is_plain = self.environment.has_plain_arguments();
        if model.holds(is_plain) {
            return model;
        }
        let deadline = self.solver.deadline.min(Instant::now() + self.solver.options.timeout.mul_f32(SIDE_SHARE));
        match self.ask(Solver { deadline, ..self.solver }, Some(is_sure & is_plain), self.failures()) {
            Ok(Some(plain)) => plain,
            _ => model,
        }
    }

    /// The source's choices that it does not share with the target.
    fn own_choices(&self) -> Vec<Term<'t>> {
        let shared: FxHashSet<_> = self.sides[1].choices.iter().collect();
        self.sides[0].choices.iter().filter(|choice| !shared.contains(choice)).copied().collect()
    }

    /// With `is_sure`, the model is to be a counterexample, and so has to be one under every reading of memory.
    fn ask(&self, solver: Solver<'t>, is_sure: Option<Term<'t>>, goals: Vec<Term<'t>>) -> Result<Option<Model<'t>>> {
        let premise = solver.pool.all(self.sides[0].undefined.iter().map(|(condition, _)| !*condition).chain(is_sure));
        let mut choices = self.own_choices();
        let strays = !self.follows_target(&choices, &goals);
        if is_sure.is_some() {
            choices.extend(self.readings());
        }
        let goals = goals.into_iter().map(|goal| goal | strays).collect();
        solver.answer(&Query { premise: premise | strays, goals, choices, probes: self.environment.probes().into() })
    }

    fn readings(&self) -> [Term<'t>; 3] {
        Ambiguity::ALL.map(|ambiguity| self.environment.is_strict(ambiguity))
    }

    /// Whether the source picks only such members of the inputs as the target picks in `goals`, or the first. An input
    /// need have no others, so this loses little, and it leaves the solver finitely many to try.
    fn follows_target(&self, choices: &[Term<'t>], goals: &[Term<'t>]) -> Term<'t> {
        let pool = self.solver.pool;
        if self.environment.mode != Mode::Exact(Inputs::AnySet) {
            return pool.truth(true);
        }
        let undefined = self.sides[0].undefined.iter().map(|it| it.0);
        let used: FxHashSet<_> = cone(goals.iter().copied().chain(undefined), |_| true).into_iter().collect();
        let indices = |choices: &[Term<'t>]| -> Vec<Term<'t>> {
            choices.iter().copied().filter(|it| used.contains(it) && self.environment.is_index(*it)).collect()
        };
        let origin = |term: Term<'t>| term.as_choice().map(|choice| choice.origin);
        let picked = indices(&self.sides[1].choices);
        let probed: Vec<_> = self.environment.probed_indices().into_iter().filter(|it| used.contains(it)).collect();
        let follows = |index: Term<'t>| {
            // Without a use of the very same input, one under another name may do, such as a load at an equal address.
            let has_same_origin = picked.iter().any(|&other| origin(other) == origin(index));
            let same_origin = picked.iter().filter(|&&other| !has_same_origin || origin(other) == origin(index));
            index.is(0) | pool.any(same_origin.chain(&probed).map(|other| index.equals(other)))
        };
        pool.all(indices(choices).into_iter().map(follows))
    }
}
