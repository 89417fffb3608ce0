//! `globalopt`: variables that are never written become constants, and those that are never read lose their stores.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::usage::{Usages, is_placed};
use crate::ModuleSubject;

pub fn optimise(subject: &mut ModuleSubject<'_>) -> bool {
    let (usages, module) = (Usages::new(subject.module), &mut *subject.module);
    let (mut unread, mut frozen) = (FxHashSet::default(), 0);
    for global in module.context.globals.in_order() {
        let data = &mut module.context.globals[global];
        let is_placed = is_placed(data);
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
