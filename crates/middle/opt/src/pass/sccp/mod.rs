//! Sparse conditional constant propagation, within a function and across a module.
//!
//! `ipsccp` solves all functions side by side, with what the round before has shown of their arguments, their callees'
//! results and the internal variables. Each round is right on its own, so it may stop after any.

mod lattice;
mod solver;

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::lattice::Fact;
use self::solver::{Facts, Solution, parts};
use super::globals::usage::Usages;
use crate::analysis::{View, known};
use crate::utility::cfg::{Cfg, Visit};
use crate::utility::{edges, effects};
use crate::{Changed, ModuleSubject, Subject};

const MAX_ROUNDS: usize = 5;

#[derive(Default)]
struct Summaries {
    arguments: FxHashMap<Global, Vec<Fact>>,
    results: FxHashMap<Global, Facts>,
    variables: FxHashMap<Global, Fact>,
}

/// What one function gives to others.
#[derive(Clone, Default)]
struct Outflow {
    arguments: Vec<(Global, Vec<Fact>)>,
    stores: Vec<(Global, Fact)>,
    result: Option<Facts>,
    /// The globals whose summaries it depends on.
    sources: Vec<Global>,
    changed: bool,
}

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let (cfg, context, global) = (subject.cfg(), subject.context, subject.global);
    let solution = solver::solve(View { context, global, body: subject.body }, &cfg.flow, &Summaries::default());
    Changed::control_flow_if(rewrite(context, global, subject.body, &cfg, &solution))
}

pub fn run_on_module(subject: &mut ModuleSubject<'_>) -> bool {
    let (module, mut changed) = (&mut *subject.module, false);
    let usages = Usages::new(module);
    let functions: Vec<Global> = module.definitions().iter().map(|&(function, _)| function).collect();
    let (mut summaries, mut outflows) = (Summaries::default(), vec![Outflow::default(); functions.len()]);
    let mut stale: FxHashSet<Global> = functions.iter().copied().collect();
    for _ in 0..subject.options.number("rounds").map_or(MAX_ROUNDS, |rounds| rounds.max(0) as usize) {
        let fresh = module.map_bodies(|context, function, body| {
            stale.contains(&function).then(|| solve_one(context, function, body, &summaries, &usages))
        });
        outflows
            .iter_mut()
            .zip(fresh)
            .for_each(|(known, fresh)| *known = fresh.unwrap_or_else(|| std::mem::take(known)));
        changed |= outflows.iter().any(|outflow| outflow.changed);
        let next = summarise(&module.context, &usages, functions.iter().copied().zip(&outflows));
        let is_news = |source: &Global| {
            next.results.get(source) != summaries.results.get(source)
                || next.variables.get(source) != summaries.variables.get(source)
        };
        let is_stale = |(function, outflow): &(&Global, &Outflow)| {
            next.arguments.get(function) != summaries.arguments.get(function) || outflow.sources.iter().any(is_news)
        };
        stale = functions.iter().zip(&outflows).filter(is_stale).map(|(&function, _)| function).collect();
        summaries = next;
        if stale.is_empty() {
            break;
        }
    }
    changed
}

fn solve_one(context: &Context, global: Global, body: &mut Body, summaries: &Summaries, usages: &Usages) -> Outflow {
    let cfg = Cfg::new(body);
    let view = View { context, global, body };
    let solution = solver::solve(view, &cfg.flow, summaries);
    let mut outflow = outflow(view, &solution, usages);
    outflow.changed = !view.attributes().has(AttributeKind::OptNone) && rewrite(context, global, body, &cfg, &solution);
    outflow
}

fn outflow(view: View<'_>, solution: &Solution, usages: &Usages) -> Outflow {
    let (context, body) = (view.context, view.body);
    // What holds only because the body is rewritten to agree does not hold of one that is left alone.
    let is_left_alone = view.attributes().has(AttributeKind::OptNone) || view.attributes().has(AttributeKind::Naked);
    let part = |value: Value, part| if is_left_alone { Fact::Anything } else { solution.fact(context, value, part) };
    let whole = |value| if context.is_aggregate(view.type_of(value)) { Fact::Anything } else { part(value, 0) };
    let mut outflow = Outflow::default();
    for inst in
        body.blocks().filter(|&block| solution.is_reached[block] || is_left_alone).flat_map(|block| body.insts(block))
    {
        match (body.op(inst), body.operands(inst)) {
            (Op::Store(_), &[value, pointer]) => {
                outflow.stores.extend(pointer.as_global().map(|global| (global, whole(value))))
            }
            (Op::Load(_), &[pointer]) => outflow.sources.extend(pointer.as_global()),
            (Op::Ret, &[value]) => {
                let ty = view.type_of(value);
                let facts =
                    outflow.result.get_or_insert_with(|| parts(context, &ty).iter().map(|_| Fact::Unreached).collect());
                facts
                    .iter_mut()
                    .zip(parts(context, &ty))
                    .enumerate()
                    .for_each(|(index, (fact, &ty))| *fact = fact.either(part(value, index), context, ty));
            }
            _ if let Some(call) = view.call(inst)
                && let Some(callee) = call.callee.as_global() =>
            {
                outflow.sources.push(callee);
                outflow.arguments.extend(usages.is_only_called(callee).then(|| (callee, passed(view, &call, &whole))));
            }
            _ => {}
        }
    }
    outflow
}

