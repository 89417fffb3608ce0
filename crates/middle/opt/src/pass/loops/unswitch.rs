//! `simple-loop-unswitch`: trivial unswitching. If a loop's header leaves the loop on a condition that the loop does not
//! change, only the first iteration can leave there. So the condition is tested once, before the loop.
//!
//! Needs the loops. Preserves nothing.

use bezoar_ir::{Block, Body, Builder, Context, Op};

use super::{CanonicalLoop, LoopNest};
use crate::analysis::{PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::duplicate::Copies;
use crate::utility::{clone, edges, weights};

/// The most instructions of a header that are copied, apart from its phis.
const MAX_COPIED: usize = 16;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    if pass.options.flag("trivial") == Some(false) {
        return nest.preserve_cfg(false);
    }
    let context = pass.context;
    let chosen: Vec<_> =
        nest.canonical_loops().filter_map(|loop_| Some((leaving_side(context, pass.body, &loop_)?, loop_))).collect();
    if chosen.is_empty() {
        return nest.preserve_cfg(false);
    }
    let mut copies = Copies::default();
    chosen.iter().for_each(|(side, loop_)| unswitch(context, pass.body, loop_, *side, &mut copies));
    pass.analyses.clear();
    copies.repair(context, pass.body, &pass.analyses);
    pass.counters.add("loops unswitched", chosen.len());
    PreservedAnalyses::none()
}

/// Which target of the header's branch leaves the loop, if the branch can be made before the loop.
fn leaving_side(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> Option<usize> {
    let (header, branch) = (loop_.header, edges::terminator(body, loop_.header));
    let (Op::CondBr, &[condition, ..]) = (body.op(branch), body.operands(branch)) else { return None };
    if condition.as_constant().is_some() || !loop_.is_invariant(body, condition) {
        return None;
    }
    if body.op(edges::terminator(body, loop_.preheader)) != Op::Br || loop_.cfg.successors(header).contains(&header) {
        return None; // there is no room for the test, or the header could not be copied
    }
    // A branch on poison is undefined, so it must not be made where the header would have stopped short of it.
    let mut insts = body.insts(header).filter(|&inst| body.op(inst) != Op::Phi).enumerate();
    let is_passed = insts.all(|(index, inst)| index < MAX_COPIED && effects::always_continues(context, body, inst));
    if !is_passed || !clone::can_duplicate_block(context, body, header) {
        return None;
    }
    body.successors(header).position(|target| !loop_.contains(target))
}

/// The way out gets a copy of the header, for the values that are used after it.
fn unswitch(context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, side: usize, copies: &mut Copies) {
    let CanonicalLoop { preheader, header, .. } = *loop_;
    let branch = edges::terminator(body, header);
    let targets: Vec<Block> = body.successors(header).collect();
    let mut operands: [_; 3] = body.first_operands(branch);
    let way_out = body.new_block_after(preheader);
    Builder::at_end(context, body, way_out).br(header);
    edges::add_incoming_like(body, header, way_out, preheader);
    let copy = copies.duplicate(context, body, header, &[way_out]);
    edges::make_branch(body, copy, targets[side]);
    (operands[1 + side], operands[2 - side]) = (way_out.into(), header.into());
    let (guard, weights) = (edges::terminator(body, preheader), weights::of(context, body, branch));
    edges::set_terminator(body, guard, Op::CondBr, &operands);
    weights::set(context, body, guard, weights);
    edges::make_branch(body, header, targets[1 - side]);
}
