//! Chooses the number of lanes, the interleave count and the vector epilogue, by the cost of a whole run of the loop.

use bezoar_ir::{Inst, Op, Type};
use bezoar_target::{Cost, CostModel};

use super::cost::Estimate;
use super::obstacle::Obstacle;
use super::plan::{Plan, Recipe};
use super::request::Wishes;
use super::schedule::Schedule;

/// The trip count that is taken for an unknown one, and for that of a loop which may leave early.
const TYPICAL_TRIPS: u32 = 512;
const TYPICAL_SEARCH: u32 = 96;
/// A loop that may be shorter than this, and cannot be longer, is left alone.
const MIN_BOUNDED_TRIPS: u64 = 16;
/// Copies of the body are added while all of them cost no more than this, and do no more iterations.
const INTERLEAVED_COST: Cost = Cost::of(32);
const MAX_INTERLEAVED_STEP: u32 = 128;
const MAX_FRUGAL_STEP: u32 = 8;
/// Entering one vector loop, and going round it once.
const ENTRY: Cost = Cost::of(4);
const BACK_EDGE: Cost = Cost::of(2);
const CHECK: Cost = Cost::of(3);
/// What a vector epilogue has to save to be worth its code.
const EPILOGUE_GAIN: Cost = Cost::of(8);
/// The vector loop may cost this many tenths of the scalar one.
const WORTHWHILE_TENTHS: u32 = 9;

/// One vector loop.
#[derive(Clone, Copy)]
pub struct Stage {
    pub lanes: u32,
    /// How many copies of the body there are.
    pub parts: u32,
    /// Whether its last vector ends with the last iteration, and so may do some a second time.
    pub overlaps: bool,
}

impl Stage {
    pub fn step(self) -> u32 {
        self.lanes * self.parts
    }
}

#[derive(Clone, Copy)]
pub struct Strategy {
    pub main: Stage,
    pub epilogue: Option<Stage>,
    /// With fewer iterations, the scalar loop is faster.
    pub least_count: u32,
    pub cost: Cost,
}

#[derive(Clone, Copy)]
pub enum Trips {
    Exactly(u32),
    About(u32),
}

impl Trips {
    /// `most` is what the count cannot exceed, and `estimate` what a profile says.
    pub fn new(exact: Option<u64>, most: u64, estimate: Option<u64>, may_leave_early: bool) -> Self {
        let typical = if may_leave_early { TYPICAL_SEARCH } else { TYPICAL_TRIPS };
        match exact.and_then(|exact| u32::try_from(exact).ok()) {
            Some(exact) if !may_leave_early => Self::Exactly(exact),
            _ => Self::About(estimate.unwrap_or(u64::MAX).min(most).min(typical.into()) as u32),
        }
    }

    pub fn count(self) -> u32 {
        let (Self::Exactly(count) | Self::About(count)) = self;
        count
    }

    pub fn is_short(self) -> bool {
        match self {
            Self::Exactly(count) => count < 2,
            Self::About(count) => u64::from(count) < MIN_BOUNDED_TRIPS,
        }
    }
}

/// All that the choice rests on, apart from the plan.
pub struct Circumstances<'a> {
    pub costs: &'a CostModel<'a>,
    pub wishes: Wishes,
    pub trips: Trips,
    /// The cost of one iteration of the scalar loop.
    pub scalar: Cost,
    pub check_count: usize,
    /// The most lanes that are right, and the most that do not stall.
    pub lane_limit: u32,
    pub stall_free_lanes: u32,
    /// Whether memory lets an iteration be done twice.
    pub may_repeat: bool,
    /// Whether the scalar loop can go if no iteration is left over.
    pub may_replace: bool,
}

