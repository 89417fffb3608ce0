//! Reading and making the specialised nodes of debug information, whose fields [`super::schema`] lists.
//!
//! A field is *stated* if it differs from its default. A node stores a word for each field up to the last stated one, so
//! that a field is found by its index. The words of the other fields are zero.

use super::{DebugKind, Field, FieldSchema, FieldType, FieldValue, Metadata, MetadataKind, MetadataTable};
use crate::Id;

/// A word is a small number itself, the index of a wide number, or an id.
const WIDE: u32 = 1 << 30;
const REFERENCE: u32 = 1 << 31;

/// The most fields that a kind of node may have.
const MAX_FIELDS: usize = u32::BITS as usize;

/// How many words a node with these stated fields has.
#[inline]
pub(super) fn word_count(stated: u32) -> usize {
    (u32::BITS - stated.leading_zeros()) as usize
}

#[inline]
fn referent(word: u32) -> Option<Metadata> {
    (word & REFERENCE != 0).then(|| Metadata::new((word & !REFERENCE) as usize))
}

fn reference(metadata: Metadata) -> u32 {
    REFERENCE | metadata.index() as u32
}

/// A specialised node, such as a `!DILocation`.
#[derive(Clone, Copy)]
pub struct DebugNode<'a> {
    pub(super) table: &'a MetadataTable,
    pub(super) kind: DebugKind,
    /// A bit for each stated field, by its index in the schema.
    pub(super) stated: u32,
    pub(super) words: &'a [u32],
}

impl<'a> DebugNode<'a> {
    #[inline]
    pub fn kind(self) -> DebugKind {
        self.kind
    }

    /// A bit for each field that differs from its default, by its index in [`DebugKind::fields`].
    #[inline]
    pub fn stated(self) -> u32 {
        self.stated
    }

    #[inline]
    fn word(self, index: usize) -> Option<u32> {
        (self.stated >> index & 1 != 0).then(|| self.words[index])
    }

    #[inline]
    fn decode(self, word: u32) -> FieldValue {
        match referent(word) {
            Some(metadata) => FieldValue::Metadata(metadata),
            None if word < WIDE => FieldValue::Number(word.into()),
            None => FieldValue::Number(*self.table.wide_numbers.get((word - WIDE) as usize)),
        }
    }

    /// The field at an index of [`DebugKind::fields`].
    #[inline]
    pub fn at(self, index: usize) -> FieldValue {
        self.word(index).map_or_else(|| self.kind.fields()[index].default, |word| self.decode(word))
    }

    /// The stated fields and those in the set `also`, in the order of [`DebugKind::fields`].
    #[inline]
    pub fn values(self, also: u32) -> impl Iterator<Item = (&'static FieldSchema, FieldValue)> {
        let (mut left, fields) = (self.stated | also, self.kind.fields());
        std::iter::from_fn(move || {
            let index = left.trailing_zeros();
            let schema = fields.get(index as usize)?;
            left &= left - 1;
            Some((schema, self.at(index as usize)))
        })
    }

    /// `Null` also if this kind of node has no such field.
    #[inline]
    pub fn get(self, field: Field) -> FieldValue {
        self.kind.index_of(field).map_or(FieldValue::Null, |index| self.at(index))
    }

    /// The metadata in a field.
    #[inline]
    pub fn reference(self, field: Field) -> Option<Metadata> {
        referent(*self.words.get(self.kind.index_of(field)?)?)
    }

