//! Inlining. Callees are finished before their callers, so what is copied is already as small as it gets.
//!
//! A call that arrives with a copied body is judged again if anything about it is new. Each call that stays has an
//! [`Obstacle`] to show for it.

pub mod always;
mod attributes;
mod copy;
mod cost;
mod debug;
mod joins;
mod obstacle;
mod outlook;
mod strict;
mod summary;
mod unwind;

use bezoar_ir::{Attributes, Body, Call, Error, Global, Inst, Op, Replacements, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use self::obstacle::Obstacle;
use self::outlook::Outlook;
pub(crate) use self::summary::Summary;
use crate::analysis::View;
use crate::{Callees, Changed, Remark, Subject};

/// How many times over a call that inlining has brought in may be inlined in its turn, unless it has to be.
const MAX_DEPTH: u32 = 8;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let mut inliner = Inliner::new(subject, Mode::ByCost);
    let changed = inliner.run();
    if inliner.met_indirect_call {
        subject.judged_callees = Some(direct_callees(subject.view()).collect());
    }
    changed
}

/// Whether the passes since the inliner have turned an indirect call into one that it should see.
pub fn has_new_callee(subject: &mut Subject<'_>) -> bool {
    let (Some(judged), Some(callees)) = (subject.judged_callees.take(), subject.callees) else { return false };
    direct_callees(subject.view()).any(|callee| callees.body(callee).is_some() && !judged.contains(&callee))
}

fn direct_callees(view: View<'_>) -> impl Iterator<Item = Global> {
    let calls = view.body.all_insts().filter(move |&inst| is_call(view.body, inst));
    calls.filter_map(move |call| view.body.operands(call)[0].as_global())
}

fn is_call(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Call(..) | Op::Invoke(_))
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    ByCost,
    /// Only the calls that are marked `alwaysinline`, and those at any price.
    Required,
}

/// A call that has yet to be judged.
#[derive(Clone, Copy)]
struct Candidate {
    inst: Inst,
    /// How many inlined calls it came through, and how many of those were a choice.
    depth: u32,
    chosen_depth: u32,
    /// Whether every path from it ends in failure.
    is_cold: bool,
}

/// A call, and what it calls.
struct Site<'a> {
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

impl Site<'_> {
    fn call<'b>(&self, subject: &'b Subject<'_>) -> Call<'b> {
        subject.body.as_call(subject.context, self.inst).expect("a site is a call")
    }
}

struct Inliner<'s, 'a> {
    subject: &'s mut Subject<'a>,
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
    fn new(subject: &'s mut Subject<'a>, mode: Mode) -> Self {
        let (body, callees) = (&*subject.body, subject.callees.expect("the inliner is given the callees"));
        let mut pending = Vec::new();
        for block in body.blocks() {
            let is_cold = cost::is_cold(body, block);
            let calls = body.insts(block).filter(|&inst| is_call(body, inst));
            pending.extend(calls.map(|inst| Candidate { inst, depth: 0, chosen_depth: 0, is_cold }));
        }
        let (path, on_path, replacements, failures) = Default::default();
        Self {
            subject,
            callees,
            mode,
            pending,
            path,
            on_path,
            replacements,
            met_indirect_call: false,
            has_begun: false,
            failures,
        }
    }

    fn run(&mut self) -> Changed {
        let mut count = 0;
        while let Some(candidate) = self.pending.pop() {
            for left in self.path.drain(candidate.depth as usize..) {
                self.on_path.remove(&left);
            }
            self.replacements.apply_to(self.subject.body, candidate.inst);
            count += usize::from(self.consider(candidate));
        }
        if count > 0 {
            std::mem::take(&mut self.replacements).apply(self.subject.body);
        }
        self.subject.counters.add("calls inlined", count);
        Changed::control_flow_if(count > 0)
    }

    /// Says whether the call was inlined.
    fn consider(&mut self, candidate: Candidate) -> bool {
        let (context, inst) = (self.subject.context, candidate.inst);
        let Some(call) = self.subject.body.as_call(context, inst) else { return false };
        let Some(callee) = call.callee.as_global() else {
            self.met_indirect_call |= call.callee.as_constant().is_none();
            return false;
        };
        let is_required = is_required(context, &call);
        if call.intrinsic(context).is_some() || (self.mode == Mode::Required && !is_required) {
            return false;
        }
        let verdict = self.judge(candidate, callee, is_required);
        self.remark(inst, callee, verdict.as_ref().err().copied());
        match verdict {
            Ok((site, outlook)) => self.inline(candidate, &site, &outlook),
            Err(obstacle) if is_required => self.failures.push((inst, callee, obstacle)),
            Err(_) => {}
        }
        self.path.len() > candidate.depth as usize
    }

