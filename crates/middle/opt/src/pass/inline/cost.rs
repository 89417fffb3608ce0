//! The inliner's cost model: the threshold for a call site, and the cost of each instruction. A simple instruction
//! costs [`INSTRUCTION`].

use bezoar_ir::{AttributeKind, Block, Body, Context, Inst, Intrinsic, Op};
use bezoar_target::Costs;

use super::{Candidate, InlineSite, coroutine};
use crate::context::PassContext;
use crate::utility::edges;

pub(super) const INSTRUCTION: i32 = 5;

const USUAL_BUDGET: i32 = 225;
const HINTED_BUDGET: i32 = 325;
const SMALL_BUDGET: i32 = 50;
/// For the only call of a function, which then disappears.
const LAST_CALL_BUDGET: i32 = 15_000;
/// A caller of this many instructions takes in nothing that makes it larger.
const MAX_CALLER_SIZE: usize = 40_000;
/// How often a function's instructions may, on average, have been optimised already for it to be moved once more.
const MAX_REOPTIMISATIONS: u64 = 12;

/// Whether a block only runs on the way to a failure.
pub(super) fn is_cold(body: &Body, block: Block) -> bool {
    let fails = |block| matches!(body.op(edges::terminator(body, block)), Op::Unreachable | Op::Resume);
    let is_invoke = matches!(body.op(edges::terminator(body, block)), Op::Invoke(_));
    fails(block) || edges::is_pad(body, block) || (is_invoke && body.successors(block).next().is_some_and(fails))
}

/// Whether the callee's code has been moved from function to function, and optimised in each, often enough.
pub(super) fn is_often_reoptimised(pass: &PassContext<'_>, site: &InlineSite<'_>) -> bool {
    pass.callees.is_some_and(|callees| {
        callees.reoptimised_insts(site.callee) > MAX_REOPTIMISATIONS * (site.summary.size as u64 + 16)
    })
}

pub(super) fn budget(pass: &PassContext<'_>, site: &InlineSite<'_>, candidate: Candidate) -> i32 {
    let saved = INSTRUCTION * (pass.target.description().costs.call + 1 + site.arguments.len() as i32);
    let usual = pass.options.number("threshold").map_or(USUAL_BUDGET, |stated| stated.clamp(0, 1 << 20) as i32);
    let budget = if pass.body.inst_id_count() > MAX_CALLER_SIZE {
        0
    } else if (site.is_last && !is_often_reoptimised(pass, site)) || coroutine::is_elide_safe(pass, site) {
        LAST_CALL_BUDGET
    } else if site.summary.uses_coroutine && !pass.has_attribute(AttributeKind::MinSize) {
        // A frame is only elided if all that is done with its handle can be seen, also on the cold paths.
        usual * HINTED_BUDGET / USUAL_BUDGET
    } else if pass.has_attribute(AttributeKind::MinSize) || candidate.is_cold {
        0
    } else if pass.prefers_size() || site.attributes.has(AttributeKind::Cold) {
        SMALL_BUDGET
    } else {
        let is_hinted = site.attributes.has(AttributeKind::InlineHint);
        let budget = if is_hinted { usual * HINTED_BUDGET / USUAL_BUDGET } else { usual };
        if site.summary.order().len() == 1 { budget * 3 / 2 } else { budget }
    };
    // Each step into a cycle brings more calls of it, so each must be cheaper than the one before.
    let may_recurse = pass.callees.is_some_and(|callees| callees.may_recurse(site.callee));
    (saved + budget) >> if may_recurse { candidate.chosen_depth } else { 0 }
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
            Some(Memcpy | Memmove | Memset) => 2 * INSTRUCTION,
            Some(_) => INSTRUCTION,
            None => INSTRUCTION * (costs.call + operands.len() as i32),
        },
        _ => INSTRUCTION,
    }
}