/// What a call tells its callee about each parameter.
fn passed(view: View<'_>, call: &Call<'_>, fact: &dyn Fn(Value) -> Fact) -> Vec<Fact> {
    let context = view.context;
    let confines_memory = [call.site.attributes, call.callee_attributes(context)].into_iter().any(|list| {
        let memory = context.function_attributes(list).memory();
        memory.at(MemoryLocation::Argument) as u8 & !(memory.at(MemoryLocation::Other) as u8) != 0
    });
    let is_address = |value| context.lane_type(view.type_of(value)).is_pointer() && !context.is_zero(value);
    let tell = |(index, &value)| match fact(value) {
        // Passing on its own parameter tells a function nothing new.
        _ if call.callee == view.global.into() && value == Value::parameter(index) => Fact::Unreached,
        // A global in place of a parameter would be accessed against the `memory` attribute.
        known if confines_memory && known.value().is_some_and(is_address) => Fact::Anything,
        known => known,
    };
    (0..).zip(call.arguments).map(tell).collect()
}

fn summarise<'a>(
    context: &Context,
    usages: &Usages,
    outflows: impl Iterator<Item = (Global, &'a Outflow)>,
) -> Summaries {
    let mut summaries = Summaries::default();
    // A thread-local address is another in each thread.
    let shared = |fact: Fact| {
        if fact.value().is_some_and(|value| names_thread_local(context, value)) { Fact::Anything } else { fact }
    };
    for (variable, initialiser) in usages.plain_variables(context) {
        summaries.variables.insert(variable, Fact::of_constant(context, initialiser));
    }
    for (function, outflow) in outflows {
        for &(variable, stored) in &outflow.stores {
            summaries
                .variables
                .entry(variable)
                .and_modify(|fact| *fact = fact.either(shared(stored), context, context.globals[variable].ty));
        }
        for (callee, passed) in &outflow.arguments {
            let types = &context.signature(context.globals[*callee].ty).parameters;
            let facts = summaries.arguments.entry(*callee).or_insert_with(|| vec![Fact::Unreached; types.len()]);
            for (index, (fact, &ty)) in facts.iter_mut().zip(types).enumerate() {
                let is_copy = context
                    .parameter_attributes(context.function(*callee).attributes, index)
                    .iter()
                    .any(|(kind, _)| kind.takes_type());
                *fact = if is_copy { Fact::Anything } else { fact.either(passed[index], context, ty) };
            }
        }
        let is_useful = |facts: &Facts| {
            super::function_attrs::is_exact(context, function)
                && facts.iter().any(|fact| *fact != Fact::Anything)
                && !facts.contains(&Fact::Unreached)
        };
        summaries.results.extend(outflow.result.clone().filter(is_useful).map(|facts| (function, facts)));
    }
    summaries.arguments.retain(|_, facts| facts.iter().any(|fact| *fact != Fact::Anything));
    summaries
}

fn names_thread_local(context: &Context, value: Value) -> bool {
    let mut found = false;
    value.as_constant().into_iter().for_each(|constant| {
        crate::utility::mentions::Walker::new(context)
            .in_constant(constant, &mut |global| found |= context.globals[global].thread_local.is_some());
    });
    found
}

