//! `rewrite-statepoints-for-gc`: makes explicit where a collector may move objects, and which pointers it has to
//! update.
//!
//! Each call during which a collector may run becomes a statepoint. That lists the managed pointers which are live
//! across it, each with the *base* pointer of its object, and all later uses take the relocated pointers. The steps
//! are:
//!
//! 1. [`invokes`] gives each edge of an `invoke` a block of its own, where relocations can go.
//! 2. [`recompute`] rebuilds aggregates and cheap derived pointers at their uses, so that they cross no safepoint.
//! 3. [`liveness`] finds the pointers that do, and [`bases`] their bases, which then have to be live as well.
//! 4. [`wrap`] makes the statepoints and the relocations, and [`uses`] restores SSA form.
//! 5. [`promises`] drops the attributes and metadata that hold only while objects stay in place.

mod bases;
mod intrinsics;
mod invokes;
mod liveness;
mod promises;
mod recompute;
mod uses;
mod wrap;

use bezoar_ir::analysis::Flow;
use bezoar_ir::{Body, Context, Global, Inst, Result};

use self::bases::Bases;
use super::safepoints::{is_safepoint, uses_statepoints};
use crate::analysis::{Cfg, FunctionRef};
use crate::context::ModulePassContext;
use crate::utility::edges;

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let results = pass.module.map_bodies(|context, function, body| {
        uses_statepoints(context, function).then(|| rewrite(context, function, body))
    });
    let results: Vec<Result<usize>> = results.into_iter().flatten().collect();
    if results.is_empty() {
        return false;
    }
    for result in results {
        match result {
            Ok(count) => pass.counters.add("statepoints made", count),
            Err(error) => pass.errors.push(error),
        }
    }
    promises::drop_all(pass.module);
    true
}

/// Returns the number of new statepoints.
fn rewrite(context: &Context, global: Global, body: &mut Body) -> Result<usize> {
    edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
    let safepoints: Vec<Inst> =
        body.all_insts().filter(|&inst| is_safepoint(FunctionRef { context, global, body }, inst)).collect();
    invokes::isolate_edges(context, body, &safepoints)?;
    safepoints.iter().try_for_each(|&call| intrinsics::call_runtime(context, body, call))?;
    let flow = Flow::new(body);
    recompute::run(context, body, &flow, &safepoints);

    let mut bases = Bases::new(context);
    intrinsics::answer_queries(context, body, &mut bases)?;
    let is_managed = |ty| context.is_managed(ty);
    let crossings = liveness::compute(context, body, &flow, &safepoints, &is_managed, &[]);
    let mut held = Vec::new();
    for crossing in &crossings {
        for pointer in crossing.values() {
            held.push((crossing.call, bases.of(body, pointer)?));
        }
    }
    let crossings = liveness::compute(context, body, &flow, &safepoints, &is_managed, &held);
    let relocations = wrap::run(context, body, &crossings, &mut bases)?;
    uses::update(context, global, body, &relocations);
    Ok(safepoints.len())
}
