//! The entries that have no code: the unit's own, and one for each node that something refers to.

use bezoar_ir::{DebugKind, DebugNode, Field, Global, Metadata};
use gimli::constants::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::buffer::DebugSection;
use super::expression::Expression;
use super::tree::{Entry, Tree, Value};
use super::{MAX_SCOPE_DEPTH, Writer, flags};
use crate::debug_info::DebugInfo;

pub(super) fn tag(node: DebugNode<'_>) -> Option<DwTag> {
    use DebugKind::*;
    Some(match node.kind() {
        Subprogram => DW_TAG_subprogram,
        LexicalBlock => DW_TAG_lexical_block,
        LocalVariable if node.number(Field::Argument) != 0 => DW_TAG_formal_parameter,
        LocalVariable | GlobalVariable => DW_TAG_variable,
        Label => DW_TAG_label,
        Namespace => DW_TAG_namespace,
        Module => DW_TAG_module,
        CommonBlock => DW_TAG_common_block,
        SubroutineType => DW_TAG_subroutine_type,
        Subrange | SubrangeType => DW_TAG_subrange_type,
        GenericSubrange => DW_TAG_generic_subrange,
        Enumerator => DW_TAG_enumerator,
        TemplateTypeParameter => DW_TAG_template_type_parameter,
        BasicType
        | FixedPointType
        | StringType
        | DerivedType
        | CompositeType
        | TemplateValueParameter
        | ImportedEntity => Some(DwTag(node.number(Field::Tag) as u16)).filter(|&tag| tag != DW_TAG_null)?,
        _ => return None,
    })
}

/// Sorts the parameters of a function in their order, before all else that it holds.
pub(super) fn rank(node: DebugNode<'_>) -> u64 {
    node.number(Field::Argument).wrapping_sub(1)
}

/// The older number of a language that is given by its `DW_LNAME`.
pub(super) fn language(unit: DebugNode<'_>) -> DwLang {
    let name = bezoar_ir::dwarf::LANGUAGE_NAMES.name(unit.number(Field::SourceLanguageName));
    let named = name.and_then(|name| bezoar_ir::dwarf::LANGUAGES.value(format!("DW_LANG_{name}").as_bytes()));
    DwLang(named.unwrap_or(unit.number(Field::Language)) as u16)
}

