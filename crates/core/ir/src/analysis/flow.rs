//! The control-flow graph, and the depth-first walk that other analyses start from.

use crate::{Block, Body, Lists, Table};

pub struct Flow {
    successors: Lists<Block, Block>,
    predecessors: Lists<Block, Block>,
    /// Reachable blocks in the order that the walk met them, each with the number of the one it came from.
    pub(super) preorder: Vec<(Block, u32)>,
    /// Each block's index in `preorder`.
    pub(super) numbers: Table<Block, u32>,
    reverse_postorder: Vec<Block>,
}

pub(super) const UNREACHED: u32 = u32::MAX;

impl Flow {
    pub fn new(body: &Body) -> Self {
        let mut edges = Vec::with_capacity(2 * body.block_id_count());
        for from in body.blocks() {
            edges.extend(body.successors(from).map(|to| (from, to)));
        }
        Self::from_edges(body.entry(), body.block_id_count(), edges)
    }

    /// The graph of any `edges` among the first `block_count` blocks.
    pub fn from_edges(entry: Block, block_count: usize, mut edges: Vec<(Block, Block)>) -> Self {
        let successors = Lists::group(block_count, &edges);
        edges.iter_mut().for_each(|(from, to)| std::mem::swap(from, to));
        let mut flow = Self {
            successors,
            predecessors: Lists::group(block_count, &edges),
            preorder: Vec::with_capacity(block_count),
            numbers: Table::filled(UNREACHED, block_count),
            reverse_postorder: Vec::with_capacity(block_count),
        };
        flow.walk(entry);
        flow
    }

    /// Takes successors last to first, so that the reverse postorder has them first to last.
    fn walk(&mut self, entry: Block) {
        self.numbers[entry] = 0;
        self.preorder.push((entry, 0));
        let mut path = vec![(entry, self.successors[entry].iter())];
        while let Some((block, left)) = path.last_mut() {
            match left.next_back() {
                Some(&next) if self.numbers[next] == UNREACHED => {
                    self.numbers[next] = self.preorder.len() as u32;
                    self.preorder.push((next, self.numbers[*block]));
                    path.push((next, self.successors[next].iter()));
                }
                Some(_) => {}
                None => self.reverse_postorder.extend(path.pop().map(|(block, _)| block)),
            }
        }
        self.reverse_postorder.reverse();
    }

    /// One more than the highest block id.
    pub fn block_id_count(&self) -> usize {
        self.numbers.len()
    }

    /// Once for each edge.
    #[inline]
    pub fn successors(&self, block: Block) -> &[Block] {
        &self.successors[block]
    }

    /// Once for each edge, in the order of the body; unreachable blocks included.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.numbers[block] != UNREACHED
    }

    /// The reachable blocks, each before its successors except along edges that close a cycle.
    pub fn reverse_postorder(&self) -> &[Block] {
        &self.reverse_postorder
    }
}
