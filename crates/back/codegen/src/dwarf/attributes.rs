//! Attributes that entries of many kinds take from their nodes in the same way.

use bezoar_ir::{DebugNode, Field, Int, Metadata, dwarf};
use gimli::constants::*;
use gimli::write::{AttributeValue, UnitEntryId};

use super::{Writer, without_zeros};

pub(super) const fn flag(name: &[u8]) -> u64 {
    match dwarf::FLAGS.value(name) {
        Some(value) => value,
        None => dwarf::SUBPROGRAM_FLAGS.value(name).unwrap(),
    }
}

/// The flags of a node that stand for an attribute without a value.
const FLAGS: [(u64, DwAt); 10] = [
    (flag(b"DIFlagFwdDecl"), DW_AT_declaration),
    (flag(b"DIFlagArtificial"), DW_AT_artificial),
    (flag(b"DIFlagExplicit"), DW_AT_explicit),
    (flag(b"DIFlagPrototyped"), DW_AT_prototyped),
    (flag(b"DIFlagVector"), DW_AT_GNU_vector),
    (flag(b"DIFlagLValueReference"), DW_AT_reference),
    (flag(b"DIFlagRValueReference"), DW_AT_rvalue_reference),
    (flag(b"DIFlagExportSymbols"), DW_AT_export_symbols),
    (flag(b"DIFlagNoReturn"), DW_AT_noreturn),
    (flag(b"DIFlagEnumClass"), DW_AT_enum_class),
];

impl Writer<'_> {
    pub(super) fn add(&mut self, parent: UnitEntryId, tag: DwTag) -> UnitEntryId {
        self.dwarf.unit.add(parent, tag)
    }

    pub(super) fn set(&mut self, entry: UnitEntryId, name: DwAt, value: AttributeValue) {
        self.dwarf.unit.get_mut(entry).set(name, value);
    }

    pub(super) fn set_if(&mut self, entry: UnitEntryId, name: DwAt, holds: bool) {
        if holds {
            self.set(entry, name, AttributeValue::FlagPresent);
        }
    }

    pub(super) fn set_number(&mut self, entry: UnitEntryId, name: DwAt, number: u64) {
        self.set(entry, name, AttributeValue::Udata(number));
    }

    pub(super) fn set_nonzero(&mut self, entry: UnitEntryId, name: DwAt, number: u64) {
        if number != 0 {
            self.set_number(entry, name, number);
        }
    }

    pub(super) fn set_text(&mut self, entry: UnitEntryId, name: DwAt, text: &[u8]) {
        if !text.is_empty() {
            let string = self.dwarf.strings.add(without_zeros(text));
            self.set(entry, name, AttributeValue::StringRef(string));
        }
    }

    pub(super) fn set_reference(&mut self, entry: UnitEntryId, name: DwAt, node: Option<Metadata>) {
        if let Some(other) = node.and_then(|node| self.entry(node)) {
            self.set(entry, name, AttributeValue::UnitRef(other));
        }
    }

    pub(super) fn integer(&self, wrapped: Option<Metadata>) -> Option<Int> {
        self.context.as_int(self.context.metadata.as_constant(wrapped?)?)
    }

    /// Takes any metadata, and sets nothing unless that is an integer or a float.
    pub(super) fn set_constant(&mut self, entry: UnitEntryId, name: DwAt, wrapped: Option<Metadata>, is_signed: bool) {
        let value = match self.integer(wrapped) {
            Some(int) if is_signed => int.to_i64().map(AttributeValue::Sdata),
            Some(int) => int.to_u64().map(AttributeValue::Udata),
            None => None,
        };
        let bytes = || self.constant_bytes(self.context.metadata.as_constant(wrapped?)?).map(AttributeValue::Block);
        if let Some(value) = value.or_else(bytes) {
            self.set(entry, name, value);
        }
    }

    pub(super) fn set_file(&mut self, entry: UnitEntryId, name: DwAt, file: Option<Metadata>) {
        if let Some(file) = file.map(|file| self.file(file)) {
            self.set(entry, name, AttributeValue::FileIndex(Some(file)));
        }
    }

    pub(super) fn set_position(&mut self, entry: UnitEntryId, node: DebugNode<'_>) {
        if node.number(Field::Line) != 0 {
            self.set_file(entry, DW_AT_decl_file, node.reference(Field::File));
            self.set_number(entry, DW_AT_decl_line, node.number(Field::Line));
        }
    }

    /// The names, the place in the source, the alignment and the flags.
    pub(super) fn set_common(&mut self, entry: UnitEntryId, node: DebugNode<'_>) {
        self.set_text(entry, DW_AT_name, node.string(Field::Name));
        self.set_text(entry, DW_AT_linkage_name, node.string(Field::LinkageName));
        self.set_position(entry, node);
        self.set_nonzero(entry, DW_AT_alignment, node.number(Field::Align) / 8);
        let flags = node.number(Field::Flags);
        FLAGS.iter().for_each(|&(flag, name)| self.set_if(entry, name, flags & flag != 0));
        let access = [None, Some(DW_ACCESS_private), Some(DW_ACCESS_protected), Some(DW_ACCESS_public)];
        if let Some(access) = access[(flags & flag(b"DIFlagPublic")) as usize] {
            self.set(entry, DW_AT_accessibility, AttributeValue::Accessibility(access));
        }
    }
}
