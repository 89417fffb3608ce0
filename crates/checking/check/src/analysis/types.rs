//! Says which types the checker can model, and flattens them into scalars.

use bezoar_ir::{Context, Type, TypeKind};
use bezoar_semantics::lane_count;

use crate::stop::{Result, unsupported};

/// The most scalars in one value, and the widest integer.
pub const MAX_LANES: u64 = 1 << 10;
const MAX_WIDTH: u32 = 1 << 13;

/// The type of each lane of a value.
pub fn scalar_types(context: &Context, ty: Type) -> Result<Vec<Type>> {
    let layout = |space| context.data_layout().pointer(space);
    let count = lane_count(context, ty);
    match context.type_kind(ty) {
        _ if count == 0 => Ok(Vec::new()),
        _ if count > MAX_LANES => unsupported(format_args!("a value of more than {MAX_LANES} scalars")),
        TypeKind::Metadata => Ok(Vec::new()),
        TypeKind::Int(..=MAX_WIDTH) | TypeKind::Float(_) => Ok(vec![ty]),
        TypeKind::Pointer(0) if layout(0).index_width == layout(0).width => Ok(vec![ty]),
        TypeKind::Array { .. }
        | TypeKind::Struct(_)
        | TypeKind::Vector(bezoar_ir::VectorType { scalable: false, .. }) => {
            let members =
                (0..context.element_count(ty).min(MAX_LANES)).filter_map(|index| context.element_type(ty, index));
            Ok(members.map(|member| scalar_types(context, member)).collect::<Result<Vec<_>>>()?.concat())
        }
        _ => unsupported(format_args!("the type `{}`", context.display_type(ty))),
    }
}

/// The size of a type in memory, unless that is known only at run time.
pub fn fixed_size(context: &Context, ty: Type) -> Result<u64> {
    // If a struct has a scalable field, all its fields are of that type.
    let mut first = ty;
    loop {
        first = match context.type_kind(first) {
            TypeKind::Vector(vector) if vector.scalable => return unsupported("a scalable vector"),
            TypeKind::Target(_) => return unsupported(format_args!("the type `{}`", context.display_type(first))),
            TypeKind::Array { element, .. } => element,
            TypeKind::Struct(structure) if let Some(&field) = structure.fields().first() => field,
            _ => return Ok(context.alloc_size(ty)),
        };
    }
}
