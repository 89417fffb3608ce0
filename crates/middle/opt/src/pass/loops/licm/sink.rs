//! Sinking: moves what an innermost loop computes only for the code after it to its one exit.

use bezoar_ir::{Block, Body, Context, Inst, Op, Record, SideTable};

use crate::analysis::{CanonicalLoop, LoopNest, effects};
use crate::utility::{aliasing, edges};

/// Returns how many instructions moved. It may add blocks.
pub(super) fn run(context: &Context, body: &mut Body, nest: &LoopNest) -> usize {
    let mut is_needed = SideTable::default();
    let mut count = 0;
    for loop_ in super::allowed_loops(context, body, nest).iter().filter(|loop_| loop_.is_innermost()) {
        let Some((from, to)) = loop_.only_exit() else { continue };
        let sunk = unneeded(context, body, loop_, from, &mut is_needed);
        if sunk.is_empty() {
            continue;
        }
        let Some(exit) = edges::split_edge(context, body, from, to) else { continue };
        for &inst in sunk.iter().rev() {
            body.remove_inst(inst);
            body.insert_before(edges::terminator(body, exit), inst);
            aliasing::forget_scopes(body, inst);
        }
        blank_records(context, body, loop_, exit);
        count += sunk.len();
    }
    count
}

/// Takes the values that are now computed in `exit` from the debug records in the loop.
fn blank_records(context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, exit: Block) {
    let records: Vec<Record> = loop_.insts(body).flat_map(|inst| body.records(inst)).collect();
    for record in records {
        for index in 0..body.record_operands(record).len() {
            if let Some(used) = body.record_operands(record)[index].as_inst()
                && body.parent(used) == Some(exit)
            {
                body.record_operands_mut(record)[index] = context.poison(body[used].ty).into();
            }
        }
    }
}

/// The instructions that the loop itself has no use for, and that would give the same after `exiting`, last first.
fn unneeded(
    context: &Context,
    body: &Body,
    loop_: &CanonicalLoop<'_>,
    exiting: Block,
    is_needed: &mut SideTable<Inst, bool>,
) -> Vec<Inst> {
    let need_operands = |is_needed: &mut SideTable<Inst, bool>, inst| {
        let own = body.operands(inst).iter().filter(|&&operand| !loop_.is_invariant(body, operand));
        own.filter_map(|operand| operand.as_inst()).for_each(|operand| is_needed[operand] = true);
    };
    loop_.blocks.iter().flat_map(|&block| body.phis(block)).for_each(|phi| need_operands(is_needed, phi));
    let mut sunk = Vec::new();
    for &block in loop_.blocks.iter().rev() {
        let (reaches_exit, mut is_memory_final) = (loop_.dominators.dominates(block, exiting), block == exiting);
        for inst in body.insts_backwards(block) {
            let can_wait = match body.op(inst) {
                Op::Load(access) => access.is_plain() && is_memory_final,
                op => effects::is_arithmetic(op),
            };
            if can_wait && reaches_exit && !is_needed[inst] {
                sunk.push(inst);
            } else {
                need_operands(is_needed, inst);
                is_memory_final = is_memory_final && !effects::may_write(context, body, inst);
            }
        }
    }
    sunk
}
