//! Follows a plan's recipes, to build the instructions of one vector loop.
//!
//! The copies of an interleaved body, its *parts*, follow each other whole. So only the lanes of one vector have to be
//! able to run in lock step, and no part keeps another's registers.

mod access;
mod results;

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::design::Design;
use super::plan::{Operands, Phase, Plan, Recipe};
use super::schedule::Schedule;
use super::strategy::Stage;
use crate::pass::vectorise::lanewise::{shuffle, splat};

pub use self::results::Moment;

pub struct Widener<'w, 'a> {
    pub builder: &'w mut Builder<'a>,
    plan: &'w Plan<'w>,
    schedule: &'w Schedule,
    declares_scopes: bool,
    stage: Stage,
    inputs: &'w [Value],
    /// The branch that ends the preheader, and the block that it goes to.
    entry: Inst,
    header: Block,
    /// The number of the first iteration: of the whole vector loop, and of the current round.
    first: Value,
    index: Value,
    /// What has been built outside the loop, by the plan's value and its lanes. A scalar has none.
    invariants: FxHashMap<(Value, u32), Value>,
    /// By the plan's instruction and the part.
    vectors: FxHashMap<(Inst, u32), Value>,
    phis: FxHashMap<(Inst, u32), Inst>,
    /// By the lane too.
    scalars: FxHashMap<(Inst, u32, u32), Value>,
}

impl<'w, 'a> Widener<'w, 'a> {
    /// The builder must be in the loop's header. `inputs` has a value for each of the plan's.
    pub fn new(
        builder: &'w mut Builder<'a>,
        design: &'w Design<'w>,
        stage: Stage,
        inputs: &'w [Value],
        entry: Inst,
        [first, index]: [Value; 2],
    ) -> Self {
        Self {
            header: builder.block(),
            builder,
            plan: &design.plan,
            schedule: &design.schedule,
            declares_scopes: design.declares_scopes,
            stage,
            inputs,
            entry,
            first,
            index,
            invariants: FxHashMap::default(),
            vectors: FxHashMap::default(),
            phis: FxHashMap::default(),
            scalars: FxHashMap::default(),
        }
    }

    /// Builds all up to the exit test, if there is one, and gives whether any lane leaves.
    pub fn build_test(&mut self) -> Option<Value> {
        let (&test, needed) = self.schedule.order[..self.schedule.speculated].split_last()?;
        self.build_all(needed);
        self.move_to(test);
        let masks: Vec<Value> =
            (0..self.stage.parts).map(|part| self.vector(self.plan.operands(test)[0], part, 1)).collect();
        let leaving = masks.into_iter().reduce(|all, next| self.builder.or(all, next))?;
        Some(self.builder.intrinsic(Intrinsic::VectorReduceOr, Type::I1, &[leaving]))
    }

    /// Builds the rest of the body, whose current block is then the latch.
    pub fn build_rest(&mut self) {
        let schedule = self.schedule;
        self.build_all(&schedule.order[schedule.speculated..]);
        let parts = self.stage.parts;
        for (&inst, part) in schedule.order.iter().flat_map(|inst| (0..parts).map(move |part| (inst, part))) {
            if let Some(&phi) = self.phis.get(&(inst, part)) {
                let (next, latch) = (self.carried_out(inst, part), self.builder.block());
                self.builder.body.push_operands(phi, &[next, latch.into()]);
            }
        }
    }

    fn build_all(&mut self, insts: &[Inst]) {
        for part in 0..self.stage.parts {
            for &inst in insts {
                self.move_to(inst);
                if let Some(vector) = self.build(inst, part) {
                    self.vectors.insert((inst, part), vector);
                }
            }
        }
    }

