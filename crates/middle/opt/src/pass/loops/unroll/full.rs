//! Full unrolling: a copy for each iteration that a loop can have, and no loop.

use bezoar_ir::{Block, Body, Context};

use super::policy::{Candidate, FORCED_SIZE, Obstacle};
use super::simulation::Simulation;
use super::surroundings::Weight;
use super::{iterations, screen};
use crate::analysis::{CanonicalLoop, Request};
use crate::utility::duplicate::Copies;
use crate::utility::{edges, loop_id};

const MAX_TRIPS: usize = 64;
/// For a loop that may well end sooner.
const MAX_BOUNDED_TRIPS: usize = 8;
const MAX_FORCED_TRIPS: usize = 4096;
/// The most instructions that are copied for a hint, before any are folded.
const MAX_FORCED_WORK: usize = 16 * FORCED_SIZE;

/// What all iterations together may leave: in general, if they gain less than usual, and if they gain least.
const SIZE: usize = 150;
const MODEST_SIZE: usize = 72;
const SMALL_SIZE: usize = 40;
/// So little is worth it even in cold code.
const FRUGAL_SIZE: usize = 8;

/// An array that a loop walks in so few steps is likely to end up in registers.
const MAX_PROMOTING_TRIPS: usize = 16;
/// From here on, a loop that walks memory makes better use of vectors as a loop.
const MIN_DEFERRED_TRIPS: usize = 16;

pub struct Plan {
    /// The most times that the header can run.
    pub trips: usize,
    /// The exits whose count is a constant, each with that count.
    counted_exits: Vec<(Block, u64)>,
}

/// What unrolling would leave.
#[derive(Default)]
struct Estimate {
    trips: usize,
    size: usize,
    slot_accesses: usize,
    moving_accesses: usize,
    has_open_exit: bool,
    /// Whether some exit is sure to be taken in the last iteration, and in no other.
    is_counted: bool,
}

impl Plan {
    pub fn new(candidate: &Candidate<'_>) -> Result<Self, Obstacle> {
        let Candidate { function, loop_, evolution, .. } = *candidate;
        if !may_be_short(candidate) {
            return Err(Obstacle::NoConstantCount);
        }
        let exits = evolution.exit_counts(function.body, loop_.id);
        let plain = exits.iter().filter(|exit| iterations::is_plain_exit(function.body, exit.from));
        let counted_exits: Vec<_> = plain.filter_map(|it| Some((it.from, evolution.as_unsigned(it.exact?)?))).collect();
        let bound = evolution.constant_max_backedge_count(function.body, loop_.id);
        let bound = bound.into_iter().chain(counted_exits.iter().map(|exit| exit.1)).min();
        let trips = bound.and_then(|count| usize::try_from(count).ok()?.checked_add(1));
        let mut estimate = estimate(candidate, trips, &counted_exits)?;
        estimate.is_counted |= counted_exits.iter().any(|exit| exit.1 == estimate.trips as u64 - 1);
        let states_extent = candidate.hints.wants_full_unrolling() || candidate.stated_count.is_some();
        if !estimate.is_counted && !states_extent && estimate.trips > MAX_BOUNDED_TRIPS {
            return Err(Obstacle::NoConstantCount);
        }
        if !candidate.is_forced && estimate.trips > 1 {
            check_gain(candidate, &estimate)?;
        }
        Ok(Self { trips: estimate.trips, counted_exits })
    }

    /// The loop's own blocks are left to be the last iteration.
    pub fn apply(&self, context: &Context, body: &mut Body, loop_: &CanonicalLoop<'_>, copies: &mut Copies) {
        let (last, latch) = (self.trips - 1, loop_.latch.expect("a loop that is unrolled has a latch"));
        let passed: Vec<Block> = self.counted_exits.iter().map(|exit| exit.0).collect();
        iterations::peel(context, body, loop_, last, &passed, copies);
        loop_id::set(body, latch, None);
        for &(exiting, count) in &self.counted_exits {
            let target = iterations::branch_target(body, loop_, exiting, count > last as u64);
            edges::make_branch(body, exiting, target);
        }
        remove_back_edge(context, body, latch, loop_.header);
    }
}

/// Rules out most loops at less cost than counting them.
fn may_be_short(candidate: &Candidate<'_>) -> bool {
    let Candidate { function, loop_, policy, .. } = *candidate;
    let may_use_bound = || {
        policy.uses_upper_bounds
            && 2 * candidate.size <= SMALL_SIZE * policy.scale
            && candidate.weight() == Weight::Kernel
    };
    candidate.is_forced || screen::may_have_constant_count(function.body, loop_) || may_use_bound()
}

