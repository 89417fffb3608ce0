//! Linear forms: sums of multiples of integers, in unlimited precision.

use std::cmp::Reverse;

use smallvec::SmallVec;

use super::expr::{Expr, Sign};
use crate::analysis::Loop;

/// With these limits, no bound of a form overflows an `i128`.
const MAX_TERMS: usize = 8;
const MAX_COEFFICIENT: u128 = 1 << 32;
const MAX_CONSTANT: u128 = 1 << 110;
/// More iterations than any loop can live to see.
pub(super) const MAX_ITERATION: i128 = 1 << 72;

/// The variables of a form. Each comes after those that it is computed from or bounded by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Atom {
    Value(Expr, Sign),
    /// How often a loop has gone back to its header since it was entered.
    Iteration(Reverse<Loop>),
}

impl Atom {
    /// Whether two atoms are the same but perhaps for their sign.
    pub fn is_like(self, other: Self) -> bool {
        match (self, other) {
            (Self::Value(first, _), Self::Value(second, _)) => first == second,
            _ => self == other,
        }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Linear {
    pub constant: i128,
    /// In the order of the atoms. No coefficient is zero.
    pub terms: SmallVec<[(Atom, i64); 3]>,
}

/// A derived clone would copy the terms one by one.
impl Clone for Linear {
    fn clone(&self) -> Self {
        Self { constant: self.constant, terms: SmallVec::from_slice(&self.terms) }
    }
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Self {
        Self { constant, terms: SmallVec::new() }
    }
}

impl From<Atom> for Linear {
    fn from(atom: Atom) -> Self {
        Self { constant: 0, terms: SmallVec::from_slice(&[(atom, 1)]) }
    }
}

/// Arithmetic gives `None` if the result would exceed the limits.
impl Linear {
    pub fn coefficient(&self, atom: Atom) -> i128 {
        self.terms.iter().find(|term| term.0 == atom).map_or(0, |term| term.1.into())
    }

    pub fn offset(mut self, addend: i128) -> Self {
        self.constant += addend;
        self
    }

    pub fn negated(mut self) -> Self {
        self.constant = -self.constant;
        self.terms.iter_mut().for_each(|term| term.1 = -term.1);
        self
    }

    pub fn times(&self, factor: i128) -> Option<Self> {
        if factor == 1 { Some(self.clone()) } else { Self::default().plus(self, factor) }
    }

    pub fn minus(self, other: &Self) -> Option<Self> {
        self.plus(other, -1)
    }

    /// `self + other * factor`
    pub fn plus(mut self, other: &Self, factor: i128) -> Option<Self> {
        self.constant = self.constant.checked_add(other.constant.checked_mul(factor)?)?;
        for &(atom, coefficient) in &other.terms {
            let index = self.terms.partition_point(|term| term.0 < atom);
            let old = self.terms.get(index).filter(|term| term.0 == atom).map(|term| i128::from(term.1));
            let sum = factor.checked_mul(coefficient.into())?.checked_add(old.unwrap_or(0))?;
            match (old, sum) {
                _ if sum.unsigned_abs() > MAX_COEFFICIENT => return None,
                (None, 0) => {}
                (None, _) => self.terms.insert(index, (atom, sum as i64)),
                (Some(_), 0) => _ = self.terms.remove(index),
                (Some(_), _) => self.terms[index].1 = sum as i64,
            }
        }
        (self.terms.len() <= MAX_TERMS && self.constant.unsigned_abs() <= MAX_CONSTANT).then_some(self)
    }

    /// Puts `value` in the place of `atom`.
    pub fn substituted(&self, atom: Atom, value: &Self) -> Option<Self> {
        let coefficient = self.coefficient(atom);
        let mut rest = self.clone();
        rest.terms.retain(|term| term.0 != atom);
        rest.plus(value, coefficient)
    }
}
