//! Folds `select`, `freeze`, and the operations on vectors and aggregates that only move values about.

use bezoar_ir::{Constant, ConstantKind, Context, Op, Type};

use super::lanes::uniform_lane;
use super::{elements, is_poison, is_undef};

pub fn fold(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    match (op, operands) {
        (Op::Select, &[condition, if_true, if_false]) => select(context, ty, condition, if_true, if_false),
        (Op::Freeze, &[value]) => freeze(context, value),
        (Op::ExtractElement, &[vector, index]) => extract_lane(context, ty, vector, index),
        (Op::InsertElement, &[vector, lane, index]) => insert_lane(context, ty, vector, lane, index),
        (Op::ShuffleVector, &[first, second, mask]) => shuffle(context, ty, first, second, mask),
        (Op::ExtractValue, [aggregate, indices @ ..]) => {
            indices.iter().try_fold(*aggregate, |outer, &index| context.element(outer, context.as_u64(index)?))
        }
        (Op::InsertValue, [aggregate, member, indices @ ..]) => insert_member(context, *aggregate, *member, indices),
        _ => None,
    }
}

fn select(context: &Context, ty: Type, condition: Constant, if_true: Constant, if_false: Constant) -> Option<Constant> {
    match uniform_lane(context, condition) {
        _ if is_poison(context, condition) => Some(context.poison(ty)),
        _ if if_true == if_false => Some(if_true),
        _ if is_undef(context, condition) => Some(if context.is_undef_or_poison(if_true) { if_true } else { if_false }),
        Some(Constant::TRUE) => Some(if_true),
        Some(Constant::FALSE) => Some(if_false),
        _ => {
            let [conditions, if_true, if_false] = [condition, if_true, if_false].map(|it| elements(context, it));
            let triples = conditions?.into_iter().zip(if_true?.into_iter().zip(if_false?));
            let lanes =
                triples.map(|(condition, (yes, no))| select(context, context.lane_type(ty), condition, yes, no));
            Some(context.aggregate(ty, &lanes.collect::<Option<Vec<_>>>()?))
        }
    }
}

fn freeze(context: &Context, value: Constant) -> Option<Constant> {
    let ty = context.constant_type(value);
    match context.constant_kind(value) {
        ConstantKind::Undef | ConstantKind::Poison => Some(context.zero(ty)),
        ConstantKind::Splat(lane) => Some(context.splat(ty, freeze(context, lane)?)),
        ConstantKind::Aggregate(members) => {
            let members: Option<Vec<_>> = members.iter().map(|&member| freeze(context, member)).collect();
            Some(context.aggregate(ty, &members?))
        }
        ConstantKind::Expression(_) => None,
        _ => Some(value),
    }
}

/// Whether `index` certainly names no lane of `vector`.
fn is_past_end(context: &Context, vector: Constant, index: Constant) -> bool {
    let fixed = context.as_vector(context.constant_type(vector)).filter(|vector| !vector.scalable);
    let past = |(vector, index): (bezoar_ir::VectorType, bezoar_ir::Int)| {
        index.to_u64().is_none_or(|index| index >= vector.lanes.into())
    };
    context.is_undef_or_poison(index) || fixed.zip(context.as_int(index)).is_some_and(past)
}

fn extract_lane(context: &Context, ty: Type, vector: Constant, index: Constant) -> Option<Constant> {
    if is_poison(context, vector) || context.is_undef_or_poison(index) {
        return Some(context.poison(ty));
    }
    if is_undef(context, vector) {
        return Some(context.undef(ty));
    }
    if is_past_end(context, vector, index) {
        return Some(context.poison(ty));
    }
    context.element(vector, context.as_u64(index)?)
}

fn insert_lane(context: &Context, ty: Type, vector: Constant, lane: Constant, index: Constant) -> Option<Constant> {
    if context.is_zero(vector) && context.is_zero(lane) && !context.is_undef_or_poison(index) {
        return Some(vector);
    }
    if is_past_end(context, vector, index) {
        return Some(context.poison(ty));
    }
    insert_member(context, vector, lane, &[index])
}

fn insert_member(context: &Context, aggregate: Constant, member: Constant, indices: &[Constant]) -> Option<Constant> {
    let Some((&index, inner)) = indices.split_first() else { return Some(member) };
    let mut members = elements(context, aggregate)?;
    let slot = members.get_mut(usize::try_from(context.as_u64(index)?).ok()?)?;
    *slot = insert_member(context, *slot, member, inner)?;
    Some(context.aggregate(context.constant_type(aggregate), &members))
}

fn shuffle(context: &Context, ty: Type, first: Constant, second: Constant, mask: Constant) -> Option<Constant> {
    if context.is_undef_or_poison(mask) {
        return Some(context.poison(ty));
    }
    if context.is_zero(mask) {
        return Some(context.splat(ty, first_lane(context, first)?));
    }
    let count = context.element_count(context.constant_type(first));
    let pick = |index: Constant| match context.as_u64(index) {
        Some(index) if index < count => context.element(first, index),
        Some(index) if index < 2 * count => context.element(second, index - count),
        _ => Some(context.undef(context.lane_type(ty))),
    };
    Some(context.aggregate(ty, &elements(context, mask)?.into_iter().map(pick).collect::<Option<Vec<_>>>()?))
}

/// Lane 0, also of the `insertelement` that spells a scalable splat.
fn first_lane(context: &Context, vector: Constant) -> Option<Constant> {
    match context.constant_kind(vector) {
        ConstantKind::Expression(insert) if insert.op == Op::InsertElement && context.is_zero(insert.operands[2]) => {
            Some(insert.operands[1])
        }
        _ => context.element(vector, 0),
    }
}
