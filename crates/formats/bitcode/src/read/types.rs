//! The table of types. A typed pointer is read as `ptr`.

use bezoar_ir::{Context, Error, Result, TargetType, Type, VectorType};
use bezoar_upgrade::Nesting;
use rustc_hash::FxHashSet;

use super::reader::wrong_type;
use super::record::{self, Record, Records, look_up, unknown};
use super::stream::{Span, Stream};
use crate::codes::types;

pub(super) fn read(stream: &Stream<'_>, span: &Span, context: &Context) -> Result<Vec<Type>> {
    // Identified structs are made first, as only they may be used before their records.
    let (mut records, mut table, mut names) = (Records::default(), Vec::new(), Vec::new());
    let (mut name, mut taken) = (Vec::new(), FxHashSet::default());
    stream.records(span, |record| {
        match record.code {
            types::COUNT => return Ok(()),
            types::NAME => {
                name = record::bytes(record.fields);
                return Ok(());
            }
            types::NAMED_STRUCT | types::OPAQUE_STRUCT if !name.is_empty() && !taken.insert(name.clone()) => {
                return Err(Error::unplaced("two structs have one name"));
            }
            types::NAMED_STRUCT | types::OPAQUE_STRUCT => {
                table.push(Some(context.new_struct_type(record::check_name(&name)?)))
            }
            _ => table.push(None),
        }
        names.push(std::mem::take(&mut name));
        records.push(record);
        Ok(())
    })?;
    let mut index = 0;
    records.try_for_each(|record| {
        table[index] = Some(Types { context, table: &table }.define(record, index, &names[index])?);
        index += 1;
        Ok(())
    })?;
    let (table, mut nesting) = (table.into_iter().flatten().collect::<Vec<_>>(), Nesting::default());
    for (index, &ty) in table.iter().enumerate() {
        nesting.check(context, ty).map_err(|error| error.or_at(records.get(index).position))?;
    }
    Ok(table)
}

struct Types<'a> {
    context: &'a Context,
    table: &'a [Option<Type>],
}

impl Types<'_> {
    fn define(&self, mut record: Record<'_>, index: usize, name: &[u8]) -> Result<Type> {
        let context = self.context;
        Ok(match record.code {
            types::VOID => Type::VOID,
            types::LABEL => Type::LABEL,
            types::METADATA => Type::METADATA,
            types::TOKEN => Type::TOKEN,
            types::HALF => Type::HALF,
            types::BFLOAT => Type::BFLOAT,
            types::FLOAT => Type::FLOAT,
            types::DOUBLE => Type::DOUBLE,
            types::X86_FP80 => Type::X86_FP80,
            types::FP128 => Type::FP128,
            types::PPC_FP128 => Type::PPC_FP128,
            types::X86_AMX => Type::X86_AMX,
            types::X86_MMX => context.vector_type(Type::I64, 1),
            types::INTEGER => Type::int(record::integer_width(record.next()?)?),
            types::POINTER => Type::pointer(record::address_space(record.next()?)?),
            types::TYPED_POINTER => Type::pointer(record::address_space(record.fields.get(1).copied().unwrap_or(0))?),
            types::ARRAY => {
                let length = record.next()?;
                context.array_type(self.member(record.next()?)?, length)
            }
            types::VECTOR => self.vector(record)?,
            types::FUNCTION => self.function(record)?,
            types::TARGET => {
                let types = record.counted()?.iter().map(|&number| self.get(number)).collect::<Result<_>>()?;
                let integers = record.fields.iter().map(|&integer| integer as u32).collect();
                context.target_type(TargetType { name: name.into(), types, integers })
            }
            types::OPAQUE_STRUCT => self.get(index as u64)?,
            types::LITERAL_STRUCT | types::NAMED_STRUCT => {
                let packed = record.next()? != 0;
                let fields: Vec<_> = record.fields.iter().map(|&number| self.member(number)).collect::<Result<_>>()?;
                let Some(ty) = self.table[index] else { return Ok(context.struct_type(&fields, packed)) };
                context.as_struct(ty).map(|structure| structure.define(&fields, packed));
                ty
            }
            code => return Err(unknown("kind of type", code)),
        })
    }

    fn get(&self, number: u64) -> Result<Type> {
        look_up(self.table, number, "type")?.ok_or_else(|| unknown("earlier type", number))
    }

    /// A type that is none of the `forbidden` ones, nor a function's.
    fn part(&self, number: u64, what: &str, forbidden: &[Type]) -> Result<Type> {
        let ty = self.get(number)?;
        let is_wrong = forbidden.contains(&ty) || self.context.is_function_type(ty);
        if is_wrong { Err(wrong_type(self.context, what, ty)) } else { Ok(ty) }
    }

    fn member(&self, number: u64) -> Result<Type> {
        self.part(number, "a member", &[Type::VOID, Type::LABEL, Type::METADATA, Type::TOKEN])
    }

    fn vector(&self, mut record: Record<'_>) -> Result<Type> {
        let (lanes, element) = (u32::try_from(record.next()?).unwrap_or(0), self.get(record.next()?)?);
        let vector = VectorType { element, lanes, scalable: record.or_zero() != 0 };
        bezoar_upgrade::checked_vector(self.context, vector).map_err(Error::unplaced)
    }

    fn function(&self, mut record: Record<'_>) -> Result<Type> {
        let variadic = record.next()? != 0;
        let result = self.part(record.next()?, "a result", &[Type::LABEL, Type::METADATA])?;
        let parameters = record.fields.iter().map(|&number| self.part(number, "a parameter", &[Type::VOID]));
        Ok(self.context.function_type(result, &parameters.collect::<Result<Vec<_>>>()?, variadic))
    }
}
