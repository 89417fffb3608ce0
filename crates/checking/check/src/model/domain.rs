//! The [`Domain`] in which `bezoar_semantics` builds terms. It also names the nondeterministic choices of one function.

use std::cell::{Cell, RefCell};
use std::hash::{BuildHasher, Hash};

use bezoar_ir::{Flags, FloatKind, Int};
use bezoar_semantics::float::{Float, any_nan};
use bezoar_semantics::{Domain, PoisonReason, Undefined};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::term::{Choice, ChoiceKind, Kind, Term, TermPool};

/// The fast-math flags that let a result be another number.
pub const REWRITING: Flags = Flags::REASSOC.union(Flags::ARCP).union(Flags::CONTRACT).union(Flags::AFN);

pub struct Symbolic<'t> {
    pool: &'t TermPool<'t>,
    is_separate: bool,
    /// Of the choices that are made now.
    pub kind: Cell<ChoiceKind>,
    origin: Cell<u64>,
    /// The loop that choices are now made in, if it is proved by induction. A choice outside a loop is made only once,
    /// so it must not be matched with one that the other side makes in each iteration.
    pub round: Cell<Option<usize>>,
    occurrences: RefCell<FxHashMap<(ChoiceKind, u64), u32>>,
    choices: RefCell<FxHashSet<Term<'t>>>,
    /// The condition for undefined behaviour, collected since it was last read.
    pub undefined: Cell<Term<'t>>,
}

impl<'t> Symbolic<'t> {
    /// Unless they are kept separate, two runs make the same choice where they do the same thing.
    pub fn new(pool: &'t TermPool<'t>, is_separate: bool) -> Self {
        Self {
            pool,
            is_separate,
            kind: ChoiceKind::Frozen.into(),
            origin: Cell::default(),
            round: Cell::default(),
            occurrences: RefCell::default(),
            choices: RefCell::default(),
            undefined: pool.truth(false).into(),
        }
    }

    pub fn begin(&self, kind: ChoiceKind, origin: impl Hash) -> &Self {
        self.kind.set(kind);
        self.origin.set(FxBuildHasher.hash_one(origin));
        self
    }

    pub fn named(&self, kind: ChoiceKind, origin: u64, occurrence: u32, width: u32) -> Term<'t> {
        let choice = Choice { kind, origin, occurrence, is_separate: self.is_separate };
        let term = self.pool.make(Kind::Choice(choice), width, &[]);
        self.choices.borrow_mut().insert(term);
        term
    }

    /// A choice that this run has not made yet.
    pub fn fresh(&self, kind: ChoiceKind, origin: u64, width: u32) -> Term<'t> {
        self.named(kind, self.in_round(origin), self.count(kind, origin), width)
    }

    /// How often this has been asked before, in the current loop.
    pub fn count(&self, kind: ChoiceKind, origin: u64) -> u32 {
        let mut occurrences = self.occurrences.borrow_mut();
        *occurrences.entry((kind, self.in_round(origin))).and_modify(|count| *count += 1).or_default()
    }

    pub fn in_round(&self, origin: u64) -> u64 {
        self.round.get().map_or(origin, |round| FxBuildHasher.hash_one((origin, round)))
    }

    pub fn into_choices(self) -> Vec<Term<'t>> {
        let mut choices = Vec::from_iter(self.choices.into_inner());
        choices.sort_unstable_by_key(|choice| choice.id);
        choices
    }
}

impl<'t> Domain for Symbolic<'t> {
    type Bits = Term<'t>;
    type Poison = Term<'t>;

    fn constant(&self, value: Int) -> Term<'t> {
        self.pool.constant(value)
    }

    fn clean(&self) -> Term<'t> {
        self.pool.truth(false)
    }

    fn poison_if(&self, condition: &Term<'t>, _: PoisonReason) -> Term<'t> {
        *condition
    }

    fn either(&self, first: &Term<'t>, second: &Term<'t>) -> Term<'t> {
        *first | *second
    }

    fn select_poison(&self, condition: &Term<'t>, if_set: &Term<'t>, if_clear: &Term<'t>) -> Term<'t> {
        condition.pick(*if_set, *if_clear)
    }

    fn is_poison(&self, poison: &Term<'t>) -> Term<'t> {
        *poison
    }

    fn undefined_if(&self, condition: &Term<'t>, _: Undefined) {
        self.undefined.set(self.undefined.get() | *condition);
    }

    fn choose(&self, width: u32) -> Term<'t> {
        self.fresh(self.kind.get(), self.origin.get(), width)
    }

    fn loosen(
        &self,
        mut result: Term<'t>,
        flags: Flags,
        formats: (FloatKind, FloatKind),
        operands: &[&Term<'t>],
    ) -> Term<'t> {
        if flags.intersects(REWRITING) {
            let inputs: Vec<_> = operands.iter().map(|&&operand| operand).chain([result]).collect();
            result = self.choose(1).pick(
                self.pool.uninterpreted("rewritten", (flags & REWRITING).bits().into(), result.width, &inputs),
                result,
            );
        }
        let is_nan = Float { kind: formats.1, bits: &result }.is_nan();
        if is_nan.is_zero() { result } else { is_nan.pick(any_nan(self, formats, operands), result) }
    }
}
