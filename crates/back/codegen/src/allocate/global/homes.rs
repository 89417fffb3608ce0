//! Chooses the register that each segment would best be in. Costs are in accesses to memory for each call.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bezoar_ir::Table;

use super::liveness::{Liveness, Segment};
use super::occupancy::Occupancy;
use super::webs::{Segments, Webs, Wish};
use crate::machine::{Block, Function};
use crate::registers::{Physical, RegisterFile, RegisterSet};

const MOVE: f32 = 0.5;
/// Saving a value round an instruction that needs its register.
const CLOBBER: f32 = 1.5;
/// Being in a register on only one side of an edge.
const CROSSING: f32 = 0.8;
/// Saving and restoring a register for the caller.
pub const FIRST_USE: f32 = 1.25;
/// Added to a web's points when its density is reckoned, so that being short is not everything.
const LEAST_POINTS: f32 = 60.0;
/// How many registers may be tried for the parts of a web.
const MAX_ROUNDS: u8 = 3;
const SWEEPS: usize = 4;

pub struct Plan {
    pub taken: Occupancy,
    pub clobbered: Occupancy,
    /// The registers that can be written at no further cost.
    pub usable: RegisterSet,
}

/// What a web does in one block.
struct Node {
    block: Block,
    frequency: f32,
    uses: f32,
    taken: RegisterSet,
    clobbered: RegisterSet,
    is_live_in: bool,
    is_live_out: bool,
    /// From -1 for memory to 1 for the register.
    leaning: f32,
}

struct Planner<'a> {
    function: &'a Function,
    file: &'a RegisterFile,
    liveness: &'a mut Liveness,
    webs: &'a Webs,
    plan: Plan,
    nodes: Vec<Node>,
    /// Indices into `nodes`, which may be stale.
    node_of: Table<Block, u32>,
}

pub fn assign(function: &Function, file: &RegisterFile, liveness: &mut Liveness, webs: &Webs) -> Plan {
    let plan = Plan {
        taken: Occupancy::empty(function),
        clobbered: Occupancy::of_instructions(function),
        usable: file.allocatable - file.preserved,
    };
    let mut planner = Planner {
        function,
        file,
        liveness,
        webs,
        plan,
        nodes: Vec::new(),
        node_of: Table::filled(0, function.blocks.len()),
    };
    let mut items: Vec<(Segments, u8)> =
        webs.segments.values().iter().filter(|list| !list.is_empty()).map(|list| (list.clone(), 1)).collect();
    let mut queue: BinaryHeap<_> =
        items.iter().enumerate().map(|(index, item)| (planner.priority(&item.0), Reverse(index as u32))).collect();
    while let Some((_, Reverse(index))) = queue.pop() {
        let (mut segments, round) = std::mem::take(&mut items[index as usize]);
        let count = segments.len();
        planner.place(&segments);
        segments.retain(|segment| planner.liveness.segments[*segment].home.is_none());
        if round < MAX_ROUNDS
            && segments.len() < count
            && segments.iter().any(|&segment| planner.liveness.segments[segment].uses > 0.0)
        {
            queue.push((planner.priority(&segments), Reverse(items.len() as u32)));
            items.push((segments, round + 1));
        }
    }
    planner.plan
}

