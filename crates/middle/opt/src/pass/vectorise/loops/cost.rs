//! What one iteration costs: of the scalar loop, and of a plan with some number of lanes.
//!
//! Neither counts the stepping and testing of the loop's counter, which unrolling makes cheap in both.

use bezoar_ir::{BinaryOp, CastOp, Constant, Inst, Op, Table, Type, Value};
use bezoar_target::{Cost, CostModel, Direction, Fused, Masked, ShuffleKind};
use rustc_hash::FxHashSet;

use super::candidate::Candidate;
use super::memory::{Shape, Step};
use super::plan::{Phase, Plan, Recipe};
use super::schedule::Schedule;

/// A branch within the loop, with its share of mispredictions.
const BRANCH: Cost = Cost::of(2);
/// What could have been done while one step of an ordered sum waits for the one before.
const FLOAT_LATENCY: Cost = Cost::of(12);
/// One round of the search for the winning lane.
const MATCH: Cost = Cost::of(10);

pub fn of_scalar_loop(candidate: &Candidate<'_>, costs: &CostModel<'_>) -> Cost {
    let Candidate { body, loop_, latch, .. } = *candidate;
    let is_counting = |value: Value| {
        loop_.is_invariant(body, value) || value.as_inst().is_some_and(|inst| candidate.affine(inst).is_some())
    };
    let of_inst = |inst: Inst| match body.op(inst) {
        Op::CondBr if body.block_of(inst) == latch => Cost::HALF,
        Op::CondBr if body.successors(body.block_of(inst)).all(|next| loop_.contains(next)) => BRANCH,
        Op::ICmp(_) if body.operands(inst).iter().all(|&operand| is_counting(operand)) => Cost::FREE,
        _ if is_counting(inst.into()) => Cost::FREE,
        _ => costs.instruction(body, inst),
    };
    let of_block =
        |&block| body.insts(block).map(of_inst).sum::<Cost>() / if loop_.dominates_latch(block) { 1 } else { 2 };
    loop_.blocks.iter().map(of_block).sum()
}

#[derive(Clone, Copy)]
pub struct Estimate {
    pub lanes: u32,
    pub iteration: Cost,
    /// What runs once, before and after the loop.
    pub setup: Cost,
    /// The most vector registers that are in use at once.
    pub registers: u32,
    /// Those that each further copy of the body would need.
    pub accumulator_registers: u32,
}

impl Estimate {
    pub fn new(plan: &Plan<'_>, schedule: &Schedule, costs: &CostModel<'_>, lanes: u32) -> Self {
        let count = plan.body.inst_id_count();
        let (prices, registers) = (Table::filled(Cost::FREE, count), Table::filled(0, count));
        let mut pricer = Pricer { plan, schedule, costs, lanes, prices, registers };
        for &inst in &schedule.order {
            (pricer.prices[inst], pricer.registers[inst]) = (pricer.price(inst), pricer.registers_of(inst));
        }
        schedule.order.iter().for_each(|&inst| pricer.fuse(inst));
        let (peak, splats, available) =
            (pricer.peak_registers(), pricer.splats(), costs.preferences().vector_registers);
        // A splat is only loaded again, while another value is stored too.
        let spills = Cost::of((peak + splats).saturating_sub(available) + peak.saturating_sub(available));
        let work: Cost = schedule.order.iter().map(|&inst| pricer.prices[inst]).sum();
        let is_ordered = schedule.order.iter().any(|&inst| matches!(plan.recipe(inst), Recipe::Ordered(_)));
        let accumulators = schedule.order.iter().filter(|&&inst| *plan.recipe(inst) == Recipe::Accumulator);
        Self {
            lanes,
            iteration: (work + spills).max(if is_ordered { FLOAT_LATENCY * lanes } else { Cost::ONE }),
            setup: Cost::of(splats) + schedule.outside.iter().map(|&inst| pricer.once(inst)).sum(),
            registers: peak + splats,
            accumulator_registers: accumulators.map(|&inst| pricer.registers[inst]).sum(),
        }
    }
}

struct Pricer<'a> {
    plan: &'a Plan<'a>,
    schedule: &'a Schedule,
    costs: &'a CostModel<'a>,
    lanes: u32,
    prices: Table<Inst, Cost>,
    registers: Table<Inst, u32>,
}

