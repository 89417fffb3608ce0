//! The side effects of instructions, which decide whether one may be removed, moved or speculated.

use bezoar_ir::{
    Access, AttributeKind, BinaryOp, Body, Call, Constant, ConstantKind, Context, Inst, Intrinsic, MemoryAccess,
    MemoryEffects, MemoryLocation, Op, Ordering, TailKind, Value,
};

/// Whether an access orders no other: it is not volatile, and at most `unordered`.
#[inline]
pub fn is_unordered(access: Access) -> bool {
    !access.volatile && access.ordering.is_none_or(|ordering| ordering == Ordering::Unordered)
}

/// What a call may do to memory, by its own attributes and its callee's.
#[inline]
pub fn call_memory(context: &Context, call: &Call<'_>) -> MemoryEffects {
    let stated = context.function_attributes(call.site.attributes);
    let own = stated.memory();
    // An operand bundle may add effects that the callee knows nothing of.
    if !call.site.bundles.is_empty() && call.intrinsic(context) != Some(Intrinsic::Assume) {
        return own;
    }
    let both = own.intersect(context.function_attributes(call.callee_attributes(context)).memory());
    // Whatever its declaration says, a function such as `rint` reads the rounding mode and raises exceptions.
    if stated.has(AttributeKind::StrictFp) && call.intrinsic(context).is_none() {
        return both.with(MemoryLocation::Inaccessible, MemoryAccess::ReadWrite);
    }
    both
}

/// Whether the call or its callee gives an argument this attribute.
pub fn argument_has(context: &Context, call: &Call<'_>, index: usize, kind: AttributeKind) -> bool {
    let lists = [call.site.attributes, call.callee_attributes(context)];
    lists.into_iter().any(|list| context.parameter_attributes(list, index).has(kind))
}

/// What a call may do through one of its pointer arguments.
pub fn argument_access(context: &Context, call: &Call<'_>, index: usize) -> MemoryAccess {
    use AttributeKind::*;
    let lists = [call.site.attributes, call.callee_attributes(context)];
    let sets = lists.map(|list| context.parameter_attributes(list, index));
    let has = |kind| sets.iter().any(|set| set.has(kind));
    if has(ByVal) {
        return MemoryAccess::Read;
    }
    let possible = call_memory(context, call).at(MemoryLocation::Argument);
    let reads = possible.reads() && !has(ReadNone) && !has(WriteOnly);
    let writes = possible.writes() && !has(ReadNone) && !has(ReadOnly);
    MemoryAccess::ALL[usize::from(reads) | usize::from(writes) << 1]
}

/// Whether the call or its callee gives the result this attribute.
pub fn result_has(context: &Context, call: &Call<'_>, kind: AttributeKind) -> bool {
    let lists = [call.site.attributes, call.callee_attributes(context)];
    lists.into_iter().any(|list| context.result_attributes(list).has(kind))
}

/// Volatile and ordered accesses count as both reading and writing.
#[inline]
pub fn may_read(context: &Context, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Load(_) => true,
        Op::Store(access) => !is_unordered(access),
        op => body.as_call(context, inst).map_or(reads_and_writes(op), |call| {
            let copies = |index| argument_has(context, &call, index, AttributeKind::ByVal);
            call_memory(context, &call).may_read() || (0..call.arguments.len()).any(copies)
        }),
    }
}

#[inline]
pub fn may_write(context: &Context, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Store(_) => true,
        Op::Load(access) => !is_unordered(access),
        op => body.as_call(context, inst).map_or(reads_and_writes(op), |call| call_memory(context, &call).may_write()),
    }
}

#[inline]
fn reads_and_writes(op: Op) -> bool {
    matches!(op, Op::Fence { .. } | Op::CmpXchg { .. } | Op::AtomicRmw { .. } | Op::VaArg | Op::CatchPad | Op::CatchRet)
}

/// Whether an exception may start at an instruction, or pass through it.
#[inline]
pub fn may_throw(context: &Context, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Resume | Op::CleanupRet | Op::CatchSwitch { .. } => true,
        _ => body.as_call(context, inst).is_some_and(|call| !call.has(context, AttributeKind::NoUnwind)),
    }
}

/// Whether an exception may leave the function at an instruction. A landing pad that takes only some does not keep the
/// search for a handler from passing through.
pub fn may_unwind_to_caller(context: &Context, body: &Body, inst: Inst) -> bool {
    may_throw(context, body, inst) && !catches_all(context, body, inst)
}

/// Whether an instruction is an `invoke` whose landing pad catches null, or has a filter that lets nothing pass.
pub fn catches_all(context: &Context, body: &Body, inst: Inst) -> bool {
    let (Op::Invoke(_), [.., landing]) = (body.op(inst), body.operands(inst)) else { return false };
    let Some(pad) = landing.as_block().and_then(|block| body.first_non_phi(block)) else { return false };
    let takes_all = |&clause: &Value| {
        let ty = body.type_of(context, clause);
        clause == Constant::NULL.into() || (context.is_aggregate(ty) && context.element_count(ty) == 0)
    };
    matches!(body.op(pad), Op::LandingPad { .. }) && body.operands(pad).iter().any(takes_all)
}

/// Whether a `call` has to become an `invoke` for its exceptions to be caught.
pub fn may_need_pad(context: &Context, body: &Body, call: Inst) -> bool {
    use Intrinsic::*;
    let can_be_invoked = match body.operands(call)[0].as_constant().map(|callee| context.constant_kind(callee)) {
        Some(ConstantKind::InlineAssembly(assembly)) => assembly.may_unwind,
        _ => matches!(
            body.intrinsic(context, call),
            None | Some(ExperimentalGcStatepoint | ExperimentalPatchpoint | ExperimentalPatchpointVoid)
        ),
    };
    can_be_invoked && may_throw(context, body, call)
}

