//! `inline`: a bottom-up inliner with a cost threshold. Callees are optimised before their callers, so what is copied
//! is already as small as it gets.
//!
//! A call that arrives with a copied body is considered again if anything about it is new. Each call that stays has an
//! [`Obstacle`] that says why.
//!
//! A wrapper with one caller *postpones* its calls of those that are large beside it. They are considered once it has
//! been inlined itself, so that the large body is not copied and optimised again for each layer of wrappers around it.
//!
//! Needs the call graph and a summary of each callee. Preserves nothing.

mod aliasing;
pub mod always;
mod attributes;
mod call_analysis;
mod copy;
mod coroutine;
mod cost;
mod debug;
mod obstacle;
pub mod recursion;
mod strict;
mod unwind;

use bezoar_ir::{Attributes, Body, Call, Context, Global, Inst, Op, Replacements, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::call_analysis::CallAnalysis;
use self::obstacle::Obstacle;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses, SourcePlace, Temperature, temperatures};
use crate::call_graph::{Callees, Summary};
use crate::context::PassContext;
use crate::remarks::RemarkKind;
use crate::utility::joins;

/// How many times over a call that inlining has brought in may be inlined in its turn, unless it has to be.
const MAX_DEPTH: u32 = 8;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let mut inliner = Inliner::new(pass, Mode::ByCost);
    let changed = inliner.run();
    if inliner.met_indirect_call {
        pass.considered_callees = Some(direct_callees(pass.function()).collect());
    }
    PreservedAnalyses::none().if_changed(changed)
}

/// Whether the passes since the inliner have turned an indirect call into one that it should see.
pub fn has_devirtualised_call(pass: &mut PassContext<'_>) -> bool {
    let (Some(considered), Some(callees)) = (pass.considered_callees.take(), pass.callees) else { return false };
    direct_callees(pass.function()).any(|callee| callees.body(callee).is_some() && !considered.contains(&callee))
}

fn direct_callees(function: FunctionRef<'_>) -> impl Iterator<Item = Global> {
    let calls = function.body.all_insts().filter(move |&inst| is_call(function.body, inst));
    calls.filter_map(move |call| function.body.operands(call)[0].as_global())
}

fn is_call(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Call(..) | Op::Invoke(_))
}

fn is_function_call(context: &Context, body: &Body, inst: Inst) -> bool {
    is_call(body, inst) && body.intrinsic(context, inst).is_none()
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    ByCost,
    /// Only the calls that are marked `alwaysinline`, and those at any price.
    Required,
}

/// A call that has yet to be considered.
#[derive(Clone, Copy)]
struct Candidate {
    inst: Inst,
    /// How many inlined calls it came through, and how many of those were a choice.
    depth: u32,
    chosen_depth: u32,
    temperature: Temperature,
    /// Whether the functions that it came through are gone, so that it has only moved and was not duplicated.
    is_unique: bool,
}

/// A call, and what it calls.
struct InlineSite<'a> {
    inst: Inst,
    arguments: SmallVec<[Value; 8]>,
    callee: Global,
    attributes: &'a Attributes,
    body: &'a Body,
    summary: &'a Summary,
    is_required: bool,
    /// Whether the callee is gone once this call is.
    is_last: bool,
}

impl InlineSite<'_> {
    fn call<'b>(&self, pass: &'b PassContext<'_>) -> Call<'b> {
        pass.body.as_call(pass.context, self.inst).expect("a site is a call")
    }
}

struct Inliner<'s, 'a> {
    pass: &'s mut PassContext<'a>,
    callees: Callees<'a>,
    mode: Mode,
    /// A stack. It is emptied from the last call to the first, so that splitting blocks moves no instruction twice.
    pending: Vec<Candidate>,
    /// The callees that the current call came through, in order and as a set.
    path: Vec<Global>,
    on_path: FxHashSet<Global>,
    replacements: Replacements,
    met_indirect_call: bool,
    has_begun: bool,
    /// The required calls that stay.
    failures: Vec<(Inst, Global, Obstacle)>,
}

