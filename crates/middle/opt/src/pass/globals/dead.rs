//! `globaldce`: removes unreachable globals by mark and sweep. The roots are the definitions that other modules may
//! use.

use bezoar_ir::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::analysis::ReferenceWalker;
use crate::context::ModulePassContext;
use crate::utility::globals;

pub fn remove_dead(pass: &mut ModulePassContext<'_>) -> bool {
    let (context, globals) = (&pass.module.context, pass.module.context.globals.in_order());
    let named_by = |(function, body)| {
        let mut named = Vec::new();
        ReferenceWalker::new(context).in_body(body, &mut |global| named.push(global));
        (function, named)
    };
    let mut in_bodies: FxHashMap<Global, Vec<Global>> =
        pass.module.definitions().into_par_iter().map(named_by).collect();
    let mut groups = FxHashMap::<Comdat, Vec<Global>>::default();
    for &global in &globals {
        if let Some(comdat) = context.globals[global].comdat {
            groups.entry(comdat).or_default().push(global);
        }
    }
    let is_root = |data: &GlobalData| !data.is_declaration() && !data.linkage.is_discardable();
    let mut pending: Vec<Global> =
        globals.iter().copied().filter(|&global| is_root(&context.globals[global])).collect();
    let mut is_live = SideTable::<Global, bool>::default();
    let mut walker = ReferenceWalker::new(context);
    while let Some(global) = pending.pop() {
        if is_live[global] {
            continue;
        }
        is_live[global] = true;
        pending.extend(in_bodies.remove(&global).unwrap_or_default());
        if let Some(comdat) = context.globals[global].comdat {
            pending.extend(groups.remove(&comdat).unwrap_or_default());
        }
        walker.in_definition(global, &mut |named| pending.push(named));
    }
    let dead: Vec<Global> = globals.into_iter().filter(|&global| !is_live[global]).collect();
    globals::remove_globals(pass.module, &dead);
    pass.counters.add("globals removed", dead.len());
    !dead.is_empty()
}
