//! Folds of a `select` that depend on what is known of its arms.

use bezoar_ir::*;

use super::Combiner;
use crate::analysis::cannot_be_poison;

impl Combiner<'_> {
    pub(super) fn through_select(&mut self, inst: Inst) -> Option<Value> {
        match self.body.op(inst) {
            Op::Select => self.defined_arm(inst),
            Op::ICmp(predicate) if self.body[inst].ty == Type::I1 && self.may_build() => {
                self.compare_arms(predicate, self.body.first_operands(inst))
            }
            _ => None,
        }
    }

    /// An undef arm may as well be the other one, unless that is poison.
    fn defined_arm(&mut self, select: Inst) -> Option<Value> {
        let other = match self.body.first_operands(select) {
            [_, arm, other] | [_, other, arm] if self.context.is_undef_or_poison(arm) => other,
            _ => return None,
        };
        cannot_be_poison(self.function(), other).then(|| self.share(other))
    }

    /// Compares each arm by itself, where that decides both, or one as the test of a niche does.
    fn compare_arms(&mut self, predicate: IntPredicate, [select, constant]: [Value; 2]) -> Option<Value> {
        constant.as_constant()?;
        let [condition, if_true, if_false] = self.operands_of(select, Op::Select)?;
        let arms = [if_true, if_false].map(|arm| (arm, self.facts.compare(self.function(), predicate, arm, constant)));
        let decided = arms.iter().filter(|(_, outcome)| outcome.is_some()).count();
        if decided < if predicate.is_equality() { 1 } else { 2 } {
            return None;
        }
        let [if_true, if_false] = arms.map(|(arm, outcome)| match outcome {
            Some(holds) => Constant::from(holds).into(),
            None => self.make(Op::ICmp(predicate), Type::I1, &[arm, constant]),
        });
        let condition = self.share(condition);
        Some(self.build(Op::Select, Flags::empty(), Type::I1, &[condition, if_true, if_false]))
    }
}
