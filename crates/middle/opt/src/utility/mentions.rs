//! Which globals a body, a constant or a definition names; and taking globals out of a module.

use bezoar_ir::{Body, Constant, ConstantKind, Context, Global, GlobalKind, Id, Metadata, Module, Table};
use rustc_hash::FxHashSet;

/// Visits the globals in constants. What a walker has looked into once, it does not look into again.
pub struct Walker<'a> {
    context: &'a Context,
    seen: FxHashSet<Constant>,
}

impl<'a> Walker<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self { context, seen: FxHashSet::default() }
    }

    #[inline]
    pub fn in_constant(&mut self, constant: Constant, visit: &mut impl FnMut(Global)) {
        if let Some(global) = constant.as_global() {
            visit(global);
        } else if constant.table_index().is_some() {
            self.in_parts(constant, visit);
        }
    }

    fn in_parts(&mut self, constant: Constant, visit: &mut impl FnMut(Global)) {
        use ConstantKind::*;
        let kind = self.context.constant_kind(constant);
        let parts: &[Constant] = match &kind {
            &(BlockAddress { function: global, .. } | DsoLocalEquivalent(global) | NoCfi(global)) => {
                return visit(global);
            }
            Aggregate(elements) => elements,
            Expression(expression) => &expression.operands,
            Splat(lane) => std::slice::from_ref(lane),
            PointerAuthentication(parts) => parts,
            _ => return,
        };
        if self.seen.insert(constant) {
            parts.iter().for_each(|&part| self.in_constant(part, visit));
        }
    }

    /// Debug records do not count.
    pub fn in_body(&mut self, body: &Body, visit: &mut impl FnMut(Global)) {
        for inst in body.all_insts() {
            for constant in body.operands(inst).iter().filter_map(|operand| operand.as_constant()) {
                self.in_constant(constant, visit);
            }
        }
    }

    /// Everything about a global but its body.
    pub fn in_definition(&mut self, global: Global, visit: &mut impl FnMut(Global)) {
        let constants = match &self.context.globals[global].kind {
            GlobalKind::Function(function) => [function.personality, function.prefix, function.prologue],
            GlobalKind::Variable(variable) => [variable.initialiser, None, None],
            &(GlobalKind::Alias(target) | GlobalKind::IndirectFunction(target)) => [Some(target), None, None],
        };
        constants.into_iter().flatten().for_each(|constant| self.in_constant(constant, visit));
    }
}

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
        Walker::new(context).in_constant(constant, &mut |global| is_stale |= is_removed[global]);
        is_stale.then(|| context.poison(context.constant_type(constant)))
    };
    module.map_bodies(|context, _, body| {
        let records: Vec<_> =
            body.all_insts().take_while(|_| body.has_records()).flat_map(|it| body.records(it)).collect();
        for record in records {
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
