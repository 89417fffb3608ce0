//! Dereferenceability: whether a load may be speculated.

use bezoar_ir::{Align, AttributeKind, Linkage, Op, Type, Value, ValueKind};

use super::FunctionRef;

/// How many bytes are there to be read at `object` for as long as the function runs, and how it is aligned.
pub fn dereferenceable_bytes(function: FunctionRef<'_>, object: Value) -> Option<(u64, Align)> {
    let context = function.context;
    match object.kind() {
        ValueKind::Inst(inst) => {
            let Op::Alloca { allocated, align, .. } = function.body.op(inst) else { return None };
            Some((context.alloc_size(allocated).checked_mul(context.as_u64(function.body.operands(inst)[0])?)?, align))
        }
        ValueKind::Parameter(index) => {
            let attributes = function.parameter_attributes(index);
            let whole =
                [AttributeKind::ByVal, AttributeKind::StructRet].into_iter().find_map(|kind| attributes.ty(kind));
            let size = whole.map(|ty| context.store_size(ty)).max(attributes.number(AttributeKind::Dereferenceable))?;
            Some((size, attributes.align().unwrap_or(Align::ONE)))
        }
        _ => {
            let data = &context.globals[object.as_global()?];
            if data.as_variable().is_none() || data.is_declaration() || data.linkage == Linkage::ExternWeak {
                return None;
            }
            Some((context.store_size(data.ty), data.align.unwrap_or_else(|| context.abi_align(data.ty))))
        }
    }
}

/// Whether a load of this type does no harm where the program has none, provided that the memory is there.
pub fn may_speculate_loads(function: FunctionRef<'_>, ty: Type) -> bool {
    // A sanitiser would report the load, though the program never asked for it.
    let sanitisers = [AttributeKind::SanitizeAddress, AttributeKind::SanitizeHwAddress, AttributeKind::SanitizeThread];
    if sanitisers.into_iter().any(|kind| function.attributes().has(kind)) {
        return false;
    }
    // The bytes may be no pointer, and a collector would follow them all the same.
    let space = function.context.lane_type(ty).address_space();
    space.is_none_or(|space| !function.context.data_layout().non_integral_address_spaces.contains(&space))
}

pub fn is_safe_to_load(function: FunctionRef<'_>, pointer: Value, ty: Type, align: Align) -> bool {
    let (object, offset) = function.split_offset(pointer);
    let (Some((size, known)), Ok(offset), Some(wanted)) =
        (dereferenceable_bytes(function, object), u64::try_from(offset), function.fixed_size(ty))
    else {
        return false;
    };
    offset.saturating_add(wanted) <= size && known.at_offset(offset) >= align && may_speculate_loads(function, ty)
}
