//! Works on interleaved data as it lies in memory, where all slots of a stored group are computed alike.
//!
//! Taking a group apart and putting it together again costs many shuffles. If each slot is the same operation, one
//! vector can hold all slots of all iterations, and the interleaving moves up to the operands, where it often meets a
//! load and vanishes. This is loop-aware SLP (Rosen, Nuzman and Zaks, 2007).

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::memory::Step;
use super::plan::{Operands, Phase, Plan, Recipe, Slots};
use crate::pass::vectorise::lanewise::{Lanewise, common_flags};

/// How many tuples of values are looked at in one plan.
const MAX_TUPLES: usize = 256;
const NARROWEST_VECTOR_BYTES: u32 = 16;

/// `None` if no group is computed alike.
pub fn joined<'a>(plan: &Plan<'a>) -> Option<Plan<'a>> {
    let groups: Vec<Inst> = plan.live().into_iter().filter(|&inst| *plan.recipe(inst) == Recipe::Interleave).collect();
    if groups.is_empty() {
        return None;
    }
    let mut joiner = Joiner { plan: plan.clone(), known: FxHashMap::default() };
    let mut replacements = Replacements::default();
    for group in groups.into_iter().filter(|&group| plan.phase(group) == Phase::Loop) {
        replacements.insert(group, joiner.join(plan.operands(group)));
    }
    let is_changed = !replacements.is_empty();
    replacements.apply(&mut joiner.plan.body);
    is_changed.then_some(joiner.plan)
}

/// Whether a loop only keeps like totals, one for each slot of a group that fills a vector, as `sums[k] += chunk[k]` does.
/// One iteration is then a vector as it stands.
pub fn has_total_for_each(plan: &Plan<'_>) -> bool {
    let fills_vector = |step: &&Step| step.factor() >= 4 && step.first.size * step.factor() >= NARROWEST_VECTOR_BYTES;
    let Some(group) = plan.steps.iter().find(fills_vector) else { return false };
    let totals = plan.live().into_iter().filter(|&inst| *plan.recipe(inst) == Recipe::Accumulator);
    let updates: Vec<_> = totals.filter_map(|total| Some(plan.operation(plan.next(total)?.as_inst()?))).collect();
    plan.roots.len() == 1 && updates.len() == group.factor() as usize && updates.iter().all(|&it| it == updates[0])
}

struct Joiner<'a> {
    plan: Plan<'a>,
    known: FxHashMap<Operands, Value>,
}

