//! The entries of functions with code: their blocks, the calls inlined into them, and their variables.

use bezoar_ir::{DebugKind, Field, Metadata};
use gimli::constants::*;
use rayon::prelude::*;

use super::expression::Expression;
use super::locations::VariableLocation;
use super::scopes::{Local, Scopes};
use super::tree::{Entry, Value};
use super::{Writer, entries, flags};
use crate::debug_info::{DebugInfo, Entity, Point};

fn address(info: &DebugInfo, point: Point) -> Value {
    let (symbol, offset) = info.address(point);
    Value::Address(symbol, offset)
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
    fn scope_entries(&mut self, info: &DebugInfo, scopes: &Scopes<'a>) -> Vec<Entry> {
        let Some(function) = self.context.metadata.as_debug(info.subprogram) else { return Vec::new() };
        let parent = self.parent(function, 0);
        let mut entries = vec![self.tree.add(parent, DW_TAG_subprogram)];
        self.definitions.insert(info.subprogram, entries[0]);
        for scope in &scopes.list[1..] {
            let entry = match (scope.is_call, scope.has_locals) {
                (true, _) => self.tree.add(entries[scope.parent], DW_TAG_inlined_subroutine),
                (false, true) => self.tree.add(entries[scope.parent], DW_TAG_lexical_block),
                (false, false) => entries[scope.parent],
            };
            if scope.entity.inlined_at.is_none() {
                self.definitions.insert(scope.entity.node, entry);
            }
            entries.push(entry);
        }
        entries
    }

    fn function(&mut self, info: &DebugInfo, scopes: Scopes<'a>, entries: &[Entry]) {
        let Some(function) = self.context.metadata.as_debug(info.subprogram) else { return };
        let mut frame_base = Expression::default();
        frame_base.op(DW_OP_call_frame_cfa);
        self.set_bounds(entries[0], info, (Point::START, info.end));
        self.set_expression(entries[0], DW_AT_frame_base, frame_base);
        self.fill(entries[0], function, 0);
        self.inner_scopes(info, &scopes, entries);
        for local in scopes.locals {
            let is_inlined = scopes.list[local.scope].entity.inlined_at.is_some();
            self.local(info, entries[local.scope], local, is_inlined);
        }
        if self.is_full {
            if let Some([_, .., None]) = function.node(Field::Type).map(|ty| ty.list(Field::Types)) {
                self.tree.add(entries[0], DW_TAG_unspecified_parameters);
            }
            let imports =
                self.nodes(function, Field::RetainedNodes).filter(|(_, node)| node.kind() == DebugKind::ImportedEntity);
            imports.for_each(|(id, _)| _ = self.entry(id));
        }
    }

    fn inner_scopes(&mut self, info: &DebugInfo, scopes: &Scopes<'a>, entries: &[Entry]) {
        // Scopes that lie in each other often have the same ranges, and then share their list.
        let mut latest: Option<(&[_], Value)> = None;
        for (scope, &entry) in scopes.list.iter().zip(entries).filter(|(it, entry)| **entry != entries[it.parent]) {
            if let [only] = *scope.ranges {
                self.set_bounds(entry, info, only);
            } else {
                let list = match latest {
                    Some((ranges, list)) if *ranges == *scope.ranges => list,
                    _ => self.ranges.ranges(info, &scope.ranges),
                };
                latest = Some((&scope.ranges, list));
                self.tree.set(entry, DW_AT_ranges, list);
            }
            self.describe_inlined(entry, scope.entity);
        }
    }

    /// Ties an inlined function or block to its abstract origin.
    fn describe_inlined(&mut self, entry: Entry, entity: Entity) {
        let Some(call) = entity.inlined_at.and_then(|call| self.context.metadata.as_debug(call)) else { return };
        self.set_origin(entry, entity.node);
        if self.tree.tag(entry) == DW_TAG_inlined_subroutine {
            self.set_file(
                entry,
                DW_AT_call_file,
                call.node(Field::Scope).and_then(|scope| scope.reference(Field::File)),
            );
            self.set_number(entry, DW_AT_call_line, call.number(Field::Line));
            self.set_nonzero(entry, DW_AT_call_column, call.number(Field::Column));
        }
    }

    fn set_origin(&mut self, entry: Entry, node: Metadata) {
        if let Some(original) = self.abstract_entry(node, 0) {
            self.tree.set(entry, DW_AT_abstract_origin, Value::Reference(original));
        }
    }

    fn local(&mut self, info: &DebugInfo, parent: Entry, local: Local<'a>, is_inlined: bool) {
        let Some(entry) = entries::tag(local.node).map(|tag| self.tree.add(parent, tag)) else { return };
        if is_inlined {
            self.set_origin(entry, local.id);
        } else {
            self.fill(entry, local.node, 0);
            self.definitions.insert(local.id, entry);
        }
        if local.node.number(Field::Flags) & flags::OBJECT_POINTER != 0 && !is_inlined {
            self.tree.set(parent, DW_AT_object_pointer, Value::Reference(entry));
        }
        match local.location {
            VariableLocation::Unknown => {}
            VariableLocation::Code(point) => self.tree.set(entry, DW_AT_low_pc, address(info, point)),
            VariableLocation::Fixed(expression) => self.set_expression(entry, DW_AT_location, expression),
            VariableLocation::List(list) => {
                let items = list.iter().map(|(start, end, expression)| (*start, *end, &expression.0));
                self.tree.set(entry, DW_AT_location, self.locations.locations(info, items));
            }
        }
    }

    fn set_bounds(&mut self, entry: Entry, info: &DebugInfo, (start, end): (Point, Point)) {
        self.tree.set(entry, DW_AT_low_pc, address(info, start));
        // Only from version 4 on can the end be given as a length.
        let end = match info.offset(start).zip(info.offset(end)) {
            Some((start, end)) if self.encoding.version >= 4 => Value::Unsigned((end - start).into()),
            _ => address(info, end),
        };
        self.tree.set(entry, DW_AT_high_pc, end);
    }
}
