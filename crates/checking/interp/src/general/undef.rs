//! Which bits of a result depend on undefined bits of the operands.
//!
//! This is bit-precise definedness tracking, as in Memcheck (Seward and Nethercote, 2005). The rules are exact for what
//! compilers do to partly written words: masking, shifting, adding and comparing. For anything else a lane with an
//! undefined bit in any operand is wholly undefined.

use bezoar_ir::{BinaryOp, CastOp, Int, IntPredicate, Intrinsic, Op};
use bezoar_semantics::{Bits, Concrete, Lane, Lanes, repack};

use super::Computation;
use super::lanes::Masks;

/// The values that a lane may have.
struct Range<'a> {
    bits: &'a Int,
    mask: &'a Int,
}

impl Range<'_> {
    /// The bits that are certainly set, which is also the least unsigned value.
    fn least(&self) -> Int {
        self.bits.and(&self.mask.not())
    }

    /// The bits that may be set.
    fn greatest(&self) -> Int {
        self.bits.or(self.mask)
    }

    fn ends(&self, signed: bool) -> [Int; 2] {
        let open_sign = if signed { self.mask.and(&Int::signed_min(self.mask.width())) } else { self.mask.number(0) };
        [self.least().xor(&open_sign), self.greatest().xor(&open_sign)]
    }
}

pub(super) fn propagate(
    what: Computation,
    lanes: &[Lanes<Concrete>],
    masks: &[Masks],
    result: &[Lane<Concrete>],
) -> Masks {
    if what == Computation::Instruction(Op::Cast(CastOp::BitCast)) {
        let domain = Concrete::default();
        let masks: Vec<_> = masks[0].iter().map(|mask| Lane::clean(&domain, mask.clone())).collect();
        return repack(&domain, &masks, result.len(), false).into_iter().map(|lane| lane.bits).collect();
    }
    let count = lanes.iter().map(|lanes| lanes.len()).max().unwrap_or(1);
    let mask = |(index, lane): (usize, &Lane<Concrete>)| {
        let width = lane.bits.width();
        if !result.len().is_multiple_of(count) {
            return reduction(what, &lanes[0], &masks[0]).unwrap_or_else(|| Int::all_ones(width));
        }
        let own = |length: usize| index % length.max(1);
        let present = lanes.iter().zip(masks).filter(|(lanes, _)| !lanes.is_empty());
        let operands: smallvec::SmallVec<[_; 3]> = present
            .map(|(lanes, masks)| Range { bits: &lanes[own(lanes.len())].bits, mask: &masks[own(masks.len())] })
            .collect();
        if operands.iter().all(|operand| operand.mask.is_zero()) {
            return Int::zero(width);
        }
        let rule = match what {
            Computation::Instruction(op) => instruction(op, &operands, width),
            Computation::Call(intrinsic) => call(intrinsic, &operands),
        };
        rule.unwrap_or_else(|| Int::all_ones(width))
    };
    result.iter().enumerate().map(mask).collect()
}

