//! The entries of functions with code: their blocks, the calls inlined into them, and their variables.

use bezoar_ir::{DebugKind, DebugNode, Field, Metadata};
use gimli::constants::*;
use gimli::write::{AttributeValue, Expression, Range, RangeList, UnitEntryId};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::attributes::flag;
use super::locations::VariableLocation;
use super::{MAX_SCOPE_DEPTH, Writer, address, entries};
use crate::debug_info::{DebugInfo, Entity, Point};

/// A block or an inlined function in one copy of its function, or the function itself.
struct Scope {
    entity: Entity,
    parent: usize,
    depth: usize,
    ranges: Vec<(Point, Point)>,
}

/// The scopes that have code, each after its parent, and the variables and labels in them.
struct Scopes<'a> {
    context: &'a bezoar_ir::Context,
    list: Vec<Scope>,
    indices: FxHashMap<Entity, usize>,
    locals: Vec<Local<'a>>,
}

struct Local<'a> {
    scope: usize,
    id: Metadata,
    node: DebugNode<'a>,
    location: VariableLocation,
}

impl<'a> Scopes<'a> {
    fn new(writer: &Writer<'a>, info: &DebugInfo) -> Self {
        let context = writer.context;
        let entity = Entity { node: info.subprogram, inlined_at: None };
        let root = Scope { entity, parent: 0, depth: 0, ranges: vec![(Point::START, info.end)] };
        let mut scopes =
            Self { context, list: vec![root], indices: [(entity, 0)].into_iter().collect(), locals: Vec::new() };
        let ends = info.rows.iter().skip(1).map(|row| row.point).chain([info.end]);
        let mut start = Point::START;
        for (row, end) in info.rows.iter().zip(ends).filter(|(row, end)| !info.is_empty(row.point, *end)) {
            let mut index = row.location.and_then(|location| scopes.around(location, 0)).unwrap_or(0);
            while index != 0 {
                let scope = &mut scopes.list[index];
                match scope.ranges.last_mut() {
                    Some(last) if last.1 == start => last.1 = end,
                    _ => scope.ranges.push((start, end)),
                }
                index = scope.parent;
            }
            start = end;
        }
        if writer.is_full {
            scopes.gather_locals(writer, info);
        }
        scopes
    }

    fn around(&mut self, location: Metadata, depth: usize) -> Option<usize> {
        let location = self.context.metadata.as_debug(location)?;
        self.index(
            Entity { node: location.reference(Field::Scope)?, inlined_at: location.reference(Field::InlinedAt) },
            depth,
        )
    }

    fn index(&mut self, entity: Entity, depth: usize) -> Option<usize> {
        if let Some(&index) = self.indices.get(&entity) {
            return Some(index);
        }
        if depth >= MAX_SCOPE_DEPTH {
            return None;
        }
        let node = self.context.metadata.as_debug(entity.node)?;
        let parent = match node.kind() {
            DebugKind::Subprogram => self.around(entity.inlined_at?, depth + 1),
            _ => self.index(Entity { node: node.reference(Field::Scope)?, ..entity }, depth + 1),
        }?;
        let depth = self.list[parent].depth + 1;
        let is_own = matches!(node.kind(), DebugKind::Subprogram | DebugKind::LexicalBlock) && depth < MAX_SCOPE_DEPTH;
        let index = if is_own { self.list.len() } else { parent };
        if is_own {
            self.list.push(Scope { entity, parent, depth, ranges: Vec::new() });
        }
        self.indices.insert(entity, index);
        Some(index)
    }

