//! Carries what metadata says about aliasing over to the accesses that are made from others.

use std::ops::Range;

use bezoar_ir::{Attachment, AttachmentKind as Kind, Body, Context, Inst, Metadata, Type};
use smallvec::SmallVec;

use crate::analysis::alias::scopes_in;

/// The longest chain of `!tbaa` types that is followed towards its root.
const MAX_ANCESTORS: usize = 16;

/// Whether a kind of metadata holds for any part of an access, at any type.
pub fn holds_for_parts(kind: Kind) -> bool {
    matches!(kind, Kind::TBAA | Kind::ALIAS_SCOPE | Kind::NOALIAS | Kind::ACCESS_GROUP)
}

/// Drops all that an access promises about aliasing, for when it comes to access other memory.
pub fn forget(body: &mut Body, access: Inst) {
    body.retain_attachments(access, |it| !holds_for_parts(it.kind) && it.kind != Kind::TBAA_STRUCT);
}

/// Drops the scopes of an access that moves past a declaration of scopes.
pub fn forget_scopes(body: &mut Body, access: Inst) {
    body.retain_attachments(access, |it| !matches!(it.kind, Kind::ALIAS_SCOPE | Kind::NOALIAS));
}

/// A `!tbaa` tag as it holds beyond one call of its function. Flang gives each dummy argument a type of its own, though
/// the next call may pass the same memory as another. Such a tag becomes that of all data.
pub fn tag_beyond_call(context: &Context, tag: Metadata) -> Metadata {
    let table = &context.metadata;
    let name = |ty| table.as_string(table.operand(ty, 0)?);
    let ancestors = std::iter::successors(table.operand(tag, 1), |&ty| table.operand(ty, 1));
    let dummies = ancestors.take(MAX_ANCESTORS).find(|&ty| name(ty) == Some(b"dummy arg data".as_slice()));
    dummies.and_then(|ty| table.operand(ty, 1)).map_or(tag, |data| scalar_tag(context, data))
}

/// Weakens the `!tbaa` of an access that comes to share a function with those of other calls.
pub fn weaken_tag_beyond_call(context: &Context, body: &mut Body, access: Inst) {
    let Some(tag) = body.attachment(access, Kind::TBAA) else { return };
    let weaker = tag_beyond_call(context, tag);
    if weaker != tag {
        let mut attachments: SmallVec<[Attachment; 4]> = body.attachments(access).into();
        attachments.iter_mut().filter(|it| it.kind == Kind::TBAA).for_each(|it| it.node = weaker);
        body.set_attachments(access, &attachments);
    }
}

/// Gives `part`, which accesses some `bytes` of what `whole` does, the metadata that holds for them.
pub fn inherit_part(context: &Context, body: &mut Body, part: Inst, whole: Inst, bytes: Range<u64>) {
    let mut kept: SmallVec<[Attachment; 4]> =
        body.attachments(whole).iter().copied().filter(|it| holds_for_parts(it.kind)).collect();
    if body.attachment(whole, Kind::TBAA).is_none()
        && let Some(fields) = body.attachment(whole, Kind::TBAA_STRUCT)
    {
        let is_copy = body.op(part).call_site().is_some();
        let inherited = describe_bytes(context, fields, bytes);
        kept.extend(inherited.filter(|it| is_copy || it.kind == Kind::TBAA));
    }
    body.set_attachments(part, &kept);
}

/// What a `!tbaa.struct` says of some bytes: the tag of the one field that holds them, or else their fields.
fn describe_bytes(context: &Context, fields: Metadata, bytes: Range<u64>) -> Option<Attachment> {
    let table = &context.metadata;
    let number = |node: Option<Metadata>| context.as_u64(table.as_constant(node?)?);
    let mut inside = SmallVec::<[(Range<u64>, Metadata); 4]>::new();
    for &[offset, size, tag] in table.as_tuple(fields)?.as_chunks().0 {
        let (start, end) = (number(offset)?, number(offset)?.checked_add(number(size)?)?);
        if start < bytes.end && bytes.start < end {
            inside.push((start.max(bytes.start)..end.min(bytes.end), tag?));
        }
    }
    let (_, first) = *inside.first()?;
    let covered = inside.iter().try_fold(bytes.start, |end, (field, _)| (field.start == end).then_some(field.end));
    if covered == Some(bytes.end) && inside.iter().all(|field| field.1 == first) && is_plain_tag(context, first) {
        return Some(Attachment { kind: Kind::TBAA, node: first });
    }
    let constant = |number: u64| Some(table.constant(context.int(Type::I64, number as i64)));
    let shifted = |(field, tag): (Range<u64>, Metadata)| {
        [constant(field.start - bytes.start), constant(field.end - field.start), Some(tag)]
    };
    let operands: Vec<_> = inside.into_iter().flat_map(shifted).collect();
    Some(Attachment { kind: Kind::TBAA_STRUCT, node: table.tuple(&operands) })
}

