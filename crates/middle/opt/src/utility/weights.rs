//! The `branch_weights` of a conditional branch or an `invoke`.

use bezoar_ir::{Attachment, AttachmentKind, Body, Context, Inst, Type};

pub use crate::analysis::branch_weights as of;

/// Whether the `!prof` of an `invoke` weighs its two edges. It may instead count the calls, or profile their targets.
pub fn are_per_edge(context: &Context, body: &Body, invoke: Inst) -> bool {
    let metadata = &context.metadata;
    let profile = body.attachment(invoke, AttachmentKind::PROF).and_then(|node| metadata.as_tuple(node));
    let Some(&[Some(name), ..]) = profile else { return false };
    metadata.as_string(name) == Some(b"branch_weights") && of(context, body, invoke).is_some()
}

pub fn set(context: &Context, body: &mut Body, branch: Inst, weights: Option<[u64; 2]>) {
    let metadata = &context.metadata;
    let node = weights.map(|weights| {
        let excess = (weights[0] | weights[1] | 1).ilog2().saturating_sub(30);
        let [if_true, if_false] =
            weights.map(|weight| metadata.constant(context.int(Type::I32, (weight >> excess).max(1) as i64)));
        metadata.tuple(&[metadata.string(b"branch_weights"), if_true, if_false].map(Some))
    });
    let others = body.attachments(branch).iter().copied().filter(|it| it.kind != AttachmentKind::PROF);
    let attachments: Vec<_> =
        node.map(|node| Attachment { kind: AttachmentKind::PROF, node }).into_iter().chain(others).collect();
    body.set_attachments(branch, &attachments);
}

/// Exchanges a branch's targets, as its condition is negated.
pub fn swap_targets(context: &Context, body: &mut Body, branch: Inst) {
    body.operands_mut(branch).swap(1, 2);
    if let Some([if_true, if_false]) = of(context, body, branch) {
        set(context, body, branch, Some([if_false, if_true]));
    }
}

/// Whether one way is so much more likely that the branch costs next to nothing.
pub fn is_predictable(context: &Context, body: &Body, branch: Inst) -> bool {
    of(context, body, branch).is_some_and(|[first, second]| first.max(second) > first.min(second).saturating_mul(100))
}
