//! Undef: a value that is a set, from which each use picks anew.
//!
//! A term stands for the values that it takes as its undef choices range. Arguments, memory and the results of calls may
//! all be undef, in whole or in part.
//!
//! The exact encoding gives each use choices of its own, and the solver finds the source's. The paired encoding has to
//! guess those, so it names them alike on both sides: a choice is named after the input that it picks from, and is copied
//! only where one operation would otherwise see it twice. The source, which is free to pick the same twice, copies only
//! what the target does.

use std::cell::RefCell;
use std::hash::Hash;

use bezoar_ir::{Intrinsic, Op};
use bezoar_semantics::{Bits, Lane};
use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction::Typed;
use super::memory::Byte;
use super::{Inputs, Mode, Pointer, Run, Scalar, Scalars, World};
use crate::fingerprint::hash_of;
use crate::term::{Choice, Kind, Nature, Term, cone, substitute};

/// A value with more choices than this is copied as a whole, so that terms do not double at each step.
const MAX_COPIED_CHOICES: usize = 48;

/// The choices that the target copies, by origin and by the operation that made it do so.
#[derive(Default)]
pub struct Copies(RefCell<FxHashMap<u64, FxHashSet<&'static str>>>);

impl Copies {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }
}

/// For the choices of each input, one that gives its plain value, and one that gives another if there is any.
pub type Extremes<'t> = FxHashMap<u64, [Term<'t>; 2]>;

fn undef_choices<'t>(terms: impl IntoIterator<Item = Term<'t>>) -> Vec<Choice> {
    cone(terms, |term| term.has_undef).into_iter().filter_map(Term::as_choice).collect()
}

fn terms_of<'t>(lanes: &[Scalar<'t>]) -> Vec<Term<'t>> {
    lanes.iter().flat_map(|lane| [lane.bits, lane.poison]).collect()
}

fn lanes_of<'t>(terms: &[Term<'t>]) -> Scalars<'t> {
    terms.as_chunks().0.iter().map(|&[bits, poison]| Lane { bits, poison }).collect()
}

/// The terms, with something else for each undef choice.
fn replaced<'t>(terms: &[Term<'t>], replace: impl Fn(Choice, Term<'t>) -> Term<'t>) -> Vec<Term<'t>> {
    let parts = cone(terms.iter().copied(), |term| term.has_undef);
    let substitution = substitute(&parts, |term| term.as_choice().map(|choice| replace(choice, term)));
    terms.iter().map(|&term| substitution.of(term)).collect()
}

impl<'t> World<'t> {
    /// Whether a run may pick any bits for a choice. The paired encoding does not say which members an input has, and
    /// sees but one round of a loop, while what is frozen has to do for all. There the proof must hold for any bits.
    pub(super) fn is_free(&self, choice: Term<'t>) -> bool {
        let is_literal = |it: Choice| it.nature != Nature::Frozen && !self.extremes.borrow().contains_key(&it.origin);
        self.mode != Mode::Paired || choice.as_choice().is_some_and(is_literal)
    }
}

impl<'t> Run<'t> {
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

