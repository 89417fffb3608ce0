//! What the encodings of the source and the target share: the inputs, the globals, and the axioms about objects.

use std::cell::{Cell, RefCell};

use bezoar_ir::{Global, Int};
use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::any_set::INDEX_WIDTH;
use super::claims::SourceClaims;
use super::globals::GlobalObject;
use super::groups::Use;
use super::loops::LoopPhi;
use super::separation::UndefDuplicates;
use super::stored_undef::SourceStores;
use super::undef::Extremes;
use crate::Options;
use crate::analysis::Pairing;
use crate::model::{Ambiguity, Approximation, BLOCK_WIDTH, Inputs, Mode, ObservedValue, is_private};
use crate::term::{Choice, ChoiceKind, Term, TermPool};

/// Past this many objects, the axioms that keep them disjoint are left out, as there is one for each pair.
const MAX_DISJOINT_OBJECTS: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent<'t> {
    pub block: Term<'t>,
    pub start: Term<'t>,
    pub size: Term<'t>,
    /// Whether another such object may have its address at another time.
    pub is_transient: bool,
}

pub struct Environment<'t> {
    pub pool: &'t TermPool<'t>,
    pub pairing: &'t Pairing<'t>,
    pub options: &'t Options<'t>,
    pub mode: Mode,
    pub address_width: u32,
    /// With the bits of each lane that are undef.
    pub arguments: RefCell<Vec<(ObservedValue<'t>, Vec<Term<'t>>)>>,
    /// A global's block is one more than its index.
    pub(super) globals: RefCell<Vec<GlobalObject>>,
    /// The source's phis in each loop header.
    pub(super) loop_phis: RefCell<FxHashMap<usize, Vec<LoopPhi<'t>>>>,
    /// Whether there is an input that could be undef.
    pub takes_undef: Cell<bool>,
    pub(super) duplicates: &'t UndefDuplicates,
    pub(super) extremes: RefCell<Extremes<'t>>,
    pub(super) source_stores: RefCell<SourceStores<'t>>,
    pub(super) source_claims: RefCell<SourceClaims<'t>>,
    /// The globals that have been found to be alike in both modules.
    pub(super) compared: RefCell<FxHashSet<[Global; 2]>>,
    /// The blocks of the globals that the linker may put where another is.
    pub(super) mergeable: RefCell<FxHashSet<Term<'t>>>,
    pub(super) compares_addresses: Cell<bool>,
    facts: RefCell<Vec<Term<'t>>>,
    extents: RefCell<Vec<Extent<'t>>>,
    known_extents: RefCell<FxHashSet<Extent<'t>>>,
}

impl<'t> Environment<'t> {
    pub fn new(
        pool: &'t TermPool<'t>,
        pairing: &'t Pairing<'t>,
        options: &'t Options<'t>,
        mode: Mode,
        duplicates: &'t UndefDuplicates,
    ) -> Self {
        Self {
            pool,
            pairing,
            options,
            mode,
            duplicates,
            address_width: pairing.infos[0].function.context.data_layout().pointer(0).width,
            arguments: RefCell::default(),
            globals: RefCell::default(),
            loop_phis: RefCell::default(),
            takes_undef: Cell::default(),
            extremes: RefCell::default(),
            source_stores: RefCell::default(),
            source_claims: RefCell::default(),
            compared: RefCell::default(),
            mergeable: RefCell::default(),
            compares_addresses: Cell::default(),
            facts: RefCell::default(),
            extents: RefCell::default(),
            known_extents: RefCell::default(),
        }
    }

