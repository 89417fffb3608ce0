//! Attribute groups, each for one function, result or parameter, and the lists that are made of them.

use bezoar_ir::{
    AttributeKind, AttributeList, AttributeSet, AttributeValue, Attributes, Context, Error, MemoryEffects,
    MemoryLocation, Result,
};
use bezoar_upgrade::{old_memory_attribute, upgrade_string_attributes};
use rustc_hash::FxHashMap;

use super::reader::Tables;
use super::record::{self, Record, unknown};
use super::stream::{Span, Stream};
use crate::codes::{self, FUNCTION_ATTRIBUTES, MEMORY_VERSION_SHIFT, attribute};

/// The last parameter that can have attributes. A list has room for all before it, so its size has to be limited.
const MAX_PARAMETER: u64 = 1 << 16;

/// For each group's number, what it is for and what it holds.
pub(super) type Groups = FxHashMap<u64, (u64, AttributeSet)>;

pub(super) fn read_groups(stream: &Stream<'_>, span: &Span, context: &Context, tables: &Tables) -> Result<Groups> {
    let mut groups = Groups::default();
    stream.records(span, |mut record| {
        let (number, target) = (record.next()?, record.next()?);
        if record.code != attribute::GROUP {
            return Err(Error::unplaced("a group of attributes is malformed"));
        }
        if target > MAX_PARAMETER && target != FUNCTION_ATTRIBUTES {
            return Err(Error::unsupported(format!("only the first {MAX_PARAMETER} parameters can have attributes")));
        }
        let mut group =
            Group { context, tables, attributes: Attributes::default(), is_function: target == FUNCTION_ATTRIBUTES };
        while !record.is_empty() {
            group.attribute(&mut record)?;
        }
        if !tables.is_ours {
            upgrade_string_attributes(&mut group.attributes);
        }
        groups.insert(number, (target, context.attribute_set(&group.attributes)));
        Ok(())
    })?;
    Ok(groups)
}

pub(super) fn read_list(context: &Context, groups: &Groups, record: Record<'_>) -> Result<AttributeList> {
    if record.code != attribute::LIST {
        return Err(unknown("kind of attribute list", record.code));
    }
    let (mut function, mut others) = (AttributeSet::EMPTY, vec![AttributeSet::EMPTY]);
    for number in record.fields {
        match *groups.get(number).ok_or_else(|| unknown("group of attributes", *number))? {
            (FUNCTION_ATTRIBUTES, set) => function = set,
            (target, set) => {
                others.resize(others.len().max(target as usize + 1), AttributeSet::EMPTY);
                others[target as usize] = set;
            }
        }
    }
    Ok(context.attribute_list(function, others[0], &others[1..]))
}

struct Group<'a> {
    context: &'a Context,
    tables: &'a Tables,
    attributes: Attributes,
    is_function: bool,
}

impl Group<'_> {
    fn attribute(&mut self, record: &mut Record<'_>) -> Result<()> {
        use AttributeKind::*;
        let form = record.next()? as u32;
        if matches!(form, attribute::KEY | attribute::KEY_AND_VALUE) {
            let key = terminated(record)?;
            self.attributes.set_string(&key, &if form == attribute::KEY { Vec::new() } else { terminated(record)? });
            return Ok(());
        }
        if form == attribute::PLAIN && record.fields.first().is_some_and(|&code| self.replaced_attribute(code)) {
            return record.next().map(drop);
        }
        let kind = record.coded(&codes::ATTRIBUTES)?;
        let value = match (form, kind) {
            // Zero promises nothing, and stands for no attribute.
            (attribute::NUMBER, Align | AlignStack | Dereferenceable | DereferenceableOrNull | UwTable | NoFpClass)
                if record.fields.first() == Some(&0) =>
            {
                return record.next().map(drop);
            }
            (attribute::PLAIN, UwTable) => AttributeValue::Number(2),
            (attribute::PLAIN, _) if kind < ByRef => AttributeValue::None,
            (attribute::NUMBER, _) if kind.takes_number() => AttributeValue::Number(number(kind, record.next()?)?),
            (attribute::TYPE, _) if kind.takes_type() => AttributeValue::Type(self.tables.ty(record)?),
            (attribute::RANGE, Range) => {
                let width = record::integer_width(record.next()?)?;
                let [low, high] = record.range(width)?.map(|end| self.context.big_int(end));
                AttributeValue::Range(low, high)
            }
            (attribute::RANGES, Initializes) => {
                let (count, width) = (record.next()?, record::integer_width(record.next()?)?);
                AttributeValue::Ranges((0..count).map(|_| record.offsets(width)).collect::<Result<_>>()?)
            }
            _ => return Err(Error::unplaced(format!("the attribute `{kind}` has the wrong kind of value"))),
        };
        self.attributes.set(kind, value);
        Ok(())
    }

    /// Adds what stands for an attribute that the language has replaced, if this is one.
    fn replaced_attribute(&mut self, code: u64) -> bool {
        const NO_CAPTURE: u64 = 11;
        let name: &[u8] = match code {
            NO_CAPTURE => {
                self.attributes.set(AttributeKind::Captures, AttributeValue::Number(0));
                return true;
            }
            20 => b"readnone",
            21 => b"readonly",
            45 => b"argmemonly",
            49 => b"inaccessiblememonly",
            50 => b"inaccessiblemem_or_argmemonly",
            52 => b"writeonly",
            _ => return false,
        };
        if !self.is_function {
            return false;
        }
        let Some(allowed) = old_memory_attribute(name) else { return false };
        let effects = self.attributes.memory().intersect(allowed);
        self.attributes.set(AttributeKind::Memory, AttributeValue::Number(effects.0));
        true
    }
}

fn terminated(record: &mut Record<'_>) -> Result<Vec<u8>> {
    let length = record.fields.iter().take_while(|&&character| character != 0).count();
    Ok(record::bytes(&record.take(length as u64 + 1)?[..length]))
}

/// The value of an attribute that takes a number, if the text could spell it.
fn number(kind: AttributeKind, field: u64) -> Result<u64> {
    use AttributeKind::*;
    let is_valid = match kind {
        Memory => return Ok(memory_effects(field).0),
        Align | AlignStack => bezoar_ir::Align::new(field).is_some(),
        UwTable => (1..=2).contains(&field),
        AllocKind => field < 1 << 6,
        Captures => field < 1 << 8,
        NoFpClass => field < 1 << 10,
        _ => true,
    };
    if is_valid { Ok(field) } else { Err(Error::unplaced(format!("the attribute `{kind}` cannot be {field}"))) }
}

fn memory_effects(field: u64) -> MemoryEffects {
    let effects = MemoryEffects(field).intersect(MemoryEffects::ANY);
    if field >> MEMORY_VERSION_SHIFT > 0 {
        return effects;
    }
    // What is now `errnomem` was where all other memory is, and was part of it.
    effects.with(MemoryLocation::Other, effects.at(MemoryLocation::Errno))
}
