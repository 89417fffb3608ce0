//! `sccp` and `ipsccp`: sparse conditional constant propagation (Wegman and Zadeck, 1991), with ranges and known bits
//! in the lattice.
//!
//! `ipsccp` does not solve the module as one problem. It solves all functions in parallel, using what the previous
//! round found about their arguments, their callees' results and the internal variables. Each round is sound on its
//! own, so it may stop after any of them. With `on-demand`, the first round only collects the constants that are
//! written out, so a function is not solved unless there is news for it.
//!
//! Needs the dominator tree and the def-use chains. Preserves nothing.

mod lattice;
mod solver;

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::lattice::LatticeValue;
use self::solver::{LatticeValues, Solution, parts};
use super::globals::usage::Usages;
use crate::analysis::known_bits::{Facts, KnownBits};
use crate::analysis::{Analyses, Cfg, DominatorTree, FunctionRef, PreservedAnalyses, ReferenceWalker, Visit, effects};
use crate::context::{ModulePassContext, PassContext};
use crate::utility::edges;

const MAX_ROUNDS: usize = 5;

#[derive(Default)]
struct Summaries {
    arguments: FxHashMap<Global, Vec<LatticeValue>>,
    results: FxHashMap<Global, LatticeValues>,
    variables: FxHashMap<Global, LatticeValue>,
}

/// What one function contributes to the summaries of the next round.
#[derive(Clone, Default)]
struct Contribution {
    arguments: Vec<(Global, Vec<LatticeValue>)>,
    stores: Vec<(Global, LatticeValue)>,
    result: Option<LatticeValues>,
    /// The globals whose summaries it depends on.
    sources: Vec<Global>,
    changed: bool,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let solution = solver::solve(pass.function(), &pass.analyses, &Summaries::default());
    PreservedAnalyses::none().if_changed(rewrite(pass.context, pass.global, pass.body, &pass.analyses, &solution))
}

/// Removes the edges that are never taken and the blocks that they lead to, and leaves all values as they are.
pub fn remove_dead_edges(context: &Context, global: Global, body: &mut Body) {
    let function = FunctionRef { context, global, body };
    let solution = solver::solve(function, &Analyses::new(context, global), &Summaries::default());
    for block in body.blocks().filter(|&block| solution.is_executable[block]).collect::<Vec<_>>() {
        prune_edges(context, body, block, &solution);
    }
    edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
}

pub fn run_on_module(pass: &mut ModulePassContext<'_>) -> bool {
    let module = &mut *pass.module;
    let mut changed = false;
    let usages = Usages::new(module);
    let functions: Vec<Global> = module.definitions().iter().map(|&(function, _)| function).collect();
    let mut summaries = Summaries::default();
    let mut contributions = vec![Contribution::default(); functions.len()];
    let mut stale: FxHashSet<Global> = functions.iter().copied().collect();
    let is_on_demand = pass.options.flag("on-demand") == Some(true);
    for round in 0..pass.options.number("rounds").map_or(MAX_ROUNDS, |rounds| rounds.max(0) as usize) {
        let fresh = module.map_bodies(|context, function, body| {
            let stage = Stage::on_function("ipsccp", context, function);
            let work = || match is_on_demand && round == 0 {
                true => contribution(FunctionRef { context, global: function, body }, None, &usages),
                false => solve_one(context, function, body, &summaries, &usages),
            };
            stale.contains(&function).then(|| stage.guard(work))
        });
        for (known, fresh) in contributions.iter_mut().zip(fresh) {
            match fresh {
                Some(Ok(fresh)) => *known = fresh,
                Some(Err(error)) => {
                    pass.errors.push(error);
                    return changed;
                }
                None => {}
            }
        }
        changed |= contributions.iter().any(|contribution| contribution.changed);
        let next = summarise(&module.context, &usages, functions.iter().copied().zip(&contributions));
        let has_changed = |source: &Global| {
            next.results.get(source) != summaries.results.get(source)
                || next.variables.get(source) != summaries.variables.get(source)
        };
        let is_stale = |(function, contribution): &(&Global, &Contribution)| {
            next.arguments.get(function) != summaries.arguments.get(function)
                || contribution.sources.iter().any(has_changed)
        };
        stale = functions.iter().zip(&contributions).filter(is_stale).map(|(&function, _)| function).collect();
        summaries = next;
        if stale.is_empty() {
            break;
        }
    }
    changed
}

fn solve_one(
    context: &Context,
    global: Global,
    body: &mut Body,
    summaries: &Summaries,
    usages: &Usages,
) -> Contribution {
    let analyses = Analyses::new(context, global);
    let function = FunctionRef { context, global, body };
    let solution = solver::solve(function, &analyses, summaries);
    let mut contribution = contribution(function, Some(&solution), usages);
    if !function.attributes().has(AttributeKind::OptNone) {
        contribution.changed = rewrite(context, global, body, &analyses, &solution);
    }
    contribution
}

