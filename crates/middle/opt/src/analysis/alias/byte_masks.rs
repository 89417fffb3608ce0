//! Sets of an object's bytes, as masks of 64 bits. In an object of more than 64 bytes, a bit stands for several.

use std::ops::Range;

/// Makes the masks for one object. Ranges count from its start, and may reach outside it.
#[derive(Clone, Copy)]
pub struct ByteMasks {
    size: i64,
    /// The logarithm of the number of bytes that a bit stands for.
    shift: u32,
}

impl ByteMasks {
    pub fn new(size: u32) -> Self {
        Self { size: size.into(), shift: size.div_ceil(u64::BITS).next_power_of_two().ilog2() }
    }

    #[inline]
    pub fn all(self) -> u64 {
        below(self.rounded_up(self.size))
    }

    /// The bits that have some of their bytes in `range`.
    #[inline]
    pub fn touched(self, range: Range<i64>) -> u64 {
        let (start, end) = (range.start.max(0), range.end.min(self.size));
        if start < end { below(self.rounded_up(end)) & !below(start >> self.shift) } else { 0 }
    }

    /// The bits that have all their bytes in `range`.
    #[inline]
    pub fn covered(self, range: Range<i64>) -> u64 {
        let end = if range.end >= self.size { self.all() } else { below(range.end.max(0) >> self.shift) };
        end & !below(self.rounded_up(range.start.clamp(0, self.size)))
    }

    /// The shortest range that holds all the bytes of a mask that is not empty.
    pub fn span(self, mask: u64) -> Range<i64> {
        let (first, end) = (i64::from(mask.trailing_zeros()), i64::from(u64::BITS - mask.leading_zeros()));
        first << self.shift..(end << self.shift).min(self.size)
    }

    #[inline]
    fn rounded_up(self, offset: i64) -> i64 {
        (offset + (1 << self.shift) - 1) >> self.shift
    }
}

/// The lowest `count` bits.
#[inline]
fn below(count: i64) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_agree_with_a_look_at_each_byte() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let masks = ByteMasks::new(random.u32(1..300));
            let range = random.i64(-20..320)..random.i64(-20..320);
            let bits = |is_inside: bool| {
                let bytes = (0..masks.size).filter(|byte| range.contains(byte) == is_inside);
                bytes.fold(0u64, |mask, byte| mask | 1 << (byte >> masks.shift))
            };
            assert_eq!(masks.touched(range.clone()), bits(true));
            assert_eq!(masks.covered(range.clone()), bits(true) & !bits(false));
            assert_eq!(masks.span(masks.all()), 0..masks.size);
        }
    }
}