    fn judge(
        &self,
        candidate: Candidate,
        callee: Global,
        is_required: bool,
    ) -> Result<(Site<'a>, Outlook<'a>), Obstacle> {
        let (subject, callees, context) = (&*self.subject, self.callees, self.subject.context);
        if callee == subject.global || self.on_path.contains(&callee) || callees.is_always_recursive(callee) {
            return Err(Obstacle::Recursive);
        }
        let Some(body) = callees.body(callee) else {
            let is_defined = context.globals[callee].as_function().is_some_and(|function| function.defined);
            return Err(if is_defined { Obstacle::NotReady } else { Obstacle::NoDefinition });
        };
        let site = Site {
            inst: candidate.inst,
            arguments: subject.view().call(candidate.inst).map_or(&[][..], |call| call.arguments).into(),
            callee,
            attributes: context.function_attributes(context.function(callee).attributes),
            body,
            summary: callees.summary(callee).get_or_init(|| Summary::new(context, callee, body)),
            is_required,
            is_last: candidate.depth == 0 && callees.has_one_use(context, callee),
        };
        if !is_required && candidate.chosen_depth > MAX_DEPTH {
            return Err(Obstacle::TooDeep);
        }
        obstacle::check(subject, &site, self.mode)?;
        let budget = if is_required { i32::MAX } else { cost::budget(subject, &site, candidate) };
        let outlook = Outlook::within(budget, subject, &site).ok_or(Obstacle::TooCostly { budget })?;
        Ok((site, outlook))
    }

    fn inline(&mut self, candidate: Candidate, site: &Site<'a>, outlook: &Outlook<'a>) {
        let subject = &mut *self.subject;
        let (callees, is_new_setting) = (self.callees, attributes::sways_inlining(subject, site));
        // A body that the walk has not reached has had none of its calls judged. Those that lead round its cycle can wait.
        let is_unjudged = |callee| !callees.is_finished(site.callee) && !callees.may_recurse(callee);
        if !std::mem::replace(&mut self.has_begun, true) {
            joins::shield(subject.context, subject.body);
        }
        attributes::inherit(subject, site);
        let copies = copy::inline(subject, site, outlook, &mut self.replacements);
        subject.rework += self.callees.rework(site.callee) + site.summary.size as u64;
        self.path.push(site.callee);
        self.on_path.insert(site.callee);
        let view = subject.view();
        let source = View { global: site.callee, body: site.body, ..view };
        for (original, copy) in copies.into_iter().filter(|&(_, copy)| is_call(view.body, copy)) {
            let Some(call) = view.call(copy).filter(|call| call.intrinsic(view.context).is_none()) else { continue };
            let is_new = is_new_setting || call.callee.as_global().is_none_or(is_unjudged);
            if is_new || is_required(view.context, &call) || knows_more(view, copy, source, original) {
                self.pending.push(Candidate {
                    inst: copy,
                    depth: candidate.depth + 1,
                    chosen_depth: candidate.chosen_depth + u32::from(!site.is_required),
                    is_cold: candidate.is_cold || cost::is_cold(view.body, view.body.block_of(copy)),
                });
            }
        }
    }

    fn remark(&mut self, inst: Inst, callee: Global, obstacle: Option<Obstacle>) {
        let subject = &mut *self.subject;
        let Some(remarks) = &mut subject.remarks else { return };
        let [callee, caller] = [callee, subject.global].map(|global| subject.context.globals[global].display_name());
        let text = match obstacle {
            Some(obstacle) => format!("{callee} is not inlined into {caller}: {obstacle}"),
            None => format!("{callee} is inlined into {caller}"),
        };
        let message = Error::new(subject.body[inst].position, text);
        remarks.push(Remark { pass: "inline", is_missed: obstacle.is_some(), message });
    }
}

/// A call's own `noinline` goes before its callee's `alwaysinline`.
fn is_required(context: &bezoar_ir::Context, call: &Call<'_>) -> bool {
    use bezoar_ir::AttributeKind::{AlwaysInline, NoInline};
    call.has(context, AlwaysInline) && !context.function_attributes(call.site.attributes).has(NoInline)
}

/// Whether a copied call has a constant or a stack slot for an operand where its original had neither.
fn knows_more(view: View<'_>, copy: Inst, source: View<'_>, original: Inst) -> bool {
    let is_known = |view: View<'_>, value: Value| value.as_constant().is_some() || outlook::is_in_slot(view, value);
    let mut pairs = view.body.operands(copy).iter().zip(source.body.operands(original));
    pairs.any(|(&new, &old)| is_known(view, new) && !is_known(source, old))
}
