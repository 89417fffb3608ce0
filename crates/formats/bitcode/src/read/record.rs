//! Reads the fields of a record one after another, and decodes the numbers in them.

use std::ops::Range;

use bezoar_ir::limits::{MAX_ADDRESS_SPACE, MAX_INTEGER_WIDTH};
use bezoar_ir::{Align, Context, Error, Flags, FloatPredicate, Int, IntPredicate, Op, Position, Result, Type};

use crate::codes::{self, Codes};

#[derive(Clone, Copy)]
pub(super) struct Record<'a> {
    pub code: u32,
    /// Those that are not read yet.
    pub fields: &'a [u64],
    pub blob: &'a [u8],
    pub position: Position,
}

/// The error for a number that names nothing.
#[cold]
#[inline(never)]
pub(super) fn unknown(what: &str, number: impl Into<u64>) -> Error {
    Error::unplaced(format!("there is no {what} with the number {}", number.into()))
}

#[inline]
pub(super) fn look_up<T: Copy>(table: &[T], index: u64, what: &str) -> Result<T> {
    table.get(index as usize).copied().ok_or_else(|| unknown(what, index))
}

/// The sign is the lowest bit, and minus zero stands for the least number.
#[inline]
pub(super) fn signed(field: u64) -> i64 {
    match field {
        1 => i64::MIN,
        _ if field & 1 == 0 => (field >> 1) as i64,
        _ => -((field >> 1) as i64),
    }
}

/// An integer from its words, the lowest first.
pub(super) fn wide_integer(width: u32, words: &[u64]) -> Int {
    Int::from_le_bytes(width, &words.iter().flat_map(|&word| signed(word).to_le_bytes()).collect::<Vec<_>>())
}

pub(super) fn integer_width(field: u64) -> Result<u32> {
    let width = u32::try_from(field).ok().filter(|width| (1..=MAX_INTEGER_WIDTH).contains(width));
    width.ok_or_else(|| Error::unplaced(format!("an integer has from 1 to {MAX_INTEGER_WIDTH} bits, not {field}")))
}

pub(super) fn address_space(field: u64) -> Result<u32> {
    if field <= MAX_ADDRESS_SPACE.into() { Ok(field as u32) } else { Err(unknown("address space", field)) }
}

/// An alignment is its logarithm plus one, or zero for none.
#[inline]
pub(super) fn alignment(field: u64) -> Result<Option<Align>> {
    let Some(logarithm) = field.checked_sub(1) else { return Ok(None) };
    Align::new(1 << logarithm.min(63)).map(Some).ok_or_else(|| unknown("alignment", field))
}

#[inline]
pub(super) fn flags(op: Op, field: u64) -> Flags {
    if field == 0 {
        return Flags::empty();
    }
    (0..).zip(codes::flag_bits(op)).filter(|(bit, _)| field >> bit & 1 != 0).map(|(_, &flags)| flags).collect()
}

pub(super) fn bytes(fields: &[u64]) -> Vec<u8> {
    fields.iter().map(|&field| field as u8).collect()
}

impl<'a> Record<'a> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.fields.is_empty()
    }

    #[inline(always)]
    pub fn optional(&mut self) -> Option<u64> {
        self.fields.split_off_first().copied()
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().ok_or_else(too_short)
    }

    /// A field that is left out where it, and all after it, are zero.
    #[inline(always)]
    pub fn or_zero(&mut self) -> u64 {
        self.optional().unwrap_or(0)
    }

    pub fn take(&mut self, count: u64) -> Result<&'a [u64]> {
        self.fields.split_off(..count as usize).ok_or_else(too_short)
    }

    /// A count, and so many fields.
    pub fn counted(&mut self) -> Result<&'a [u64]> {
        let count = self.next()?;
        self.take(count)
    }

    pub fn rest(&mut self) -> &'a [u64] {
        std::mem::take(&mut self.fields)
    }

    #[inline]
    pub fn coded<T: Copy + PartialEq>(&mut self, codes: &Codes<T>) -> Result<T> {
        let code = self.or_zero();
        codes.value(code).ok_or_else(|| unknown(codes.what, code))
    }

    /// The operation of a binary instruction or expression on type `ty`.
    #[inline]
    pub fn binary(&mut self, context: &Context, ty: Type) -> Result<Op> {
        let is_float = context.lane_type(ty).is_float();
        self.coded(if is_float { &codes::FLOAT_OPERATIONS } else { &codes::INT_OPERATIONS }).map(Op::Binary)
    }

    #[inline]
    pub fn comparison(&mut self) -> Result<Op> {
        let code = self.next()?;
        match code.checked_sub(codes::FIRST_INT_PREDICATE) {
            Some(index) => look_up(IntPredicate::ALL, index, "integer comparison").map(Op::ICmp),
            None => look_up(FloatPredicate::ALL, code, "floating-point comparison").map(Op::FCmp),
        }
    }

    /// The two ends of a range of integers.
    pub fn range(&mut self, width: u32) -> Result<[Int; 2]> {
        if width <= u64::BITS {
            return Ok([self.next()?, self.next()?].map(|end| Int::from_signed(width, signed(end).into())));
        }
        let counts = self.next()?;
        Ok([self.take(counts & u64::from(u32::MAX))?, self.take(counts >> 32)?].map(|words| wide_integer(width, words)))
    }

    /// A range of offsets.
    pub fn offsets(&mut self, width: u32) -> Result<(i64, i64)> {
        let [low, high] = self.range(width)?.map(|end| end.to_i64());
        low.zip(high).ok_or_else(|| Error::unplaced("an offset is wider than 64 bits"))
    }
}

#[cold]
#[inline(never)]
fn too_short() -> Error {
    Error::unplaced("a record is too short")
}

/// Records that are kept, to be read in another order than they came in.
#[derive(Default)]
pub(super) struct Records {
    fields: Vec<u64>,
    heads: Vec<(u32, Range<usize>, Position)>,
}

impl Records {
    /// Returns the record's index.
    pub fn push(&mut self, record: Record<'_>) -> usize {
        let start = self.fields.len();
        self.fields.extend_from_slice(record.fields);
        self.heads.push((record.code, start..self.fields.len(), record.position));
        self.heads.len() - 1
    }

    pub fn get(&self, index: usize) -> Record<'_> {
        let (code, ref fields, position) = self.heads[index];
        Record { code, fields: &self.fields[fields.clone()], blob: &[], position }
    }

    /// An error gets the position of its record.
    pub fn try_for_each<'a>(&'a self, mut visit: impl FnMut(Record<'a>) -> Result<()>) -> Result<()> {
        let mut records = (0..self.heads.len()).map(|index| self.get(index));
        records.try_for_each(|record| visit(record).map_err(|error| error.or_at(record.position)))
    }
}

/// Refuses a name that text could not spell.
pub fn check_name(name: &[u8]) -> Result<&[u8]> {
    if name.contains(&0) { Err(Error::unplaced("a name cannot hold a null byte")) } else { Ok(name) }
}
