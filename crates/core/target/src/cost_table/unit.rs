//! The unit of cost.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub, SubAssign};

const PARTS: i64 = 16;

/// A share of the processor's throughput, counted in simple instructions. A saving is a negative cost.
///
/// To compare loops with different numbers of lanes, multiply each cost by the other's lanes: division rounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cost(i64);

impl Cost {
    pub const FREE: Self = Self(0);
    pub const HALF: Self = Self(PARTS / 2);
    pub const ONE: Self = Self(PARTS);

    pub const fn of(instructions: u32) -> Self {
        Self(instructions as i64 * PARTS)
    }

    /// The cost in whole instructions, rounded up. A saving gives 0.
    pub fn instructions(self) -> u32 {
        u32::try_from((self.0.max(0) + PARTS - 1) / PARTS).unwrap_or(u32::MAX)
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Cost {
    type Output = Self;

    fn neg(self) -> Self {
        Self::FREE - self
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Cost {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl Mul<u32> for Cost {
    type Output = Self;

    fn mul(self, times: u32) -> Self {
        Self(self.0.saturating_mul(times.into()))
    }
}

impl Div<u32> for Cost {
    type Output = Self;

    fn div(self, shares: u32) -> Self {
        Self(self.0 / i64::from(shares))
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::FREE, Add::add)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.0 as f64 / PARTS as f64).fmt(formatter)
    }
}
