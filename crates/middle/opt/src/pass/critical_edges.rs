//! `break-crit-edges`: puts a block on each edge from a fork to a join.

use bezoar_ir::Block;

use crate::utility::edges;
use crate::{Changed, Subject};

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let (cfg, mut count) = (subject.cfg(), 0);
    let differ = |blocks: &[Block]| blocks.iter().any(|&block| block != blocks[0]);
    for from in subject.body.blocks().filter(|&from| differ(cfg.flow.successors(from))).collect::<Vec<_>>() {
        let mut targets: Vec<Block> =
            cfg.flow.successors(from).iter().copied().filter(|&to| differ(cfg.flow.predecessors(to))).collect();
        targets.sort_unstable();
        targets.dedup();
        count +=
            targets.into_iter().filter_map(|to| edges::split_edge(subject.context, subject.body, from, to)).count();
    }
    subject.counters.add("edges split", count);
    Changed::control_flow_if(count > 0)
}
