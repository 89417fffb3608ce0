//! The specialised nodes of debug information, read by their layouts, and the locations of instructions.

use bezoar_ir::{
    DebugBuilder, DebugKind, Error, Field, FieldSchema, FieldType, FieldValue, Metadata, Position, Result,
};

use super::reader::Reader;
use super::record::{self, Record};
use super::state::{Location, MetadataEntry, Sort};
use crate::debug_layout::{DebugLayout, LANGUAGE_IS_NAME, POINTER_AUTHENTICATION, Slot};

/// The one kind of fixed-point type whose numerator and denominator mean something.
const RATIONAL: u64 = bezoar_ir::dwarf::FIXED_POINT_KINDS.value(b"Rational").unwrap();

impl Reader<'_> {
    /// The location in the record that follows an instruction.
    #[inline]
    pub fn location(&mut self, mut record: Record<'_>) -> Result<Metadata> {
        let (line, column) = (record.next()? as u32, record.next()? as u16);
        let scope = Some(self.node(record.next()?.wrapping_sub(1))?);
        let inlined_at = record.next()?.checked_sub(1).map(|number| self.node(number)).transpose()?;
        let (is_implicit, atom_group, atom_rank) = (record.or_zero() != 0, record.or_zero(), record.or_zero() as u8);
        let location = Location { line, column, is_implicit, atom_rank, scope, inlined_at, atom_group };
        let known = self.metadata.locations.get(&location).or_else(|| self.metadata.shared_locations.get(&location));
        Ok(known.copied().unwrap_or_else(|| self.new_location(location, record.position)))
    }

    fn new_location(&mut self, location: Location, position: Position) -> Metadata {
        let (id, mut node) = (self.new_metadata_id(), self.context.metadata.build(DebugKind::Location));
        node.set(Field::Line, u64::from(location.line))
            .set(Field::Column, u64::from(location.column))
            .set(Field::Scope, location.scope)
            .set(Field::InlinedAt, location.inlined_at)
            .set(Field::IsImplicitCode, u64::from(location.is_implicit))
            .set(Field::AtomGroup, location.atom_group)
            .set(Field::AtomRank, u64::from(location.atom_rank));
        self.metadata.writer.define(id, node.finish(), false, position);
        self.metadata.locations.insert(location, id);
        id
    }

    pub fn debug_node(&mut self, layout: &DebugLayout, mut record: Record<'_>) -> Result<()> {
        let (kind, head) = (layout.kind, record.next()?);
        if head & layout.version != layout.version {
            if kind == DebugKind::Subrange && head >> 1 == 1 {
                return self.older_subrange(head & 1 != 0, record);
            }
            return Err(Error::unplaced(format!("a `!{kind}` has an older layout")));
        }
        let mut node = self.context.metadata.build(kind);
        let sizes_are_metadata = head & layout.sizes_are_metadata != 0;
        let (schemas, stating_zero) = (kind.fields(), kind.fields_that_state_zero());
        let mut width = 0;
        for &slot in layout.slots {
            let Some(number) = record.fields.first().copied() else { break };
            match slot {
                Slot::Plain(field) => {
                    record.optional();
                    let index = kind.index_of(field).expect("a layout names its node's fields");
                    if number != 0 || stating_zero >> index & 1 != 0 {
                        node.set_at(index, self.field_value(&schemas[index], number, sizes_are_metadata)?);
                    }
                }
                Slot::Width => width = record::integer_width(record.next()?)?,
                _ => self.rarer_slot(slot, number, width, &mut record, &mut node)?,
            }
        }
        if let Some(field) = layout.flag {
            node.set(field, head >> 1 & 1);
        }
        let missing = kind.essential_fields() & !node.node().stated();
        if let Some(schema) = schemas.get(missing.trailing_zeros() as usize) {
            return Err(Error::unplaced(format!("a `!{kind}` has no `{}`", schema.field)));
        }
        if kind == DebugKind::FixedPointType && node.node().number(Field::Kind) != RATIONAL {
            node.set(Field::Numerator, FieldValue::Null).set(Field::Denominator, FieldValue::Null);
        }
        let id = self.define(node.finish(), head & 1 != 0, record.position);
        if kind == DebugKind::Location && head & 1 == 0 {
            self.metadata.locations.insert(Location::of(node.node()), id);
        }
        Ok(())
    }

    /// The layout that Zig wrote until 0.14, in which the lower bound is a number.
    fn older_subrange(&mut self, distinct: bool, mut record: Record<'_>) -> Result<()> {
        let kind = DebugKind::Subrange;
        let schema = &kind.fields()[kind.index_of(Field::Count).expect("a subrange has a count")];
        let count = self.field_value(schema, record.next()?, false)?;
        let mut node = self.context.metadata.build(kind);
        node.set(Field::Count, count).set(Field::LowerBound, record::signed(record.next()?) as u64);
        self.define(node.finish(), distinct, record.position);
        Ok(())
    }

    /// `number` is not zero for a string.
    #[inline(always)]
    fn field_value(&mut self, schema: &FieldSchema, number: u64, sizes_are_metadata: bool) -> Result<FieldValue> {
        Ok(match schema.ty {
            FieldType::Unsigned(_) | FieldType::Named(..) => check_limit(schema, number).map(|()| number.into())?,
            FieldType::Flags(_) => u64::from(number as u32).into(),
            FieldType::Signed(width) => (((number << (64 - width)) as i64 >> (64 - width)) as u64).into(),
            FieldType::Boolean => u64::from(number != 0).into(),
            FieldType::Size if !sizes_are_metadata => number.into(),
            FieldType::Size | FieldType::Bound => match self.metadata.entries.get(number.wrapping_sub(1)) {
                Some(MetadataEntry::Metadata(_, Sort::Number(number))) => u64::from(number).into(),
                _ => self.size_or_bound(number, matches!(schema.ty, FieldType::Bound))?,
            },
            FieldType::String | FieldType::OptionalString => match self.metadata.entries.get(number.wrapping_sub(1)) {
                Some(MetadataEntry::Metadata(string, Sort::String)) => string.into(),
                _ => return Err(Error::unplaced(format!("`{}` must be a string", schema.field))),
            },
            _ => self.optional_reference(number)?.into(),
        })
    }

    /// A wrapped integer stands for its value, if that fits.
    fn size_or_bound(&mut self, field: u64, is_signed: bool) -> Result<FieldValue> {
        let (context, metadata) = (self.context, self.optional_reference(field)?);
        let integer = metadata.and_then(|metadata| context.as_int(context.metadata.as_constant(metadata)?));
        let plain = integer.and_then(|int| if is_signed { int.to_i64().map(|it| it as u64) } else { int.to_u64() });
        Ok(plain.map_or(metadata.into(), FieldValue::Number))
    }

    /// Reads a slot whose first field is `number`. `width` is what an earlier slot has stated.
    fn rarer_slot(
        &mut self,
        slot: Slot,
        number: u64,
        width: u32,
        record: &mut Record<'_>,
        node: &mut DebugBuilder<'_>,
    ) -> Result<()> {
        let context = self.context;
        let integer = |width, words| context.metadata.constant(context.big_int(record::wide_integer(width, words)));
        if !matches!(slot, Slot::Words(_) | Slot::Operands(_)) {
            record.next()?;
        }
        match slot {
            Slot::Index(field) => node.set(field, self.reference(number)?),
            Slot::Biased(field) if number != 0 => node.set(field, u64::from((number - 1) as u32)),
            Slot::Unless(field, none) if number != none => node.set(field, u64::from(number as u32)),
            Slot::Language if number & LANGUAGE_IS_NAME != 0 => node.set(Field::SourceLanguageName, number & 0xffff),
            Slot::Language => node.set(Field::Language, number & 0xffff),
            Slot::PointerAuthentication if number != 0 => {
                POINTER_AUTHENTICATION.iter().fold(&mut *node, |node, &(field, lowest, width)| {
                    node.set(field, number >> lowest & ((1 << width) - 1))
                })
            }
            Slot::Words(field) => node.set(field, integer(width, record.rest())),
            Slot::CountedWords(field) => {
                let width = record::integer_width(number & u64::from(u32::MAX))?;
                node.set(field, integer(width, record.take(number >> 32)?))
            }
            Slot::Operands(field) => node.set(field, context.metadata.tuple(&self.tuple_operands(record.rest())?)),
            _ => return Ok(()),
        };
        if !matches!(slot, Slot::Unless(..) | Slot::PointerAuthentication) {
            return Ok(());
        }
        node.node().values(0).try_for_each(|(schema, value)| match value {
            FieldValue::Number(number) => check_limit(schema, number),
            _ => Ok(()),
        })
    }
}

#[inline]
fn check_limit(schema: &FieldSchema, number: u64) -> Result<()> {
    match schema.ty {
        FieldType::Unsigned(limit) | FieldType::Named(_, limit) if number > limit => {
            Err(Error::unplaced(format!("`{}` may be at most {limit}", schema.field)))
        }
        _ => Ok(()),
    }
}