impl Circumstances<'_> {
    pub fn choose(&self, plan: &Plan<'_>, schedule: &Schedule) -> Result<Strategy, Obstacle> {
        let widths = (1..=self.widest(plan, schedule)?.ilog2()).map(|power| 1 << power);
        let estimates: Vec<Estimate> = widths.map(|lanes| Estimate::new(plan, schedule, self.costs, lanes)).collect();
        let chooser = Chooser { circumstances: self, plan, schedule, estimates: &estimates };
        let is_wanted = |estimate: &&Estimate| match self.wishes.lanes {
            Some(_) => Some(estimate.lanes) == estimates.last().map(|widest| widest.lanes),
            None => self.wishes.is_forced() || !self.wishes.prefers_size || self.is_no_larger(estimate),
        };
        let strategies = estimates.iter().filter(is_wanted).map(|estimate| chooser.strategy(estimate));
        let best = strategies.min_by_key(|strategy| strategy.cost).ok_or(Obstacle::Size)?;
        let is_faster = best.cost * 10 < self.scalar * self.trips.count() * WORTHWHILE_TENTHS;
        if is_faster || self.wishes.is_forced() { Ok(best) } else { Err(Obstacle::Unprofitable) }
    }

    /// Lanes up to a whole register of the narrowest type are tried.
    fn widest(&self, plan: &Plan<'_>, schedule: &Schedule) -> Result<u32, Obstacle> {
        let within_count = match self.trips {
            Trips::About(_) if self.wishes.is_forced() => u32::MAX,
            trips => trips.count(),
        };
        let lane_type = |&inst: &Inst| plan.step(inst).map_or(plan.body[inst].ty, |step| step.first.ty);
        let vectors = schedule.order.iter().filter(|&&inst| !schedule.is_by_lane[inst]).map(lane_type);
        let narrowest =
            vectors.filter(|ty| ![Type::VOID, Type::I1].contains(ty)).map(|ty| plan.context.bit_size(ty)).min();
        let useful = match self.wishes.lanes {
            Some(lanes) => lanes,
            None if self.wishes.is_forced() => (self.costs.vector_bits() / narrowest.unwrap_or(8) as u32).max(2),
            None if self.stall_free_lanes < 2 => return Err(Obstacle::Stalls),
            None => {
                (self.costs.vector_bits() / narrowest.ok_or(Obstacle::Unprofitable)? as u32).min(self.stall_free_lanes)
            }
        };
        Some(useful.min(self.lane_limit).min(within_count)).filter(|&lanes| lanes >= 2).ok_or(Obstacle::Short)
    }

    /// Whether the vector loop takes the scalar one's place, with no more instructions.
    fn is_no_larger(&self, estimate: &Estimate) -> bool {
        matches!(self.trips, Trips::Exactly(count) if count.is_multiple_of(estimate.lanes))
            && self.may_replace
            && self.check_count == 0
            && estimate.iteration + estimate.setup <= self.scalar + Cost::ONE
    }
}

struct Chooser<'a> {
    circumstances: &'a Circumstances<'a>,
    plan: &'a Plan<'a>,
    schedule: &'a Schedule,
    /// By rising numbers of lanes.
    estimates: &'a [Estimate],
}

