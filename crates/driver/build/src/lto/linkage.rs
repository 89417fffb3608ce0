//! Changes who can see a global.

use bezoar_ir::{Comdat, Context, Global, GlobalData, GlobalKind, Linkage, Visibility};

use crate::inputs::Unit;

/// An alias is in the comdat of what it names.
pub fn comdat_of(context: &Context, global: Global) -> Option<Comdat> {
    match context.globals[global].kind {
        GlobalKind::Alias(target) => comdat_of(context, target.as_global()?),
        _ => context.globals[global].comdat,
    }
}

/// Gives the global at `index` in `unit` a name that nothing else in the link has. Demanglers know the suffix.
pub fn make_unique(context: &mut Context, global: Global, unit: &Unit, index: u32) {
    let suffix = format!(".llvm.{}", unit.hash.and(&index).short());
    // Other names may be empty, or look like an assembler's own labels.
    let stem = match context.globals[global].name() {
        name @ [b'_' | b'a'..=b'z' | b'A'..=b'Z', ..] => name,
        _ => b"anon",
    };
    context.globals.rename(global, &[stem, suffix.as_bytes()].concat());
}

pub fn internalise(data: &mut GlobalData) {
    if !data.linkage.is_local() {
        data.linkage = Linkage::Internal;
    }
    (data.visibility, data.dll_storage, data.comdat) = (Visibility::Default, None, None);
}

/// Keeps a `linkonce` definition from being dropped.
pub fn retain(data: &mut GlobalData) {
    data.linkage = match data.linkage {
        Linkage::LinkOnce => Linkage::Weak,
        Linkage::LinkOnceOdr => Linkage::WeakOdr,
        other => other,
    };
}

/// Lets the other objects of the link refer to a local global, and nobody else.
pub fn promote(context: &mut Context, global: Global, unit: &Unit, index: u32) {
    make_unique(context, global, unit, index);
    let data = &mut context.globals[global];
    (data.linkage, data.visibility) = (Linkage::External, Visibility::Hidden);
}
