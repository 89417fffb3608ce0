//! `inline-recursion`: inlines a small function into itself, which unrolls its recursion. Most calls in a tree of calls
//! are leaves that return at once, and those then cost no call.
//!
//! Needs no analysis. Preserves nothing.

use bezoar_ir::{Body, Inst, Op, Replacements};

use super::call_analysis::CallAnalysis;
use super::{InlineSite, Mode, copy, is_call, obstacle};
use crate::analysis::{PreservedAnalyses, effects};
use crate::call_graph::Summary;
use crate::context::PassContext;

/// How many instructions a function may have afterwards.
const MAX_SIZE: usize = 96;
/// How many levels of calls are inlined.
const MAX_LEVELS: usize = 2;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some((mut calls, size)) = own_calls(pass) else { return PreservedAnalyses::all() };
    let original = pass.body.clone();
    let mut summary = Summary::new(pass.context, pass.global, &original);
    summary.not_inlinable = None; // but for recursion, `own_calls` has ruled out every reason
    let mut count = 0;
    for _ in 0..MAX_LEVELS {
        if (1 + count + calls.len()) * size > MAX_SIZE {
            break;
        }
        for call in std::mem::take(&mut calls) {
            if let Some(copied) = inline(pass, call, &original, &summary) {
                calls.extend(copied);
                count += 1;
            }
        }
    }
    pass.counters.add("recursive calls inlined", count);
    PreservedAnalyses::none().if_changed(count > 0)
}

/// The function's calls of itself and its size, if it is small, makes no other calls and has no stack slots.
fn own_calls(pass: &PassContext<'_>) -> Option<(Vec<Inst>, usize)> {
    let (context, body) = (pass.context, &*pass.body);
    let (mut calls, mut size) = (Vec::new(), 0);
    for inst in body.all_insts() {
        size += 1;
        match body.op(inst) {
            _ if 2 * size > MAX_SIZE => return None,
            Op::Call(..) if body.operands(inst)[0] == pass.global.into() => calls.push(inst),
            Op::Call(..) if effects::is_speculatable(context, body, inst) => {}
            Op::Call(..) | Op::Invoke(_) | Op::CallBr(_) | Op::IndirectBr | Op::Alloca { .. } | Op::VaArg => {
                return None;
            }
            _ => {}
        }
    }
    let owns_memory = |index| pass.function().parameter_attributes(index).iter().any(|(kind, _)| kind.takes_type());
    (!calls.is_empty() && !pass.prefers_size() && !(0..body.parameters.len() as u32).any(owns_memory))
        .then_some((calls, size))
}

/// Returns the recursive calls that come with the copy.
fn inline(pass: &mut PassContext<'_>, call: Inst, original: &Body, summary: &Summary) -> Option<Vec<Inst>> {
    let site = InlineSite {
        inst: call,
        arguments: pass.function().call(call)?.arguments.into(),
        callee: pass.global,
        attributes: pass.context.function_attributes(pass.context.function(pass.global).attributes),
        body: original,
        summary,
        is_required: false,
        is_last: false,
    };
    obstacle::check(pass, &site, Mode::ByCost).ok()?;
    let analysis = CallAnalysis::within(i32::MAX, pass, &site)?;
    let mut replacements = Replacements::default();
    let copies = copy::inline(pass, &site, &analysis, false, &mut replacements);
    replacements.apply(pass.body);
    let is_own = |&copy: &Inst| is_call(pass.body, copy) && pass.body.operands(copy)[0] == pass.global.into();
    Some(copies.into_iter().map(|(_, copy)| copy).filter(is_own).collect())
}
