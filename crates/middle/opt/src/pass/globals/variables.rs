//! `globalopt`: internal variables that are never written become constants, and those that are never read lose their
//! stores. A call through an alias that cannot be interposed becomes a call of the aliasee.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::usage::{Usages, has_section};
use crate::context::ModulePassContext;

pub fn optimise(pass: &mut ModulePassContext<'_>) -> bool {
    let usages = Usages::new(pass.module);
    let module = &mut *pass.module;
    let mut unread = FxHashSet::default();
    let mut frozen = 0;
    for global in module.context.globals.in_order() {
        let data = &mut module.context.globals[global];
        let has_section = has_section(data);
        let Some(variable) = data
            .as_variable_mut()
            .filter(|variable| !variable.constant && !variable.externally_initialised && !has_section)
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
    pass.counters.add("variables made constant", frozen);
    frozen + changes.iter().sum::<usize>() > 0
}

/// The function that `callee` is another name for, whatever the linker does.
fn aliased_function(context: &Context, callee: Value) -> Option<Global> {
    let is_final = |data: &GlobalData| !data.linkage.is_interposable() && data.is_dso_local();
    let alias = &context.globals[callee.as_global()?];
    let GlobalKind::Alias(aliasee) = alias.kind else { return None };
    let function = aliasee.as_global()?;
    let data = &context.globals[function];
    (is_final(alias) && is_final(data) && data.as_function().is_some()).then_some(function)
}
