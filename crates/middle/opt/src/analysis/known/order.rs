//! Comparisons: deciding them, and learning from them.

use bezoar_ir::IntPredicate;

use super::{Known, sign_extend};

/// A set of the five ways in which two integers can stand: equal, or in either order as unsigned and as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orders(u8);

impl Orders {
    pub const NONE: Self = Self(0);
    pub const ANY: Self = Self(0b11111);

    /// Those in which a predicate holds.
    pub fn of(predicate: IntPredicate) -> Self {
        const EQUAL: u8 = 1;
        const BELOW: u8 = 0b00110;
        const ABOVE: u8 = 0b11000;
        const LESS: u8 = 0b01010;
        const GREATER: u8 = 0b10100;
        Self(match predicate {
            IntPredicate::Eq => EQUAL,
            IntPredicate::Ne => BELOW | ABOVE,
            IntPredicate::Ugt => ABOVE,
            IntPredicate::Uge => ABOVE | EQUAL,
            IntPredicate::Ult => BELOW,
            IntPredicate::Ule => BELOW | EQUAL,
            IntPredicate::Sgt => GREATER,
            IntPredicate::Sge => GREATER | EQUAL,
            IntPredicate::Slt => LESS,
            IntPredicate::Sle => LESS | EQUAL,
        })
    }

    pub fn both(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn either(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Leaves the orders that two integers of the same sign can be in.
    pub fn with_same_sign(self) -> Self {
        Self(self.0 & 0b10011)
    }

    pub fn decide(self, predicate: IntPredicate) -> Option<bool> {
        let holding = self.both(Self::of(predicate));
        (holding == self || holding.0 == 0).then_some(holding == self)
    }
}

impl Known {
    /// The outcome of a comparison, if it is always the same.
    pub fn compare(&self, predicate: IntPredicate, right: &Self) -> Option<bool> {
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match predicate {
            IntPredicate::Eq => decide(self.least == right.most && self.most == right.least, self.excludes(right)),
            IntPredicate::Ult => decide(self.most < right.least, self.least >= right.most),
            IntPredicate::Slt => decide(self.signed_most < right.signed_least, self.signed_least >= right.signed_most),
            IntPredicate::Ugt | IntPredicate::Sgt => right.compare(predicate.swapped(), self),
            _ => self.compare(predicate.negated(), right).map(|holds| !holds),
        }
    }

    fn excludes(&self, other: &Self) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
            || self.most < other.least
            || other.most < self.least
            || self.signed_most < other.signed_least
            || other.signed_most < self.signed_least
    }

    /// What is known of this value where it stands in this relation to `right`.
    pub fn given(mut self, predicate: IntPredicate, right: &Self) -> Self {
        use IntPredicate::*;
        let gap = matches!(predicate, Ult | Ugt | Slt | Sgt);
        match predicate {
            Eq => return self.both(right),
            Ne => return right.as_constant().map_or(self, |excluded| self.without(excluded)),
            Ult | Ule => self.most = self.most.min(right.most.saturating_sub(gap.into())),
            Ugt | Uge => self.least = self.least.max(right.least.saturating_add(gap.into())),
            Slt | Sle => self.signed_most = self.signed_most.min(right.signed_most.saturating_sub(gap.into())),
            Sgt | Sge => self.signed_least = self.signed_least.max(right.signed_least.saturating_add(gap.into())),
        }
        self.sharpened()
    }

    fn without(mut self, excluded: u64) -> Self {
        let signed = sign_extend(excluded, self.width);
        self.least = self.least.saturating_add((self.least == excluded).into());
        self.most = self.most.saturating_sub((self.most == excluded).into());
        self.signed_least = self.signed_least.saturating_add((self.signed_least == signed).into());
        self.signed_most = self.signed_most.saturating_sub((self.signed_most == signed).into());
        self.sharpened()
    }
}
