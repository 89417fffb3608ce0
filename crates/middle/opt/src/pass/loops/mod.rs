//! Passes on natural loops, and `loop-simplify`.
//!
//! There is no loop pass manager. Each pass builds a [`LoopNest`], which puts the loops into canonical form, and walks
//! them from the inside out. All need the control-flow graph, the dominators and the loops.

pub mod deletion;
pub mod idiom;
pub mod indvars;
pub mod lcssa;
pub mod licm;
pub mod load_elim;
pub mod recurrences;
pub mod reduce;
pub mod rotate;
mod round;
mod size;
pub mod unroll;
pub mod unswitch;
pub mod warnings;

use bezoar_ir::{AttachmentKind, Block, Body, Context, Id, Op};

use crate::analysis::{CanonicalLoop, Loop, LoopNest, PreservedAnalyses};
use crate::context::PassContext;
use crate::utility::{edges, loop_id};

/// A loop with more ways back is a dispatcher, which one latch would only slow down.
const MAX_MERGED_LATCHES: usize = 4;

impl LoopNest {
    /// Gives each loop a preheader and one latch where it can. `None` if there are no loops, or if they are nested too
    /// deeply.
    pub(crate) fn new(pass: &mut PassContext<'_>) -> Option<Self> {
        let nest = Self::of(&pass.analyses, pass.body)?;
        let count = pass.body.block_id_count();
        for id in nest.loops.loops.ids() {
            nest.add_preheader(pass.context, pass.body, id);
            nest.merge_latches(pass.context, pass.body, id);
            nest.separate_latch(pass.context, pass.body, id);
        }
        if pass.body.block_id_count() == count {
            return Some(nest);
        }
        pass.analyses.clear();
        Some(Self { has_new_blocks: true, ..Self::of(&pass.analyses, pass.body)? })
    }

    fn add_preheader(&self, context: &Context, body: &mut Body, id: Loop) {
        let entering: Vec<Block> = self.entering_blocks(id).collect();
        if !matches!(entering[..], [only] if body.op(edges::terminator(body, only)) == Op::Br) {
            edges::split_predecessors(context, body, self.loops.loops[id].header, &entering);
        }
    }

    fn merge_latches(&self, context: &Context, body: &mut Body, id: Loop) {
        if !(2..=MAX_MERGED_LATCHES).contains(&self.latches(id).count()) {
            return;
        }
        let (latches, hints) = (self.latches(id).collect::<Vec<_>>(), self.loop_id(body, id));
        let Some(merged) = edges::split_predecessors(context, body, self.loops.loops[id].header, &latches) else {
            return;
        };
        if hints.is_some() {
            latches.iter().for_each(|&latch| loop_id::set(body, latch, None));
            loop_id::set(body, merged, hints);
        }
    }

    /// Gives a loop a latch of its own if an inner loop leaves straight to its header. The hints on that branch are the
    /// inner loop's only if it closes that loop too.
    fn separate_latch(&self, context: &Context, body: &mut Body, id: Loop) {
        let mut latches = self.latches(id);
        let (Some(latch), None) = (latches.next(), latches.next()) else { return };
        if self.loops.innermost(latch) == Some(id) {
            return;
        }
        let header = self.loops.loops[id].header;
        let Some(own) = edges::split_edge(context, body, latch, header) else { return };
        let is_other_back_edge = |&to: &Block| to != header && self.dominators.dominates(to, latch);
        if !self.cfg.successors(latch).iter().any(is_other_back_edge) {
            loop_id::set(body, own, body.attachment(edges::terminator(body, latch), AttachmentKind::LOOP));
            loop_id::set(body, latch, None);
        }
    }
}

/// Gives each exit of the loop that is also reached from elsewhere a block of its own. Returns them all, if it could.
pub fn dedicate_exits(context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>) -> Option<Vec<Block>> {
    let mut exits: Vec<(Block, Block)> =
        loop_.blocks.iter().flat_map(|&from| body.successors(from).map(move |to| (to, from))).collect();
    exits.retain(|&(to, _)| !loop_.contains(to));
    exits.sort_unstable();
    exits.dedup();
    let own = |group: &[(Block, Block)]| {
        let (to, sources) = (group[0].0, group.iter().map(|edge| edge.1).collect::<Vec<_>>());
        let is_dedicated = to.index() < loop_.cfg.block_id_count()
            && loop_.cfg.predecessors(to).iter().all(|&from| loop_.contains(from));
        if is_dedicated { Some(to) } else { edges::split_predecessors(context, body, to, &sources) }
    };
    exits.chunk_by(|first, second| first.0 == second.0).map(own).collect::<Vec<_>>().into_iter().collect()
}

/// `loop-simplify`: gives each loop a preheader, one latch and dedicated exits. Preserves nothing.
pub fn simplify(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let count = pass.body.block_id_count();
    nest.canonical_loops().for_each(|loop_| _ = dedicate_exits(pass.context, pass.body, &loop_));
    if pass.body.block_id_count() > count { PreservedAnalyses::none() } else { nest.preserve_cfg(false) }
}
