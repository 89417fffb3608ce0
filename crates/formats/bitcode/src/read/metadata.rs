//! Blocks of metadata. A node may be named before its record, and then gets its id early.

use bezoar_ir::{Attachment, Constant, Error, Id, Metadata, MetadataKind, NamedMetadata, Position, Result};
use smallvec::SmallVec;

use super::bits::Bits;
use super::reader::{Reader, mismatch};
use super::record::{self, Record, unknown};
use super::state::{MetadataEntry, Sort};
use super::stream::Span;
use crate::codes::metadata;
use crate::debug_layout::DebugLayout;

/// So many ids are taken from the module's table at a time, so that threads seldom meet there.
const IDS_AT_A_TIME: usize = 256;
/// About how much of a block one entry takes.
const USUAL_ENTRY_BITS: usize = 192;

impl Reader<'_> {
    pub fn metadata_block(&mut self, span: &Span) -> Result<()> {
        let mut name = Vec::new();
        self.metadata.entries.own.reserve(span.bits.len() / USUAL_ENTRY_BITS);
        self.stream.records(span, |record| {
            match record.code {
                metadata::NAME => name = record::bytes(record.fields),
                metadata::NAMED => self.named_metadata(std::mem::take(&mut name), record)?,
                _ => self.metadata_record(record)?,
            }
            Ok(())
        })?;
        match self.metadata.forward_references.keys().min() {
            Some(&number) => Err(unknown("metadata", number).or_at(self.stream.position(span.bits.end))),
            None => Ok(()),
        }
    }

    fn metadata_record(&mut self, mut record: Record<'_>) -> Result<()> {
        match record.code {
            metadata::STRINGS => self.strings(record)?,
            metadata::VALUE => self.wrapped_value(record)?,
            metadata::TUPLE | metadata::DISTINCT_TUPLE => {
                let operands = self.tuple_operands(record.fields)?;
                self.define(MetadataKind::Tuple(&operands), record.code == metadata::DISTINCT_TUPLE, record.position);
            }
            metadata::EXPRESSION => {
                const VERSION: u64 = 3;
                let head = record.next()?;
                if head >> 1 != VERSION {
                    return Err(unknown("version of `!DIExpression`", head >> 1));
                }
                self.define(MetadataKind::Expression(record.fields), head & 1 != 0, record.position);
            }
            metadata::ARGUMENT_LIST => {
                self.metadata.entries.own.push(MetadataEntry::List(self.metadata.lists.len() as u32));
                self.metadata.lists.push(record.fields.into());
            }
            metadata::GLOBAL_ATTACHMENT => {
                let number = record.next()?;
                let global = self.constant(number)?.as_global().ok_or_else(|| unknown("global", number))?;
                while !record.is_empty() {
                    let attachment = self.attachment(&mut record)?;
                    self.metadata.roots.attachments.push((global, attachment));
                }
            }
            metadata::INDEX_OFFSET | metadata::INDEX => {}
            code => {
                self.debug_node(DebugLayout::of_code(code).ok_or_else(|| unknown("kind of metadata", code))?, record)?
            }
        }
        Ok(())
    }

    #[inline]
    pub fn new_metadata_id(&mut self) -> Metadata {
        let spare = &mut self.metadata.spare_ids;
        if spare.start == spare.end {
            let first = self.context.metadata.reserve(IDS_AT_A_TIME).index();
            *spare = first..first + IDS_AT_A_TIME;
        }
        spare.start += 1;
        Metadata::new(spare.start - 1)
    }

    /// The id that the next entry already has, if it was named early.
    #[inline]
    fn forward_id(&mut self) -> Option<Metadata> {
        let state = &mut self.metadata;
        if state.forward_references.is_empty() {
            None
        } else {
            state.forward_references.remove(&state.entries.count().into())
        }
    }

    /// Makes the next entry, which is a node or a string.
    #[inline]
    pub fn define(&mut self, kind: MetadataKind<'_>, distinct: bool, position: Position) -> Metadata {
        let id = self.forward_id().unwrap_or_else(|| self.new_metadata_id());
        self.metadata.writer.define(id, kind, distinct, position);
        let sort = if matches!(kind, MetadataKind::String(_)) { Sort::String } else { Sort::Node };
        self.metadata.entries.own.push(MetadataEntry::Metadata(id, sort));
        id
    }

    /// Metadata that a record of its own block names, and that may come later.
    #[inline(always)]
    pub fn reference(&mut self, number: u64) -> Result<Metadata> {
        match self.metadata.entries.get(number) {
            Some(MetadataEntry::Metadata(metadata, _)) => Ok(metadata),
            Some(_) => Err(Error::unplaced("a node holds a value of a function")),
            None => Ok(self.forward_reference(number)),
        }
    }

    #[inline(never)]
    fn forward_reference(&mut self, number: u64) -> Metadata {
        self.metadata.forward_references.get(&number).copied().unwrap_or_else(|| {
            let id = self.new_metadata_id();
            self.metadata.forward_references.insert(number, id);
            id
        })
    }

    /// A number plus one, or zero for `null`.
    #[inline(always)]
    pub fn optional_reference(&mut self, field: u64) -> Result<Option<Metadata>> {
        field.checked_sub(1).map(|number| self.reference(number)).transpose()
    }

    pub fn tuple_operands(&mut self, fields: &[u64]) -> Result<SmallVec<[Option<Metadata>; 8]>> {
        let mut operands = SmallVec::with_capacity(fields.len());
        for &field in fields {
            operands.push(self.optional_reference(field)?);
        }
        Ok(operands)
    }

    /// A node that is already read.
    #[inline]
    pub fn node(&self, number: u64) -> Result<Metadata> {
        match self.metadata.entries.get(number) {
            Some(MetadataEntry::Metadata(node, Sort::Node)) => Ok(node),
            _ => Err(unknown("metadata node", number)),
        }
    }

    #[inline]
    pub fn attachment(&self, record: &mut Record<'_>) -> Result<Attachment> {
        let number = record.next()?;
        let kind = *self.tables.attachment_kinds.get(&number).ok_or_else(|| unknown("kind of attachment", number))?;
        Ok(Attachment { kind, node: self.node(record.next()?)? })
    }

    fn named_metadata(&mut self, name: Vec<u8>, record: Record<'_>) -> Result<()> {
        let operands = record.fields.iter().map(|&number| self.node(number)).collect::<Result<_>>()?;
        self.metadata.roots.named.push(NamedMetadata { name: name.into(), operands, position: record.position });
        Ok(())
    }

    /// The blob holds all the lengths, and then from a stated offset all the characters.
    fn strings(&mut self, mut record: Record<'_>) -> Result<()> {
        let malformed = || Error::unplaced("the table of metadata strings is malformed");
        let (count, offset) = (record.next()?, record.next()?);
        let (lengths, mut characters) = record.blob.split_at_checked(offset as usize).ok_or_else(malformed)?;
        let mut bits = Bits { bytes: lengths, at: 0 };
        for _ in 0..count {
            let string = characters.split_off(..bits.variable_6() as usize).ok_or_else(malformed)?;
            if bits.at > 8 * lengths.len() {
                return Err(malformed());
            }
            self.define(MetadataKind::String(string), false, Position::UNKNOWN);
        }
        Ok(())
    }

    fn wrapped_value(&mut self, mut record: Record<'_>) -> Result<()> {
        let (ty, number) = (self.tables.ty(&mut record)?, record.next()?);
        let entry = match self.values.get(number).and_then(|(value, found)| Some((value.as_constant()?, found))) {
            Some((_, found)) if found != ty => return Err(mismatch(self.context, found, ty)),
            Some((constant, _)) => self.wrapped_constant(constant),
            None => MetadataEntry::Local(number as u32, ty),
        };
        self.metadata.entries.own.push(entry);
        Ok(())
    }

    fn wrapped_constant(&mut self, constant: Constant) -> MetadataEntry {
        let id = match self.forward_id() {
            Some(id) => {
                self.metadata.writer.define(id, MetadataKind::Constant(constant), false, Position::UNKNOWN);
                id
            }
            // Enumerators intern their values, and two ids for one constant would have to be merged.
            None => self.context.metadata.constant(constant),
        };
        let number = self.context.as_i64(constant).and_then(|number| u32::try_from(number).ok());
        MetadataEntry::Metadata(id, number.map_or(Sort::OtherConstant, Sort::Number))
    }
}
