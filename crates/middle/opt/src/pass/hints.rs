//! Lowers the intrinsics that only inform the optimiser: `llvm.expect`, `llvm.assume`, and those of the target.
//!
//! The function passes need no analysis, and preserve the control-flow graph.

use bezoar_ir::*;

use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses};
use crate::context::{ModulePassContext, PassContext};
use crate::utility::weights;

/// The weights of the expected way and of the other.
const EXPECTED: [u64; 2] = [2000, 1];

/// `lower-expect`: the branches on an expected value get weights.
pub fn lower_expectations(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let (context, body) = (pass.context, &mut *pass.body);
    let is_hint = |body: &Body, inst| {
        matches!(body.intrinsic(context, inst), Some(Intrinsic::Expect | Intrinsic::ExpectWithProbability))
    };
    for branch in body
        .blocks()
        .filter_map(|block| body.terminator(block))
        .filter(|&last| body.op(last) == Op::CondBr)
        .collect::<Vec<_>>()
    {
        let condition = body.operands(branch)[0].as_inst();
        let (hint, if_equal, compared) = match condition.map(|inst| (body.op(inst), body.operands(inst))) {
            Some((Op::ICmp(predicate), &[left, right])) if predicate.is_equality() => {
                (left.as_inst(), predicate == IntPredicate::Eq, right)
            }
            _ => (condition, true, Constant::TRUE.into()),
        };
        let Some(&[_, _, expected]) = hint
            .filter(|&hint| is_hint(body, hint) && context.as_int(compared).is_some())
            .map(|hint| body.operands(hint))
        else {
            continue;
        };
        if context.as_int(expected).is_some() {
            weights::set(
                context,
                body,
                branch,
                Some(if (expected == compared) == if_equal { EXPECTED } else { [EXPECTED[1], EXPECTED[0]] }),
            );
        }
    }
    replace_calls(pass, |function, inst| is_hint(function.body, inst).then(|| function.body.operands(inst)[1]))
}

/// `drop-unnecessary-assumes`: once the passes have learnt from them, they only keep values alive. Those that
/// say how many bytes may be read stay for the loop vectoriser.
pub fn drop_assumptions(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    replace_calls(pass, |function, inst| {
        let gives_extent =
            || function.call(inst).is_some_and(|it| it.bundle(function.context, b"dereferenceable").is_some());
        (function.intrinsic(inst)? == Intrinsic::Assume && !gives_extent()).then_some(Constant::NULL.into())
    })
}

pub(super) fn replace_calls(
    pass: &mut PassContext<'_>,
    value_of: impl Fn(FunctionRef<'_>, Inst) -> Option<Value>,
) -> PreservedAnalyses {
    let function = pass.function();
    let found: Vec<_> = function
        .body
        .all_insts()
        .filter(|&inst| matches!(function.body.op(inst), Op::Call(..)))
        .filter_map(|inst| Some((inst, value_of(function, inst)?)))
        .collect();
    let mut replacements = Replacements::default();
    for &(inst, value) in &found {
        replacements.insert(inst, value);
        pass.body.remove_inst(inst);
    }
    if !found.is_empty() {
        replacements.apply(pass.body);
    }
    PreservedAnalyses::only::<Cfg>().if_changed(!found.is_empty())
}

pub fn lower_for_target(pass: &mut ModulePassContext<'_>) -> bool {
    (pass.target.description().lower_intrinsics)(pass.module).unwrap_or_else(|error| {
        pass.errors.push(error);
        false
    })
}
