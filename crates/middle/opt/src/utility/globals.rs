//! Removes globals from a module.

use bezoar_ir::{Constant, Context, Global, Id, Metadata, Module, Table};

use crate::analysis::ReferenceWalker;

/// Takes globals out of the module. Only each other, metadata and debug records may still name them.
pub fn remove_globals(module: &mut Module, removed: &[Global]) {
    if removed.is_empty() {
        return;
    }
    let mut is_removed = Table::<Global, bool>::filled(false, module.context.globals.id_count());
    for &global in removed {
        is_removed[global] = true;
        module.bodies[global] = None;
    }
    let mut order = module.context.globals.in_order();
    order.retain(|&global| !is_removed[global]);
    module.context.globals.set_order(order);
    let blank = |context: &Context, constant: Constant| {
        let mut is_stale = false;
        ReferenceWalker::new(context).in_constant(constant, &mut |global| is_stale |= is_removed[global]);
        is_stale.then(|| context.poison(context.constant_type(constant)))
    };
    module.map_bodies(|context, _, body| {
        for record in body.record_ids() {
            for operand in body.record_operands_mut(record) {
                *operand = operand.as_constant().and_then(|it| blank(context, it)).map_or(*operand, Into::into);
            }
        }
    });
    let (context, table) = (&module.context, &module.context.metadata);
    for node in (0..table.id_count()).map(Metadata::new) {
        if let Some(blank) = table.as_constant(node).and_then(|constant| blank(context, constant)) {
            table.replace_constant(node, blank);
        }
    }
}