    fn gather_locals(&mut self, writer: &Writer<'a>, info: &DebugInfo) {
        let metadata = &self.context.metadata;
        let mut seen = FxHashSet::default();
        let mut location_ranges = &info.location_ranges[..];
        let variables = (0..).zip(&info.entities).map(|(number, &entity)| {
            let count = location_ranges.iter().take_while(|range| range.descriptor.entity == number).count();
            (entity, writer.variable_location(info, location_ranges.split_off(..count).unwrap_or_default()))
        });
        let labels = info.labels.iter().map(|&(entity, point)| (entity, VariableLocation::Code(point)));
        let retained =
            metadata.as_debug(info.subprogram).into_iter().flat_map(|it| writer.nodes(it, Field::RetainedNodes));
        let retained = retained.filter(|(_, node)| matches!(node.kind(), DebugKind::LocalVariable | DebugKind::Label));
        let retained = retained.map(|(node, _)| (Entity { node, inlined_at: None }, VariableLocation::Unknown));
        for (entity, location) in variables.chain(labels).chain(retained) {
            let is_new = seen.insert(entity);
            if !is_new {
                continue;
            }
            let Some(node) = metadata.as_debug(entity.node) else { continue };
            let scope = self.scope_of(node, entity.inlined_at);
            self.locals.extend(scope.map(|scope| Local { scope, id: entity.node, node, location }));
        }
        self.locals.sort_by_key(|local| local.node.number(Field::Argument).wrapping_sub(1));
    }

    /// `None` if the scope has no code.
    fn scope_of(&self, node: DebugNode<'_>, inlined_at: Option<Metadata>) -> Option<usize> {
        let metadata = &self.context.metadata;
        let outer = |&scope: &Metadata| {
            metadata.as_debug(scope).filter(|it| it.kind() == DebugKind::LexicalBlockFile)?.reference(Field::Scope)
        };
        let node = std::iter::successors(node.reference(Field::Scope), outer).take(MAX_SCOPE_DEPTH).last()?;
        self.indices.get(&Entity { node, inlined_at }).copied()
    }
}

impl<'a> Writer<'a> {
    pub(super) fn functions(&mut self, infos: &[&DebugInfo]) {
        let all: Vec<Scopes> = infos.par_iter().map(|info| Scopes::new(self, info)).collect();
        // All functions have their entries before any type asks for the one that it is declared in.
        let entries: Vec<_> = infos.iter().zip(&all).map(|(info, scopes)| self.scope_entries(info, scopes)).collect();
        for ((scopes, entries), info) in all.into_iter().zip(entries).zip(infos) {
            self.function(info, scopes, &entries);
        }
    }

    /// Blocks without variables are left out, and share their parents' entries.
    fn scope_entries(&mut self, info: &DebugInfo, scopes: &Scopes<'a>) -> Vec<UnitEntryId> {
        let Some(function) = self.context.metadata.as_debug(info.subprogram) else { return Vec::new() };
        let parent = self.parent(function, 0);
        let mut entries = vec![self.add(parent, DW_TAG_subprogram)];
        self.definitions.insert(info.subprogram, entries[0]);
        let mut has_locals = vec![false; scopes.list.len()];
        scopes.locals.iter().for_each(|local| has_locals[local.scope] = true);
        for (scope, has_locals) in scopes.list.iter().zip(has_locals).skip(1) {
            let is_call =
                self.context.metadata.as_debug(scope.entity.node).is_some_and(|it| it.kind() == DebugKind::Subprogram);
            let entry = match (is_call, has_locals) {
                (true, _) => self.add(entries[scope.parent], DW_TAG_inlined_subroutine),
                (false, true) => self.add(entries[scope.parent], DW_TAG_lexical_block),
                (false, false) => entries[scope.parent],
            };
            if scope.entity.inlined_at.is_none() {
                self.definitions.insert(scope.entity.node, entry);
            }
            entries.push(entry);
        }
        entries
    }

