//! The constants that rules compute with. Every function is total, as the rule language has it.

use bezoar_ir::{Context, IntPredicate, Type, Value};

use crate::analysis::known_bits::{low_mask, sign_extend};

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Number {
    pub width: u32,
    bits: u64,
}

impl From<bool> for Number {
    fn from(truth: bool) -> Self {
        Self::new(1, truth.into())
    }
}

macro_rules! functions {
    ($($name:ident($left:ident, $right:ident) => $bits:expr;)*) => {
        $(pub fn $name($left: Self, $right: Self) -> Self {
            Self::new($left.width, $bits)
        })*
    };
}

impl Number {
    #[inline]
    pub fn new(width: u32, bits: u64) -> Self {
        Self { width, bits: bits & low_mask(width) }
    }

    pub fn fits(ty: Type) -> bool {
        ty.int_width().is_some_and(|width| width <= 64)
    }

    pub fn width_of(ty: Type) -> u32 {
        ty.int_width().unwrap_or(64)
    }

    pub fn signed_min(width: u32) -> Self {
        Self::new(width, 1 << (width - 1))
    }

    pub fn signed_max(width: u32) -> Self {
        Self::new(width, low_mask(width - 1))
    }

    fn signed(self) -> i64 {
        sign_extend(self.bits, self.width)
    }

    fn is_shift(self) -> bool {
        self.bits < self.width.into()
    }

    pub fn is_true(self) -> bool {
        self.bits != 0
    }

    pub fn to_value(self, context: &Context, ty: Type) -> Value {
        context.int(ty, self.signed()).into()
    }

    functions! {
        add(left, right) => left.bits.wrapping_add(right.bits);
        sub(left, right) => left.bits.wrapping_sub(right.bits);
        mul(left, right) => left.bits.wrapping_mul(right.bits);
        udiv(left, right) => left.bits.checked_div(right.bits).unwrap_or(0);
        urem(left, right) => left.bits.checked_rem(right.bits).unwrap_or(0);
        shl(left, right) => if right.is_shift() { left.bits << right.bits } else { 0 };
        lshr(left, right) => if right.is_shift() { left.bits >> right.bits } else { 0 };
        ashr(left, right) => if right.is_shift() { (left.signed() >> right.bits) as u64 } else { 0 };
        and(left, right) => left.bits & right.bits;
        or(left, right) => left.bits | right.bits;
        xor(left, right) => left.bits ^ right.bits;
        umin(left, right) => left.bits.min(right.bits);
        umax(left, right) => left.bits.max(right.bits);
        smin(left, right) => left.signed().min(right.signed()) as u64;
        smax(left, right) => left.signed().max(right.signed()) as u64;
    }

    pub fn icmp(left: Self, right: Self, predicate: IntPredicate) -> Self {
        let order = if predicate.is_signed() { left.signed().cmp(&right.signed()) } else { left.bits.cmp(&right.bits) };
        Self::from(match predicate.unsigned() {
            IntPredicate::Eq => order.is_eq(),
            IntPredicate::Ne => order.is_ne(),
            IntPredicate::Ugt => order.is_gt(),
            IntPredicate::Uge => order.is_ge(),
            IntPredicate::Ult => order.is_lt(),
            _ => order.is_le(),
        })
    }

    pub fn zext(self, width: u32) -> Self {
        Self::new(width, self.bits)
    }

    pub fn sext(self, width: u32) -> Self {
        Self::new(width, self.signed() as u64)
    }

    pub fn trunc(self, width: u32) -> Self {
        self.zext(width)
    }

    pub fn bswap(self) -> Self {
        Self::new(self.width, self.bits.swap_bytes() >> (64 - self.width))
    }

    pub fn log2(self) -> Self {
        Self::new(self.width, self.bits.trailing_zeros().min(self.width).into())
    }

    pub fn is_power_of_two(self) -> Self {
        self.bits.is_power_of_two().into()
    }

    pub fn signed_sum_fits(left: Self, right: Self) -> Self {
        (left.signed().checked_add(right.signed()) == Some(Self::add(left, right).signed())).into()
    }

    pub fn signed_difference_fits(left: Self, right: Self) -> Self {
        (left.signed().checked_sub(right.signed()) == Some(Self::sub(left, right).signed())).into()
    }
}
