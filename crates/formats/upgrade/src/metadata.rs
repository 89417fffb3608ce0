//! Metadata in older forms: scalar alias-analysis tags, and module flags that now merge differently.

use bezoar_ir::{AttachmentKind, Body, Context, Id, MODULE_FLAGS, Metadata, Module, ModuleFlag, Type};
use smallvec::SmallVec;

pub(crate) fn upgrade(module: &mut Module) {
    module.map_bodies(|context, _, body| upgrade_access_tags(context, body));
    let named = &module.context.metadata.named;
    if let Some(index) = named.iter().position(|named| *named.name == *MODULE_FLAGS.as_bytes()) {
        let flags = named[index].operands.iter().map(|&flag| module_flag(&module.context, flag).unwrap_or(flag));
        module.context.metadata.named[index].operands = flags.collect();
    }
}

fn upgrade_access_tags(context: &Context, body: &mut Body) {
    for inst in (0..body.inst_id_count()).map(Id::new) {
        let Some(tag) = body.attachment(inst, AttachmentKind::TBAA).and_then(|old| access_tag(context, old)) else {
            continue;
        };
        let mut attachments = SmallVec::<[_; 4]>::from(body.attachments(inst));
        attachments.iter_mut().filter(|other| other.kind == AttachmentKind::TBAA).for_each(|other| other.node = tag);
        body.set_attachments(inst, &attachments);
    }
}

/// The tag for an access that named its scalar type directly.
fn access_tag(context: &Context, old: Metadata) -> Option<Metadata> {
    let table = &context.metadata;
    let offset = || Some(table.constant(context.int(Type::I64, 0)));
    match *table.as_tuple(old)? {
        [] => None,
        [Some(base), _, _, ..] if table.is_node(base) => None,
        [name, parent, constant] => {
            let scalar = Some(table.tuple(&[name, parent]));
            Some(table.tuple(&[scalar, scalar, offset(), constant]))
        }
        _ => Some(table.tuple(&[Some(old), Some(old), offset()])),
    }
}

/// The flag with today's behaviour, if it had an older one.
fn module_flag(context: &Context, node: Metadata) -> Option<Metadata> {
    use bezoar_ir::FlagBehaviour::{Error, Max, Min};
    let flag = ModuleFlag::read(context, node)?;
    let behaviour = match (flag.name(context), flag.behaviour) {
        (b"PIC Level", Error | Max) | (b"branch-target-enforcement", Error) => Min,
        (name, Error) if name.starts_with(b"sign-return-address") => Min,
        (b"PIE Level", Error) => Max,
        _ => return None,
    };
    Some(ModuleFlag { behaviour, ..flag }.write(context))
}
