//! Takes a loop through legality, planning and costing, to all that is needed to build its vector loops.

use bezoar_ir::{Block, Body, Context, Inst, IntPredicate, Intrinsic, Op, Type};
use bezoar_target::CostModel;

use super::candidate::Candidate;
use super::extent::{self, Extent};
use super::iterations::Iterations;
use super::memory::{Guard, Memory, Shape};
use super::obstacle::Obstacle;
use super::plan::{Input, Plan};
use super::request::Wishes;
use super::schedule::Schedule;
use super::strategy::{Circumstances, Strategy, Trips};
use super::{convert, cost, narrow, reductions, slots};
use crate::analysis::alias::AliasAnalysis;
use crate::analysis::dependence::LoopAccesses;
use crate::analysis::evolution::{Assumptions, Comparison, Expr, Kind, Sign};
use crate::analysis::{Analyses, CanonicalLoop, Uses};

/// The most comparisons before a loop: one that is vectorised on request, and another.
const MAX_FORCED_CHECKS: usize = 256;
const MAX_CHECKS: usize = 24;

pub struct Design<'a> {
    pub plan: Plan<'a>,
    pub schedule: Schedule,
    pub strategy: Strategy,
    /// How many iterations the vector loops may do.
    pub count: Expr,
    /// After so many iterations, the loop is over and goes to this block.
    pub end: Option<(Expr, Block)>,
    /// What has to hold for any vector loop to run.
    pub conditions: Vec<Comparison>,
    /// What has to hold besides for the last vector to overlap the one before it.
    pub overlap_conditions: Vec<Comparison>,
    /// Whether the loop declares alias scopes, which then hold for one iteration only.
    pub declares_scopes: bool,
}

impl Design<'_> {
    /// All that is computed before the loop.
    fn exprs(&self) -> impl Iterator<Item = Expr> {
        let inputs = self.plan.inputs.iter().filter_map(|input| match *input {
            Input::Expr(expr) => Some(expr),
            Input::Value(_) | Input::Carried(_) => None,
        });
        let sides = self.conditions.iter().chain(&self.overlap_conditions).flat_map(|it| [it.left, it.right]);
        inputs.chain(sides).chain([self.count]).chain(self.end.map(|(trips, _)| trips))
    }
}

#[derive(Clone, Copy)]
pub struct Designer<'a> {
    pub candidate: &'a Candidate<'a>,
    pub analyses: &'a Analyses<'a>,
    pub costs: &'a CostModel<'a>,
    pub wishes: Wishes,
}

