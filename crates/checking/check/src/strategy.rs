//! Tries the encodings in order of cost, and shares the time among them.
//!
//! The lockstep encoding comes first, since it proves most of what passes do, and proves loops for any number of
//! iterations. The exact encoding follows with ever more general inputs: defined ones, ones with undef bits, and any
//! sets.

use std::time::Instant;

use rustc_hash::FxHashSet;
use typed_arena::Arena;

use crate::analysis::Pairing;
use crate::decide::{Decider, SIDE_SHARE};
use crate::encode::{Environment, UndefDuplicates};
use crate::model::{Behaviour, Inputs, Mode};
use crate::refinement::goals;
use crate::solve::{Query, Solver};
use crate::stop::{Limit, Result, Stop};
use crate::term::{ChoiceKind, Term, TermPool, cone};
use crate::{Function, Options, Verdict};

/// How much of the time the lockstep encoding may take, when it is not the only one.
const LOCKSTEP_SHARE: f32 = 0.8;
/// By what share of the time the attempt with inputs that are partly undef has to end.
const PARTLY_UNDEF_SHARE: f32 = 0.9;

/// Decides whether `target` refines `source`.
pub fn check(source: Function<'_>, target: Function<'_>, options: &Options<'_>) -> Verdict {
    try_encodings([source, target], options).unwrap_or_else(|stop| {
        Verdict::Unknown(match stop {
            Stop::Limit(Limit::Time) => "the time ran out".to_owned(),
            Stop::Limit(Limit::Size) => "the query is too large".to_owned(),
            Stop::Unsupported(reason) => reason,
        })
    })
}

fn try_encodings(functions: [Function<'_>; 2], options: &Options<'_>) -> Result<Verdict> {
    let start = Instant::now();
    let pairing = Pairing::new(functions)?;
    let attempt = |mode, share| attempt(&pairing, options, mode, start + options.timeout.mul_f32(share));
    if pairing.has_same_loops()
        && let Ok((Verdict::Proved, _)) = attempt(Mode::Lockstep, LOCKSTEP_SHARE)
    {
        return Ok(Verdict::Proved);
    }
    let (verdict, takes_undef) = attempt(Mode::Exact(Inputs::Defined), 1.0)?;
    if !takes_undef || !matches!(verdict, Verdict::Proved) {
        return Ok(verdict);
    }
    let general = attempt(Mode::Exact(Inputs::PartlyUndef), PARTLY_UNDEF_SHARE).map(|(verdict, _)| verdict);
    if let Ok(Verdict::Proved) = general {
        return Ok(attempt(Mode::Exact(Inputs::AnySet), 1.0)?.0);
    }
    // A counterexample with inputs that are wholly undef is easier to find, and to read.
    match attempt(Mode::Exact(Inputs::Undef), 1.0) {
        Ok((example @ Verdict::Counterexample(_), _)) => Ok(example),
        _ => general,
    }
}

/// Also says whether any input was met that could be undef.
fn attempt(pairing: &Pairing<'_>, options: &Options<'_>, mode: Mode, deadline: Instant) -> Result<(Verdict, bool)> {
    let arena = Arena::new();
    let duplicates = UndefDuplicates::default();
    let pool = TermPool::new(&arena, deadline);
    let environments = [(); 2].map(|()| Environment::new(&pool, pairing, options, mode, &duplicates));
    let mut environment = &environments[0];
    let mut sides = [environments[0].encode(0)?, environments[0].encode(1)?];
    // Only now is it known which undef the source has to pick anew, to keep up with the target.
    if !duplicates.is_empty() {
        (environment, sides) = (&environments[1], [environments[1].encode(0)?, environments[1].encode(1)?]);
    }
    if matches!(mode, Mode::Exact(Inputs::PartlyUndef | Inputs::AnySet)) && follows_from_defined_inputs(&sides) {
        return Ok((Verdict::Proved, true));
    }
    let goals = goals(environment, &mut sides);
    let facts = environment.facts(&mut sides[0].overapproximations);
    let solver = Solver { pool: &pool, options, facts: &facts, deadline };
    Ok((Decider { environment, solver, sides: &sides, goals: &goals }.verdict()?, environment.takes_undef.get()))
}

/// If each thing that the target does rests on one pick from each undef, it does only what it does for some defined
/// inputs, and the source may pick those. That is enough, unless a side has to freeze one value for all its uses.
fn follows_from_defined_inputs(sides: &[Behaviour<'_>; 2]) -> bool {
    let is_frozen = |choice: &Term<'_>| choice.as_choice().is_some_and(|it| it.kind == ChoiceKind::Frozen);
    if sides[1].inspects_undef || sides.iter().flat_map(|side| &side.choices).any(is_frozen) {
        return false;
    }
    let picks_once = |terms: Vec<Term<'_>>| {
        let choices = cone(terms, |term| term.has_undef);
        let origins: Vec<u64> = choices.into_iter().filter_map(Term::as_choice).map(|choice| choice.origin).collect();
        FxHashSet::from_iter(&origins).len() == origins.len()
    };
    let Behaviour { undefined, underapproximations, events, .. } = &sides[1];
    let conditions = undefined.iter().map(|it| it.0).chain(underapproximations.iter().map(|it| it.condition));
    let values = events.iter().flat_map(|event| event.values.iter().flatten());
    let bytes = events.iter().flat_map(|event| &event.memory).map(|view| view.bytes[0]);
    conditions
        .map(|condition| vec![condition])
        .chain(values.map(|value| value.lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect()))
        .chain(bytes.map(|byte| vec![byte.bits, byte.poison, byte.block]))
        .all(picks_once)
}

/// Whether a function is found, in a small share of the time, to be undefined for all inputs. Anything refines it then.
pub fn is_always_undefined(function: Function<'_>, options: &Options<'_>) -> bool {
    let deadline = Instant::now() + options.timeout.mul_f32(SIDE_SHARE);
    let decide = || -> Result<bool> {
        let arena = Arena::new();
        let duplicates = UndefDuplicates::default();
        let pairing = Pairing::new([function; 2])?;
        let pool = TermPool::new(&arena, deadline);
        let environment = Environment::new(&pool, &pairing, options, Mode::Exact(Inputs::Defined), &duplicates);
        let mut run = environment.encode(0)?;
        let facts = environment.facts(&mut run.overapproximations);
        let is_defined = pool.all(run.undefined.iter().map(|(condition, _)| !*condition));
        let query =
            Query { premise: is_defined, goals: vec![pool.truth(true)], choices: run.choices, probes: Vec::new() };
        Ok(Solver { pool: &pool, options, facts: &facts, deadline }.answer(&query)?.is_none())
    };
    decide().unwrap_or(false)
}
