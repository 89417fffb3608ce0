//! Paths that never reach `exit`. The kernel's verifier refuses a program that has one, unless it can see that the path is
//! never taken.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{AttributeKind, Block, Body, Context, Error, Global, Inst, Intrinsic, Op, Result, Value};

/// Takes away the edges to blocks that hold only `unreachable`.
pub(super) fn bypass_unreachable(body: &mut Body) {
    let is_void = |body: &Body, target: Value| {
        target
            .as_block()
            .and_then(|block| body.first_inst(block))
            .is_some_and(|first| body.op(first) == Op::Unreachable)
    };
    for last in body.blocks().filter_map(|block| body.terminator(block)).collect::<Vec<_>>() {
        if let (Op::CondBr, &[_, if_true, if_false]) = (body.op(last), body.operands(last))
            && is_void(body, if_true) != is_void(body, if_false)
        {
            body[last].op = Op::Br;
            body.set_operands(last, &[if is_void(body, if_true) { if_false } else { if_true }]);
        }
    }
}

pub(super) fn refuse_dead_ends(context: &Context, function: Global, body: &Body) -> Result<()> {
    // The call of such a function is the better place to complain.
    if context.function_attributes(context.function(function).attributes).has(AttributeKind::NoReturn)
        && context.globals[function].section.is_none()
    {
        return Ok(());
    }
    for &block in Flow::new(body).reverse_postorder() {
        let Some(last) = body.terminator(block) else { continue };
        let culprit = if spins(body, block, last) { Some(last) } else { failing_call(context, body, last) };
        if let Some(culprit) = culprit {
            let error = Error::unsupported("the program can panic or trap here, so the kernel would not load it");
            let help =
                "handle the failure and return: in Rust, use `get` for an index, and `checked_div` or `?` for the like";
            return Err(error.or_at(body[culprit].position).with_help(help));
        }
    }
    Ok(())
}

/// Whether the block does nothing but jump to itself, as a panic handler does.
fn spins(body: &Body, block: Block, last: Inst) -> bool {
    body.op(last) == Op::Br && body.operands(last) == [block.into()] && body.first_inst(block) == Some(last)
}

/// The call before an `unreachable`, unless it is to the kernel or to assembly, which may have ways to end a program.
fn failing_call(context: &Context, body: &Body, last: Inst) -> Option<Inst> {
    if body.op(last) != Op::Unreachable {
        return None;
    }
    let inst = body.previous_inst(last)?;
    let call = body.as_call(context, inst)?;
    let callee = &context.globals[call.callee.as_global()?];
    let fails = match call.intrinsic(context) {
        Some(intrinsic) => matches!(intrinsic, Intrinsic::Trap | Intrinsic::Ubsantrap),
        None => call.has(context, AttributeKind::NoReturn) && !(callee.is_declaration() && callee.section.is_some()),
    };
    fails.then_some(inst)
}
