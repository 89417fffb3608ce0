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

use super::groups::{Groups, Part};
use super::instruction::Typed;
use super::memory::Byte;
use super::objects::is_private;
use super::{Inputs, Mode, Pointer, Run, Scalar, Scalars, World};
use crate::fingerprint::hash_of;
use crate::term::{Choice, Kind, Nature, Term, cone, substitute};

/// A value with more choices than this is copied as a whole, so that terms do not double at each step.
const MAX_COPIED_CHOICES: usize = 48;

/// The width of an index into the members of a set. There are fewer terms than indices, and so fewer uses.
const INDEX_WIDTH: u32 = 22;
/// The origins of the indices that stand in memory until a byte is loaded or copied, or is compared.
const UNREAD: u64 = 0;
const PROBED: u64 = 1;

/// What one pair of runs in the paired encoding finds out for the next.
#[derive(Default)]
pub struct Copies {
    /// The choices that the target copies, by origin and by the operation that made it do so.
    operations: RefCell<FxHashMap<u64, FxHashSet<&'static str>>>,
    groups: RefCell<Groups>,
}

impl Copies {
    pub fn is_empty(&self) -> bool {
        self.operations.borrow().is_empty()
    }
}

/// One use of a value that may be undef: the group of its choices, and their occurrence.
pub type Use = (u64, u32);

