//! Passes that change what other modules see of this one.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use crate::ModuleSubject;
use crate::utility::mentions::Walker;

/// `elim-avail-extern`: drops the definitions that were only lent for inlining.
pub fn drop_available(subject: &mut ModuleSubject<'_>) -> bool {
    let Module { context, bodies } = &mut *subject.module;
    let lent: Vec<Global> = context
        .globals
        .in_order()
        .into_iter()
        .filter(|&global| context.globals[global].linkage == Linkage::AvailableExternally)
        .collect();
    for &global in &lent {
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
    !lent.is_empty()
}

/// `internalize`: hides every definition but those that `preserve-gv=` names, and those that the module marks as used.
pub fn internalise(subject: &mut ModuleSubject<'_>) -> bool {
    let context = &mut subject.module.context;
    let mut kept: FxHashSet<Global> =
        subject.options.values("preserve-gv").filter_map(|name| context.globals.find(name.as_bytes())).collect();
    let mut walker = Walker::new(context);
    context
        .globals
        .find(b"llvm.used")
        .into_iter()
        .for_each(|list| walker.in_definition(list, &mut |global| _ = kept.insert(global)));
    let shared: FxHashSet<Comdat> = kept.iter().filter_map(|&global| context.globals[global].comdat).collect();
    let mut count = 0;
    for global in context.globals.in_order().into_iter().filter(|global| !kept.contains(global)) {
        let data = &mut context.globals[global];
        let is_foreign =
            data.is_declaration() || data.linkage == Linkage::AvailableExternally || data.dll_storage.is_some();
        if !is_foreign
            && !data.name().starts_with(b"llvm.")
            && !data.comdat.is_some_and(|comdat| shared.contains(&comdat))
        {
            count += usize::from(!data.linkage.is_local() || data.comdat.is_some());
            (data.linkage, data.visibility, data.comdat) =
                (if data.linkage.is_local() { data.linkage } else { Linkage::Internal }, Visibility::Default, None);
        }
    }
    subject.counters.add("globals hidden", count);
    count > 0
}
