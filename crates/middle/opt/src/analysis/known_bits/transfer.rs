//! Transfer functions: the known bits and ranges of an operation's result, from those of its operands.

use bezoar_ir::{BinaryOp, CastOp, Flags, Intrinsic};

use super::{KnownBits, low_mask, sign_extend};

/// The lower and the upper bound of a result before it wraps.
type Bounds = (i128, i128);

impl KnownBits {
    pub fn binary(op: BinaryOp, flags: Flags, left: &Self, right: &Self) -> Self {
        let mut result = Self::unknown(left.width);
        (result.zeros, result.ones) = left.binary_bits(op, right);
        result.zeros &= result.mask();
        result.ones &= result.mask();
        if let Some((unsigned, signed)) = left.exact_bounds(op, right) {
            result.wrap(unsigned, signed, flags);
        } else {
            result.bound(op, left, right);
        }
        result.reduced()
    }

    /// The flags that could be added without ever giving poison.
    pub fn implied_flags(op: BinaryOp, left: &Self, right: &Self) -> Flags {
        if let Some((unsigned, signed)) = left.exact_bounds(op, right) {
            return Self::flags_of_fitting(left.width, unsigned, signed);
        }
        match op {
            BinaryOp::Or if left.zeros | right.zeros == left.mask() => Flags::DISJOINT,
            BinaryOp::LShr | BinaryOp::AShr if right.umax <= left.zeros.trailing_ones().into() => Flags::EXACT,
            _ => Flags::empty(),
        }
    }

    pub fn cast(&self, op: CastOp, flags: Flags, width: u32) -> Self {
        let mut result = Self::unknown(width);
        let mask = result.mask();
        match op {
            CastOp::ZExt => {
                (result.zeros, result.ones) = (self.zeros | mask & !self.mask(), self.ones);
                let limit = if flags.contains(Flags::NNEG) { self.mask() >> 1 } else { self.mask() };
                (result.umin, result.umax) = (self.umin, self.umax.min(limit));
            }
            CastOp::SExt => {
                let extend = |bits| sign_extend(bits, self.width) as u64 & mask;
                (result.zeros, result.ones) = (extend(self.zeros), extend(self.ones));
                (result.smin, result.smax) = (self.smin, self.smax);
            }
            CastOp::Trunc => {
                (result.zeros, result.ones) = (self.zeros & mask, self.ones & mask);
                result.wrap(self.unsigned_bounds(), self.signed_bounds(), flags);
            }
            _ => {}
        }
        result.reduced()
    }

    /// The flags that a cast to `width` bits could have without ever giving poison.
    pub fn implied_cast_flags(&self, op: CastOp, width: u32) -> Flags {
        match op {
            CastOp::Trunc => Self::flags_of_fitting(width, self.unsigned_bounds(), self.signed_bounds()),
            CastOp::ZExt | CastOp::UiToFp if self.smin >= 0 => Flags::NNEG,
            _ => Flags::empty(),
        }
    }

    /// For an intrinsic whose first two arguments these are. `second` is ignored if there is only one.
    pub fn intrinsic(intrinsic: Intrinsic, first: &Self, second: &Self) -> Self {
        let (width, any) = (first.width, first.union(second));
        let unknown = Self::unknown(width);
        let leading = |bits: u64| u64::from(bits.leading_zeros() - (64 - width));
        let result = match intrinsic {
            Intrinsic::Umin => Self { umax: first.umax.min(second.umax), ..any },
            Intrinsic::Umax => Self { umin: first.umin.max(second.umin), ..any },
            Intrinsic::Smin => Self { smax: first.smax.min(second.smax), ..any },
            Intrinsic::Smax => Self { smin: first.smin.max(second.smin), ..any },
            Intrinsic::UsubSat => Self { umax: first.umax.saturating_sub(second.umin), ..unknown },
            Intrinsic::UaddSat => Self { umin: first.umin.max(second.umin), ..unknown },
            Intrinsic::Abs => Self { umax: first.smin.unsigned_abs().max(first.smax.unsigned_abs()), ..unknown },
            Intrinsic::Ctpop => Self { umax: (width - first.zeros.count_ones()).into(), ..unknown },
            Intrinsic::Ctlz => Self { umin: leading(first.umax), umax: leading(first.umin), ..unknown },
            Intrinsic::Cttz => {
                Self { umax: first.ones.trailing_zeros().min(width - u32::from(first.umin > 0)).into(), ..unknown }
            }
            Intrinsic::Bswap => {
                let swap = |bits: u64| bits.swap_bytes() >> (64 - width);
                Self { zeros: swap(first.zeros), ones: swap(first.ones), ..unknown }
            }
            _ => return unknown,
        };
        result.reduced()
    }

