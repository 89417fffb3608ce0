//! Dependence analysis for an innermost loop: how many of its iterations may run at once, and under which run-time
//! checks.
//!
//! Iterations run *in lock step* if each access, in reverse postorder, is done for all of them before the next access
//! is done for any. The lanes of one store are written in order. That is what a vector loop does, and it swaps two
//! accesses only where the one that is earlier in the body belongs to a later iteration: a *backward* dependence.
//!
//! Pairs of accesses go through the subscript tests of Goff, Kennedy and Tseng, "Practical Dependence Testing" (1991),
//! on bytes in place of elements. Where those and alias analysis do not decide, a check before the loop can.
//!
//! Addresses may wrap, and an access may be skipped in some iterations. No answer relies on the contrary.

mod accesses;
mod checks;
mod obstacle;
mod subscripts;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use bezoar_ir::{Body, Inst};

pub use self::accesses::{LoopAccess, LoopAccesses, Stride};
use self::checks::{Checks, Demand};
pub use self::obstacle::Obstacle;
pub use self::subscripts::MAX_WIDTH;
use self::subscripts::Relation;
use super::CanonicalLoop;
use super::alias::AliasAnalysis;
use super::evolution::{Comparison, Expr, ScalarEvolution};

/// After about this many iterations of a vector loop, a store has reached the cache, and a load need not wait for it.
const STORE_DELAY: u64 = 8;

/// Two accesses by their indices, the earlier one first.
type Pair = [usize; 2];

#[derive(Clone)]
pub struct Dependences<'a> {
    accesses: &'a LoopAccesses,
    /// The pairs that may touch the same bytes, of which one at least is a store.
    relations: BTreeMap<Pair, Relation>,
    demands: BTreeMap<Pair, Demand>,
    /// How many iterations may run in lock step, given the checks. It is at least two, and need not be a power of two.
    pub max_width: u32,
    /// With more lanes in a vector, a load would need parts of two recent stores, which processors cannot forward. This
    /// is a matter of cost alone. It is a power of two, and may be one.
    pub stall_free_lanes: u32,
}

impl<'a> Dependences<'a> {
    /// The caller answers for each `exempt` pair itself, as when a load and a store of one address become a reduction.
    /// Each of the two is still held against all others.
    pub fn of(
        evolution: &ScalarEvolution<'_>,
        aliases: &AliasAnalysis,
        body: &Body,
        loop_: &CanonicalLoop<'_>,
        accesses: &'a LoopAccesses,
        exempt: &[[Inst; 2]],
    ) -> Result<Self, Obstacle> {
        let mut dependences = Self {
            accesses,
            relations: subscripts::relations(evolution, aliases, body, loop_, accesses),
            demands: BTreeMap::new(),
            max_width: MAX_WIDTH,
            stall_free_lanes: MAX_WIDTH,
        };
        let hints = loop_.hints(evolution.context, body);
        for (pair, relation) in dependences.relations.clone() {
            let [earlier, later] = pair.map(|index| accesses.all[index].inst);
            let is_parallel = || hints.is_parallel_access(body, earlier) && hints.is_parallel_access(body, later);
            match relation {
                _ if exempt.contains(&[earlier, later]) || exempt.contains(&[later, earlier]) => {}
                Relation::Distances(distances) => dependences.limit(pair, &distances)?,
                _ if is_parallel() => {}
                Relation::SameStride if accesses.all[pair[0]].stride != Stride::Invariant => {
                    dependences.demands.insert(pair, Demand::LockStep);
                }
                Relation::SameStride | Relation::Bounded => _ = dependences.demands.insert(pair, Demand::Apart),
                Relation::Unknown(obstacle) => return Err(obstacle),
            }
        }
        Ok(dependences)
    }

    fn limit(&mut self, pair: Pair, distances: &RangeInclusive<i64>) -> Result<(), Obstacle> {
        let [earlier, later] = pair.map(|index| &self.accesses.all[index]);
        let backward = (*distances.end() > 0).then(|| (*distances.start()).max(1));
        let forward = (*distances.start() < 0).then(|| (*distances.end()).min(-1));
        match backward {
            Some(1) if earlier.stride == Stride::Invariant => return Err(Obstacle::InvariantAddress),
            Some(1) => return Err(Obstacle::PreviousIteration),
            Some(distance) => self.max_width = self.max_width.min(distance as u32),
            None => {}
        }
        let from_store_to_load = match (earlier.is_store, later.is_store) {
            (false, true) => backward,
            (true, false) => forward,
            _ => None,
        };
        if let Some(distance) = from_store_to_load.map(i64::unsigned_abs) {
            let stalls = |lanes: u64| !distance.is_multiple_of(lanes) && distance < STORE_DELAY * lanes;
            while stalls(self.stall_free_lanes.into()) {
                self.stall_free_lanes /= 2;
            }
        }
        Ok(())
    }

    /// Whether two accesses may be done in either order, within `width` iterations that follow each other. That says
    /// more than that they may run in lock step. If one has an invariant address, the answer for [`MAX_WIDTH`] holds
    /// for the whole loop.
    pub fn are_independent(&self, first: Inst, second: Inst, width: u32) -> bool {
        let pair = self.pair(first, second);
        match self.relations.get(&pair) {
            None => true,
            Some(Relation::Distances(distances)) => {
                *distances.start() >= width.into() || *distances.end() <= -i64::from(width)
            }
            Some(_) => self.demands.get(&pair) == Some(&Demand::Apart),
        }
    }

    /// Makes two accesses [independent](Self::are_independent), by a stricter check or a new one. False if none can.
    pub fn separate(&mut self, first: Inst, second: Inst, width: u32) -> bool {
        let pair = self.pair(first, second);
        if matches!(self.relations.get(&pair), Some(Relation::SameStride | Relation::Bounded)) {
            self.demands.insert(pair, Demand::Apart);
        }
        self.are_independent(first, second, width)
    }

    fn pair(&self, first: Inst, second: Inst) -> Pair {
        let mut pair = [first, second].map(|inst| self.accesses.index_of(inst).expect("it is an access of the loop"));
        pair.sort_unstable();
        pair
    }

    /// About how many comparisons the run-time checks take.
    pub fn check_count(&self) -> usize {
        Checks::new(self.accesses, &self.demands, MAX_WIDTH).comparison_count()
    }

    /// What has to hold before the loop, beside the assumptions that [`LoopAccesses::of`] made, for `width` iterations
    /// to run in lock step. No iteration after `last_iteration`, counted from zero, may run so. That is an unsigned
    /// invariant of any type, and may be far too large. `None` if the checks are known to fail.
    pub fn conditions(
        &self,
        evolution: &ScalarEvolution<'_>,
        body: &Body,
        loop_: &CanonicalLoop<'_>,
        width: u32,
        last_iteration: Expr,
    ) -> Option<Vec<Comparison>> {
        assert!(width <= self.max_width, "no check makes this width safe");
        let mut open = Vec::new();
        for comparison in Checks::new(self.accesses, &self.demands, width).comparisons(evolution, last_iteration) {
            match evolution.decide(body, comparison, loop_.header) {
                Some(false) => return None,
                None if !open.contains(&comparison) => open.push(comparison),
                _ => {}
            }
        }
        Some(open)
    }
}
