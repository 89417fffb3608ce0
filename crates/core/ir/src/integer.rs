//! Integers of any width, with two's-complement arithmetic.

use std::cmp::Ordering;
use std::fmt;

use num_bigint::{BigInt, BigUint};

/// A bit pattern of a fixed width. Operations on two integers expect equal widths, and wrap.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Int {
    width: u32,
    bits: Bits,
}

/// `Small` exactly when the width is at most 128. Bits above the width are zero.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Bits {
    Small(u128),
    Big(Box<BigUint>),
}

impl Int {
    /// `value`, truncated or zero-extended to `width` bits.
    #[inline]
    pub fn new(width: u32, value: u128) -> Self {
        let bits = match width {
            0..128 => Bits::Small(value & ((1 << width) - 1)),
            128 => Bits::Small(value),
            _ => Self::boxed(value),
        };
        Self { width, bits }
    }

    #[cold]
    #[inline(never)]
    fn boxed(value: u128) -> Bits {
        Bits::Big(Box::new(value.into()))
    }

    /// `value`, truncated or sign-extended to `width` bits.
    #[inline]
    pub fn from_signed(width: u32, value: i128) -> Self {
        if width <= 128 { Self::new(width, value as u128) } else { Self::from_big(width, value.into()) }
    }

    /// `value` modulo two to the `width`.
    pub fn from_big(width: u32, value: BigInt) -> Self {
        let fits = value.sign() != num_bigint::Sign::Minus && value.bits() <= u64::from(width);
        let (_, magnitude) = if fits { value } else { value & ((BigInt::from(1) << width) - 1) }.into_parts();
        match u128::try_from(&magnitude) {
            Ok(small) => Self::new(width, small),
            Err(_) => Self { width, bits: Bits::Big(Box::new(magnitude)) },
        }
    }

    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Self {
        if bytes.len() > 16 {
            return Self::from_big(width, BigUint::from_bytes_le(bytes).into());
        }
        Self::new(width, bytes.iter().rev().fold(0, |value, &byte| value << 8 | u128::from(byte)))
    }

    pub fn zero(width: u32) -> Self {
        Self::new(width, 0)
    }

    pub fn all_ones(width: u32) -> Self {
        Self::from_signed(width, -1)
    }

    pub fn signed_min(width: u32) -> Self {
        Self::new(width, 1).shl(width - 1)
    }

    pub fn signed_max(width: u32) -> Self {
        Self::signed_min(width).not()
    }

    #[inline]
    pub fn width(&self) -> u32 {
        self.width
    }

    /// The lowest 128 bits.
    #[inline]
    pub fn low_bits(&self) -> u128 {
        match &self.bits {
            Bits::Small(bits) => *bits,
            Bits::Big(big) => big.iter_u64_digits().take(2).rev().fold(0, |low, digit| low << 64 | u128::from(digit)),
        }
    }

