//! `loop-deletion`: removes innermost loops that terminate, have no side effects, and compute nothing that is used
//! later.
//!
//! Needs the loops and the def-use chains. Preserves nothing.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::{CanonicalLoop, LoopNest};
use crate::analysis::{Cfg, PreservedAnalyses, Uses, effects};
use crate::context::PassContext;
use crate::utility::edges;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let context = pass.context;
    let is_pure = |loop_: &CanonicalLoop<'_>| {
        loop_.is_innermost() && !loop_.insts(pass.body).any(|inst| effects::has_side_effects(context, pass.body, inst))
    };
    let candidates: Vec<CanonicalLoop<'_>> = nest.canonical_loops().filter(is_pure).collect();
    if candidates.is_empty() {
        return nest.preserve_cfg(false);
    }
    let must_progress = pass.has_attribute(AttributeKind::MustProgress);
    let uses = pass.analysis::<Uses>();
    let body = &mut *pass.body;
    let mut count = 0;
    for loop_ in &candidates {
        let Some((from, exit)) = bypassable_exit(body, &uses, loop_) else { continue };
        if must_progress || (is_counted(context, body, loop_) && has_one_cycle(loop_)) {
            edges::add_incoming_like(body, exit, loop_.preheader, from);
            edges::retarget(body, loop_.preheader, loop_.header, exit);
            count += 1;
        }
    }
    if count == 0 {
        return nest.preserve_cfg(false);
    }
    edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
    pass.counters.add("loops removed", count);
    PreservedAnalyses::none()
}

/// An exit edge, if the code after the loop cannot tell how often the loop ran or by which edge it left.
fn bypassable_exit(body: &Body, uses: &Uses, loop_: &CanonicalLoop<'_>) -> Option<(Block, Block)> {
    let (from, exit) = loop_.exits().next()?;
    if edges::is_pad(body, exit) || loop_.exits().any(|edge| edge.1 != exit) {
        return None; // the preheader has no one block to branch to
    }
    if loop_.insts(body).any(|inst| uses.users(inst).any(|user| !loop_.contains(body.block_of(user)))) {
        return None; // a value is used after the loop
    }
    let is_uniform = |phi| {
        loop_.exits().all(|edge| edges::incoming_value(body, phi, edge.0) == edges::incoming_value(body, phi, from))
    };
    body.phis(exit).all(is_uniform).then_some((from, exit))
}

/// Whether every iteration steps a counter by one, and leaves unless it has yet to reach a fixed bound.
fn is_counted(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    let ends_at = |from: Block| {
        let branch = edges::terminator(body, from);
        if body.op(branch) != Op::CondBr || !loop_.dominators.dominates(from, loop_.latch?) {
            return None;
        }
        let compare = body.operands(branch)[0].as_inst()?;
        let (Op::ICmp(predicate), &[tested, bound]) = (body.op(compare), body.operands(compare)) else { return None };
        let stays_if =
            if loop_.contains(body.operands(branch)[1].as_block()?) { predicate } else { predicate.negated() };
        let is_counter = |phi| {
            loop_
                .counter(context, body, phi)
                .is_some_and(|(_, next, step)| step.unsigned_abs() == 1 && [phi.into(), next.into()].contains(&tested))
        };
        let is_strict = matches!(stays_if.unsigned(), IntPredicate::Ne | IntPredicate::Ult | IntPredicate::Ugt);
        Some(is_strict && loop_.is_invariant(body, bound) && body.phis(loop_.header).any(is_counter))
    };
    loop_.exits().any(|(from, _)| ends_at(from) == Some(true))
}

/// An irreducible cycle inside the loop is not a loop of its own, but can still run for ever.
fn has_one_cycle(loop_: &CanonicalLoop<'_>) -> bool {
    let mut visited = FxHashSet::default();
    loop_.blocks.iter().all(|&block| {
        visited.insert(block);
        loop_.cfg.successors(block).iter().all(|next| *next == loop_.header || !visited.contains(next))
    })
}
