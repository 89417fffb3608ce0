//! The interference test: a forward data-flow analysis of [`Sharing`], for one guest and one host.
//!
//! It covers only a *region*: the blocks on the way from the nearest common dominator of their events to those events.

use bezoar_ir::{Block, Body, Op, Table};

use super::events::{Event, EventKind};
use super::sharing::{GUEST, HOST, Interference, Sharing};
use crate::analysis::alias::ByteMasks;
use crate::analysis::{Cfg, Dominators};
use crate::utility::edges;

/// An event as it concerns the shared bytes.
pub(super) struct Step {
    pub event: Event,
    pub side: usize,
    pub touched: u64,
    pub covered: u64,
    /// Whether it is a copy between the two that would do nothing.
    pub is_link: bool,
    /// For a lifetime marker: whether the other object may be alive there, and whether it may be dead.
    pub other_is_alive: bool,
    pub other_is_dead: bool,
}

/// A guest and its host.
pub(super) struct Pair {
    /// In order of time.
    pub steps: Vec<Step>,
    pub masks: ByteMasks,
    pub initial: Sharing,
    pub is_read_after_return: bool,
}

/// Takes `sharing` through one instruction's steps. If it `is_foreign`, it also accesses what has escaped.
fn apply(steps: &mut [Step], sharing: &mut Sharing, all: u64, is_foreign: bool) -> Result<(), Interference> {
    let (mut read, mut written) = ([0; 2], [0; 2]);
    let before = *sharing;
    for step in steps {
        let side = step.side;
        match step.event.kind {
            EventKind::Start | EventKind::End => {
                (step.other_is_alive, step.other_is_dead) = (before.other(side).is_alive, before.other(side).is_dead);
                sharing.mark_lifetime(side, step.event.kind == EventKind::Start);
            }
            EventKind::Overwrite(_) if step.is_link => sharing.copy(side, step.touched, step.covered),
            EventKind::Overwrite(_) => {
                written[side] |= step.touched;
                sharing.write(side, step.touched, step.covered);
            }
            EventKind::Access(access) => {
                read[side] |= if access.reads() { step.touched } else { 0 };
                if access.writes() {
                    written[side] |= step.touched;
                    sharing.write(side, step.touched, 0);
                }
            }
            EventKind::Capture(capture) => sharing.capture(side, capture)?,
        }
    }
    if is_foreign {
        sharing.access_escaped(all)?;
    }
    for side in [GUEST, HOST] {
        // A call may read before or after it writes, and may rely on its arguments being apart.
        before.read(side, read[side])?;
        sharing.read(side, read[side])?;
        if written[side] != 0 && read[1 - side] | written[1 - side] != 0 {
            return Err(Interference);
        }
    }
    Ok(())
}

/// What is kept for each block, under its index in reverse postorder.
#[derive(Clone, Default)]
struct BlockData {
    /// The lowest index among the blocks that it can lead to, itself included.
    earliest: Option<u32>,
    may_return: bool,
    is_in_region: bool,
    at_start: Option<Sharing>,
    is_pending: bool,
}

pub(super) struct Solver<'a> {
    body: &'a Body,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    foreign_accesses: &'a [u32],
    indices: Table<Block, u32>,
    blocks: Vec<BlockData>,
    region: Vec<u32>,
    /// How many more blocks and events may be looked at, for all pairs together.
    pub fuel: usize,
}

impl<'a> Solver<'a> {
    pub fn new(
        body: &'a Body,
        cfg: &'a Cfg,
        dominators: &'a Dominators,
        foreign_accesses: &'a [u32],
        fuel: usize,
    ) -> Self {
        let order = cfg.reverse_postorder();
        let mut indices = Table::filled(0, cfg.block_id_count());
        order.iter().zip(0..).for_each(|(&block, index)| indices[block] = index);
        let blocks = vec![BlockData::default(); order.len()];
        let mut solver = Self { body, cfg, dominators, foreign_accesses, indices, blocks, region: Vec::new(), fuel };
        for (&block, index) in order.iter().zip(0..) {
            solver.flood_backwards(index, |data| *data.earliest.get_or_insert(index) == index && data.enter());
            solver.clear_region();
            if solver.returns(block) {
                solver.flood_backwards(index, |data| !std::mem::replace(&mut data.may_return, true));
                solver.clear_region();
            }
        }
        solver
    }

    fn block(&self, index: u32) -> Block {
        self.cfg.reverse_postorder()[index as usize]
    }

    fn returns(&self, block: Block) -> bool {
        self.body.op(edges::terminator(self.body, block)) == Op::Ret
    }

