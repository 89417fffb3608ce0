//! `always-inline`: each call that is marked `alwaysinline` is inlined, or reported.
//!
//! It works from the top down, on the callees as they were, and only in functions that stay. So it costs as much as the
//! code that it leaves, however long a chain of such calls is.

use bezoar_ir::*;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::obstacle::Obstacle;
use super::{Inliner, Mode};
use crate::manager::CallGraph;
use crate::utility::{clone, debug, mentions};
use crate::{Changed, ModuleSubject, Remark, Subject};

/// Whether a function exists only to be inlined, and may go once it has been.
pub(super) fn is_template(context: &Context, function: Global) -> bool {
    let attributes = context.function_attributes(context.function(function).attributes);
    attributes.has(AttributeKind::AlwaysInline) && context.globals[function].linkage.is_discardable()
}

/// What has become of a function with required calls.
struct Expansion {
    global: Global,
    function: Function,
    body: Body,
    changed: bool,
    count: u64,
    remarks: Vec<Remark>,
    failures: Vec<(Position, Global, Obstacle)>,
}

pub fn run(subject: &mut ModuleSubject<'_>) -> bool {
    let (module, context) = (&*subject.module, &subject.module.context);
    let definitions = module.definitions();
    let callers: FxHashSet<Global> =
        definitions.par_iter().filter(|(_, body)| has_required_call(module, body)).map(|&(it, _)| it).collect();
    if callers.is_empty() {
        return false;
    }
    let (graph, mut unused) = (CallGraph::new(module), removable_templates(module));
    let mut round: Vec<Global> = definitions.iter().map(|&(it, _)| it).filter(|it| !unused.contains(it)).collect();
    let mut walker = mentions::Walker::new(context);
    for global in context.globals.in_order() {
        walker.in_definition(global, &mut |named| round.extend(unused.take(&named)));
    }
    let mut expansions = Vec::new();
    while !round.is_empty() {
        let (expanded, kept): (Vec<Global>, Vec<Global>) = round.iter().partition(|it| callers.contains(it));
        let new: Vec<Expansion> = expanded.into_par_iter().map(|function| expand(subject, &graph, function)).collect();
        let mut named: Vec<Global> =
            new.par_iter().flat_map_iter(|it| CallGraph::mentions(context, &it.body)).collect();
        named.extend(kept.into_iter().flat_map(|function| graph.mentions_of(function)));
        round = named.into_iter().filter(|function| unused.remove(function)).collect();
        expansions.extend(new);
    }
    let changed = !unused.is_empty() || expansions.iter().any(|expansion| expansion.changed);
    expansions.into_iter().for_each(|expansion| adopt(subject, expansion));
    mentions::remove_globals(subject.module, &Vec::from_iter(unused));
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
fn removable_templates(module: &Module) -> FxHashSet<Global> {
    let (context, mut members) = (&module.context, FxHashMap::<Comdat, u32>::default());
    for comdat in context.globals.in_order().into_iter().filter_map(|global| context.globals[global].comdat) {
        *members.entry(comdat).or_default() += 1;
    }
    let is_alone = |function: Global| context.globals[function].comdat.is_none_or(|comdat| members[&comdat] == 1);
    module.definitions().into_iter().map(|(it, _)| it).filter(|&it| is_template(context, it) && is_alone(it)).collect()
}

fn expand(outer: &ModuleSubject<'_>, graph: &CallGraph, global: Global) -> Expansion {
    let (context, bodies) = (&outer.module.context, &outer.module.bodies);
    let mut body = bodies[global].clone().expect("the function is defined");
    let mut subject = Subject::new(context, global, &mut body, outer.target);
    subject.callees = Some(graph.callees(bodies));
    subject.remarks = outer.remarks.as_ref().map(|_| Vec::new());
    let mut inliner = Inliner::new(&mut subject, Mode::Required);
    let changed = inliner.run() != Changed::Nothing;
    let failures = inliner.failures;
    let Subject { function, counters, remarks, .. } = subject;
    let failures = failures.into_iter().rev().map(|(call, callee, why)| (body[call].position, callee, why)).collect();
    debug::repair_records(context, &mut body);
    clone::compact(&mut body);
    let count = counters.0.iter().map(|counter| counter.1).sum();
    Expansion { global, function, body, changed, count, remarks: remarks.unwrap_or_default(), failures }
}

fn adopt(subject: &mut ModuleSubject<'_>, expansion: Expansion) {
    for (position, callee, obstacle) in expansion.failures {
        report(subject, position, expansion.global, callee, obstacle);
    }
    subject.counters.add("calls inlined", expansion.count as usize);
    if let Some(remarks) = &mut subject.remarks {
        remarks.extend(expansion.remarks);
    }
    subject.module.context.globals[expansion.global].kind = GlobalKind::Function(expansion.function);
    subject.module.bodies[expansion.global] = Some(expansion.body);
}

fn report(subject: &mut ModuleSubject<'_>, position: Position, caller: Global, callee: Global, obstacle: Obstacle) {
    if matches!(obstacle, Obstacle::NoDefinition | Obstacle::Coroutine) {
        return; // there is no body to inline, or not yet
    }
    let context = &subject.module.context;
    let (data, attributes) = (&context.globals[callee], context.function(callee).attributes);
    let [name, caller] = [callee, caller].map(|global| context.globals[global].display_name());
    let message = Error::new(position, format!("{name} is `alwaysinline`, but stays a call in {caller}: {obstacle}"));
    // No compiler can inline a recursion to its end, and C's `flatten` marks every call whatever its callee does.
    let is_excused = matches!(obstacle, Obstacle::Recursive | Obstacle::OtherType)
        || !context.function_attributes(attributes).has(AttributeKind::AlwaysInline);
    if is_excused && data.linkage != Linkage::AvailableExternally {
        context.warn(message);
    } else {
        subject.errors.push(message.with_help("take the attribute away, or what stands in its way"));
    }
}