impl<'s, 'a> Inliner<'s, 'a> {
    fn new(pass: &'s mut PassContext<'a>, mode: Mode) -> Self {
        let (body, callees) = (&*pass.body, pass.callees.expect("the inliner is given the callees"));
        let calls = body.all_insts().filter(|&inst| is_function_call(pass.context, body, inst));
        let candidate =
            |inst| Candidate { inst, depth: 0, chosen_depth: 0, temperature: Temperature::Normal, is_unique: true };
        let mut pending: Vec<Candidate> = calls.map(candidate).collect();
        if mode == Mode::ByCost && !pending.is_empty() {
            let temperatures = temperatures(pass.context, body, &pass.analysis::<Cfg>());
            pending.iter_mut().for_each(|call| call.temperature = temperatures[body.block_of(call.inst)]);
        }
        Self {
            pass,
            callees,
            mode,
            pending,
            path: Vec::new(),
            on_path: FxHashSet::default(),
            replacements: Replacements::default(),
            met_indirect_call: false,
            has_begun: false,
            failures: Vec::new(),
        }
    }

    /// Says whether any call was inlined.
    fn run(&mut self) -> bool {
        let mut count = 0;
        while let Some(candidate) = self.pending.pop() {
            for left in self.path.drain(candidate.depth as usize..) {
                self.on_path.remove(&left);
            }
            self.replacements.apply_to(self.pass.body, candidate.inst);
            count += usize::from(self.consider(candidate));
        }
        if count > 0 {
            std::mem::take(&mut self.replacements).apply(self.pass.body);
        }
        self.pass.counters.add("calls inlined", count);
        count > 0
    }

    /// Says whether the call was inlined.
    fn consider(&mut self, candidate: Candidate) -> bool {
        let (context, inst) = (self.pass.context, candidate.inst);
        let Some(call) = self.pass.body.as_call(context, inst) else { return false };
        let Some(callee) = call.callee.as_global() else {
            self.met_indirect_call |= call.callee.as_constant().is_none();
            return false;
        };
        let is_required = is_required(context, &call);
        if call.intrinsic(context).is_some() || (self.mode == Mode::Required && !is_required) {
            return false;
        }
        let decision = self.decide(candidate, callee, is_required);
        self.remark(inst, callee, decision.as_ref().err().copied());
        match decision {
            Ok((site, analysis)) => self.inline(candidate, &site, &analysis),
            Err(Obstacle::Postponed) => self.pass.has_postponed_calls = true,
            Err(obstacle) if is_required => self.failures.push((inst, callee, obstacle)),
            Err(_) => {}
        }
        self.path.len() > candidate.depth as usize
    }

    fn decide(
        &self,
        candidate: Candidate,
        callee: Global,
        is_required: bool,
    ) -> Result<(InlineSite<'a>, CallAnalysis<'a>), Obstacle> {
        let (pass, callees, context) = (&*self.pass, self.callees, self.pass.context);
        if callee == pass.global || self.on_path.contains(&callee) || callees.is_always_recursive(callee) {
            return Err(Obstacle::Recursive);
        }
        let Some(body) = callees.body(callee) else {
            let is_defined = context.globals[callee].as_function().is_some_and(|function| function.defined);
            return Err(if is_defined { Obstacle::NotReady } else { Obstacle::NoDefinition });
        };
        let site = InlineSite {
            inst: candidate.inst,
            arguments: pass.function().call(candidate.inst).map_or(&[][..], |call| call.arguments).into(),
            callee,
            attributes: context.function_attributes(context.function(callee).attributes),
            body,
            summary: callees.summary(callee).get_or_init(|| Summary::new(context, callee, body)),
            is_required,
            is_last: candidate.is_unique && callees.has_one_use(context, callee),
        };
        if !is_required && candidate.chosen_depth > MAX_DEPTH {
            return Err(Obstacle::TooDeep);
        }
        obstacle::check(pass, &site, self.mode)?;
        if self.mode == Mode::ByCost && cost::is_better_postponed(pass, &site, candidate) {
            return Err(Obstacle::Postponed);
        }
        let budget = if is_required { i32::MAX } else { cost::budget(pass, &site, candidate) };
        let analysis = CallAnalysis::within(budget, pass, &site).ok_or(Obstacle::TooCostly { budget })?;
        Ok((site, analysis))
    }

