//! Implements [`Bits`] for terms, so that `bezoar_semantics` can build them, and the operators `&`, `|`, `!`, `+` and
//! `-`.

use bezoar_ir::{BinaryOp, FloatKind, Int, IntPredicate};
use bezoar_semantics::float::Float;
use bezoar_semantics::{Bits, Count, FloatOp};

use super::{Kind, Term, float};

impl Bits for Term<'_> {
    fn width(&self) -> u32 {
        self.width
    }

    fn constant(&self, value: Int) -> Self {
        self.pool.constant(value)
    }

    fn binary(&self, op: BinaryOp, other: &Self) -> Self {
        let negated_if = |condition: Self, value: Self| condition.pick(value.number(0) - value, value);
        let of_magnitudes = |op| negated_if(self.sign(), *self).binary(op, &negated_if(other.sign(), *other));
        match op {
            BinaryOp::Sub => *self + other.binary(BinaryOp::Mul, &other.number(-1)),
            BinaryOp::SDiv => negated_if(self.sign().xor(&other.sign()), of_magnitudes(BinaryOp::UDiv)),
            BinaryOp::SRem => negated_if(self.sign(), of_magnitudes(BinaryOp::URem)),
            _ if op.is_commutative() => self.pool.make(Kind::Binary(op), self.width, &in_order(*self, *other)),
            _ => self.pool.make(Kind::Binary(op), self.width, &[*self, *other]),
        }
    }

    fn compare(&self, predicate: IntPredicate, other: &Self) -> Self {
        use IntPredicate::*;
        match predicate {
            Eq => self.pool.make(Kind::Equal, 1, &in_order(*self, *other)),
            Ult | Slt => self.pool.make(Kind::Less { signed: predicate == Slt }, 1, &[*self, *other]),
            Ugt | Sgt => other.compare(predicate.swapped(), self),
            Ne | Uge | Sge | Ule | Sle => !self.compare(predicate.negated(), other),
        }
    }

    fn select(&self, if_set: &Self, if_clear: &Self) -> Self {
        self.pick(*if_set, *if_clear)
    }

    fn extract(&self, low: u32, width: u32) -> Self {
        if width == self.width { *self } else { self.pool.make(Kind::Extract(low), width, &[*self]) }
    }

    fn concat(&self, low: &Self) -> Self {
        self.pool.make(Kind::Concat, self.width + low.width, &[*self, *low])
    }

    fn fit(&self, width: u32, signed: bool) -> Self {
        match width.saturating_sub(self.width) {
            0 => self.extract(0, width),
            _ if signed => self.pool.make(Kind::SignExtend, width, &[*self]),
            more => self.pool.number(more, 0).concat(self),
        }
    }

    fn count(&self, what: Count) -> Self {
        self.pool.make(Kind::Count(what), self.width, &[*self])
    }

    fn float(op: FloatOp, kind: FloatKind, operands: &[&Self]) -> Self {
        let first = *operands[0];
        let mut terms = operands.iter().map(|&&operand| operand).collect::<Vec<_>>();
        let width = match op {
            FloatOp::Sub => {
                return Self::float(FloatOp::Add, kind, &[&first, &Float { kind, bits: operands[1] }.negated()]);
            }
            FloatOp::Less | FloatOp::Equal if let Some(order) = float::lower(op, kind, &terms) => return order,
            FloatOp::Less | FloatOp::Equal => 1,
            FloatOp::Exponent => 32,
            FloatOp::Convert(to) => to.width(),
            FloatOp::ToInt(width) => width,
            _ => kind.width(),
        };
        if matches!(op, FloatOp::Add | FloatOp::Mul | FloatOp::MulAdd) {
            terms[..2].copy_from_slice(&in_order(first, *operands[1]));
        }
        first.pool.make(Kind::Float(op, kind), width, &terms)
    }

    /// Needs no wider arithmetic, except to multiply two variables.
    fn overflows(&self, op: BinaryOp, signed: bool, other: &Self) -> Self {
        let [left, right] = if op.is_commutative() { in_order(*self, *other) } else { [*self, *other] };
        let changes_sign = || left.binary(op, &right).sign().xor(&left.sign());
        match (op, signed, right.value()) {
            (BinaryOp::Add, false, _) => (!right).below(&left),
            (BinaryOp::Sub, false, _) => left.below(&right),
            (BinaryOp::Add, true, _) => left.sign().equals(&right.sign()) & changes_sign(),
            (BinaryOp::Sub, true, _) => left.sign().xor(&right.sign()) & changes_sign(),
            (_, false, Some(factor)) => {
                left.constant(Int::all_ones(left.width).binary(BinaryOp::UDiv, factor)).below(&left)
            }
            (_, true, Some(factor)) if !factor.is_negative() && !factor.is_zero() => {
                let ends = [Int::signed_min(left.width), Int::signed_max(left.width)];
                let [least, greatest] = ends.map(|end| left.constant(end.binary(BinaryOp::SDiv, factor)));
                left.compare(IntPredicate::Slt, &least) | left.compare(IntPredicate::Sgt, &greatest)
            }
            _ => {
                let exact = left.fit(2 * left.width, signed).binary(op, &right.fit(2 * left.width, signed));
                exact.differs(&left.binary(op, &right).fit(2 * left.width, signed))
            }
        }
    }

    fn not(&self) -> Self {
        self.pool.make(Kind::Not, self.width, &[*self])
    }
}

/// The one order of commutative operands: a constant last.
pub(super) fn in_order<'t>(left: Term<'t>, right: Term<'t>) -> [Term<'t>; 2] {
    let rank = |term: Term<'t>| (term.value().is_some(), term.id);
    if rank(left) <= rank(right) { [left, right] } else { [right, left] }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl std::ops::$trait for Term<'_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary(BinaryOp::$op, &other)
            }
        }
    )*};
}

operators!(BitAnd bitand And, BitOr bitor Or, Add add Add, Sub sub Sub);

impl std::ops::Not for Term<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Bits::not(&self)
    }
}
