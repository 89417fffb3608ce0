//! Integer comparisons: decides them from known bits and ranges, and refines those from a comparison that holds.

use bezoar_ir::IntPredicate;

use super::{KnownBits, sign_extend};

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

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Leaves the orders that two integers of the same sign can be in.
    pub fn with_same_sign(self) -> Self {
        Self(self.0 & 0b10011)
    }

    pub fn decide(self, predicate: IntPredicate) -> Option<bool> {
        let holding = self.intersection(Self::of(predicate));
        (holding == self || holding.0 == 0).then_some(holding == self)
    }
}

impl KnownBits {
    /// The outcome of a comparison, if it is always the same.
    pub fn compare(&self, predicate: IntPredicate, right: &Self) -> Option<bool> {
        let decide = |always: bool, never: bool| (always || never).then_some(always);
        match predicate {
            IntPredicate::Eq => decide(self.umin == right.umax && self.umax == right.umin, self.excludes(right)),
            IntPredicate::Ult => decide(self.umax < right.umin, self.umin >= right.umax),
            IntPredicate::Slt => decide(self.smax < right.smin, self.smin >= right.smax),
            IntPredicate::Ugt | IntPredicate::Sgt => right.compare(predicate.swapped(), self),
            _ => self.compare(predicate.negated(), right).map(|holds| !holds),
        }
    }

    fn excludes(&self, other: &Self) -> bool {
        self.zeros & other.ones | self.ones & other.zeros != 0
            || self.umax < other.umin
            || other.umax < self.umin
            || self.smax < other.smin
            || other.smax < self.smin
    }

    /// What is known of this value where it stands in this relation to `right`.
    pub fn given(mut self, predicate: IntPredicate, right: &Self) -> Self {
        use IntPredicate::*;
        let gap = matches!(predicate, Ult | Ugt | Slt | Sgt);
        match predicate {
            Eq => return self.intersection(right),
            Ne => return right.as_constant().map_or(self, |excluded| self.without(excluded)),
            Ult | Ule => self.umax = self.umax.min(right.umax.saturating_sub(gap.into())),
            Ugt | Uge => self.umin = self.umin.max(right.umin.saturating_add(gap.into())),
            Slt | Sle => self.smax = self.smax.min(right.smax.saturating_sub(gap.into())),
            Sgt | Sge => self.smin = self.smin.max(right.smin.saturating_add(gap.into())),
        }
        self.reduced()
    }

    fn without(mut self, excluded: u64) -> Self {
        let signed = sign_extend(excluded, self.width);
        self.umin = self.umin.saturating_add((self.umin == excluded).into());
        self.umax = self.umax.saturating_sub((self.umax == excluded).into());
        self.smin = self.smin.saturating_add((self.smin == signed).into());
        self.smax = self.smax.saturating_sub((self.smax == signed).into());
        self.reduced()
    }
}
