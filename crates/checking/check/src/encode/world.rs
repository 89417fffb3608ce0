//! What both runs share: the inputs, the globals, and what is true of all objects.

use std::cell::{Cell, RefCell};

use bezoar_ir::{Global, Int};
use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::globals::GlobalObject;
use super::loops::Carried;
use super::objects::BLOCK_WIDTH;
use super::undef::{Copies, Extremes, Stores};
use super::{Caveat, Observed, Pairing};
use crate::Options;
use crate::term::{Store, Term};

/// Past this many objects, they are not told to lie apart.
const MAX_PLACED_OBJECTS: usize = 48;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Guesses which calls, loops and choices correspond, and proves loops by induction. Failure means nothing.
    Paired,
    /// Knows a call by how many came before it, and unrolls loops.
    Exact(Inputs),
}

/// What arguments, memory and the results of calls may be, besides plain values and poison.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Inputs {
    Defined,
    Undef,
    PartlyUndef,
    /// Any set of values, such as that of `select i1 undef, i8 1, i8 2`, which no mask of undef bits describes.
    AnySet,
}

/// What the Language Reference leaves open about loads. Each has a lax and a strict reading.
#[derive(Clone, Copy)]
pub enum Ambiguity {
    /// Memory that holds no value gives undef, or poison.
    Uninitialised,
    /// A pointer that is loaded as a number gives its address, or poison.
    PointerAsNumber,
    /// A number that is loaded as a pointer is taken as by `inttoptr`, or gives access to nothing.
    NumberAsPointer,
}

impl Ambiguity {
    pub const ALL: [Self; 3] = [Self::Uninitialised, Self::PointerAsNumber, Self::NumberAsPointer];
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Extent<'t> {
    pub block: Term<'t>,
    pub start: Term<'t>,
    pub size: Term<'t>,
    /// Whether it may share its place with another such, at another time.
    pub is_transient: bool,
}

pub struct World<'t> {
    pub store: &'t Store<'t>,
    pub pairing: &'t Pairing<'t>,
    pub options: &'t Options<'t>,
    pub mode: Mode,
    pub address_width: u32,
    /// With the bits of each lane that are undef.
    pub arguments: RefCell<Vec<(Observed<'t>, Vec<Term<'t>>)>>,
    /// A global's block is one more than its index.
    pub(super) globals: RefCell<Vec<GlobalObject>>,
    /// The source's phis in each loop header.
    pub(super) carried: RefCell<FxHashMap<usize, Vec<Carried<'t>>>>,
    /// Whether there is an input that could be undef.
    pub takes_undef: Cell<bool>,
    pub(super) copies: &'t Copies,
    pub(super) extremes: RefCell<Extremes<'t>>,
    pub(super) stores: RefCell<Stores<'t>>,
    pub(super) vouchers: RefCell<super::claims::Vouchers<'t>>,
    /// The globals that have been found to be alike in both modules.
    pub(super) compared: RefCell<FxHashSet<[Global; 2]>>,
    /// The blocks of the globals that the linker may put where another is.
    pub(super) mergeable: RefCell<FxHashSet<Term<'t>>>,
    pub(super) compares_addresses: Cell<bool>,
    facts: RefCell<Vec<Term<'t>>>,
    extents: RefCell<(Vec<Extent<'t>>, FxHashSet<Extent<'t>>)>,
}

impl<'t> World<'t> {
    pub fn new(
        store: &'t Store<'t>,
        pairing: &'t Pairing<'t>,
        options: &'t Options<'t>,
        mode: Mode,
        copies: &'t Copies,
    ) -> Self {
        Self {
            store,
            pairing,
            options,
            mode,
            copies,
            address_width: pairing.surveys[0].function.context.data_layout().pointer(0).width,
            arguments: RefCell::default(),
            globals: RefCell::default(),
            carried: RefCell::default(),
            takes_undef: Cell::default(),
            extremes: RefCell::default(),
            stores: RefCell::default(),
            vouchers: RefCell::default(),
            compared: RefCell::default(),
            mergeable: RefCell::default(),
            compares_addresses: Cell::default(),
            facts: RefCell::default(),
            extents: RefCell::default(),
        }
    }