    fn function(&mut self, info: &DebugInfo, scopes: Scopes<'a>, entries: &[UnitEntryId]) {
        let Some(function) = self.context.metadata.as_debug(info.subprogram) else { return };
        let mut frame_base = Expression::new();
        frame_base.op(DW_OP_call_frame_cfa);
        self.set_ranges(entries[0], info, &scopes.list[0].ranges);
        self.set(entries[0], DW_AT_frame_base, AttributeValue::Exprloc(frame_base));
        self.fill(entries[0], function, 0);
        for (scope, &entry) in scopes.list.iter().zip(entries).filter(|(scope, entry)| **entry != entries[scope.parent])
        {
            self.set_ranges(entry, info, &scope.ranges);
            self.describe_inlined(entry, scope.entity);
        }
        for local in scopes.locals {
            let is_inlined = scopes.list[local.scope].entity.inlined_at.is_some();
            self.local(info, entries[local.scope], local, is_inlined);
        }
        if self.is_full {
            if let Some([_, .., None]) = function.node(Field::Type).map(|ty| ty.list(Field::Types)) {
                self.add(entries[0], DW_TAG_unspecified_parameters);
            }
            let imports =
                self.nodes(function, Field::RetainedNodes).filter(|(_, node)| node.kind() == DebugKind::ImportedEntity);
            imports.for_each(|(id, _)| _ = self.entry(id));
        }
    }

    /// Ties an inlined function or block to its abstract origin.
    fn describe_inlined(&mut self, entry: UnitEntryId, entity: Entity) {
        let Some(call) = entity.inlined_at.and_then(|call| self.context.metadata.as_debug(call)) else { return };
        self.set_origin(entry, entity.node);
        if self.dwarf.unit.get(entry).tag() == DW_TAG_inlined_subroutine {
            self.set_file(
                entry,
                DW_AT_call_file,
                call.node(Field::Scope).and_then(|scope| scope.reference(Field::File)),
            );
            self.set_number(entry, DW_AT_call_line, call.number(Field::Line));
            self.set_nonzero(entry, DW_AT_call_column, call.number(Field::Column));
        }
    }

    fn set_origin(&mut self, entry: UnitEntryId, node: Metadata) {
        if let Some(original) = self.abstract_entry(node, 0) {
            self.set(entry, DW_AT_abstract_origin, AttributeValue::UnitRef(original));
        }
    }

    fn local(&mut self, info: &DebugInfo, parent: UnitEntryId, local: Local<'a>, is_inlined: bool) {
        let Some(entry) = entries::tag(local.node).map(|tag| self.add(parent, tag)) else { return };
        if is_inlined {
            self.set_origin(entry, local.id);
        } else {
            self.fill(entry, local.node, 0);
            self.definitions.insert(local.id, entry);
        }
        if local.node.number(Field::Flags) & flag(b"DIFlagObjectPointer") != 0 && !is_inlined {
            self.set(parent, DW_AT_object_pointer, AttributeValue::UnitRef(entry));
        }
        match local.location {
            VariableLocation::Unknown => {}
            VariableLocation::Code(point) => {
                self.set(entry, DW_AT_low_pc, AttributeValue::Address(address(info, point)))
            }
            VariableLocation::Fixed(expression) => self.set(entry, DW_AT_location, AttributeValue::Exprloc(expression)),
            VariableLocation::List(list) => {
                let list = self.dwarf.unit.locations.add(list);
                self.set(entry, DW_AT_location, AttributeValue::LocationListRef(list));
            }
        }
    }

    fn set_ranges(&mut self, entry: UnitEntryId, info: &DebugInfo, ranges: &[(Point, Point)]) {
        let offsets = |(start, end)| Some((u64::from(info.offset(start)?), u64::from(info.offset(end)?)));
        if let [only] = *ranges {
            self.set(entry, DW_AT_low_pc, AttributeValue::Address(address(info, only.0)));
            // Only from version 4 on can the end be given as a length.
            let end = match offsets(only) {
                Some((start, end)) if self.dwarf.unit.version() >= 4 => AttributeValue::Udata(end - start),
                _ => AttributeValue::Address(address(info, only.1)),
            };
            return self.set(entry, DW_AT_high_pc, end);
        }
        let base = info.offset(Point::START).map(|_| Range::BaseAddress { address: address(info, Point::START) });
        let range = |&range: &(Point, Point)| match offsets(range) {
            Some((begin, end)) => Range::OffsetPair { begin, end },
            None => Range::StartEnd { begin: address(info, range.0), end: address(info, range.1) },
        };
        let list = self.dwarf.unit.ranges.add(RangeList(base.into_iter().chain(ranges.iter().map(range)).collect()));
        self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(list));
    }
}
