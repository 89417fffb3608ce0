//! Moves the steps of a loop's counters down their block, as far as they can go.
//!
//! Then a counter's old value is dead when the new one is made, so both share a register and the loop needs no copy. The
//! counter that is compared goes last, so that the branch may use the flags of its step.

use bezoar_ir::{Block, Body, Inst, Op, Value};
use smallvec::SmallVec;

/// How many counters of one loop are moved. Each costs a walk over the block.
const MAX_COUNTERS: usize = 8;

pub fn sink_counter_steps(body: &mut Body) {
    let mut next = Some(body.entry());
    while let Some(block) = next {
        next = body.next_block(block);
        let mut steps: SmallVec<[Inst; MAX_COUNTERS]> =
            body.phis(block).filter_map(|phi| step_of(body, phi)).take(MAX_COUNTERS).collect();
        // That of a compared counter first, as the others go before it.
        steps.sort_by_key(|&step| !is_compared(body, step));
        let mut limit = None;
        for step in steps {
            let latch = body.block_of(step);
            if let Some(end) = limit.filter(|&it| body.block_of(it) == latch).or_else(|| end_of(body, latch)) {
                let is_last = sink(body, step, end);
                limit = Some(if is_last { step } else { end });
            }
        }
    }
}

/// The instruction that makes a phi's next value from the phi and from a value that is ready anyway.
fn step_of(body: &Body, phi: Inst) -> Option<Inst> {
    let &[first, _, second, _] = body.operands(phi) else { return None };
    let is_step = |&step: &Inst| {
        let is_ready = |amount: Value| amount.as_inst().is_none_or(|it| body.parent(it) != body.parent(step));
        let is_cheap = match body.op(step) {
            Op::Binary(op) => !op.is_division() && !op.is_float(),
            op => matches!(op, Op::GetElementPtr { .. }),
        };
        is_cheap && matches!(*body.operands(step), [own, amount] if own == phi.into() && is_ready(amount))
    };
    [first, second].into_iter().filter_map(Value::as_inst).find(is_step)
}

fn condition(body: &Body, block: Block) -> Option<Inst> {
    let branch = body.terminator(block).filter(|&last| body.op(last) == Op::CondBr)?;
    body.operands(branch)[0].as_inst().filter(|&condition| body.parent(condition) == Some(block))
}

fn is_compared(body: &Body, step: Inst) -> bool {
    condition(body, body.block_of(step)).is_some_and(|condition| body.operands(condition).contains(&step.into()))
}

/// What steps have to stay before: the terminator, or the comparison for it, which is moved down first.
fn end_of(body: &mut Body, block: Block) -> Option<Inst> {
    let last = body.terminator(block).filter(|&last| matches!(body.op(last), Op::Br | Op::CondBr))?;
    match condition(body, block) {
        Some(comparison) if matches!(body.op(comparison), Op::ICmp(_) | Op::FCmp(_)) => {
            Some(if sink(body, comparison, last) { comparison } else { last })
        }
        // The flags of an overflow have to reach the branch.
        Some(field) if body.op(field) == Op::ExtractValue => None,
        _ => Some(last),
    }
}

/// Moves `inst` down to its first use or to `limit`, and says whether it got to that.
fn sink(body: &mut Body, inst: Inst, limit: Inst) -> bool {
    let mut later = std::iter::successors(body.next_inst(inst), |&it| body.next_inst(it));
    let Some(stop) = later.find(|&it| it == limit || body.operands(it).contains(&inst.into())) else { return false };
    if body.next_inst(inst) != Some(stop) {
        body.remove_inst(inst);
        body.insert_before(stop, inst);
    }
    stop == limit
}