    /// The unsigned value, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.bits {
            Bits::Small(bits) => u64::try_from(*bits).ok(),
            Bits::Big(big) => u64::try_from(&**big).ok(),
        }
    }

    /// The signed value, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match self.small_signed() {
            Some(value) => i64::try_from(value).ok(),
            None => i64::try_from(self.to_signed()).ok(),
        }
    }

    #[inline]
    fn small_signed(&self) -> Option<i128> {
        let Bits::Small(bits) = self.bits else { return None };
        let unused = (128 - self.width) % 128;
        Some((bits << unused) as i128 >> unused)
    }

    pub fn to_unsigned(&self) -> BigInt {
        match &self.bits {
            Bits::Small(bits) => (*bits).into(),
            Bits::Big(big) => (**big).clone().into(),
        }
    }

    pub fn to_signed(&self) -> BigInt {
        if self.is_negative() { self.to_unsigned() - (BigInt::from(1) << self.width) } else { self.to_unsigned() }
    }

    /// As many bytes as the width needs, the lowest first.
    pub fn to_le_bytes(&self) -> Vec<u8> {
        let mut bytes = match &self.bits {
            Bits::Small(bits) => bits.to_le_bytes().to_vec(),
            Bits::Big(big) => big.to_bytes_le(),
        };
        bytes.resize(self.width.div_ceil(8) as usize, 0);
        bytes
    }

    #[inline]
    pub fn bit(&self, index: u32) -> bool {
        match &self.bits {
            Bits::Small(bits) => bits.checked_shr(index).is_some_and(|bits| bits & 1 != 0),
            Bits::Big(big) => big.bit(index.into()),
        }
    }

    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    pub fn is_all_ones(&self) -> bool {
        self.count_ones() == self.width
    }

    pub fn is_negative(&self) -> bool {
        self.bit(self.width.wrapping_sub(1))
    }

    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    pub fn count_ones(&self) -> u32 {
        match &self.bits {
            Bits::Small(bits) => bits.count_ones(),
            Bits::Big(big) => big.count_ones() as u32,
        }
    }

    pub fn leading_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Small(bits) => bits.leading_zeros() - (128 - self.width),
            Bits::Big(big) => self.width - big.bits() as u32,
        }
    }

    pub fn trailing_zeros(&self) -> u32 {
        match &self.bits {
            Bits::Small(bits) => bits.trailing_zeros().min(self.width),
            Bits::Big(big) => big.trailing_zeros().map_or(self.width, |zeros| zeros as u32),
        }
    }

    #[inline]
    fn combine(&self, other: &Self, small: fn(u128, u128) -> u128, big: fn(BigInt, BigInt) -> BigInt) -> Self {
        debug_assert_eq!(self.width, other.width);
        match (&self.bits, &other.bits) {
            (Bits::Small(left), Bits::Small(right)) => Self::new(self.width, small(*left, *right)),
            _ => Self::from_big(self.width, big(self.to_unsigned(), other.to_unsigned())),
        }
    }

    pub fn add(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_add, |left, right| left + right)
    }

    pub fn sub(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_sub, |left, right| left - right)
    }

    pub fn mul(&self, other: &Self) -> Self {
        self.combine(other, u128::wrapping_mul, |left, right| left * right)
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left & right, |left, right| left & right)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left | right, |left, right| left | right)
    }

    pub fn xor(&self, other: &Self) -> Self {
        self.combine(other, |left, right| left ^ right, |left, right| left ^ right)
    }

    pub fn not(&self) -> Self {
        self.xor(&Self::all_ones(self.width))
    }

    pub fn neg(&self) -> Self {
        Self::zero(self.width).sub(self)
    }

    /// The magnitude, to be read as unsigned.
    pub fn abs(&self) -> Self {
        if self.is_negative() { self.neg() } else { self.clone() }
    }

    /// `None` for a divisor of zero, as with the other three.
    pub fn udiv(&self, other: &Self) -> Option<Self> {
        (!other.is_zero()).then(|| self.combine(other, |left, right| left / right, |left, right| left / right))
    }

    pub fn urem(&self, other: &Self) -> Option<Self> {
        (!other.is_zero()).then(|| self.combine(other, |left, right| left % right, |left, right| left % right))
    }

    pub fn sdiv(&self, other: &Self) -> Option<Self> {
        let magnitude = self.abs().udiv(&other.abs())?;
        Some(if self.is_negative() == other.is_negative() { magnitude } else { magnitude.neg() })
    }

    pub fn srem(&self, other: &Self) -> Option<Self> {
        let magnitude = self.abs().urem(&other.abs())?;
        Some(if self.is_negative() { magnitude.neg() } else { magnitude })
    }

    /// Shifting by the width or more shifts everything out, as with the other two.
    pub fn shl(&self, amount: u32) -> Self {
        match &self.bits {
            Bits::Small(bits) => Self::new(self.width, bits.unbounded_shl(amount)),
            Bits::Big(_) => Self::from_big(self.width, self.to_unsigned() << amount.min(self.width)),
        }
    }

    pub fn lshr(&self, amount: u32) -> Self {
        match &self.bits {
            Bits::Small(bits) => Self::new(self.width, bits.unbounded_shr(amount)),
            Bits::Big(_) => Self::from_big(self.width, self.to_unsigned() >> amount),
        }
    }

    pub fn ashr(&self, amount: u32) -> Self {
        if self.is_negative() { self.not().lshr(amount).not() } else { self.lshr(amount) }
    }

    /// Truncates or zero-extends.
    pub fn resize(&self, width: u32) -> Self {
        match &self.bits {
            Bits::Small(bits) => Self::new(width, *bits),
            Bits::Big(_) => Self::from_big(width, self.to_unsigned()),
        }
    }

    /// Truncates or sign-extends.
    pub fn resize_signed(&self, width: u32) -> Self {
        match self.small_signed() {
            Some(value) => Self::from_signed(width, value),
            None => Self::from_big(width, self.to_signed()),
        }
    }

    pub fn compare_unsigned(&self, other: &Self) -> Ordering {
        match (&self.bits, &other.bits) {
            (Bits::Small(left), Bits::Small(right)) => left.cmp(right),
            _ => self.to_unsigned().cmp(&other.to_unsigned()),
        }
    }

    pub fn compare_signed(&self, other: &Self) -> Ordering {
        other.is_negative().cmp(&self.is_negative()).then_with(|| self.compare_unsigned(other))
    }
}

/// The signed value in decimal.
impl fmt::Display for Int {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.small_signed() {
            Some(value) => value.fmt(formatter),
            None => self.to_signed().fmt(formatter),
        }
    }
}
