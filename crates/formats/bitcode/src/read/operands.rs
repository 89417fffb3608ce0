//! The operands of instructions. Most are coded by how many values ago they were defined.

use bezoar_ir::{Error, Op, Result, Type, Value};

use super::reader::{Reader, mismatch, wrong_type};
use super::record::{Record, unknown};
use super::state::MetadataEntry;

impl Reader<'_> {
    /// The number of the value that was defined `distance` ago. That wraps round for one that comes later.
    #[inline(always)]
    pub fn relative(&self, distance: u64) -> u32 {
        self.values.count().wrapping_sub(distance as u32)
    }

    /// Reads the next operand, whose type follows it only if it is not defined yet.
    #[inline(always)]
    pub fn operand(&mut self, record: &mut Record<'_>) -> Result<Type> {
        let number = self.relative(record.next()?);
        let (value, ty) = match self.values.get(number.into()) {
            Some(known) => known,
            None => {
                let ty = self.tables.ty(record)?;
                (self.later_value(number, ty)?, ty)
            }
        };
        self.function.operands.push(value);
        Ok(ty)
    }

    /// Reads the next operand, whose type is known.
    #[inline(always)]
    pub fn operand_of_type(&mut self, record: &mut Record<'_>, ty: Type) -> Result<()> {
        self.numbered_operand(self.relative(record.next()?), ty)
    }

    #[inline(always)]
    pub fn numbered_operand(&mut self, number: u32, ty: Type) -> Result<()> {
        let value = self.value(number, ty)?;
        self.function.operands.push(value);
        Ok(())
    }

    #[inline(always)]
    fn value(&mut self, number: u32, ty: Type) -> Result<Value> {
        match self.values.get(number.into()) {
            Some((value, found)) if found == ty => Ok(value),
            Some((_, found)) => Err(mismatch(self.context, found, ty)),
            None => self.later_value(number, ty),
        }
    }

    /// An instruction that is not placed yet, and that the value's record will fill in.
    fn later_value(&mut self, number: u32, ty: Type) -> Result<Value> {
        if ty == Type::VOID {
            return Err(wrong_type(self.context, "a value", ty));
        }
        let body = &mut self.function.body;
        let inst =
            *self.function.forward_references.entry(number).or_insert_with(|| body.new_inst(Op::Unreachable, ty, &[]));
        if body[inst].ty == ty { Ok(inst.into()) } else { Err(mismatch(self.context, body[inst].ty, ty)) }
    }

    /// Reads a block as the next operand.
    #[inline(always)]
    pub fn target(&mut self, record: &mut Record<'_>) -> Result<()> {
        self.targets(&[record.next()?])
    }

    #[inline(always)]
    pub fn targets(&mut self, numbers: &[u64]) -> Result<()> {
        numbers.iter().try_for_each(|&number| self.block(number).map(|block| self.function.operands.push(block.into())))
    }

    /// Metadata as an operand. A wrapped value stands for itself.
    #[inline]
    fn unwrapped(&mut self, number: u64) -> Result<Value> {
        match self.metadata.entries.get(number).ok_or_else(|| unknown("metadata", number))? {
            MetadataEntry::Metadata(metadata, _) => {
                Ok(self.context.metadata.as_constant(metadata).map_or(metadata.into(), Value::from))
            }
            MetadataEntry::Local(number, ty) => self.value(number, ty),
            MetadataEntry::List(_) => Err(Error::unplaced("only a debug record can take a `!DIArgList`")),
        }
    }

    #[inline]
    pub fn metadata_operand(&mut self, number: u64) -> Result<()> {
        self.unwrapped(number).map(|value| self.function.operands.push(value))
    }

    /// The values of the metadata with this number, if it is a `!DIArgList`.
    #[inline]
    pub fn argument_list(&mut self, number: u64) -> Result<Option<Vec<Value>>> {
        let Some(MetadataEntry::List(index)) = self.metadata.entries.get(number) else { return Ok(None) };
        let numbers = self.metadata.lists.get(index as usize).ok_or_else(|| unknown("list of values", number))?.clone();
        numbers.into_iter().map(|number| self.unwrapped(number)).collect::<Result<_>>().map(Some)
    }

    /// Reads an operand that may be metadata, where no parameter's type says so.
    pub fn free_operand(&mut self, record: &mut Record<'_>) -> Result<()> {
        let number = match *record.fields {
            [crate::codes::call::METADATA_OPERAND, distance, ..] => self.relative(distance),
            _ => return self.operand(record).map(drop),
        };
        record.take(2)?;
        let Some(MetadataEntry::Metadata(metadata, _)) = self.metadata.entries.get(number.into()) else {
            return Err(unknown("metadata", number));
        };
        self.function.operands.push(metadata.into());
        Ok(())
    }
}