    /// The specialised node in a field.
    #[inline]
    pub fn node(self, field: Field) -> Option<DebugNode<'a>> {
        self.table.as_debug(self.reference(field)?)
    }

    /// The number in a field; zero if it holds none.
    #[inline]
    pub fn number(self, field: Field) -> u64 {
        if let FieldValue::Number(number) = self.get(field) { number } else { 0 }
    }

    /// The string in a field; empty if it holds none.
    pub fn string(self, field: Field) -> &'a [u8] {
        self.reference(field).and_then(|string| self.table.as_string(string)).unwrap_or_default()
    }

    /// The operands of the tuple in a field; none if it holds none.
    pub fn list(self, field: Field) -> &'a [Option<Metadata>] {
        self.reference(field).and_then(|tuple| self.table.as_tuple(tuple)).unwrap_or_default()
    }

    /// All the metadata in the fields, in LLVM's order of operands.
    #[inline]
    pub fn operands(self) -> impl DoubleEndedIterator<Item = Metadata> {
        self.kind.operand_order().iter().filter_map(move |&field| self.reference(field))
    }

    #[inline]
    pub(super) fn refers_to(self, metadata: Metadata) -> bool {
        self.words.contains(&reference(metadata))
    }

    /// Whether the two are one node.
    pub fn is_same(self, other: Self) -> bool {
        std::ptr::eq(self.words, other.words)
    }

    /// A copy to change.
    pub fn to_builder(self) -> DebugBuilder<'a> {
        let mut builder = DebugBuilder { stated: self.stated, ..self.table.build(self.kind) };
        builder.words[..self.words.len()].copy_from_slice(self.words);
        builder
    }
}

/// A specialised node in the making.
#[derive(Clone)]
pub struct DebugBuilder<'a> {
    table: &'a MetadataTable,
    kind: DebugKind,
    stated: u32,
    words: [u32; MAX_FIELDS],
}

impl MetadataTable {
    /// Starts a node with every field at its default.
    #[inline]
    pub fn build(&self, kind: DebugKind) -> DebugBuilder<'_> {
        DebugBuilder { table: self, kind, stated: 0, words: [0; MAX_FIELDS] }
    }
}

impl DebugBuilder<'_> {
    /// # Panics
    /// If this kind of node has no such field.
    #[inline]
    pub fn set(&mut self, field: Field, value: impl Into<FieldValue>) -> &mut Self {
        self.set_at(self.kind.index_of(field).expect("the node has that field"), value.into());
        self
    }

    /// Sets the field at an index of [`DebugKind::fields`].
    #[inline(always)]
    pub fn set_at(&mut self, index: usize, value: FieldValue) {
        let word = self.encode(&self.kind.fields()[index], value);
        self.stated = self.stated & !(1 << index) | u32::from(word.is_some()) << index;
        self.words[index] = word.unwrap_or(0);
    }

    /// `None` for the default.
    #[inline(always)]
    fn encode(&self, schema: &FieldSchema, value: FieldValue) -> Option<u32> {
        match value {
            FieldValue::Null => None,
            FieldValue::Number(_) if value == schema.default => None,
            FieldValue::Number(number) if number < WIDE.into() => Some(number as u32),
            FieldValue::Number(number) => Some(self.wide(number)),
            FieldValue::Metadata(string) if matches!(schema.ty, FieldType::String) && self.is_empty(string) => None,
            FieldValue::Metadata(metadata) => Some(reference(metadata)),
        }
    }

    fn is_empty(&self, string: Metadata) -> bool {
        self.table.as_string(string).is_some_and(<[u8]>::is_empty)
    }

    #[cold]
    fn wide(&self, number: u64) -> u32 {
        WIDE + self.table.wide_numbers.intern(number) as u32
    }

    pub(super) fn map_operands(&mut self, mut map: impl FnMut(Metadata) -> Metadata) {
        for word in &mut self.words[..word_count(self.stated)] {
            *word = referent(*word).map_or(*word, |metadata| reference(map(metadata)));
        }
    }

    /// The node as it stands, to read.
    #[inline]
    pub fn node(&self) -> DebugNode<'_> {
        DebugNode {
            table: self.table,
            kind: self.kind,
            stated: self.stated,
            words: &self.words[..word_count(self.stated)],
        }
    }

    /// The node as it stands, to intern or define.
    #[inline]
    pub fn finish(&self) -> MetadataKind<'_> {
        MetadataKind::Debug(self.node())
    }

    pub fn intern(&self) -> Metadata {
        self.table.intern(self.finish())
    }
}