/// The source's stores of values that may be undef.
#[derive(Default)]
pub struct Stores<'t> {
    ranges: FxHashSet<(Pointer<'t>, u64)>,
    /// The size of the widest, for each group of choices.
    widest: FxHashMap<u64, u64>,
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
fn replaced<'t>(terms: &[Term<'t>], mut replace: impl FnMut(Choice, Term<'t>) -> Term<'t>) -> Vec<Term<'t>> {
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

    /// Whether a choice is an index into the members of an input.
    pub fn is_index(&self, choice: Term<'t>) -> bool {
        let is_of_input = |it: Choice| self.extremes.borrow().contains_key(&it.origin);
        self.mode == Mode::Exact(Inputs::AnySet) && choice.as_choice().is_some_and(is_of_input)
    }

    /// The members that two readings of memory see, wherever a function has left it as it was.
    pub fn probed_indices(&self) -> [Term<'t>; 2] {
        [0, 1].map(|reading| self.store.unknown("probed index", reading, INDEX_WIDTH, &[]))
    }

    fn use_of(&self, choice: Choice) -> Use {
        (self.copies.groups.borrow().of(choice.origin), choice.occurrence)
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

    /// A new choice among the members of an input.
    pub fn member_index(&self, origin: u64) -> Term<'t> {
        self.world.extremes.borrow_mut().insert(origin, [self.store.number(INDEX_WIDTH, 0); 2]);
        self.undef_choice(origin, INDEX_WIDTH)
    }

    /// Stands for the choice among the members of memory that a read will make.
    pub fn pending_index(&self, is_probed: bool) -> Term<'t> {
        let origin = if is_probed { PROBED } else { UNREAD };
        self.world.extremes.borrow_mut().insert(origin, [self.store.number(INDEX_WIDTH, 0); 2]);
        self.domain.named(Nature::Undef, origin, u32::MAX, INDEX_WIDTH)
    }

    /// A member of any set at all: an unknown function of the index, and of what the unknown `plain` depends on.
    pub fn member(&self, plain: Term<'t>, index: Term<'t>) -> Term<'t> {
        self.store.make(plain.kind.clone(), plain.width, &[&plain.operands[..], &[index]].concat())
    }

    /// A set that has `plain`, an unknown, among its members; and the bits in which the others may differ from that.
    pub fn loosened(&self, plain: Term<'t>, part: Part) -> (Term<'t>, Term<'t>) {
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
            Mode::Exact(Inputs::AnySet) => unreachable!("the members of any set are picked by an index"),
            // Both sides pick the same member, so it does not matter which others there are.
            Mode::Paired => {
                self.world.copies.groups.borrow_mut().add(origin, part);
                (choice([plain; 2]), !zero)
            }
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

    /// What one of the two readings of a probed byte sees.
    pub fn probed(&self, reading: usize, terms: &[Term<'t>]) -> Vec<Term<'t>> {
        if self.world.mode != Mode::Exact(Inputs::AnySet) {
            return self.reused(terms);
        }
        replaced(terms, |choice, term| match choice.origin {
            PROBED => self.world.probed_indices()[reading],
            origin => self.domain.fresh(Nature::Undef, origin, term.width),
        })
    }

    /// Makes the bytes that are read at once from `start` one use of memory, and of the values that were stored there.
    pub fn read_together(&self, start: Pointer<'t>, bytes: &mut [Byte<'t>]) {
        if self.world.mode == Mode::Paired {
            return;
        }
        let terms: Vec<_> = bytes.iter().flat_map(|byte| [byte.bits, byte.poison]).collect();
        let terms = replaced(&terms, |choice, term| match choice.origin {
            UNREAD => self.member_index(hash_of(start)),
            origin => self.domain.fresh(Nature::Undef, origin, term.width),
        });
        for (byte, &[bits, poison]) in bytes.iter_mut().zip(terms.as_chunks().0) {
            (byte.bits, byte.poison) = (bits, poison);
        }
    }

    /// The source sees one member of the set that these bytes make up, so two uses in the target must not pass for one.
    pub fn group_bytes(&self, start: Pointer<'t>, size: u64) {
        if self.world.mode == Mode::Paired && self.is_source() {
            let addresses: Vec<u32> = (0..size).map(|index| start.plus(index).address.id).collect();
            self.world.copies.groups.borrow_mut().join(&addresses);
        }
    }

    /// The lanes, with their undef picked once and for all.
    pub fn frozen(&self, lanes: &[Scalar<'t>]) -> Scalars<'t> {
        let mut counts: FxHashMap<Use, u32> = FxHashMap::default();
        lanes_of(&replaced(&terms_of(lanes), |choice, term| {
            if self.world.mode != Mode::Paired {
                return self.domain.fresh(Nature::Frozen, choice.origin, term.width);
            }
            // Freezing a value piece by piece must not pass for freezing it whole.
            let own = self.world.use_of(choice);
            let count = *counts.entry(own).or_insert_with(|| self.domain.count(Nature::Frozen, own.0));
            self.domain.named(Nature::Frozen, self.domain.in_round(choice.origin), count, term.width)
        }))
    }

    fn is_copied(&self, choices: &[Choice], operation: Option<&'static str>) -> bool {
        let copies = self.world.copies.operations.borrow();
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
        let choices = undef_choices(own.iter().copied());
        let taken: FxHashSet<Use> = undef_choices(theirs).into_iter().map(|it| self.world.use_of(it)).collect();
        let shared: Vec<Choice> =
            choices.iter().copied().filter(|&it| taken.contains(&self.world.use_of(it))).collect();
        if shared.is_empty() {
            return;
        } else if self.world.mode != Mode::Paired {
            return *lanes = self.reused_lanes(lanes);
        } else if !self.is_source() {
            let mut copies = self.world.copies.operations.borrow_mut();
            shared.iter().for_each(|choice| _ = copies.entry(choice.origin).or_default().insert(operation));
        } else if !self.is_copied(&shared, Some(operation)) {
            return;
        }
        *lanes = lanes_of(&if choices.len() <= MAX_COPIED_CHOICES {
            let groups: FxHashSet<u64> = choices.iter().map(|&choice| self.world.use_of(choice).0).collect();
            self.shifted(&own, next_occurrence(&taken, |group| groups.contains(&group)))
        } else {
            own.iter().map(|&term| self.opaque_copy(&own, term, &taken)).collect()
        });
    }

    /// A member of the set that `term`, a part of `whole`, stands for.
    fn opaque_copy(&self, whole: impl Hash, term: Term<'t>, taken: &FxHashSet<Use>) -> Term<'t> {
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
        if let (Ok(Op::Select), [condition, first, second]) = (operation, &mut *operands)
            && condition.1.len() == 1
        {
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

    /// So many copies of a lane, each of which picks for itself.
    pub fn splat(&self, operation: &'static str, lane: &Scalar<'t>, count: usize) -> Scalars<'t> {
        let mut lanes = Scalars::from_elem(lane.clone(), count);
        self.separate_repeats(operation, &mut lanes, std::iter::repeat_n(0, count));
        lanes
    }

    /// Where `elements` names an element again, its lane picks anew: "if the shuffle mask selects an undef element from
    /// one of the input vectors, the resulting element is undef" (Language Reference, `shufflevector`).
    pub fn separate_repeats<T: Hash + Eq>(
        &self,
        operation: &'static str,
        lanes: &mut [Scalar<'t>],
        elements: impl Iterator<Item = T>,
    ) {
        if terms_of(lanes).iter().all(|term| !term.has_undef) {
            return;
        }
        // The positions of the first copy of each element, of the second, and so on.
        let mut copies: Vec<Vec<usize>> = Vec::new();
        let mut counts: FxHashMap<T, usize> = FxHashMap::default();
        for (position, element) in elements.enumerate() {
            let count = counts.entry(element).or_default();
            copies.resize(copies.len().max(*count + 1), Vec::new());
            copies[*count].push(position);
            *count += 1;
        }
        let mut earlier = Vec::new();
        for positions in copies {
            let mut copy: Scalars<'t> = positions.iter().map(|&position| lanes[position].clone()).collect();
            self.separate(operation, &mut copy, &earlier);
            for (&position, lane) in positions.iter().zip(&copy) {
                lanes[position] = lane.clone();
            }
            earlier.extend(copy);
        }
    }

    /// Notes where the world has left a byte.
    pub fn note_found(&mut self, place: Pointer<'t>, bits: Term<'t>) {
        if self.world.mode == Mode::Paired {
            for choice in undef_choices([bits]) {
                self.memory.stored_choices.entry(self.world.use_of(choice)).or_default().push(place);
            }
        }
    }

    /// Notes that a value is stored. If it is in memory already, a wider load may see both copies.
    pub fn note_stored(&mut self, place: Pointer<'t>, bytes: &[Byte<'t>]) {
        // In the exact encoding each store has choices of its own.
        if self.world.mode != Mode::Paired {
            return;
        }
        let size = bytes.len() as u64;
        let choices = undef_choices(bytes.iter().map(|byte| byte.bits));
        let uses: FxHashSet<Use> = choices.into_iter().map(|choice| self.world.use_of(choice)).collect();
        let is_near = |other: &Pointer<'t>| *other != place && !other.block.equals(&place.block).is_zero();
        let is_repeat = uses.iter().filter_map(|it| self.memory.stored_choices.get(it)).flatten().any(is_near);
        if is_repeat {
            self.memory.repeats.push((place.block, size));
        }
        for &own in &uses {
            self.memory.stored_choices.entry(own).or_default().push(place);
        }
        if place.block.as_u64().is_some_and(is_private) {
            return;
        }
        let mut stores = self.world.stores.borrow_mut();
        if self.is_source() {
            stores.ranges.insert((place, size));
            for (group, _) in uses {
                stores.widest.entry(group).and_modify(|widest| *widest = size.max(*widest)).or_insert(size);
            }
        } else if is_repeat
            && !stores.ranges.contains(&(place, size))
            && uses.iter().any(|(group, _)| stores.widest.get(group).is_some_and(|&widest| widest > size))
        {
            // Memory is compared byte by byte, which does not show that the pieces are from different uses.
            self.gap("a value that may be undef is stored in pieces");
        }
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

/// The first occurrence that is past all those `taken` in some groups.
fn next_occurrence(taken: &FxHashSet<Use>, is_wanted: impl Fn(u64) -> bool) -> u32 {
    taken.iter().filter(|(group, _)| is_wanted(*group)).map(|(_, occurrence)| occurrence + 1).max().unwrap_or(0)
}
