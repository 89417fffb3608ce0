//! `simple-loop-unswitch`: tests a condition that a loop does not change once, before the loop, which gets a version for
//! each outcome.
//!
//! A version holds only the blocks that its outcome can reach. Unswitching is *trivial* if one outcome leaves the loop
//! in its first iteration, so that its version is a short piece of straight code. Otherwise it is non-trivial, and is
//! bounded by a budget for each loop and for the function.
//!
//! Needs the loops. Preserves nothing.

mod condition;
mod versions;

use std::cell::LazyCell;

use bezoar_ir::{Block, Op};

use self::condition::Condition;
use super::{round, size};
use crate::analysis::{CanonicalLoop, FunctionRef, LoopNest, PreservedAnalyses, effects, is_defined};
use crate::context::PassContext;
use crate::remarks::RemarkKind;
use crate::utility::duplicate::Copies;
use crate::utility::{edges, loop_copy};

const NAME: &str = "simple-loop-unswitch";

/// What one non-trivial step may add in each round. A round may double the number of loops, so the limits fall.
const MAX_GROWTH: [usize; 4] = [96, 48, 32, 24];
/// What they may add to a function in all: this, and an eighth of its size.
const FUNCTION_BUDGET: usize = 400;
/// The most that a trivial step copies.
const MAX_TRIVIAL_SIZE: usize = 24;

/// What may be done in one round.
#[derive(Clone, Copy)]
struct Limits {
    allows_trivial: bool,
    /// 0 rules out non-trivial steps.
    growth: usize,
}

struct Plan {
    condition: Condition,
    /// The outcome that gets the copy, and the blocks that it can reach. The original serves the other.
    copied_outcome: bool,
    copied_blocks: Vec<Block>,
    needs_freeze: bool,
    /// 0 for a trivial step.
    growth: usize,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(mut nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let allows_trivial = pass.options.flag("trivial") != Some(false);
    let is_frugal = pass.options.flag("frugal") == Some(true);
    let may_grow = pass.options.flag("nontrivial") == Some(true)
        && !pass.prefers_size()
        && (!is_frugal || pass.costs().vector_bits() > 0);
    let divisor = if is_frugal { 2 } else { 1 };
    let mut budget = if may_grow { (FUNCTION_BUDGET + pass.body.all_insts().count() / 8) / divisor } else { 0 };
    for (number, growth) in MAX_GROWTH.into_iter().enumerate() {
        let limits = Limits { allows_trivial, growth: growth / divisor };
        if !unswitch_round(pass, &nest, limits, &mut budget) {
            return if number == 0 { nest.preserve_cfg(false) } else { PreservedAnalyses::none() };
        }
        let Some(next) = LoopNest::new(pass) else { break };
        nest = next;
    }
    PreservedAnalyses::none()
}

fn unswitch_round(pass: &mut PassContext<'_>, nest: &LoopNest, limits: Limits, budget: &mut usize) -> bool {
    let context = pass.context;
    let chosen = choose(pass, nest, limits, budget);
    if chosen.is_empty() {
        return false;
    }
    let mut copies = Copies::default();
    for (loop_, plan) in &chosen {
        let text = "the loop is unswitched on a condition that it does not change";
        pass.remarks.add(NAME, RemarkKind::Passed, loop_.place(context, pass.body), text);
        versions::make(context, pass.body, loop_, plan, &mut copies);
    }
    round::finish(pass, copies);
    pass.counters.add("loops unswitched", chosen.len());
    true
}

fn choose<'n>(
    pass: &PassContext<'_>,
    nest: &'n LoopNest,
    limits: Limits,
    budget: &mut usize,
) -> Vec<(CanonicalLoop<'n>, Plan)> {
    let (function, prefers_size) = (pass.function(), pass.prefers_size());
    let is_cold = LazyCell::new(|| nest.coldness(function));
    round::choose(nest, |loop_| {
        let limits = Limits { growth: limits.growth.min(*budget), ..limits };
        let plan = plan(function, loop_, limits, prefers_size).filter(|plan| plan.growth == 0 || !is_cold(loop_))?;
        *budget -= plan.growth;
        Some(plan)
    })
}

/// The step that adds least.
fn plan(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, limits: Limits, prefers_size: bool) -> Option<Plan> {
    let FunctionRef { context, body, .. } = function;
    let conditions = condition::candidates(context, body, loop_, limits.growth > 0);
    if conditions.is_empty() {
        return None;
    }
    let whole_size = size::of_blocks(context, body, loop_.blocks);
    let may_double = limits.growth > 0
        && loop_.is_innermost()
        && !size::has_calls(context, body, loop_)
        && !loop_.hints(context, body).allows_only_forced();
    let plan_for = |condition: Condition| {
        let sides = [false, true].map(|outcome| condition.reached_blocks(body, loop_, outcome));
        let sizes = [0, 1].map(|side| size::of_blocks(context, body, &sides[side].blocks));
        let copied = usize::from((sides[1].repeats, sizes[1]) < (sides[0].repeats, sizes[0]));
        let is_first = is_tested_first(function, loop_, condition);
        let needs_freeze = !is_first && !is_defined(function, condition.value);
        let leaves = !sides[copied].repeats;
        // A `freeze` hides the condition from the passes that might yet prove it.
        let is_trivial = leaves && sizes[copied] <= MAX_TRIVIAL_SIZE && !needs_freeze && (is_first || !prefers_size);
        let growth = if is_trivial { 0 } else { (sizes[0] + sizes[1] + 1).saturating_sub(whole_size).max(1) };
        let is_allowed = if is_trivial { limits.allows_trivial } else { may_double && growth <= limits.growth };
        let copied_blocks = sides.into_iter().nth(copied)?.blocks;
        let can_copy = || loop_copy::can_copy(context, body, &CanonicalLoop { blocks: &copied_blocks, ..*loop_ });
        (is_allowed && can_copy()).then_some(Plan {
            condition,
            copied_outcome: copied == 1,
            copied_blocks,
            needs_freeze,
            growth,
        })
    };
    conditions.into_iter().filter_map(plan_for).min_by_key(|plan| plan.growth)
}

/// Whether the loop is sure to branch on the value, so that undef or poison there is undefined in any case.
fn is_tested_first(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, condition: Condition) -> bool {
    let FunctionRef { context, body, .. } = function;
    let branch = edges::terminator(body, loop_.header);
    matches!(body.op(branch), Op::CondBr | Op::Switch)
        && body.operands(branch)[0] == condition.value
        && body.insts(loop_.header).all(|inst| effects::always_continues(context, body, inst))
}
