//! Computing on integers of up to 64 bits, on `float` and on `double`.

use bezoar_ir::{BinaryOp, CastOp, Flags, IntPredicate, Intrinsic};

use super::{clean, require, steps};
use crate::machine::{Handler, Machine, Op, Pause};
use crate::registers::Registers;
use crate::value::Slot;

const NUW: u16 = Flags::NUW.bits();
const NSW: u16 = Flags::NSW.bits();
/// Stands for whichever of `exact`, `disjoint`, `nneg` and `samesign` the operation can have.
const STRICT: u16 = Flags::EXACT.bits();

/// The result, and whether it keeps the promises in `flags`; `None` if there is no result.
#[inline(always)]
fn integer(op: &Op, kind: BinaryOp, flags: u16, left: u64, right: u64) -> Option<(u64, bool)> {
    let (spare, width) = (op.spare, 64 - u64::from(op.spare));
    let (high_left, high_right) = (left << spare, right << spare);
    let (signed_left, signed_right) = (op.signed(left), op.signed(right));
    let keeps = |unsigned: bool, signed: bool| (flags & NUW == 0 || unsigned) && (flags & NSW == 0 || signed);
    let is_exact = |rest: bool| flags & STRICT == 0 || rest;
    let divides = || right != 0 && (right != op.mask() || high_left != 1 << 63);
    Some(match kind {
        BinaryOp::Add => (
            left.wrapping_add(right),
            keeps(
                high_left.checked_add(high_right).is_some(),
                (high_left as i64).checked_add(high_right as i64).is_some(),
            ),
        ),
        BinaryOp::Sub => (
            left.wrapping_sub(right),
            keeps(left >= right, (high_left as i64).checked_sub(high_right as i64).is_some()),
        ),
        BinaryOp::Mul => (
            left.wrapping_mul(right),
            keeps(high_left.checked_mul(right).is_some(), (high_left as i64).checked_mul(signed_right).is_some()),
        ),
        BinaryOp::And => (left & right, true),
        BinaryOp::Or => (left | right, is_exact(left & right == 0)),
        BinaryOp::Xor => (left ^ right, true),
        _ if kind.is_shift() && right >= width => return None,
        BinaryOp::Shl => (
            left << right,
            keeps(high_left << right >> right == high_left, (high_left as i64) << right >> right == high_left as i64),
        ),
        BinaryOp::LShr => (left >> right, is_exact(left >> right << right == left)),
        BinaryOp::AShr => ((signed_left >> right) as u64, is_exact(left >> right << right == left)),
        BinaryOp::UDiv => (left.checked_div(right)?, is_exact(left.is_multiple_of(right))),
        BinaryOp::URem => (left.checked_rem(right)?, true),
        BinaryOp::SDiv if divides() => {
            (signed_left.checked_div(signed_right)? as u64, is_exact(signed_left.checked_rem(signed_right)? == 0))
        }
        BinaryOp::SRem if divides() => (signed_left.checked_rem(signed_right)? as u64, true),
        _ => return None,
    })
}

/// `None` if `samesign` is broken.
#[inline(always)]
pub(super) fn holds<const PREDICATE: usize, const SAME_SIGN: bool>(op: &Op, [left, right]: [Slot; 2]) -> Option<bool> {
    let (left, right) = (left.bits, right.bits);
    let (signed_left, signed_right) = ((left << op.spare) as i64, (right << op.spare) as i64);
    require(!SAME_SIGN || signed_left ^ signed_right >= 0 || op.ignores_poison.get())?;
    Some(match IntPredicate::ALL[PREDICATE] {
        IntPredicate::Eq => left == right,
        IntPredicate::Ne => left != right,
        IntPredicate::Ugt => left > right,
        IntPredicate::Uge => left >= right,
        IntPredicate::Ult => left < right,
        IntPredicate::Ule => left <= right,
        IntPredicate::Sgt => signed_left > signed_right,
        IntPredicate::Sge => signed_left >= signed_right,
        IntPredicate::Slt => signed_left < signed_right,
        IntPredicate::Sle => signed_left <= signed_right,
    })
}

#[inline(always)]
fn float<const DOUBLE: bool>(slot: Slot) -> f64 {
    if DOUBLE { f64::from_bits(slot.bits) } else { f32::from_bits(slot.bits as u32).into() }
}

