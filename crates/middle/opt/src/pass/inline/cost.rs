//! The inliner's cost model: the threshold for a call site, and the cost of each instruction. A simple instruction
//! costs [`INSTRUCTION`].

use bezoar_ir::{AttributeKind, Body, Context, Inst, Intrinsic, Op};
use bezoar_target::Costs;

use super::{Candidate, InlineSite, coroutine};
use crate::analysis::Temperature;
use crate::context::PassContext;

pub(super) const INSTRUCTION: i32 = 5;

const USUAL_BUDGET: i32 = 225;
const HINTED_BUDGET: i32 = 325;
const SMALL_BUDGET: i32 = 50;
/// For the only call of a function, which then disappears: where that may pay, and elsewhere. Large functions are slow
/// to optimise once more and get worse registers together, and cold code would keep its caller from being inlined.
const LAST_CALL_BUDGET: i32 = 15_000;
const MODEST_LAST_CALL_BUDGET: i32 = 1500;
const COLD_LAST_CALL_BUDGET: i32 = 150;
/// A caller of at most this many instructions is only a wrapper.
const MAX_WRAPPER_SIZE: usize = 40;
/// A callee of fewer instructions is never postponed.
const MIN_POSTPONED_SIZE: usize = 12;
/// A copy or a fill costs an instruction for each word, within these bounds.
const WORDS_MOVED: [u64; 2] = [2, 6];
/// A caller of this many instructions takes in nothing that makes it larger.
const MAX_CALLER_SIZE: usize = 40_000;
/// How often a function's instructions may, on average, have been optimised already for it to be moved once more.
const MAX_REOPTIMISATIONS: u64 = 12;

/// Whether the caller adds little to the callee, and will probably be inlined into its only caller.
pub(super) fn is_better_postponed(pass: &PassContext<'_>, site: &InlineSite<'_>, candidate: Candidate) -> bool {
    use AttributeKind::{Cold, NoInline, PresplitCoroutine};
    let Some(callees) = pass.callees else { return false };
    if callees.is_finished(pass.global) || !callees.has_one_call(pass.context, pass.global) {
        return false; // this is the last chance
    }
    if [Cold, NoInline, PresplitCoroutine].into_iter().any(|kind| pass.has_attribute(kind)) {
        return false; // the caller will stay
    }
    if candidate.temperature != Temperature::Normal || site.summary.uses_coroutine {
        return false; // these need all the optimisation that they can get
    }
    site.summary.size >= MIN_POSTPONED_SIZE.max(pass.body.inst_id_count() / 2)
        && only_returns_after(pass.body, site.inst)
}

/// Whether a function decides nothing after a call. If it does, the callee's code may well settle the decision, which
/// is easiest to see while the two are on their own.
fn only_returns_after(body: &Body, call: Inst) -> bool {
    let next = |&inst: &Inst| match body.op(inst) {
        Op::Br | Op::Invoke(_) => body.first_inst(body.successors(body.block_of(inst)).next()?),
        _ => body.next_inst(inst),
    };
    let mut rest = std::iter::successors(Some(call), next).take(MAX_WRAPPER_SIZE).map(|inst| body.op(inst));
    rest.find(|op| matches!(op, Op::Ret | Op::CondBr | Op::Switch | Op::Select)) == Some(Op::Ret)
}

/// Whether the callee's code has been moved from function to function, and optimised in each, often enough.
pub(super) fn is_often_reoptimised(pass: &PassContext<'_>, site: &InlineSite<'_>) -> bool {
    pass.callees.is_some_and(|callees| {
        callees.reoptimised_insts(site.callee) > MAX_REOPTIMISATIONS * (site.summary.size as u64 + 16)
    })
}

