//! The nodes for bundles of loads. A vector load reads no byte that the block does not read anyway.

use std::iter::successors;

use bezoar_ir::{Inst, Op};
use smallvec::SmallVec;

use super::{Grower, Request};
use crate::pass::vectorise::lanewise::is_memory_lane_type;
use crate::pass::vectorise::slp::graph::{Kind, Node, NodeId};
use crate::pass::vectorise::slp::state::{Insts, MemoryAccess, Scalars};

/// How many instructions before and after a bundle are searched for the loads between its lanes.
const REACH: usize = 48;

type Loads = SmallVec<[MemoryAccess; 4]>;

impl Grower<'_, '_, '_> {
    fn loads(&self, request: Request<'_>) -> Option<Loads> {
        let slp = self.slp;
        let load = |inst: Inst| slp.access(inst).filter(|load| is_memory_lane_type(slp.context, load.ty));
        slp.insts_of(request.scalars)?.into_iter().map(load).collect()
    }

    /// The vector stands at the last of the loads, or else at the first.
    pub(super) fn consecutive_loads(&mut self, request: Request<'_>) -> Option<NodeId> {
        let (slp, loads) = (self.slp, self.loads(request)?);
        if !loads.windows(2).all(|pair| pair[0].end() == pair[1].address) {
            return None;
        }
        let members: Insts = loads.iter().map(|load| load.inst).collect();
        let ([first, last], sunk) = (slp.extremes(&members), &self.graph.sunk);
        let anchor = if slp.precedes(last, request.deadline) && slp.can_sink_loads(&members, last, sunk) {
            last
        } else if slp.can_hoist_loads(&members, sunk) {
            first
        } else {
            return None;
        };
        let node = Node { members, anchor, ..self.node(Kind::Load, request) };
        Some(self.push(slp.costs.access(node.ty), node))
    }

    /// A shuffle of one or two vector loads.
    pub(super) fn scattered_loads(&mut self, request: Request<'_>) -> Option<NodeId> {
        let wanted = self.loads(request)?;
        let (lanes, nearby) = (wanted.len(), self.with_neighbours(&wanted));
        let shapes = [(lanes, 1), (lanes / 2, 2), (lanes, 2)];
        let windows = shapes.into_iter().find_map(|(width, most)| windows(&wanted, &nearby, width, most))?;
        let mut picks = SmallVec::<[(NodeId, u32); 8]>::from_elem((0, 0), lanes);
        for window in windows {
            let own = Request { scalars: &window, ..request };
            let id = self.reuse(own).or_else(|| self.existing(own)).or_else(|| self.consecutive_loads(own))?;
            for (pick, scalar) in picks.iter_mut().zip(request.scalars) {
                *pick = window.iter().position(|own| own == scalar).map_or(*pick, |lane| (id, lane as u32));
            }
        }
        let (sources, mask) = self.two_sources(&picks, |id| self.graph.nodes[id].ty)?;
        Some(self.push_shuffle(request, sources, mask, Insts::new()))
    }

    /// A column of four rows. As in a transposition, two rows at a time are interleaved first, which the column next to
    /// it can use too.
    pub(super) fn column(&mut self, request: Request<'_>) -> Option<NodeId> {
        let wanted = self.loads(request).filter(|wanted| wanted.len() == 4)?;
        let (nearby, size) = (self.with_neighbours(&wanted), wanted[0].size);
        let is_odd = (wanted[0].address.offset / size) % 2 != 0;
        let mut halves = SmallVec::new();
        for rows in wanted.chunks(2) {
            let beside = |row: &MemoryAccess| {
                nearby.iter().find(|load| load.address == row.address.plus(if is_odd { -size } else { size }))
            };
            let (own, other) = ([rows[0].inst, rows[1].inst], [beside(&rows[0])?.inst, beside(&rows[1])?.inst]);
            let scalars: Scalars =
                if is_odd { [other, own] } else { [own, other] }.as_flattened().iter().map(|&it| it.into()).collect();
            let half = Request { scalars: &scalars, ..request };
            halves.push(self.reuse(half).or_else(|| self.scattered_loads(half))?);
        }
        let mask = [0, 1, 4, 5].map(|lane| Some(lane + 2 * u32::from(is_odd)));
        Some(self.push_shuffle(request, halves, mask.into_iter().collect(), Insts::new()))
    }

    /// The loads themselves, and then those around them that could fill the gaps.
    fn with_neighbours(&self, wanted: &Loads) -> Loads {
        let (slp, body) = (self.slp, self.slp.body());
        let mut found = wanted.clone();
        if wanted.len() > 2 && slp.spend(REACH) {
            let [first, _] = slp.extremes(&wanted.iter().map(|load| load.inst).collect::<Insts>());
            let later = successors(Some(first), |&inst| body.next_inst(inst)).take(2 * REACH);
            let earlier = successors(Some(first), |&inst| body.previous_inst(inst)).take(REACH);
            let is_load = |&inst: &Inst| matches!(body.op(inst), Op::Load(_)) && body[inst].ty == wanted[0].ty;
            found.extend(later.chain(earlier).filter(is_load).filter_map(|inst| slp.access(inst)));
        }
        found
    }
}

/// At most `most` rows of `width` consecutive loads, which together have all that are wanted, and each at least two.
fn windows(wanted: &Loads, nearby: &Loads, width: usize, most: usize) -> Option<SmallVec<[Scalars; 2]>> {
    let (size, width) = (wanted[0].size, width as i64);
    let (mut left, mut windows) = (wanted.clone(), SmallVec::new());
    while let Some(lowest) = left.iter().map(|load| load.address).min_by_key(|address| address.offset) {
        let distances = left.iter().filter_map(|load| lowest.distance_to(load.address));
        let reach = distances.filter(|&distance| distance < width * size).max()? / size;
        if windows.len() == most || reach == 0 {
            return None;
        }
        let window = |before: i64| {
            let load_at = |lane| nearby.iter().find(|load| load.address == lowest.plus((lane - before) * size));
            (0..width).map(|lane| Some(load_at(lane)?.inst.into())).collect::<Option<Scalars>>()
        };
        // A window that starts at a multiple of its size is the likeliest to be wanted again.
        let aligned = Some((lowest.offset / size).rem_euclid(width)).filter(|before| before + reach < width);
        let window = aligned.into_iter().chain(0..width - reach).find_map(window)?;
        left.retain(|load| !window.contains(&load.inst.into()));
        windows.push(window);
    }
    Some(windows)
}
