//! Terms over bit vectors and uninterpreted functions (the logic QF_UFBV). A condition is a term of one bit.
//!
//! Terms are hash-consed, so equal terms are one node. The constructors also rewrite to a normal form, as the
//! word-level rewriter of an SMT solver does. Many proofs therefore end in a comparison of two ids, without any solver.

mod arithmetic;
mod compare;
mod evaluate;
pub mod float;
mod logic;
mod operations;
mod slices;

use std::cell::{Cell, RefCell};
use std::hash::{Hash, Hasher};
use std::time::Instant;

use bezoar_ir::{BinaryOp, FloatKind, Int};
use bezoar_semantics::{Count, FloatOp};
pub use evaluate::{Model, Substitution, cone, substitute};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use typed_arena::Arena;

use crate::stop::{Limit, Result, Stop};

/// Bounds the memory of one check, to about a gigabyte.
const MAX_TERMS: usize = 3 << 20;
/// How deeply rewrites may call each other.
const MAX_REWRITE_DEPTH: u32 = 200;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Constant(Int),
    /// An uninterpreted function of the operands, identified by its name and number. Without operands it is a variable.
    Uninterpreted(&'static str, u32),
    Choice(Choice),
    Not,
    /// Never `Sub`, `SDiv` or `SRem`.
    Binary(BinaryOp),
    Equal,
    Less {
        signed: bool,
    },
    Select,
    /// From this bit up.
    Extract(u32),
    Concat,
    SignExtend,
    Count(Count),
    /// Gives the preferred NaN for any.
    Float(FloatOp, FloatKind),
}

/// A nondeterministic choice: bits that the language lets an execution pick.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Choice {
    pub kind: ChoiceKind,
    /// The same for the same operation on the same operands.
    pub origin: u64,
    pub occurrence: u32,
    /// Keeps the source's choices apart from the target's.
    pub is_separate: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ChoiceKind {
    /// Picked afresh at each use.
    Undef,
    /// Picked once.
    Frozen,
    /// One reading of a value that must not be undef, so that all readings agree unless behaviour is undefined.
    Reading,
}

pub struct Node<'t> {
    pub pool: &'t TermPool<'t>,
    /// Higher than the ids of the operands.
    pub id: u32,
    pub kind: Kind,
    pub width: u32,
    pub operands: Box<[Term<'t>]>,
    pub has_undef: bool,
}

#[derive(Clone, Copy)]
pub struct Term<'t>(&'t Node<'t>);

type Key = (Kind, u32, SmallVec<[u32; 4]>);

pub struct TermPool<'t> {
    arena: &'t Arena<Node<'t>>,
    /// What each request has given: the node itself, or what it was rewritten to.
    known: RefCell<FxHashMap<Key, Term<'t>>>,
    depth: Cell<u32>,
    deadline: Instant,
    limit: Cell<Option<Limit>>,
}

impl<'t> TermPool<'t> {
    pub fn new(arena: &'t Arena<Node<'t>>, deadline: Instant) -> Self {
        Self { arena, known: RefCell::default(), depth: Cell::new(0), deadline, limit: Cell::new(None) }
    }

    /// Past a limit, the constructors return zero at once. So this must be checked before any term is trusted.
    pub fn within_limits(&self) -> Result {
        self.limit.get().map_or(Ok(()), |limit| Err(Stop::Limit(limit)))
    }

    pub fn exceed(&self, limit: Limit) {
        self.limit.set(self.limit.get().or(Some(limit)));
    }

    pub fn check_clock(&self) -> Result {
        if Instant::now() >= self.deadline {
            self.exceed(Limit::Time);
        }
        self.within_limits()
    }

