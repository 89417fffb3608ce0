//! A cheap look at a loop's exits, which rules out most loops that have no constant trip count. Counting costs far more.

use bezoar_ir::{BinaryOp, Body, Op, Type, Value};

use crate::analysis::{CanonicalLoop, logical_parts};
use crate::utility::edges;

/// How far the operands of a test are followed.
const MAX_DEPTH: u32 = 4;
const MAX_OFFSETS: usize = 8;

pub fn may_have_constant_count(body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    let screen = Screen { body, loop_ };
    loop_.exits().any(|(exiting, _)| {
        let branch = edges::terminator(body, exiting);
        let (Op::CondBr | Op::Switch, &[tested, ..]) = (body.op(branch), body.operands(branch)) else { return false };
        loop_.dominates_latch(exiting) && screen.may_fold(tested, MAX_DEPTH)
    })
}

struct Screen<'a> {
    body: &'a Body,
    loop_: &'a CanonicalLoop<'a>,
}

impl Screen<'_> {
    /// Whether a value, or a part of it that may decide it, could be known in the first iteration.
    fn may_fold(&self, value: Value, depth: u32) -> bool {
        let Self { body, loop_ } = *self;
        let Some(inst) = value.as_inst().filter(|&inst| loop_.contains(body.block_of(inst))) else {
            return value.as_constant().is_some();
        };
        let may_fold = |&operand: &Value| depth == 0 || self.may_fold(operand, depth - 1);
        if body[inst].ty == Type::I1
            && let Some((_, parts)) = logical_parts(body, inst)
        {
            return parts.iter().any(may_fold);
        }
        match (body.op(inst), body.operands(inst)) {
            (Op::Phi, _) if body.block_of(inst) != loop_.header => true,
            (Op::Phi, _) => edges::incoming_value(body, inst, loop_.preheader).as_constant().is_some(),
            (Op::ICmp(_), &[left, right]) if self.origin(left) == self.origin(right) => true,
            (_, operands) => operands.iter().all(may_fold),
        }
    }

    /// What a value is a constant distance from in the first iteration, as far as its shape tells.
    fn origin(&self, value: Value) -> Value {
        let Self { body, loop_ } = *self;
        let before = |value: &Value| {
            let inst = value.as_inst()?;
            match (body.op(inst), body.operands(inst)) {
                (Op::Phi, _) if body.block_of(inst) == loop_.header => {
                    Some(edges::incoming_value(body, inst, loop_.preheader))
                }
                (
                    Op::Cast(_) | Op::Binary(BinaryOp::Add | BinaryOp::Or) | Op::GetElementPtr { .. },
                    [base, rest @ ..],
                ) => rest.iter().all(|it| it.as_constant().is_some()).then_some(*base),
                _ => None,
            }
        };
        std::iter::successors(Some(value), before).take(MAX_OFFSETS).last().unwrap_or(value)
    }
}
