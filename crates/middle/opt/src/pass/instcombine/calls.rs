//! Folds of calls: the intrinsics that rules cannot describe, such as `llvm.assume` and `llvm.memcpy`.

use bezoar_ir::*;

use super::Combiner;
use crate::analysis::object_size;

impl Combiner<'_> {
    pub(super) fn any_call(&mut self, inst: Inst) -> Option<Value> {
        use Intrinsic::*;
        let (context, call) = (self.context, self.body.as_call(self.context, inst)?);
        let Some(intrinsic) = call.intrinsic(context) else { return self.library_call(inst) };
        let is_no_op = match (intrinsic, call.arguments) {
            (Assume, &[condition]) if condition == Constant::TRUE.into() => call.site.bundles.is_empty(),
            (Assume, &[condition]) => {
                self.with_facts(|facts, function| facts.assume(function, condition, true));
                false
            }
            (Memcpy | Memmove, &[to, from, size, volatile]) => {
                context.is_zero(volatile) && (context.is_zero(size) || to == from)
            }
            (Memset, &[_, _, size, volatile]) => context.is_zero(volatile) && context.is_zero(size),
            (Objectsize, _) => return object_size::exact(self.function(), inst).map(Value::from),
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
}
