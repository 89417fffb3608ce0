//! The semantics of the instructions that touch no memory, mapped over vectors and aggregates.

use bezoar_ir::{BinaryOp, CastOp, Context, Flags, Int, Op, Type, TypeKind};

use crate::float::{self, Float};
use crate::{Bits, Domain, FloatOp, Lane, Lanes, PoisonReason, integer};

/// A value: its type, and its scalars in order. A pointer is its address, unless it is only being moved about.
pub struct Operand<'a, D: Domain> {
    pub ty: Type,
    pub lanes: &'a [Lane<D>],
}

impl<D: Domain> Operand<'_, D> {
    /// A lane of a vector. A scalar stands in all lanes.
    pub fn lane(&self, index: usize) -> &Lane<D> {
        &self.lanes[if self.lanes.len() == 1 { 0 } else { index }]
    }
}

/// How many scalars a value of this type has.
pub fn lane_count(context: &Context, ty: Type) -> u64 {
    match context.type_kind(ty) {
        TypeKind::Void => 0,
        TypeKind::Vector(vector) => vector.lanes.into(),
        TypeKind::Array { element, length } => lane_count(context, element).saturating_mul(length),
        TypeKind::Struct(structure) => {
            structure.fields().iter().fold(0, |count, &field| count.saturating_add(lane_count(context, field)))
        }
        _ => 1,
    }
}

/// The lanes of an aggregate that the `indices` of an `extractvalue` or `insertvalue` name.
pub fn member_lanes(context: &Context, mut ty: Type, indices: impl Iterator<Item = u64>) -> std::ops::Range<usize> {
    let mut start = 0;
    for index in indices {
        let member = context.element_type(ty, index).expect("a verified index");
        start += match context.as_struct(ty) {
            Some(structure) => structure.fields()[..index as usize].iter().map(|&ty| lane_count(context, ty)).sum(),
            None => index * lane_count(context, member),
        };
        ty = member;
    }
    start as usize..(start + lane_count(context, ty)) as usize
}