impl Chooser<'_> {
    fn strategy(&self, estimate: &Estimate) -> Strategy {
        let Circumstances { trips, scalar, check_count, wishes, .. } = *self.circumstances;
        let mut main = Stage { lanes: estimate.lanes, parts: self.parts(estimate), overlaps: false };
        let (mut epilogue, rest) = self.epilogue(main);
        if wishes.is_frugal && main.parts == 1 {
            main.overlaps = epilogue.take_if(|epilogue| epilogue.overlaps).is_some();
        }
        let round = estimate.iteration * main.parts + BACK_EDGE;
        let rounds = match trips {
            Trips::Exactly(count) => round * (count / main.step()),
            Trips::About(count) => round * count.saturating_sub(main.step() / 2).max(main.step()) / main.step(),
        };
        let entry = ENTRY + estimate.setup + CHECK * check_count as u32;
        let first = self.estimates.iter().find(|it| Some(it.lanes) == epilogue.map(|it| it.lanes)).unwrap_or(estimate);
        let pays = |count: &u32| entry + first.iteration * *count / first.lanes <= scalar * *count;
        let smallest = epilogue.unwrap_or(main).step();
        let least_count = match trips {
            Trips::About(_) if !wishes.is_forced() => {
                (smallest..main.step().max(32)).find(pays).unwrap_or(main.step().max(32))
            }
            _ => smallest,
        };
        Strategy { main, epilogue, least_count, cost: entry + rounds + rest }
    }

    fn parts(&self, estimate: &Estimate) -> u32 {
        let Circumstances { costs, wishes, trips, .. } = *self.circumstances;
        let (preferences, has_exit) = (costs.preferences(), self.plan.exit_test().is_some());
        let within_count = if let Trips::Exactly(count) = trips { count / estimate.lanes } else { u32::MAX };
        // All copies are tested before any of them stores.
        if has_exit && self.has(|inst| matches!(self.plan.body.op(inst), Op::Store(_))) {
            return 1;
        } else if let Some(parts) = wishes.possible_parts() {
            return parts.min(within_count);
        } else if wishes.prefers_size || self.has(|inst| matches!(self.plan.recipe(inst), Recipe::Ordered(_))) {
            return 1;
        }
        // Float accumulators have long latencies to hide.
        let waits =
            self.has(|inst| *self.plan.recipe(inst) == Recipe::Accumulator && self.plan.body[inst].ty.is_float());
        let longest_step = match trips {
            _ if wishes.is_frugal => trips.count().min(MAX_FRUGAL_STEP),
            Trips::Exactly(count) => count,
            Trips::About(count) => count / 2,
        };
        let fits = |&parts: &u32| {
            let more = (parts - 1) * if has_exit { estimate.registers } else { estimate.accumulator_registers };
            estimate.iteration * parts <= INTERLEAVED_COST * (1 + u32::from(waits))
                && estimate.lanes * parts <= longest_step.min(MAX_INTERLEAVED_STEP)
                && estimate.registers + more <= preferences.vector_registers
        };
        let most = if wishes.is_frugal { preferences.max_interleave.min(2) } else { preferences.max_interleave };
        (1..=most.ilog2()).map(|power| 1 << power).take_while(fits).last().unwrap_or(1)
    }

    /// The best way to do the iterations that the main loop leaves, and its cost.
    fn epilogue(&self, main: Stage) -> (Option<Stage>, Cost) {
        let Circumstances { trips, scalar, wishes, may_repeat, .. } = *self.circumstances;
        let overlaps = may_repeat && !self.has(|inst| !self.may_repeat(inst));
        // With an unknown count, each remainder is as likely as any other.
        let remainders = match trips {
            Trips::Exactly(count) => count % main.step()..count % main.step() + 1,
            Trips::About(_) => 0..main.step(),
        };
        let mean = |cost: &dyn Fn(u32) -> Cost| remainders.clone().map(cost).sum::<Cost>() / remainders.len() as u32;
        let in_scalars = mean(&|left| scalar * left);
        let in_vectors = |estimate: &Estimate| {
            let Estimate { lanes, iteration, setup, .. } = *estimate;
            let cost = mean(&|left| {
                let (rounds, rest) = if overlaps { (left.div_ceil(lanes), 0) } else { (left / lanes, left % lanes) };
                (ENTRY + setup) * rounds.min(1) + (iteration + BACK_EDGE) * rounds + scalar * rest
            });
            (Some(Stage { lanes, parts: 1, overlaps }), cost)
        };
        let possible = self.estimates.iter().filter(|estimate| estimate.lanes <= main.lanes);
        match possible.map(in_vectors).min_by_key(|option| option.1) {
            Some(best)
                if best.1 + EPILOGUE_GAIN < in_scalars && !wishes.prefers_size && self.plan.exit_test().is_none() =>
            {
                best
            }
            _ => (None, in_scalars),
        }
    }

    /// Whether it does no harm to run an instruction for an iteration that has been done.
    fn may_repeat(&self, inst: Inst) -> bool {
        let is_idempotent = |&user: &Inst| match self.plan.recipe(user) {
            Recipe::Reduce(kind) => kind.is_idempotent(),
            recipe => *recipe == Recipe::Plain,
        };
        match self.plan.recipe(inst) {
            Recipe::Accumulator => self.schedule.users[inst].iter().all(is_idempotent),
            Recipe::Recurrence => self.schedule.users[inst].iter().all(|&user| *self.plan.recipe(user) == Recipe::Last),
            Recipe::Ordered(_) => false,
            _ => self.plan.body.op(inst) != Op::Freeze,
        }
    }

    fn has(&self, test: impl Fn(Inst) -> bool) -> bool {
        self.schedule.order.iter().copied().any(test)
    }
}
