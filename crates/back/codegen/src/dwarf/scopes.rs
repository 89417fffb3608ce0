//! The tree of a function's scopes that have code, with the ranges of that code and the variables and labels in them.

use bezoar_ir::{DebugKind, DebugNode, Field, Metadata, MetadataTable};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locations::VariableLocation;
use super::{MAX_SCOPE_DEPTH, Writer, entries};
use crate::debug_info::{DebugInfo, Entity, Point};

/// A block or an inlined function in one copy of its function, or the function itself.
pub(super) struct Scope {
    pub entity: Entity,
    pub parent: usize,
    depth: usize,
    pub is_call: bool,
    pub has_locals: bool,
    /// None for the function itself.
    pub ranges: SmallVec<[(Point, Point); 2]>,
}

pub(super) struct Scopes<'a> {
    metadata: &'a MetadataTable,
    /// Each after its parent.
    pub list: Vec<Scope>,
    indices: FxHashMap<Entity, usize>,
    /// The parameters first.
    pub locals: Vec<Local<'a>>,
}

pub(super) struct Local<'a> {
    pub scope: usize,
    pub id: Metadata,
    pub node: DebugNode<'a>,
    pub location: VariableLocation,
}

impl<'a> Scopes<'a> {
    pub fn new(writer: &Writer<'a>, info: &DebugInfo) -> Self {
        let (entity, expected) = (Entity { node: info.subprogram, inlined_at: None }, info.rows.len() / 2 + 1);
        let mut scopes = Self {
            metadata: &writer.context.metadata,
            list: Vec::with_capacity(expected),
            indices: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
            locals: Vec::new(),
        };
        scopes.list.push(Scope::new(entity, 0, 0, true));
        scopes.indices.insert(entity, 0);
        let (mut current, mut start) = (0, Point::START);
        for (row, end) in info.rows_with_code() {
            let next = row.location.and_then(|location| scopes.around(location, 0)).unwrap_or(0);
            scopes.pass(current, next, start);
            (current, start) = (next, end);
        }
        scopes.pass(current, 0, start);
        if writer.is_full {
            scopes.gather_locals(writer, info);
        }
        scopes
    }

    /// Where the code goes from one scope to another, ends the ranges of those left and starts those of the others.
    #[inline]
    fn pass(&mut self, mut from: usize, mut to: usize, point: Point) {
        while from != to {
            if self.list[from].depth >= self.list[to].depth {
                self.list[from].ranges.last_mut().expect("the scope was entered").1 = point;
                from = self.list[from].parent;
            } else {
                self.list[to].ranges.push((point, point));
                to = self.list[to].parent;
            }
        }
    }

    /// The scope that a location lies in.
    #[inline]
    fn around(&mut self, location: Metadata, depth: usize) -> Option<usize> {
        let location = self.metadata.as_debug(location)?;
        let (node, inlined_at) = (location.reference(Field::Scope)?, location.reference(Field::InlinedAt));
        self.index(Entity { node, inlined_at }, depth)
    }

    #[inline]
    fn index(&mut self, entity: Entity, depth: usize) -> Option<usize> {
        self.indices.get(&entity).copied().or_else(|| self.add(entity, depth))
    }

    fn add(&mut self, entity: Entity, depth: usize) -> Option<usize> {
        if depth >= MAX_SCOPE_DEPTH {
            return None;
        }
        let node = self.metadata.as_debug(entity.node)?;
        let is_call = node.kind() == DebugKind::Subprogram;
        let parent = if is_call {
            self.around(entity.inlined_at?, depth + 1)?
        } else {
            self.index(Entity { node: node.reference(Field::Scope)?, ..entity }, depth + 1)?
        };
        let depth = self.list[parent].depth + 1;
        let is_own = (is_call || node.kind() == DebugKind::LexicalBlock) && depth < MAX_SCOPE_DEPTH;
        let index = if is_own { self.list.len() } else { parent };
        if is_own {
            self.list.push(Scope::new(entity, parent, depth, is_call));
        }
        self.indices.insert(entity, index);
        Some(index)
    }

    fn gather_locals(&mut self, writer: &Writer<'a>, info: &DebugInfo) {
        let mut seen = FxHashSet::with_capacity_and_hasher(info.entities.len(), Default::default());
        self.locals.reserve(info.entities.len());
        let mut rest = &info.location_ranges[..];
        for (number, &entity) in (0..).zip(&info.entities) {
            let count = rest.iter().take_while(|range| range.descriptor.entity == number).count();
            let ranges = rest.split_off(..count).unwrap_or_default();
            seen.insert(entity);
            self.add_local(entity, || writer.variable_location(info, ranges));
        }
        for &(label, point) in &info.labels {
            let is_new = seen.insert(label);
            if is_new {
                self.add_local(label, || VariableLocation::Code(point));
            }
        }
        let Some(function) = self.metadata.as_debug(info.subprogram) else { return };
        for (id, node) in writer.nodes(function, Field::RetainedNodes) {
            let entity = Entity { node: id, inlined_at: None };
            let is_new = seen.insert(entity);
            if is_new && matches!(node.kind(), DebugKind::LocalVariable | DebugKind::Label) {
                self.add_local(entity, || VariableLocation::Unknown);
            }
        }
        self.locals.sort_by_cached_key(|local| entries::rank(local.node));
    }

    /// Leaves it out if its scope has no code.
    fn add_local(&mut self, entity: Entity, location: impl FnOnce() -> VariableLocation) {
        let Some(node) = self.metadata.as_debug(entity.node) else { return };
        let Some(scope) = self.scope_of(node, entity.inlined_at) else { return };
        self.list[scope].has_locals = true;
        self.locals.push(Local { scope, id: entity.node, node, location: location() });
    }

    fn scope_of(&self, node: DebugNode<'_>, inlined_at: Option<Metadata>) -> Option<usize> {
        let outer = |&scope: &Metadata| {
            self.metadata.as_debug(scope).filter(|it| it.kind() == DebugKind::LexicalBlockFile)?.reference(Field::Scope)
        };
        let mut scopes = std::iter::successors(node.reference(Field::Scope), outer).take(MAX_SCOPE_DEPTH);
        scopes.find_map(|node| self.indices.get(&Entity { node, inlined_at }).copied())
    }
}

impl Scope {
    fn new(entity: Entity, parent: usize, depth: usize, is_call: bool) -> Self {
        Self { entity, parent, depth, is_call, has_locals: false, ranges: SmallVec::new() }
    }
}
