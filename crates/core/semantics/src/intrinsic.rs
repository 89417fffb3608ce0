//! The semantics of the intrinsics that have no side effects and touch no memory.

use bezoar_ir::{BinaryOp, Context, Flags, FloatKind, Int, IntPredicate, Intrinsic, Type};

use crate::float::{self, Float, NanRule};
use crate::{Bits, Count, Domain, FloatOp, Lane, Lanes, Operand, Rounding, integer, lane_count};

/// The result, of type `ty`, of a verified call without scalable vectors. `None` for an intrinsic that does more than
/// compute, or whose result the language does not pin down, as with `llvm.sin`.
pub fn intrinsic<D: Domain>(
    domain: &D,
    context: &Context,
    intrinsic: Intrinsic,
    flags: Flags,
    ty: Type,
    arguments: &[Operand<'_, D>],
) -> Option<Lanes<D>> {
    let first = arguments.first()?;
    let kind = context.lane_type(first.ty).float_kind();
    let apply = |intrinsic, result: Wanted, lanes: &[&Lane<D>]| match kind {
        Some(kind) => float_lane(domain, intrinsic, kind, flags, result, lanes),
        None => integer_lane(domain, intrinsic, result, lanes),
    };
    if let Some(step) = reduction_step(intrinsic) {
        let mut lanes = arguments.iter().flat_map(|argument| argument.lanes);
        let start = lanes.next()?.clone();
        let result = Wanted { field: 0, width: start.bits.width() };
        let total = lanes.try_fold(start, |total, lane| match (step, kind) {
            (Step::Binary(op), _) => Some(integer::binary(domain, op, Flags::empty(), &total, lane)),
            (Step::Float(op), kind) => Some(float::arithmetic(domain, op, kind?, flags, [&total, lane])),
            (Step::Call(intrinsic), _) => apply(intrinsic, result, &[&total, lane]),
        })?;
        return Some([crate::passed_on(domain, context, flags, ty, total)].into());
    }
    if intrinsic == Intrinsic::VectorReverse {
        return Some(first.lanes.iter().rev().cloned().collect());
    }
    let fields = context.as_struct(ty).map_or(std::slice::from_ref(&ty), |structure| structure.fields());
    if arguments.iter().any(|it| it.lanes.is_empty()) {
        return None;
    }
    let count = first.lanes.len();
    let same_shape = |ty| lane_count(context, ty) == count as u64;
    if !fields.iter().all(|&ty| same_shape(ty)) || arguments.iter().any(|it| it.lanes.len() != 1 && !same_shape(it.ty))
    {
        return None;
    }
    let mut results = Lanes::new();
    for (field, &ty) in fields.iter().enumerate() {
        let result = Wanted { field, width: context.bit_size(context.lane_type(ty)) as u32 };
        for index in 0..count {
            let lanes: smallvec::SmallVec<[_; 3]> = arguments.iter().map(|argument| argument.lane(index)).collect();
            results.push(apply(intrinsic, result, &lanes)?);
        }
    }
    (!results.is_empty()).then_some(results)
}

/// Which field of a call's result is wanted, and the width of its lanes.
#[derive(Clone, Copy)]
struct Wanted {
    field: usize,
    width: u32,
}

#[derive(Clone, Copy)]
enum Step {
    Binary(BinaryOp),
    Float(FloatOp),
    Call(Intrinsic),
}

fn reduction_step(intrinsic: Intrinsic) -> Option<Step> {
    use Intrinsic::*;
    Some(match intrinsic {
        VectorReduceAdd => Step::Binary(BinaryOp::Add),
        VectorReduceMul => Step::Binary(BinaryOp::Mul),
        VectorReduceAnd => Step::Binary(BinaryOp::And),
        VectorReduceOr => Step::Binary(BinaryOp::Or),
        VectorReduceXor => Step::Binary(BinaryOp::Xor),
        VectorReduceSmax => Step::Call(Smax),
        VectorReduceSmin => Step::Call(Smin),
        VectorReduceUmax => Step::Call(Umax),
        VectorReduceUmin => Step::Call(Umin),
        VectorReduceFadd => Step::Float(FloatOp::Add),
        VectorReduceFmul => Step::Float(FloatOp::Mul),
        VectorReduceFmax => Step::Call(Maxnum),
        VectorReduceFmin => Step::Call(Minnum),
        VectorReduceFmaximum => Step::Call(Maximum),
        VectorReduceFminimum => Step::Call(Minimum),
        _ => return None,
    })
}

fn integer_lane<D: Domain>(domain: &D, intrinsic: Intrinsic, result: Wanted, lanes: &[&Lane<D>]) -> Option<Lane<D>> {
    use BinaryOp::{Add, Mul, Shl, Sub};
    use Intrinsic::*;
    let bits = |index: usize| &lanes[index].bits;
    let saturating = |op, signed| Some(integer::saturating(domain, op, signed, lanes[0], lanes[1]));
    let checked = |op, signed| match result.field {
        0 => bits(0).binary(op, bits(1)),
        _ => bits(0).overflows(op, signed, bits(1)),
    };
    let computed = match intrinsic {
        Abs => return Some(integer::absolute(domain, lanes[0], bits(1))),
        Ctlz => return Some(integer::count_zeros(domain, Count::LeadingZeros, lanes[0], bits(1))),
        Cttz => return Some(integer::count_zeros(domain, Count::TrailingZeros, lanes[0], bits(1))),
        SaddSat | UaddSat => return saturating(Add, intrinsic == SaddSat),
        SsubSat | UsubSat => return saturating(Sub, intrinsic == SsubSat),
        SshlSat | UshlSat => return saturating(Shl, intrinsic == SshlSat),
        Expect | ExpectWithProbability => return Some(lanes[0].clone()),
        SaddWithOverflow | UaddWithOverflow => checked(Add, intrinsic == SaddWithOverflow),
        SsubWithOverflow | UsubWithOverflow => checked(Sub, intrinsic == SsubWithOverflow),
        SmulWithOverflow | UmulWithOverflow => checked(Mul, intrinsic == SmulWithOverflow),
        Smax => integer::extreme(IntPredicate::Sgt, bits(0), bits(1)),
        Smin => integer::extreme(IntPredicate::Slt, bits(0), bits(1)),
        Umax => integer::extreme(IntPredicate::Ugt, bits(0), bits(1)),
        Umin => integer::extreme(IntPredicate::Ult, bits(0), bits(1)),
        Scmp => integer::three_way(IntPredicate::Slt, bits(0), bits(1), result.width),
        Ucmp => integer::three_way(IntPredicate::Ult, bits(0), bits(1), result.width),
        Ctpop => bits(0).count(Count::Ones),
        Bswap => integer::reverse(bits(0), 8),
        Bitreverse => integer::reverse(bits(0), 1),
        Fshl | Fshr => integer::funnel_shift(intrinsic == Fshl, bits(0), bits(1), bits(2)),
        _ => return None,
    };
    Some(Lane::from_operands(domain, computed, lanes))
}

fn float_lane<D: Domain>(
    domain: &D,
    intrinsic: Intrinsic,
    kind: FloatKind,
    flags: Flags,
    result: Wanted,
    lanes: &[&Lane<D>],
) -> Option<Lane<D>> {
    use Intrinsic::*;
    let (formats, first) = ((kind, kind), lanes[0]);
    let value = Float { kind, bits: &first.bits };
    let strict = |bits| Lane::from_operands(domain, bits, lanes);
    let compute = |op, operands: &[&D::Bits]| Bits::float(op, kind, operands);
    let rounded = |rounding| float::arithmetic(domain, FloatOp::ToIntegral(rounding), kind, flags, [first]);
    let extreme = |greatest, rule| float::extreme(domain, (greatest, rule), kind, flags, [first, lanes[1]]);
    let scaled =
        |power: &D::Bits| float::math(domain, formats, flags, [first], |[x]| compute(FloatOp::Scale, &[x, power]));
    let rounded_to_int = |rounding| {
        let whole = Lane::clean(domain, compute(FloatOp::ToIntegral(rounding), &[value.bits]));
        strict(float::to_int(domain, kind, &whole, result.width, true).freeze(domain).bits)
    };
    Some(match intrinsic {
        Fabs => {
            float::bitwise(domain, formats, flags, [first], |[bits]| Float { kind, bits }.with_sign(&bits.truth(false)))
        }
        Copysign => float::bitwise(domain, formats, flags, [first, lanes[1]], |operands| {
            let [magnitude, sign] = operands.map(|bits| Float { kind, bits });
            magnitude.with_sign(&sign.sign())
        }),
        Sqrt => float::arithmetic(domain, FloatOp::Sqrt, kind, flags, [first]),
        Fma => float::arithmetic(domain, FloatOp::MulAdd, kind, flags, [first, lanes[1], lanes[2]]),
        Fmuladd => float::math(domain, formats, flags, [first, lanes[1], lanes[2]], |[x, y, z]| {
            let in_two_steps = compute(FloatOp::Add, &[&compute(FloatOp::Mul, &[x, y]), z]);
            domain.choose(1).select(&compute(FloatOp::MulAdd, &[x, y, z]), &in_two_steps)
        }),
        Floor => rounded(Rounding::Down),
        Ceil => rounded(Rounding::Up),
        Trunc => rounded(Rounding::TowardZero),
        Round => rounded(Rounding::NearestAway),
        Rint | Nearbyint | Roundeven => rounded(Rounding::NearestEven),
        Lround | Llround => rounded_to_int(Rounding::NearestAway),
        Lrint | Llrint => rounded_to_int(Rounding::NearestEven),
        Minnum | Maxnum => extreme(intrinsic == Maxnum, NanRule::NumberIfQuiet),
        Minimum | Maximum => extreme(intrinsic == Maximum, NanRule::Nan),
        Minimumnum | Maximumnum => extreme(intrinsic == Maximumnum, NanRule::Number),
        Canonicalize => {
            let mut lane = float::math(domain, formats, flags, [first], |[bits]| bits.clone());
            let quiet = Int::new(kind.width(), 1 << (float::field_widths(kind).0 - 1));
            lane.bits = value.is_nan().select(&lane.bits.or(&domain.constant(quiet)), &lane.bits);
            lane
        }
        Ldexp => {
            let lane = scaled(&lanes[1].bits);
            Lane::from_operands(domain, lane.bits.clone(), &[lanes[1], &lane])
        }
        Frexp => {
            let exponent = compute(FloatOp::Exponent, &[value.bits]);
            match result.field {
                0 => scaled(&exponent.number(0).minus(&exponent)),
                _ => {
                    let is_finite = value.is_in_class(0x1f8);
                    strict(is_finite.select(&exponent.fit(result.width, true), &domain.choose(result.width)))
                }
            }
        }
        FptosiSat | FptouiSat => strict(float::to_int_saturating(&value, result.width, intrinsic == FptosiSat)),
        IsFpclass => {
            let listed = |class: u32| lanes[1].bits.extract(class, 1).and(&value.is_in_class(1 << class));
            strict((1..10).fold(listed(0), |any, class| any.or(&listed(class))))
        }
        _ => return None,
    })
}
