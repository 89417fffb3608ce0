//! Which other constants and metadata a record refers to. The numbering and the writers have to agree on that.

use bezoar_ir::{
    Constant, ConstantKind, Context, DebugNode, Field, FieldType, FieldValue, Flags, Metadata, MetadataKind, Op, Type,
};

use crate::debug_layout::{DebugLayout, Slot};

/// The bits of the elements, if all are plain numbers of a usual width.
pub fn data(context: &Context, elements: &[Constant]) -> Option<Vec<u64>> {
    let bits = |&element: &Constant| match context.constant_kind(element) {
        _ if !matches!(context.bit_size(context.constant_type(element)), 8 | 16 | 32 | 64) => None,
        ConstantKind::Int(int) => int.to_u64(),
        ConstantKind::Float(bits) => Some(bits as u64),
        _ => None,
    };
    elements.iter().map(bits).collect()
}

/// A splat of anything but a number, in the longer form that bitcode has for it.
fn spelled_out(context: &Context, ty: Type, lane: Constant) -> Vec<Constant> {
    let vector = context.as_vector(ty).expect("a splat is a vector");
    if !vector.scalable {
        return vec![lane; vector.lanes as usize];
    }
    let first = context.expression(
        ty,
        Op::InsertElement,
        Flags::empty(),
        &[context.poison(ty), lane, context.int(Type::I64, 0)],
    );
    vec![first, context.poison(ty), context.zero(context.with_lane_type(ty, Type::I32))]
}

pub fn is_number(context: &Context, constant: Constant) -> bool {
    matches!(context.constant_kind(constant), ConstantKind::Int(_) | ConstantKind::Float(_))
}

/// The constants whose numbers are in the record of `constant`.
pub fn parts(context: &Context, constant: Constant) -> Vec<Constant> {
    let ty = context.constant_type(constant);
    match context.constant_kind(constant) {
        ConstantKind::Aggregate(elements) if context.as_struct(ty).is_some() || data(context, elements).is_none() => {
            elements.to_vec()
        }
        ConstantKind::Splat(lane) if !is_number(context, lane) => spelled_out(context, ty, lane),
        ConstantKind::Expression(expression) => expression.operands.to_vec(),
        ConstantKind::PointerAuthentication(parts) => parts.to_vec(),
        _ => Vec::new(),
    }
}

/// What a plain slot holds. A size or a bound is metadata even where it is a number.
pub fn plain(context: &Context, node: DebugNode<'_>, field: Field) -> FieldValue {
    let index = node.kind().index_of(field).expect("a layout names its node's fields");
    match (node.kind().fields()[index].ty, node.at(index)) {
        (FieldType::Size, FieldValue::Number(0)) => FieldValue::Null,
        (FieldType::Size | FieldType::Bound, FieldValue::Number(number)) => {
            context.metadata.constant(context.int(Type::I64, number as i64)).into()
        }
        (_, value) => value,
    }
}

/// Visits the metadata whose numbers are in a record.
pub fn for_each_entry(context: &Context, kind: MetadataKind<'_>, mut visit: impl FnMut(Metadata)) {
    let node = match kind {
        MetadataKind::Debug(node) => node,
        MetadataKind::Tuple(operands) => return operands.iter().flatten().copied().for_each(visit),
        _ => return,
    };
    for &slot in DebugLayout::of_kind(node.kind()).slots {
        match slot {
            Slot::Plain(field) | Slot::Index(field)
                if let FieldValue::Metadata(metadata) = plain(context, node, field) =>
            {
                visit(metadata)
            }
            Slot::Operands(field) => node.list(field).iter().flatten().copied().for_each(&mut visit),
            _ => {}
        }
    }
}