/// Rounding first to `double` changes no result of these operations on `float`. The general path picks the NaNs.
#[inline(always)]
fn float_slot<const DOUBLE: bool>(value: f64) -> Option<Slot> {
    (!value.is_nan()).then(|| Slot::number(if DOUBLE { value.to_bits() } else { (value as f32).to_bits().into() }))
}

steps! {
    fn binary<const KIND: usize, const FLAGS: u16>(op, registers, _) {
        let [left, right] = clean(op, registers)?;
        let (bits, keeps_promises) = integer(op, BinaryOp::ALL[KIND], FLAGS, left.bits, right.bits)?;
        require(keeps_promises || op.ignores_poison.get())?;
        registers.set(op.out, Slot::number(bits & op.mask()));
        Some(())
    }

    /// Gives the result and, in the next slot, whether it broke `FLAGS`.
    fn checked<const KIND: usize, const FLAGS: u16>(op, registers, _) {
        let [left, right] = clean(op, registers)?;
        let (bits, fits) = integer(op, BinaryOp::ALL[KIND], FLAGS, left.bits, right.bits)?;
        registers.set(op.out, Slot::number(bits & op.mask()));
        registers.set(op.out.at(1), Slot::number((!fits).into()));
        Some(())
    }

    fn compare<const PREDICATE: usize, const SAME_SIGN: bool>(op, registers, _) {
        let truth = holds::<PREDICATE, SAME_SIGN>(op, clean(op, registers)?)?;
        registers.set(op.out, Slot::number(truth.into()));
        Some(())
    }

    fn extreme<const PREDICATE: usize>(op, registers, _) {
        let slots = clean(op, registers)?;
        let truth = holds::<PREDICATE, false>(op, slots)?;
        registers.set(op.out, Slot::number(slots[usize::from(!truth)].bits));
        Some(())
    }

    fn copy(op, registers, _) {
        registers.set(op.out, registers.any(op.sources[0]));
        Some(())
    }

    fn copy_two(op, registers, _) {
        registers.set(op.out, registers.any(op.sources[0]));
        registers.set(op.sources[2], registers.any(op.sources[1]));
        Some(())
    }

    fn freeze(op, registers, _) {
        let [slot] = clean(op, registers)?;
        registers.set(op.out, slot);
        Some(())
    }

    fn select(op, registers, _) {
        let [condition] = clean(op, registers)?;
        registers.set(op.out, registers.any(op.sources[2 - (condition.bits & 1) as usize]));
        Some(())
    }

    /// The operation's width is the operand's. `numbers[0]` is the result's mask, and a value must have no bit of
    /// `numbers[1]`.
    fn resize<const SIGNED: bool>(op, registers, _) {
        let [slot] = clean(op, registers)?;
        let bits = if SIGNED { op.signed(slot.bits) as u64 } else { slot.bits };
        require(slot.bits & op.numbers[1] == 0 || op.ignores_poison.get())?;
        registers.set(op.out, Slot::number(bits & op.numbers[0]));
        Some(())
    }

    fn truncate_signed(op, registers, _) {
        let [slot] = clean(op, registers)?;
        let (spare, bits) = (op.numbers[0].leading_zeros(), op.signed(slot.bits));
        require(bits << spare >> spare == bits && slot.bits & op.numbers[1] == 0)?;
        registers.set(op.out, Slot::number(slot.bits & op.numbers[0]));
        Some(())
    }

    fn to_pointer(op, registers, machine) {
        let [slot] = clean(op, registers)?;
        registers.set(op.out, machine.pointer_to(slot.bits));
        Some(())
    }

    /// Puts a lane, `numbers[0]` bits up, beside what the second source holds; or takes one out from there.
    fn repack<const JOINS: bool>(op, registers, _) {
        let [first, second] = clean(op, registers)?;
        let shift = op.numbers[0];
        let bits = if JOINS { first.bits << shift | second.bits } else { first.bits >> shift & op.mask() };
        registers.set(op.out, Slot::number(bits));
        Some(())
    }

    fn count<const INTRINSIC: usize>(op, registers, _) {
        let [Slot { bits, .. }] = clean(op, registers)?;
        let result = match Intrinsic::ALL[INTRINSIC] {
            Intrinsic::Ctpop => bits.count_ones().into(),
            Intrinsic::Bswap => bits.swap_bytes() >> op.spare,
            Intrinsic::Ctlz if bits != 0 => (bits << op.spare).leading_zeros().into(),
            Intrinsic::Cttz if bits != 0 => bits.trailing_zeros().into(),
            Intrinsic::Abs if bits << op.spare != 1 << 63 => op.signed(bits).unsigned_abs(),
            Intrinsic::Fabs => bits & op.mask() >> 1,
            _ => return None,
        };
        registers.set(op.out, Slot::number(result));
        Some(())
    }

    fn funnel<const LEFT: bool>(op, registers, _) {
        let [high, low, amount] = clean(op, registers)?;
        let width = 64 - u64::from(op.spare);
        let both = u128::from(high.bits) << width | u128::from(low.bits);
        let amount = amount.bits & (width - 1);
        registers.set(op.out, Slot::number((both >> if LEFT { width - amount } else { amount }) as u64 & op.mask()));
        Some(())
    }

    fn saturate<const ADDS: bool>(op, registers, _) {
        let [left, right] = clean(op, registers)?;
        let (left, right) = (left.bits, right.bits);
        let bits = if ADDS { left.saturating_add(right).min(op.mask()) } else { left.saturating_sub(right) };
        registers.set(op.out, Slot::number(bits));
        Some(())
    }

    fn order<const PREDICATE: usize>(op, registers, _) {
        let [left, right] = clean(op, registers)?;
        let [less, greater] =
            [[left, right], [right, left]].map(|pair| u64::from(holds::<PREDICATE, false>(op, pair) == Some(true)));
        registers.set(op.out, Slot::number(greater.wrapping_sub(less) & op.numbers[0]));
        Some(())
    }

    fn float_binary<const KIND: usize, const DOUBLE: bool>(op, registers, _) {
        let [left, right] = clean(op, registers)?.map(float::<DOUBLE>);
        let result = match BinaryOp::ALL[KIND] {
            BinaryOp::FAdd => left + right,
            BinaryOp::FSub => left - right,
            BinaryOp::FMul => left * right,
            _ => left / right,
        };
        registers.set(op.out, float_slot::<DOUBLE>(result)?);
        Some(())
    }

    /// `numbers[0]` is the predicate, as its set of outcomes.
    fn float_compare<const DOUBLE: bool>(op, registers, _) {
        let [left, right] = clean(op, registers)?.map(float::<DOUBLE>);
        let outcome = if left == right { 0 } else if left > right { 1 } else if left < right { 2 } else { 3 };
        registers.set(op.out, Slot::number(op.numbers[0] >> outcome & 1));
        Some(())
    }

    fn float_unary<const FROM_DOUBLE: bool, const TO_DOUBLE: bool, const ROOT: bool>(op, registers, _) {
        let [value] = clean(op, registers)?.map(float::<FROM_DOUBLE>);
        registers.set(op.out, float_slot::<TO_DOUBLE>(if ROOT { value.sqrt() } else { value })?);
        Some(())
    }

    fn from_integer<const SIGNED: bool, const DOUBLE: bool>(op, registers, _) {
        let [slot] = clean(op, registers)?;
        let value = op.signed(slot.bits);
        require(SIGNED || value >= 0)?;
        let bits = if DOUBLE { (value as f64).to_bits() } else { (value as f32).to_bits().into() };
        registers.set(op.out, Slot::number(bits));
        Some(())
    }

    fn to_integer<const SIGNED: bool, const DOUBLE: bool>(op, registers, _) {
        let [value] = clean(op, registers)?.map(float::<DOUBLE>);
        let limit = (op.mask() / 2 + 1) as f64;
        require(value < limit && value > if SIGNED { -limit } else { -1.0 })?;
        registers.set(op.out, Slot::number(value as i64 as u64 & op.mask()));
        Some(())
    }
}