/// The result, of type `ty`, of a verified instruction without scalable vectors. A phi is given only the operand that
/// it takes. `None` for an instruction that touches memory or control, for `getelementptr` ([`crate::address`]), and
/// for `extractvalue` and `insertvalue` ([`member_lanes`]).
pub fn operation<D: Domain>(
    domain: &D,
    context: &Context,
    op: Op,
    flags: Flags,
    ty: Type,
    operands: &[Operand<'_, D>],
) -> Option<Lanes<D>> {
    let first = operands.first()?;
    let kind = context.lane_type(first.ty).float_kind();
    let each = |lane: &dyn Fn(usize) -> Lane<D>| (0..operands[operands.len() - 1].lanes.len()).map(lane).collect();
    let pair = |index| [first.lane(index), operands[1].lane(index)];
    Some(match (op, kind) {
        (Op::Binary(op), None) => {
            each(&|index| integer::binary(domain, op, flags, first.lane(index), operands[1].lane(index)))
        }
        (Op::Binary(op), Some(kind)) => {
            each(&|index| float::arithmetic(domain, float_op(op), kind, flags, pair(index)))
        }
        (Op::FNeg, Some(kind)) => each(&|index| {
            float::bitwise(domain, (kind, kind), flags, [first.lane(index)], |[bits]| Float { kind, bits }.negated())
        }),
        (Op::ICmp(predicate), _) => {
            each(&|index| integer::compare(domain, predicate, flags, first.lane(index), operands[1].lane(index)))
        }
        (Op::FCmp(predicate), Some(kind)) => each(&|index| float::compare(domain, predicate, kind, flags, pair(index))),
        (Op::Cast(CastOp::BitCast), _) => {
            repack(domain, first.lanes, lane_count(context, ty) as usize, context.data_layout().big_endian)
        }
        (Op::Cast(op), _) => {
            let types = [first.ty, ty].map(|ty| context.lane_type(ty));
            each(&|index| cast(domain, context, op, flags, types, first.lane(index)))
        }
        (Op::Select, _) => each(&|index| {
            let chosen = first.lane(index).select(domain, operands[1].lane(index), operands[2].lane(index));
            passed_on(domain, context, flags, ty, chosen)
        }),
        (Op::Phi, _) => each(&|index| passed_on(domain, context, flags, ty, first.lanes[index].clone())),
        (Op::Freeze, _) => each(&|index| first.lanes[index].freeze(domain)),
        (Op::ExtractElement, _) => [extract_lane(domain, first.lanes, &operands[1].lanes[0])].into(),
        (Op::InsertElement, _) => insert_lane(domain, first.lanes, &operands[1].lanes[0], &operands[2].lanes[0]),
        (Op::ShuffleVector, _) => {
            let both: Vec<_> = first.lanes.iter().chain(operands[1].lanes).cloned().collect();
            each(&|index| extract_lane(domain, &both, &operands[2].lanes[index]))
        }
        _ => return None,
    })
}

fn float_op(op: BinaryOp) -> FloatOp {
    match op {
        BinaryOp::FAdd => FloatOp::Add,
        BinaryOp::FSub => FloatOp::Sub,
        BinaryOp::FMul => FloatOp::Mul,
        BinaryOp::FDiv => FloatOp::Div,
        _ => FloatOp::Rem,
    }
}

/// A lane of the result of a `select`, `phi` or call of type `ty`, under its fast-math flags.
pub fn passed_on<D: Domain>(domain: &D, context: &Context, flags: Flags, mut ty: Type, lane: Lane<D>) -> Lane<D> {
    if flags.is_empty() {
        return lane;
    }
    while let Some(element) = context.element_type(ty, 0) {
        ty = element;
    }
    match ty.float_kind() {
        Some(kind) => float::under_flags(domain, kind, flags, lane),
        None => lane,
    }
}

fn cast<D: Domain>(
    domain: &D,
    context: &Context,
    op: CastOp,
    flags: Flags,
    [from, to]: [Type; 2],
    operand: &Lane<D>,
) -> Lane<D> {
    let width = context.bit_size(to) as u32;
    match (from.float_kind(), to.float_kind()) {
        (Some(from), Some(to)) => float::arithmetic(domain, FloatOp::Convert(to), from, flags, [operand]),
        (Some(from), None) => float::to_int(domain, from, operand, width, op == CastOp::FpToSi),
        (None, Some(to)) => float::from_int(domain, op, flags, operand, to),
        (None, None) => integer::cast(domain, op, flags, operand, width),
    }
}

/// The same bits as `count` lanes. A new lane is poison if any of its bits was.
pub fn repack<D: Domain>(domain: &D, lanes: &[Lane<D>], count: usize, big_endian: bool) -> Lanes<D> {
    let old_width = lanes[0].bits.width() as usize;
    let width = old_width * lanes.len() / count;
    let piece = |start: usize, end: usize, old: usize| {
        let (from, to) = (start.max(old * old_width) - old * old_width, (end - old * old_width).min(old_width));
        let low = if big_endian { old_width - to } else { from };
        Lane::<D> { bits: lanes[old].bits.extract(low as u32, (to - from) as u32), poison: lanes[old].poison.clone() }
    };
    let join = |earlier: Lane<D>, later: Lane<D>| {
        let bits = if big_endian { earlier.bits.concat(&later.bits) } else { later.bits.concat(&earlier.bits) };
        Lane::from_operands(domain, bits, &[&earlier, &later])
    };
    let lane = |start: usize| {
        let pieces =
            (start / old_width..(start + width).div_ceil(old_width)).map(|old| piece(start, start + width, old));
        pieces.reduce(join).expect("a lane has bits")
    };
    (0..count).map(|index| lane(index * width)).collect()
}

fn names_lane<B: Bits>(index: &B, lane: usize) -> B {
    let fits = usize::BITS - lane.leading_zeros() <= index.width();
    if fits { index.equals(&index.constant(Int::new(index.width(), lane as u128))) } else { index.truth(false) }
}

/// `lane`, which is poison if `index` is, or names none of `count` lanes.
fn indexed<D: Domain>(domain: &D, lane: Lane<D>, index: &Lane<D>, count: usize) -> Lane<D> {
    let checked = index.clone().poison_if(domain, &index.bits.at_least(count as u64), PoisonReason::LaneOutOfRange);
    Lane { poison: domain.either(&checked.poison, &lane.poison), bits: lane.bits }
}

fn extract_lane<D: Domain>(domain: &D, lanes: &[Lane<D>], index: &Lane<D>) -> Lane<D> {
    let pick = |others: Lane<D>, (number, lane)| {
        Lane::clean(domain, names_lane(&index.bits, number)).select(domain, lane, &others)
    };
    indexed(domain, lanes.iter().enumerate().skip(1).fold(lanes[0].clone(), pick), index, lanes.len())
}

fn insert_lane<D: Domain>(domain: &D, lanes: &[Lane<D>], new: &Lane<D>, index: &Lane<D>) -> Lanes<D> {
    let replace = |(number, old)| Lane::clean(domain, names_lane(&index.bits, number)).select(domain, new, old);
    lanes.iter().enumerate().map(|lane| indexed(domain, replace(lane), index, lanes.len())).collect()
}
