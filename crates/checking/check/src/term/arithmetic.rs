//! Rewrites of arithmetic. Sums are linear forms: multiples of terms in order of id, and then a constant.

use bezoar_ir::BinaryOp::{self, *};
use bezoar_ir::Int;
use bezoar_semantics::Bits;
use smallvec::SmallVec;

use super::{Kind, Term, TermPool};

/// A sum is taken apart only so far.
const MAX_SUMMANDS: usize = 12;

pub(super) struct Sum<'t> {
    pub multiples: SmallVec<[(Term<'t>, Int); 4]>,
    pub constant: Int,
}

impl<'t> Sum<'t> {
    pub fn zero(width: u32) -> Self {
        Self { multiples: SmallVec::new(), constant: Int::zero(width) }
    }

    /// This sum, plus `factor` times `term`.
    pub fn plus(mut self, mut term: Term<'t>, factor: &Int) -> Self {
        for _ in 0..MAX_SUMMANDS {
            let Some([rest, last]) = term.parts(Kind::Binary(Add)) else { break };
            self.include(last, factor);
            term = rest;
        }
        self.include(term, factor);
        self
    }

    fn include(&mut self, term: Term<'t>, factor: &Int) {
        if let Some(value) = term.value() {
            return self.constant = self.constant.add(&value.mul(factor));
        }
        let scaled = term.parts(Kind::Binary(Mul)).and_then(|[term, scale]| Some((term, scale.value()?.mul(factor))));
        let (term, factor) = scaled.unwrap_or_else(|| (term, factor.clone()));
        match self.multiples.binary_search_by_key(&term.id, |(other, _)| other.id) {
            Ok(index) => self.multiples[index].1 = self.multiples[index].1.add(&factor),
            Err(index) => self.multiples.insert(index, (term, factor)),
        }
        self.multiples.retain(|(_, factor)| !factor.is_zero());
    }

    pub fn into_term(self, pool: &'t TermPool<'t>) -> Term<'t> {
        let width = self.constant.width();
        let multiple = |(term, factor): (Term<'t>, Int)| match factor.to_u64() {
            Some(1) => term,
            _ => pool.node(Kind::Binary(Mul), width, &[term, pool.constant(factor)]),
        };
        let constant = (!self.constant.is_zero()).then(|| pool.constant(self.constant));
        let summands = self.multiples.into_iter().map(multiple).chain(constant);
        summands
            .reduce(|sum, next| pool.node(Kind::Binary(Add), width, &[sum, next]))
            .unwrap_or_else(|| pool.number(width, 0))
    }
}

pub(super) fn binary<'t>(op: BinaryOp, left: Term<'t>, right: Term<'t>) -> Option<Term<'t>> {
    let pool = left.pool;
    let width = left.width;
    let one = Int::new(left.width, 1);
    let amount = right.value().map(|amount| amount.to_u64().map_or(width, |amount| amount.min(width.into()) as u32));
    let exponent = right.value().filter(|value| value.is_power_of_two()).map(Int::trailing_zeros);
    Some(match (op, amount) {
        (Add, _) if width == 1 => left.xor(&right),
        (Mul, _) if width == 1 => left & right,
        (Add, _) => Sum::zero(width).plus(left, &one).plus(right, &one).into_term(pool),
        (Mul, Some(_)) => Sum::zero(width).plus(left, right.value()?).into_term(pool),
        (Shl, Some(amount)) => left.binary(Mul, &pool.constant(one.shl(amount))),
        (LShr, Some(amount)) if amount == width => left.number(0),
        (LShr | AShr, Some(amount)) => {
            left.extract(amount.min(width - 1), (width - amount).max(1)).fit(width, op == AShr)
        }
        (UDiv, _) if let Some(exponent) = exponent => left.binary(LShr, &pool.number(width, exponent.into())),
        (URem, _) if exponent.is_some() => left & (right - right.number(1)),
        _ => return None,
    })
}