impl Pricer<'_> {
    fn vector(&self, lane: Type, slots: u32) -> Type {
        self.plan.context.vector_type(lane, self.lanes * slots)
    }

    fn vector_of(&self, inst: Inst) -> Type {
        self.vector(self.plan.body[inst].ty, self.schedule.slots[inst])
    }

    fn price(&self, inst: Inst) -> Cost {
        let Self { plan, schedule, costs, lanes, .. } = *self;
        if schedule.is_by_lane[inst] {
            let is_offset = plan.as_induction(inst.into()).is_some_and(|[_, step]| step.as_constant().is_some());
            let each = if *plan.recipe(inst) == Recipe::Induction {
                Cost::of(u32::from(!is_offset))
            } else {
                costs.instruction(&plan.body, inst)
            };
            return each * lanes;
        }
        let is_taken_apart = schedule.users[inst].iter().any(|&user| schedule.takes_lanes(plan, user));
        self.vector_price(inst) + if is_taken_apart { costs.extract_all(self.vector_of(inst)) } else { Cost::FREE }
    }

    fn vector_price(&self, inst: Inst) -> Cost {
        let Self { plan, schedule, costs, lanes, .. } = *self;
        let (ty, slots) = (plan.body[inst].ty, schedule.slots[inst]);
        let is_uniform =
            |value: Value| plan.is_invariant(value) && value.as_inst().is_none_or(|it| schedule.slots[it] == 1);
        match plan.recipe(inst) {
            Recipe::Plain => costs.widened(&plan.body, inst, lanes * slots, is_uniform),
            Recipe::Induction => Cost::of(costs.registers(self.vector_of(inst)) + 2 * u32::from(ty.is_pointer())),
            Recipe::Recurrence if schedule.users[inst].iter().any(|&user| plan.phase(user) == Phase::Loop) => {
                costs.shuffle_of_kind(ShuffleKind::Splice, self.vector_of(inst))
            }
            Recipe::Ordered(_) => costs.ordered_reduction(Op::Binary(BinaryOp::FAdd), self.vector_of(inst)),
            Recipe::Access(index) => self.access(inst, &plan.steps[*index]),
            Recipe::Pick(picked) => self.pick(inst, picked),
            Recipe::Interleave => {
                costs.interleaved(Direction::Store, self.vector(ty, 1), slots, slots)
                    - costs.access(self.vector_of(inst))
            }
            Recipe::ExitTest => Cost::of(self.mask_registers(plan.operands(inst)[0], 1) + 2),
            _ => Cost::FREE,
        }
    }

    fn access(&self, inst: Inst, step: &Step) -> Cost {
        let Self { plan, costs, lanes, .. } = *self;
        let (is_store, vector) = (step.first.is_store, self.vector(step.first.ty, step.factor()));
        let mask = plan.operands(inst)[plan.operands(inst).len() - 1];
        let is_masked = mask != Constant::TRUE.into();
        let masked = |load, store| {
            let width = if is_masked { costs.mask_width(&plan.body, mask) } else { 8 * step.first.size };
            costs.masked(if is_store { store } else { load }, vector)
                + costs.mask_resize(lanes, width, 8 * step.first.size)
        };
        match step.shape {
            Shape::Contiguous { is_reversed, .. } => {
                let reversals = if is_reversed == self.schedule.is_mirrored { 0 } else { 1 + u32::from(is_masked) };
                let access = if is_masked { masked(Masked::Load, Masked::Store) } else { costs.access(vector) };
                access + (0..reversals).map(|_| costs.shuffle_of_kind(ShuffleKind::Reverse, vector)).sum()
            }
            Shape::Indexed => masked(Masked::Gather, Masked::Scatter),
            _ => costs.access(step.first.ty) * lanes + if is_store { Cost::FREE } else { costs.insert_all(vector) },
        }
    }

    fn pick(&self, inst: Inst, picked: &[u32]) -> Cost {
        let Self { plan, schedule, costs, lanes, .. } = *self;
        let group = plan.operands(inst)[0].as_inst().expect("a group is loaded");
        let (factor, whole) = (schedule.slots[group], self.vector_of(group));
        if picked.len() > 1 {
            let mask = (0..lanes).flat_map(|lane| picked.iter().map(move |slot| Some(lane * factor + slot)));
            return costs.shuffle(whole, &mask.collect::<Vec<_>>());
        }
        let used = schedule.users[group].iter().filter(|&&user| schedule.slots[user] == 1).count() as u32;
        (costs.interleaved(Direction::Load, self.vector_of(inst), factor, used) - costs.access(whole)) / used
    }

    /// If an instruction ends an idiom, prices that in place of its parts.
    fn fuse(&mut self, inst: Inst) {
        let Self { plan, schedule, costs, lanes, .. } = *self;
        let sum = plan.made_by(inst.into(), Op::Binary(BinaryOp::Add)).and_then(|[total, addend]| {
            Some((total.as_inst().filter(|&total| *plan.recipe(total) == Recipe::Accumulator)?, addend))
        });
        let fused = match sum {
            Some((_, addend)) => costs.accumulation(&plan.body, addend, lanes),
            None if plan.body.op(inst) == Op::Cast(CastOp::Trunc) => {
                costs.narrowing(&plan.body, inst, lanes * schedule.slots[inst])
            }
            None => None,
        };
        let Some(Fused { cost, covered }) = fused else { return };
        let is_inside = |user: &Inst| *user == inst || covered.contains(user);
        let is_saved =
            |part: &&Inst| **part != inst && covered.contains(part) && schedule.users[**part].iter().all(is_inside);
        for &part in schedule.order.iter().filter(is_saved) {
            let operands = plan.operands(part).iter().filter_map(|operand| operand.as_inst());
            self.registers[part] = operands.map(|operand| self.registers[operand]).max().unwrap_or(0);
            self.prices[part] = Cost::FREE;
        }
        self.prices[inst] = cost;
        if let Some((total, _)) = sum {
            (self.registers[total], self.registers[inst]) = (1, 1);
        }
    }

    /// The cost of an instruction outside the loop.
    fn once(&self, inst: Inst) -> Cost {
        let registers = || self.plan.operands(inst)[0].as_inst().map_or(1, |accumulator| self.registers[accumulator]);
        match self.plan.recipe(inst) {
            Recipe::Reduce(_) => Cost::of(registers() + 2 * self.lanes.ilog2().min(3)),
            Recipe::Winner(_) => MATCH * (registers() + self.lanes.ilog2()),
            Recipe::Completed | Recipe::Outputs => Cost::FREE,
            _ => Cost::ONE,
        }
    }
}

