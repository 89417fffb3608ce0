//! The domain of known bits.

use std::cell::Cell;

use bezoar_ir::{BinaryOp, Flags, FloatKind, Int, IntPredicate};

use crate::{Bits, Count, Domain, FloatOp, PoisonReason, Undefined, softfloat};

/// Known bits. Every choice is zero, and floats are computed as IEEE 754 has them.
#[derive(Default)]
pub struct Concrete {
    undefined: Cell<Option<Undefined>>,
}

/// Why a concrete lane is poison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Poison {
    /// It came in with an operand, under a number of the caller's choice.
    Given(u32),
    Made(PoisonReason),
}

impl Concrete {
    /// The first undefined behaviour since this was last asked.
    pub fn take_undefined(&self) -> Option<Undefined> {
        self.undefined.take()
    }
}

impl Domain for Concrete {
    type Bits = Int;
    type Poison = Option<Poison>;

    fn constant(&self, value: Int) -> Int {
        value
    }

    fn clean(&self) -> Self::Poison {
        None
    }

    fn poison_if(&self, condition: &Int, reason: PoisonReason) -> Self::Poison {
        condition.bit(0).then_some(Poison::Made(reason))
    }

    fn either(&self, first: &Self::Poison, second: &Self::Poison) -> Self::Poison {
        first.or(*second)
    }

    fn select_poison(&self, condition: &Int, if_set: &Self::Poison, if_clear: &Self::Poison) -> Self::Poison {
        if condition.bit(0) { *if_set } else { *if_clear }
    }

    fn is_poison(&self, poison: &Self::Poison) -> Int {
        Int::new(1, poison.is_some().into())
    }

    fn undefined_if(&self, condition: &Int, reason: Undefined) {
        self.undefined.set(self.undefined.get().or(condition.bit(0).then_some(reason)));
    }

    fn choose(&self, width: u32) -> Int {
        Int::zero(width)
    }

    fn loosen(&self, result: Int, _: Flags, _: (FloatKind, FloatKind), _: &[&Int]) -> Int {
        result
    }
}

impl Bits for Int {
    fn width(&self) -> u32 {
        self.width()
    }

    fn constant(&self, value: Int) -> Self {
        value
    }

    fn binary(&self, op: BinaryOp, other: &Self) -> Self {
        let amount = || other.to_u64().and_then(|amount| u32::try_from(amount).ok()).unwrap_or(u32::MAX);
        match op {
            BinaryOp::Add => self.add(other),
            BinaryOp::Sub => self.sub(other),
            BinaryOp::Mul => self.mul(other),
            BinaryOp::UDiv => self.udiv(other).unwrap_or_else(|| self.number(-1)),
            BinaryOp::SDiv => self.sdiv(other).unwrap_or_else(|| self.number(if self.is_negative() { 1 } else { -1 })),
            BinaryOp::URem => self.urem(other).unwrap_or_else(|| self.clone()),
            BinaryOp::SRem => self.srem(other).unwrap_or_else(|| self.clone()),
            BinaryOp::Shl => self.shl(amount()),
            BinaryOp::LShr => self.lshr(amount()),
            BinaryOp::AShr => self.ashr(amount()),
            BinaryOp::And => self.and(other),
            BinaryOp::Or => self.or(other),
            BinaryOp::Xor => self.xor(other),
            _ => unreachable!("`{op}` is no integer operation"),
        }
    }

    fn compare(&self, predicate: IntPredicate, other: &Self) -> Self {
        let order = if predicate.is_signed() { self.compare_signed(other) } else { self.compare_unsigned(other) };
        self.truth(match predicate {
            IntPredicate::Eq => order.is_eq(),
            IntPredicate::Ne => order.is_ne(),
            IntPredicate::Ugt | IntPredicate::Sgt => order.is_gt(),
            IntPredicate::Uge | IntPredicate::Sge => order.is_ge(),
            IntPredicate::Ult | IntPredicate::Slt => order.is_lt(),
            IntPredicate::Ule | IntPredicate::Sle => order.is_le(),
        })
    }

    fn select(&self, if_set: &Self, if_clear: &Self) -> Self {
        if self.bit(0) { if_set } else { if_clear }.clone()
    }

    fn extract(&self, low: u32, width: u32) -> Self {
        self.lshr(low).resize(width)
    }

    fn concat(&self, low: &Self) -> Self {
        let width = self.width() + low.width();
        self.resize(width).shl(low.width()).or(&low.resize(width))
    }

    fn fit(&self, width: u32, signed: bool) -> Self {
        if signed { self.resize_signed(width) } else { self.resize(width) }
    }

    fn count(&self, what: Count) -> Self {
        let count = match what {
            Count::Ones => self.count_ones(),
            Count::LeadingZeros => self.leading_zeros(),
            Count::TrailingZeros => self.trailing_zeros(),
        };
        self.number(count.into())
    }

    fn float(op: FloatOp, kind: FloatKind, operands: &[&Self]) -> Self {
        softfloat::compute(op, kind, operands)
    }
}
