//! What a value's type says about how it is passed. For what the AAPCS leaves out, LLVM's habits decide.

use bezoar_ir::{Context, Type, TypeKind, VectorType};
use smallvec::SmallVec;

use crate::cpu::{Cpu, Precision};

/// The most members that a homogeneous aggregate has.
const MAX_MEMBERS: usize = 4;

/// One step towards the type that is passed. A short float lies in the low half of a `float`. A vector goes where
/// doubles would if NEON's registers can hold it, and otherwise lane by lane.
pub fn passed_as(cpu: Cpu, context: &Context, ty: Type) -> Type {
    let is_short = |ty| matches!(ty, Type::HALF | Type::BFLOAT) && cpu.precision != Precision::None;
    match context.as_vector(ty) {
        None if is_short(ty) => Type::FLOAT,
        Some(vector) if vector.scalable => ty,
        Some(vector) if is_short(vector.element) => context.array_type(vector.element, vector.lanes.into()),
        Some(vector) if cpu.has_neon => in_neon(context, vector).unwrap_or(ty),
        _ => ty,
    }
}

fn in_neon(context: &Context, VectorType { element, lanes, .. }: VectorType) -> Option<Type> {
    let (width, lanes) = (context.bit_size(element), u64::from(lanes));
    let fills_register = |bits| matches!(bits, 64 | 128);
    let is_native = matches!(width, 8 | 16 | 32 | 64);
    let vector = |element, lanes| Some(context.vector_type(element, u32::try_from(lanes).ok()?));
    if is_native && (width == 64 || (lanes.is_power_of_two() && width * lanes >= 64)) {
        vector(Type::DOUBLE, width * lanes / 64)
    } else if is_native && fills_register(width * lanes.next_power_of_two()) {
        vector(element, lanes.next_power_of_two())
    } else if element.is_int() && lanes > 1 {
        let wider = [8, 16, 32, 64].into_iter().find(|&wider| wider > width && fills_register(wider * lanes))?;
        vector(Type::int(wider as u32), lanes)
    } else {
        None
    }
}

fn finally_passed_as(cpu: Cpu, context: &Context, ty: Type) -> Type {
    let passed = passed_as(cpu, context, ty);
    if passed == ty { ty } else { finally_passed_as(cpu, context, passed) }
}

/// How many words a scalar or a vector takes.
pub fn size_in_words(cpu: Cpu, context: &Context, ty: Type) -> u32 {
    let ty = finally_passed_as(cpu, context, ty);
    match context.element_type(ty, 0) {
        Some(lane) => context.element_count(ty) as u32 * size_in_words(cpu, context, lane),
        None => context.bit_size(ty).div_ceil(32) as u32,
    }
}

/// Whether it goes in NEON's registers of four words.
pub fn takes_quads(cpu: Cpu, context: &Context, ty: Type) -> bool {
    let is_quads = |it: VectorType| it.element == Type::DOUBLE && it.lanes > 1 && it.lanes.is_power_of_two();
    cpu.has_neon && context.as_vector(finally_passed_as(cpu, context, ty)).is_some_and(is_quads)
}

/// The scalars and vectors that a value consists of.
pub fn leaves(context: &Context, ty: Type) -> SmallVec<[Type; 4]> {
    if !context.is_aggregate(ty) {
        return [ty][..].into();
    }
    let fields = (0..context.element_count(ty)).filter_map(|index| context.element_type(ty, index));
    fields.flat_map(|field| leaves(context, field)).collect()
}

/// Whether the variant for floating-point registers keeps it together: a homogeneous aggregate, or an array of
/// integers, which is how a front end writes any other struct.
pub fn is_block(context: &Context, ty: Type, leaves: &[Type]) -> bool {
    let kind = |&leaf: &Type| match context.as_vector(leaf) {
        None if matches!(leaf, Type::FLOAT | Type::DOUBLE) => Some((false, context.bit_size(leaf))),
        Some(vector) if !vector.element.is_pointer() && matches!(context.bit_size(leaf), 64 | 128) => {
            Some((true, context.bit_size(leaf)))
        }
        _ => None,
    };
    let first = leaves.first().and_then(kind);
    let is_homogeneous = first.is_some() && leaves.len() <= MAX_MEMBERS && leaves.iter().all(|it| kind(it) == first);
    is_homogeneous || matches!(context.type_kind(ty), TypeKind::Array { element, .. } if element.is_int())
}