    /// Adds to the region `start` and the blocks that lead to it, as far as `visit` accepts them.
    fn flood_backwards(&mut self, start: u32, mut visit: impl FnMut(&mut BlockData) -> bool) {
        let mut next = self.region.len();
        if visit(&mut self.blocks[start as usize]) {
            self.region.push(start);
        }
        while let Some(&index) = self.region.get(next) {
            next += 1;
            for &from in self.cfg.predecessors(self.block(index)) {
                if self.cfg.is_reachable(from) && visit(&mut self.blocks[self.indices[from] as usize]) {
                    self.region.push(self.indices[from]);
                }
            }
        }
    }

    fn clear_region(&mut self) {
        for index in self.region.drain(..) {
            let data = &mut self.blocks[index as usize];
            (data.is_in_region, data.at_start, data.is_pending) = (false, None, false);
        }
    }

    /// Finds the region of some steps, in reverse postorder.
    fn find_region(&mut self, steps: &[Step]) {
        self.clear_region();
        let mut top = self.block(steps[0].event.block);
        for step in steps {
            while !self.dominators.dominates(top, self.block(step.event.block)) {
                top = self.dominators.immediate(top).expect("the entry dominates all");
            }
        }
        self.blocks[self.indices[top] as usize].enter();
        self.region.push(self.indices[top]);
        steps.iter().for_each(|step| self.flood_backwards(step.event.block, BlockData::enter));
        self.region.sort_unstable();
    }

    /// On success, the steps of lifetime markers say what holds of the other object.
    pub fn solve(&mut self, pair: &mut Pair) -> Result<(), Interference> {
        self.find_region(&pair.steps);
        self.arrive(self.region[0], pair.initial);
        while self.region.iter().any(|&index| self.blocks[index as usize].is_pending) {
            // Running short uses up the rest, so that no later pair has its region found in vain.
            self.fuel = self.fuel.saturating_sub(self.region.len() + pair.steps.len());
            if self.fuel == 0 {
                return Err(Interference);
            }
            for position in 0..self.region.len() {
                let index = self.region[position];
                let data = &mut self.blocks[index as usize];
                if let (true, Some(sharing)) = (std::mem::take(&mut data.is_pending), data.at_start) {
                    let at_end = self.through_block(pair, index, sharing)?;
                    self.leave_block(pair, index, at_end)?;
                }
            }
        }
        Ok(())
    }

    fn arrive(&mut self, index: u32, sharing: Sharing) {
        let data = &mut self.blocks[index as usize];
        let joined = Some(data.at_start.map_or(sharing, |known| known.join(sharing)));
        data.is_pending |= joined != data.at_start;
        data.at_start = joined;
    }

    fn through_block(&self, pair: &mut Pair, index: u32, mut sharing: Sharing) -> Result<Sharing, Interference> {
        let all = pair.masks.all();
        let start = pair.steps.partition_point(|step| step.event.block < index);
        let count = pair.steps[start..].iter().take_while(|step| step.event.block == index).count();
        let mut passed = self.foreign_accesses[index as usize];
        for steps in
            pair.steps[start..start + count].chunk_by_mut(|first, second| first.event.time == second.event.time)
        {
            let Event { inst, foreign_accesses, kind, .. } = steps[0].event;
            let follows_foreign_access = foreign_accesses > passed;
            if follows_foreign_access {
                sharing.access_escaped(all)?;
            }
            passed = foreign_accesses;
            // A call or a copy may be that access itself.
            let is_call = self.body.op(inst).call_site().is_some() && !kind.is_marker();
            apply(steps, &mut sharing, all, follows_foreign_access && is_call)?;
        }
        if self.foreign_accesses[index as usize + 1] > passed {
            sharing.access_escaped(all)?;
        }
        Ok(sharing)
    }

    fn leave_block(&mut self, pair: &Pair, index: u32, sharing: Sharing) -> Result<(), Interference> {
        let (block, top, all) = (self.block(index), self.region[0], pair.masks.all());
        let mut may_return = self.returns(block);
        for &next in self.cfg.successors(block) {
            let next = self.indices[next];
            let data = &self.blocks[next as usize];
            if data.is_in_region {
                self.arrive(next, sharing);
                continue;
            }
            // Outside the region only escaped pointers are used, and the only way back is through its top.
            let mut outside = sharing;
            outside.access_escaped(all)?;
            may_return |= data.may_return;
            if data.earliest <= Some(top) {
                self.arrive(top, outside);
            }
        }
        if may_return && pair.is_read_after_return { sharing.read(HOST, all) } else { Ok(()) }
    }
}

impl BlockData {
    /// Puts the block in the region, and says whether that is new.
    fn enter(&mut self) -> bool {
        !std::mem::replace(&mut self.is_in_region, true)
    }
}
