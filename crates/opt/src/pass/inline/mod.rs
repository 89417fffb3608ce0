//! Inlining. Callees are finished before their callers, so what is copied is already as small as it gets.

mod copy;
mod cost;
mod debug;
mod outlook;
mod rules;
mod unwind;

use bezoar_ir::{AttributeKind, Body, Global, Inst, Op, Replacements, Value};
use smallvec::SmallVec;

use self::outlook::Outlook;
pub(crate) use self::rules::Summary;
use crate::{Callees, Changed, Subject};

/// How many times over a call that inlining has brought in may be inlined in its turn.
const MAX_DEPTH: u32 = 8;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    inline_calls(subject, false)
}

pub fn run_always(subject: &mut Subject<'_>) -> Changed {
    inline_calls(subject, true)
}

/// A call, and what it calls.
struct Site<'a> {
    inst: Inst,
    arguments: SmallVec<[Value; 8]>,
    callee: Global,
    body: &'a Body,
    summary: &'a Summary,
    /// How many inlined calls it came through.
    depth: u32,
}

fn inline_calls(subject: &mut Subject<'_>, only_required: bool) -> Changed {
    let callees = subject.callees.expect("the inliner runs bottom-up");
    let is_call = |&inst: &Inst| matches!(subject.body.op(inst), Op::Call(..) | Op::Invoke(_));
    // From the last to the first, so that splitting a block at each call moves no instruction twice.
    let mut pending: Vec<(Inst, u32)> = subject.body.all_insts().filter(is_call).map(|inst| (inst, 0)).collect();
    let mut replacements = Replacements::default();
    let mut places = None;
    let mut count = 0;
    while let Some((inst, depth)) = pending.pop() {
        replacements.apply_to(subject.body, inst);
        let Some(site) = site(subject, callees, inst, depth) else { continue };
        let is_required = rules::is_required(subject, &site);
        if (only_required && !is_required) || !rules::allows(subject, &site, is_required) {
            continue;
        }
        let budget = if is_required {
            i32::MAX
        } else {
            places.get_or_insert_with(|| cost::Places::new(subject)).budget(subject, &site)
        };
        let Some(outlook) = Outlook::within(budget, subject, &site) else { continue };
        rules::inherit(subject, &site);
        let revealed = copy::inline(subject, &site, &outlook, &mut replacements);
        pending.extend(revealed.into_iter().filter(|_| depth < MAX_DEPTH).map(|inst| (inst, depth + 1)));
        subject.rework += callees.rework(site.callee) + site.summary.size as u64;
        count += 1;
    }
    if count > 0 {
        replacements.apply(subject.body);
    }
    subject.counters.add("calls inlined", count);
    Changed::control_flow_if(count > 0)
}

fn site<'a>(subject: &Subject<'_>, callees: Callees<'a>, inst: Inst, depth: u32) -> Option<Site<'a>> {
    let call = subject.body.as_call(subject.context, inst)?;
    let callee = call.callee.as_global()?;
    let body = callees.body(callee)?;
    let summary = callees.summary(callee).get_or_init(|| Summary::new(subject.context, callee, body));
    Some(Site { inst, arguments: call.arguments.into(), callee, body, summary, depth })
}

fn callee_has(subject: &Subject<'_>, site: &Site<'_>, kind: AttributeKind) -> bool {
    subject.context.function_attributes(subject.context.function(site.callee).attributes).has(kind)
}
