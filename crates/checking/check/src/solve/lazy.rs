//! Deciding terms with CaDiCaL.
//!
//! Unknown functions and costly operations start as free bits. A solution is evaluated, and only where it then goes
//! wrong does the solver learn more. So a model is always confirmed, and a product that is the same on both sides is
//! never built.

use std::time::Instant;

use bezoar_ir::{BinaryOp, Int};
use bezoar_semantics::Bits;
use rustc_hash::{FxHashMap, FxHashSet};

use super::blast::{self, Word};
use super::circuit::{Circuit, Literal};
use super::float;
use crate::term::{Kind, Limit, Model, Result, Stop, Store, Term};

/// Bounds the solver's memory, to about a gigabyte.
const MAX_GATES: usize = 2 << 20;
/// With how many others of its kind an operation is compared before it is spelled out.
const MAX_PEERS: usize = 6;

pub struct Lazy<'t> {
    store: &'t Store<'t>,
    circuit: Circuit,
    words: FxHashMap<Term<'t>, Word>,
    required: Vec<Term<'t>>,
    /// True, but not yet known to the circuit.
    facts: Vec<Term<'t>>,
    /// The terms that have free bits.
    open: Vec<Term<'t>>,
    compared: FxHashSet<Term<'t>>,
}

fn starts_open(term: Term<'_>) -> bool {
    match term.kind {
        Kind::Unknown(..) | Kind::Choice(_) | Kind::Float(..) => true,
        Kind::Binary(BinaryOp::Mul) => term.width > 8 && term.operands[1].value().is_none(),
        Kind::Binary(BinaryOp::UDiv | BinaryOp::URem) => term.width > 8,
        _ => false,
    }
}

/// The same function of the same operands gives the same.
fn congruence<'t>(first: Term<'t>, second: Term<'t>) -> Term<'t> {
    !first.store.all(first.operands.iter().zip(&second.operands).map(|(left, right)| left.equals(right)))
        | first.equals(&second)
}

impl<'t> Lazy<'t> {
    pub fn new(store: &'t Store<'t>, facts: &[Term<'t>]) -> Self {
        let (words, required, open, compared) = Default::default();
        Self { store, circuit: Circuit::new(), words, required, facts: facts.to_vec(), open, compared }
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
            } else if starts_open(term) {
                self.words.insert(term, (0..term.width).map(|_| self.circuit.input()).collect());
                self.open.push(term);
            } else if let Some(&operand) = term.operands.iter().find(|operand| !self.words.contains_key(operand)) {
                pending.push(operand);
            } else {
                let word = self.gates(term)?;
                self.words.insert(term, word);
            }
        }
        self.store.check_clock()
    }

    fn gates(&mut self, term: Term<'t>) -> Result<Word> {
        if self.circuit.size() + blast::cost(&term.kind, term.width) > MAX_GATES {
            return Err(Stop::Limit(Limit::Size));
        } else if term.id.is_multiple_of(256) {
            self.store.check_clock()?;
        }
        let operands: Vec<&[Literal]> = term.operands.iter().map(|operand| &*self.words[operand]).collect();
        Ok(self.circuit.operation(&term.kind, term.width as usize, &operands))
    }

    /// A model of `goal` and of all that is required, if there is one.
    pub fn solve(&mut self, goal: Term<'t>, deadline: Instant) -> Result<Option<Model<'t>>> {
        let literal = self.literal(goal)?;
        while self.circuit.solve(literal, deadline).ok_or(Stop::Limit(Limit::Time))? {
            let claimed: FxHashMap<Term<'t>, Int> = self.open.iter().map(|&term| (term, self.value(term))).collect();
            let (mut model, mut terms) = (super::completed(claimed.clone()), self.open.clone());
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
        if let Kind::Unknown(..) = term.kind {
            return self.learn(congruence(term, model.first_like(term)));
        }
        if self.compared.insert(term) {
            let widths = |term: Term<'t>| term.operands.iter().map(|operand| operand.width).collect::<Vec<_>>();
            let is_peer =
                |other: &&Term<'t>| **other != term && other.kind == term.kind && widths(**other) == widths(term);
            let peers: Vec<_> = self.open.iter().filter(is_peer).take(MAX_PEERS).copied().collect();
            return peers.into_iter().try_for_each(|peer| self.learn(congruence(term, peer)));
        }
        if let Kind::Float(op, kind) = term.kind {
            // Its parts may be open in their turn. What cannot be spelled out is learnt one point at a time.
            let lemma = float::lower(op, kind, &term.operands).map(|lowered| term.equals(&lowered));
            let mut is_as_here = |term: Term<'t>| term.equals(&self.store.constant(model.value(term).clone()));
            let point = !self.store.all(term.operands.iter().map(|&operand| is_as_here(operand))) | is_as_here(term);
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
