//! Bit vectors, known or symbolic: the few total functions that all meaning is built from.

use bezoar_ir::{BinaryOp, FloatKind, Int, IntPredicate};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Count {
    Ones,
    LeadingZeros,
    TrailingZeros,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    NearestEven,
    NearestAway,
    Up,
    Down,
    TowardZero,
}

/// An IEEE 754 operation that rounds to nearest. Which NaN it gives is not specified.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatOp {
    Add,
    Sub,
    Mul,
    Div,
    /// As C's `fmod`.
    Rem,
    MulAdd,
    Sqrt,
    ToIntegral(Rounding),
    /// Multiplies by two to the power of the second operand, a signed integer.
    Scale,
    /// One more than the logarithm of a finite magnitude, rounded down, in 32 bits; zero for anything else.
    Exponent,
    Convert(FloatKind),
    /// Rounds toward zero and wraps to this width; zero for infinity and NaN.
    ToInt(u32),
    FromInt {
        signed: bool,
    },
    /// One bit, which is clear if either operand is NaN.
    Less,
    /// One bit, which is clear if either operand is NaN.
    Equal,
}

/// A vector of at least one bit. A condition is a vector of exactly one.
pub trait Bits: Clone {
    fn width(&self) -> u32;

    /// A constant of any width, of the same kind as `self`.
    fn constant(&self, value: Int) -> Self;

    /// An integer operation, made total as in SMT-LIB: a wide shift shifts everything out, and an unsigned division
    /// by zero gives all ones and leaves the dividend.
    fn binary(&self, op: BinaryOp, other: &Self) -> Self;

    fn compare(&self, predicate: IntPredicate, other: &Self) -> Self;

    fn select(&self, if_set: &Self, if_clear: &Self) -> Self;

    fn extract(&self, low: u32, width: u32) -> Self;

    /// `self` above `low`.
    fn concat(&self, low: &Self) -> Self;

    /// Truncates or extends.
    fn fit(&self, width: u32, signed: bool) -> Self;

    fn count(&self, what: Count) -> Self;

    /// `kind` is the format of the operands, or of the result if the operand is an integer.
    fn float(op: FloatOp, kind: FloatKind, operands: &[&Self]) -> Self;

    /// Whether an addition, subtraction or multiplication wraps.
    fn overflows(&self, op: BinaryOp, signed: bool, other: &Self) -> Self {
        let wide = if op == BinaryOp::Mul { 2 * self.width() } else { self.width() + 1 };
        let exact = self.fit(wide, signed).binary(op, &other.fit(wide, signed));
        exact.differs(&self.binary(op, other).fit(wide, signed))
    }

    /// A small number as wide as `self`.
    fn number(&self, value: i64) -> Self {
        self.constant(Int::from_signed(self.width(), value.into()))
    }

    fn truth(&self, value: bool) -> Self {
        self.constant(Int::new(1, value.into()))
    }

    fn plus(&self, other: &Self) -> Self {
        self.binary(BinaryOp::Add, other)
    }

    fn minus(&self, other: &Self) -> Self {
        self.binary(BinaryOp::Sub, other)
    }

    fn and(&self, other: &Self) -> Self {
        self.binary(BinaryOp::And, other)
    }

    fn or(&self, other: &Self) -> Self {
        self.binary(BinaryOp::Or, other)
    }

    fn xor(&self, other: &Self) -> Self {
        self.binary(BinaryOp::Xor, other)
    }

    fn not(&self) -> Self {
        self.xor(&self.number(-1))
    }

    fn equals(&self, other: &Self) -> Self {
        self.compare(IntPredicate::Eq, other)
    }

    fn differs(&self, other: &Self) -> Self {
        self.compare(IntPredicate::Ne, other)
    }

    /// Less than, as unsigned numbers.
    fn below(&self, other: &Self) -> Self {
        self.compare(IntPredicate::Ult, other)
    }

    /// Whether the value is `value`.
    fn is(&self, value: i64) -> Self {
        self.equals(&self.number(value))
    }

    /// Whether the unsigned value is at least `bound`, which need not fit the width.
    fn at_least(&self, bound: u64) -> Self {
        if u64::BITS - bound.leading_zeros() > self.width() {
            return self.truth(false);
        }
        self.below(&self.constant(Int::new(self.width(), bound.into()))).not()
    }

    /// The highest bit.
    fn sign(&self) -> Self {
        self.extract(self.width() - 1, 1)
    }
}
