//! The nest of natural loops: cycles that are entered only through one block, their header.
//!
//! Loops are found innermost first, by a walk back from each header's latches that steps over finished loops with
//! union-find, as in Tarjan's test for reducibility (1974). An irreducible cycle is not a loop here.

use super::{Dominators, Flow};
use crate::{Block, Table};

id! {
    /// Inner loops have lower ids than the loops around them.
    pub struct Loop;
}

#[derive(Clone, Copy, Debug)]
pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// A loop contains exactly those whose `start` lies in its own `start..start + size`.
    start: u32,
    size: u32,
}

pub struct Loops {
    pub loops: Table<Loop, LoopData>,
    innermost: Table<Block, Option<Loop>>,
}

impl Loops {
    pub fn new(flow: &Flow, dominators: &Dominators) -> Self {
        let mut nest = Self { loops: Table::default(), innermost: Table::filled(None, flow.block_id_count()) };
        // For each loop, one that is known to surround it, or itself.
        let mut surrounding = Table::<Loop, Loop>::default();
        let mut pending = Vec::new();
        for &header in flow.reverse_postorder().iter().rev() {
            let is_latch = |block: &&Block| flow.is_reachable(**block) && dominators.dominates(header, **block);
            pending.extend(flow.predecessors(header).iter().filter(is_latch));
            if !pending.is_empty() {
                let new = nest.loops.push(LoopData { header, parent: None, depth: 1, start: 0, size: 1 });
                surrounding.push(new);
                nest.innermost[header] = Some(new);
                nest.collect_blocks(flow, new, &mut pending, &mut surrounding);
            }
        }
        nest.number();
        nest
    }

    /// Walks back from the latches in `pending` to the header, stepping over inner loops.
    fn collect_blocks(
        &mut self,
        flow: &Flow,
        new: Loop,
        pending: &mut Vec<Block>,
        surrounding: &mut Table<Loop, Loop>,
    ) {
        while let Some(mut block) = pending.pop() {
            if let Some(mut inner) = self.innermost[block] {
                while surrounding[inner] != inner {
                    surrounding[inner] = surrounding[surrounding[inner]];
                    inner = surrounding[inner];
                }
                if inner == new {
                    continue;
                }
                surrounding[inner] = new;
                self.loops[inner].parent = Some(new);
                self.loops[new].size += self.loops[inner].size;
                block = self.loops[inner].header;
            } else {
                self.innermost[block] = Some(new);
            }
            pending.extend(flow.predecessors(block).iter().filter(|&&block| flow.is_reachable(block)));
        }
    }

    fn number(&mut self) {
        let mut next_free = Table::<Loop, u32>::filled(0, self.loops.len());
        let mut next_outermost = 0;
        for id in self.loops.ids().rev() {
            let parent = self.loops[id].parent;
            let free = parent.map_or(&mut next_outermost, |parent| &mut next_free[parent]);
            self.loops[id].start = *free;
            *free += self.loops[id].size;
            next_free[id] = self.loops[id].start + 1;
            self.loops[id].depth += parent.map_or(0, |parent| self.loops[parent].depth);
        }
    }

    #[inline]
    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// How many loops surround a block.
    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.innermost(block).map_or(0, |id| self.loops[id].depth)
    }

    pub fn is_header(&self, block: Block) -> bool {
        self.innermost(block).is_some_and(|id| self.loops[id].header == block)
    }

    #[inline]
    pub fn contains(&self, outer: Loop, block: Block) -> bool {
        let outer = &self.loops[outer];
        self.innermost(block).is_some_and(|inner| self.loops[inner].start.wrapping_sub(outer.start) < outer.size)
    }
}
