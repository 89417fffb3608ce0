//! Known bits and bounds of integers and addresses.
//!
//! A [`Known`] describes every value that is not poison. Bits, unsigned bounds and signed bounds are kept together,
//! since each sharpens the others. Values wider than 64 bits and vectors are not described.

mod facts;
mod order;
#[cfg(test)]
mod tests;
mod transfer;

pub use facts::*;
pub use order::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Known {
    pub width: u32,
    pub zeros: u64,
    pub ones: u64,
    pub least: u64,
    pub most: u64,
    pub signed_least: i64,
    pub signed_most: i64,
}

/// The lowest `count` bits.
#[inline]
pub fn low_mask(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

#[inline]
pub fn sign_extend(bits: u64, width: u32) -> i64 {
    (bits << (64 - width)) as i64 >> (64 - width)
}

impl Known {
    #[inline]
    pub fn nothing(width: u32) -> Self {
        let (most, signed_most) = (low_mask(width), low_mask(width - 1) as i64);
        Self { width, zeros: 0, ones: 0, least: 0, most, signed_least: !signed_most, signed_most }
    }

    #[inline]
    pub fn constant(width: u32, bits: u64) -> Self {
        let (ones, signed) = (bits & low_mask(width), sign_extend(bits, width));
        let zeros = !ones & low_mask(width);
        Self { width, zeros, ones, least: ones, most: ones, signed_least: signed, signed_most: signed }
    }

    /// From `start` up to but without `end`, perhaps wrapping.
    pub fn range(width: u32, start: u64, end: u64) -> Self {
        let mut known = Self::nothing(width);
        let (start, last) = (start & known.mask(), end.wrapping_sub(1) & known.mask());
        if start <= last {
            (known.least, known.most) = (start, last);
        }
        if sign_extend(start, width) <= sign_extend(last, width) {
            (known.signed_least, known.signed_most) = (sign_extend(start, width), sign_extend(last, width));
        }
        known.sharpened()
    }

    #[inline]
    pub fn mask(&self) -> u64 {
        low_mask(self.width)
    }

    #[inline]
    pub fn as_constant(&self) -> Option<u64> {
        (self.least == self.most).then_some(self.least)
    }

    #[inline]
    pub fn is_nothing(&self) -> bool {
        *self == Self::nothing(self.width)
    }

    pub fn contains(&self, bits: u64) -> bool {
        bits & self.zeros == 0
            && !bits & self.ones == 0
            && (self.least..=self.most).contains(&bits)
            && (self.signed_least..=self.signed_most).contains(&sign_extend(bits, self.width))
    }

    /// What holds of a value that is one or the other.
    #[inline]
    pub fn either(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            least: self.least.min(other.least),
            most: self.most.max(other.most),
            signed_least: self.signed_least.min(other.signed_least),
            signed_most: self.signed_most.max(other.signed_most),
        }
    }

    /// What holds of a value that both describe.
    pub fn both(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            least: self.least.max(other.least),
            most: self.most.min(other.most),
            signed_least: self.signed_least.max(other.signed_least),
            signed_most: self.signed_most.min(other.signed_most),
        }
        .sharpened()
    }

    /// Lets bits and bounds learn from each other. Where they contradict, no value is left and anything may be said;
    /// saying nothing keeps all arithmetic on bounds in range.
    fn sharpened(mut self) -> Self {
        let (mask, width) = (self.mask(), self.width);
        let (sign, possible) = (1 << (width - 1), !self.zeros & mask);
        self.least = self.least.max(self.ones);
        self.most = self.most.min(possible);
        self.signed_least = self.signed_least.max(sign_extend(self.ones | possible & sign, width));
        self.signed_most = self.signed_most.min(sign_extend(possible & !sign | self.ones & sign, width));
        if (self.least ^ self.most) & sign == 0 {
            self.signed_least = self.signed_least.max(sign_extend(self.least, width));
            self.signed_most = self.signed_most.min(sign_extend(self.most, width));
        }
        if self.signed_least ^ self.signed_most >= 0 {
            self.least = self.least.max(self.signed_least as u64 & mask);
            self.most = self.most.min(self.signed_most as u64 & mask);
            (self.signed_least, self.signed_most) = (sign_extend(self.least, width), sign_extend(self.most, width));
        }
        let shared = mask & !u64::MAX.unbounded_shr((self.least ^ self.most).leading_zeros());
        self.zeros |= !self.least & shared;
        self.ones |= self.least & shared;
        let is_empty = self.zeros & self.ones != 0 || self.least > self.most || self.signed_least > self.signed_most;
        if is_empty { Self::nothing(width) } else { self }
    }
}
