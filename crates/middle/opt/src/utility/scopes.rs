//! Gives duplicated code its own `noalias` scopes.

use bezoar_ir::{Attachment, AttachmentKind, Body, Context, Inst, Intrinsic, Metadata, MetadataKind};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// Gives copied code alias scopes of its own in place of those that it declares: a scope's promise holds only within
/// one execution of its declaration.
pub fn renew_declared_scopes(context: &Context, body: &mut Body, copies: &[Inst]) {
    let lists = copies.iter().filter_map(|&inst| declared_scopes(context, body, inst));
    let scopes: Vec<Metadata> = lists.flat_map(|list| scopes_in(context, list)).collect();
    renew_scopes(context, body, copies, scopes);
}

/// The list of scopes in a call of `llvm.experimental.noalias.scope.decl`.
pub fn declared_scopes(context: &Context, body: &Body, inst: Inst) -> Option<Metadata> {
    match body.intrinsic(context, inst)? {
        Intrinsic::ExperimentalNoaliasScopeDecl => body.operands(inst)[1].as_metadata(),
        _ => None,
    }
}

pub fn scopes_in(context: &Context, list: Metadata) -> impl Iterator<Item = Metadata> {
    context.metadata.as_tuple(list).unwrap_or_default().iter().flatten().copied()
}

/// A scope that equals no other, or a domain if no `domain` is given.
pub fn new_scope(context: &Context, domain: Option<Metadata>) -> Metadata {
    let scope = context.metadata.reserve(1);
    let operands = [Some(scope), domain];
    context.metadata.define_distinct(scope, MetadataKind::Tuple(&operands[..1 + usize::from(domain.is_some())]));
    scope
}

/// Replaces `scopes` with new ones of the same domains, wherever `insts` name them.
pub fn renew_scopes(context: &Context, body: &mut Body, insts: &[Inst], scopes: impl IntoIterator<Item = Metadata>) {
    let table = &context.metadata;
    let mut renewed = FxHashMap::default();
    for scope in scopes {
        renewed.entry(scope).or_insert_with(|| new_scope(context, table.operand(scope, 1)));
    }
    if renewed.is_empty() {
        return;
    }
    let mut lists = FxHashMap::default();
    let mut map_list = |list: Metadata| {
        *lists.entry(list).or_insert_with(|| {
            let scopes = scopes_in(context, list).map(|scope| Some(*renewed.get(&scope).unwrap_or(&scope)));
            table.tuple(&scopes.collect::<SmallVec<[_; 8]>>())
        })
    };
    for &inst in insts {
        if let Some(list) = declared_scopes(context, body, inst) {
            body.operands_mut(inst)[1] = map_list(list).into();
        }
        let mut attachments: SmallVec<[Attachment; 4]> = body.attachments(inst).into();
        let is_list = |it: &&mut Attachment| matches!(it.kind, AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS);
        attachments.iter_mut().filter(is_list).for_each(|attachment| attachment.node = map_list(attachment.node));
        body.set_attachments(inst, &attachments);
    }
}
