//! Known bits and value ranges of integers and addresses.
//!
//! [`KnownBits`] is an abstract domain: the reduced product of known bits, an unsigned interval and a signed interval,
//! each of which can tighten the others. It holds for every value except poison. Vectors and values wider than 64 bits
//! are not tracked.

mod facts;
mod order;
#[cfg(test)]
mod tests;
mod transfer;

pub use facts::*;
pub use order::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub width: u32,
    pub zeros: u64,
    pub ones: u64,
    pub umin: u64,
    pub umax: u64,
    pub smin: i64,
    pub smax: i64,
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

impl KnownBits {
    #[inline]
    pub fn unknown(width: u32) -> Self {
        let (umax, smax) = (low_mask(width), low_mask(width - 1) as i64);
        Self { width, zeros: 0, ones: 0, umin: 0, umax, smin: !smax, smax }
    }

    #[inline]
    pub fn constant(width: u32, bits: u64) -> Self {
        let (ones, signed) = (bits & low_mask(width), sign_extend(bits, width));
        let zeros = !ones & low_mask(width);
        Self { width, zeros, ones, umin: ones, umax: ones, smin: signed, smax: signed }
    }

    /// From `start` up to but without `end`, perhaps wrapping.
    pub fn range(width: u32, start: u64, end: u64) -> Self {
        let mut known = Self::unknown(width);
        let (start, last) = (start & known.mask(), end.wrapping_sub(1) & known.mask());
        if start <= last {
            (known.umin, known.umax) = (start, last);
        }
        if sign_extend(start, width) <= sign_extend(last, width) {
            (known.smin, known.smax) = (sign_extend(start, width), sign_extend(last, width));
        }
        known.reduced()
    }

    #[inline]
    pub fn mask(&self) -> u64 {
        low_mask(self.width)
    }

    #[inline]
    pub fn as_constant(&self) -> Option<u64> {
        (self.umin == self.umax).then_some(self.umin)
    }

    #[inline]
    pub fn is_unknown(&self) -> bool {
        *self == Self::unknown(self.width)
    }

    pub fn contains(&self, bits: u64) -> bool {
        bits & self.zeros == 0
            && !bits & self.ones == 0
            && (self.umin..=self.umax).contains(&bits)
            && (self.smin..=self.smax).contains(&sign_extend(bits, self.width))
    }

    /// What holds of a value that is one or the other.
    #[inline]
    pub fn union(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            zeros: self.zeros & other.zeros,
            ones: self.ones & other.ones,
            umin: self.umin.min(other.umin),
            umax: self.umax.max(other.umax),
            smin: self.smin.min(other.smin),
            smax: self.smax.max(other.smax),
        }
    }

    /// What holds of a value that both describe.
    pub fn intersection(&self, other: &Self) -> Self {
        Self {
            width: self.width,
            zeros: self.zeros | other.zeros,
            ones: self.ones | other.ones,
            umin: self.umin.max(other.umin),
            umax: self.umax.min(other.umax),
            smin: self.smin.max(other.smin),
            smax: self.smax.min(other.smax),
        }
        .reduced()
    }

    /// Tightens the bits and the bounds from each other. If they contradict, no value is possible and any answer is
    /// correct; answering "unknown" keeps all arithmetic on bounds in range.
    fn reduced(mut self) -> Self {
        let (mask, width) = (self.mask(), self.width);
        let (sign, possible) = (1 << (width - 1), !self.zeros & mask);
        self.umin = self.umin.max(self.ones);
        self.umax = self.umax.min(possible);
        self.smin = self.smin.max(sign_extend(self.ones | possible & sign, width));
        self.smax = self.smax.min(sign_extend(possible & !sign | self.ones & sign, width));
        if (self.umin ^ self.umax) & sign == 0 {
            self.smin = self.smin.max(sign_extend(self.umin, width));
            self.smax = self.smax.min(sign_extend(self.umax, width));
        }
        if self.smin ^ self.smax >= 0 {
            self.umin = self.umin.max(self.smin as u64 & mask);
            self.umax = self.umax.min(self.smax as u64 & mask);
            (self.smin, self.smax) = (sign_extend(self.umin, width), sign_extend(self.umax, width));
        }
        let shared = mask & !u64::MAX.unbounded_shr((self.umin ^ self.umax).leading_zeros());
        self.zeros |= !self.umin & shared;
        self.ones |= self.umin & shared;
        let is_empty = self.zeros & self.ones != 0 || self.umin > self.umax || self.smin > self.smax;
        if is_empty { Self::unknown(width) } else { self }
    }
}
