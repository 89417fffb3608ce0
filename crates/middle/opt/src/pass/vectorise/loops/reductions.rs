//! Finds what a plan's cycles compute, and rewrites each so that the lanes need nothing from each other.
//!
//! A *fold* combines each iteration's operand with a total. Its steps are regrouped, so that the iteration first works
//! out what it contributes, and then takes one step. [`super::choices`] deals with the phis that are only ever
//! overwritten.

use bezoar_ir::*;
use bezoar_target::CostModel;
use rustc_hash::FxHashMap;

use super::choices;
use super::cycle::Cycle;
use super::obstacle::Obstacle;
use super::plan::{Input, Plan, Recipe};
use crate::pass::vectorise::lanewise::Lanewise;
use crate::pass::vectorise::reduction::ReductionKind;

pub fn rewrite(plan: &mut Plan<'_>, costs: &CostModel<'_>) -> Result<(), Obstacle> {
    let cycles = Cycle::all(plan);
    if cycles.is_empty() {
        return Ok(());
    }
    let mut replacements = Replacements::default();
    let mut results: FxHashMap<Inst, Value> =
        cycles.iter().flat_map(|key| choices::by_key(plan, key, &cycles)).collect();
    for cycle in &cycles {
        plan.move_to(cycle.phi);
        let result = results
            .remove(&cycle.phi)
            .or_else(|| float_induction(plan, cycle, &mut replacements))
            .or_else(|| Fold::of(plan, cycle).map(|fold| fold.build(plan, costs)))
            .or_else(|| choices::latest(plan, cycle));
        replacements.insert(plan.last(cycle.phi), result.ok_or(Obstacle::CarriedValue)?);
    }
    replacements.apply(&mut plan.body);
    // An old phi is still there if an iteration looks at the total so far.
    let is_old = |inst: &Inst| cycles.iter().any(|cycle| cycle.phi == *inst);
    if plan.live().iter().any(is_old) { Err(Obstacle::CarriedValue) } else { Ok(()) }
}

/// Computes a float to which each iteration adds the same step from the number of the iteration. Gives its last value.
fn float_induction(plan: &mut Plan<'_>, cycle: &Cycle, replacements: &mut Replacements) -> Option<Value> {
    let ([left, right], ty) = (plan.made_by(cycle.next, Op::Binary(BinaryOp::FAdd))?, plan.body[cycle.phi].ty);
    let (own, step) = if cycle.contains(left) { (left, right) } else { (right, left) };
    let flags = plan.body[cycle.next.as_inst()?].flags;
    let Input::Carried(output) = plan.inputs[cycle.initial.as_parameter()? as usize] else { return None };
    let needed = Flags::REASSOC | Flags::NNAN | Flags::NINF | Flags::NSZ;
    if own != cycle.phi.into() || !plan.is_invariant(step) || !flags.contains(needed) {
        return None;
    }
    // The flags promise nothing of the first iteration, in which zero times the step has to change nothing.
    let (step, flags) = (finite_or_zero(plan, step), flags & (Flags::REASSOC | Flags::CONTRACT | Flags::NSZ));
    let (start, completed) = (plan.input(Input::Value(plan.starts[output]), ty), plan.completed());
    let [current, last] = [plan.iteration_number(0), plan.resize(completed, Type::I32, false)].map(|number| {
        let number = plan.op(Op::Cast(CastOp::SiToFp), ty, &[number]);
        let distance = plan.plain(Lanewise::Op(Op::Binary(BinaryOp::FMul)), flags, ty, &[number, step]);
        plan.plain(Lanewise::Op(Op::Binary(BinaryOp::FAdd)), flags, ty, &[start, distance])
    });
    replacements.insert(cycle.phi, current);
    Some(last)
}

