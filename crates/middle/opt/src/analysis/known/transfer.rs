//! What is known of an operation's result, from what is known of its operands.

use bezoar_ir::{BinaryOp, CastOp, Flags, Intrinsic};

use super::{Known, low_mask, sign_extend};

/// The least and the most that a result can be before it wraps.
type Bounds = (i128, i128);

impl Known {
    pub fn binary(op: BinaryOp, flags: Flags, left: &Self, right: &Self) -> Self {
        let mut result = Self::nothing(left.width);
        (result.zeros, result.ones) = left.binary_bits(op, right);
        result.zeros &= result.mask();
        result.ones &= result.mask();
        if let Some((unsigned, signed)) = left.exact_bounds(op, right) {
            result.wrap(unsigned, signed, flags);
        } else {
            result.bound(op, left, right);
        }
        result.sharpened()
    }

    /// The flags that could be added without ever giving poison.
    pub fn implied_flags(op: BinaryOp, left: &Self, right: &Self) -> Flags {
        if let Some((unsigned, signed)) = left.exact_bounds(op, right) {
            return Self::flags_of_fitting(left.width, unsigned, signed);
        }
        match op {
            BinaryOp::Or if left.zeros | right.zeros == left.mask() => Flags::DISJOINT,
            BinaryOp::LShr | BinaryOp::AShr if right.most <= left.zeros.trailing_ones().into() => Flags::EXACT,
            _ => Flags::empty(),
        }
    }

    pub fn cast(&self, op: CastOp, flags: Flags, width: u32) -> Self {
        let mut result = Self::nothing(width);
        let mask = result.mask();
        match op {
            CastOp::ZExt => {
                (result.zeros, result.ones) = (self.zeros | mask & !self.mask(), self.ones);
                let limit = if flags.contains(Flags::NNEG) { self.mask() >> 1 } else { self.mask() };
                (result.least, result.most) = (self.least, self.most.min(limit));
            }
            CastOp::SExt => {
                let extend = |bits| sign_extend(bits, self.width) as u64 & mask;
                (result.zeros, result.ones) = (extend(self.zeros), extend(self.ones));
                (result.signed_least, result.signed_most) = (self.signed_least, self.signed_most);
            }
            CastOp::Trunc => {
                (result.zeros, result.ones) = (self.zeros & mask, self.ones & mask);
                result.wrap(self.unsigned_bounds(), self.signed_bounds(), flags);
            }
            _ => {}
        }
        result.sharpened()
    }

    /// The flags that a cast to `width` bits could have without ever giving poison.
    pub fn implied_cast_flags(&self, op: CastOp, width: u32) -> Flags {
        match op {
            CastOp::Trunc => Self::flags_of_fitting(width, self.unsigned_bounds(), self.signed_bounds()),
            CastOp::ZExt | CastOp::UiToFp if self.signed_least >= 0 => Flags::NNEG,
            _ => Flags::empty(),
        }
    }

