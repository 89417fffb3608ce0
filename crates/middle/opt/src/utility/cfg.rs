//! The facts about control flow that passes share, each computed when it is first asked for.

use std::cell::OnceCell;

use bezoar_ir::analysis::{Dominators, Flow, Loops};
use bezoar_ir::{Block, Body, Lists, Table};

/// A snapshot: it knows nothing of blocks and edges that were made after it.
pub struct Cfg {
    pub flow: Flow,
    dominators: OnceCell<Dominators>,
    children: OnceCell<Lists<Block, Block>>,
    frontiers: OnceCell<Lists<Block, Block>>,
    loops: OnceCell<Loops>,
}

#[derive(Clone, Copy)]
pub enum Visit {
    Enter(Block),
    /// All that the last block to be entered dominates is done.
    Leave,
}

impl Cfg {
    pub fn new(body: &Body) -> Self {
        Self::of_flow(Flow::new(body))
    }

    pub fn of_flow(flow: Flow) -> Self {
        let (dominators, children, frontiers, loops) = Default::default();
        Self { flow, dominators, children, frontiers, loops }
    }

    #[inline]
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| Dominators::new(&self.flow))
    }

    /// The blocks that each one immediately dominates, in reverse postorder.
    pub fn dominator_children(&self) -> &Lists<Block, Block> {
        self.children.get_or_init(|| self.dominators().children(&self.flow))
    }

    /// A walk down the dominator tree from `entry`, in which a block comes after all that lead to it, cycles aside.
    pub fn walk(&self, entry: Block) -> impl Iterator<Item = Visit> {
        let (children, mut pending) = (self.dominator_children(), vec![Visit::Enter(entry)]);
        std::iter::from_fn(move || {
            pending.pop().inspect(|visit| {
                if let Visit::Enter(block) = *visit {
                    pending.push(Visit::Leave);
                    pending.extend(children[block].iter().rev().map(|&child| Visit::Enter(child)));
                }
            })
        })
    }

    pub fn loops(&self) -> &Loops {
        self.loops.get_or_init(|| Loops::new(&self.flow, self.dominators()))
    }

    /// For each block, the joins at which its dominance ends.
    pub fn frontiers(&self) -> &Lists<Block, Block> {
        self.frontiers.get_or_init(|| {
            let (flow, dominators) = (&self.flow, self.dominators());
            let mut latest = Table::<Block, Option<Block>>::filled(None, flow.block_id_count());
            let mut pairs = Vec::new();
            for &join in flow.reverse_postorder().iter().filter(|&&join| flow.predecessors(join).len() > 1) {
                for &predecessor in flow.predecessors(join).iter().filter(|&&block| flow.is_reachable(block)) {
                    let mut next = Some(predecessor);
                    while let Some(block) = next.filter(|_| next != dominators.immediate(join))
                        && latest[block].replace(join) != Some(join)
                    {
                        pairs.push((block, join));
                        next = dominators.immediate(block);
                    }
                }
            }
            Lists::group(flow.block_id_count(), &pairs)
        })
    }
}