fn max_trips(candidate: &Candidate<'_>) -> usize {
    let most = if candidate.is_forced { MAX_FORCED_TRIPS.min(MAX_FORCED_WORK / candidate.bulk) } else { MAX_TRIPS };
    most.min(candidate.stated_count.unwrap_or(usize::MAX)).min(candidate.policy.max_full_trips)
}

/// `trips` is what scalar evolution knows of the most iterations. Running the loop may show that there are fewer.
fn estimate(candidate: &Candidate<'_>, trips: Option<usize>, counted: &[(Block, u64)]) -> Result<Estimate, Obstacle> {
    let max_size = if candidate.is_forced { FORCED_SIZE } else { 2 * SIZE * candidate.policy.scale };
    let max_trips = max_trips(candidate);
    let trips = trips.filter(|&trips| trips <= max_trips);
    if !candidate.loop_.has_one_cycle() {
        let trips = trips.ok_or(Obstacle::NoConstantCount)?;
        let estimate = Estimate { trips, size: trips * candidate.size, has_open_exit: true, ..Estimate::default() };
        return if estimate.size <= max_size { Ok(estimate) } else { Err(Obstacle::TooLarge) };
    }
    if trips.is_none() && !counted.is_empty() {
        return Err(Obstacle::TooLarge);
    }
    let counted: Vec<Block> = counted.iter().map(|exit| exit.0).collect();
    let (mut simulation, mut total) =
        (Simulation::new(candidate.function, candidate.loop_, &counted), Estimate::default());
    while total.trips < max_trips && total.size <= max_size {
        let iteration = simulation.step();
        total.trips += 1;
        total.size += iteration.size;
        total.slot_accesses += iteration.slot_accesses;
        total.moving_accesses += iteration.moving_accesses;
        total.has_open_exit |= iteration.has_open_exit;
        if iteration.is_last || Some(total.trips) == trips {
            return Ok(Estimate { is_counted: iteration.is_last, ..total });
        }
        if trips.is_none() && !iteration.decides_exit {
            return Err(Obstacle::NoConstantCount);
        }
    }
    Err(Obstacle::TooLarge)
}

fn check_gain(candidate: &Candidate<'_>, estimate: &Estimate) -> Result<(), Obstacle> {
    let policy = candidate.policy;
    if !policy.repeats_bodies && candidate.hints.vectorise() == Request::Forced {
        return Err(Obstacle::LeftToVectoriser);
    }
    if estimate.size <= if policy.prefers_size { candidate.size } else { candidate.size.max(FRUGAL_SIZE) } {
        return Ok(());
    }
    let promoted = if estimate.trips <= MAX_PROMOTING_TRIPS { estimate.slot_accesses } else { 0 };
    let walks_memory = promoted == 0 && estimate.moving_accesses + estimate.slot_accesses > 0;
    if policy.defers && estimate.trips >= MIN_DEFERRED_TRIPS && walks_memory {
        return Err(Obstacle::LeftToVectoriser);
    }
    // A slot that goes into registers gains as much, however the loop may end.
    let gains_less = promoted == 0 && (estimate.has_open_exit || candidate.is_vectorised() || policy.is_frugal);
    let limit = match estimate.is_counted {
        false if candidate.is_vectorised() => return Err(Obstacle::Vectorised),
        false if !policy.uses_upper_bounds => return Err(Obstacle::NoConstantCount),
        false => SMALL_SIZE,
        true if gains_less || candidate.has_calls => MODEST_SIZE,
        true => SIZE,
    };
    if estimate.size - promoted > limit * policy.scale {
        return Err(Obstacle::TooLarge);
    }
    match candidate.weight() {
        Weight::Cold => Err(Obstacle::Cold),
        Weight::Incidental if !estimate.is_counted => Err(Obstacle::Incidental),
        _ => Ok(()),
    }
}

/// The last iteration cannot go round again, so its latch has to go elsewhere, or not be reached.
fn remove_back_edge(context: &Context, body: &mut Body, latch: Block, header: Block) {
    let mut others: Vec<Block> = body.successors(latch).filter(|&to| to != header).collect();
    others.dedup();
    if let [only] = others[..] {
        edges::make_branch(body, latch, only);
    } else if body.successors(latch).any(|to| to == header) {
        let dead_end = edges::split_edge(context, body, latch, header).expect("a branch to a header can be split");
        edges::make_unreachable(context, body, edges::terminator(body, dead_end));
    }
}