impl<'a> Writer<'a> {
    pub(super) fn nodes(
        &self,
        owner: DebugNode<'a>,
        list: Field,
    ) -> impl Iterator<Item = (Metadata, DebugNode<'a>)> + use<'a> {
        let metadata = &self.context.metadata;
        owner.list(list).iter().filter_map(move |&id| Some((id?, metadata.as_debug(id?)?)))
    }

    /// `infos` are the functions that are not empty.
    pub(super) fn describe_unit(&mut self, unit: DebugNode<'_>, infos: &[&DebugInfo]) {
        let root = Tree::root();
        self.set_string(root, DW_AT_producer, unit.reference(Field::Producer));
        self.set_number(root, DW_AT_language, language(unit).0.into());
        self.tree.set(root, DW_AT_stmt_list, Value::Offset(DebugSection::Lines, 0));
        if let Some(file) = unit.node(Field::File) {
            self.set_string(root, DW_AT_name, file.reference(Field::Filename));
            self.set_string(root, DW_AT_comp_dir, file.reference(Field::Directory));
        }
        if !infos.is_empty() {
            self.tree.set(root, DW_AT_low_pc, Value::NullAddress);
            self.tree.set(root, DW_AT_ranges, self.ranges.functions(infos));
        }
    }

    pub(super) fn unit_contents(&mut self, unit: DebugNode<'a>, globals: &FxHashMap<Metadata, Global>) {
        let mut order = Vec::new();
        let mut parts = FxHashMap::<_, Vec<_>>::default();
        for (id, node) in self.nodes(unit, Field::Globals) {
            let Some(variable) = node.reference(Field::Variable) else { continue };
            if !parts.contains_key(&variable) {
                order.push(variable);
            }
            parts.entry(variable).or_default().push((globals.get(&id).copied(), node.reference(Field::Expression)));
        }
        for variable in order {
            if let Some((entry, location)) = self.entry(variable).zip(self.global_location(&parts[&variable])) {
                self.set_expression(entry, DW_AT_location, location);
            }
        }
        for list in [Field::Enums, Field::RetainedTypes, Field::Imports] {
            let wanted = self.nodes(unit, list).filter(|(_, node)| node.kind() != DebugKind::Subprogram);
            wanted.for_each(|(id, _)| _ = self.entry(id));
        }
    }

    /// The entry that stands for a node, if such a node has one. It is filled in later.
    pub(super) fn entry(&mut self, id: Metadata) -> Option<Entry> {
        self.definitions.get(&id).copied().or_else(|| self.abstract_entry(id, 0))
    }

    /// Like [`Self::entry`], but for a function or what it holds, the entry that inlined copies refer to.
    #[inline]
    pub(super) fn abstract_entry(&mut self, id: Metadata, depth: usize) -> Option<Entry> {
        self.entries.get(&id).copied().or_else(|| self.new_abstract_entry(id, depth))
    }

    fn new_abstract_entry(&mut self, id: Metadata, depth: usize) -> Option<Entry> {
        if depth >= MAX_SCOPE_DEPTH {
            return None;
        }
        let node = self.context.metadata.as_debug(id)?;
        if node.kind() == DebugKind::LexicalBlockFile {
            return self.abstract_entry(node.reference(Field::Scope)?, depth + 1);
        }
        let tag = self.tag(node)?;
        let parent = self.parent(node, depth);
        let entry = self.tree.add(parent, tag);
        self.entries.insert(id, entry);
        self.pending.push((id, entry));
        if node.kind() == DebugKind::Subprogram && self.is_full {
            let retained = self.nodes(node, Field::RetainedNodes).map(|(id, node)| (id, rank(node)));
            let mut retained: SmallVec<[_; 8]> = retained.collect();
            retained.sort_by_key(|&(_, rank)| rank);
            retained.into_iter().for_each(|(id, _)| _ = self.abstract_entry(id, depth + 1));
        }
        Some(entry)
    }

    fn tag(&self, node: DebugNode<'_>) -> Option<DwTag> {
        // Before version 5, a static member is a member.
        let is_static = node.kind() == DebugKind::DerivedType && node.number(Field::Flags) & flags::STATIC_MEMBER != 0;
        if is_static && self.encoding.version < 5 { Some(DW_TAG_member) } else { tag(node) }
    }

    pub(super) fn parent(&mut self, node: DebugNode<'_>, depth: usize) -> Entry {
        use DebugKind::*;
        let is_local = matches!(node.kind(), LocalVariable | Label | LexicalBlock);
        // What is declared in a class is defined outside it.
        let is_outside = node.kind() != CommonBlock && node.reference(Field::Declaration).is_some();
        let root = Tree::root();
        let scope = match node.reference(Field::Scope) {
            Some(scope) if self.is_full && !is_outside => scope,
            _ => return root,
        };
        if !is_local && let Some(defined) = self.defined_around(scope) {
            return defined;
        }
        self.abstract_entry(scope, depth + 1).unwrap_or(root)
    }

    /// The entry of the innermost block or function, from `scope` on, that has code here.
    fn defined_around(&self, scope: Metadata) -> Option<Entry> {
        let outer = |&scope: &Metadata| {
            let node = self.context.metadata.as_debug(scope)?;
            match node.kind() {
                DebugKind::LexicalBlock | DebugKind::LexicalBlockFile => node.reference(Field::Scope),
                _ => None,
            }
        };
        std::iter::successors(Some(scope), outer)
            .take(MAX_SCOPE_DEPTH)
            .find_map(|it| self.definitions.get(&it).copied())
    }

    pub(super) fn fill_pending(&mut self) {
        while let Some((id, entry)) = self.pending.pop() {
            let Some(node) = self.context.metadata.as_debug(id) else { continue };
            self.fill(entry, node, 0);
            if node.number(Field::SubprogramFlags) & flags::DEFINITION != 0 {
                self.set_number(entry, DW_AT_inline, DW_INL_inlined.0.into());
            }
        }
    }

    /// Gives an entry all that its node says. `depth` counts the entries that it is nested in without being pending.
    pub(super) fn fill(&mut self, entry: Entry, node: DebugNode<'a>, depth: usize) {
        use DebugKind::*;
        match node.kind() {
            LexicalBlock => return,
            Subprogram | GlobalVariable
                if self.is_full
                    && let Some(declaration) = node.node(Field::Declaration) =>
            {
                return self.specify(entry, node, declaration);
            }
            _ => self.set_common(entry, node),
        }
        match node.kind() {
            _ if !self.is_full => return,
            Subprogram => self.subprogram(entry, node),
            LocalVariable | TemplateTypeParameter => self.set_type(entry, node.reference(Field::Type)),
            GlobalVariable => {
                self.set_type(entry, node.reference(Field::Type));
                self.set_if(entry, DW_AT_external, node.number(Field::IsLocal) == 0);
                self.set_if(entry, DW_AT_declaration, node.number(Field::IsDefinition) == 0);
            }
            Namespace => self.set_if(entry, DW_AT_export_symbols, node.number(Field::ExportSymbols) != 0),
            ImportedEntity => self.set_reference(entry, DW_AT_import, node.reference(Field::Entity)),
            TemplateValueParameter => self.template_value(entry, node, depth),
            _ => self.fill_type(entry, node, depth),
        }
        self.nodes(node, Field::TemplateParams).for_each(|(_, parameter)| _ = self.child(entry, parameter, depth));
    }

    /// Refers a definition to its declaration, and adds only what that does not say.
    fn specify(&mut self, entry: Entry, node: DebugNode<'_>, declaration: DebugNode<'_>) {
        let differs = |field| node.get(field) != declaration.get(field);
        self.set_reference(entry, DW_AT_specification, node.reference(Field::Declaration));
        if differs(Field::LinkageName) {
            self.set_string(entry, DW_AT_linkage_name, node.reference(Field::LinkageName));
        }
        if differs(Field::File) || differs(Field::Line) {
            self.set_position(entry, node);
        }
    }

    /// A new entry for a node that nothing else refers to, or that has another entry in each place where it is listed.
    pub(super) fn child(&mut self, parent: Entry, node: DebugNode<'a>, depth: usize) -> Option<Entry> {
        /// A node that lists itself must not make endless work.
        const MAX_DEPTH: usize = 3;
        if depth >= MAX_DEPTH {
            return None;
        }
        let entry = self.tree.add(parent, self.tag(node)?);
        self.fill(entry, node, depth + 1);
        Some(entry)
    }

    fn subprogram(&mut self, entry: Entry, node: DebugNode<'a>) {
        let flags = node.number(Field::SubprogramFlags);
        let types = node.node(Field::Type).map_or(&[][..], |ty| ty.list(Field::Types));
        let is_definition = flags & flags::DEFINITION != 0;
        self.signature(entry, if is_definition { &types[..types.len().min(1)] } else { types });
        self.set_if(entry, DW_AT_declaration, !is_definition);
        self.set_if(entry, DW_AT_external, flags & flags::LOCAL_TO_UNIT == 0);
        self.set_if(entry, DW_AT_main_subprogram, flags & flags::MAIN_SUBPROGRAM != 0);
        self.set_if(entry, DW_AT_deleted, flags & flags::DELETED != 0);
        let virtuality = flags & (flags::VIRTUAL_FUNCTION | flags::PURE_VIRTUAL_FUNCTION);
        if virtuality != 0 {
            let mut slot = Expression::default();
            slot.unsigned(node.number(Field::VirtualIndex));
            self.set_number(entry, DW_AT_virtuality, virtuality);
            self.set_expression(entry, DW_AT_vtable_elem_location, slot);
            self.set_reference(entry, DW_AT_containing_type, node.reference(Field::ContainingType));
        }
    }

    fn template_value(&mut self, entry: Entry, node: DebugNode<'a>, depth: usize) {
        self.set_type(entry, node.reference(Field::Type));
        self.set_constant(
            entry,
            DW_AT_const_value,
            node.reference(Field::Value),
            self.is_signed(node.node(Field::Type)),
        );
        self.set_string(entry, DW_AT_GNU_template_name, node.reference(Field::Value));
        self.nodes(node, Field::Value).for_each(|(_, packed)| _ = self.child(entry, packed, depth));
    }
}
