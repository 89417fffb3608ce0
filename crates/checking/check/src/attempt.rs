//! The order in which encodings are tried.

use std::time::Instant;

use bezoar_semantics::Bits;
use rustc_hash::FxHashSet;
use typed_arena::Arena;

use crate::compare::{Goal, goals};
use crate::encode::{Ambiguity, Behaviour, Caveat, Copies, Inputs, Mode, Pairing, World};
use crate::solve::{Question, Solver};
use crate::term::{Limit, Model, Nature, Result, Stop, Store, Term, cone};
use crate::{Function, Options, Verdict, explain};

/// How much of the time the paired encoding may take, when it is not the only one.
const PAIRED_SHARE: f32 = 0.8;
/// By what share of the time the attempt with inputs that are partly undef has to end.
const PARTLY_UNDEF_SHARE: f32 = 0.9;
/// How much of the time may go into a question on the side, such as for a counterexample with small numbers.
const SIDE_SHARE: f32 = 0.05;

const OPEN_QUESTION: &str = "the answer depends on what is left open, such as whether memory without a value is poison";
const ANY_SET: &str = "the target may go wrong if an input is any of several values at each use, as undef can be";

pub fn check(source: Function<'_>, target: Function<'_>, options: &Options<'_>) -> Verdict {
    let start = Instant::now();
    let after = |share: f32| start + options.timeout.mul_f32(share);
    let verdict = Pairing::new([source, target]).and_then(|pairing| {
        let attempt = |mode, share| attempt(&pairing, options, mode, after(share));
        if pairing.has_same_loops() && matches!(attempt(Mode::Paired, PAIRED_SHARE), Ok((Verdict::Proved, _))) {
            return Ok(Verdict::Proved);
        }
        let (verdict, takes_undef) = attempt(Mode::Exact(Inputs::Defined), 1.0)?;
        if !takes_undef || !matches!(verdict, Verdict::Proved) {
            return Ok(verdict);
        }
        let general = attempt(Mode::Exact(Inputs::PartlyUndef), PARTLY_UNDEF_SHARE).map(|(verdict, _)| verdict);
        if matches!(general, Ok(Verdict::Proved)) {
            return Ok(attempt(Mode::Exact(Inputs::AnySet), 1.0)?.0);
        }
        // A counterexample with inputs that are wholly undef is easier to find, and to read.
        match attempt(Mode::Exact(Inputs::Undef), 1.0) {
            Ok((example @ Verdict::Counterexample(_), _)) => Ok(example),
            _ => general,
        }
    });
    verdict.unwrap_or_else(|stop| {
        Verdict::Unknown(match stop {
            Stop::Limit(Limit::Time) => "the time ran out".to_owned(),
            Stop::Limit(Limit::Size) => "the query is too large".to_owned(),
            Stop::Unsupported(reason) => reason,
        })
    })
}

/// Also says whether any input was met that could be undef.
fn attempt(pairing: &Pairing<'_>, options: &Options<'_>, mode: Mode, deadline: Instant) -> Result<(Verdict, bool)> {
    let (arena, copies) = (Arena::new(), Copies::default());
    let store = Store::new(&arena, deadline);
    let worlds = [(); 2].map(|()| World::new(&store, pairing, options, mode, &copies));
    let (mut world, mut sides) = (&worlds[0], [worlds[0].run(0)?, worlds[0].run(1)?]);
    // Only now is it known which undef the source has to pick anew, to keep up with the target.
    if !copies.is_empty() {
        (world, sides) = (&worlds[1], [worlds[1].run(0)?, worlds[1].run(1)?]);
    }
    if matches!(mode, Mode::Exact(Inputs::PartlyUndef | Inputs::AnySet)) && follows_from_defined_inputs(&sides) {
        return Ok((Verdict::Proved, true));
    }
    let goals = goals(world, &mut sides);
    let facts = world.facts(&mut sides[0].doubts);
    let solver = Solver { store: &store, options, facts: &facts, deadline };
    Ok((Comparison { world, solver, sides: &sides, goals: &goals }.verdict()?, world.takes_undef.get()))
}

/// If each thing that the target does rests on one pick from each undef, it does only what it does for some defined
/// inputs, and the source may pick those. That is enough, unless a side has to freeze one value for all its uses.
fn follows_from_defined_inputs(sides: &[Behaviour<'_>; 2]) -> bool {
    let is_frozen = |choice: &Term<'_>| choice.as_choice().is_some_and(|it| it.nature == Nature::Frozen);
    if sides[1].dwells_on_undef || sides.iter().flat_map(|side| &side.choices).any(is_frozen) {
        return false;
    }
    let picks_once = |terms: Vec<Term<'_>>| {
        let (choices, mut origins) = (cone(terms, |term| term.has_undef), FxHashSet::default());
        choices.into_iter().filter_map(Term::as_choice).all(|choice| origins.insert(choice.origin))
    };
    let Behaviour { undefined, gaps, events, .. } = &sides[1];
    let conditions = undefined.iter().map(|it| it.0).chain(gaps.iter().map(|gap| gap.condition));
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
        let (arena, copies, pairing) = (Arena::new(), Copies::default(), Pairing::new([function; 2])?);
        let store = Store::new(&arena, deadline);
        let world = World::new(&store, &pairing, options, Mode::Exact(Inputs::Defined), &copies);
        let mut run = world.run(0)?;
        let facts = world.facts(&mut run.doubts);
        let is_defined = store.all(run.undefined.iter().map(|(condition, _)| !*condition));
        let question =
            Question { premise: is_defined, goals: vec![store.truth(true)], choices: run.choices, probes: Vec::new() };
        Ok(Solver { store: &store, options, facts: &facts, deadline }.answer(&question)?.is_none())
    };
    decide().unwrap_or(false)
}

