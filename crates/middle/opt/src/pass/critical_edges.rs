//! `break-crit-edges`: splits each critical edge, that is, each edge from a block with several successors to one with
//! several predecessors.
//!
//! Needs the control-flow graph. Preserves nothing.

use bezoar_ir::Block;

use crate::analysis::{Cfg, PreservedAnalyses};
use crate::context::PassContext;
use crate::utility::edges;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let cfg = pass.analysis::<Cfg>();
    let mut count = 0;
    let differ = |blocks: &[Block]| blocks.iter().any(|&block| block != blocks[0]);
    for from in pass.body.blocks().filter(|&from| differ(cfg.successors(from))).collect::<Vec<_>>() {
        let mut targets: Vec<Block> =
            cfg.successors(from).iter().copied().filter(|&to| differ(cfg.predecessors(to))).collect();
        targets.sort_unstable();
        targets.dedup();
        for to in targets {
            count += usize::from(edges::split_edge(pass.context, pass.body, from, to).is_some());
        }
    }
    pass.counters.add("edges split", count);
    PreservedAnalyses::none().if_changed(count > 0)
}
