//! Passes on a module's globals.

mod library;
pub mod usage;

use bezoar_ir::*;
pub use library::infer_attributes;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::usage::Usages;
use crate::ModuleSubject;
use crate::utility::mentions::{self, Walker};

/// `globalopt`: variables that are never written become constants, and those that are never read lose their stores.
pub fn optimise(subject: &mut ModuleSubject<'_>) -> bool {
    let (usages, module) = (Usages::new(subject.module), &mut *subject.module);
    let (mut unread, mut frozen) = (FxHashSet::default(), 0);
    for global in module.context.globals.in_order() {
        let data = &mut module.context.globals[global];
        let is_placed = data.section.is_some();
        let Some(variable) = data
            .as_variable_mut()
            .filter(|variable| !variable.constant && !variable.externally_initialised && !is_placed)
        else {
            continue;
        };
        if usages.is_never_written(global) {
            variable.constant = true;
            frozen += 1;
        } else if usages.is_never_read(global) {
            unread.insert(Value::from(global));
        }
    }
    let changes = module.map_bodies(|context, _, body| {
        let mut changes = 0;
        for inst in body.all_insts().collect::<Vec<_>>() {
            match (body.op(inst), body.operands(inst)) {
                (Op::Store(_), [_, pointer]) if unread.contains(pointer) => body.remove_inst(inst),
                (Op::Call(..) | Op::Invoke(_), &[callee, ..])
                    if let Some(function) = aliased_function(context, callee) =>
                {
                    body.operands_mut(inst)[0] = function.into()
                }
                _ => continue,
            }
            changes += 1;
        }
        changes
    });
    subject.counters.add("variables made constant", frozen);
    frozen + changes.iter().sum::<usize>() > 0
}

/// The function that `callee` is another name for, whatever the linker does.
fn aliased_function(context: &Context, callee: Value) -> Option<Global> {
    let is_final = |data: &&GlobalData| !data.linkage.is_interposable() && data.is_dso_local();
    let GlobalKind::Alias(aliasee) = Some(&context.globals[callee.as_global()?]).filter(is_final)?.kind else {
        return None;
    };
    aliasee
        .as_global()
        .filter(|&global| is_final(&&context.globals[global]) && context.globals[global].as_function().is_some())
}

/// `globaldce`: removes what neither another module nor anything that stays can name.
pub fn remove_dead(subject: &mut ModuleSubject<'_>) -> bool {
    let (context, globals) = (&subject.module.context, subject.module.context.globals.in_order());
    let named_by = |(function, body)| {
        let mut named = Vec::new();
        Walker::new(context).in_body(body, &mut |global| named.push(global));
        (function, named)
    };
    let mut in_bodies: FxHashMap<Global, Vec<Global>> =
        subject.module.definitions().into_par_iter().map(named_by).collect();
    let mut groups = FxHashMap::<Comdat, Vec<Global>>::default();
    globals.iter().for_each(|&global| {
        context.globals[global].comdat.into_iter().for_each(|comdat| groups.entry(comdat).or_default().push(global))
    });
    let is_root = |data: &GlobalData| !data.is_declaration() && !data.linkage.is_discardable();
    let mut pending: Vec<Global> =
        globals.iter().copied().filter(|&global| is_root(&context.globals[global])).collect();
    let (mut is_live, mut walker) = (SideTable::<Global, bool>::default(), Walker::new(context));
    while let Some(global) = pending.pop() {
        if !std::mem::replace(&mut is_live[global], true) {
            pending.extend(
                in_bodies
                    .remove(&global)
                    .into_iter()
                    .chain(context.globals[global].comdat.and_then(|comdat| groups.remove(&comdat)))
                    .flatten(),
            );
            walker.in_definition(global, &mut |named| pending.push(named));
        }
    }
    let dead: Vec<Global> = globals.into_iter().filter(|&global| !is_live[global]).collect();
    mentions::remove_globals(subject.module, &dead);
    subject.counters.add("globals removed", dead.len());
    !dead.is_empty()
}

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
