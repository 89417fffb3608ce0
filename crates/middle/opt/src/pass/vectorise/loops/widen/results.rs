//! Builds what follows a vector loop: the scalars that it hands on, and the stores that have left it.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::super::choices::strict;
use super::super::plan::{Operands, Phase, Recipe};
use super::Widener;
use crate::pass::vectorise::lanewise::shuffle;

/// Where a vector loop is left.
#[derive(Clone, Copy)]
pub struct Moment {
    /// How many iterations are done.
    pub completed: Value,
    /// Whether the current round is given up, as one of its lanes leaves the loop.
    pub is_early: bool,
}

impl Widener<'_, '_> {
    /// The first `count` of the plan's outputs.
    pub fn outputs(&mut self, moment: Moment, count: usize) -> Vec<Value> {
        let (plan, mut known) = (self.plan, FxHashMap::default());
        for &store in plan.roots.iter().filter(|&&root| plan.phase(root) == Phase::After && plan.step(root).is_some()) {
            self.result(store.into(), moment, &mut known);
        }
        plan.outputs()[..count].iter().map(|&output| self.result(output, moment, &mut known)).collect()
    }

    fn result(&mut self, value: Value, moment: Moment, known: &mut FxHashMap<Inst, Value>) -> Value {
        let plan = self.plan;
        let Some(inst) = value.as_inst().filter(|&inst| plan.phase(inst) == Phase::After) else {
            return self.invariant(value);
        };
        if let Some(&known) = known.get(&inst) {
            return known;
        }
        let operands = plan.operands(inst);
        let result = match *plan.recipe(inst) {
            Recipe::Completed => moment.completed,
            Recipe::Last => {
                let carried = self.carried(operands[0], 0, moment);
                let lane = self.schedule.iteration_of(self.stage.lanes - 1, self.stage.lanes);
                if self.builder.type_of(carried).is_composite() {
                    self.builder.extract_element(carried, lane)
                } else {
                    carried
                }
            }
            Recipe::Reduce(kind) => {
                let flags = plan.body[inst].flags;
                let parts: Vec<Value> =
                    (0..self.stage.parts).map(|part| self.carried(operands[0], part, moment)).collect();
                let all = parts.into_iter().reduce(|all, part| kind.combine(self.builder, flags, all, part));
                kind.reduce(self.builder, flags, None, all.expect("there is a part"))
            }
            Recipe::Winner(comparison) => self.winner(operands, comparison, moment),
            _ => {
                let operands: Operands = operands.iter().map(|&operand| self.result(operand, moment, known)).collect();
                self.scalar(inst, &operands)
            }
        };
        known.insert(inst, result);
        result
    }

    /// What a phi of the plan carries out of the last round that counts.
    fn carried(&mut self, phi: Value, part: u32, moment: Moment) -> Value {
        let phi = phi.as_inst().expect("a phi is an instruction");
        if moment.is_early { self.phi(phi, part) } else { self.carried_out(phi, part) }
    }

    /// A knock-out between the parts, and then between the halves of a vector.
    fn winner(&mut self, accumulators: &[Value], comparison: Option<Op>, moment: Moment) -> Value {
        let of_part =
            |widener: &mut Self, part| accumulators.iter().map(|&phi| widener.carried(phi, part, moment)).collect();
        let mut best: Operands = of_part(self, 0);
        for part in 1..self.stage.parts {
            let challenger: Operands = of_part(self, part);
            best = play(self.builder, comparison, &best, &challenger);
        }
        for half in (0..self.stage.lanes.ilog2()).rev().map(|power| 1 << power) {
            let mask = (0..self.stage.lanes).map(|lane| (lane < half).then_some(lane + half));
            let upper: Operands =
                best.iter().map(|&vector| shuffle(self.builder, vector, None, mask.clone())).collect();
            best = play(self.builder, comparison, &best, &upper);
        }
        self.builder.extract_element(best[0], 0)
    }
}

/// The better of two contenders in each lane. Each is like the operands of a [`Recipe::Winner`].
fn play(builder: &mut Builder<'_>, comparison: Option<Op>, holder: &[Value], challenger: &[Value]) -> Operands {
    let compare = |builder: &mut Builder<'_>, op, index: usize| {
        let ty = builder.context.with_lane_type(builder.type_of(holder[index]), Type::I1);
        builder.value(op, ty, &[challenger[index], holder[index]])
    };
    let wins = match (comparison, holder.len()) {
        (None, _) => compare(builder, Op::ICmp(IntPredicate::Sgt), 1),
        (Some(comparison), 2) => compare(builder, strict(comparison), 1),
        (Some(comparison), _) => {
            let equality =
                if let Op::ICmp(_) = comparison { Op::ICmp(IntPredicate::Eq) } else { Op::FCmp(FloatPredicate::Oeq) };
            let order = if comparison == strict(comparison) { IntPredicate::Slt } else { IntPredicate::Sgt };
            let (is_better, is_tie) = (compare(builder, strict(comparison), 2), compare(builder, equality, 2));
            let is_in_time = compare(builder, Op::ICmp(order), 1);
            let wins_tie = builder.and(is_tie, is_in_time);
            builder.or(is_better, wins_tie)
        }
    };
    holder.iter().zip(challenger).map(|(&holder, &challenger)| builder.select(wins, challenger, holder)).collect()
}
