//! Finds the calls of coroutine intrinsics, and tells a coroutine's own from those of the ramps that it has inlined.

use bezoar_ir::*;

use crate::analysis::effects;

const PREFIX: &str = "llvm.coro.";

pub(super) fn is_intrinsic(context: &Context, global: Global) -> bool {
    context.globals[global].name().starts_with(PREFIX.as_bytes())
}

/// Whether a global is a coroutine that has yet to be split.
#[inline]
pub(super) fn is_presplit(context: &Context, global: Global) -> bool {
    context.globals[global].as_function().is_some_and(|function| {
        function.defined && context.function_attributes(function.attributes).has(AttributeKind::PresplitCoroutine)
    })
}

/// Each call of a coroutine intrinsic, in the order of the body.
pub(super) fn all(context: &Context, body: &Body) -> Vec<(Inst, Intrinsic)> {
    let calls = body.all_insts().filter_map(|inst| Some((inst, body.intrinsic(context, inst)?)));
    calls.filter(|(_, intrinsic)| intrinsic.name().starts_with(PREFIX)).collect()
}

pub(super) fn of(context: &Context, body: &Body, intrinsic: Intrinsic) -> Vec<Inst> {
    body.all_insts().filter(|&inst| body.intrinsic(context, inst) == Some(intrinsic)).collect()
}

/// Whether a token is that of the function's own `llvm.coro.id`, which names no table of parts yet, or is `none`.
pub(super) fn is_own_id(context: &Context, body: &Body, token: Value) -> bool {
    token.as_inst().is_none_or(|id| {
        body.intrinsic(context, id) == Some(Intrinsic::CoroId) && context.is_zero(body.operands(id)[4])
    })
}

/// The calls of `intrinsic`, which takes an id, that are about the function's own frame.
pub(super) fn own(context: &Context, body: &Body, intrinsic: Intrinsic) -> Vec<Inst> {
    let mut calls = of(context, body, intrinsic);
    calls.retain(|&call| is_own_id(context, body, body.operands(call)[1]));
    calls
}

/// Gives an error if the intrinsic belongs to another form of coroutine than switched-resume.
pub(super) fn refuse_other_form(body: &Body, call: Inst, intrinsic: Intrinsic) -> Result<()> {
    use Intrinsic::*;
    let form = match intrinsic {
        CoroIdRetcon | CoroIdRetconOnce | CoroSuspendRetcon | CoroEndResults => "the returned-continuation form",
        CoroAllocaAlloc | CoroAllocaGet | CoroAllocaFree => "the returned-continuation or async form",
        CoroIdAsync | CoroSuspendAsync | CoroEndAsync | CoroAsyncResume => "the async form",
        CoroAsyncContextAlloc | CoroAsyncContextDealloc | CoroAsyncSizeReplace => "the async form",
        CoroBeginCustomAbi => "a custom ABI",
        _ => return Ok(()),
    };
    let error = Error::unsupported(format!("coroutines in {form} are not supported"));
    Err(error.or_at(body[call].position).with_help("bezoar lowers the switched-resume form, of `llvm.coro.id`"))
}

/// Whether this is an `llvm.coro.end` on the way out of an exception.
pub(super) fn is_unwinding_end(context: &Context, body: &Body, inst: Inst) -> bool {
    body.intrinsic(context, inst) == Some(Intrinsic::CoroEnd) && !context.is_zero(body.operands(inst)[2])
}

pub(super) fn is_final_suspend(context: &Context, body: &Body, suspend: Inst) -> bool {
    !context.is_zero(body.operands(suspend)[2])
}

/// The suspend point that follows `inst` with nothing but lifetime markers in between.
pub(super) fn suspend_after(context: &Context, body: &Body, inst: Inst) -> Option<Inst> {
    let mut later = std::iter::successors(body.next_inst(inst), |&inst| body.next_inst(inst));
    let next = later.find(|&inst| !effects::is_lifetime_marker(context, body, inst))?;
    (body.intrinsic(context, next) == Some(Intrinsic::CoroSuspend)).then_some(next)
}

/// Where control goes if `suspend` gives `result`, provided that nothing but a branch on that result follows it.
pub(super) fn successor_after(context: &Context, body: &Body, suspend: Inst, result: i64) -> Option<Block> {
    let (next, result) = (body.next_inst(suspend)?, Value::from(context.int(Type::I8, result)));
    match (body.op(next), body.operands(next)) {
        (Op::Switch, &[tested, default, ..]) if tested == suspend.into() => {
            body.cases(next).find(|case| case.0 == result).map(|case| case.1).or(default.as_block())
        }
        (Op::ICmp(predicate), &[tested, case]) if tested == suspend.into() && predicate.is_equality() => {
            let branch = body.next_inst(next).filter(|&branch| body.op(branch) == Op::CondBr)?;
            let [condition, if_true, if_false] = body.first_operands(branch);
            if condition != next.into() || context.as_int(case).is_none() {
                return None;
            }
            if (case == result) == (predicate == IntPredicate::Eq) { if_true.as_block() } else { if_false.as_block() }
        }
        _ => None,
    }
}

/// Removes each call, and gives its users the value beside it.
pub(super) fn replace(body: &mut Body, values: impl IntoIterator<Item = (Inst, Value)>) {
    let mut replacements = Replacements::default();
    for (call, value) in values {
        replacements.insert(call, value);
        body.remove_inst(call);
    }
    replacements.apply(body);
}

/// Removes the lifetime markers of some stack slots.
pub(super) fn remove_markers(context: &Context, body: &mut Body, is_affected: impl Fn(Value) -> bool) {
    let is_its_marker =
        |&it: &Inst| effects::is_lifetime_marker(context, body, it) && is_affected(body.operands(it)[1]);
    body.all_insts().filter(is_its_marker).collect::<Vec<_>>().into_iter().for_each(|marker| body.remove_inst(marker));
}