/// Whether the next instruction, or a normal successor, is sure to be reached.
#[inline]
pub fn always_continues(context: &Context, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Store(access) => !access.volatile,
        Op::Ret | Op::Unreachable | Op::Resume | Op::CleanupRet | Op::CatchSwitch { .. } | Op::CatchPad => false,
        _ => body.as_call(context, inst).is_none_or(|call| {
            call.has(context, AttributeKind::NoUnwind) && call.has(context, AttributeKind::WillReturn)
        }),
    }
}

/// Whether an instruction may write, throw or never finish.
#[inline]
pub fn has_side_effects(context: &Context, body: &Body, inst: Inst) -> bool {
    may_write(context, body, inst) || !always_continues(context, body, inst)
}

/// Whether nothing could tell if an instruction did not run, as long as its result is not used. A hint counts as such.
pub fn is_unobservable(context: &Context, body: &Body, inst: Inst) -> bool {
    !has_side_effects(context, body, inst)
        || matches!(body.intrinsic(context, inst), Some(Intrinsic::Assume | Intrinsic::ExperimentalNoaliasScopeDecl))
}

/// Whether the result depends on the operands alone, and nothing else happens but perhaps undefined behaviour.
/// Calls are not considered. Two equal `freeze` instructions may differ, but either may stand for both.
#[inline]
pub fn is_arithmetic(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        FNeg | Binary(_)
            | Cast(_)
            | ICmp(_)
            | FCmp(_)
            | Select
            | Freeze
            | ExtractElement
            | InsertElement
            | ShuffleVector
            | ExtractValue
            | InsertValue
            | GetElementPtr { .. }
    )
}

/// Whether an instruction is trivially dead once nothing uses it.
#[inline]
pub fn is_removable(context: &Context, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Phi | Op::Alloca { .. } => true,
        Op::Load(access) => is_unordered(access),
        Op::Call(_, tail) => tail != TailKind::MustTail && is_removable_call(context, body, inst),
        op => is_arithmetic(op),
    }
}

fn is_removable_call(context: &Context, body: &Body, inst: Inst) -> bool {
    let Some(call) = body.as_call(context, inst) else { return false };
    match call.intrinsic(context) {
        Some(Intrinsic::Assume) => call.arguments == [Constant::TRUE.into()] && call.site.bundles.is_empty(),
        Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => context.is_undef_or_poison(call.arguments[0]),
        Some(Intrinsic::Stacksave | Intrinsic::LaunderInvariantGroup) => true,
        _ => !has_side_effects(context, body, inst),
    }
}

/// Whether an instruction may run where it did not before, once `prepare_to_speculate` has been applied.
/// This is false for every load; see `is_safe_to_load`.
#[inline]
pub fn is_speculatable(context: &Context, body: &Body, inst: Inst) -> bool {
    match body.op(inst) {
        Op::Binary(op) if op.is_division() => is_safe_divisor(context, op, body.operands(inst)[1]),
        Op::Call(_, tail) => body.as_call(context, inst).is_some_and(|call| {
            context.function_attributes(call.callee_attributes(context)).has(AttributeKind::Speculatable)
                && call_memory(context, &call) == MemoryEffects::NONE
                && !call.has(context, AttributeKind::Convergent)
                && tail != TailKind::MustTail
        }),
        op => is_arithmetic(op),
    }
}

fn is_safe_divisor(context: &Context, op: BinaryOp, divisor: Value) -> bool {
    let is_signed = matches!(op, BinaryOp::SDiv | BinaryOp::SRem);
    context.as_int(divisor).is_some_and(|divisor| !(divisor.is_zero() || is_signed && divisor.is_all_ones()))
}

pub fn is_lifetime_marker(context: &Context, body: &Body, inst: Inst) -> bool {
    matches!(body.intrinsic(context, inst), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// Whether an `alloca` is in the entry block and has a constant size.
pub fn is_static_alloca(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Alloca { inalloca: false, .. })
        && body.block_of(inst) == body.entry()
        && body.operands(inst)[0].as_constant().is_some()
}

pub fn is_volatile(context: &Context, body: &Body, inst: Inst) -> bool {
    use Intrinsic::*;
    match body.op(inst) {
        Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. } | Op::AtomicRmw { access, .. } => {
            access.volatile
        }
        _ => {
            matches!(body.intrinsic(context, inst), Some(Memcpy | MemcpyInline | Memmove | Memset | MemsetInline))
                && !context.is_zero(body.operands(inst)[4])
        }
    }
}

/// Whether control can come back to a call, from anywhere after it, along no edge.
#[inline]
pub fn returns_twice(context: &Context, call: &Call<'_>) -> bool {
    call.has(context, AttributeKind::ReturnsTwice) || call.intrinsic(context) == Some(Intrinsic::EhSjljSetjmp)
}

/// Whether a call that touches no memory may still give another result on another thread, as `pthread_self` does.
pub fn may_depend_on_thread(context: &Context, call: &Call<'_>) -> bool {
    use Intrinsic::*;
    matches!(call.intrinsic(context), None | Some(ThreadlocalAddress | ThreadPointer | Frameaddress | Other))
}

pub fn calls_setjmp(context: &Context, body: &Body) -> bool {
    body.all_insts().any(|inst| body.as_call(context, inst).is_some_and(|call| returns_twice(context, &call)))
}