    fn build(&mut self, inst: Inst, part: u32) -> Option<Value> {
        let plan = self.plan;
        Some(match plan.recipe(inst) {
            Recipe::Access(index) => return self.access(inst, &plan.steps[*index], part),
            // Lanes and splices are built when they are needed.
            _ if self.schedule.is_by_lane[inst] => return None,
            Recipe::Recurrence => {
                self.phi(inst, 0);
                return None;
            }
            Recipe::Induction => self.induction(inst, part),
            Recipe::Accumulator => self.phi(inst, part),
            Recipe::Ordered(kind) => {
                let total = if part == 0 { self.phi(inst, 0) } else { self.vectors[&(inst, part - 1)] };
                let operand = self.vector(plan.operands(inst)[1], part, 1);
                kind.reduce(self.builder, Flags::empty(), Some(total), operand)
            }
            Recipe::Pick(slots) => {
                let group = plan.operands(inst)[0].as_inst().expect("a group is loaded");
                let (factor, whole) = (self.schedule.slots[group], self.vectors[&(group, part)]);
                let mask =
                    (0..self.stage.lanes).flat_map(|lane| slots.iter().map(move |slot| Some(lane * factor + slot)));
                shuffle(self.builder, whole, None, mask)
            }
            _ => self.widened(inst, part),
        })
    }

    /// An operation or an interleaving, in the loop or before it.
    fn widened(&mut self, inst: Inst, part: u32) -> Value {
        let (plan, slots) = (self.plan, self.schedule.slots[inst]);
        if *plan.recipe(inst) == Recipe::Interleave {
            let members = plan.operands(inst).iter().map(|&member| self.vector(member, part, 1)).collect();
            return interleave(self.builder, members, self.stage.lanes);
        }
        let (operation, data) = (plan.operation(inst), plan.body[inst]);
        let is_address =
            matches!(data.op, Op::GetElementPtr { .. }) && !plan.operands(inst).iter().all(|&it| plan.is_invariant(it));
        let operand = |(index, &operand)| match operation.is_scalar_operand(index)
            || (is_address && plan.is_invariant(operand))
        {
            true => self.invariant(operand),
            false => self.vector(operand, part, slots),
        };
        let operands: Operands = plan.operands(inst).iter().enumerate().map(operand).collect();
        let ty = plan.context.vector_type(data.ty, self.stage.lanes * slots);
        operation.build(self.builder, data.flags, ty, &operands).into()
    }

    fn move_to(&mut self, inst: Inst) {
        (self.builder.position, self.builder.location) = (self.plan.body[inst].position, self.plan.body.location(inst));
    }

    fn in_preheader<T>(&mut self, build: impl FnOnce(&mut Self) -> T) -> T {
        let cursor = std::mem::replace(&mut self.builder.cursor, Cursor::Before(self.entry));
        let built = build(self);
        self.builder.cursor = cursor;
        built
    }
}

/// Operands.
impl Widener<'_, '_> {
    /// The scalar for a value that is known before the loop.
    fn invariant(&mut self, value: Value) -> Value {
        match value.kind() {
            ValueKind::Parameter(index) => self.inputs[index as usize],
            ValueKind::Inst(inst) => self.hoisted(value, 0, |widener| {
                let operands: Operands = widener.plan.operands(inst).iter().map(|&it| widener.invariant(it)).collect();
                widener.scalar(inst, &operands)
            }),
            _ => value,
        }
    }

    fn hoisted(&mut self, value: Value, lanes: u32, build: impl FnOnce(&mut Self) -> Value) -> Value {
        self.invariants.get(&(value, lanes)).copied().unwrap_or_else(|| {
            let built = self.in_preheader(build);
            self.invariants.insert((value, lanes), built);
            built
        })
    }

    /// One operation or access as it is, on these operands.
    fn scalar(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let (plan, data) = (self.plan, self.plan.body[inst]);
        let Some(step) = plan.step(inst) else {
            return plan.operation(inst).build(self.builder, data.flags, data.ty, operands).into();
        };
        let access = self.builder.inst(data.op, data.ty, &operands[..operands.len() - 1]);
        self.annotate(access, step);
        access.into()
    }

