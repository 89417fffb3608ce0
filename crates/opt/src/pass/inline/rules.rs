//! Which calls may be inlined at all, and what a caller takes on from its callee.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::analysis::Flow;
use bezoar_ir::{AttributeKind, Attributes, Block, Body, Context, Global, Inst, Intrinsic, Op, TailKind};

use super::{Site, callee_has};
use crate::Subject;
use crate::utility::clone::can_duplicate;

/// What is true of a callee wherever it is called.
pub(crate) struct Summary {
    /// The reachable blocks, in reverse postorder.
    pub(super) order: Vec<Block>,
    pub(super) flow: Flow,
    pub(super) size: usize,
    pub(super) grows_stack: bool,
    is_movable: bool,
}

impl Summary {
    pub(super) fn new(context: &Context, function: Global, body: &Body) -> Self {
        let flow = Flow::new(body);
        let order = flow.reverse_postorder().to_vec();
        let insts = || order.iter().flat_map(|&block| body.insts(block));
        Self {
            size: insts().count(),
            grows_stack: insts().any(|inst| matches!(body.op(inst), Op::Alloca { .. }) && !is_fixed_slot(body, inst)),
            is_movable: body.addressed_blocks.is_empty()
                && insts().all(|inst| is_movable(context, function, body, inst)),
            order,
            flow,
        }
    }
}

pub(super) fn is_fixed_slot(body: &Body, inst: Inst) -> bool {
    matches!(body.op(inst), Op::Alloca { inalloca: false, .. })
        && body.block_of(inst) == body.entry()
        && body.operands(inst)[0].as_constant().is_some()
}

/// Whether an instruction means the same in another function's frame.
fn is_movable(context: &Context, function: Global, body: &Body, inst: Inst) -> bool {
    use Intrinsic::*;
    match body.op(inst) {
        Op::IndirectBr | Op::CallBr(_) | Op::Call(_, TailKind::MustTail) => false,
        Op::CatchSwitch { .. } | Op::CatchPad | Op::CleanupPad => false,
        _ => body.as_call(context, inst).is_none_or(|call| {
            let is_bound = matches!(
                call.intrinsic(context),
                Some(VaStart | Localescape | IcallBranchFunnel | ExperimentalDeoptimize | ExperimentalGuard)
            );
            !is_bound
                && call.callee != function.into()
                && !call.has(context, ReturnsTwice)
                && can_duplicate(context, body, inst)
        }),
    }
}

pub(super) fn is_required(subject: &Subject<'_>, site: &Site<'_>) -> bool {
    subject.body.as_call(subject.context, site.inst).is_some_and(|call| call.has(subject.context, AlwaysInline))
}

pub(super) fn allows(subject: &Subject<'_>, site: &Site<'_>, is_required: bool) -> bool {
    let (context, op) = (subject.context, subject.body.op(site.inst));
    let Some(call) = subject.body.as_call(context, site.inst) else { return false };
    let (data, callee) = (&context.globals[site.callee], context.function(site.callee));
    let [own, other, stated] = [subject.function.attributes, callee.attributes, call.site.attributes]
        .map(|list| context.function_attributes(list));
    let is_special = |index| {
        let attributes = context.parameter_attributes(callee.attributes, index);
        [InAlloca, Preallocated, SwiftError].into_iter().any(|kind| attributes.has(kind))
            || attributes.has(ByVal) != context.parameter_attributes(call.site.attributes, index).has(ByVal)
    };
    site.summary.is_movable
        && (call.site.ty, call.site.convention) == (data.ty, callee.convention)
        && call.site.bundles.is_empty()
        && call
            .targets()
            .nth(1)
            .and_then(|block| subject.body.first_non_phi(block))
            .is_none_or(|pad| matches!(subject.body.op(pad), Op::LandingPad { .. }))
        && !matches!(op, Op::Call(_, TailKind::MustTail))
        && !stated.has(NoInline)
        && [Naked, PresplitCoroutine].into_iter().all(|kind| !other.has(kind))
        && (own.has(StrictFp) == other.has(StrictFp))
        && agree(subject.function.personality, callee.personality)
        && agree(subject.function.garbage_collector, callee.garbage_collector)
        && !(0..site.arguments.len()).any(is_special)
        && (is_required
            || (!context.is_interposable(site.callee)
                && !other.has(NoInline)
                && !site.summary.grows_stack
                && suit(own, other)))
}

