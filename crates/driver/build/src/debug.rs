//! Drops a module's debug information, so that no pass spends time on it.

use bezoar_ir::{AttachmentKind, Body, Context, Id, Inst, Metadata, MetadataKind, Module};

const UNITS: &str = "llvm.dbg.cu";

/// Whether the module has debug information that was verified. That of another version is not trusted.
pub fn is_current(context: &Context) -> bool {
    has_units(context) && context.module_level("Debug Info Version") == 3
}

pub fn has_units(context: &Context) -> bool {
    !context.metadata.named_operands(UNITS).is_empty()
}

pub fn strip(module: &mut Module) {
    module.map_bodies(|context, _, body| strip_body(context, body));
    let context = &mut module.context;
    context.metadata.named.retain(|named| *named.name != *UNITS.as_bytes());
    for global in context.globals.in_order() {
        context.globals[global].attachments.retain(|attachment| attachment.kind != AttachmentKind::DBG);
    }
}

fn strip_body(context: &Context, body: &mut Body) {
    body.clear_records();
    for inst in (0..body.inst_id_count()).map(Inst::new) {
        body.set_location(inst, None);
        if body.attachment(inst, AttachmentKind::ASSIGN_ID).is_some() {
            body.retain_attachments(inst, |attachment| attachment.kind != AttachmentKind::ASSIGN_ID);
        }
        if let Some(node) = body.attachment(inst, AttachmentKind::LOOP) {
            strip_loop(context, node);
        }
    }
}

/// A loop's node says where the loop starts and ends, besides its hints.
fn strip_loop(context: &Context, node: Metadata) {
    let table = &context.metadata;
    let operands = table.as_tuple(node).unwrap_or_default();
    let is_hint = |operand: &Option<Metadata>| operand.is_none_or(|operand| table.as_debug(operand).is_none());
    let hints: Vec<_> = operands.iter().copied().filter(is_hint).collect();
    if hints.len() < operands.len() && table.is_distinct(node) {
        table.define_distinct(node, MetadataKind::Tuple(&hints));
    }
}
