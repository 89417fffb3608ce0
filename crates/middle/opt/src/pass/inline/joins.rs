//! Keeps inlining linear next to blocks with very many predecessors. Inlining splits the block of the call, and each
//! split would otherwise have to search the phis of such a successor.

use bezoar_ir::{Block, Body, Builder, Context, Op, Value};
use rustc_hash::FxHashMap;

use crate::utility::edges;

const MAX_EDGES: usize = 1024;

pub(super) fn is_wide(body: &Body, block: Block) -> bool {
    body.phis(block).next().is_some_and(|phi| body.operands(phi).len() > 2 * MAX_EDGES)
}

/// Puts an empty block between each wide join and the blocks with calls that branch to it.
pub(super) fn split_edges(context: &Context, body: &mut Body) {
    let needs_split = |body: &Body, from: Block, join: Block| {
        matches!(body.op(edges::terminator(body, from)), Op::Br | Op::CondBr)
            && body.successors(from).filter(|&next| next == join).count() == 1
            && body.insts(from).any(|inst| super::is_call(body, inst))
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