fn agree<T: PartialEq>(own: Option<T>, other: Option<T>) -> bool {
    own.is_none() || other.is_none() || own == other
}

/// Whether the callee's code would be compiled as it asks to be.
fn suit(caller: &Attributes, callee: &Attributes) -> bool {
    const KINDS: [AttributeKind; 8] = [
        SanitizeAddress,
        SanitizeHwAddress,
        SanitizeMemTag,
        SanitizeMemory,
        SanitizeThread,
        SafeStack,
        ShadowCallStack,
        NoProfile,
    ];
    const PREFIXES: [&[u8]; 4] = [b"target-cpu", b"denormal-fp-math", b"no-builtin", b"use-soft-float"];
    let mut wishes = callee.strings().filter(|(key, _)| PREFIXES.iter().any(|prefix| key.starts_with(prefix)));
    let [own, needed] = [caller, callee].map(|side| side.string("target-features").unwrap_or_default());
    let [own_list, mut needed_list] =
        [own, needed].map(|list| list.split(|&byte| byte == b',').filter(|item| !item.is_empty()));
    std::ptr::eq(caller, callee)
        || (KINDS.into_iter().all(|kind| caller.has(kind) == callee.has(kind))
            && wishes.all(|wish| caller.strings().any(|own| own == wish))
            && (own == needed || needed_list.all(|feature| own_list.clone().any(|other| other == feature))))
}

/// Makes the caller ask for all that the callee does, and promise no more.
pub(super) fn inherit(subject: &mut Subject<'_>, site: &Site<'_>) {
    const PROTECTORS: [AttributeKind; 3] = [StackProtectRequired, StackProtectStrong, StackProtect];
    const PROMISES: [&str; 5] =
        ["less-precise-fpmad", "no-infs-fp-math", "no-nans-fp-math", "no-signed-zeros-fp-math", "unsafe-fp-math"];
    let (context, callee) = (subject.context, subject.context.function(site.callee));
    subject.function.personality = subject.function.personality.or(callee.personality);
    subject.function.garbage_collector = subject.function.garbage_collector.or(callee.garbage_collector);
    let [own, other] = [subject.function.attributes, callee.attributes].map(|list| context.function_attributes(list));
    let mut merged = std::borrow::Cow::Borrowed(own);
    for kind in [NullPointerIsValid, NoImplicitFloat, SpeculativeLoadHardening] {
        if other.has(kind) && !own.has(kind) {
            merged.to_mut().add(kind);
        }
    }
    if let Some(strongest) =
        PROTECTORS.into_iter().find(|&kind| own.has(kind) || other.has(kind)).filter(|&kind| !own.has(kind))
    {
        PROTECTORS.into_iter().for_each(|kind| merged.to_mut().remove(kind));
        merged.to_mut().add(strongest);
    }
    if own.has(MustProgress) && !callee_has(subject, site, MustProgress) && !other.has(WillReturn) {
        merged.to_mut().remove(MustProgress);
    }
    for key in PROMISES.into_iter().filter(|key| own.string(key) == Some(b"true") && other.string(key) != Some(b"true"))
    {
        merged.to_mut().remove_string(key);
    }
    if let (None, Some(probe)) = (own.string("probe-stack"), other.string("probe-stack")) {
        merged.to_mut().set_string(b"probe-stack", probe);
    }
    if own.string("min-legal-vector-width").is_some_and(|width| {
        other.string("min-legal-vector-width").is_none_or(|needed| needed != width && needed != b"0")
    }) {
        merged.to_mut().remove_string("min-legal-vector-width");
    }
    if let std::borrow::Cow::Owned(merged) = merged {
        let list = context.attribute_list_data(subject.function.attributes);
        subject.function.attributes =
            context.attribute_list(context.attribute_set(&merged), list.result, &list.parameters);
    }
}
