//! The cached analyses of control flow. All are derived from [`Cfg`], so a pass that preserves it preserves them all.

pub use bezoar_ir::analysis::{Dominators, Flow as Cfg, Loop, Loops};
use bezoar_ir::{Block, Body, Id, Lists, Table};

use super::{Analysis, Inputs};

impl Analysis for Cfg {
    const NAME: &str = "control-flow graph";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        Self::new(inputs.function().body)
    }

    /// The order of a block's edges does not count, so a pass may swap the targets of a branch.
    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        let sorted = |blocks: &[Block]| {
            let mut blocks = blocks.to_vec();
            blocks.sort_unstable();
            blocks
        };
        let has_same_edges = |block: Block| {
            block.index() < self.block_id_count()
                && sorted(self.successors(block)) == sorted(fresh.successors(block))
                && sorted(self.predecessors(block)) == sorted(fresh.predecessors(block))
        };
        self.reverse_postorder()[0] == body.entry() && body.blocks().all(has_same_edges)
    }
}

impl Analysis for Dominators {
    const NAME: &str = "dominators";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        Self::new(&inputs.get::<Cfg>())
    }

    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        body.blocks().all(|block| self.immediate(block) == fresh.immediate(block))
    }
}

/// The blocks that each block immediately dominates, in reverse postorder.
pub struct DominatorTree(Lists<Block, Block>);

#[derive(Clone, Copy)]
pub enum Visit {
    Enter(Block),
    /// The walk is done with the subtree that it entered last.
    Leave,
}

impl DominatorTree {
    /// A depth-first walk from `entry`. A block comes after all its predecessors, except around a cycle.
    pub fn walk(&self, entry: Block) -> impl Iterator<Item = Visit> {
        let mut pending = vec![Visit::Enter(entry)];
        std::iter::from_fn(move || {
            let visit = pending.pop()?;
            if let Visit::Enter(block) = visit {
                pending.push(Visit::Leave);
                pending.extend(self.0[block].iter().rev().map(|&child| Visit::Enter(child)));
            }
            Some(visit)
        })
    }
}

impl Analysis for DominatorTree {
    const NAME: &str = "dominator tree";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        Self(inputs.get::<Dominators>().children(&inputs.get::<Cfg>()))
    }

    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        body.blocks().all(|block| self.0[block] == fresh.0[block])
    }
}

/// Computed as in Cooper, Harvey and Kennedy, "A Simple, Fast Dominance Algorithm" (2001).
pub struct DominanceFrontiers(Lists<Block, Block>);

impl DominanceFrontiers {
    /// The joins at which the dominance of `block` ends.
    #[inline]
    pub fn of(&self, block: Block) -> &[Block] {
        &self.0[block]
    }
}

impl Analysis for DominanceFrontiers {
    const NAME: &str = "dominance frontiers";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        let cfg = inputs.get::<Cfg>();
        let dominators = inputs.get::<Dominators>();
        let mut latest_join = Table::<Block, Option<Block>>::filled(None, cfg.block_id_count());
        let mut pairs = Vec::new();
        for &join in cfg.reverse_postorder().iter().filter(|&&join| cfg.predecessors(join).len() > 1) {
            for &predecessor in cfg.predecessors(join).iter().filter(|&&block| cfg.is_reachable(block)) {
                let mut runner = Some(predecessor);
                while let Some(block) = runner
                    && runner != dominators.immediate(join)
                    && latest_join[block] != Some(join)
                {
                    latest_join[block] = Some(join);
                    pairs.push((block, join));
                    runner = dominators.immediate(block);
                }
            }
        }
        Self(Lists::group(cfg.block_id_count(), &pairs))
    }

    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        body.blocks().all(|block| self.of(block) == fresh.of(block))
    }
}

impl Analysis for Loops {
    const NAME: &str = "loops";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        Self::new(&inputs.get::<Cfg>(), &inputs.get::<Dominators>())
    }

    fn agrees_with(&self, fresh: &Self, body: &Body) -> bool {
        body.blocks().all(|block| self.innermost(block) == fresh.innermost(block))
    }
}

/// The blocks of each loop. A block is listed once for each loop around it, so ask only if the nesting is shallow.
pub struct LoopBlocks {
    blocks: Lists<Loop, Block>,
    loop_count: usize,
}

impl LoopBlocks {
    /// In reverse postorder, with those of inner loops.
    pub fn of(&self, id: Loop) -> &[Block] {
        &self.blocks[id]
    }
}

impl Analysis for LoopBlocks {
    const NAME: &str = "blocks of the loops";

    fn compute(inputs: &mut Inputs<'_>) -> Self {
        let loops = inputs.get::<Loops>();
        let mut pairs = Vec::new();
        for &block in inputs.get::<Cfg>().reverse_postorder() {
            let around = std::iter::successors(loops.innermost(block), |&id| loops.loops[id].parent);
            pairs.extend(around.map(|id| (id, block)));
        }
        let loop_count = loops.loops.len();
        Self { blocks: Lists::group(loop_count, &pairs), loop_count }
    }

    fn agrees_with(&self, fresh: &Self, _: &Body) -> bool {
        self.loop_count == fresh.loop_count && (0..self.loop_count).map(Loop::new).all(|id| self.of(id) == fresh.of(id))
    }
}
