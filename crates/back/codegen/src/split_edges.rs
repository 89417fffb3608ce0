//! Splits the edges into blocks with phis, so that a terminator can be replaced by many blocks and the phis stay right.

use bezoar_ir::{Block, Body, Builder, Context, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// For each edge, the one new block that all paths along it go through.
#[derive(Default)]
pub(crate) struct SplitEdges(FxHashMap<(Block, Block), Block>);

impl SplitEdges {
    /// Where the code that replaces the terminator of `from` has to go in order to get to `to`.
    pub fn towards(&mut self, context: &Context, body: &mut Body, from: Block, to: Block) -> Block {
        if body.first_inst(to).is_none_or(|first| body.op(first) != Op::Phi) {
            return to;
        }
        self.split(context, body, from, to)
    }

    /// The block on the edge, whether or not `to` has phis.
    pub fn split(&mut self, context: &Context, body: &mut Body, from: Block, to: Block) -> Block {
        *self.0.entry((from, to)).or_insert_with(|| {
            let exit = body.new_block_after(from);
            Builder::at_end(context, body, exit).br(to);
            exit
        })
    }

    pub fn update_phis(self, body: &mut Body) {
        for to in self.0.keys().map(|&(_, to)| to).collect::<FxHashSet<_>>() {
            for phi in body.phis(to).collect::<Vec<_>>() {
                for [_, from] in body.operands_mut(phi).as_chunks_mut().0 {
                    if let Some(&exit) = from.as_block().and_then(|from| self.0.get(&(from, to))) {
                        *from = exit.into();
                    }
                }
            }
        }
    }
}