    /// One object is enough to show any use after free, so the world frees no other. Its number is past all globals'.
    pub(super) fn victim(&self) -> Term<'t> {
        self.store.number(2, 1).concat(&self.store.unknown("victim", 0, BLOCK_WIDTH - 2, &[]))
    }

    /// Whether the victim has been freed before the function is entered.
    pub(super) fn is_dangling(&self) -> Term<'t> {
        self.store.unknown("is dangling", 0, 1, &[])
    }

    /// Whether the strict reading holds. A verdict must be right for each combination of readings.
    pub fn is_strict(&self, ambiguity: Ambiguity) -> Term<'t> {
        self.store.unknown("is strict", ambiguity as u32, 1, &[])
    }

    /// Whether block 0 is an object like any other, and the one at null.
    pub fn is_null_valid(&self) -> bool {
        self.pairing.surveys[0].has(bezoar_ir::AttributeKind::NullPointerIsValid)
    }

    /// Memory is compared at one place, which may be any: a block from outside, and an address.
    pub fn probes(&self) -> [Term<'t>; 2] {
        [BLOCK_WIDTH - 1, self.address_width].map(|width| self.store.unknown("probe", 0, width, &[]))
    }

    /// Whether all integer arguments are small, and no argument is poison.
    pub fn has_plain_arguments(&self) -> Term<'t> {
        let arguments = self.arguments.borrow();
        let lanes = arguments.iter().flat_map(|(value, _)| value.types.iter().zip(&value.lanes));
        let is_small = |bits: Term<'t>| bits.fit(5, true).fit(bits.width, true).equals(&bits);
        self.store.all(
            lanes
                .map(|(ty, lane)| !lane.poison & if ty.is_int() { is_small(lane.bits) } else { lane.bits.truth(true) }),
        )
    }

    pub fn name_of(&self, block: &Int) -> Option<String> {
        Some(self.globals.borrow().get(block.to_u64()?.checked_sub(1)? as usize)?.name.clone())
    }

    pub fn start(&self, block: Term<'t>) -> Term<'t> {
        match block.as_u64() {
            Some(0) => self.store.number(self.address_width, 0),
            // Nothing can tell where a private object is, so all are in one place.
            Some(number) if super::objects::is_private(number) => {
                self.store.constant(Int::signed_min(self.address_width))
            }
            _ => self.store.unknown("start", 0, self.address_width, &[block]),
        }
    }

    pub(super) fn assume(&self, fact: Term<'t>) {
        self.facts.borrow_mut().extend((!fact.is_all_ones()).then_some(fact));
    }

    /// Notes that an object is somewhere: not at null, and not across the end of the address space.
    pub(super) fn place(&self, extent: Extent<'t>) {
        let (Extent { block, start, size, .. }, mut extents) = (extent, self.extents.borrow_mut());
        if extents.1.insert(extent) {
            extents.0.push(extent);
            let fits = !start.is(0) & !start.overflows(bezoar_ir::BinaryOp::Add, false, &size);
            self.assume(block.is(0).pick(start.is(0) & (size.is(0) | size.truth(self.is_null_valid())), fits));
        }
    }

    pub(super) fn can_keep_objects_apart(&self) -> bool {
        self.extents.borrow().0.len() <= MAX_PLACED_OBJECTS
    }

    /// Whether an object may be where another has been, or will be.
    fn is_transient(&self, extent: &Extent<'t>) -> Term<'t> {
        let (block, has_calls) = (extent.block, self.pairing.surveys.iter().any(|survey| !survey.calls.is_empty()));
        let may_be_freed = block.extract(BLOCK_WIDTH - 2, 2).is(1) & block.truth(has_calls);
        block.truth(extent.is_transient) | may_be_freed
    }

    /// Whether an object may be where any other is.
    fn is_elusive(&self, block: Term<'t>) -> Term<'t> {
        let is_mergeable = self.store.any(self.mergeable.borrow().iter().map(|other| block.equals(other)));
        is_mergeable | self.is_dangling() & block.equals(&self.victim())
    }

    /// That objects lie apart only matters to a function that looks at addresses. Where they need not, there is a doubt.
    pub fn facts(&self, doubts: &mut Vec<Caveat<'t>>) -> Vec<Term<'t>> {
        let (mut facts, extents) = (self.facts.take(), &self.extents.borrow().0);
        if !self.compares_addresses.get() || !self.can_keep_objects_apart() {
            return facts;
        }
        for (index, first) in extents.iter().enumerate() {
            for second in extents[..index].iter().filter(|second| !(first.is_transient && second.is_transient)) {
                let overlap = first.block.differs(&second.block)
                    & first.start.below(&(second.start + second.size))
                    & second.start.below(&(first.start + first.size));
                let may_share = self.is_transient(first) & self.is_transient(second)
                    | self.is_elusive(first.block)
                    | self.is_elusive(second.block);
                facts.push(!overlap | may_share);
                doubts.extend(Caveat::new(overlap & may_share, "two objects may have the same address"));
            }
        }
        facts
    }
}
