//! A module: the shared context, and a body for each defined function.

use rayon::prelude::*;

use crate::{Body, Context, Global, Id, SideTable};

#[derive(Default)]
pub struct Module {
    pub context: Context,
    pub bodies: SideTable<Global, Option<Body>>,
}

impl Module {
    /// Makes `function` a definition.
    pub fn define(&mut self, function: Global, body: Body) {
        self.context.globals[function].as_function_mut().expect("only a function has a body").defined = true;
        self.bodies[function] = Some(body);
    }

    /// The defined functions, in order.
    pub fn definitions(&self) -> Vec<(Global, &Body)> {
        let globals = self.context.globals.in_order().into_iter();
        globals.filter_map(|function| Some((function, self.bodies[function].as_ref()?))).collect()
    }

    /// Works on all bodies in parallel. The results come in the module's order.
    pub fn map_bodies<R: Send>(&mut self, work: impl Fn(&Context, Global, &mut Body) -> R + Sync) -> Vec<R> {
        let mut bodies: Vec<Option<&mut Body>> = self.bodies.values_mut().iter_mut().map(Option::as_mut).collect();
        let functions = self.context.globals.in_order().into_iter();
        let jobs: Vec<_> =
            functions.filter_map(|global| Some((global, bodies.get_mut(global.index())?.take()?))).collect();
        jobs.into_par_iter().map(|(function, body)| work(&self.context, function, body)).collect()
    }

    /// Makes equal nodes one node, everywhere in the module. To be called once all reserved ids are defined.
    pub fn unique_metadata(&mut self) {
        let table = &mut self.context.metadata;
        let Some(survivors) = table.merge_equal_nodes() else { return };
        table.named.iter_mut().flat_map(|named| &mut named.operands).for_each(|node| *node = survivors[*node]);
        for global in self.context.globals.in_order() {
            let attachments = &mut self.context.globals[global].attachments;
            attachments.iter_mut().for_each(|attachment| attachment.node = survivors[attachment.node]);
        }
        let bodies = self.bodies.values_mut().par_iter_mut().flatten();
        bodies.for_each(|body: &mut Body| body.map_metadata(|node| survivors[node]));
    }
}
