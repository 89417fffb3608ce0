//! The folding that is part of reading a constant expression. It never asks for the data layout.

use bezoar_ir::{BinaryOp, CastOp, Constant, ConstantKind, Context, Expression, Flags, Int, Op, Type};

use super::lanes::{each_lane, uniform_lane, with_undef};
use super::{is_poison, is_undef, moves};
use crate::Bits;

/// The constant of type `ty` that a well-typed expression is read as.
pub fn expression(context: &Context, ty: Type, mut expression: Expression) -> Constant {
    let folded = match (expression.op, &*expression.operands) {
        (Op::Cast(op), &[operand]) => cast(context, op, ty, operand),
        (Op::Binary(op), &[left, right]) => binary(context, op, ty, left, right),
        (Op::GetElementPtr { .. }, _) => address(context, ty, &mut expression),
        (op, operands) => moves::fold(context, op, ty, operands),
    };
    folded.unwrap_or_else(|| context.constant(ty, ConstantKind::Expression(&expression)))
}

fn build(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Constant {
    expression(context, ty, Expression { op, flags: Flags::empty(), operands: operands.into(), in_range: None })
}

fn cast(context: &Context, op: CastOp, ty: Type, operand: Constant) -> Option<Constant> {
    let from = context.constant_type(operand);
    let lanes = |ty| context.as_vector(ty).map(|vector| vector.lanes);
    match context.constant_kind(operand) {
        _ if op == CastOp::BitCast && from == ty => Some(operand),
        ConstantKind::Poison => Some(context.poison(ty)),
        ConstantKind::Undef => Some(context.undef(ty)),
        _ if context.is_zero(operand) && op != CastOp::AddrSpaceCast && ty != Type::X86_AMX => Some(context.zero(ty)),
        ConstantKind::Expression(inner) => {
            let Op::Cast(first) = inner.op else { return None };
            let original = inner.operands[0];
            Some(build(context, Op::Cast(cast_pair(first, op, context.constant_type(original), ty)?), ty, &[original]))
        }
        ConstantKind::Aggregate(_) | ConstantKind::Splat(_) if lanes(from) == lanes(ty) => {
            each_lane(context, ty, &[operand], |ty, lane| Some(build(context, Op::Cast(op), ty, lane)))
        }
        ConstantKind::Int(int) if op == CastOp::Trunc => Some(context.big_int(int.resize(ty.int_width()?))),
        _ if op == CastOp::BitCast => bit_cast(context, from, ty, operand),
        _ => None,
    }
}

/// The one cast that does what `first` and then `second` do, on any target.
fn cast_pair(first: CastOp, second: CastOp, from: Type, to: Type) -> Option<CastOp> {
    use CastOp::*;
    match (first, second) {
        (Trunc | PtrToInt, Trunc) | (BitCast, BitCast) => Some(first),
        (AddrSpaceCast, AddrSpaceCast) => Some(if from == to { BitCast } else { AddrSpaceCast }),
        _ => None,
    }
}

fn bit_cast(context: &Context, from: Type, ty: Type, operand: Constant) -> Option<Constant> {
    let bits = match context.constant_kind(uniform_lane(context, operand)?) {
        ConstantKind::Int(int) => int,
        ConstantKind::Float(bits) => Int::new(context.lane_type(from).float_kind()?.width(), bits),
        _ => return None,
    };
    let lane = context.lane_type(ty);
    let width = lane.int_width().or(lane.float_kind().map(|kind| kind.width()))?;
    let make = |bits: Int| if lane.is_int() { context.big_int(bits) } else { context.float(lane, bits.low_bits()) };
    match (from.is_composite(), ty.is_composite()) {
        _ if bits.is_all_ones() => Some(context.splat(ty, make(Int::all_ones(width)))),
        (false, true) => {
            let vector = context.splat(context.vector_type(from, 1), operand);
            Some(build(context, Op::Cast(CastOp::BitCast), ty, &[vector]))
        }
        // How the two doubles of a `ppc_fp128` lie in an integer depends on the byte order.
        (false, false) if from != Type::PPC_FP128 && ty != Type::PPC_FP128 => Some(make(bits)),
        _ => None,
    }
}

fn binary(context: &Context, op: BinaryOp, ty: Type, left: Constant, right: Constant) -> Option<Constant> {
    let again = |op, ty, left, right| build(context, Op::Binary(op), ty, &[left, right]);
    let parts = |constant| match context.constant_kind(constant) {
        ConstantKind::Expression(expression) => Some(expression),
        _ => None,
    };
    let is_open = |operand| is_undef(context, operand) && context.as_vector(ty).is_none_or(|vector| vector.scalable);
    match (context.as_int(left), context.as_int(right)) {
        _ if context.is_zero(right) => Some(left),
        _ if context.is_zero(left) && op.is_commutative() => Some(right),
        _ if is_poison(context, left) || is_poison(context, right) => Some(context.poison(ty)),
        _ if is_open(left) || is_open(right) => with_undef(context, Op::Binary(op), ty, &[left, right]),
        (Some(left), Some(right)) => Some(context.big_int(left.binary(op, &right))),
        (Some(_), None) if op.is_commutative() => Some(again(op, ty, right, left)),
        _ if ty.is_composite() => {
            each_lane(context, ty, &[left, right], |ty, lanes| Some(again(op, ty, lanes[0], lanes[1])))
        }
        _ => {
            if let Some(inner) = parts(left).filter(|inner| inner.op == Op::Binary(op) && op.is_commutative()) {
                let rest = again(op, ty, inner.operands[1], right);
                if parts(rest).is_none_or(|rest| rest.op != inner.op) {
                    return Some(again(op, ty, inner.operands[0], rest));
                }
            }
            (ty == Type::I1 && op != BinaryOp::Xor).then(|| again(BinaryOp::Xor, ty, left, right))
        }
    }
}

/// Folds a `getelementptr` that adds nothing. In any other, makes each index a vector if the result is, but a field's
/// never.
fn address(context: &Context, ty: Type, expression: &mut Expression) -> Option<Constant> {
    let (Op::GetElementPtr { source }, [base, indices @ ..]) = (expression.op, &mut *expression.operands) else {
        return None;
    };
    if context.is_undef_or_poison(*base) {
        return Some(context.constant(ty, context.constant_kind(*base)));
    }
    let stays = |&index: &Constant| context.is_zero(index) || context.is_undef_or_poison(index);
    if indices.is_empty() || expression.in_range.is_none() && indices.iter().all(stays) {
        return Some(if context.constant_type(*base) == ty { *base } else { context.splat(ty, *base) });
    }
    if !ty.is_composite() {
        return None;
    }
    let mut outer = None;
    for index in indices {
        let index_type = context.constant_type(*index);
        let field = outer.and_then(|outer| context.as_struct(outer)).and_then(|_| context.field_index((*index).into()));
        if field.is_some() {
            *index = uniform_lane(context, *index)?;
        } else if index_type.is_int() {
            *index = context.splat(context.with_lane_type(ty, index_type), *index);
        }
        outer = outer.map_or(Some(source), |outer| context.element_type(outer, field.unwrap_or(0)));
    }
    None
}
