//! Keeps `noalias` scopes true when code is duplicated or skipped.

use bezoar_ir::{
    Attachment, AttachmentKind, Block, Body, Builder, Context, Inst, Intrinsic, Metadata, MetadataKind, Type,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::alias::{declared_scopes, domain_of, scopes_in};

/// Gives copied code alias scopes of its own in place of those that it declares: a scope's promise holds only within
/// one execution of its declaration. The new scopes keep their domains, by which alias analysis relates them to the old.
pub fn renew_declared_scopes(context: &Context, body: &mut Body, copies: &[Inst]) {
    let lists = copies.iter().filter_map(|&inst| declared_scopes(context, body, inst));
    let renew = |scope| (scope, new_scope(context, domain_of(context, scope)));
    let renewed: FxHashMap<_, _> = lists.flat_map(|list| scopes_in(context, list)).map(renew).collect();
    if !renewed.is_empty() {
        rename_scopes(context, body, copies.iter().copied(), &renewed);
    }
}

/// A scope that equals no other, or a domain if no `domain` is given.
pub fn new_scope(context: &Context, domain: Option<Metadata>) -> Metadata {
    let scope = context.metadata.reserve(1);
    let operands = [Some(scope), domain];
    context.metadata.define_distinct(scope, MetadataKind::Tuple(&operands[..1 + usize::from(domain.is_some())]));
    scope
}

/// Makes a scope begin anew here.
pub fn declare(builder: &mut Builder<'_>, scope: Metadata) {
    let list = builder.context.metadata.tuple(&[Some(scope)]);
    builder.intrinsic(Intrinsic::ExperimentalNoaliasScopeDecl, Type::VOID, &[list.into()]);
}

/// Repeats the declarations of some blocks before `next`, from where control may come to skip them. Later accesses may
/// name their scopes, and a scope that is never declared would hold for the whole function.
pub fn declare_skipped(context: &Context, body: &mut Body, skipped: &[Block], next: Inst) {
    let lists =
        skipped.iter().flat_map(|&block| body.insts(block)).filter_map(|inst| declared_scopes(context, body, inst));
    let mut seen = FxHashSet::default();
    let scopes: Vec<Metadata> = lists.flat_map(|list| scopes_in(context, list)).filter(|&it| seen.insert(it)).collect();
    let mut builder = Builder::before(context, body, next);
    scopes.into_iter().for_each(|scope| declare(&mut builder, scope));
}

/// Replaces scopes wherever `insts` name them.
pub fn rename_scopes(
    context: &Context,
    body: &mut Body,
    insts: impl Iterator<Item = Inst>,
    renamed: &FxHashMap<Metadata, Metadata>,
) {
    let mut lists = FxHashMap::default();
    let mut map_list = |list: Metadata| {
        *lists.entry(list).or_insert_with(|| {
            let scopes = scopes_in(context, list).map(|scope| Some(*renamed.get(&scope).unwrap_or(&scope)));
            context.metadata.tuple(&scopes.collect::<SmallVec<[_; 8]>>())
        })
    };
    for inst in insts {
        if let Some(list) = declared_scopes(context, body, inst) {
            body.operands_mut(inst)[1] = map_list(list).into();
        }
        let mut attachments: SmallVec<[Attachment; 4]> = body.attachments(inst).into();
        let is_list = |it: &&mut Attachment| matches!(it.kind, AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS);
        attachments.iter_mut().filter(is_list).for_each(|attachment| attachment.node = map_list(attachment.node));
        body.set_attachments(inst, &attachments);
    }
}
