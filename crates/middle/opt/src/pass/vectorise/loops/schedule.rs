//! Puts the instructions of a plan's loop in an order, and decides which of them stay scalars.
//!
//! The order is that of a depth-first walk from the roots, which keeps few values live. Besides its operands, an
//! instruction waits for the earlier steps that it conflicts with. A recurrence waits for the value that it carries,
//! and all that the exit test does not need waits for that test.

use bezoar_ir::{BinaryOp, CastOp, Constant, Inst, Op, Table, Value};

use super::memory::{Memory, Shape};
use super::obstacle::Obstacle;
use super::plan::{Phase, Plan, Recipe};

pub struct Schedule {
    /// What runs in the loop.
    pub order: Vec<Inst>,
    /// What runs before it and after it.
    pub outside: Vec<Inst>,
    /// How many instructions run up to and including the exit test. They also run in lanes that the program never gets
    /// to.
    pub speculated: usize,
    /// Whether the first lane has the last iteration, so that reversed accesses need no shuffles.
    pub is_mirrored: bool,
    pub users: Table<Inst, Vec<Inst>>,
    /// Whether there is a scalar for each lane, in place of a vector.
    pub is_by_lane: Table<Inst, bool>,
    /// How many lanes each iteration has.
    pub slots: Table<Inst, u32>,
}

impl Schedule {
    pub fn new(plan: &Plan<'_>, memory: &Memory<'_>) -> Result<Self, Obstacle> {
        let (live, count) = (plan.live(), plan.body.inst_id_count());
        let (order, speculated) = Walk::order(plan, memory, &live)?;
        let mut schedule = Self {
            outside: live.iter().copied().filter(|&inst| plan.phase(inst) != Phase::Loop).collect(),
            is_mirrored: may_mirror(plan, &order),
            order,
            speculated,
            users: Table::filled(Vec::new(), count),
            is_by_lane: Table::filled(false, count),
            slots: Table::filled(1, count),
        };
        for &inst in &live {
            let operands = || plan.operands(inst).iter().filter_map(|operand| operand.as_inst());
            operands().for_each(|operand| schedule.users[operand].push(inst));
            schedule.slots[inst] = match plan.recipe(inst) {
                Recipe::Plain => operands().map(|operand| schedule.slots[operand]).max().unwrap_or(1),
                Recipe::Access(index) => plan.steps[*index].factor(),
                Recipe::Pick(slots) => slots.len() as u32,
                Recipe::Interleave => plan.operands(inst).len() as u32,
                _ => 1,
            };
        }
        for &inst in live.iter().rev().filter(|&&inst| plan.phase(inst) == Phase::Loop) {
            let are_by_lane = schedule.users[inst].iter().all(|&user| schedule.takes_lanes(plan, user));
            schedule.is_by_lane[inst] = are_by_lane && suits_addresses(plan, inst);
        }
        Ok(schedule)
    }

    /// Whether an instruction takes its operands lane by lane.
    pub fn takes_lanes(&self, plan: &Plan<'_>, inst: Inst) -> bool {
        self.is_by_lane[inst] || plan.step(inst).is_some_and(|step| step.shape == Shape::ByLane)
    }

    /// The iteration of a lane, counted from the first of its vector.
    pub fn iteration_of(&self, lane: u32, lanes: u32) -> u32 {
        if self.is_mirrored { lanes - 1 - lane } else { lane }
    }
}

/// Whether an instruction is cheaper as scalars than taking its vector apart would be.
fn suits_addresses(plan: &Plan<'_>, inst: Inst) -> bool {
    use BinaryOp::*;
    let operands = plan.operands(inst);
    match (plan.recipe(inst), plan.body.op(inst)) {
        (Recipe::Induction, _) | (Recipe::Plain, Op::GetElementPtr { .. }) => true,
        (Recipe::Plain, Op::Cast(CastOp::ZExt | CastOp::SExt)) => plan.type_of(operands[0]).int_width() > Some(1),
        (Recipe::Plain, Op::Binary(Add | Mul | Shl | LShr | And)) => plan.is_invariant(operands[1]),
        (&Recipe::Access(index), Op::Load(_)) => {
            let step = &plan.steps[index];
            operands[1] == Value::from(Constant::TRUE) && step.factor() == 1 && step.shape != Shape::Indexed
        }
        _ => false,
    }
}

fn may_mirror(plan: &Plan<'_>, order: &[Inst]) -> bool {
    let steps = || order.iter().filter_map(|&inst| plan.step(inst));
    steps().any(|step| step.is_reversed())
        && steps()
            .all(|step| step.is_reversed() || !(step.first.is_store || matches!(step.shape, Shape::Contiguous { .. })))
        && !order.iter().any(|&inst| matches!(plan.recipe(inst), Recipe::Ordered(_)))
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unseen,
    Open,
    Done,
}

struct Walk<'a> {
    plan: &'a Plan<'a>,
    memory: &'a Memory<'a>,
    /// The accesses in the loop, each with its step.
    accesses: Vec<(Inst, usize)>,
    marks: Table<Inst, Mark>,
    order: Vec<Inst>,
}

impl<'a> Walk<'a> {
    fn order(plan: &'a Plan<'a>, memory: &'a Memory<'a>, live: &[Inst]) -> Result<(Vec<Inst>, usize), Obstacle> {
        let in_loop = || live.iter().copied().filter(|&inst| plan.phase(inst) == Phase::Loop);
        let with_step = |inst| if let Recipe::Access(index) = *plan.recipe(inst) { Some((inst, index)) } else { None };
        let (accesses, marks) =
            (in_loop().filter_map(with_step).collect(), Table::filled(Mark::Unseen, plan.body.inst_id_count()));
        let mut walk = Self { plan, memory, accesses, marks, order: Vec::new() };
        plan.exit_test().map_or(Ok(()), |test| walk.visit(test))?;
        let speculated = walk.order.len();
        if walk.order.iter().any(|&inst| matches!(plan.body.op(inst), Op::Store(_))) {
            return Err(Obstacle::StoreBeforeExit);
        }
        plan.roots.iter().copied().chain(in_loop()).try_for_each(|inst| walk.visit(inst))?;
        Ok((walk.order, speculated))
    }

    fn visit(&mut self, inst: Inst) -> Result<(), Obstacle> {
        let plan = self.plan;
        match self.marks[inst] {
            Mark::Unseen if plan.phase(inst) == Phase::Loop => self.marks[inst] = Mark::Open,
            Mark::Unseen | Mark::Done => return Ok(()),
            Mark::Open => return Err(Obstacle::CarriedValue),
        }
        if *plan.recipe(inst) != Recipe::Accumulator {
            plan.operands(inst).iter().filter_map(|operand| operand.as_inst()).try_for_each(|it| self.visit(it))?;
        }
        if let Recipe::Access(own) = *plan.recipe(inst) {
            for index in 0..self.accesses.len() {
                let (other, step) = self.accesses[index];
                if step < own && self.marks[other] != Mark::Done && self.memory.conflict(step, own) {
                    self.visit(other)?;
                }
            }
        }
        self.marks[inst] = Mark::Done;
        self.order.push(inst);
        Ok(())
    }
}