/// Without a `solution`, every block may run and only constants are known.
fn contribution(function: FunctionRef<'_>, solution: Option<&Solution>, usages: &Usages) -> Contribution {
    let (context, body) = (function.context, function.body);
    // What holds only because the body is rewritten to agree does not hold of one that is left alone.
    let is_left_alone =
        function.attributes().has(AttributeKind::OptNone) || function.attributes().has(AttributeKind::Naked);
    let part = |value: Value, part| match (solution, value.as_constant()) {
        _ if is_left_alone => LatticeValue::Overdefined,
        (Some(solution), _) => solution.fact(context, value, part),
        (None, Some(constant)) if !function.type_of(value).is_composite() => {
            LatticeValue::of_constant(context, constant)
        }
        (None, _) => LatticeValue::Overdefined,
    };
    let whole =
        |value| if context.is_aggregate(function.type_of(value)) { LatticeValue::Overdefined } else { part(value, 0) };
    let mut contribution = Contribution::default();
    for inst in body
        .blocks()
        .filter(|&block| is_left_alone || solution.is_none_or(|solution| solution.is_executable[block]))
        .flat_map(|block| body.insts(block))
    {
        match (body.op(inst), body.operands(inst)) {
            (Op::Store(_), &[value, pointer]) => {
                contribution.stores.extend(pointer.as_global().map(|global| (global, whole(value))))
            }
            (Op::Load(_), &[pointer]) => contribution.sources.extend(pointer.as_global()),
            (Op::Ret, &[value]) => {
                let ty = function.type_of(value);
                let facts = contribution
                    .result
                    .get_or_insert_with(|| parts(context, &ty).iter().map(|_| LatticeValue::Unknown).collect());
                facts
                    .iter_mut()
                    .zip(parts(context, &ty))
                    .enumerate()
                    .for_each(|(index, (fact, &ty))| *fact = fact.join(part(value, index), context, ty));
            }
            _ if let Some(call) = function.call(inst)
                && let Some(callee) = call.callee.as_global() =>
            {
                contribution.sources.push(callee);
                if usages.is_only_called(callee) {
                    contribution.arguments.push((callee, passed(function, &call, &whole)));
                }
            }
            _ => {}
        }
    }
    contribution
}

/// What a call tells its callee about each parameter.
fn passed(function: FunctionRef<'_>, call: &Call<'_>, fact: &dyn Fn(Value) -> LatticeValue) -> Vec<LatticeValue> {
    let context = function.context;
    let confines_memory = [call.site.attributes, call.callee_attributes(context)].into_iter().any(|list| {
        let memory = context.function_attributes(list).memory();
        memory.at(MemoryLocation::Argument) as u8 & !(memory.at(MemoryLocation::Other) as u8) != 0
    });
    let is_address = |value| context.lane_type(function.type_of(value)).is_pointer() && !context.is_zero(value);
    let argument_value = |(index, &value)| match fact(value) {
        // Passing on its own parameter tells a function nothing new.
        _ if call.callee == function.global.into() && value == Value::parameter(index) => LatticeValue::Unknown,
        // A global in place of a parameter would be accessed against the `memory` attribute.
        known if confines_memory && known.value().is_some_and(is_address) => LatticeValue::Overdefined,
        known => known,
    };
    (0..).zip(call.arguments).map(argument_value).collect()
}

fn summarise<'a>(
    context: &Context,
    usages: &Usages,
    contributions: impl Iterator<Item = (Global, &'a Contribution)>,
) -> Summaries {
    let mut summaries = Summaries::default();
    // A thread-local address is another in each thread.
    let shared = |fact: LatticeValue| {
        if fact.value().is_some_and(|value| names_thread_local(context, value)) {
            LatticeValue::Overdefined
        } else {
            fact
        }
    };
    for (variable, initialiser) in usages.plain_variables(context) {
        summaries.variables.insert(variable, LatticeValue::of_constant(context, initialiser));
    }
    for (function, contribution) in contributions {
        for &(variable, stored) in &contribution.stores {
            summaries
                .variables
                .entry(variable)
                .and_modify(|fact| *fact = fact.join(shared(stored), context, context.globals[variable].ty));
        }
        for (callee, passed) in &contribution.arguments {
            let types = &context.signature(context.globals[*callee].ty).parameters;
            let facts = summaries.arguments.entry(*callee).or_insert_with(|| vec![LatticeValue::Unknown; types.len()]);
            for (index, (fact, &ty)) in facts.iter_mut().zip(types).enumerate() {
                let is_copy = context
                    .parameter_attributes(context.function(*callee).attributes, index)
                    .iter()
                    .any(|(kind, _)| kind.takes_type());
                *fact = if is_copy { LatticeValue::Overdefined } else { fact.join(passed[index], context, ty) };
            }
        }
        let is_useful = |facts: &LatticeValues| {
            super::function_attrs::has_exact_definition(context, function)
                && facts.iter().any(|fact| *fact != LatticeValue::Overdefined)
                && !facts.contains(&LatticeValue::Unknown)
        };
        summaries.results.extend(contribution.result.clone().filter(is_useful).map(|facts| (function, facts)));
    }
    summaries.arguments.retain(|_, facts| facts.iter().any(|fact| *fact != LatticeValue::Overdefined));
    summaries
}