impl Joiner<'_> {
    /// A value that has these as the slots of each iteration.
    fn join(&mut self, slots: &[Value]) -> Value {
        if let Some(&known) = self.known.get(slots) {
            return known;
        }
        let is_same = slots.iter().all(|&slot| slot == slots[0]);
        let insts: Option<Vec<Inst>> = slots.iter().map(|slot| slot.as_inst()).collect();
        let joined = match insts {
            _ if is_same && self.plan.is_invariant(slots[0]) => Some(slots[0]),
            Some(insts) if self.known.len() < MAX_TUPLES => self.picked(&insts).or_else(|| self.alike(&insts, is_same)),
            _ => None,
        };
        let joined =
            joined.unwrap_or_else(|| self.plan.add(Recipe::Interleave, self.plan.type_of(slots[0]), slots).into());
        self.known.insert(slots.into(), joined);
        joined
    }

    /// Slots that all come from one loaded group.
    fn picked(&mut self, insts: &[Inst]) -> Option<Value> {
        let plan = &mut self.plan;
        let group = *plan.operands(insts[0]).first()?;
        let slot_of = |&inst: &Inst| match plan.recipe(inst) {
            Recipe::Pick(slots) if plan.operands(inst) == [group] => Some(slots[0]),
            _ => None,
        };
        let slots: Slots = insts.iter().map(slot_of).collect::<Option<_>>()?;
        let is_whole = slots.iter().copied().eq(0..plan.step(group.as_inst()?)?.factor());
        Some(if is_whole { group } else { plan.add(Recipe::Pick(slots), plan.type_of(group), &[group]).into() })
    }

    /// Slots that are made by the same operation. One value in all slots is better computed once.
    fn alike(&mut self, insts: &[Inst], is_same: bool) -> Option<Value> {
        let plan = &self.plan;
        let is_plain = |&inst: &Inst| *plan.recipe(inst) == Recipe::Plain && plan.phase(inst) == Phase::Loop;
        if is_same || !insts.iter().all(is_plain) {
            return None;
        }
        let is_subtraction = |inst| plan.body.op(inst) == Op::Binary(BinaryOp::FSub);
        let alternates =
            insts.iter().any(|&inst| is_subtraction(inst)) && !insts.iter().all(|&inst| is_subtraction(inst));
        let operation_of = |inst| match alternates && is_subtraction(inst) {
            true => Lanewise::Op(Op::Binary(BinaryOp::FAdd)),
            false => plan.operation(inst),
        };
        let (operation, ty, flags) = (operation_of(insts[0]), plan.body[insts[0]].ty, common_flags(&plan.body, insts));
        let signs: Operands = insts.iter().map(|&inst| sign(plan, ty, is_subtraction(inst))).collect();
        // A `freeze` must give one value to all its users.
        let is_possible = !matches!(operation, Lanewise::Op(Op::GetElementPtr { .. } | Op::Freeze));
        if !is_possible || insts.iter().any(|&inst| operation_of(inst) != operation) {
            return None;
        }
        let columns = self.columns(insts, operation)?;
        let mut operands: Operands = columns.iter().map(|column| self.join(column)).collect();
        self.plan.move_to(insts[0]);
        if alternates {
            let signs = self.join(&signs);
            operands[1] = self.plan.op(Op::Binary(BinaryOp::FMul), ty, &[operands[1], signs]);
        }
        Some(self.plan.plain(operation, flags, ty, &operands))
    }

    /// For each operand, what the instructions have in its place.
    fn columns(&self, insts: &[Inst], operation: Lanewise) -> Option<Vec<Operands>> {
        let plan = &self.plan;
        let mut columns = vec![Operands::new(); plan.operands(insts[0]).len()];
        for &inst in insts {
            let (mut operands, model) = (Operands::from_slice(plan.operands(inst)), plan.operands(insts[0]));
            let likeness = |[first, second]: [Value; 2]| {
                u8::from(self.resemble(first, model[0])) + u8::from(self.resemble(second, model[1]))
            };
            if plan.operation(inst).is_commutative()
                && likeness([operands[1], operands[0]]) > likeness([operands[0], operands[1]])
            {
                operands.swap(0, 1);
            }
            columns.iter_mut().zip(operands).for_each(|(column, operand)| column.push(operand));
        }
        let fits = |(index, column): (usize, &Operands)| match operation.is_scalar_operand(index) {
            true => column.iter().all(|&value| value == column[0]),
            false => column.iter().all(|&value| plan.type_of(value) == plan.type_of(column[0])),
        };
        columns.iter().enumerate().all(fits).then_some(columns)
    }

    fn resemble(&self, first: Value, second: Value) -> bool {
        let plan = &self.plan;
        match (first.as_inst(), second.as_inst()) {
            _ if plan.is_invariant(first) || plan.is_invariant(second) => plan.phase(first) == plan.phase(second),
            (Some(first), Some(second)) if matches!(plan.recipe(first), Recipe::Pick(_)) => {
                plan.operands(first) == plan.operands(second)
            }
            (Some(first), Some(second)) => plan.operation(first) == plan.operation(second),
            _ => false,
        }
    }
}

/// One or minus one, if `ty` is a float.
fn sign(plan: &Plan<'_>, ty: Type, is_negative: bool) -> Value {
    let one: f32 = if is_negative { -1.0 } else { 1.0 };
    match ty {
        Type::FLOAT => plan.context.float(ty, one.to_bits().into()).into(),
        _ => plan.context.float(Type::DOUBLE, f64::from(one).to_bits().into()).into(),
    }
}
