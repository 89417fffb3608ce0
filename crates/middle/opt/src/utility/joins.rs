//! Keeps a pass linear next to blocks with very many predecessors. Each edit of a block's edges would otherwise have
//! to search the phis of such a successor.

use bezoar_ir::{Block, Body, Builder, Context, Op, Value};
use rustc_hash::FxHashMap;

use super::edges;

const MAX_EDGES: usize = 1024;

pub fn is_wide(body: &Body, block: Block) -> bool {
    body.phis(block).next().is_some_and(|phi| body.operands(phi).len() > 2 * MAX_EDGES)
}

/// Puts an empty block between each wide join and those of its predecessors that `will_change`.
pub fn split_edges(context: &Context, body: &mut Body, will_change: impl Fn(&Body, Block) -> bool) {
    let needs_split = |body: &Body, from: Block, join: Block| {
        let last = edges::terminator(body, from);
        matches!(body.op(last), Op::Br | Op::CondBr | Op::Switch)
            && body.operands(last).len() <= MAX_EDGES
            && body.successors(from).filter(|&next| next == join).count() == 1
            && will_change(body, from)
    };
    for join in body.blocks().filter(|&block| is_wide(body, block)).collect::<Vec<_>>() {
        let sources = body.phis(join).take(1).flat_map(|phi| body.incoming(phi)).map(|(_, from)| from);
        let mut middles = FxHashMap::<Value, Value>::default();
        for from in sources.filter(|&from| needs_split(body, from, join)).collect::<Vec<_>>() {
            let middle = body.new_block_after(from);
            Builder::at_end(context, body, middle).br(join);
            edges::retarget(body, from, join, middle);
            middles.insert(from.into(), middle.into());
        }
        edges::for_each_phi(body, join, |body, phi| {
            body.operands_mut(phi).iter_mut().for_each(|operand| *operand = *middles.get(operand).unwrap_or(operand));
        });
    }
}
