//! Models undef as Alive2 does: a value is a set, and each use picks a member anew.
//!
//! A term stands for the values that it takes as its undef choices range over all bits. Arguments, memory and the
//! results of calls may all be undef. See also `separation`, `stored_undef` and `any_set`.

use bezoar_semantics::{Bits, Lane};
use rustc_hash::FxHashMap;

use super::Encoder;
use super::groups::{Part, Use};
use crate::fingerprint::hash_of;
use crate::model::{Inputs, Mode, Scalar, Scalars, lanes_of, terms_of};
use crate::term::{Choice, ChoiceKind, Kind, Term, cone, substitute};

/// For the choices of each input, one that gives its plain value, and one that gives another if there is any.
pub type Extremes<'t> = FxHashMap<u64, [Term<'t>; 2]>;

pub fn undef_choices<'t>(terms: impl IntoIterator<Item = Term<'t>>) -> Vec<Choice> {
    cone(terms, |term| term.has_undef).into_iter().filter_map(Term::as_choice).collect()
}

/// The terms, with something else for each undef choice.
pub fn replaced<'t>(terms: &[Term<'t>], mut replace: impl FnMut(Choice, Term<'t>) -> Term<'t>) -> Vec<Term<'t>> {
    let parts = cone(terms.iter().copied(), |term| term.has_undef);
    let substitution = substitute(&parts, |term| term.as_choice().map(|choice| replace(choice, term)));
    terms.iter().map(|&term| substitution.of(term)).collect()
}

impl<'t> Encoder<'t> {
    /// Any bits, as a lane of the constant `undef` has.
    pub fn undef(&self, lane: usize, width: u32) -> Term<'t> {
        self.undef_choice(hash_of((lane, width)), width)
    }

    /// The lanes of a constant, with choices of their own for the place that they have in a larger one.
    pub fn renamed(&self, lanes: &[Scalar<'t>], place: usize) -> Scalars<'t> {
        lanes_of(&replaced(&terms_of(lanes), |choice, term| {
            self.undef_choice(hash_of((choice.origin, place)), term.width)
        }))
    }

    pub fn undef_choice(&self, origin: u64, width: u32) -> Term<'t> {
        match self.environment.mode {
            Mode::Lockstep => self.domain.named(ChoiceKind::Undef, origin, 0, width),
            Mode::Exact(_) => self.domain.fresh(ChoiceKind::Undef, origin, width),
        }
    }

    /// A set that has the uninterpreted term `plain` among its members, and the bits in which the others may differ
    /// from that.
    pub fn undef_input(&self, plain: Term<'t>, part: Part) -> (Term<'t>, Term<'t>) {
        let Kind::Uninterpreted(_, number) = plain.kind else { unreachable!("an input is uninterpreted") };
        let origin = hash_of(plain.id);
        let zero = plain.number(0);
        let choice = |extremes: [Term<'t>; 2]| {
            self.environment.extremes.borrow_mut().insert(origin, extremes);
            self.undef_choice(origin, extremes[0].width)
        };
        match self.environment.mode {
            Mode::Exact(Inputs::Defined) => (plain, zero),
            Mode::Exact(Inputs::Undef) => {
                let is_undef = self.pool.uninterpreted("is undef", number, 1, &plain.operands);
                (is_undef.pick(choice([plain, !plain]), plain), is_undef.fit(plain.width, true))
            }
            Mode::Exact(Inputs::PartlyUndef) => {
                let mask = self.pool.uninterpreted("undef bits", number, plain.width, &plain.operands);
                (plain.xor(&(mask & choice([zero, !zero]))), mask)
            }
            Mode::Exact(Inputs::AnySet) => unreachable!("the members of any set are picked by an index"),
            // Both sides pick the same member, so it does not matter which others there are.
            Mode::Lockstep => {
                self.environment.duplicates.groups.borrow_mut().add(origin, part);
                (choice([plain; 2]), !zero)
            }
        }
    }

    fn extreme(&self, which: usize, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        replaced(terms, |choice, term| match self.environment.extremes.borrow().get(&choice.origin) {
            Some(extremes) => extremes[which],
            None if which == 0 => self.domain.named(ChoiceKind::Reading, choice.origin, 0, term.width),
            None => !self.domain.named(ChoiceKind::Reading, choice.origin, 0, term.width),
        })
    }

    /// One of the values that the terms may have, and always the same one.
    pub fn representatives(&self, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        self.extreme(0, terms)
    }

    pub fn representative(&self, term: Term<'t>) -> Term<'t> {
        if term.has_undef { self.representatives(&[term])[0] } else { term }
    }

    /// Terms without undef that are the same on both sides, whatever they are, only if the sets are. `None` where the
    /// source's choices would let it cheat.
    pub fn sampled(&self, terms: &[Term<'t>]) -> Option<Vec<Term<'t>>> {
        if self.environment.mode != Mode::Lockstep && terms.iter().any(|term| term.has_undef) {
            return None;
        }
        Some(replaced(terms, |it, term| {
            self.domain.named(ChoiceKind::Reading, it.origin, it.occurrence + 1, term.width)
        }))
    }

    /// Only with `condition` is it undefined for the lane to be undef or poison.
    pub fn require_defined(&mut self, lane: &Scalar<'t>, condition: Term<'t>) -> Scalar<'t> {
        let own = vec![lane.bits, lane.poison];
        self.behaviour.inspects_undef |= own.iter().any(|term| term.has_undef);
        let plain = self.representatives(&own);
        let mut readings = vec![own.clone()];
        // These tell the solver sooner what the source rules out.
        if self.is_source() && self.environment.mode != Mode::Lockstep {
            readings.push(self.extreme(1, &own));
        } else if self.is_source() && self.is_copied(&undef_choices([lane.bits]), None) {
            readings.push(self.shifted(&own, 1));
        }
        let is_wrong = self.pool.any(readings.iter().map(|reading| reading[0].differs(&plain[0]) | reading[1]));
        self.undefined_if(condition & (plain[1] | is_wrong));
        Lane::clean(&self.domain, plain[0])
    }

    /// What another use of the terms sees.
    pub fn reused(&self, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        match self.environment.mode {
            Mode::Lockstep => terms.to_vec(),
            Mode::Exact(_) => {
                replaced(terms, |choice, term| self.domain.fresh(ChoiceKind::Undef, choice.origin, term.width))
            }
        }
    }

    pub fn reused_lanes(&self, lanes: &Scalars<'t>) -> Scalars<'t> {
        let has_undef = lanes.iter().any(|lane| lane.bits.has_undef || lane.poison.has_undef);
        if has_undef { lanes_of(&self.reused(&terms_of(lanes))) } else { lanes.clone() }
    }

    /// The lanes, with their undef picked once and for all.
    pub fn frozen(&self, lanes: &[Scalar<'t>]) -> Scalars<'t> {
        let mut counts: FxHashMap<Use, u32> = FxHashMap::default();
        lanes_of(&replaced(&terms_of(lanes), |choice, term| {
            if self.environment.mode != Mode::Lockstep {
                return self.domain.fresh(ChoiceKind::Frozen, choice.origin, term.width);
            }
            // Freezing a value piece by piece must not pass for freezing it whole.
            let own = self.environment.use_of(choice);
            let count = *counts.entry(own).or_insert_with(|| self.domain.count(ChoiceKind::Frozen, own.0));
            self.domain.named(ChoiceKind::Frozen, self.domain.in_round(choice.origin), count, term.width)
        }))
    }
}
