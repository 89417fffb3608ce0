//! Makes the two versions of an unswitched loop.

use bezoar_ir::{AttachmentKind, Block, Body, Builder, Context, IntPredicate, Op, Value};
use rustc_hash::FxHashSet;

use super::Plan;
use super::condition::Condition;
use crate::analysis::CanonicalLoop;
use crate::utility::duplicate::Copies;
use crate::utility::{edges, loop_copy, loop_id, weights};

pub fn make(context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, plan: &Plan, copies: &mut Copies) {
    let (condition, guard) = (plan.condition, edges::terminator(body, loop_.preheader));
    let (weights, test) = (weights_of(context, body, loop_, condition), test(context, body, loop_, plan));
    let part = CanonicalLoop { blocks: &plan.copied_blocks, ..*loop_ };
    let copy = loop_copy::version(context, body, &part, test, copies);
    copies.note_region(loop_.blocks);
    if !plan.copied_outcome {
        body.operands_mut(guard).swap(1, 2);
    }
    weights::set(context, body, guard, weights);
    for &block in &copy.blocks {
        // The blocks that were not copied still go by their own names.
        edges::for_each_phi(body, block, |body, phi| edges::retain_entries(body, phi, |_, from| !loop_.contains(from)));
    }
    specialise(body, &copy.blocks, condition, plan.copied_outcome);
    specialise(body, loop_.blocks, condition, !plan.copied_outcome);
}

fn test(context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, plan: &Plan) -> Value {
    let (condition, guard) = (plan.condition, edges::terminator(body, loop_.preheader));
    let mut builder = Builder::before(context, body, guard);
    let value = if plan.needs_freeze { builder.freeze(condition.value) } else { condition.value };
    if condition.is_bit() { value } else { builder.icmp(IntPredicate::Eq, value, condition.constant) }
}

/// Those of a branch in the loop on the condition itself.
fn weights_of(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>, condition: Condition) -> Option<[u64; 2]> {
    let mut branches = loop_.blocks.iter().map(|&block| edges::terminator(body, block));
    let branch = branches.find(|&it| body.op(it) == Op::CondBr && body.operands(it)[0] == condition.value)?;
    weights::of(context, body, branch)
}

/// Tells a version of the loop, whose `blocks` are in reverse postorder, the outcome that it runs under.
fn specialise(body: &mut Body, blocks: &[Block], condition: Condition, outcome: bool) {
    let mut visited = FxHashSet::default();
    for &block in blocks {
        visited.insert(block);
        // To the loop's own header, or to that of a loop inside it.
        let goes_back = |body: &Body| body.successors(block).any(|to| visited.contains(&to));
        let (terminator, was_latch) = (edges::terminator(body, block), goes_back(body));
        if let Some(target) = condition.target(body, terminator, outcome) {
            edges::make_branch(body, block, target);
        } else if let Some(index) = condition.excluded_case(body, terminator) {
            remove_case(body, block, index);
        }
        if was_latch && !goes_back(body) {
            loop_id::set(body, block, None);
        }
    }
    let Some(known) = condition.known(outcome) else { return };
    for inst in blocks.iter().flat_map(|&block| body.insts(block)).collect::<Vec<_>>() {
        body.operands_mut(inst).iter_mut().filter(|it| **it == condition.value).for_each(|operand| *operand = known);
    }
}

fn remove_case(body: &mut Body, block: Block, index: usize) {
    let switch = edges::terminator(body, block);
    let mut operands = body.operands(switch).to_vec();
    let target = operands[index + 1].as_block().expect("a block follows each case");
    operands.drain(index..index + 2);
    body.set_operands(switch, &operands);
    body.retain_attachments(switch, |it| it.kind != AttachmentKind::PROF);
    edges::remove_incoming(body, target, block);
}
