//! Attributes that entries of many kinds take from their nodes in the same way.

use bezoar_ir::{DebugNode, Field, Int, Metadata};
use gimli::constants::*;

use super::buffer::{Buffer, until_zero};
use super::expression::Expression;
use super::tree::{Entry, Value};
use super::{Writer, flags};

/// The flags of a node that stand for an attribute without a value.
const FLAGS: [(u64, DwAt); 10] = [
    (flags::DECLARATION, DW_AT_declaration),
    (flags::ARTIFICIAL, DW_AT_artificial),
    (flags::EXPLICIT, DW_AT_explicit),
    (flags::PROTOTYPED, DW_AT_prototyped),
    (flags::VECTOR, DW_AT_GNU_vector),
    (flags::LVALUE_REFERENCE, DW_AT_reference),
    (flags::RVALUE_REFERENCE, DW_AT_rvalue_reference),
    (flags::EXPORT_SYMBOLS, DW_AT_export_symbols),
    (flags::NO_RETURN, DW_AT_noreturn),
    (flags::ENUM_CLASS, DW_AT_enum_class),
];

impl Writer<'_> {
    #[inline]
    pub(super) fn set_if(&mut self, entry: Entry, name: DwAt, holds: bool) {
        if holds {
            self.tree.set(entry, name, Value::Flag);
        }
    }

    pub(super) fn set_number(&mut self, entry: Entry, name: DwAt, number: u64) {
        self.tree.set(entry, name, Value::Unsigned(number));
    }

    #[inline]
    pub(super) fn set_nonzero(&mut self, entry: Entry, name: DwAt, number: u64) {
        if number != 0 {
            self.set_number(entry, name, number);
        }
    }

    /// Takes any metadata, and sets nothing unless that is a string with some text.
    pub(super) fn set_string(&mut self, entry: Entry, name: DwAt, string: Option<Metadata>) {
        if let Some(value) = string.and_then(|string| self.string(string)) {
            self.tree.set(entry, name, value);
        }
    }

    /// A short string takes less room in place than the relocation would that leads to it.
    fn string(&mut self, id: Metadata) -> Option<Value> {
        if let Some(&value) = self.string_values.get(&id) {
            return Some(value);
        }
        let (text, mut padded) = (until_zero(self.context.metadata.as_string(id)?), [0; 8]);
        let value = if text.is_empty() {
            return None;
        } else if text.len() < padded.len() {
            padded[..text.len()].copy_from_slice(text);
            Value::ShortString(padded)
        } else {
            self.strings.push(text);
            Value::String(self.strings.len() as u32 - 1)
        };
        self.string_values.insert(id, value);
        Some(value)
    }

    pub(super) fn set_expression(&mut self, entry: Entry, name: DwAt, expression: Expression) {
        let index = self.tree.store(expression.0);
        self.tree.set(entry, name, Value::Expression(index));
    }

    pub(super) fn set_type(&mut self, entry: Entry, ty: Option<Metadata>) {
        if let Some(other) = ty.and_then(|ty| self.abstract_entry(ty, 0)) {
            self.tree.set(entry, DW_AT_type, Value::Reference(other));
        }
    }

    pub(super) fn set_reference(&mut self, entry: Entry, name: DwAt, node: Option<Metadata>) {
        if let Some(other) = node.and_then(|node| self.entry(node)) {
            self.tree.set(entry, name, Value::Reference(other));
        }
    }

    pub(super) fn integer(&self, wrapped: Option<Metadata>) -> Option<Int> {
        self.context.as_int(self.context.metadata.as_constant(wrapped?)?)
    }

    /// Takes any metadata, and sets nothing unless that is an integer or a float.
    pub(super) fn set_constant(&mut self, entry: Entry, name: DwAt, wrapped: Option<Metadata>, is_signed: bool) {
        let value = match self.integer(wrapped) {
            Some(int) if is_signed => int.to_i64().map(Value::Signed),
            Some(int) => int.to_u64().map(Value::Unsigned),
            None => None,
        };
        if let Some(value) = value.or_else(|| self.block(wrapped?)) {
            self.tree.set(entry, name, value);
        }
    }

    fn block(&mut self, wrapped: Metadata) -> Option<Value> {
        let mut contents = Buffer::default();
        contents.bytes = self.constant_bytes(self.context.metadata.as_constant(wrapped)?)?;
        Some(Value::Block(self.tree.store(contents)))
    }

    pub(super) fn set_file(&mut self, entry: Entry, name: DwAt, file: Option<Metadata>) {
        if let Some(number) = file.map(|file| self.lines.file(file)) {
            self.set_number(entry, name, number);
        }
    }

    pub(super) fn set_position(&mut self, entry: Entry, node: DebugNode<'_>) {
        if node.number(Field::Line) != 0 {
            self.set_file(entry, DW_AT_decl_file, node.reference(Field::File));
            self.set_number(entry, DW_AT_decl_line, node.number(Field::Line));
        }
    }

    /// The names, the place in the source, the alignment and the flags.
    pub(super) fn set_common(&mut self, entry: Entry, node: DebugNode<'_>) {
        self.set_string(entry, DW_AT_name, node.reference(Field::Name));
        self.set_string(entry, DW_AT_linkage_name, node.reference(Field::LinkageName));
        self.set_position(entry, node);
        self.set_nonzero(entry, DW_AT_alignment, node.number(Field::Align) / 8);
        let (stated, access) = (node.number(Field::Flags) & !flags::PUBLIC, node.number(Field::Flags) & flags::PUBLIC);
        if stated != 0 {
            FLAGS.iter().for_each(|&(flag, name)| self.set_if(entry, name, stated & flag != 0));
        }
        let access = [DwAccess(0), DW_ACCESS_private, DW_ACCESS_protected, DW_ACCESS_public][access as usize];
        self.set_nonzero(entry, DW_AT_accessibility, access.0.into());
    }
}