impl Designer<'_> {
    pub fn design<'p>(&self, context: &'p Context) -> Result<Design<'p>, Obstacle> {
        let (Self { candidate, analyses, costs, wishes }, Candidate { evolution, body, loop_, .. }) =
            (*self, self.candidate);
        if extent::searches_unknown_object(candidate) {
            return Err(Obstacle::ReadPastExit);
        }
        let mut assumptions = Assumptions::default();
        let mut iterations = Iterations::of(candidate, &mut assumptions)?;
        self.screen(&iterations)?;
        let aliases = analyses.get::<AliasAnalysis>(body);
        let accesses = LoopAccesses::of(evolution, &aliases, body, loop_, &mut assumptions)?;
        let mut memory =
            Memory::new(candidate, &aliases, &accesses, !iterations.early_exits.is_empty(), wishes.lane_limit())?;
        memory.choose_indexed(costs);
        let spares_one = memory.steps.iter().any(|step| step.guard == Guard::NextIteration);
        if spares_one {
            iterations.end = None;
        }

        let uses = analyses.get::<Uses>(body);
        let mut plan = convert::convert(context, candidate, &iterations, &memory, &uses)?;
        reductions::rewrite(&mut plan, costs)?;
        if !wishes.is_forced() && slots::has_total_for_each(&plan) {
            return Err(Obstacle::TotalsSideBySide);
        }
        let schedule = Schedule::new(&plan, &memory)?;
        self.check_lane_types(&plan, &schedule)?;
        let extents = self.extents(&plan, &schedule)?;
        let mut conditions: Vec<Comparison> = extents.iter().flat_map(|extent| &extent.conditions).copied().collect();
        extents.iter().filter_map(|extent| extent.count).for_each(|count| iterations.limit(candidate, count));
        if plan.counts_in_32_bits {
            iterations.limit(candidate, evolution.constant(iterations.ty, i32::MAX.into()));
        }
        let whole = iterations.whole.ok_or(Obstacle::Uncounted)?;
        let last = evolution.add_constant(whole, -1);
        let count = if spares_one { self.one_fewer(whole) } else { whole };
        conditions.extend(evolution.conditions(body, loop_.id, &assumptions, last).ok_or(Obstacle::ChecksFail)?);

        let circumstances = self.circumstances(&iterations, &memory, count, conditions.len())?;
        let (plan, schedule, mut strategy) = self.best_variant(plan, schedule, &memory, &circumstances)?;
        let checks = memory.dependences.conditions(evolution, body, loop_, strategy.main.lanes, last);
        conditions.extend(checks.ok_or(Obstacle::ChecksFail)?);
        if plan.exit_test().is_some() {
            conditions.extend(extents.iter().filter_map(|extent| self.has_first_round(extent, strategy.main.step())));
        }
        let overlap_conditions = self.overlap_conditions(&memory, &mut strategy, last, &conditions);
        let declares = |inst| body.intrinsic(context, inst) == Some(Intrinsic::ExperimentalNoaliasScopeDecl);
        let (end, declares_scopes) = (iterations.end, loop_.insts(body).any(declares));
        let design = Design { plan, schedule, strategy, count, end, conditions, overlap_conditions, declares_scopes };
        self.check_earlier_loops(&design, &uses)?;
        Ok(design)
    }

    /// An earlier loop may be vectorised too, and then hands on only what the program uses after it. An expression may
    /// name an operand of such a value.
    fn check_earlier_loops(&self, design: &Design<'_>, uses: &Uses) -> Result<(), Obstacle> {
        let Candidate { evolution, body, loop_, .. } = *self.candidate;
        let is_lost = |part: Expr| match evolution.kind(part) {
            Kind::Unknown(value) => value.as_inst().is_some_and(|inst| !is_handed_on(body, &loop_, uses, inst)),
            _ => false,
        };
        if design.exprs().any(|expr| evolution.any_part(expr, &is_lost)) { Err(Obstacle::EarlierLoop) } else { Ok(()) }
    }

    /// Rejects what it can before memory is analysed.
    fn screen(&self, iterations: &Iterations) -> Result<(), Obstacle> {
        let Candidate { evolution, body, loop_, .. } = *self.candidate;
        // Without a load, no object can bound the count either.
        if iterations.whole.is_none() && !loop_.insts(body).any(|inst| matches!(body.op(inst), Op::Load(_))) {
            return Err(Obstacle::Uncounted);
        } else if self.wishes.is_forced() {
            return Ok(());
        }
        let exact = iterations.whole.and_then(|whole| evolution.as_unsigned(whole));
        match self.trips(iterations, exact, u64::MAX) {
            trips if trips.is_short() => Err(Obstacle::Short),
            Trips::About(_) if self.wishes.prefers_size => Err(Obstacle::Size),
            _ => Ok(()),
        }
    }

    fn trips(&self, iterations: &Iterations, exact: Option<u64>, most: u64) -> Trips {
        let Candidate { context, evolution, body, loop_, .. } = *self.candidate;
        let most = evolution
            .constant_max_backedge_count(body, loop_.id)
            .map_or(most, |count| most.min(count.saturating_add(1)));
        Trips::new(exact, most, loop_.estimated_trip_count(context, body), !iterations.early_exits.is_empty())
    }

    /// A collector cannot follow the pointers in a vector.
    fn check_lane_types(&self, plan: &Plan<'_>, schedule: &Schedule) -> Result<(), Obstacle> {
        let is_special = |ty: Type| ty.address_space().is_some_and(|space| space != 0);
        let is_unfit = |&inst| !schedule.is_by_lane[inst] && is_special(plan.body[inst].ty);
        if schedule.order.iter().any(is_unfit) { Err(Obstacle::LaneType) } else { Ok(()) }
    }

    /// Those of the loads that the program might not do.
    fn extents(&self, plan: &Plan<'_>, schedule: &Schedule) -> Result<Vec<Extent>, Obstacle> {
        let mut extents = Vec::new();
        for (place, &inst) in schedule.order.iter().chain(&schedule.outside).enumerate() {
            let Some(step) = plan.step(inst) else { continue };
            let precedes_test = place < schedule.speculated || (step.shape == Shape::Fixed && schedule.speculated > 0);
            if precedes_test || step.guard == Guard::Extent {
                extents.push(step.extent(self.candidate).ok_or(Obstacle::ReadPastExit)?);
            }
        }
        Ok(extents)
    }

    /// The check, if one is needed, that an object has room for one round. The count does not show that, as it may be
    /// poison if the first iteration leaves early.
    fn has_first_round(&self, extent: &Extent, step: u32) -> Option<Comparison> {
        let (&Candidate { evolution, body, loop_, .. }, count) = (self.candidate, extent.count?);
        let has_room = Comparison::new(count, IntPredicate::Uge, evolution.constant_like(count, step.into()));
        (!evolution.holds(body, has_room, loop_.header)).then_some(has_room)
    }

    /// Zero stays zero.
    fn one_fewer(&self, count: Expr) -> Expr {
        let Candidate { evolution, body, loop_, .. } = *self.candidate;
        let one = evolution.constant_like(count, 1);
        let is_positive = evolution.holds(body, Comparison::new(count, IntPredicate::Uge, one), loop_.header);
        evolution.sub(if is_positive { count } else { evolution.max(Sign::Unsigned, count, one) }, one)
    }

    fn circumstances(
        &self,
        iterations: &Iterations,
        memory: &Memory<'_>,
        count: Expr,
        conditions: usize,
    ) -> Result<Circumstances<'_>, Obstacle> {
        let (Self { candidate, costs, wishes, .. }, Candidate { evolution, body, loop_, .. }) = (*self, self.candidate);
        let check_count = conditions + memory.dependences.check_count();
        let most = evolution.bounds(body, count, Sign::Unsigned, loop_.header).1 as u64;
        let trips = self.trips(iterations, evolution.as_unsigned(count), most);
        if check_count > if wishes.is_forced() { MAX_FORCED_CHECKS } else { MAX_CHECKS } {
            return Err(Obstacle::TooManyChecks);
        } else if trips.is_short() && !wishes.is_forced() {
            return Err(Obstacle::Short);
        }
        Ok(Circumstances {
            costs,
            wishes,
            trips,
            scalar: cost::of_scalar_loop(candidate, costs),
            check_count,
            lane_limit: memory.lane_limit,
            stall_free_lanes: memory.dependences.stall_free_lanes,
            may_repeat: memory.with_loads_apart(memory.lane_limit).is_some(),
            may_replace: iterations.end.is_some_and(|(trips, _)| trips == count),
        })
    }

    /// Narrowing and joining slots mostly pay, but not always, so the plan is costed with and without them.
    fn best_variant<'p>(
        &self,
        plan: Plan<'p>,
        schedule: Schedule,
        memory: &Memory<'_>,
        circumstances: &Circumstances<'_>,
    ) -> Result<(Plan<'p>, Schedule, Strategy), Obstacle> {
        let narrowed = narrow::narrowed(&plan, self.costs);
        let joined = slots::joined(narrowed.as_ref().unwrap_or(&plan));
        let mut best = circumstances.choose(&plan, &schedule).map(|strategy| (plan, schedule, strategy));
        for plan in narrowed.into_iter().chain(joined) {
            let schedule = Schedule::new(&plan, memory)?;
            if let Ok(strategy) = circumstances.choose(&plan, &schedule)
                && !best.as_ref().is_ok_and(|best| best.2.cost < strategy.cost)
            {
                best = Ok((plan, schedule, strategy));
            }
        }
        best
    }

    /// The checks that an overlapping stage needs beyond those that are `made`. If they must fail, it stops
    /// overlapping.
    fn overlap_conditions(
        &self,
        memory: &Memory<'_>,
        strategy: &mut Strategy,
        last: Expr,
        made: &[Comparison],
    ) -> Vec<Comparison> {
        let Candidate { evolution, body, loop_, .. } = self.candidate;
        let lanes = strategy.main.lanes;
        let stage = strategy.epilogue.as_mut().unwrap_or(&mut strategy.main);
        if !stage.overlaps {
            return Vec::new();
        }
        let apart = memory.with_loads_apart(lanes);
        let conditions = apart.and_then(|apart| apart.conditions(evolution, body, loop_, lanes, last));
        stage.overlaps = conditions.is_some();
        strategy.epilogue.take_if(|epilogue| !epilogue.overlaps && epilogue.step() == strategy.main.step());
        conditions.into_iter().flatten().filter(|condition| !made.contains(condition)).collect()
    }
}

/// Whether an instruction is in no loop that ends before `later`, or is used on the way to that or in a loop around it.
fn is_handed_on(body: &Body, later: &CanonicalLoop<'_>, uses: &Uses, inst: Inst) -> bool {
    let (CanonicalLoop { loops, dominators, header, .. }, home) = (*later, body.block_of(inst));
    let Some(earlier) = loops.innermost(home).filter(|&id| !loops.contains(id, header)) else { return true };
    let is_around = |id| loops.contains(id, header) && !loops.contains(id, home);
    uses.of(inst).map(|site| site.block(body)).any(|block| {
        !loops.contains(earlier, block)
            && (dominators.dominates(block, header) || loops.innermost(block).is_some_and(is_around))
    })
}