/// Register pressure.
impl Pricer<'_> {
    fn mask_registers(&self, mask: Value, slots: u32) -> u32 {
        self.costs.registers(self.vector(Type::int(self.costs.mask_width(&self.plan.body, mask)), slots))
    }

    fn registers_of(&self, inst: Inst) -> u32 {
        match self.plan.body[inst].ty {
            _ if self.schedule.is_by_lane[inst] => 0,
            Type::VOID => 0,
            Type::I1 => self.mask_registers(inst.into(), self.schedule.slots[inst]),
            _ => self.costs.registers(self.vector_of(inst)),
        }
    }

    /// How many invariants the loop needs in vectors.
    fn splats(&self) -> u32 {
        let Self { plan, schedule, .. } = *self;
        let widened = schedule.order.iter().filter(|&&inst| !schedule.is_by_lane[inst]);
        let operands = widened.flat_map(|&inst| match plan.recipe(inst) {
            Recipe::Plain | Recipe::Interleave => plan.operands(inst),
            Recipe::Induction => &plan.operands(inst)[1..],
            _ => &[],
        });
        operands.filter(|&&operand| plan.is_invariant(operand)).collect::<FxHashSet<_>>().len() as u32
    }

    fn peak_registers(&self) -> u32 {
        let Self { plan, schedule, .. } = *self;
        let is_phi = |inst| plan.next(inst).is_some() || *plan.recipe(inst) == Recipe::Induction;
        let mut uses_left =
            Table::<Inst, usize>::from(schedule.users.values().iter().map(Vec::len).collect::<Vec<_>>());
        let mut live: u32 = schedule.order.iter().filter(|&&inst| is_phi(inst)).map(|&inst| self.registers[inst]).sum();
        let mut peak = live;
        for &inst in schedule.order.iter().filter(|&&inst| !is_phi(inst)) {
            for operand in plan.operands(inst).iter().filter_map(|it| it.as_inst()).filter(|&it| !is_phi(it)) {
                uses_left[operand] -= 1;
                live -= if uses_left[operand] == 0 { self.registers[operand] } else { 0 };
            }
            // What an accumulator carries takes its place.
            let is_carried = matches!(schedule.users[inst][..], [user] if *plan.recipe(user) == Recipe::Accumulator);
            live += if is_carried { 0 } else { self.registers[inst] };
            peak = peak.max(live);
        }
        peak
    }
}