fn finite_or_zero(plan: &mut Plan<'_>, value: Value) -> Value {
    let ty = plan.type_of(value);
    let value = plan.op(Op::Freeze, ty, &[value]);
    let difference = plan.binary(BinaryOp::FSub, value, value);
    let is_unfit = is_nan(plan, difference);
    plan.select(is_unfit, plan.context.float(ty, 0).into(), value)
}

fn is_nan(plan: &mut Plan<'_>, value: Value) -> Value {
    plan.op(Op::FCmp(FloatPredicate::Uno), Type::I1, &[value, value])
}

struct Fold<'c> {
    cycle: &'c Cycle,
    kind: ReductionKind,
    /// The fast-math flags that all steps have. That none of them wraps stops being true in another order.
    flags: Flags,
    /// What one iteration contributes.
    operand: Value,
    /// The low bits that each iteration keeps of the total, as a type.
    kept: Option<Type>,
}

impl<'c> Fold<'c> {
    fn of(plan: &mut Plan<'_>, cycle: &'c Cycle) -> Option<Self> {
        let (next, kept) = low_bits(plan, cycle.next).map_or((cycle.next, None), |(next, ty)| (next, Some(ty)));
        let mut steps =
            Steps { cycle, kind: None, flags: Flags::FAST, known: FxHashMap::default(), traits: Traits::default() };
        let (operand, kind) = (steps.contribution(plan, next)??, steps.kind?);
        let Traits { is_conditional, is_regrouped, has_casts } = steps.traits;
        let flags = match kind {
            ReductionKind::Fadd | ReductionKind::Fmul => steps.flags & (Flags::REASSOC | Flags::CONTRACT),
            // A step's flags promise nothing if it is never taken.
            _ if is_conditional || plan.exit_test().is_some() => Flags::empty(),
            _ => steps.flags,
        };
        let fold = Self { cycle, kind, flags, operand, kept };
        let is_modular = matches!(kind.operation(), Lanewise::Op(Op::Binary(op)) if !op.is_float());
        let is_exact = (is_modular || (!has_casts && kept.is_none())) && !(is_regrouped && fold.is_ordered());
        is_exact.then_some(fold)
    }

    fn is_ordered(&self) -> bool {
        matches!(self.kind, ReductionKind::Fadd | ReductionKind::Fmul) && !self.kind.may_reorder(self.flags)
    }

    /// Gives the total after the loop.
    fn build(mut self, plan: &mut Plan<'_>, costs: &CostModel<'_>) -> Value {
        let Self { kind, flags, cycle: &Cycle { mut initial, .. }, .. } = self;
        let ty = plan.type_of(initial);
        if self.is_ordered() {
            let total = plan.phi(Recipe::Ordered(kind), initial);
            plan.carry(total, self.operand);
            return plan.last(total).into();
        } else if !kind.may_reorder(flags) {
            [initial, self.operand] = [initial, self.operand].map(|value| quieted(plan, value));
        }
        if let Some(kept) = self.kept {
            [initial, self.operand] = [initial, self.operand].map(|value| plan.resize(value, kept, false));
        } else if let Some([condition]) = plan.made_by(self.operand, Op::Cast(CastOp::ZExt))
            && (kind, ty, plan.type_of(condition)) == (ReductionKind::Add, Type::I64, Type::I1)
            && costs.mask_width(&plan.body, condition) == 32
        {
            // A count in lanes as wide as those compared needs no shuffles.
            plan.counts_in_32_bits = true;
            self.operand = plan.resize(condition, Type::I32, false);
        }
        let lane = plan.type_of(self.operand);
        let identity = kind.identity(plan.context, lane).map(Value::from);
        let accumulator = plan.phi(Recipe::Accumulator, identity.unwrap_or(initial));
        let next = self.step(plan, accumulator.into());
        plan.carry(accumulator, next);
        let mut total = plan.add(Recipe::Reduce(kind), lane, &[accumulator.into()]);
        plan.body[total].flags = flags;
        if identity.is_some() {
            let own =
                if lane.is_int() { plan.resize(total.into(), plan.type_of(initial), false) } else { total.into() };
            let joined = plan.plain(kind.operation(), flags, plan.type_of(initial), &[own, initial]);
            total = joined.as_inst().expect("an operation is an instruction");
        }
        if !kind.may_reorder(flags) {
            // Only a NaN stays one, and it keeps its bits if no step was taken.
            let is_unchanged = is_nan(plan, total.into());
            return plan.select(is_unchanged, self.cycle.initial, total.into());
        }
        if ty.is_int() { plan.resize(total.into(), ty, false) } else { total.into() }
    }