    pub fn constant(&'t self, value: Int) -> Term<'t> {
        self.node(Kind::Constant(value.clone()), value.width(), &[])
    }

    pub fn number(&'t self, width: u32, value: u64) -> Term<'t> {
        self.constant(Int::new(width, value.into()))
    }

    pub fn truth(&'t self, value: bool) -> Term<'t> {
        self.number(1, value.into())
    }

    pub fn uninterpreted(&'t self, name: &'static str, number: u32, width: u32, operands: &[Term<'t>]) -> Term<'t> {
        self.node(Kind::Uninterpreted(name, number), width, operands)
    }

    pub fn any(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.truth(false), |any, condition| any | condition)
    }

    pub fn all(&'t self, conditions: impl IntoIterator<Item = Term<'t>>) -> Term<'t> {
        conditions.into_iter().fold(self.truth(true), |all, condition| all & condition)
    }

    /// The simplest term that is known to equal the one described.
    pub fn make(&'t self, kind: Kind, width: u32, operands: &[Term<'t>]) -> Term<'t> {
        if self.limit.get().is_some() {
            return self.number(width, 0);
        }
        let values: Option<SmallVec<[&Int; 3]>> = operands.iter().map(|operand| operand.value()).collect();
        if let Some(value) = values.and_then(|values| evaluate::compute(&kind, width, &values)) {
            return self.constant(value);
        }
        let key = (kind, width, operands.iter().map(|operand| operand.id).collect());
        if let Some(&known) = self.known.borrow().get(&key) {
            return known;
        }
        let depth = self.depth.replace(self.depth.get() + 1);
        let simpler = if depth < MAX_REWRITE_DEPTH { rewrite(&key.0, width, operands) } else { None };
        self.depth.set(depth);
        let Some(simpler) = simpler else { return self.node(key.0, width, operands) };
        self.remember(key, simpler)
    }

    /// The term as it is described, unless that is known to be a simpler one.
    fn node(&'t self, kind: Kind, width: u32, operands: &[Term<'t>]) -> Term<'t> {
        let key: Key = (kind, width, operands.iter().map(|operand| operand.id).collect());
        if let Some(&known) = self.known.borrow().get(&key) {
            return known;
        }
        let is_undef = matches!(key.0, Kind::Choice(Choice { kind: ChoiceKind::Undef, .. }));
        let has_undef = is_undef || operands.iter().any(|operand| operand.has_undef);
        let id = self.arena.len() as u32;
        let kind = key.0.clone();
        self.remember(
            key,
            Term(self.arena.alloc(Node { pool: self, id, kind, width, operands: operands.into(), has_undef })),
        )
    }

    fn remember(&self, key: Key, term: Term<'t>) -> Term<'t> {
        let mut known = self.known.borrow_mut();
        known.insert(key, term);
        if known.len() > MAX_TERMS {
            self.exceed(Limit::Size);
        } else if known.len().is_multiple_of(1024) {
            _ = self.check_clock();
        }
        term
    }
}

fn rewrite<'t>(kind: &Kind, width: u32, operands: &[Term<'t>]) -> Option<Term<'t>> {
    use BinaryOp::{And, Or, Xor};
    match (kind, operands) {
        (Kind::Not, &[operand]) => logic::not(operand),
        (&Kind::Binary(op @ (And | Or | Xor)), &[left, right]) => logic::bitwise(op, left, right),
        (&Kind::Binary(op), &[left, right]) => arithmetic::binary(op, left, right),
        (Kind::Equal, &[left, right]) => compare::equal(left, right),
        (&Kind::Less { signed }, &[left, right]) => compare::less(signed, left, right),
        (Kind::Select, &[condition, if_set, if_clear]) => logic::select(condition, if_set, if_clear),
        (&Kind::Extract(low), &[whole]) => slices::extract(whole, low, width),
        (Kind::Concat, &[high, low]) => slices::concat(high, low),
        (Kind::SignExtend, &[narrow]) => slices::sign_extend(narrow, width),
        _ => None,
    }
}

impl<'t> Term<'t> {
    pub fn value(self) -> Option<&'t Int> {
        if let Kind::Constant(value) = &self.0.kind { Some(value) } else { None }
    }

    pub fn as_u64(self) -> Option<u64> {
        self.value()?.to_u64()
    }

    pub fn is_zero(self) -> bool {
        self.value().is_some_and(Int::is_zero)
    }

    /// Of a condition: whether it is known to hold.
    pub fn is_all_ones(self) -> bool {
        self.value().is_some_and(Int::is_all_ones)
    }

    pub fn as_choice(self) -> Option<Choice> {
        if let Kind::Choice(choice) = self.kind { Some(choice) } else { None }
    }

    /// The operands, if the term is of this kind.
    pub fn parts<const N: usize>(self, kind: Kind) -> Option<[Self; N]> {
        if self.kind == kind { (*self.operands).try_into().ok() } else { None }
    }

    /// If-then-else: `if_set` if this condition holds, and otherwise `if_clear`.
    pub fn pick(self, if_set: Self, if_clear: Self) -> Self {
        if if_set == if_clear { if_set } else { self.pool.make(Kind::Select, if_set.width, &[self, if_set, if_clear]) }
    }
}

impl<'t> std::ops::Deref for Term<'t> {
    type Target = Node<'t>;

    fn deref(&self) -> &Node<'t> {
        self.0
    }
}

impl PartialEq for Term<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Term<'_> {}

impl Hash for Term<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.id.hash(hasher);
    }
}

#[cfg(test)]
pub mod tests;
