//! Metadata in older forms: scalar alias-analysis tags, and module flags that now merge differently.

use bezoar_ir::{AttachmentKind, Body, Context, Id, Metadata, Module, Type};
use smallvec::SmallVec;

pub(crate) fn upgrade(module: &mut Module) {
    module.map_bodies(|context, _, body| upgrade_access_tags(context, body));
    let named = &module.context.metadata.named;
    if let Some(index) = named.iter().position(|named| *named.name == *b"llvm.module.flags") {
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
fn module_flag(context: &Context, flag: Metadata) -> Option<Metadata> {
    const ERROR: u64 = 1;
    const MAX: u64 = 7;
    const MIN: u64 = 8;
    let table = &context.metadata;
    let &[Some(behaviour), Some(key), value] = table.as_tuple(flag)? else { return None };
    let behaviour = match (table.as_string(key)?, context.as_u64(table.as_constant(behaviour)?)?) {
        (b"PIC Level", ERROR | MAX) | (b"branch-target-enforcement", ERROR) => MIN,
        (name, ERROR) if name.starts_with(b"sign-return-address") => MIN,
        (b"PIE Level", ERROR) => MAX,
        _ => return None,
    };
    Some(table.tuple(&[Some(table.constant(context.int(Type::I32, behaviour as i64))), Some(key), value]))
}
