//! Drops the flags, attributes and metadata that stop being true when an instruction is speculated, or replaces an
//! equivalent one.

use bezoar_ir::{
    Access, Attachment, AttachmentKind, AttributeKind, AttributeList, Attributes, Body, CallSiteData, Context, Inst,
    Op, TailKind,
};
use smallvec::SmallVec;

use super::aliasing::common_node;

/// Attributes and metadata whose breach gives poison.
const POISON_ATTRIBUTES: [AttributeKind; 4] =
    [AttributeKind::NonNull, AttributeKind::Range, AttributeKind::Align, AttributeKind::NoFpClass];
const POISON_METADATA: [AttachmentKind; 3] = [AttachmentKind::RANGE, AttachmentKind::NONNULL, AttachmentKind::ALIGN];

/// Attributes whose breach is undefined behaviour.
const DEFINEDNESS_ATTRIBUTES: [AttributeKind; 3] =
    [AttributeKind::NoUndef, AttributeKind::Dereferenceable, AttributeKind::DereferenceableOrNull];

/// Whether two instructions do the same to their operands, so that [`intersect`] can make one stand for both.
pub fn is_same_operation(context: &Context, body: &Body, first: Inst, second: Inst) -> bool {
    body[first].ty == body[second].ty && common_op(context, body.op(first), body.op(second)).is_some()
}

/// Leaves on `kept` only the flags, alignment, attributes and metadata that `other` has too.
/// The two must be [the same operation](is_same_operation).
pub fn intersect(context: &Context, body: &mut Body, kept: Inst, other: Inst) {
    body[kept].flags = body[kept].flags & body[other].flags;
    if let Some(op) = common_op(context, body.op(kept), body.op(other)) {
        body[kept].op = op;
    }
    intersect_metadata(context, body, kept, other);
}

pub fn intersect_metadata(context: &Context, body: &mut Body, kept: Inst, other: Inst) {
    if body.attachments(kept) != body.attachments(other) {
        let common = |&Attachment { kind, node }: &Attachment| {
            Some(Attachment { kind, node: common_node(context, kind, node, body.attachment(other, kind)?)? })
        };
        let shared: SmallVec<[Attachment; 4]> = body.attachments(kept).iter().filter_map(common).collect();
        body.set_attachments(kept, &shared);
    }
}

/// Drops what would be undefined behaviour if the instruction ran where it did not before.
pub fn prepare_to_speculate(context: &Context, body: &mut Body, inst: Inst) {
    if !body.attachments(inst).is_empty() {
        body.retain_attachments(inst, |it| POISON_METADATA.contains(&it.kind) || it.kind == AttachmentKind::ANNOTATION);
    }
    drop_call_attributes(context, body, inst, &DEFINEDNESS_ATTRIBUTES);
}

/// Drops attributes from a call's result and arguments.
fn drop_call_attributes(context: &Context, body: &mut Body, inst: Inst, kinds: &[AttributeKind]) {
    let Some(site) = body.op(inst).call_site() else { return };
    let site = context.call_site_data(site);
    let list = context.attribute_list_data(site.attributes);
    let without = |set| {
        let mut attributes = context.attributes(set).clone();
        if !attributes.has(AttributeKind::ByVal) {
            kinds.iter().for_each(|&kind| attributes.remove(kind));
        }
        context.attribute_set(&attributes)
    };
    let parameters: SmallVec<[_; 8]> = list.parameters.iter().map(|&set| without(set)).collect();
    let attributes = context.attribute_list(list.function, without(list.result), &parameters);
    if attributes != site.attributes {
        body[inst].op = body.op(inst).with_call_site(context.call_site(CallSiteData { attributes, ..site.clone() }));
    }
}

/// The operation that promises only what both do.
pub fn common_op(context: &Context, first: Op, second: Op) -> Option<Op> {
    let common_access = |first: Access, second: Access| {
        let align = first.align.min(second.align);
        let common = Access { align, ..first };
        (common == Access { align, ..second }).then_some(common)
    };
    let common_site = |first, second| {
        let site = common_call_site(context, context.call_site_data(first), context.call_site_data(second))?;
        Some(context.call_site(site))
    };
    match (first, second) {
        _ if first == second => Some(first),
        (Op::Load(first), Op::Load(second)) => common_access(first, second).map(Op::Load),
        (Op::Store(first), Op::Store(second)) => common_access(first, second).map(Op::Store),
        (Op::Invoke(first), Op::Invoke(second)) => common_site(first, second).map(Op::Invoke),
        (Op::Call(first, first_tail), Op::Call(second, second_tail)) => {
            let tail = match (first_tail, second_tail) {
                (TailKind::None, TailKind::Tail) | (TailKind::Tail, TailKind::None) => TailKind::None,
                _ if first_tail == second_tail => first_tail,
                _ => return None,
            };
            Some(Op::Call(common_site(first, second)?, tail))
        }
        _ => None,
    }
}

fn common_call_site(context: &Context, first: &CallSiteData, second: &CallSiteData) -> Option<CallSiteData> {
    if (first.ty, first.convention, &first.bundles) != (second.ty, second.convention, &second.bundles) {
        return None;
    }
    let attributes = common_attribute_list(context, first.attributes, second.attributes)?;
    Some(CallSiteData { attributes, ..first.clone() })
}

/// The attributes that promise only what both lists do.
pub fn common_attribute_list(context: &Context, first: AttributeList, second: AttributeList) -> Option<AttributeList> {
    if first == second {
        return Some(first);
    }
    let [left, right] = [first, second].map(|list| context.attribute_list_data(list));
    let common = |left, right| match left == right {
        true => Some(left),
        false => Some(context.attribute_set(&common_attributes(context.attributes(left), context.attributes(right))?)),
    };
    let count = left.parameters.len().max(right.parameters.len());
    let parameters = (0..count).map(|index| common(left.parameter(index), right.parameter(index)));
    let parameters: SmallVec<[_; 8]> = parameters.collect::<Option<_>>()?;
    let (function, result) = (common(left.function, right.function)?, common(left.result, right.result)?);
    Some(context.attribute_list(function, result, &parameters))
}

/// `None` if they differ in something that is more than a promise, such as how an argument is passed.
fn common_attributes(first: &Attributes, second: &Attributes) -> Option<Attributes> {
    let mut common = first.clone();
    let is_copied = first.has(AttributeKind::ByVal);
    for (kind, _) in first.iter().chain(second.iter()).filter(|&(kind, _)| first.value(kind) != second.value(kind)) {
        if is_copied || !is_only_a_promise(kind) {
            return None;
        }
        common.remove(kind);
    }
    first.strings().eq(second.strings()).then_some(common)
}

fn is_only_a_promise(kind: AttributeKind) -> bool {
    use AttributeKind::*;
    POISON_ATTRIBUTES.contains(&kind)
        || DEFINEDNESS_ATTRIBUTES.contains(&kind)
        || matches!(kind, NoAlias | Captures | ReadNone | ReadOnly | WriteOnly | Writable | Initializes | Returned)
        || matches!(kind, DeadOnReturn | DeadOnUnwind | Memory | NoFree | NoSync | NoUnwind | NoReturn | NoRecurse)
        || matches!(kind, WillReturn | MustProgress | NoCallback | Cold | Hot | InlineHint)
}