/// Picks the instance of a handler that is generic over the index of a variant.
macro_rules! by_variant {
    ($value:expr, $enumeration:ident { $($variant:ident)* }, $index:ident => $handler:expr) => {
        match $value {
            $($enumeration::$variant => {
                const $index: usize = $enumeration::$variant as usize;
                Some($handler as Handler)
            })*
            #[allow(unreachable_patterns)]
            _ => None,
        }
    };
}
pub(super) use by_variant;

pub fn of_binary(kind: BinaryOp, flags: Flags) -> Option<Handler> {
    match (flags.contains(Flags::NUW), flags.contains(Flags::NSW), flags.intersects(Flags::EXACT | Flags::DISJOINT)) {
        (true, true, _) => by_variant!(kind, BinaryOp { Add Sub Mul Shl }, KIND => binary::<KIND, { NUW | NSW }>),
        (true, false, _) => by_variant!(kind, BinaryOp { Add Sub Mul Shl }, KIND => binary::<KIND, NUW>),
        (false, true, _) => by_variant!(kind, BinaryOp { Add Sub Mul Shl }, KIND => binary::<KIND, NSW>),
        (_, _, true) => by_variant!(kind, BinaryOp { Or LShr AShr UDiv SDiv }, KIND => binary::<KIND, STRICT>),
        _ => {
            by_variant!(kind, BinaryOp { Add Sub Mul Shl Or LShr AShr UDiv SDiv And Xor URem SRem }, KIND => binary::<KIND, 0>)
        }
    }
}

