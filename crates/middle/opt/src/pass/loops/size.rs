//! A rough measure of code, in instructions, for the passes that copy loops and must bound what that adds.

use bezoar_ir::{Block, Body, Context, Inst, Intrinsic, Op};

use crate::analysis::CanonicalLoop;

/// With the moves and spills around it. Copying a call also gains little.
const CALL: usize = 12;

pub fn of_inst(context: &Context, body: &Body, inst: Inst) -> usize {
    use Intrinsic::*;
    match (body.op(inst), body.intrinsic(context, inst)) {
        (Op::Phi | Op::Br | Op::Freeze, _) => 0,
        (_, Some(Assume | ExperimentalNoaliasScopeDecl | LifetimeStart | LifetimeEnd)) => 0,
        (Op::Switch, _) => body.operands(inst).len() / 2,
        _ if is_call(context, body, inst) => CALL,
        _ => 1,
    }
}

pub fn of_blocks(context: &Context, body: &Body, blocks: &[Block]) -> usize {
    blocks.iter().flat_map(|&block| body.insts(block)).map(|inst| of_inst(context, body, inst)).sum()
}

pub fn has_calls(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    loop_.insts(body).any(|inst| is_call(context, body, inst))
}

/// Of the intrinsics, only those that are likely to become calls count.
fn is_call(context: &Context, body: &Body, inst: Inst) -> bool {
    use Intrinsic::*;
    body.op(inst).call_site().is_some()
        && matches!(
            body.intrinsic(context, inst),
            None | Some(Memcpy | Memmove | Memset | Pow | Exp | Exp2 | Log | Log2 | Log10 | Sin | Cos | Tan)
        )
}
