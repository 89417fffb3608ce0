//! Folds arithmetic on constants whose bits are known, by evaluating its semantics in the concrete domain.

use bezoar_ir::{BinaryOp, CastOp, Constant, ConstantKind, Context, Flags, Int, Intrinsic, Op, Type};
use smallvec::SmallVec;

use super::{elements, is_poison, is_undef, relocatable};
use crate::{Concrete, Lane, Lanes, Operand, PoisonReason, float};

/// What is in every lane of a vector, or a scalar itself.
pub fn uniform_lane(context: &Context, constant: Constant) -> Option<Constant> {
    if context.as_vector(context.constant_type(constant)).is_none() {
        return Some(constant);
    }
    let listed = matches!(context.constant_kind(constant), ConstantKind::Aggregate(_));
    if listed { None } else { context.element(constant, 0) }
}

pub fn operation(context: &Context, op: Op, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    if !matches!(op, Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::FNeg) {
        return None;
    }
    if operands.iter().any(|&operand| is_poison(context, operand)) {
        return Some(context.poison(ty));
    }
    let repacks = context.as_vector(ty).map(|vector| vector.lanes)
        != context.as_vector(context.constant_type(operands[0])).map(|vector| vector.lanes);
    if ty.is_composite() && !repacks {
        return each_lane(context, ty, operands, |ty, lanes| super::operation(context, op, flags, ty, lanes));
    }
    if operands.iter().any(|&operand| is_undef(context, operand))
        && let Some(result) = with_undef(context, op, ty, operands)
    {
        return Some(result);
    }
    // Null in one address space need not be null in another, and a pointer that is made here has no provenance.
    if matches!(op, Op::Cast(CastOp::AddrSpaceCast)) || context.lane_type(ty).is_pointer() {
        return None;
    }
    evaluate(context, ty, operands, |domain, operands| crate::operation(domain, context, op, flags, ty, operands))
}

pub fn intrinsic(
    context: &Context,
    intrinsic: Intrinsic,
    flags: Flags,
    ty: Type,
    arguments: &[Constant],
) -> Option<Constant> {
    evaluate(context, ty, arguments, |domain, it| crate::intrinsic(domain, context, intrinsic, flags, ty, it))
}

/// The vector of type `ty` whose lanes `fold` makes from the operands' lanes.
pub fn each_lane(
    context: &Context,
    ty: Type,
    operands: &[Constant],
    fold: impl Fn(Type, &[Constant]) -> Option<Constant>,
) -> Option<Constant> {
    let lane_type = context.as_vector(ty)?.element;
    if let Some(lanes) = operands.iter().map(|&operand| uniform_lane(context, operand)).collect::<Option<Vec<_>>>() {
        return Some(context.splat(ty, fold(lane_type, &lanes)?));
    }
    let operands: Vec<_> = operands.iter().map(|&operand| elements(context, operand)).collect::<Option<_>>()?;
    let lane = |index: usize| fold(lane_type, &operands.iter().map(|lanes| lanes[index]).collect::<Vec<_>>());
    Some(context.aggregate(ty, &(0..operands[0].len()).map(lane).collect::<Option<Vec<_>>>()?))
}

/// The result where an operand is undef and something better can be said than that it might be zero.
pub fn with_undef(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    use BinaryOp::*;
    let all = operands.iter().all(|&operand| is_undef(context, operand));
    let last = is_undef(context, operands[operands.len() - 1]);
    Some(match op {
        Op::Binary(Xor) if all => context.zero(ty),
        Op::Binary(Add | Sub | Xor) | Op::FNeg => context.undef(ty),
        Op::Binary(op) if op.is_division() || op.is_shift() => return last.then(|| context.poison(ty)),
        Op::Binary(_) if all => context.undef(ty),
        Op::Binary(Or) => context.int(ty, -1),
        Op::Binary(Mul | And) => context.zero(ty),
        Op::Binary(_) => context.float(ty, float::preferred_nan(ty.float_kind()?).low_bits()),
        Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::UiToFp | CastOp::SiToFp) => context.zero(ty),
        Op::Cast(_) => context.undef(ty),
        Op::ICmp(predicate) if all || predicate.is_equality() => context.undef(ty),
        Op::ICmp(predicate) => context.big_int(crate::Bits::compare(&Int::zero(1), predicate, &Int::zero(1))),
        Op::FCmp(predicate) => (predicate >= bezoar_ir::FloatPredicate::Uno).into(),
        _ => return None,
    })
}

fn evaluate(
    context: &Context,
    ty: Type,
    operands: &[Constant],
    compute: impl FnOnce(&Concrete, &[Operand<'_, Concrete>]) -> Option<Lanes<Concrete>>,
) -> Option<Constant> {
    let domain = Concrete::default();
    let mut values = SmallVec::<[Lanes<Concrete>; 3]>::new();
    for &operand in operands {
        values.push(match elements(context, operand) {
            Some(lanes) => lanes.into_iter().map(|lane| read(&domain, context, lane)).collect::<Option<_>>()?,
            None => [read(&domain, context, operand)?].into(),
        });
    }
    let typed =
        operands.iter().zip(&values).map(|(&operand, lanes)| Operand { ty: context.constant_type(operand), lanes });
    let result = compute(&domain, &typed.collect::<SmallVec<[_; 3]>>())?;
    if domain.take_undefined().is_some() {
        return Some(context.poison(ty));
    }
    write(context, ty, &mut result.into_iter())
}

fn read(domain: &Concrete, context: &Context, scalar: Constant) -> Option<Lane<Concrete>> {
    let ty = context.constant_type(scalar);
    if !(ty.is_int() || ty.is_float() || ty.is_pointer()) {
        return None;
    }
    let width = context.bit_size(ty) as u32;
    let bits = match context.constant_kind(scalar) {
        ConstantKind::Int(int) => int,
        ConstantKind::Float(bits) => Int::new(width, bits),
        ConstantKind::Undef => Int::zero(width),
        ConstantKind::Poison => return Some(Lane::poison(domain, width, PoisonReason::Constant)),
        _ => relocatable(context, scalar)?.into_number()?,
    };
    Some(Lane::clean(domain, bits))
}

fn write(context: &Context, ty: Type, lanes: &mut impl Iterator<Item = Lane<Concrete>>) -> Option<Constant> {
    if ty.is_composite() {
        let members =
            (0..context.element_count(ty)).map(|index| write(context, context.element_type(ty, index)?, lanes));
        return Some(context.aggregate(ty, &members.collect::<Option<Vec<_>>>()?));
    }
    match lanes.next()? {
        Lane { poison: Some(_), .. } => Some(context.poison(ty)),
        Lane { bits, .. } if ty.is_float() => Some(context.float(ty, bits.low_bits())),
        Lane { bits, .. } => ty.is_int().then(|| context.big_int(bits)),
    }
}