    fn step(&self, plan: &mut Plan<'_>, accumulator: Value) -> Value {
        let (ty, fused) = (plan.type_of(accumulator), Lanewise::Intrinsic(Intrinsic::Fmuladd));
        if let Some(last) = self.cycle.next.as_inst() {
            plan.move_to(last);
            if let &[left, right, total] = plan.operands(last)
                && (plan.operation(last), total) == (fused, self.cycle.phi.into())
            {
                return plan.plain(fused, self.flags, ty, &[left, right, accumulator]);
            }
        }
        plan.plain(self.kind.operation(), self.flags, ty, &[accumulator, self.operand])
    }
}

/// For a value that is the low byte or two of another, that other and the type of those bits.
fn low_bits(plan: &Plan<'_>, value: Value) -> Option<(Value, Type)> {
    let [whole, mask] = plan.made_by(value, Op::Binary(BinaryOp::And))?;
    match plan.context.as_u64(mask)? {
        // The scalar loop may take over before the first iteration has cleared the other bits.
        _ if plan.exit_test().is_some() => None,
        0xff => Some((whole, Type::I8)),
        0xffff => Some((whole, Type::I16)),
        _ => None,
    }
}

/// A signalling NaN as a quiet one, which `minnum` and `maxnum` skip in any order.
fn quieted(plan: &mut Plan<'_>, value: Value) -> Value {
    let (ty, is_nan) = (plan.type_of(value), is_nan(plan, value));
    let quiet = if ty == Type::FLOAT { f32::NAN.to_bits().into() } else { f64::NAN.to_bits().into() };
    plan.select(is_nan, plan.context.float(ty, quiet).into(), value)
}

#[derive(Clone, Copy, Default)]
struct Traits {
    is_conditional: bool,
    /// Whether an iteration's contribution is not exactly what it combined with the total.
    is_regrouped: bool,
    has_casts: bool,
}

/// A walk from what a phi carries back to the phi.
struct Steps<'c> {
    cycle: &'c Cycle,
    kind: Option<ReductionKind>,
    flags: Flags,
    traits: Traits,
    known: FxHashMap<Inst, Option<Value>>,
}

