//! Block placement: orders the blocks so that frequent edges fall through, and cold code goes last.
//!
//! Blocks are merged into chains bottom-up, hottest edge first (Pettis and Hansen, "Profile Guided Code Positioning",
//! 1990). Ours keeps the chains in reverse postorder, and only moves the cold ones to the end. It runs after register
//! allocation, when it is known which split edges got no moves, and threads jumps through those empty blocks.

use bezoar_ir::{Id, Table};

use crate::allocate::Allocation;
use crate::machine::{Block, Exit, Function};

/// Below this frequency a chain of blocks goes to the end of the function.
const COLD: f32 = 1.0 / 256.0;
/// From this frequency on, a block that is mostly reached by jumping back is aligned.
const HOT: f32 = 4.0;

pub(crate) struct Placement {
    pub order: Vec<Block>,
    /// For each block, the first one from there on that does more than jump.
    pub destinations: Table<Block, Block>,
    pub aligned: Table<Block, bool>,
}

struct Edge {
    from: Block,
    to: Block,
    frequency: f32,
}

impl Placement {
    pub fn new(function: &Function, allocation: &Allocation, optimise: bool) -> Self {
        let destinations = thread_jumps(function, allocation);
        let order = function.blocks.ids().filter(|&block| destinations[block] == block).collect();
        let mut placement = Self { order, destinations, aligned: Table::filled(false, function.blocks.len()) };
        if optimise && placement.order.len() > 2 {
            let mut edges = placement.edges(function);
            placement.order = placement.chain_blocks(function, &mut edges);
            placement.align_loops(function, &edges);
        }
        placement
    }

    fn edges(&self, function: &Function) -> Vec<Edge> {
        let mut edges = Vec::with_capacity(2 * self.order.len());
        for &from in &self.order {
            let may_fall_through = match function.blocks[from].exit {
                Exit::Jump | Exit::Call => 1,
                Exit::Branch => 2,
                Exit::Switch | Exit::Indirect | Exit::Leave => 0,
            };
            for &next in &function.successors[from][..may_fall_through] {
                edges.push(Edge { from, to: self.destinations[next], frequency: function.edge_frequency(from, next) });
            }
        }
        edges
    }

    /// Joins blocks into chains along the edges that gain most from it.
    fn chain_blocks(&self, function: &Function, edges: &mut [Edge]) -> Vec<Block> {
        // Falling through saves a jump its whole instruction, and a branch only its being taken.
        let gain = |edge: &Edge| {
            let whole = if function.blocks[edge.from].exit == Exit::Branch { 1.0 } else { 1.5 };
            edge.frequency * whole * if edge.to > edge.from { 1.01 } else { 1.0 }
        };
        edges.sort_by(|left, right| gain(right).total_cmp(&gain(left)));
        let count = function.blocks.len();
        let mut next = Table::<Block, Option<Block>>::filled(None, count);
        let mut is_head = Table::<Block, bool>::filled(true, count);
        // For the first and the last block of a chain, the other one.
        let mut other_end: Table<Block, Block> = function.blocks.ids().collect::<Vec<_>>().into();
        for &Edge { from, to, .. } in edges.iter() {
            if next[from].is_none() && is_head[to] && other_end[from] != to {
                next[from] = Some(to);
                is_head[to] = false;
                let (head, tail) = (other_end[from], other_end[to]);
                (other_end[head], other_end[tail]) = (tail, head);
            }
        }
        let chain = |head: Block| std::iter::successors(Some(head), |&block| next[block]);
        let mut heads: Vec<Block> = self.order.iter().copied().filter(|&block| is_head[block]).collect();
        heads.sort_by_cached_key(|&head| chain(head).all(|block| function.blocks[block].frequency < COLD));
        heads.into_iter().flat_map(chain).collect()
    }

    fn align_loops(&mut self, function: &Function, edges: &[Edge]) {
        let mut positions = Table::<Block, usize>::filled(0, function.blocks.len());
        self.order.iter().enumerate().for_each(|(position, &block)| positions[block] = position);
        for edge in edges.iter().filter(|edge| positions[edge.to] <= positions[edge.from]) {
            self.aligned[edge.to] |= edge.frequency >= HOT.max(function.blocks[edge.to].frequency * 0.6);
        }
    }
}

fn thread_jumps(function: &Function, allocation: &Allocation) -> Table<Block, Block> {
    let mut destinations: Table<Block, Block> = function.blocks.ids().collect::<Vec<_>>().into();
    let is_empty = |block: Block| {
        let data = &function.blocks[block];
        data.exit == Exit::Jump
            && data.instructions.range().len() == 1
            && allocation.moves_in(data.instructions).is_empty()
    };
    let empty: Vec<Block> = function.blocks.ids().filter(|&block| block.index() != 0 && is_empty(block)).collect();
    empty.iter().for_each(|&block| destinations[block] = function.successors[block][0]);
    let mut visitors = Table::<Block, Option<Block>>::filled(None, function.blocks.len());
    for &start in &empty {
        let mut end = start;
        while destinations[end] != end && visitors[end] != Some(start) {
            visitors[end] = Some(start);
            end = destinations[end];
        }
        // In a cycle of empty blocks, the one that was met twice stays.
        destinations[end] = end;
        let mut step = start;
        while step != end {
            step = std::mem::replace(&mut destinations[step], end);
        }
    }
    destinations
}