    /// For an intrinsic whose first two arguments these are. `second` is ignored if there is only one.
    pub fn intrinsic(intrinsic: Intrinsic, first: &Self, second: &Self) -> Self {
        let (width, any) = (first.width, first.either(second));
        let nothing = Self::nothing(width);
        let leading = |bits: u64| u64::from(bits.leading_zeros() - (64 - width));
        let result = match intrinsic {
            Intrinsic::Umin => Self { most: first.most.min(second.most), ..any },
            Intrinsic::Umax => Self { least: first.least.max(second.least), ..any },
            Intrinsic::Smin => Self { signed_most: first.signed_most.min(second.signed_most), ..any },
            Intrinsic::Smax => Self { signed_least: first.signed_least.max(second.signed_least), ..any },
            Intrinsic::UsubSat => Self { most: first.most.saturating_sub(second.least), ..nothing },
            Intrinsic::UaddSat => Self { least: first.least.max(second.least), ..nothing },
            Intrinsic::Abs => {
                Self { most: first.signed_least.unsigned_abs().max(first.signed_most.unsigned_abs()), ..nothing }
            }
            Intrinsic::Ctpop => Self { most: (width - first.zeros.count_ones()).into(), ..nothing },
            Intrinsic::Ctlz => Self { least: leading(first.most), most: leading(first.least), ..nothing },
            Intrinsic::Cttz => {
                Self { most: first.ones.trailing_zeros().min(width - u32::from(first.least > 0)).into(), ..nothing }
            }
            Intrinsic::Bswap => {
                let swap = |bits: u64| bits.swap_bytes() >> (64 - width);
                Self { zeros: swap(first.zeros), ones: swap(first.ones), ..nothing }
            }
            _ => return nothing,
        };
        result.sharpened()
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
            (BinaryOp::Shl, None) => (low_mask(self.zeros.trailing_ones() + right.least.min(64) as u32), 0),
            (BinaryOp::LShr, Some(amount)) => (self.zeros >> amount, self.ones >> amount),
            (BinaryOp::AShr, Some(amount)) => (shift_signed(self.zeros, amount), shift_signed(self.ones, amount)),
            _ => (0, 0),
        }
    }

    /// A bit of a sum is known where both addends' bits are, and the least and the greatest sum carry alike into it.
    #[inline]
    fn sum_bits(&self, zeros: u64, ones: u64, carry: u64) -> (u64, u64) {
        let least = self.ones.wrapping_add(ones).wrapping_add(carry);
        let most = (!self.zeros).wrapping_add(!zeros).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (zeros | ones) & !(least ^ most);
        (!least & known, least & known)
    }

    fn unsigned_bounds(&self) -> Bounds {
        (self.least.into(), self.most.into())
    }

    fn signed_bounds(&self) -> Bounds {
        (self.signed_least.into(), self.signed_most.into())
    }

    /// The unsigned and the signed bounds, in unlimited precision, of an operation that can wrap.
    #[inline]
    fn exact_bounds(&self, op: BinaryOp, right: &Self) -> Option<(Bounds, Bounds)> {
        let [(a, b), (c, d)] = [self.unsigned_bounds(), right.unsigned_bounds()];
        let [(e, f), (g, h)] = [self.signed_bounds(), right.signed_bounds()];
        let product = |(a, b): Bounds, (c, d): Bounds| {
            let corners = [a.saturating_mul(c), a.saturating_mul(d), b.saturating_mul(c), b.saturating_mul(d)];
            corners.into_iter().fold((i128::MAX, i128::MIN), |(least, most), it| (least.min(it), most.max(it)))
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
        let all = Self::nothing(width);
        let fits = |(least, most): Bounds, (floor, ceiling): Bounds| least >= floor && most <= ceiling;
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, fits(unsigned, all.unsigned_bounds()));
        flags.set(Flags::NSW, fits(signed, all.signed_bounds()));
        flags
    }

    /// Sets the bounds, which must still be the widest, from those before wrapping.
    #[inline]
    fn wrap(&mut self, unsigned: Bounds, signed: Bounds, flags: Flags) {
        let width = self.width;
        let wrap = |(least, most): Bounds, (floor, ceiling): Bounds, cannot_wrap: bool| {
            let turns = |bound: i128| bound.saturating_sub(floor) >> width;
            if cannot_wrap {
                (least.clamp(floor, ceiling), most.clamp(floor, ceiling))
            } else if turns(least) == turns(most) && most != i128::MAX {
                (least - (turns(least) << width), most - (turns(least) << width))
            } else {
                (floor, ceiling)
            }
        };
        let (least, most) = wrap(unsigned, self.unsigned_bounds(), flags.contains(Flags::NUW));
        let (signed_least, signed_most) = wrap(signed, self.signed_bounds(), flags.contains(Flags::NSW));
        (self.least, self.most) = (least as u64, most as u64);
        (self.signed_least, self.signed_most) = (signed_least as i64, signed_most as i64);
    }

    /// Sets the bounds of an operation that cannot wrap.
    #[inline]
    fn bound(&mut self, op: BinaryOp, left: &Self, right: &Self) {
        let [shortest, longest] = [right.least, right.most].map(|amount| amount.min((left.width - 1).into()));
        match op {
            BinaryOp::And => self.most = left.most.min(right.most),
            BinaryOp::Or => self.least = left.least.max(right.least),
            BinaryOp::LShr => (self.least, self.most) = (left.least >> longest, left.most >> shortest),
            BinaryOp::AShr => {
                self.signed_least = (left.signed_least >> shortest).min(left.signed_least >> longest);
                self.signed_most = (left.signed_most >> shortest).max(left.signed_most >> longest);
            }
            BinaryOp::UDiv => {
                (self.least, self.most) = (left.least / right.most.max(1), left.most / right.least.max(1));
            }
            BinaryOp::URem => self.most = left.most.min(right.most.saturating_sub(1)),
            BinaryOp::SDiv if right.signed_least > 0 => {
                self.signed_least = (left.signed_least / right.signed_least).min(0);
                self.signed_most = (left.signed_most / right.signed_least).max(0);
            }
            BinaryOp::SRem if right.signed_least > 0 => {
                self.signed_least = left.signed_least.clamp(1 - right.signed_most, 0);
                self.signed_most = left.signed_most.clamp(0, right.signed_most - 1);
            }
            _ => {}
        }
    }
}