pub fn of_float_binary(kind: BinaryOp, is_double: bool) -> Option<Handler> {
    by_variant!(kind, BinaryOp { FAdd FSub FMul FDiv }, KIND => {
        if is_double { float_binary::<KIND, true> } else { float_binary::<KIND, false> }
    })
}

pub fn of_comparison(predicate: IntPredicate, same_sign: bool) -> Option<Handler> {
    by_variant!(predicate, IntPredicate { Eq Ne Ugt Uge Ult Ule Sgt Sge Slt Sle }, INDEX => {
        if same_sign { compare::<INDEX, true> } else { compare::<INDEX, false> }
    })
}

/// `is_double` is of the float, or of the operand if both are floats.
pub fn of_float_cast(op: CastOp, is_double: bool) -> Option<Handler> {
    let [single, double]: [Handler; 2] = match op {
        CastOp::FpExt | CastOp::FpTrunc => [float_unary::<false, true, false>, float_unary::<true, false, false>],
        CastOp::SiToFp => [from_integer::<true, false>, from_integer::<true, true>],
        CastOp::UiToFp => [from_integer::<false, false>, from_integer::<false, true>],
        CastOp::FpToSi => [to_integer::<true, false>, to_integer::<true, true>],
        CastOp::FpToUi => [to_integer::<false, false>, to_integer::<false, true>],
        _ => return None,
    };
    Some(if is_double { double } else { single })
}

pub fn of_intrinsic(intrinsic: Intrinsic, width: u32) -> Option<Handler> {
    use Intrinsic::*;
    const ADD: usize = BinaryOp::Add as usize;
    const SUB: usize = BinaryOp::Sub as usize;
    const MUL: usize = BinaryOp::Mul as usize;
    Some(match intrinsic {
        Umin => extreme::<{ IntPredicate::Ult as usize }>,
        Umax => extreme::<{ IntPredicate::Ugt as usize }>,
        Smin => extreme::<{ IntPredicate::Slt as usize }>,
        Smax => extreme::<{ IntPredicate::Sgt as usize }>,
        Ucmp => order::<{ IntPredicate::Ult as usize }>,
        Scmp => order::<{ IntPredicate::Slt as usize }>,
        Fshl if width.is_power_of_two() => funnel::<true>,
        Fshr if width.is_power_of_two() => funnel::<false>,
        UaddSat => saturate::<true>,
        UsubSat => saturate::<false>,
        UaddWithOverflow => checked::<ADD, NUW>,
        SaddWithOverflow => checked::<ADD, NSW>,
        UsubWithOverflow => checked::<SUB, NUW>,
        SsubWithOverflow => checked::<SUB, NSW>,
        UmulWithOverflow => checked::<MUL, NUW>,
        SmulWithOverflow => checked::<MUL, NSW>,
        Sqrt if width == 64 => float_unary::<true, true, true>,
        Sqrt if width == 32 => float_unary::<false, false, true>,
        Expect | ThreadlocalAddress => freeze,
        _ => return by_variant!(intrinsic, Intrinsic { Ctpop Bswap Ctlz Cttz Abs Fabs }, INDEX => count::<INDEX>),
    })
}
