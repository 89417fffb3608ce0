//! Whether a load may run where the program would not have run it.

use bezoar_ir::{Align, AttributeKind, Linkage, Op, Type, Value, ValueKind};

use super::View;

/// How many bytes are there to be read at `object` for as long as the function runs, and how it is aligned.
pub fn extent(view: View<'_>, object: Value) -> Option<(u64, Align)> {
    let context = view.context;
    match object.kind() {
        ValueKind::Inst(inst) => {
            let Op::Alloca { allocated, align, .. } = view.body.op(inst) else { return None };
            Some((context.alloc_size(allocated).checked_mul(context.as_u64(view.body.operands(inst)[0])?)?, align))
        }
        ValueKind::Parameter(index) => {
            let attributes = view.parameter_attributes(index);
            let whole =
                [AttributeKind::ByVal, AttributeKind::StructRet].into_iter().find_map(|kind| attributes.ty(kind));
            let size = whole.map(|ty| context.store_size(ty)).max(attributes.number(AttributeKind::Dereferenceable))?;
            Some((size, attributes.align().unwrap_or(Align::ONE)))
        }
        _ => {
            let data =
                Some(&context.globals[object.as_global()?]).filter(|data| data.linkage != Linkage::ExternWeak)?;
            data.as_variable()
                .filter(|_| !data.is_declaration())
                .map(|_| (context.store_size(data.ty), data.align.unwrap_or_else(|| context.abi_align(data.ty))))
        }
    }
}

pub fn is_readable(view: View<'_>, pointer: Value, ty: Type, align: Align) -> bool {
    // A sanitiser would report the load, though the program never asked for it.
    let sanitisers = [AttributeKind::SanitizeAddress, AttributeKind::SanitizeHwAddress, AttributeKind::SanitizeThread];
    if sanitisers.into_iter().any(|kind| view.attributes().has(kind)) {
        return false;
    }
    let (object, offset) = view.split_offset(pointer);
    let (Some((size, known)), Ok(offset), Some(wanted)) =
        (extent(view, object), u64::try_from(offset), view.fixed_size(ty))
    else {
        return false;
    };
    offset.saturating_add(wanted) <= size && known.at_offset(offset) >= align
}
