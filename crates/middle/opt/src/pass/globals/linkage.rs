//! Passes that change what other modules see of this one.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use crate::analysis::ReferenceWalker;
use crate::context::ModulePassContext;

/// `elim-avail-extern`: drops the `available_externally` definitions, which were only there to be inlined.
pub fn drop_available(pass: &mut ModulePassContext<'_>) -> bool {
    let Module { context, bodies } = &mut *pass.module;
    let available: Vec<Global> = context
        .globals
        .in_order()
        .into_iter()
        .filter(|&global| context.globals[global].linkage == Linkage::AvailableExternally)
        .collect();
    for &global in &available {
        let data = &mut context.globals[global];
        match &mut data.kind {
            GlobalKind::Function(function) => {
                (function.defined, function.personality, bodies[global]) = (false, None, None)
            }
            GlobalKind::Variable(variable) => variable.initialiser = None,
            _ => continue,
        }
        (data.linkage, data.comdat, data.attachments) = (Linkage::External, None, Vec::new());
    }
    !available.is_empty()
}

/// `internalize`: hides every definition but those that `preserve-gv=` names, and those that the module marks as used.
pub fn internalise(pass: &mut ModulePassContext<'_>) -> bool {
    let context = &mut pass.module.context;
    let mut kept: FxHashSet<Global> =
        pass.options.values("preserve-gv").filter_map(|name| context.globals.find(name.as_bytes())).collect();
    let mut walker = ReferenceWalker::new(context);
    if let Some(list) = context.globals.find(b"llvm.used") {
        walker.in_definition(list, &mut |global| _ = kept.insert(global));
    }
    let shared: FxHashSet<Comdat> = kept.iter().filter_map(|&global| context.globals[global].comdat).collect();
    let mut count = 0;
    for global in context.globals.in_order().into_iter().filter(|global| !kept.contains(global)) {
        let data = &mut context.globals[global];
        if data.is_declaration() || data.linkage == Linkage::AvailableExternally {
            continue; // defined in another module
        }
        if data.dll_storage.is_some() || data.name().starts_with(b"llvm.") {
            continue; // the linker or the code generator looks for it
        }
        if data.comdat.is_some_and(|comdat| shared.contains(&comdat)) {
            continue; // a comdat stays visible as a whole
        }
        count += usize::from(!data.linkage.is_local() || data.comdat.is_some());
        if !data.linkage.is_local() {
            data.linkage = Linkage::Internal;
        }
        data.visibility = Visibility::Default;
        data.comdat = None;
    }
    pass.counters.add("globals hidden", count);
    count > 0
}
