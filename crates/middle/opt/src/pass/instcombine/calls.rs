//! Folds of calls: the intrinsics that rules cannot describe, such as `llvm.assume` and `llvm.memcpy`.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::Combiner;
use crate::analysis::effects::is_speculatable;
use crate::analysis::object_size;

/// How many instructions an assumption is moved past.
const MAX_PASSED: usize = 12;

impl Combiner<'_> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Option<Value> {
        use Intrinsic::*;
        let (context, call) = (self.context, self.body.as_call(self.context, inst)?);
        let Some(intrinsic) = call.intrinsic(context) else { return self.library_call(inst) };
        let is_no_op = match (intrinsic, call.arguments) {
            (Assume, &[condition]) if condition == Constant::TRUE.into() && call.site.bundles.is_empty() => true,
            (Assume, _) => {
                self.with_facts(|facts, function| facts.assume_promise(function, inst));
                if self.may_build() {
                    self.hoist_assumption(inst);
                }
                false
            }
            (Memcpy | Memmove, &[to, from, size, volatile]) => {
                context.is_zero(volatile) && (context.is_zero(size) || to == from)
            }
            (Memset, &[_, _, size, volatile]) => context.is_zero(volatile) && context.is_zero(size),
            (Objectsize, _) => return object_size::exact(self.function(), inst).map(Value::from),
            (Pow | Powi, _) => return self.power(inst),
            (Abs, &[value, _]) => return (self.facts.entry(value)?.smin >= 0).then(|| self.share(value)),
            (Ctlz | Cttz, &[value, zero_is_poison]) => {
                if context.is_zero(zero_is_poison) && self.may_build() && self.facts.entry(value)?.umin > 0 {
                    self.set_operand(inst, 2, Constant::TRUE.into());
                }
                false
            }
            _ => false,
        };
        if is_no_op {
            self.delete(inst);
        }
        None
    }

    /// Moves an assumption and what only it needs up past arithmetic, which the next walk can then simplify by it.
    fn hoist_assumption(&mut self, assume: Inst) {
        let &[_, condition] = self.body.operands(assume) else { return };
        let own = |value: Value| {
            let is_own = |&inst: &Inst| self.uses[inst] == 1 && self.body.parent(inst) == self.body.parent(assume);
            value
                .as_inst()
                .filter(is_own)
                .filter(|&inst| matches!(self.body.op(inst), Op::ICmp(_) | Op::Binary(BinaryOp::Xor)))
        };
        let moved: SmallVec<[Inst; 2]> = own(condition).into_iter().chain([assume]).collect();
        let is_needed = |inst: Inst| moved.iter().any(|&user| self.body.operands(user).contains(&inst.into()));
        let earlier = std::iter::successors(self.body.previous_inst(assume), |&inst| self.body.previous_inst(inst));
        let others = earlier.filter(|inst| !moved.contains(inst)).take(MAX_PASSED);
        let passed = others.take_while(|&inst| is_speculatable(self.context, self.body, inst) && !is_needed(inst));
        let Some(first) = passed.last() else { return };
        // The condition may lie further up already.
        let later = std::iter::successors(Some(first), |&inst| self.body.next_inst(inst));
        let behind: SmallVec<[Inst; 2]> = later.take(MAX_PASSED + 2).filter(|inst| moved.contains(inst)).collect();
        for inst in behind {
            self.body.remove_inst(inst);
            self.body.insert_before(first, inst);
        }
        self.changes += 1;
    }
}