    fn inline(&mut self, candidate: Candidate, site: &InlineSite<'a>, analysis: &CallAnalysis<'a>) {
        let pass = &mut *self.pass;
        let has_new_attributes = attributes::affects_inlining(pass, site);
        if !self.has_begun {
            self.has_begun = true;
            // Inlining splits the block of the call.
            joins::split_edges(pass.context, pass.body, |body, block| body.insts(block).any(|it| is_call(body, it)));
        }
        attributes::inherit(pass, site);
        let is_elide_safe = coroutine::is_elide_safe(pass, site);
        let copies = copy::inline(pass, site, analysis, self.mode == Mode::ByCost, &mut self.replacements);
        if is_elide_safe {
            coroutine::mark_elide_safe(pass.context, pass.body, site.callee, &copies);
        }
        pass.reoptimised_insts += self.callees.reoptimised_insts(site.callee) + site.summary.size as u64;
        self.path.push(site.callee);
        self.on_path.insert(site.callee);
        pass.counters.add("instructions copied", copies.len());
        self.queue_copied_calls(candidate, site, &copies, has_new_attributes);
    }

    /// Queues the calls that came with an inlined body, if they may now be decided differently.
    fn queue_copied_calls(
        &mut self,
        outer: Candidate,
        site: &InlineSite<'a>,
        copies: &[(Inst, Inst)],
        has_new_attributes: bool,
    ) {
        let (function, callees, context) = (self.pass.function(), self.callees, self.pass.context);
        let source = FunctionRef { global: site.callee, body: site.body, ..function };
        let are_all_new = has_new_attributes || callees.has_postponed_calls(site.callee);
        // No call in a body that the walk has not reached has been considered. Those that may recurse can wait.
        let is_unconsidered = |callee| !callees.is_finished(site.callee) && !callees.may_recurse(callee);
        for &(original, copy) in copies.iter().filter(|&&(_, copy)| is_function_call(context, function.body, copy)) {
            let Some(call) = function.call(copy) else { continue };
            let before = match self.mode {
                Mode::ByCost => site.summary.temperature(context, site.body, site.body.block_of(original)),
                Mode::Required => Temperature::Normal,
            };
            let temperature = outer.temperature.nest(before);
            let is_new = are_all_new || temperature > before || call.callee.as_global().is_none_or(is_unconsidered);
            if is_new || is_required(context, &call) || knows_more(function, copy, source, original) {
                self.pending.push(Candidate {
                    inst: copy,
                    depth: outer.depth + 1,
                    chosen_depth: outer.chosen_depth + u32::from(!site.is_required),
                    temperature,
                    is_unique: site.is_last,
                });
            }
        }
    }

    fn remark(&mut self, inst: Inst, callee: Global, obstacle: Option<Obstacle>) {
        let pass = &mut *self.pass;
        if !pass.remarks.are_wanted {
            return;
        }
        let [callee, caller] = [callee, pass.global].map(|global| pass.context.globals[global].display_name());
        let (kind, text) = match obstacle {
            Some(obstacle) => (RemarkKind::Missed, format!("{callee} is not inlined into {caller}: {obstacle}")),
            None => (RemarkKind::Passed, format!("{callee} is inlined into {caller}")),
        };
        pass.remarks.add("inline", kind, SourcePlace::of(pass.body, inst), text);
    }
}

/// A call's own `noinline` goes before its callee's `alwaysinline`.
fn is_required(context: &Context, call: &Call<'_>) -> bool {
    use bezoar_ir::AttributeKind::{AlwaysInline, NoInline};
    call.has(context, AlwaysInline) && !context.function_attributes(call.site.attributes).has(NoInline)
}

/// Whether a function exists only to be inlined, and may be deleted once it has been.
fn is_inline_only(context: &Context, function: Global) -> bool {
    let attributes = context.function_attributes(context.function(function).attributes);
    attributes.has(bezoar_ir::AttributeKind::AlwaysInline) && context.globals[function].linkage.is_discardable()
}

/// Whether a copied call has a constant or a stack slot for an operand where its original had neither.
fn knows_more(function: FunctionRef<'_>, copy: Inst, source: FunctionRef<'_>, original: Inst) -> bool {
    let is_known = |function: FunctionRef<'_>, value: Value| {
        value.as_constant().is_some() || call_analysis::is_in_slot(function, value)
    };
    let mut pairs = function.body.operands(copy).iter().zip(source.body.operands(original));
    pairs.any(|(&new, &old)| is_known(function, new) && !is_known(source, old))
}