    fn undef_choice(&self, origin: u64, width: u32) -> Term<'t> {
        match self.world.mode {
            Mode::Paired => self.domain.named(Nature::Undef, origin, 0, width),
            Mode::Exact(_) => self.domain.fresh(Nature::Undef, origin, width),
        }
    }

    /// A set that has `plain`, an unknown, among its members; and the bits in which the others may differ from that.
    pub fn loosened(&self, plain: Term<'t>) -> (Term<'t>, Term<'t>) {
        let Kind::Unknown(_, number) = plain.kind else { unreachable!("an input is an unknown") };
        let (origin, zero) = (hash_of(plain.id), plain.number(0));
        let choice = |extremes: [Term<'t>; 2]| {
            self.world.extremes.borrow_mut().insert(origin, extremes);
            self.undef_choice(origin, extremes[0].width)
        };
        match self.world.mode {
            Mode::Exact(Inputs::Defined) => (plain, zero),
            Mode::Exact(Inputs::Undef) => {
                let is_undef = self.store.unknown("is undef", number, 1, &plain.operands);
                (is_undef.pick(choice([plain, !plain]), plain), is_undef.fit(plain.width, true))
            }
            Mode::Exact(Inputs::PartlyUndef) => {
                let mask = self.store.unknown("undef bits", number, plain.width, &plain.operands);
                (plain.xor(&(mask & choice([zero, !zero]))), mask)
            }
            Mode::Exact(Inputs::OneOfTwo) => {
                let other = self.store.unknown("other value", number, plain.width, &plain.operands);
                (choice([true, false].map(|it| plain.truth(it))).pick(plain, other), plain.xor(&other))
            }
            // Both sides pick the same member, so it does not matter which others there are.
            Mode::Paired => (choice([plain; 2]), !zero),
        }
    }

    fn extreme(&self, which: usize, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        replaced(terms, |choice, term| match self.world.extremes.borrow().get(&choice.origin) {
            Some(extremes) => extremes[which],
            None if which == 0 => self.domain.named(Nature::Reading, choice.origin, 0, term.width),
            None => !self.domain.named(Nature::Reading, choice.origin, 0, term.width),
        })
    }

    /// One of the values that the terms may have, and always the same one.
    pub fn settled(&self, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        self.extreme(0, terms)
    }

    pub fn settle(&self, term: Term<'t>) -> Term<'t> {
        if term.has_undef { self.settled(&[term])[0] } else { term }
    }

    /// Terms without undef that are the same on both sides, whatever they are, only if the sets are. `None` where the
    /// source's choices would let it cheat.
    pub fn sampled(&self, terms: &[Term<'t>]) -> Option<Vec<Term<'t>>> {
        if self.world.mode != Mode::Paired && terms.iter().any(|term| term.has_undef) {
            return None;
        }
        Some(replaced(terms, |it, term| self.domain.named(Nature::Reading, it.origin, it.occurrence + 1, term.width)))
    }

    /// Only with `condition` is it undefined for the lane to be undef or poison.
    pub fn require_defined(&mut self, lane: &Scalar<'t>, condition: Term<'t>) -> Scalar<'t> {
        let own = vec![lane.bits, lane.poison];
        self.behaviour.dwells_on_undef |= own.iter().any(|term| term.has_undef);
        let (plain, mut readings) = (self.settled(&own), vec![own.clone()]);
        // These tell the solver sooner what the source rules out.
        if self.is_source() && self.world.mode != Mode::Paired {
            readings.push(self.extreme(1, &own));
        } else if self.is_source() && self.is_copied(&undef_choices([lane.bits]), None) {
            readings.push(self.shifted(&own, 1));
        }
        let is_wrong = self.store.any(readings.iter().map(|reading| reading[0].differs(&plain[0]) | reading[1]));
        self.undefined_if(condition & (plain[1] | is_wrong));
        Lane::clean(&self.domain, plain[0])
    }

    /// What another use of the terms sees.
    pub fn reused(&self, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        match self.world.mode {
            Mode::Paired => terms.to_vec(),
            Mode::Exact(_) => {
                replaced(terms, |choice, term| self.domain.fresh(Nature::Undef, choice.origin, term.width))
            }
        }
    }

    pub fn reused_lanes(&self, lanes: &Scalars<'t>) -> Scalars<'t> {
        let has_undef = lanes.iter().any(|lane| lane.bits.has_undef || lane.poison.has_undef);
        if has_undef { lanes_of(&self.reused(&terms_of(lanes))) } else { lanes.clone() }
    }

    /// The lanes, with their undef picked once and for all.
    pub fn frozen(&self, lanes: &[Scalar<'t>]) -> Scalars<'t> {
        let freeze = |choice: Choice, term: Term<'t>| self.domain.fresh(Nature::Frozen, choice.origin, term.width);
        lanes_of(&replaced(&terms_of(lanes), freeze))
    }

    fn is_copied(&self, choices: &[Choice], operation: Option<&'static str>) -> bool {
        let copies = self.world.copies.0.borrow();
        let mut operations = choices.iter().filter_map(|choice| copies.get(&choice.origin));
        operations.any(|known| operation.is_none_or(|operation| known.contains(operation)))
    }

    fn shifted(&self, terms: &[Term<'t>], shift: u32) -> Vec<Term<'t>> {
        replaced(terms, |it, term| self.domain.named(Nature::Undef, it.origin, it.occurrence + shift, term.width))
    }

    /// Makes `lanes` pick independently of `others`, with which an operation combines them.
    pub fn separate(&self, operation: &'static str, lanes: &mut Scalars<'t>, others: &[Scalar<'t>]) {
        let (own, theirs) = (terms_of(lanes), terms_of(others));
        if [&own, &theirs].iter().any(|terms| terms.iter().all(|term| !term.has_undef)) {
            return;
        }
        let (choices, taken) = (undef_choices(own.iter().copied()), FxHashSet::from_iter(undef_choices(theirs)));
        let shared: Vec<Choice> = choices.iter().copied().filter(|choice| taken.contains(choice)).collect();
        if shared.is_empty() {
            return;
        } else if self.world.mode != Mode::Paired {
            return *lanes = self.reused_lanes(lanes);
        } else if !self.is_source() {
            let mut copies = self.world.copies.0.borrow_mut();
            shared.iter().for_each(|choice| _ = copies.entry(choice.origin).or_default().insert(operation));
        } else if !self.is_copied(&shared, Some(operation)) {
            return;
        }
        *lanes = lanes_of(&if choices.len() <= MAX_COPIED_CHOICES {
            let origins: FxHashSet<u64> = choices.iter().map(|choice| choice.origin).collect();
            self.shifted(&own, next_occurrence(&taken, |origin| origins.contains(&origin)))
        } else {
            own.iter().map(|&term| self.opaque_copy(&own, term, &taken)).collect()
        });
    }

    /// A member of the set that `term`, a part of `whole`, stands for.
    fn opaque_copy(&self, whole: impl Hash, term: Term<'t>, taken: &FxHashSet<Choice>) -> Term<'t> {
        let mut parts = (None, term);
        if !term.has_undef {
            return term;
        }
        // The block of a pointer stays in sight.
        while let Some([high, low]) = parts.1.parts(Kind::Concat).filter(|[high, _]| !high.has_undef) {
            parts = (Some(parts.0.map_or(high, |top: Term<'t>| top.concat(&high))), low);
        }
        let (origin, plain) = (hash_of((whole, term)), self.settle(parts.1));
        self.world.extremes.borrow_mut().insert(origin, [plain; 2]);
        let copy = self.domain.named(Nature::Undef, origin, next_occurrence(taken, |it| it == origin), plain.width);
        parts.0.map_or(copy, |high| high.concat(&copy))
    }

    /// Makes the operands of one operation pick independently.
    pub fn separate_operands(&self, operation: Result<Op, Intrinsic>, operands: &mut [Typed<'t>]) {
        if self.world.mode != Mode::Paired {
            return;
        }
        let name = operation.map_or_else(Intrinsic::name, Op::keyword);
        if let (Ok(Op::Select), [condition, first, second]) = (operation, &mut *operands) {
            // Only one arm counts at a time, as with a phi.
            return self.separate(name, &mut condition.1, &[&first.1[..], &second.1[..]].concat());
        }
        let mut order: Vec<_> = operands.iter_mut().map(|operand| &mut operand.1).collect();
        if matches!(operation, Ok(Op::ICmp(_) | Op::FCmp(_)))
            || matches!(operation, Ok(Op::Binary(op)) if op.is_commutative())
        {
            order.sort_by_key(|lanes| lanes.first().map(|lane| lane.bits.id));
        }
        let mut earlier = Vec::new();
        for lanes in order {
            self.separate(name, lanes, &earlier);
            earlier.extend(lanes.iter().cloned());
        }
    }

    /// Notes where the world has left a byte.
    pub fn note_found(&mut self, place: Pointer<'t>, bits: Term<'t>) {
        for choice in undef_choices([bits]) {
            self.memory.stored_choices.entry(choice).or_default().push(place);
        }
    }

    /// Notes that a value is stored. If it is in memory already, a wider load may see both copies.
    pub fn note_stored(&mut self, place: Pointer<'t>, bytes: &[Byte<'t>]) {
        let (choices, size) = (undef_choices(bytes.iter().map(|byte| byte.bits)), bytes.len() as u64);
        let is_near = |other: &Pointer<'t>| *other != place && !other.block.equals(&place.block).is_zero();
        let stored = &mut self.memory.stored_choices;
        if choices.iter().filter_map(|choice| stored.get(choice)).flatten().any(is_near) {
            self.memory.repeats.push((place.block, size));
        }
        choices.into_iter().for_each(|choice| stored.entry(choice).or_default().push(place));
    }

    /// Makes the bytes of a load from `block` pick independently, if they may be from two stores of one value.
    pub fn separate_bytes(&self, block: Term<'t>, bytes: &mut [Byte<'t>]) {
        let may_be_inside =
            |&(other, size): &(Term<'t>, u64)| size < bytes.len() as u64 && !other.equals(&block).is_zero();
        if !self.memory.repeats.iter().any(may_be_inside) {
            return;
        }
        let mut earlier = Vec::new();
        for byte in bytes {
            let mut lanes = lanes_of(&[byte.bits, byte.poison]);
            self.separate("load", &mut lanes, &earlier);
            (byte.bits, byte.poison) = (lanes[0].bits, lanes[0].poison);
            earlier.extend(lanes);
        }
    }
}

/// The first that is past all those `taken` of some origins.
fn next_occurrence(taken: &FxHashSet<Choice>, is_wanted: impl Fn(u64) -> bool) -> u32 {
    taken.iter().filter(|choice| is_wanted(choice.origin)).map(|choice| choice.occurrence + 1).max().unwrap_or(0)
}
