//! `globaldce`: removes what neither another module nor anything that stays can name.

use bezoar_ir::*;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ModuleSubject;
use crate::utility::mentions::{self, Walker};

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
