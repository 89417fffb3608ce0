//! Gives a part a `!DISubprogram` of its own, and with it copies of the coroutine's scopes, variables and locations.

use std::cell::RefCell;

use bezoar_ir::*;
use rustc_hash::FxHashMap;

/// Copies the nodes that lie within one subprogram.
struct Copier<'a> {
    metadata: &'a MetadataTable,
    done: RefCell<FxHashMap<Metadata, Metadata>>,
}

/// Returns the part's subprogram, if the coroutine has one.
pub(super) fn separate(context: &Context, coroutine: Global, part: Global, body: &mut Body) -> Option<Metadata> {
    let metadata = &context.metadata;
    let old = context.globals[coroutine].attachment(AttachmentKind::DBG)?;
    let node = metadata.as_debug(old).filter(|node| node.kind() == DebugKind::Subprogram)?;
    let new = metadata.reserve(1);
    let copier = Copier { metadata, done: RefCell::new(FxHashMap::from_iter([(old, new)])) };
    // A local type or import stays with the coroutine, so only the nodes that are copied are retained.
    let retained = node.list(Field::RetainedNodes).iter().flatten();
    let retained: Vec<_> = retained.filter(|&&it| copier.copy(it) != it).map(|&it| Some(copier.copy(it))).collect();
    let mut builder = node.to_builder();
    builder.set(Field::LinkageName, metadata.string(context.globals[part].name()));
    builder.set(Field::RetainedNodes, metadata.tuple(&retained));
    metadata.define_distinct(new, builder.finish());
    body.map_metadata(|node| copier.copy(node));
    Some(new)
}

impl Copier<'_> {
    /// Anything that is not within the subprogram is its own copy.
    fn copy(&self, node: Metadata) -> Metadata {
        if let Some(&done) = self.done.borrow().get(&node) {
            return done;
        }
        self.done.borrow_mut().insert(node, node);
        let copy = match self.metadata.kind(node) {
            MetadataKind::Debug(local) => self.copy_local(node, local),
            MetadataKind::Tuple(&[Some(first), ref rest @ ..]) if first == node => self.copy_loop(rest),
            _ => None,
        };
        self.done.borrow_mut().insert(node, copy.unwrap_or(node));
        copy.unwrap_or(node)
    }

    fn copy_local(&self, id: Metadata, node: DebugNode<'_>) -> Option<Metadata> {
        use DebugKind::*;
        if !matches!(node.kind(), Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label) {
            return None;
        }
        // The scope of inlined code is its callee's.
        let field = if node.reference(Field::InlinedAt).is_some() { Field::InlinedAt } else { Field::Scope };
        let outer = node.reference(field)?;
        let copy = self.copy(outer);
        if copy == outer {
            return None;
        }
        let mut builder = node.to_builder();
        builder.set(field, copy);
        Some(if self.metadata.is_distinct(id) { self.metadata.distinct(builder.finish()) } else { builder.intern() })
    }

    /// A loop's node names itself, and may hold the locations of its start and end.
    fn copy_loop(&self, rest: &[Option<Metadata>]) -> Option<Metadata> {
        let copies: Vec<_> = rest.iter().map(|operand| operand.map(|operand| self.copy(operand))).collect();
        if copies == rest {
            return None;
        }
        let new = self.metadata.reserve(1);
        self.metadata.define_distinct(new, MetadataKind::Tuple(&[&[Some(new)], &copies[..]].concat()));
        Some(new)
    }
}
