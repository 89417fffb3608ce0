//! Turns the intrinsics that only inform the optimiser into what they stand for.

use bezoar_ir::*;

use crate::analysis::View;
use crate::utility::weights;
use crate::{Changed, Subject};

/// The weights of the expected way and of the other.
const EXPECTED: [u64; 2] = [2000, 1];

/// `lower-expect`: the branches on an expected value get weights.
pub fn lower_expectations(subject: &mut Subject<'_>) -> Changed {
    let (context, body) = (subject.context, &mut *subject.body);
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
    replace_calls(subject, |view, inst| is_hint(view.body, inst).then(|| view.body.operands(inst)[1]))
}

/// `drop-unnecessary-assumes`: once the passes have learnt from them, they only keep values alive.
pub fn drop_assumptions(subject: &mut Subject<'_>) -> Changed {
    replace_calls(subject, |view, inst| {
        matches!(view.intrinsic(inst)?, Intrinsic::Assume).then_some(Constant::NULL.into())
    })
}

pub(super) fn replace_calls(subject: &mut Subject<'_>, value_of: impl Fn(View<'_>, Inst) -> Option<Value>) -> Changed {
    let view = subject.view();
    let found: Vec<_> = view
        .body
        .all_insts()
        .filter(|&inst| matches!(view.body.op(inst), Op::Call(..)))
        .filter_map(|inst| Some((inst, value_of(view, inst)?)))
        .collect();
    let mut replacements = Replacements::default();
    for &(inst, value) in &found {
        replacements.insert(inst, value);
        subject.body.remove_inst(inst);
    }
    if !found.is_empty() {
        replacements.apply(subject.body);
    }
    Changed::instructions_if(!found.is_empty())
}

pub fn lower_for_target(subject: &mut crate::ModuleSubject<'_>) -> bool {
    (subject.target.lower_intrinsics)(subject.module).unwrap_or_else(|error| {
        subject.errors.push(error);
        false
    })
}