impl Steps<'_> {
    /// What has been combined with the phi to give `value`, which may be nothing. `None` if it is no fold.
    fn contribution(&mut self, plan: &mut Plan<'_>, value: Value) -> Option<Option<Value>> {
        let inst = value.as_inst().filter(|&inst| self.cycle.contains(inst.into()))?;
        if inst == self.cycle.phi {
            return Some(None);
        } else if let Some(&known) = self.known.get(&inst) {
            return Some(known);
        }
        let contribution = match (plan.body.op(inst), plan.operands(inst)) {
            (Op::Select, &[condition, if_true, if_false])
                if [if_true, if_false].iter().all(|&it| self.cycle.contains(it)) =>
            {
                self.choice(plan, condition, [if_true, if_false])?
            }
            (Op::Cast(CastOp::Trunc | CastOp::ZExt | CastOp::SExt), &[source])
                if plan.body[inst].ty.int_width() >= plan.body[self.cycle.phi].ty.int_width() =>
            {
                self.traits.has_casts = true;
                self.contribution(plan, source)?.map(|narrow| plan.resize(narrow, plan.body[inst].ty, false))
            }
            _ => Some(self.step(plan, inst)?),
        };
        self.known.insert(inst, contribution);
        Some(contribution)
    }

    fn choice(&mut self, plan: &mut Plan<'_>, condition: Value, arms: [Value; 2]) -> Option<Option<Value>> {
        let [if_true, if_false] = [self.contribution(plan, arms[0])?, self.contribution(plan, arms[1])?];
        if self.cycle.contains(condition) {
            return None;
        }
        self.traits.is_conditional = true;
        let identity = self.kind?.identity(plan.context, plan.type_of(arms[0])).map_or(self.cycle.initial, Value::from);
        Some(Some(plan.select(condition, if_true.unwrap_or(identity), if_false.unwrap_or(identity))))
    }

    fn step(&mut self, plan: &mut Plan<'_>, inst: Inst) -> Option<Value> {
        let (ty, flags) = (plan.body[inst].ty, plan.body[inst].flags & Flags::FAST);
        plan.move_to(inst);
        let (kind, total, operand) = self.take_apart(plan, inst)?;
        if self.kind.replace(kind).is_some_and(|other| other != kind) {
            return None;
        }
        self.flags &= flags;
        let Some(earlier) = self.contribution(plan, total)? else { return Some(operand) };
        self.traits.is_regrouped = true;
        // Both may be NaNs of which one is signalling.
        let operands = match kind {
            ReductionKind::Minnum | ReductionKind::Maxnum => [earlier, operand].map(|value| quieted(plan, value)),
            _ => [earlier, operand],
        };
        Some(plan.plain(kind.operation(), flags & (Flags::REASSOC | Flags::CONTRACT), ty, &operands))
    }

    /// A step as its kind, the total before it, and its operand.
    fn take_apart(&mut self, plan: &mut Plan<'_>, inst: Inst) -> Option<(ReductionKind, Value, Value)> {
        use ReductionKind::*;
        let (ty, flags, operands) = (plan.body[inst].ty, plan.body[inst].flags, plan.operands(inst).to_vec());
        let place = operands.iter().position(|&operand| self.cycle.contains(operand))?;
        if operands[place + 1..].iter().any(|&operand| self.cycle.contains(operand)) {
            return None;
        }
        let (is_true, is_false) = (|it| it == Constant::TRUE.into(), |it| it == Constant::FALSE.into());
        let (kind, operand) = match (plan.operation(inst), place, &operands[..]) {
            (Lanewise::Op(Op::Binary(BinaryOp::Sub)), 0, &[_, right]) => {
                (Add, plan.binary(BinaryOp::Sub, plan.int(ty, 0), right))
            }
            (Lanewise::Op(Op::Binary(BinaryOp::FSub)), 0, &[_, right]) => (Fadd, plan.op(Op::FNeg, ty, &[right])),
            (Lanewise::Intrinsic(Intrinsic::Fmuladd), 2, &[left, right, _]) => {
                self.traits.is_regrouped = true;
                (Fadd, plan.plain(Fmul.operation(), flags, ty, &[left, right]))
            }
            // A logical `or` or `and` ignores poison once the total is settled.
            (Lanewise::Op(Op::Select), 0, &[_, yes, other]) if is_true(yes) => (Or, plan.op(Op::Freeze, ty, &[other])),
            (Lanewise::Op(Op::Select), 0, &[_, other, no]) if is_false(no) => (And, plan.op(Op::Freeze, ty, &[other])),
            (Lanewise::Intrinsic(Intrinsic::Minimumnum), ..) if flags.contains(Flags::NSZ) => {
                (Minnum, operands[1 - place])
            }
            (Lanewise::Intrinsic(Intrinsic::Maximumnum), ..) if flags.contains(Flags::NSZ) => {
                (Maxnum, operands[1 - place])
            }
            _ => (ReductionKind::of(plan.context, &plan.body, inst)?, operands[1 - place]),
        };
        Some((kind, operands[place], operand))
    }
}