    /// A value with `slots` lanes for each iteration.
    fn vector(&mut self, value: Value, part: u32, slots: u32) -> Value {
        let lanes = self.stage.lanes * slots;
        match value.as_inst() {
            Some(inst) if self.plan.phase(inst) == Phase::Loop => {
                self.vectors.get(&(inst, part)).copied().unwrap_or_else(|| self.splice(inst, part))
            }
            Some(inst) if self.schedule.slots[inst] > 1 => {
                self.hoisted(value, lanes, |widener| widener.widened(inst, 0))
            }
            _ => self.hoisted(value, lanes, |widener| {
                let scalar = widener.invariant(value);
                splat(widener.builder, scalar, lanes)
            }),
        }
    }

    fn lane(&mut self, value: Value, part: u32, lane: u32) -> Value {
        let plan = self.plan;
        let Some(inst) = value.as_inst().filter(|&inst| plan.phase(inst) == Phase::Loop) else {
            return self.invariant(value);
        };
        if let Some(&known) = self.scalars.get(&(inst, part, lane)) {
            return known;
        }
        let scalar = if !self.schedule.is_by_lane[inst] {
            let vector = self.vector(value, part, 1);
            self.builder.extract_element(vector, lane)
        } else if let Some(induction) = plan.as_induction(value) {
            let (current, iterations) = (self.induction_at(induction, self.index), self.iteration_of(part, lane));
            let distance = self.distance(induction[1], iterations);
            advance(self.builder, current, distance)
        } else {
            let operands: Operands =
                plan.operands(inst).iter().map(|&operand| self.lane(operand, part, lane)).collect();
            self.scalar(inst, &operands)
        };
        self.scalars.insert((inst, part, lane), scalar);
        scalar
    }

    /// Counted from the first of the round.
    fn iteration_of(&self, part: u32, lane: u32) -> u32 {
        part * self.stage.lanes + self.schedule.iteration_of(lane, self.stage.lanes)
    }
}

/// What changes from round to round.
impl Widener<'_, '_> {
    /// The phi for a carried value, or for one part of an accumulator.
    fn phi(&mut self, inst: Inst, part: u32) -> Value {
        if let Some(&phi) = self.phis.get(&(inst, part)) {
            return phi.into();
        }
        let start = self.plan.operands(inst)[0];
        let initial = match self.plan.recipe(inst) {
            Recipe::Ordered(_) => self.invariant(start),
            Recipe::Induction => self.in_preheader(|widener| widener.induction_from(inst, widener.first, 0)),
            _ => self.vector(start, 0, 1),
        };
        let first = self.builder.body.first_inst(self.header).expect("the header has the index");
        let cursor = std::mem::replace(&mut self.builder.cursor, Cursor::Before(first));
        let phi = self.builder.phi(self.builder.type_of(initial), &[(initial, self.builder.body.block_of(self.entry))]);
        self.builder.cursor = cursor;
        self.phis.insert((inst, part), phi);
        phi.into()
    }

    /// What [`Self::phi`] gets for the next round.
    fn carried_out(&mut self, inst: Inst, part: u32) -> Value {
        let (next, last) = (self.plan.operands(inst)[1], self.stage.parts - 1);
        match self.plan.recipe(inst) {
            Recipe::Accumulator => self.vector(next, part, 1),
            Recipe::Recurrence => self.vector(next, last, 1),
            Recipe::Induction => self.induction(inst, last + 1),
            _ => self.vectors[&(inst, last)],
        }
    }

    /// A recurrence: the last lane of the vector before, and all but the last of the current one.
    fn splice(&mut self, inst: Inst, part: u32) -> Value {
        let (next, lanes) = (self.plan.operands(inst)[1], self.stage.lanes);
        let earlier = if part == 0 { self.phi(inst, 0) } else { self.vector(next, part - 1, 1) };
        let current = self.vector(next, part, 1);
        let spliced = match self.schedule.is_mirrored {
            true => shuffle(self.builder, current, Some(earlier), (1..=lanes).map(Some)),
            false => shuffle(self.builder, earlier, Some(current), (lanes - 1..2 * lanes - 1).map(Some)),
        };
        self.vectors.insert((inst, part), spliced);
        spliced
    }

