//! How an intrinsic's name spells a type.

use crate::{Context, FloatKind, Type, TypeKind};

/// Appends the spelling of `ty`. A struct that is known only by a number has none.
pub(super) fn append(context: &Context, ty: Type, name: &mut Vec<u8>) -> Option<()> {
    let append_all = |types: &[Type], name: &mut Vec<u8>| types.iter().try_for_each(|&ty| append(context, ty, name));
    match context.type_kind(ty) {
        TypeKind::Void => name.extend(b"isVoid"),
        TypeKind::Metadata => name.extend(b"Metadata"),
        TypeKind::X86Amx => name.extend(b"x86amx"),
        TypeKind::Label | TypeKind::Token => return None,
        TypeKind::Int(width) => name.extend(format!("i{width}").bytes()),
        TypeKind::Float(FloatKind::BFloat) => name.extend(b"bf16"),
        TypeKind::Float(FloatKind::PpcFp128) => name.extend(b"ppcf128"),
        TypeKind::Float(kind) => name.extend(format!("f{}", kind.width()).bytes()),
        TypeKind::Pointer(space) => name.extend(format!("p{space}").bytes()),
        TypeKind::Array { element, length } => {
            name.extend(format!("a{length}").bytes());
            append(context, element, name)?;
        }
        TypeKind::Vector(vector) => {
            name.extend(format!("{}v{}", if vector.scalable { "nx" } else { "" }, vector.lanes).bytes());
            append(context, vector.element, name)?;
        }
        TypeKind::Struct(structure) => {
            match structure.name.as_deref() {
                Some([]) => return None,
                Some(own) => name.extend(b"s_".iter().chain(own)),
                None => {
                    name.extend(b"sl_");
                    append_all(structure.fields(), name)?;
                }
            }
            name.push(b's');
        }
        TypeKind::Function(function) => {
            name.extend(b"f_");
            append(context, function.result, name)?;
            append_all(&function.parameters, name)?;
            name.extend(if function.variadic { "varargf" } else { "f" }.bytes());
        }
        TypeKind::Target(target) => {
            name.extend(b"t".iter().chain(&target.name));
            for &parameter in &target.types {
                name.push(b'_');
                append(context, parameter, name)?;
            }
            target.integers.iter().for_each(|integer| name.extend(format!("_{integer}").bytes()));
            name.push(b't');
        }
    }
    Some(())
}
