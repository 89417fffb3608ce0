//! The fields of the binary formats.

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub width: u32,
    /// The bits of the significand, its leading one included.
    pub precision: u32,
    /// Where the exponent starts. Only `x86_fp80` stores the leading one, just below it.
    pub exponent_start: u32,
}

impl Format {
    pub fn of(float: Term<'_>) -> Self {
        let (precision, exponent_start) = match float.lane_type().float_kind() {
            Some(FloatKind::BFloat) => (8, 7),
            Some(FloatKind::Half) => (11, 10),
            Some(FloatKind::Float) => (24, 23),
            Some(FloatKind::Double) => (53, 52),
            Some(FloatKind::X86Fp80) => (64, 64),
            _ => (113, 112),
        };
        Self { width: float.width(), precision, exponent_start }
    }

    /// Also the highest exponent of a finite number.
    pub fn bias(self) -> u32 {
        (1 << (self.width - self.exponent_start - 2)) - 1
    }

    pub fn stores_leading_one(self) -> bool {
        self.exponent_start == self.precision
    }

    /// The bits of the least normal number with this biased exponent.
    pub fn with_exponent(self, biased: u32) -> Int {
        let leading_one = u128::from(self.stores_leading_one()) << (self.precision - 1);
        Int::new(self.width, u128::from(biased) << self.exponent_start | leading_one)
    }

    pub fn infinity(self) -> Int {
        self.with_exponent(2 * self.bias() + 1)
    }

    /// A constant of the same type as `like`; infinity if it is too large.
    pub fn power_of_two(self, like: Term<'_>, exponent: u32) -> Term<'_> {
        like.expander
            .zero(like.with_width(self.width))
            .number(self.with_exponent(self.bias() + exponent.min(self.bias() + 1)))
            .read_as(like.ty)
    }
}