impl Planner<'_> {
    /// The bits of a positive float sort as it does.
    fn priority(&self, segments: &[Segment]) -> u32 {
        let (mut gain, mut points) = (0.0, LEAST_POINTS);
        for &segment in segments {
            let data = &self.liveness.segments[segment];
            let is_bound = self.webs.wishes[segment].iter().any(|wish| matches!(wish.0, Wish::Register(_)));
            gain += (data.uses + f32::from(u8::from(is_bound)) * MOVE) * self.function.blocks[data.block].frequency;
            points += (data.end - data.start) as f32;
        }
        (gain / points).to_bits()
    }

    fn place(&mut self, segments: &[Segment]) {
        self.survey(segments);
        let class = RegisterSet::class(self.function.classes[self.liveness.segments[segments[0]].value]);
        let conflicts = self.nodes.iter().fold(RegisterSet::EMPTY, |set, node| set | node.taken | node.clobbered);
        let free = (self.plan.usable & class) - conflicts;
        let gain: f32 = self.nodes.iter().map(|node| node.uses * node.frequency).sum();
        let candidates = match () {
            _ if !free.is_empty() => free,
            _ if gain > FIRST_USE => self.file.allocatable & class,
            _ => self.plan.usable & class,
        };
        let Some(register) = self.cheapest(segments, candidates) else { return };
        if conflicts.contains(register) {
            self.relax(register);
        }
        for &segment in segments {
            let data = &mut self.liveness.segments[segment];
            if self.nodes[self.node_of[data.block] as usize].leaning >= 0.0 {
                data.home = Some(register);
                self.plan.taken.add(data, register);
                self.plan.usable |= register;
            }
        }
    }

    fn survey(&mut self, segments: &[Segment]) {
        self.nodes.clear();
        for data in segments.iter().map(|&segment| &self.liveness.segments[segment]) {
            let (block, [taken, clobbered]) =
                (data.block, [&self.plan.taken, &self.plan.clobbered].map(|set| set.during(data)));
            match self.nodes.last_mut().filter(|node| node.block == block) {
                Some(node) => {
                    (node.taken, node.clobbered) = (node.taken | taken, node.clobbered | clobbered);
                    (node.uses, node.is_live_out) = (node.uses + data.uses, data.is_live_out);
                }
                None => {
                    self.node_of[block] = self.nodes.len() as u32;
                    let (frequency, is_live_in, is_live_out) =
                        (self.function.blocks[block].frequency, data.is_live_in, data.is_live_out);
                    self.nodes.push(Node {
                        block,
                        frequency,
                        uses: data.uses,
                        taken,
                        clobbered,
                        is_live_in,
                        is_live_out,
                        leaning: 0.0,
                    });
                }
            }
        }
    }

    fn cheapest(&self, segments: &[Segment], candidates: RegisterSet) -> Option<Physical> {
        let mut costs = [0.0f32; Physical::COUNT];
        for &(wish, frequency) in segments.iter().flat_map(|&segment| &self.webs.wishes[segment]) {
            let wanted = match wish {
                Wish::Register(register) => Some(register),
                Wish::HomeOf(other) => self.liveness.segments[other].home,
            };
            wanted.into_iter().for_each(|register| costs[register.index()] -= MOVE * frequency);
        }
        // A value can stay in memory all through code that runs more often than its uses do.
        let hottest = self.nodes.iter().filter(|node| node.uses > 0.0).map(|node| node.frequency).fold(0.0, f32::max);
        for node in &self.nodes {
            let detour = node.frequency.min(hottest);
            (node.taken & candidates)
                .iter()
                .for_each(|register| costs[register.index()] += node.uses * node.frequency + detour);
            ((node.clobbered & candidates) - node.taken)
                .iter()
                .for_each(|register| costs[register.index()] += CLOBBER * detour);
        }
        (candidates - self.plan.usable).iter().for_each(|register| costs[register.index()] += FIRST_USE);
        let in_order = (candidates - self.file.preserved).iter().chain((candidates & self.file.preserved).iter());
        in_order.reduce(|best, next| if costs[next.index()] < costs[best.index()] { next } else { best })
    }

    /// Draws the border between the register and memory along rare edges, by letting each block follow its neighbours.
    fn relax(&mut self, register: Physical) {
        let count = self.nodes.len();
        self.nodes.iter_mut().for_each(|node| node.leaning = if node.taken.contains(register) { -1.0 } else { 0.0 });
        for sweep in 0..SWEEPS.min(count) {
            for index in (0..count).map(|index| if sweep % 2 == 0 { count - 1 - index } else { index }) {
                if !self.nodes[index].taken.contains(register) {
                    self.nodes[index].leaning = self.leaning(&self.nodes[index], register);
                }
            }
        }
    }

    fn leaning(&self, node: &Node, register: Physical) -> f32 {
        let (function, block) = (self.function, node.block);
        let neighbour = |other: Block| self.nodes.get(self.node_of[other] as usize).filter(|node| node.block == other);
        let (mut pull, mut total) =
            (node.frequency * (node.uses - if node.clobbered.contains(register) { CLOBBER } else { 0.0 }), 0.0);
        let mut follow = |other: &Node, from, to| {
            let weight = CROSSING * function.edge_frequency(from, to);
            (pull, total) = (pull + weight * other.leaning, total + weight);
        };
        for &from in function.predecessors[block].iter().filter(|_| node.is_live_in) {
            neighbour(from).into_iter().filter(|other| other.is_live_out).for_each(|other| follow(other, from, block));
        }
        for &to in function.successors[block].iter().filter(|_| node.is_live_out) {
            neighbour(to).into_iter().filter(|other| other.is_live_in).for_each(|other| follow(other, block, to));
        }
        (2.0 * pull / total.max(f32::MIN_POSITIVE)).clamp(-1.0, 1.0)
    }
}
