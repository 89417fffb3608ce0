//! The dominator tree, by the simple version of Lengauer and Tarjan's algorithm ("A Fast Algorithm for Finding
//! Dominators in a Flowgraph", 1979): path compression without balancing. The tree is then numbered in preorder, so
//! that a dominance query takes constant time.

use super::flow::{Flow, UNREACHED};
use crate::{Block, Lists, Table};

pub struct Dominators {
    nodes: Table<Block, Node>,
}

/// A block dominates exactly those whose `start` lies in its own `start..start + size`.
#[derive(Clone, Copy, Default)]
struct Node {
    parent: Option<Block>,
    start: u32,
    size: u32,
}

impl Dominators {
    pub fn new(flow: &Flow) -> Self {
        let parents = immediate_dominators(flow);
        let block = |number: usize| flow.preorder[number].0;
        let mut nodes = Table::filled(Node::default(), flow.block_id_count());
        for number in (0..parents.len()).rev() {
            nodes[block(number)].size += 1;
            if number != 0 {
                nodes[block(parents[number] as usize)].size += nodes[block(number)].size;
            }
        }
        let mut next_free = vec![1; parents.len()];
        for (number, &parent) in parents.iter().enumerate().skip(1) {
            let node = &mut nodes[block(number)];
            (node.parent, node.start) = (Some(block(parent as usize)), next_free[parent as usize]);
            next_free[parent as usize] += node.size;
            next_free[number] = node.start + 1;
        }
        Self { nodes }
    }

    /// `None` for the entry and for unreachable blocks.
    #[inline]
    pub fn immediate(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// Whether every path to `block` passes `dominator`. A block dominates itself and all unreachable ones.
    #[inline]
    pub fn dominates(&self, dominator: Block, block: Block) -> bool {
        let (above, below) = (self.nodes[dominator], self.nodes[block]);
        below.size == 0 || below.start.wrapping_sub(above.start) < above.size
    }

    /// A reachable block's number in a preorder walk of the tree.
    #[inline]
    pub fn preorder_number(&self, block: Block) -> u32 {
        self.nodes[block].start
    }

    /// How many blocks a reachable block dominates, itself included. Their preorder numbers follow its own.
    #[inline]
    pub fn subtree_size(&self, block: Block) -> u32 {
        self.nodes[block].size
    }

    /// The blocks that each one immediately dominates, in reverse postorder.
    pub fn children(&self, flow: &Flow) -> Lists<Block, Block> {
        let blocks = flow.reverse_postorder().iter();
        let edges: Vec<_> = blocks.filter_map(|&block| Some((self.immediate(block)?, block))).collect();
        Lists::group(self.nodes.len(), &edges)
    }
}

/// Each reachable block's immediate dominator. Blocks go by their preorder numbers.
fn immediate_dominators(flow: &Flow) -> Vec<u32> {
    let count = flow.preorder.len();
    let mut forest = Forest::new(count);
    let mut dominators = vec![0; count];
    // Blocks that wait for their semidominator's subtree to be finished, as linked lists.
    let (mut first_waiting, mut next_waiting) = (vec![UNREACHED; count], vec![UNREACHED; count]);
    for (number, &(block, parent)) in flow.preorder.iter().enumerate().skip(1).rev() {
        for &predecessor in flow.predecessors(block).iter().filter(|&&block| flow.is_reachable(block)) {
            let lowest = forest.lowest_on_path(flow.numbers[predecessor]);
            forest.semidominators[number] = forest.semidominators[number].min(forest.semidominators[lowest as usize]);
        }
        let semidominator = forest.semidominators[number] as usize;
        next_waiting[number] = std::mem::replace(&mut first_waiting[semidominator], number as u32);
        forest.ancestors[number] = parent;
        let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], UNREACHED);
        while waiting != UNREACHED {
            let lowest = forest.lowest_on_path(waiting);
            dominators[waiting as usize] =
                if forest.semidominators[lowest as usize] < parent { lowest } else { parent };
            waiting = next_waiting[waiting as usize];
        }
    }
    for number in 1..count {
        if dominators[number] != forest.semidominators[number] {
            dominators[number] = dominators[dominators[number] as usize];
        }
    }
    dominators
}

/// The finished parts of the depth-first tree.
struct Forest {
    semidominators: Vec<u32>,
    ancestors: Vec<u32>,
    lowest: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    fn new(count: usize) -> Self {
        let identity: Vec<u32> = (0..count as u32).collect();
        Self { semidominators: identity.clone(), ancestors: vec![UNREACHED; count], lowest: identity, path: Vec::new() }
    }

    /// The node with the least semidominator between `start` and its root, the root excluded.
    fn lowest_on_path(&mut self, start: u32) -> u32 {
        let mut node = start as usize;
        while self.ancestors.get(self.ancestors[node] as usize).is_some_and(|&above| above != UNREACHED) {
            self.path.push(node);
            node = self.ancestors[node] as usize;
        }
        while let Some(node) = self.path.pop() {
            let ancestor = self.ancestors[node] as usize;
            let semidominator = |node: usize| self.semidominators[self.lowest[node] as usize];
            if semidominator(ancestor) < semidominator(node) {
                self.lowest[node] = self.lowest[ancestor];
            }
            self.ancestors[node] = self.ancestors[ancestor];
        }
        self.lowest[start as usize]
    }
}
