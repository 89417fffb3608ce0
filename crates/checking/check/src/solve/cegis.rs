//! Decides a condition that must hold for all of the source's choices: an exists-forall query.
//!
//! The method is counterexample-guided quantifier instantiation, the loop of CEGIS (Solar-Lezama and others,
//! "Combinatorial Sketching for Finite Programs", 2006). The condition is solved for a few instantiations of the
//! choices, called guesses. The model is then checked against all choices, and values that defeat it become the next
//! guess.
//!
//! Plain CEGIS instantiates with constants, and can need a round for each value. We instantiate with a term that has
//! the wanted value where there is one, and we begin by letting the source choose as the target does.

use bezoar_ir::Int;
use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Solver;
use crate::stop::Result;
use crate::term::{ChoiceKind, Kind, Model, Substitution, Term, cone, substitute};

/// Choices with this many bits in all are simply enumerated.
const MAX_ENUMERATED_BITS: u32 = 5;
/// How many terms of one width are tried in place of a choice.
const MAX_CANDIDATES: usize = 24;

/// How many ways are tried of matching the source's picks from each undef with the target's.
const MAX_MATCHINGS: usize = 64;

/// Are there inputs for which, whatever the `choices`, there are `probes` so that `premise` and one of `goals` hold?
pub struct Query<'t> {
    pub premise: Term<'t>,
    pub goals: Vec<Term<'t>>,
    pub choices: Vec<Term<'t>>,
    pub probes: Vec<Term<'t>>,
}

type Guess<'t> = FxHashMap<Term<'t>, Term<'t>>;

struct Cegis<'t> {
    solver: Solver<'t>,
    condition: Term<'t>,
    terms: Vec<Term<'t>>,
    choices: Vec<Term<'t>>,
    probes: Vec<Term<'t>>,
    /// By width, the likeliest first. None depends on a choice or a probe.
    candidates: FxHashMap<u32, Vec<Term<'t>>>,
    /// The likeliest guesses that have not been made yet.
    matchings: Vec<Guess<'t>>,
    /// How many guesses there have been. Each has probes of its own.
    count: u32,
}

impl<'t> Solver<'t> {
    pub fn answer(&self, query: &Query<'t>) -> Result<Option<Model<'t>>> {
        let condition = query.premise & self.pool.any(query.goals.iter().copied());
        let terms = if query.choices.is_empty() { Vec::new() } else { cone([condition], |_| true) };
        let occurring = |some: &[Term<'t>]| {
            some.iter()
                .filter(|term| terms.binary_search_by_key(&term.id, |it| it.id).is_ok())
                .copied()
                .collect::<Vec<_>>()
        };
        let choices = occurring(&query.choices);
        let probes = occurring(&query.probes);
        if choices.is_empty() {
            return self.solve(query.premise, &query.goals, true);
        }
        let candidates = candidates(&terms, choices.iter().chain(&probes).copied().collect());
        let search =
            Cegis { solver: *self, condition, terms, choices, probes, candidates, matchings: Vec::new(), count: 0 };
        if let Some(narrower) = search.narrowed(query)
            && self.answer(&narrower)?.is_none()
        {
            return Ok(None);
        }
        search.run(query)
    }
}

fn candidates<'t>(terms: &[Term<'t>], mut bound: FxHashSet<Term<'t>>) -> FxHashMap<u32, Vec<Term<'t>>> {
    let mut by_width: FxHashMap<u32, Vec<Term<'t>>> = FxHashMap::default();
    for &term in terms {
        if bound.contains(&term) || term.operands.iter().any(|operand| bound.contains(operand)) {
            bound.insert(term);
        } else if term.value().is_none() {
            by_width.entry(term.width).or_default().push(term);
        }
    }
    by_width
        .values_mut()
        .for_each(|terms| terms.sort_by_key(|term| (term.as_choice().is_none(), std::cmp::Reverse(term.id))));
    by_width
}