    /// One object is enough to show any use after free, so the environment frees no other. Its number is past all
    /// globals'.
    pub(super) fn freed_block(&self) -> Term<'t> {
        self.pool.number(2, 1).concat(&self.pool.uninterpreted("freed block", 0, BLOCK_WIDTH - 2, &[]))
    }

    /// Whether [`Self::freed_block`] has been freed before the function is entered.
    pub(super) fn is_dangling(&self) -> Term<'t> {
        self.pool.uninterpreted("is dangling", 0, 1, &[])
    }

    /// Whether the strict reading holds. A verdict must be right for each combination of readings.
    pub fn is_strict(&self, ambiguity: Ambiguity) -> Term<'t> {
        self.pool.uninterpreted("is strict", ambiguity as u32, 1, &[])
    }

    /// Whether block 0 is an object like any other, and the one at null.
    pub fn is_null_valid(&self) -> bool {
        self.pairing.infos[0].has(bezoar_ir::AttributeKind::NullPointerIsValid)
    }

    /// Memory is compared at one arbitrary byte: a block of the environment's, and an address.
    pub fn probes(&self) -> [Term<'t>; 2] {
        [BLOCK_WIDTH - 1, self.address_width].map(|width| self.pool.uninterpreted("probe", 0, width, &[]))
    }

    /// Whether all integer arguments are small, and no argument is poison.
    pub fn has_plain_arguments(&self) -> Term<'t> {
        let arguments = self.arguments.borrow();
        let lanes = arguments.iter().flat_map(|(value, _)| value.types.iter().zip(&value.lanes));
        let is_small = |bits: Term<'t>| bits.fit(5, true).fit(bits.width, true).equals(&bits);
        self.pool.all(
            lanes
                .map(|(ty, lane)| !lane.poison & if ty.is_int() { is_small(lane.bits) } else { lane.bits.truth(true) }),
        )
    }

    pub fn name_of(&self, block: &Int) -> Option<String> {
        Some(self.globals.borrow().get(block.to_u64()?.checked_sub(1)? as usize)?.name.clone())
    }

    pub fn start(&self, block: Term<'t>) -> Term<'t> {
        match block.as_u64() {
            Some(0) => self.pool.number(self.address_width, 0),
            // Nothing can tell where a private object is, so all are in one place.
            Some(number) if is_private(number) => self.pool.constant(Int::signed_min(self.address_width)),
            _ => self.pool.uninterpreted("start", 0, self.address_width, &[block]),
        }
    }

    pub(super) fn assume(&self, fact: Term<'t>) {
        if !fact.is_all_ones() {
            self.facts.borrow_mut().push(fact);
        }
    }

    /// Notes that an object is somewhere: not at null, and not across the end of the address space.
    pub(super) fn add_extent(&self, extent: Extent<'t>) {
        let is_new = self.known_extents.borrow_mut().insert(extent);
        if is_new {
            self.extents.borrow_mut().push(extent);
            let Extent { block, start, size, .. } = extent;
            let fits = !start.is(0) & !start.overflows(bezoar_ir::BinaryOp::Add, false, &size);
            self.assume(block.is(0).pick(start.is(0) & (size.is(0) | size.truth(self.is_null_valid())), fits));
        }
    }

    pub(super) fn can_keep_objects_apart(&self) -> bool {
        self.extents.borrow().len() <= MAX_DISJOINT_OBJECTS
    }

    /// Whether an object may be where another has been, or will be.
    fn is_transient(&self, extent: &Extent<'t>) -> Term<'t> {
        let block = extent.block;
        let has_calls = self.pairing.infos.iter().any(|info| !info.calls.is_empty());
        let may_be_freed = block.extract(BLOCK_WIDTH - 2, 2).is(1) & block.truth(has_calls);
        block.truth(extent.is_transient) | may_be_freed
    }

    /// Whether an object may be where any other is.
    fn may_overlap_any(&self, block: Term<'t>) -> Term<'t> {
        let is_mergeable = self.pool.any(self.mergeable.borrow().iter().map(|other| block.equals(other)));
        is_mergeable | self.is_dangling() & block.equals(&self.freed_block())
    }

    /// The axioms. Those that keep objects disjoint matter only to a function that looks at addresses. Where two
    /// objects may overlap after all, that is noted as an overapproximation.
    pub fn facts(&self, overapproximations: &mut Vec<Approximation<'t>>) -> Vec<Term<'t>> {
        let mut facts = self.facts.take();
        let extents = self.extents.borrow();
        if !self.compares_addresses.get() || !self.can_keep_objects_apart() {
            return facts;
        }
        for (index, first) in extents.iter().enumerate() {
            for second in extents[..index].iter().filter(|second| !(first.is_transient && second.is_transient)) {
                let overlap = first.block.differs(&second.block)
                    & first.start.below(&(second.start + second.size))
                    & second.start.below(&(first.start + first.size));
                let may_share = self.is_transient(first) & self.is_transient(second)
                    | self.may_overlap_any(first.block)
                    | self.may_overlap_any(second.block);
                facts.push(!overlap | may_share);
                overapproximations
                    .extend(Approximation::new(overlap & may_share, "two objects may have the same address"));
            }
        }
        facts
    }
}

/// Undef.
impl<'t> Environment<'t> {
    /// Whether the source is free to give a choice any value. In the lockstep encoding that holds only for the constant
    /// `undef`: the members of an input are not known there, and a frozen value has to serve all iterations of a loop
    /// while only one is encoded. For those choices the proof must hold whatever their values are.
    pub(super) fn is_free(&self, choice: Term<'t>) -> bool {
        let is_literal = |it: Choice| it.kind != ChoiceKind::Frozen && !self.extremes.borrow().contains_key(&it.origin);
        self.mode != Mode::Lockstep || choice.as_choice().is_some_and(is_literal)
    }

    /// Whether a choice is an index into the members of an input.
    pub fn is_index(&self, choice: Term<'t>) -> bool {
        let is_of_input = |it: Choice| self.extremes.borrow().contains_key(&it.origin);
        self.mode == Mode::Exact(Inputs::AnySet) && choice.as_choice().is_some_and(is_of_input)
    }

    /// The members that two readings of memory see, wherever a function has left it as it was.
    pub fn probed_indices(&self) -> [Term<'t>; 2] {
        [0, 1].map(|reading| self.pool.uninterpreted("probed index", reading, INDEX_WIDTH, &[]))
    }

    pub(super) fn use_of(&self, choice: Choice) -> Use {
        (self.duplicates.groups.borrow().of(choice.origin), choice.occurrence)
    }
}
