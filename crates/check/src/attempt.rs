//! The order in which encodings are tried.

use std::time::Instant;

use typed_arena::Arena;

use crate::compare::{Goal, goals};
use crate::encode::{Behaviour, Caveat, Mode, Pairing, World};
use crate::solve::{Question, Solver};
use crate::term::{Limit, Model, Result, Stop, Store, Term, cone};
use crate::{Function, Options, Verdict, explain};

/// How much of the time the paired encoding may take, when it is not the only one.
const PAIRED_SHARE: f32 = 0.8;
/// How much of the time may go into making a counterexample's numbers small.
const SHRINKING_SHARE: f32 = 0.02;

const OPEN_QUESTION: &str = "the answer depends on what is left open, such as whether memory without a value is poison";

pub fn check(source: Function<'_>, target: Function<'_>, options: &Options<'_>) -> Verdict {
    let start = Instant::now();
    let after = |share: f32| start + options.timeout.mul_f32(share);
    let verdict = Pairing::new([source, target]).and_then(|pairing| {
        let attempt = |mode, share| attempt(&pairing, options, mode, after(share));
        if pairing.has_same_loops() && matches!(attempt(Mode::Paired, PAIRED_SHARE), Ok(Verdict::Proved)) {
            return Ok(Verdict::Proved);
        }
        match attempt(Mode::Exact { has_undef_inputs: false }, 1.0)? {
            Verdict::Proved if pairing.takes_undef() => attempt(Mode::Exact { has_undef_inputs: true }, 1.0),
            verdict => Ok(verdict),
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

fn attempt(pairing: &Pairing<'_>, options: &Options<'_>, mode: Mode, deadline: Instant) -> Result<Verdict> {
    let arena = Arena::new();
    let store = Store::new(&arena, deadline);
    let world = World::new(&store, pairing, options, mode);
    let mut sides = [world.run(0)?, world.run(1)?];
    let goals = goals(&world, &mut sides);
    let facts = world.facts();
    let solver = Solver { store: &store, options, facts: &facts, deadline };
    Comparison { world: &world, solver, sides: &sides, goals: &goals }.verdict()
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
        }
        let is_sure = !self.solver.store.any(caveats.iter().map(|caveat| caveat.condition));
        // What held for one choice of the source's says nothing of the caveats under others.
        let has_readings = cone(failures.iter().copied().chain(source.undefined.iter().map(|it| it.0)), |_| true)
            .contains(&self.world.is_strict());
        if reason.is_some() || has_readings || !(is_sure.is_all_ones() || self.own_choices().is_empty()) {
            match self.ask(self.solver, Some(is_sure), failures.clone()) {
                Ok(Some(sure)) => model = sure,
                Err(stop) if reason.is_none() => return Err(stop),
                _ => return Ok(unknown()),
            }
        }
        let is_plain = self.world.has_plain_arguments();
        if !model.holds(is_plain) {
            let deadline =
                self.solver.deadline.min(Instant::now() + self.solver.options.timeout.mul_f32(SHRINKING_SHARE));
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
        let shared: rustc_hash::FxHashSet<_> = self.sides[1].choices.iter().collect();
        self.sides[0].choices.iter().filter(|choice| !shared.contains(choice)).copied().collect()
    }

    /// With `is_sure`, the model is to be a counterexample, and so has to be one under either reading of memory.
    fn ask(&self, solver: Solver<'t>, is_sure: Option<Term<'t>>, goals: Vec<Term<'t>>) -> Result<Option<Model<'t>>> {
        let premise = solver.store.all(self.sides[0].undefined.iter().map(|(condition, _)| !*condition).chain(is_sure));
        let choices = self.own_choices().into_iter().chain(is_sure.map(|_| self.world.is_strict())).collect();
        solver.answer(&Question { premise, goals, choices, probes: self.world.probes().into() })
    }
}
