//! `loop-deletion`: removes loops that terminate, have no side effects, and compute nothing that is used later. A nest of
//! such loops goes as a whole.
//!
//! Needs the loops and scalar evolution. Preserves nothing.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use crate::analysis::evolution::ScalarEvolution;
use crate::analysis::{CanonicalLoop, Cfg, LiveOuts, Loop, LoopNest, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::{edges, scopes};

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let (context, body) = (pass.context, &*pass.body);
    let is_pure =
        |loop_: &CanonicalLoop<'_>| loop_.insts(body).all(|inst| effects::is_unobservable(context, body, inst));
    let mut candidates: Vec<_> =
        nest.canonical_loops().filter(is_pure).filter_map(|it| Some((it, bypassable_exit(body, &it)?))).collect();
    if candidates.is_empty() {
        return nest.preserve_cfg(false);
    }
    let (live_outs, evolution) = (LiveOuts::new(body, &nest), pass.scalar_evolution());
    candidates.retain(|(loop_, _)| live_outs.of(loop_.id).len() == 0 && terminates(&evolution, body, loop_));
    if candidates.is_empty() {
        return nest.preserve_cfg(false);
    }
    for &(loop_, (from, exit)) in &candidates {
        let entry = edges::terminator(pass.body, loop_.preheader);
        scopes::declare_skipped(context, pass.body, loop_.blocks, entry);
        edges::add_incoming_like(pass.body, exit, loop_.preheader, from);
        edges::retarget(pass.body, loop_.preheader, loop_.header, exit);
    }
    edges::remove_unreachable_blocks(context, pass.body, &Cfg::new(pass.body));
    pass.counters.add("loops removed", candidates.len());
    PreservedAnalyses::none()
}

/// An exit edge, if the code after the loop cannot tell by which edge it left.
fn bypassable_exit(body: &Body, loop_: &CanonicalLoop<'_>) -> Option<(Block, Block)> {
    let (from, exit) = loop_.exits().next()?;
    if edges::is_pad(body, exit) || loop_.exits().any(|edge| edge.1 != exit) {
        return None; // the preheader has no one block to branch to
    }
    let is_uniform = |phi| {
        let value = edges::incoming_value(body, phi, from);
        body.incoming(phi).all(|entry| entry.0 == value || !loop_.contains(entry.1))
    };
    body.phis(exit).all(is_uniform).then_some((from, exit))
}

/// Whether each cycle in the loop ends. An irreducible one is not a loop of its own, but can still run for ever.
fn terminates(evolution: &ScalarEvolution<'_>, body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    let closes_finite_loop = |from: Block, to: Block| {
        let is_closed = |id: Loop| loop_.loops.is_header(to) && loop_.loops.contains(id, from);
        loop_.loops.innermost(to).is_some_and(|id| is_closed(id) && evolution.is_finite(body, id))
    };
    let mut visited = FxHashSet::default();
    evolution.must_end(body, loop_.id)
        || loop_.blocks.iter().all(|&block| {
            visited.insert(block);
            loop_.cfg.successors(block).iter().all(|&next| !visited.contains(&next) || closes_finite_loop(block, next))
        })
}