fn instruction(op: Op, operands: &[Range<'_>], width: u32) -> Option<Int> {
    use CastOp::*;
    Some(match (op, operands) {
        (Op::Binary(op), [left, right]) => binary(op, left, right)?,
        (Op::ICmp(predicate), [left, right]) => Int::new(1, (!is_decided(predicate, left, right)).into()),
        (Op::Cast(op @ (Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr)), [from]) => {
            from.mask.fit(width, op == SExt)
        }
        (Op::FNeg | Op::Phi, [from]) => from.mask.clone(),
        (Op::Select, [condition, if_set, if_clear]) if condition.mask.is_zero() => {
            condition.bits.select(if_set.mask, if_clear.mask)
        }
        _ => return None,
    })
}

fn binary(op: BinaryOp, left: &Range<'_>, right: &Range<'_>) -> Option<Int> {
    let either = left.mask.or(right.mask);
    let between = |least: Int, greatest: Int| either.or(&least.xor(&greatest));
    let is_power = right.mask.is_zero() && right.bits.is_power_of_two();
    Some(match op {
        BinaryOp::And => either.and(&left.greatest()).and(&right.greatest()),
        BinaryOp::Or => either.and(&left.least().not()).and(&right.least().not()),
        BinaryOp::Xor => either,
        BinaryOp::Add => between(left.least().add(&right.least()), left.greatest().add(&right.greatest())),
        BinaryOp::Sub => between(left.least().sub(&right.greatest()), left.greatest().sub(&right.least())),
        BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr if right.mask.is_zero() => left.mask.binary(op, right.bits),
        BinaryOp::Mul | BinaryOp::UDiv if is_power => left.mask.binary(op, right.bits),
        BinaryOp::URem if is_power => left.mask.and(&right.bits.sub(&right.bits.number(1))),
        BinaryOp::Mul => {
            let lowest =
                |open: &Range<'_>, other: &Range<'_>| open.mask.trailing_zeros() + other.greatest().trailing_zeros();
            either.number(-1).shl(lowest(left, right).min(lowest(right, left)))
        }
        _ => return None,
    })
}

fn is_decided(predicate: IntPredicate, left: &Range<'_>, right: &Range<'_>) -> bool {
    if predicate.is_equality() {
        return !left.bits.xor(right.bits).and(&left.mask.or(right.mask).not()).is_zero();
    }
    let (left, right) = (left.ends(predicate.is_signed()), right.ends(predicate.is_signed()));
    left[0].compare(predicate, &right[1]) == left[1].compare(predicate, &right[0])
}

fn call(intrinsic: Intrinsic, operands: &[Range<'_>]) -> Option<Int> {
    use Intrinsic::*;
    let (first, width) = (&operands[0], operands[0].mask.width());
    let reversed = |unit: u32| {
        let pieces = (0..width / unit).map(|index| first.mask.extract(index * unit, unit));
        pieces.reduce(|high, low| high.concat(&low))
    };
    let agree = |count: fn(&Int) -> u32| (count(&first.least()) == count(&first.greatest())).then(|| Int::zero(width));
    match intrinsic {
        Expect | ExpectWithProbability => Some(first.mask.clone()),
        Bswap => reversed(8),
        Bitreverse => reversed(1),
        Ctlz => agree(Int::leading_zeros),
        Cttz => agree(Int::trailing_zeros),
        Fshl | Fshr if operands[2].mask.is_zero() => {
            let amount =
                operands[2].bits.urem(&first.mask.number(width.into())).and_then(|it| it.to_u64()).unwrap_or(0) as u32;
            Some(
                first
                    .mask
                    .concat(operands[1].mask)
                    .extract(if intrinsic == Fshl { width - amount } else { amount }, width),
            )
        }
        Umin | Umax | Smin | Smax => {
            let less = if matches!(intrinsic, Umin | Umax) { IntPredicate::Ule } else { IntPredicate::Sle };
            let order = if matches!(intrinsic, Umin | Smin) { less } else { less.swapped() };
            let wins = |one: &Range<'_>, other: &Range<'_>| {
                (is_decided(order, one, other) && one.bits.compare(order, other.bits).bit(0)).then(|| one.mask.clone())
            };
            wins(first, &operands[1]).or_else(|| wins(&operands[1], first))
        }
        _ => None,
    }
}

fn reduction(what: Computation, lanes: &[Lane<Concrete>], masks: &[Int]) -> Option<Int> {
    let op = match what {
        Computation::Call(Intrinsic::VectorReduceAnd) => BinaryOp::And,
        Computation::Call(Intrinsic::VectorReduceOr) => BinaryOp::Or,
        Computation::Call(Intrinsic::VectorReduceXor) => BinaryOp::Xor,
        Computation::Call(Intrinsic::VectorReduceAdd) => BinaryOp::Add,
        _ => return None,
    };
    let step = |(bits, mask): (Int, Int), (lane, other): (&Lane<Concrete>, &Int)| {
        let mask = binary(op, &Range { bits: &bits, mask: &mask }, &Range { bits: &lane.bits, mask: other })?;
        Some((bits.binary(op, &lane.bits), mask))
    };
    Some(lanes.iter().zip(masks).skip(1).try_fold((lanes[0].bits.clone(), masks[0].clone()), step)?.1)
}