/// Makes the body say what was found. Says whether that changed it.
fn rewrite(context: &Context, global: Global, body: &mut Body, cfg: &Cfg, solution: &Solution) -> bool {
    let mut rewriter = Rewriter {
        context,
        global,
        solution,
        facts: known::Facts::new(View { context, global, body }),
        replacements: Replacements::default(),
        changed: false,
    };
    for (index, &fact) in (0..).zip(&solution.parameters) {
        rewriter.learn(body, Value::parameter(index), fact);
    }
    let mut marks = Vec::new();
    for visit in cfg.walk(body.entry()) {
        match visit {
            Visit::Enter(block) => {
                marks.push(rewriter.facts.mark());
                rewriter.facts.enter(View { context, global, body }, &cfg.flow, block);
                body.insts(block)
                    .take_while(|_| solution.is_reached[block])
                    .collect::<Vec<_>>()
                    .into_iter()
                    .for_each(|inst| rewriter.instruction(body, inst));
            }
            Visit::Leave => rewriter.facts.forget_since(marks.pop().unwrap_or(0)),
        }
    }
    let Rewriter { mut replacements, mut changed, .. } = rewriter;
    body.map_operands(|value| {
        let new = value
            .as_parameter()
            .and_then(|index| solution.parameters[index as usize].value())
            .unwrap_or_else(|| replacements.resolve(value));
        changed |= new != value;
        new
    });
    let pruned = cfg
        .flow
        .reverse_postorder()
        .iter()
        .filter(|&&block| solution.is_reached[block] && prune_edges(context, body, block, solution))
        .count();
    if pruned > 0 {
        edges::remove_unreachable_blocks(context, body, &analysis::Flow::new(body));
    }
    changed || pruned > 0
}

fn prune_edges(context: &Context, body: &mut Body, block: Block, solution: &Solution) -> bool {
    let (last, is_taken) = (edges::terminator(body, block), |target| solution.edges.contains(&(block, target)));
    let mut taken = body.successors(block).filter(|&target| is_taken(target));
    let (Some(first), true) = (taken.next(), matches!(body.op(last), Op::CondBr | Op::Switch)) else { return false };
    let is_only = taken.all(|other| other == first);
    drop(taken);
    if is_only {
        edges::make_branch(body, block, first);
        return true;
    }
    let (kept, dropped): (Vec<_>, Vec<_>) =
        body.cases(last).filter(|_| body.op(last) == Op::Switch).partition(|case| is_taken(case.1));
    let default = body.operands(last)[1].as_block().filter(|&default| {
        !is_taken(default) && body.first_inst(default).is_some_and(|first| body.op(first) != Op::Unreachable)
    });
    if dropped.is_empty() && default.is_none() {
        return false;
    }
    dropped.iter().map(|case| case.1).chain(default).for_each(|target| edges::remove_incoming(body, target, block));
    body.truncate_operands(last, 2);
    kept.into_iter().for_each(|(case, target)| body.push_operands(last, &[case, target.into()]));
    body.retain_attachments(last, |it| it.kind != AttachmentKind::PROF);
    if default.is_some() {
        let nowhere = body.new_block_after(block);
        Builder::at_end(context, body, nowhere).unreachable();
        body.operands_mut(last)[1] = nowhere.into();
    }
    true
}

/// Walks down the dominator tree, where branch conditions add to what the solver found.
struct Rewriter<'a> {
    context: &'a Context,
    global: Global,
    solution: &'a Solution,
    facts: known::Facts,
    replacements: Replacements,
    changed: bool,
}

impl Rewriter<'_> {
    fn learn(&mut self, body: &Body, value: Value, fact: Fact) {
        let view = View { context: self.context, global: self.global, body };
        if let Some(known) = fact
            .known(self.context, view.type_of(value))
            .filter(|_| matches!(fact, Fact::Range { .. } | Fact::Constant(_)))
        {
            self.facts.note(value, known);
        }
    }

    fn instruction(&mut self, body: &mut Body, inst: Inst) {
        let (context, ty) = (self.context, body[inst].ty);
        if ty == Type::VOID
            || context.is_aggregate(ty) && parts(context, &ty) != [ty]
            || matches!(body.op(inst), Op::Call(_, TailKind::MustTail))
        {
            return;
        }
        let fact = self.solution.fact(context, inst.into(), 0);
        if let (Op::Phi, Fact::Range { known, .. }) = (body.op(inst), fact) {
            // The range passed over these inputs, so they have to lie in it.
            let member = [known.least, known.ones, known.most].into_iter().find(|&bits| known.contains(bits));
            let member = body
                .incoming(inst)
                .map(|edge| edge.0)
                .find(|&value| context.as_u64(value).is_some_and(|bits| known.contains(bits)))
                .or(member.map(|bits| context.int(ty, bits as i64).into()));
            for [value, _] in body
                .operands_mut(inst)
                .as_chunks_mut()
                .0
                .iter_mut()
                .filter(|[value, _]| context.is_undef_or_poison(*value))
            {
                (*value, self.changed) = (member.unwrap_or(context.poison(ty).into()), true);
            }
        }
        let decided = self.facts.describe(View { context, global: self.global, body }, inst).filter(|_| ty.is_int());
        self.learn(body, inst.into(), fact);
        if let Some(constant) = fact.value().or(decided.map(|bits| context.int(ty, bits as i64).into())) {
            self.replacements.insert(inst, constant);
            if effects::is_removable(context, body, inst) {
                body.remove_inst(inst);
                self.changed = true;
            }
        }
    }
}
