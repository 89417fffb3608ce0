//! Decides a quantifier-free condition with CaDiCaL, by lazy bit-blasting.
//!
//! This is counterexample-guided abstraction refinement (CEGAR), in the form called lemmas on demand. Uninterpreted
//! functions, floating-point operations and wide products and quotients start as unconstrained bits. Each satisfying
//! assignment is checked by evaluation, and a lemma is added only for a term whose value was wrong: a congruence axiom
//! (Ackermann's reduction, one pair at a time), or else the term's full circuit. So every model is confirmed, and a
//! product that is the same on both sides is never bit-blasted.

use std::time::Instant;

use bezoar_ir::{BinaryOp, Int};
use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blast::{self, Word};
use super::circuit::{Circuit, Literal};
use crate::stop::{Limit, Result, Stop};
use crate::term::{Kind, Model, Term, TermPool, float};

/// Bounds the solver's memory, to about a gigabyte.
const MAX_GATES: usize = 2 << 20;
/// With how many others of its kind an operation is compared before it is bit-blasted.
const MAX_PEERS: usize = 6;

pub struct LazyBlaster<'t> {
    pool: &'t TermPool<'t>,
    circuit: Circuit,
    words: FxHashMap<Term<'t>, Word>,
    required: Vec<Term<'t>>,
    /// True, but not yet known to the circuit.
    facts: Vec<Term<'t>>,
    /// The terms that are abstracted by unconstrained bits.
    abstracted: Vec<Term<'t>>,
    compared: FxHashSet<Term<'t>>,
}

fn starts_abstract(term: Term<'_>) -> bool {
    match term.kind {
        Kind::Uninterpreted(..) | Kind::Choice(_) | Kind::Float(..) => true,
        Kind::Binary(BinaryOp::Mul) => term.width > 8 && term.operands[1].value().is_none(),
        Kind::Binary(BinaryOp::UDiv | BinaryOp::URem) => term.width > 8,
        _ => false,
    }
}

/// The same function of the same operands gives the same.
fn congruence<'t>(first: Term<'t>, second: Term<'t>) -> Term<'t> {
    !first.pool.all(first.operands.iter().zip(&second.operands).map(|(left, right)| left.equals(right)))
        | first.equals(&second)
}

impl<'t> LazyBlaster<'t> {
    pub fn new(pool: &'t TermPool<'t>, facts: &[Term<'t>]) -> Self {
        Self {
            pool,
            circuit: Circuit::new(),
            words: FxHashMap::default(),
            required: Vec::new(),
            facts: facts.to_vec(),
            abstracted: Vec::new(),
            compared: FxHashSet::default(),
        }
    }

    pub fn require(&mut self, condition: Term<'t>) -> Result {
        self.required.push(condition);
        self.learn(condition)
    }

    fn learn(&mut self, condition: Term<'t>) -> Result {
        self.literal(condition).map(|literal| self.circuit.require(literal))
    }

    fn literal(&mut self, condition: Term<'t>) -> Result<Literal> {
        self.build(&[condition]).map(|()| self.words[&condition][0])
    }

    fn build(&mut self, roots: &[Term<'t>]) -> Result {
        let mut pending = roots.to_vec();
        while let Some(&term) = pending.last() {
            if self.words.contains_key(&term) {
                pending.pop();
            } else if starts_abstract(term) {
                self.words.insert(term, (0..term.width).map(|_| self.circuit.input()).collect());
                self.abstracted.push(term);
            } else if let Some(&operand) = term.operands.iter().find(|operand| !self.words.contains_key(operand)) {
                pending.push(operand);
            } else {
                let word = self.gates(term)?;
                self.words.insert(term, word);
            }
        }
        self.pool.check_clock()
    }

    fn gates(&mut self, term: Term<'t>) -> Result<Word> {
        if self.circuit.size() + blast::cost(&term.kind, term.width) > MAX_GATES {
            return Err(Stop::Limit(Limit::Size));
        } else if term.id.is_multiple_of(256) {
            self.pool.check_clock()?;
        }
        let operands: Vec<&[Literal]> = term.operands.iter().map(|operand| &*self.words[operand]).collect();
        Ok(self.circuit.operation(&term.kind, term.width as usize, &operands))
    }

    /// A model of `goal` and of all that is required, if there is one.
    pub fn solve(&mut self, goal: Term<'t>, deadline: Instant) -> Result<Option<Model<'t>>> {
        let literal = self.literal(goal)?;
        while self.circuit.solve(literal, deadline).ok_or(Stop::Limit(Limit::Time))? {
            let claimed: FxHashMap<Term<'t>, Int> =
                self.abstracted.iter().map(|&term| (term, self.value(term))).collect();
            let mut model = super::completed(claimed.clone());
            let mut terms = self.abstracted.clone();
            terms.sort_unstable_by_key(|term| term.id);
            terms.retain(|&term| *model.value(term) != claimed[&term]);
            let broken: Vec<_> = self.facts.extract_if(.., |&mut fact| !model.holds(fact)).collect();
            if broken.is_empty() && self.required.iter().chain([&goal]).all(|&condition| model.holds(condition)) {
                return Ok(Some(model));
            } else if Instant::now() >= deadline {
                return Err(Stop::Limit(Limit::Time));
            }
            assert!(!terms.is_empty() || !broken.is_empty(), "the circuit and the evaluator disagree");
            broken.into_iter().try_for_each(|fact| self.require(fact))?;
            terms.into_iter().try_for_each(|term| self.refine(term, &mut model))?;
        }
        self.circuit.require(-literal);
        Ok(None)
    }

    fn value(&self, term: Term<'t>) -> Int {
        let byte = |bits: &[Literal]| bits.iter().rfold(0, |byte, &bit| byte << 1 | u8::from(self.circuit.value(bit)));
        Int::from_le_bytes(term.width, &self.words[&term].chunks(8).map(byte).collect::<Vec<_>>())
    }

    /// Rules out the wrong value that the circuit gave `term`.
    fn refine(&mut self, term: Term<'t>, model: &mut Model<'t>) -> Result {
        if let Kind::Uninterpreted(..) = term.kind {
            return self.learn(congruence(term, model.first_like(term)));
        }
        let is_first_time = self.compared.insert(term);
        if is_first_time {
            let widths = |term: Term<'t>| term.operands.iter().map(|operand| operand.width).collect::<Vec<_>>();
            let is_peer =
                |other: &&Term<'t>| **other != term && other.kind == term.kind && widths(**other) == widths(term);
            let peers: Vec<_> = self.abstracted.iter().filter(is_peer).take(MAX_PEERS).copied().collect();
            return peers.into_iter().try_for_each(|peer| self.learn(congruence(term, peer)));
        }
        if let Kind::Float(op, kind) = term.kind {
            // Its parts may be abstracted in their turn. What cannot be lowered is learnt one point at a time.
            let lemma = float::lower(op, kind, &term.operands).map(|lowered| term.equals(&lowered));
            let mut is_as_here = |term: Term<'t>| term.equals(&self.pool.constant(model.value(term).clone()));
            let point = !self.pool.all(term.operands.iter().map(|&operand| is_as_here(operand))) | is_as_here(term);
            return self.learn(lemma.unwrap_or(point));
        }
        self.build(&term.operands)?;
        for (own, real) in self.words[&term].clone().into_iter().zip(self.gates(term)?) {
            let differ = self.circuit.xor(own, real);
            self.circuit.require(-differ);
        }
        Ok(())
    }
}