fn names_thread_local(context: &Context, value: Value) -> bool {
    let mut found = false;
    if let Some(constant) = value.as_constant() {
        ReferenceWalker::new(context)
            .in_constant(constant, &mut |global| found |= context.globals[global].thread_local.is_some());
    }
    found
}

/// Puts the solution's constants into the body and removes the dead edges. Says whether that changed it.
fn rewrite(context: &Context, global: Global, body: &mut Body, analyses: &Analyses<'_>, solution: &Solution) -> bool {
    let cfg = analyses.get::<Cfg>(body);
    let tree = analyses.get::<DominatorTree>(body);
    let mut rewriter = Rewriter {
        context,
        global,
        solution,
        facts: Facts::new(FunctionRef { context, global, body }),
        replacements: Replacements::default(),
        changed: false,
    };
    for (index, &fact) in (0..).zip(&solution.parameters) {
        rewriter.learn(body, Value::parameter(index), fact);
    }
    let mut checkpoints = Vec::new();
    for visit in tree.walk(body.entry()) {
        match visit {
            Visit::Enter(block) => {
                checkpoints.push(rewriter.facts.checkpoint());
                rewriter.facts.enter(FunctionRef { context, global, body }, &cfg, block);
                if solution.is_executable[block] {
                    for inst in body.insts(block).collect::<Vec<_>>() {
                        rewriter.instruction(body, inst);
                    }
                }
            }
            Visit::Leave => rewriter.facts.roll_back(checkpoints.pop().unwrap_or(0)),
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
    let mut pruned = false;
    for &block in cfg.reverse_postorder().iter().filter(|&&block| solution.is_executable[block]) {
        pruned |= prune_edges(context, body, block, solution);
    }
    if pruned {
        edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
    }
    changed || pruned
}

fn prune_edges(context: &Context, body: &mut Body, block: Block, solution: &Solution) -> bool {
    let last = edges::terminator(body, block);
    if !matches!(body.op(last), Op::CondBr | Op::Switch) {
        return false;
    }
    let is_taken = |target| solution.executable_edges.contains(&(block, target));
    let Some(first) = body.successors(block).find(|&target| is_taken(target)) else { return false };
    if body.successors(block).all(|target| target == first || !is_taken(target)) {
        edges::make_branch(body, block, first);
        return true;
    }
    if body.op(last) != Op::Switch {
        return false;
    }
    let (kept, dropped): (Vec<_>, Vec<_>) = body.cases(last).partition(|case| is_taken(case.1));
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
    facts: Facts,
    replacements: Replacements,
    changed: bool,
}

impl Rewriter<'_> {
    fn learn(&mut self, body: &Body, value: Value, fact: LatticeValue) {
        let function = FunctionRef { context: self.context, global: self.global, body };
        if matches!(fact, LatticeValue::Range { .. } | LatticeValue::Constant(_))
            && let Some(known) = fact.known(self.context, function.type_of(value))
        {
            self.facts.record(value, known);
        }
    }

    /// The solver ignored the undef inputs of a phi, so they are replaced by a value that lies in the phi's range.
    fn refine_undef_inputs(&mut self, body: &mut Body, phi: Inst, known: KnownBits) {
        let context = self.context;
        let ty = body[phi].ty;
        let is_member = |&value: &Value| context.as_u64(value).is_some_and(|bits| known.contains(bits));
        let bound = [known.umin, known.ones, known.umax].into_iter().find(|&bits| known.contains(bits));
        let member = body
            .incoming(phi)
            .map(|edge| edge.0)
            .find(is_member)
            .or(bound.map(|bits| context.int(ty, bits as i64).into()));
        for [value, _] in body.operands_mut(phi).as_chunks_mut().0 {
            if context.is_undef_or_poison(*value) {
                *value = member.unwrap_or(context.poison(ty).into());
                self.changed = true;
            }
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
        if let (Op::Phi, LatticeValue::Range { known, .. }) = (body.op(inst), fact) {
            self.refine_undef_inputs(body, inst, known);
        }
        let decided = match self.facts.evaluate(FunctionRef { context, global: self.global, body }, inst) {
            Some(bits) if ty.is_int() => Some(context.int(ty, bits as i64).into()),
            _ => None,
        };
        self.learn(body, inst.into(), fact);
        if let Some(constant) = fact.value().or(decided) {
            self.replacements.insert(inst, constant);
            if effects::is_removable(context, body, inst) {
                body.remove_inst(inst);
                self.changed = true;
            }
        }
    }
}