struct Comparison<'t> {
    world: &'t World<'t>,
    solver: Solver<'t>,
    sides: &'t [Behaviour<'t>; 2],
    goals: &'t [Goal<'t>],
}

impl<'t> Comparison<'t> {
    fn verdict(&self) -> Result<Verdict> {
        let [source, target] = self.sides;
        let gaps = || source.gaps.iter().chain(&target.gaps);
        let caveats: Vec<&Caveat<'t>> = gaps().chain(&source.doubts).chain(&target.doubts).collect();
        let failures: Vec<Term<'t>> = self.goals.iter().map(|goal| goal.condition).collect();
        let obstacles = failures.iter().copied().chain(gaps().map(|gap| gap.condition)).collect();
        let Some(mut model) = self.ask(self.solver, None, obstacles)? else {
            return Ok(Verdict::Proved);
        };
        let reason = caveats.iter().find(|caveat| model.holds(caveat.condition)).map(|caveat| caveat.reason.clone());
        let unknown = || Verdict::Unknown(reason.clone().unwrap_or_else(|| OPEN_QUESTION.to_owned()));
        if self.world.mode == Mode::Paired {
            return Ok(unknown());
        } else if self.world.mode == Mode::Exact(Inputs::AnySet) {
            return Ok(Verdict::Unknown(ANY_SET.to_owned()));
        }
        let is_sure = !self.solver.store.any(caveats.iter().map(|caveat| caveat.condition));
        // What held for one choice of the source's says nothing of the caveats under others.
        let has_readings = cone(failures.iter().copied().chain(source.undefined.iter().map(|it| it.0)), |_| true)
            .iter()
            .any(|term| self.readings().contains(term));
        if reason.is_some() || has_readings || !(is_sure.is_all_ones() || self.own_choices().is_empty()) {
            match self.ask(self.solver, Some(is_sure), failures.clone()) {
                Ok(Some(sure)) => model = sure,
                Err(stop) if reason.is_none() => return Err(stop),
                _ => return Ok(unknown()),
            }
        }
        let is_plain = self.world.has_plain_arguments();
        if !model.holds(is_plain) {
            let deadline = self.solver.deadline.min(Instant::now() + self.solver.options.timeout.mul_f32(SIDE_SHARE));
            model = self
                .ask(Solver { deadline, ..self.solver }, Some(is_sure & is_plain), failures)
                .ok()
                .flatten()
                .unwrap_or(model);
        }
        Ok(explain::counterexample(self.world, self.sides, self.goals, &mut model)
            .map_or_else(unknown, Verdict::Counterexample))
    }

    /// Those that the source does not make together with the target.
    fn own_choices(&self) -> Vec<Term<'t>> {
        let shared: FxHashSet<_> = self.sides[1].choices.iter().collect();
        self.sides[0].choices.iter().filter(|choice| !shared.contains(choice)).copied().collect()
    }

    /// With `is_sure`, the model is to be a counterexample, and so has to be one under either reading of memory.
    fn ask(&self, solver: Solver<'t>, is_sure: Option<Term<'t>>, goals: Vec<Term<'t>>) -> Result<Option<Model<'t>>> {
        let premise = solver.store.all(self.sides[0].undefined.iter().map(|(condition, _)| !*condition).chain(is_sure));
        let mut choices = self.own_choices();
        let strays = !self.follows_target(&choices, &goals);
        if is_sure.is_some() {
            choices.extend(self.readings());
        }
        let goals = goals.into_iter().map(|goal| goal | strays).collect();
        solver.answer(&Question { premise: premise | strays, goals, choices, probes: self.world.probes().into() })
    }

    fn readings(&self) -> [Term<'t>; 3] {
        Ambiguity::ALL.map(|ambiguity| self.world.is_strict(ambiguity))
    }

    /// Whether the source picks only such members of the inputs as the target picks in `goals`, or the first. An input
    /// need have no others, so this loses little, and it leaves the solver finitely many to try.
    fn follows_target(&self, choices: &[Term<'t>], goals: &[Term<'t>]) -> Term<'t> {
        let store = self.solver.store;
        if self.world.mode != Mode::Exact(Inputs::AnySet) {
            return store.truth(true);
        }
        let undefined = self.sides[0].undefined.iter().map(|it| it.0);
        let used: FxHashSet<_> = cone(goals.iter().copied().chain(undefined), |_| true).into_iter().collect();
        let indices = |choices: &[Term<'t>]| -> Vec<Term<'t>> {
            choices.iter().copied().filter(|it| used.contains(it) && self.world.is_index(*it)).collect()
        };
        let origin = |term: Term<'t>| term.as_choice().map(|choice| choice.origin);
        let picked = indices(&self.sides[1].choices);
        let probed: Vec<_> = self.world.probed_indices().into_iter().filter(|it| used.contains(it)).collect();
        let follows = |index: Term<'t>| {
            // Without a use of the very same input, one under another name may do, such as a load at an equal address.
            let has_kin = picked.iter().any(|&other| origin(other) == origin(index));
            let kin = picked.iter().filter(|&&other| !has_kin || origin(other) == origin(index));
            index.is(0) | store.any(kin.chain(&probed).map(|other| index.equals(other)))
        };
        store.all(indices(choices).into_iter().map(follows))
    }
}