impl<'t> Cegis<'t> {
    fn run(mut self, query: &Query<'t>) -> Result<Option<Model<'t>>> {
        let pool = self.solver.pool;
        let bits = self.choices.iter().map(|choice| choice.width).sum::<u32>();
        if bits <= MAX_ENUMERATED_BITS {
            let all = (0..1 << bits)
                .map(|number| self.instance(&self.numbered(number)).of(self.condition))
                .collect::<Vec<_>>();
            return Ok(self
                .solver
                .solve(pool.all(all), &[pool.truth(true)], true)?
                .map(|model| self.with_probes(model)));
        }
        let first = self.instance(&self.in_order());
        self.matchings = self.matchings();
        let mut premise = first.of(query.premise);
        let goals = query.goals.iter().map(|&goal| first.of(goal)).collect::<Vec<_>>();
        // Numbers without a pattern tell best which term a choice has to follow.
        while let Some(mut model) = self.solver.solve(premise, &goals, self.count.is_multiple_of(4))? {
            let Some(guess) = self.counter_choices(&mut model)? else { return Ok(Some(self.with_probes(model))) };
            premise = premise & self.instance(&guess).of(self.condition);
        }
        Ok(None)
    }

    /// The query for a source that picks from each undef as the target does, which is what most proofs need. It
    /// leaves far less to search. `None` if it is the same query, or the same as the first guess.
    fn narrowed(&self, query: &Query<'t>) -> Option<Query<'t>> {
        let mut guess = self.in_order();
        let origin = |term: Term<'t>| term.as_choice().map(|choice| choice.origin);
        guess.retain(|&choice, other| origin(choice) == origin(*other));
        if guess.is_empty() || guess.len() == self.choices.len() {
            return None;
        }
        let parts = cone(query.goals.iter().copied().chain([query.premise]), |_| true);
        let bound = substitute(&parts, |term| guess.get(&term).copied());
        Some(Query {
            premise: bound.of(query.premise),
            goals: query.goals.iter().map(|&goal| bound.of(goal)).collect(),
            choices: self.choices.iter().copied().filter(|choice| !guess.contains_key(choice)).collect(),
            probes: query.probes.clone(),
        })
    }

    /// Gives the choices values, and the probes those at which the condition then holds.
    fn with_probes(&self, mut model: Model<'t>) -> Model<'t> {
        self.choices.iter().for_each(|&choice| model.set(choice, Int::zero(choice.width)));
        let at = |guess| substitute(&self.terms, |term| self.probe_for(term, guess)).of(self.condition);
        if let Some(guess) = (1..=self.count).find(|&guess| model.holds(at(guess))) {
            for &probe in &self.probes {
                let value = model.value(self.probe(probe, guess)).clone();
                model.set(probe, value);
            }
        }
        model
    }

    fn numbered(&self, mut number: u64) -> Guess<'t> {
        let take = |&choice: &Term<'t>| {
            let own = number;
            number >>= choice.width;
            (choice, choice.pool.number(choice.width, own))
        };
        self.choices.iter().map(take).collect()
    }

    /// The source chooses as the target does, choice by choice: among those of the same origin, if there are any.
    fn in_order(&self) -> Guess<'t> {
        let mut taken: FxHashMap<(Option<ChoiceKind>, Option<u64>, u32), usize> = FxHashMap::default();
        let follow = |&choice: &Term<'t>| {
            let kind = |term: Term<'t>| term.as_choice().map(|choice| choice.kind);
            let origin = |term: Term<'t>| term.as_choice().map(|choice| choice.origin);
            let mut like: Vec<Term<'t>> = self.candidates_for(choice).iter().rev().copied().collect();
            let has_same_origin = like.iter().any(|&other| origin(other) == origin(choice));
            if has_same_origin {
                like.retain(|&other| origin(other) == origin(choice));
            }
            if !has_same_origin || like.iter().any(|&other| kind(other) == kind(choice)) {
                like.retain(|&other| kind(other) == kind(choice));
            }
            let count = taken
                .entry((kind(choice), if has_same_origin { origin(choice) } else { None }, choice.width))
                .or_default();
            *count += 1;
            (choice, like.get(*count - 1).or(like.last()).map_or(choice.number(0), |&other| other))
        };
        self.choices.iter().map(follow).collect()
    }

    /// The ways in which each choice can follow one of the target's that has the same origin.
    fn matchings(&self) -> Vec<Guess<'t>> {
        let origin = |term: Term<'t>| term.as_choice().map(|choice| choice.origin);
        let mut guesses = vec![self.in_order()];
        for &choice in &self.choices {
            let first = guesses[0][&choice];
            let same_origin =
                self.candidates_for(choice).iter().filter(|&&it| origin(it) == origin(choice) && it != first);
            let varied = same_origin.flat_map(|&other| guesses.iter().map(move |guess| (guess, other)));
            let varied: Vec<Guess<'t>> = varied
                .take(MAX_MATCHINGS - guesses.len())
                .map(|(guess, other)| {
                    guess.iter().map(|(&key, &term)| (key, if key == choice { other } else { term })).collect()
                })
                .collect();
            guesses.extend(varied);
        }
        guesses.split_off(1)
    }

    fn candidates_for(&self, choice: Term<'t>) -> &[Term<'t>] {
        self.candidates.get(&choice.width).map_or(&[], Vec::as_slice)
    }

    fn probe(&self, probe: Term<'t>, guess: u32) -> Term<'t> {
        probe.pool.uninterpreted("probe of a guess", guess, probe.width, &[])
    }

    /// The guess's own copy of `term`, if that is a probe.
    fn probe_for(&self, term: Term<'t>, guess: u32) -> Option<Term<'t>> {
        self.probes.contains(&term).then(|| self.probe(term, guess))
    }

    fn instance(&mut self, guess: &Guess<'t>) -> Substitution<'t> {
        self.count += 1;
        substitute(&self.terms, |term| guess.get(&term).copied().or_else(|| self.probe_for(term, self.count)))
    }

    /// Choices under which the condition fails in `model`, at all the probes so far.
    fn counter_choices(&mut self, model: &mut Model<'t>) -> Result<Option<Guess<'t>>> {
        let pool = self.solver.pool;
        let mut fixed: FxHashSet<Term<'t>> = FxHashSet::default();
        for &term in &self.terms {
            if !self.choices.contains(&term)
                && !self.probes.contains(&term)
                && term.operands.iter().all(|it| fixed.contains(it))
            {
                fixed.insert(term);
            }
        }
        let mut at_probes = |guess| {
            let value = |term| self.probe_for(term, guess).or(fixed.get(&term).copied());
            substitute(&self.terms, |term| value(term).map(|term| pool.constant(model.value(term).clone())))
                .of(self.condition)
        };
        let first_guess = if self.probes.is_empty() { self.count } else { 1 };
        let fails = pool.all((first_guess..=self.count).map(|guess| !at_probes(guess)));
        let defeats_model = |guess: &Guess<'t>| {
            let values = guess.iter().map(|(&choice, &term)| (choice, model.value(term).clone()));
            super::completed(values.collect()).holds(fails)
        };
        if let Some(index) = self.matchings.iter().position(defeats_model) {
            return Ok(Some(self.matchings.remove(index)));
        }
        // What is left of the uninterpreted functions is held to the model wherever its arguments turn out to be.
        let mut known = pool.truth(true);
        loop {
            let Some(mut found) = self.find_choices(fails & known, model)? else { return Ok(None) };
            let before = known;
            for term in cone([fails], |_| true)
                .into_iter()
                .filter(|term| matches!(term.kind, Kind::Uninterpreted(..)) && !term.operands.is_empty())
            {
                let arguments: Vec<_> =
                    term.operands.iter().map(|&operand| pool.constant(found.value(operand).clone())).collect();
                let point = pool.make(term.kind.clone(), term.width, &arguments);
                if model.value(point) != found.value(term) {
                    known = known & point.equals(&pool.constant(model.value(point).clone()));
                }
            }
            if known == before {
                return Ok(Some(self.generalised(&mut found, model)));
            }
        }
    }

    /// Tries first to give all choices of a width the value of one term.
    fn find_choices(&self, condition: Term<'t>, model: &mut Model<'t>) -> Result<Option<Model<'t>>> {
        let terms = cone([condition], |_| true);
        for index in 0..MAX_CANDIDATES {
            let follow = |&choice: &Term<'t>| {
                let candidates = self.candidates_for(choice);
                Some((choice, model.value(*candidates.get(index).or(candidates.first())?).clone()))
            };
            let mut found = super::completed(self.choices.iter().filter_map(follow).collect());
            found.evaluate_all(&terms);
            if found.holds(condition) {
                return Ok(Some(found));
            }
        }
        Solver { facts: &[], ..self.solver }.solve(condition, &[condition.truth(true)], true)
    }

    /// For each choice a term that has, in `model`, the value that was found.
    fn generalised(&self, found: &mut Model<'t>, model: &mut Model<'t>) -> Guess<'t> {
        let term_for = |&choice: &Term<'t>| {
            let wanted = found.value(choice).clone();
            let all = self.candidates_for(choice);
            let few = &all[..all.len().min(MAX_CANDIDATES / 2)];
            let mut matching: Vec<Term<'t>> =
                all.iter().copied().filter(|&term| *model.value(term) == wanted).collect();
            if matching.is_empty() && wanted.to_i64().is_none_or(|number| number.unsigned_abs() > 64) {
                // Normal forms move a constant across an equation, so the sum that is wanted need not be a term.
                let constants = self.terms.iter().filter(|term| term.value().is_some() && term.width == choice.width);
                let seconds: Vec<_> = few.iter().chain(constants.take(MAX_CANDIDATES)).copied().collect();
                let pairs = few.iter().flat_map(|&first| {
                    seconds.iter().flat_map(move |&second| [first - second, first + second, first.xor(&second)])
                });
                matching.extend(pairs.chain(few.iter().map(|&term| !term)).find(|&term| *model.value(term) == wanted));
            }
            // Taking turns keeps a term that matches by chance from being picked for ever.
            (
                choice,
                matching
                    .get(self.count as usize / 2 % (matching.len() + 1))
                    .copied()
                    .unwrap_or_else(|| choice.constant(wanted)),
            )
        };
        self.choices.iter().map(term_for).collect()
    }
}
