//! `always-inline`: inlines each call that is marked `alwaysinline`, or reports why it cannot.
//!
//! Unlike `inline`, it works from the top down, copies the callees as they were, and skips the functions that will be
//! deleted. Its cost is therefore that of the code which it leaves, however long a chain of such calls is.

use bezoar_ir::*;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::obstacle::Obstacle;
use super::{Inliner, Mode, is_inline_only};
use crate::analysis::ReferenceWalker;
use crate::call_graph::CallGraph;
use crate::context::{ModulePassContext, PassContext};
use crate::remarks::Remark;
use crate::utility::{debug, globals};

/// What has become of a function with required calls.
struct Expansion {
    global: Global,
    properties: Function,
    body: Body,
    changed: bool,
    count: u64,
    remarks: Vec<Remark>,
    failures: Vec<(Position, Global, Obstacle)>,
}

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let (module, context) = (&*pass.module, &pass.module.context);
    let definitions = module.definitions();
    let callers: FxHashSet<Global> =
        definitions.par_iter().filter(|(_, body)| has_required_call(module, body)).map(|&(it, _)| it).collect();
    if callers.is_empty() {
        return false;
    }
    let graph = CallGraph::new(module);
    let mut unused = removable_functions(module);
    let mut round: Vec<Global> = definitions.iter().map(|&(it, _)| it).filter(|it| !unused.contains(it)).collect();
    let mut walker = ReferenceWalker::new(context);
    for global in context.globals.in_order() {
        walker.in_definition(global, &mut |named| round.extend(unused.take(&named)));
    }
    let mut expansions = Vec::new();
    while !round.is_empty() {
        let (expanded, kept): (Vec<Global>, Vec<Global>) = round.iter().partition(|it| callers.contains(it));
        let guarded =
            |function| Stage::on_function("always-inline", context, function).guard(|| expand(pass, &graph, function));
        let results: Vec<_> = expanded.into_par_iter().map(guarded).collect();
        let new: Vec<Expansion> = match results.into_iter().collect() {
            Ok(new) => new,
            Err(error) => {
                pass.errors.push(error);
                return false;
            }
        };
        let mut named: Vec<Global> =
            new.par_iter().flat_map_iter(|it| CallGraph::references(context, &it.body)).collect();
        named.extend(kept.into_iter().flat_map(|function| graph.references_of(function)));
        round = named.iter().filter_map(|function| unused.take(function)).collect();
        expansions.extend(new);
    }
    let changed = !unused.is_empty() || expansions.iter().any(|expansion| expansion.changed);
    expansions.into_iter().for_each(|expansion| commit(pass, expansion));
    globals::remove_globals(pass.module, &Vec::from_iter(unused));
    changed
}

fn has_required_call(module: &Module, body: &Body) -> bool {
    let mut calls = body.all_insts().filter_map(|inst| body.as_call(&module.context, inst));
    calls.any(|call| {
        call.callee.as_global().is_some_and(|callee| module.bodies[callee].is_some())
            && super::is_required(&module.context, &call)
    })
}

/// One that shares its comdat stays or goes with the others, which is for `globaldce` to decide.
fn removable_functions(module: &Module) -> FxHashSet<Global> {
    let (context, mut members) = (&module.context, FxHashMap::<Comdat, u32>::default());
    for comdat in context.globals.in_order().into_iter().filter_map(|global| context.globals[global].comdat) {
        *members.entry(comdat).or_default() += 1;
    }
    let is_alone = |function: Global| context.globals[function].comdat.is_none_or(|comdat| members[&comdat] == 1);
    module
        .definitions()
        .into_iter()
        .map(|(it, _)| it)
        .filter(|&it| is_inline_only(context, it) && is_alone(it))
        .collect()
}

fn expand(outer: &ModulePassContext<'_>, graph: &CallGraph, global: Global) -> Expansion {
    let (context, bodies) = (&outer.module.context, &outer.module.bodies);
    let mut body = bodies[global].clone().expect("the function is defined");
    let mut pass = PassContext::new(context, global, &mut body, outer.target);
    pass.callees = Some(graph.callees(bodies));
    pass.remarks.are_wanted = outer.remarks.are_wanted;
    let mut inliner = Inliner::new(&mut pass, Mode::Required);
    let changed = inliner.run();
    let failures = inliner.failures;
    let PassContext { properties, counters, remarks, .. } = pass;
    let failures = failures.into_iter().rev().map(|(call, callee, why)| (body[call].position, callee, why)).collect();
    debug::repair_records(context, &mut body);
    let count = counters.0.iter().map(|counter| counter.1).sum();
    Expansion { global, properties, body, changed, count, remarks: remarks.list, failures }
}

fn commit(pass: &mut ModulePassContext<'_>, expansion: Expansion) {
    for (position, callee, obstacle) in expansion.failures {
        report(pass, position, expansion.global, callee, obstacle);
    }
    pass.counters.add("calls inlined", expansion.count as usize);
    pass.remarks.list.extend(expansion.remarks);
    pass.module.context.globals[expansion.global].kind = GlobalKind::Function(expansion.properties);
    pass.module.bodies[expansion.global] = Some(expansion.body);
}

fn report(pass: &mut ModulePassContext<'_>, position: Position, caller: Global, callee: Global, obstacle: Obstacle) {
    if matches!(obstacle, Obstacle::NoDefinition | Obstacle::Coroutine) {
        return; // there is no body to inline, or not yet
    }
    let context = &pass.module.context;
    let (data, attributes) = (&context.globals[callee], context.function(callee).attributes);
    let [name, caller] = [callee, caller].map(|global| context.globals[global].display_name());
    let message = Error::new(position, format!("{name} is `alwaysinline`, but stays a call in {caller}: {obstacle}"));
    // No compiler can inline a recursion to its end, and C's `flatten` marks every call whatever its callee does.
    let is_excused = matches!(obstacle, Obstacle::Recursive | Obstacle::OtherType)
        || serves_runtime(obstacle)
        || !context.function_attributes(attributes).has(AttributeKind::AlwaysInline);
    if is_excused && data.linkage != Linkage::AvailableExternally {
        context.warn(message);
    } else {
        pass.errors.push(
            message.with_kind(ErrorKind::Unsupported).with_help("take the attribute away, or what stands in its way"),
        );
    }
}

/// Whether the call stays for the sake of a managed runtime, which handles two frames as well as one.
fn serves_runtime(obstacle: Obstacle) -> bool {
    use Intrinsic::{ExperimentalDeoptimize, ExperimentalGuard, Gcroot};
    matches!(obstacle, Obstacle::DeoptState | Obstacle::TokenPad)
        || matches!(obstacle, Obstacle::NeedsOwnFrame(Gcroot | ExperimentalDeoptimize | ExperimentalGuard))
}