    fn induction(&mut self, inst: Inst, part: u32) -> Value {
        if self.stage.overlaps || self.plan.body[inst].ty.is_pointer() {
            return self.induction_from(inst, self.index, part);
        } else if part == 0 {
            return self.phi(inst, 0);
        }
        let (lanes, distance) = (self.stage.lanes, self.distance(self.plan.operands(inst)[1], self.stage.lanes));
        let distances = self.in_preheader(|widener| splat(widener.builder, distance, lanes));
        self.builder.add(self.vectors[&(inst, part - 1)], distances)
    }

    /// One part of an induction, in the round that starts with the iteration `index`.
    fn induction_from(&mut self, inst: Inst, index: Value, part: u32) -> Value {
        let ([start, step], context, lanes) =
            (self.plan.body.first_operands(inst), self.plan.context, self.stage.lanes);
        let (ty, factor) = (self.plan.type_of(step), context.as_i64(step));
        let number = |lane| context.int(ty, factor.unwrap_or(1).wrapping_mul(self.iteration_of(part, lane).into()));
        let mut distances =
            context.aggregate(context.vector_type(ty, lanes), &(0..lanes).map(number).collect::<Vec<_>>()).into();
        if factor.is_none() {
            let steps = self.vector(step, 0, 1);
            distances = self.in_preheader(|widener| widener.builder.mul(steps, distances));
        }
        let (current, ty) = (self.induction_at([start, step], index), self.plan.type_of(start));
        if ty.is_pointer() {
            let op = Op::GetElementPtr { source: Type::I8 };
            return self.builder.value(op, context.vector_type(ty, lanes), &[current, distances]);
        }
        let current = splat(self.builder, current, lanes);
        advance(self.builder, current, distances)
    }

    fn induction_at(&mut self, induction: [Value; 2], index: Value) -> Value {
        let [start, step] = induction.map(|value| self.invariant(value));
        if self.plan.context.is_zero(index) {
            return start;
        }
        let index = self.builder.resize(index, self.builder.type_of(step), false);
        let distance = if self.plan.context.as_i64(step) == Some(1) { index } else { self.builder.mul(index, step) };
        advance(self.builder, start, distance)
    }

    /// What an induction with this step moves by in some iterations.
    fn distance(&mut self, step: Value, iterations: u32) -> Value {
        let step = self.invariant(step);
        match self.plan.context.as_i64(step) {
            Some(step_size) => self.builder.int_like(step, step_size.wrapping_mul(iterations.into())),
            None => self.in_preheader(|widener| widener.builder.binary_int(BinaryOp::Mul, step, iterations.into())),
        }
    }
}

/// Adds to an integer, a vector of them, or a pointer.
fn advance(builder: &mut Builder<'_>, value: Value, distance: Value) -> Value {
    match builder.type_of(value) {
        ty if ty.is_pointer() => builder.advance(value, distance),
        _ if builder.context.is_zero(distance) => value,
        _ if builder.context.is_zero(value) => distance,
        _ => builder.add(value, distance),
    }
}

/// One lane of each member in turn.
fn interleave(builder: &mut Builder<'_>, mut members: Vec<Value>, lanes: u32) -> Value {
    let (factor, mut length) = (members.len() as u32, lanes);
    while members.len() > 2 {
        let concatenate = |pair: &[Value]| {
            let filled = pair.len() as u32 * length;
            shuffle(builder, pair[0], pair.get(1).copied(), (0..2 * length).map(|lane| (lane < filled).then_some(lane)))
        };
        members = members.chunks(2).map(concatenate).collect();
        length *= 2;
    }
    shuffle(
        builder,
        members[0],
        Some(members[1]),
        (0..lanes * factor).map(|at| Some(at % factor * lanes + at / factor)),
    )
}
