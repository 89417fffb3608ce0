//! What inlining into a coroutine that has not been split does besides, to keep the coroutine's frame small.

use bezoar_ir::*;

use super::InlineSite;
use crate::context::PassContext;
use crate::utility::edges;

/// Whether the caller is a coroutine that has promised to outlive the one that this call starts.
pub(super) fn is_elide_safe(pass: &PassContext<'_>, site: &InlineSite<'_>) -> bool {
    site.summary.uses_coroutine
        && pass.has_attribute(AttributeKind::PresplitCoroutine)
        && pass.context.function_attributes(site.call(pass).site.attributes).has(AttributeKind::CoroElideSafe)
}

/// Passes `coro_elide_safe` on to the copy of the callee's own `llvm.coro.id`, for `coro-annotation-elide`.
pub(super) fn mark_elide_safe(context: &Context, body: &mut Body, callee: Global, copies: &[(Inst, Inst)]) {
    for &(_, id) in copies {
        if body.intrinsic(context, id) == Some(Intrinsic::CoroId) && body.operands(id)[3] == callee.into() {
            let own = context.attribute_set(&Attributes::of(&[AttributeKind::CoroElideSafe]));
            let attributes = context.attribute_list(own, AttributeSet::EMPTY, &[]);
            let site = context.call_site_data(body.op(id).call_site().expect("a call has a site"));
            body[id].op = body.op(id).with_call_site(context.call_site(CallSiteData { attributes, ..site.clone() }));
        }
    }
}

/// Ends the lifetimes of the callee's slots on both ways out of `call`. An exception would leave them alive, and a slot
/// that is alive at a suspend point takes room in the frame.
pub(super) fn end_lifetimes(context: &Context, body: &mut Body, call: Inst, slots: &[Value]) {
    let landing = body.as_call(context, call).and_then(|call| call.targets().nth(1));
    let handler = landing.and_then(|landing| edges::insertion_point(body, landing));
    for next in [Some(call), handler].into_iter().flatten() {
        for &slot in slots {
            Builder::before(context, body, next).intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot]);
        }
    }
}
