//! Drops the promises that a moving collector breaks. At any statepoint it may read, write and free all of the heap.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

pub(super) const OF_FUNCTIONS: [AttributeKind; 4] = [Memory, NoSync, NoFree, Speculatable];
const OF_POINTERS: [AttributeKind; 8] =
    [Dereferenceable, DereferenceableOrNull, NoAlias, NoFree, ReadNone, ReadOnly, WriteOnly, Writable];
const OF_ACCESSES: [AttachmentKind; 6] = [
    AttachmentKind::INVARIANT_LOAD,
    AttachmentKind::INVARIANT_GROUP,
    AttachmentKind::NOALIAS,
    AttachmentKind::DEREFERENCEABLE,
    AttachmentKind::DEREFERENCEABLE_OR_NULL,
    AttachmentKind::NOFREE,
];

/// Any function may call one with a statepoint, or be inlined into one, so all are affected.
pub(super) fn drop_all(module: &mut Module) {
    for global in module.context.globals.in_order() {
        let Some(function) = module.context.globals[global].as_function() else { continue };
        if function.intrinsic.is_none() {
            let attributes = weakened(&module.context, function.attributes);
            module.context.globals[global].as_function_mut().expect("it is a function").attributes = attributes;
        }
    }
    module.map_bodies(|context, _, body| drop_in_body(context, body));
}

fn drop_in_body(context: &Context, body: &mut Body) {
    // A longer tag may say that the memory never changes.
    let is_plain_tag = |tag| context.metadata.as_tuple(tag).is_some_and(|fields| fields.len() <= 3);
    let mut replacements = Replacements::default();
    for inst in body.all_insts().collect::<Vec<_>>() {
        body.retain_attachments(inst, |it| {
            !OF_ACCESSES.contains(&it.kind) && (it.kind != AttachmentKind::TBAA || is_plain_tag(it.node))
        });
        let Some(call) = body.as_call(context, inst) else { continue };
        if let Some(Intrinsic::InvariantStart | Intrinsic::InvariantEnd) = call.intrinsic(context) {
            replacements.insert(inst, context.poison(Type::PTR).into());
            body.remove_inst(inst);
        } else {
            let site = CallSiteData { attributes: weakened(context, call.site.attributes), ..call.site.clone() };
            body[inst].op = body.op(inst).with_call_site(context.call_site(site));
        }
    }
    replacements.apply(body);
}

fn weakened(context: &Context, list: AttributeList) -> AttributeList {
    let list = context.attribute_list_data(list);
    let parameters: Vec<_> = list.parameters.iter().map(|&set| without(context, set, &OF_POINTERS)).collect();
    let (function, result) =
        (without(context, list.function, &OF_FUNCTIONS), without(context, list.result, &OF_POINTERS));
    context.attribute_list(function, result, &parameters)
}

pub(super) fn without(context: &Context, set: AttributeSet, kinds: &[AttributeKind]) -> AttributeSet {
    if !kinds.iter().any(|&kind| context.attributes(set).has(kind)) {
        return set;
    }
    let mut attributes = context.attributes(set).clone();
    kinds.iter().for_each(|&kind| attributes.remove(kind));
    context.attribute_set(&attributes)
}