/// Whether a node is a base type, an access type and an offset.
fn is_plain_tag(context: &Context, tag: Metadata) -> bool {
    let table = &context.metadata;
    let Some(&[Some(base), Some(accessed), Some(offset)]) = table.as_tuple(tag) else { return false };
    table.as_tuple(base).and(table.as_tuple(accessed)).is_some()
        && table.as_constant(offset).and_then(|it| context.as_u64(it)).is_some()
}

/// Gives `merged`, which accesses only what some of the `originals` do, the metadata that holds for them all.
pub fn inherit_common(context: &Context, body: &mut Body, merged: Inst, originals: &[Inst]) {
    inherit_common_kinds(context, body, merged, originals, holds_for_parts);
}

/// The same for the kinds of metadata that the caller knows to carry over.
pub fn inherit_common_kinds(
    context: &Context,
    body: &mut Body,
    merged: Inst,
    originals: &[Inst],
    holds: impl Fn(Kind) -> bool,
) {
    let Some((&first, others)) = originals.split_first() else { return };
    let common = |&Attachment { kind, node }: &Attachment| {
        let with = |node, &other: &Inst| common_node(context, kind, node, body.attachment(other, kind)?);
        Some(Attachment { kind, node: others.iter().try_fold(node, with)? })
    };
    let kept: SmallVec<[Attachment; 4]> =
        body.attachments(first).iter().filter(|it| holds(it.kind)).filter_map(common).collect();
    body.set_attachments(merged, &kept);
}

/// A node of any kind that promises no more than either of two does.
pub fn common_node(context: &Context, kind: Kind, first: Metadata, second: Metadata) -> Option<Metadata> {
    let shared = |own: &[Metadata], other: &[Metadata]| {
        let shared: SmallVec<[_; 8]> = own.iter().filter(|it| other.contains(it)).map(|&it| Some(it)).collect();
        (!shared.is_empty()).then(|| context.metadata.tuple(&shared))
    };
    let scopes = |list| scopes_in(context, list).collect::<SmallVec<[_; 8]>>();
    match kind {
        _ if first == second => Some(first),
        Kind::NOALIAS => shared(&scopes(first), &scopes(second)),
        Kind::ACCESS_GROUP => shared(&access_groups(context, first), &access_groups(context, second)),
        Kind::TBAA => common_tag(context, first, second),
        _ => None,
    }
}

/// A group is an empty node, and any other node lists groups.
pub fn access_groups(context: &Context, node: Metadata) -> SmallVec<[Metadata; 2]> {
    match context.metadata.as_tuple(node) {
        Some(listed @ [_, ..]) => listed.iter().flatten().copied().collect(),
        _ => SmallVec::from_slice(&[node]),
    }
}

/// The tag of the nearest scalar type that both accessed types descend from. It may alias all that either tag may.
fn common_tag(context: &Context, first: Metadata, second: Metadata) -> Option<Metadata> {
    let table = &context.metadata;
    let parent = |ty: Metadata| match *table.as_tuple(ty)? {
        [name, parent] | [name, parent, _] if table.as_string(name?).is_some() => parent,
        _ => None,
    };
    let ancestors = |tag| std::iter::successors(table.operand(tag, 1), move |&ty| parent(ty)).take(MAX_ANCESTORS);
    if !is_plain_tag(context, first) || !is_plain_tag(context, second) {
        return None;
    }
    let common = ancestors(first).find(|&ty| ancestors(second).any(|other| other == ty))?;
    parent(common)?; // no access has the root for its type
    Some(scalar_tag(context, common))
}

fn scalar_tag(context: &Context, ty: Metadata) -> Metadata {
    let table = &context.metadata;
    table.tuple(&[Some(ty), Some(ty), Some(table.constant(context.int(Type::I64, 0)))])
}