pub(super) fn budget(pass: &PassContext<'_>, site: &InlineSite<'_>, candidate: Candidate) -> i32 {
    let saved = INSTRUCTION * (pass.target.description().costs.call + 1 + site.arguments.len() as i32);
    let budget = if pass.body.inst_id_count() > MAX_CALLER_SIZE {
        0
    } else if coroutine::is_elide_safe(pass, site) {
        LAST_CALL_BUDGET
    } else {
        growth_budget(pass, site, candidate.temperature).max(last_call_budget(pass, site, candidate.temperature))
    };
    // Each step into a cycle brings more calls of it, so each must be cheaper than the one before.
    let may_recurse = pass.callees.is_some_and(|callees| callees.may_recurse(site.callee));
    (saved + budget) >> if may_recurse { candidate.chosen_depth } else { 0 }
}

/// How much larger the program may get.
fn growth_budget(pass: &PassContext<'_>, site: &InlineSite<'_>, temperature: Temperature) -> i32 {
    let usual = pass.options.number("threshold").map_or(USUAL_BUDGET, |stated| stated.clamp(0, 1 << 20) as i32);
    if pass.has_attribute(AttributeKind::MinSize) {
        return 0;
    }
    if site.summary.uses_coroutine {
        // A frame is only elided if all that is done with its handle can be seen, also on the cold paths.
        return usual * HINTED_BUDGET / USUAL_BUDGET;
    }
    if temperature == Temperature::Cold {
        return 0;
    }
    if pass.prefers_size() {
        return SMALL_BUDGET;
    }
    let mut budget = if temperature == Temperature::InLoop { usual * 5 / 4 } else { usual };
    if site.attributes.has(AttributeKind::InlineHint) {
        budget = budget * HINTED_BUDGET / USUAL_BUDGET;
    }
    if site.summary.order().len() == 1 { budget * 3 / 2 } else { budget }
}

/// How much code may move from a callee that then disappears.
fn last_call_budget(pass: &PassContext<'_>, site: &InlineSite<'_>, temperature: Temperature) -> i32 {
    if !site.is_last || is_often_reoptimised(pass, site) {
        return 0;
    }
    match temperature {
        Temperature::Cold => COLD_LAST_CALL_BUDGET,
        Temperature::InLoop => LAST_CALL_BUDGET,
        _ if pass.body.inst_id_count() <= MAX_WRAPPER_SIZE => LAST_CALL_BUDGET,
        _ if site.attributes.has(AttributeKind::InlineHint) => 2 * MODEST_LAST_CALL_BUDGET,
        _ => MODEST_LAST_CALL_BUDGET,
    }
}

/// What an instruction that does not fold away adds to the caller.
pub(super) fn of(costs: Costs, context: &Context, body: &Body, inst: Inst) -> i32 {
    use Intrinsic::*;
    use bezoar_ir::CastOp::{BitCast, IntToPtr, PtrToInt, Trunc};
    let operands = body.operands(inst);
    match body.op(inst) {
        Op::Phi | Op::Br | Op::Ret | Op::Unreachable | Op::Alloca { .. } | Op::Freeze => 0,
        Op::ExtractValue | Op::InsertValue | Op::Cast(Trunc | BitCast | PtrToInt | IntToPtr) => 0,
        Op::GetElementPtr { .. } if operands[1..].iter().all(|index| index.as_constant().is_some()) => 0,
        Op::Switch => INSTRUCTION * (operands.len() as i32).min(4 + operands.len() as i32 / 2),
        Op::Call(..) | Op::Invoke(_) => match body.intrinsic(context, inst) {
            Some(
                LifetimeStart | LifetimeEnd | Assume | Expect | ExperimentalNoaliasScopeDecl | IsConstant | Objectsize,
            ) => 0,
            Some(CoroId | CoroAlloc | CoroBegin | CoroFree) => 0,
            Some(Memcpy | Memmove | Memset) => {
                let words = context.as_u64(operands[3]).map_or(u64::MAX, |bytes| bytes / 8);
                INSTRUCTION * words.clamp(WORDS_MOVED[0], WORDS_MOVED[1]) as i32
            }
            Some(_) => INSTRUCTION,
            None => INSTRUCTION * (costs.call + operands.len() as i32),
        },
        _ => INSTRUCTION,
    }
}