    /// The zeros and the ones, with anything above the width.
    #[inline]
    fn binary_bits(&self, op: BinaryOp, right: &Self) -> (u64, u64) {
        let amount = right.as_constant().filter(|&amount| amount < self.width.into()).map(|amount| amount as u32);
        let shift_signed = |bits, amount: u32| (sign_extend(bits, self.width) >> amount) as u64;
        match (op, amount) {
            (BinaryOp::And, _) => (self.zeros | right.zeros, self.ones & right.ones),
            (BinaryOp::Or, _) => (self.zeros & right.zeros, self.ones | right.ones),
            (BinaryOp::Xor, _) => {
                (self.zeros & right.zeros | self.ones & right.ones, self.zeros & right.ones | self.ones & right.zeros)
            }
            (BinaryOp::Add, _) => self.sum_bits(right.zeros, right.ones, 0),
            (BinaryOp::Sub, _) => self.sum_bits(right.ones, right.zeros, 1),
            (BinaryOp::Mul, _) => (low_mask(self.zeros.trailing_ones() + right.zeros.trailing_ones()), 0),
            (BinaryOp::Shl, Some(amount)) => (self.zeros << amount | low_mask(amount), self.ones << amount),
            (BinaryOp::Shl, None) => (low_mask(self.zeros.trailing_ones() + right.umin.min(64) as u32), 0),
            (BinaryOp::LShr, Some(amount)) => (self.zeros >> amount, self.ones >> amount),
            (BinaryOp::AShr, Some(amount)) => (shift_signed(self.zeros, amount), shift_signed(self.ones, amount)),
            _ => (0, 0),
        }
    }

    /// A bit of a sum is known where both addends' bits are, and the least and the greatest sum carry alike into it.
    #[inline]
    fn sum_bits(&self, zeros: u64, ones: u64, carry: u64) -> (u64, u64) {
        let low = self.ones.wrapping_add(ones).wrapping_add(carry);
        let high = (!self.zeros).wrapping_add(!zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (zeros | ones) & !(low ^ high);
        (!low & known, low & known)
    }

    fn unsigned_bounds(&self) -> Bounds {
        (self.umin.into(), self.umax.into())
    }

    fn signed_bounds(&self) -> Bounds {
        (self.smin.into(), self.smax.into())
    }

    /// The unsigned and the signed bounds, in unlimited precision, of an operation that can wrap.
    #[inline]
    fn exact_bounds(&self, op: BinaryOp, right: &Self) -> Option<(Bounds, Bounds)> {
        let [(a, b), (c, d)] = [self.unsigned_bounds(), right.unsigned_bounds()];
        let [(e, f), (g, h)] = [self.signed_bounds(), right.signed_bounds()];
        let product = |(a, b): Bounds, (c, d): Bounds| {
            let corners = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
            corners.into_iter().fold((i128::MAX, i128::MIN), |(low, high), it| (low.min(it), high.max(it)))
        };
        Some(match op {
            BinaryOp::Add => ((a + c, b + d), (e + g, f + h)),
            BinaryOp::Sub => ((a - d, b - c), (e - h, f - g)),
            BinaryOp::Mul => (product((a, b), (c, d)), product((e, f), (g, h))),
            BinaryOp::Shl => {
                let power = |amount: i128| 1 << amount.min((self.width - 1).into());
                (product((a, b), (power(c), power(d))), product((e, f), (power(c), power(d))))
            }
            _ => return None,
        })
    }

    fn flags_of_fitting(width: u32, unsigned: Bounds, signed: Bounds) -> Flags {
        let all = Self::unknown(width);
        let fits = |(low, high): Bounds, (floor, ceiling): Bounds| low >= floor && high <= ceiling;
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, fits(unsigned, all.unsigned_bounds()));
        flags.set(Flags::NSW, fits(signed, all.signed_bounds()));
        flags
    }

    /// Sets the bounds, which must still be the widest, from those before wrapping.
    #[inline]
    fn wrap(&mut self, unsigned: Bounds, signed: Bounds, flags: Flags) {
        let width = self.width;
        let wrap = |(low, high): Bounds, (floor, ceiling): Bounds, cannot_wrap: bool| {
            let turns = |bound: i128| bound.saturating_sub(floor) >> width;
            if cannot_wrap {
                (low.clamp(floor, ceiling), high.clamp(floor, ceiling))
            } else if turns(low) == turns(high) && high != i128::MAX {
                (low - (turns(low) << width), high - (turns(low) << width))
            } else {
                (floor, ceiling)
            }
        };
        let (low, high) = wrap(unsigned, self.unsigned_bounds(), flags.contains(Flags::NUW));
        let (smin, smax) = wrap(signed, self.signed_bounds(), flags.contains(Flags::NSW));
        (self.umin, self.umax) = (low as u64, high as u64);
        (self.smin, self.smax) = (smin as i64, smax as i64);
    }

    /// Sets the bounds of an operation that cannot wrap.
    #[inline]
    fn bound(&mut self, op: BinaryOp, left: &Self, right: &Self) {
        let [shortest, longest] = [right.umin, right.umax].map(|amount| amount.min((left.width - 1).into()));
        match op {
            BinaryOp::And => self.umax = left.umax.min(right.umax),
            BinaryOp::Or => self.umin = left.umin.max(right.umin),
            BinaryOp::LShr => (self.umin, self.umax) = (left.umin >> longest, left.umax >> shortest),
            BinaryOp::AShr => {
                self.smin = (left.smin >> shortest).min(left.smin >> longest);
                self.smax = (left.smax >> shortest).max(left.smax >> longest);
            }
            BinaryOp::UDiv => {
                (self.umin, self.umax) = (left.umin / right.umax.max(1), left.umax / right.umin.max(1));
            }
            BinaryOp::URem => self.umax = left.umax.min(right.umax.saturating_sub(1)),
            BinaryOp::SDiv if right.smin > 0 => {
                self.smin = (left.smin / right.smin).min(0);
                self.smax = (left.smax / right.smin).max(0);
            }
            BinaryOp::SRem if right.smin > 0 => {
                self.smin = left.smin.clamp(1 - right.smax, 0);
                self.smax = left.smax.clamp(0, right.smax - 1);
            }
            _ => {}
        }
    }
}
