//! The container: nested blocks of records, and the abbreviations that shorten them. It knows nothing of the IR.

use std::ops::Range;

use bezoar_ir::{Error, Position, Result};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::bits::Bits;
use super::record::Record;
use crate::codes::{SIX_BIT_CHARACTERS, block, entry, info};

/// Where a block is.
#[derive(Clone)]
pub(super) struct Span {
    pub id: u32,
    /// The width of the id that each entry starts with.
    width: u32,
    pub bits: Range<usize>,
}

#[derive(Clone, Copy)]
enum Scalar {
    Literal(u64),
    Fixed(u32),
    Variable(u32),
    Variable6,
    Character,
}

impl Scalar {
    #[inline(always)]
    fn read(self, bits: &mut Bits<'_>) -> u64 {
        match self {
            Self::Literal(value) => value,
            Self::Fixed(width) => bits.fixed(width),
            Self::Variable(width) => bits.variable(width),
            Self::Variable6 => bits.variable_6(),
            Self::Character => SIX_BIT_CHARACTERS[bits.fixed(6) as usize].into(),
        }
    }
}

/// What ends a record.
enum Tail {
    None,
    Array(Scalar),
    Blob,
    /// The abbreviation has a shape that no record can have. That is only an error if a record uses it.
    Malformed,
}

struct Abbreviation {
    code: Scalar,
    fields: Vec<Scalar>,
    tail: Tail,
}

/// The most fields that an abbreviation may list. Literals take no room, so they could multiply a file's size.
const MAX_ABBREVIATED_FIELDS: u64 = 256;

/// One item of an abbreviation's definition.
#[derive(Clone, Copy)]
enum Encoding {
    Scalar(Scalar),
    Array,
    Blob,
}

impl Encoding {
    fn read(bits: &mut Bits<'_>) -> Option<Self> {
        if bits.fixed(1) == 1 {
            return Some(Self::Scalar(Scalar::Literal(bits.variable(8))));
        }
        Some(match bits.fixed(3) {
            kind @ (1 | 2) => Self::Scalar(match (kind, bits.variable(5)) {
                (_, 0) => Scalar::Literal(0),
                (1, width @ ..=32) => Scalar::Fixed(width as u32),
                (2, 6) => Scalar::Variable6,
                (2, width @ 2..=32) => Scalar::Variable(width as u32),
                _ => return None,
            }),
            3 => Self::Array,
            4 => Self::Scalar(Scalar::Character),
            5 => Self::Blob,
            _ => return None,
        })
    }

    fn as_scalar(&self) -> Option<Scalar> {
        if let Self::Scalar(scalar) = *self { Some(scalar) } else { None }
    }
}

impl Abbreviation {
    const MALFORMED: Self = Self { code: Scalar::Literal(0), fields: Vec::new(), tail: Tail::Malformed };

    /// `None` if the definition cannot even be skipped.
    fn read(bits: &mut Bits<'_>) -> Option<Self> {
        let count = Some(bits.variable(5)).filter(|count| (1..=MAX_ABBREVIATED_FIELDS).contains(count))?;
        let mut encodings = SmallVec::<[_; 16]>::new();
        for _ in 0..count {
            encodings.push(Encoding::read(bits)?);
        }
        Some(Self::of(&encodings).unwrap_or(Self::MALFORMED))
    }

    fn of(encodings: &[Encoding]) -> Option<Self> {
        let (scalars, tail) = match encodings {
            [scalars @ .., Encoding::Array, element] => (scalars, Tail::Array(element.as_scalar()?)),
            [scalars @ .., Encoding::Blob] => (scalars, Tail::Blob),
            scalars => (scalars, Tail::None),
        };
        let (code, encodings) = scalars.split_first()?;
        let mut fields = Vec::with_capacity(encodings.len());
        for encoding in encodings {
            fields.push(encoding.as_scalar()?);
        }
        Some(Self { code: code.as_scalar()?, fields, tail })
    }
}

/// What an information block defines: the abbreviations that later blocks start with, by their id.
struct BlockInfo {
    start: usize,
    abbreviations: FxHashMap<u32, Vec<Abbreviation>>,
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// The position of the first byte.
    base: u32,
    /// In the order of the file. Each takes the place of the one before.
    infos: Vec<BlockInfo>,
}

pub(super) enum Entry<'a> {
    Record(Record<'a>),
    Block(Span),
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8], base: u32) -> Self {
        Self { bytes, base, infos: Vec::new() }
    }

    #[inline]
    pub fn position(&self, bit: usize) -> Position {
        Position::at(self.base + (bit / 8).min(self.bytes.len()) as u32)
    }

    /// The blocks that follow the magic number. Padding may follow them.
    pub fn top_level(&self) -> Result<Vec<Span>> {
        const WIDTH: u32 = 2;
        let (mut bits, end) = (Bits { bytes: self.bytes, at: 32 }, 8 * self.bytes.len());
        let mut blocks = Vec::new();
        while bits.at + 64 < end && bits.fixed(WIDTH) == entry::ENTER_BLOCK.into() {
            let position = self.position(bits.at);
            blocks.push(skip_block(&mut bits, end).map_err(|error| error.or_at(position))?);
        }
        Ok(blocks)
    }

    /// Hands over each record and inner block. An error gets the position of its entry.
    #[inline]
    pub fn entries(&self, span: &Span, visit: impl FnMut(Entry<'_>) -> Result<()>) -> Result<()> {
        let mut own = Vec::new();
        self.walk(span, &mut own, |_, _| {}, visit)
    }

    /// Hands over each record of a block whose inner blocks mean nothing.
    #[inline]
    pub fn records(&self, span: &Span, mut visit: impl FnMut(Record<'_>) -> Result<()>) -> Result<()> {
        self.entries(span, |entry| if let Entry::Record(record) = entry { visit(record) } else { Ok(()) })
    }

    /// Takes in the abbreviations that an information block defines for the blocks after it.
    pub fn inherit(&mut self, span: &Span) -> Result<()> {
        debug_assert_eq!(span.id, block::INFO);
        let (mut all, mut starts) = (Vec::new(), Vec::new());
        let note = |record: &Record<'_>, defined: usize| {
            if let (info::SET_BLOCK, &[id]) = (record.code, record.fields) {
                starts.push((id as u32, defined));
            }
        };
        self.walk(span, &mut all, note, |_| Ok(()))?;
        let mut abbreviations = FxHashMap::<_, Vec<_>>::default();
        for (id, start) in starts.into_iter().rev() {
            abbreviations.entry(id).or_default().splice(..0, all.drain(start..));
        }
        self.infos.push(BlockInfo { start: span.bits.start, abbreviations });
        Ok(())
    }

    fn inherited(&self, span: &Span) -> &[Abbreviation] {
        let earlier = &self.infos[..self.infos.partition_point(|info| info.start < span.bits.start)];
        earlier.last().and_then(|info| info.abbreviations.get(&span.id)).map_or(&[], Vec::as_slice)
    }

    /// `note` sees each record together with how many abbreviations the block has defined before it.
    #[inline]
    fn walk(
        &self,
        span: &Span,
        own: &mut Vec<Abbreviation>,
        mut note: impl FnMut(&Record<'_>, usize),
        mut visit: impl FnMut(Entry<'_>) -> Result<()>,
    ) -> Result<()> {
        let inherited = self.inherited(span);
        let (mut bits, end) = (Bits { bytes: self.bytes, at: span.bits.start }, span.bits.end);
        let mut fields = vec![0; 32];
        loop {
            let position = self.position(bits.at);
            let result = match bits.fixed(span.width) as u32 {
                _ if bits.at > end => Err(overrun()),
                entry::END_BLOCK if bits.at.next_multiple_of(32) == end => return Ok(()),
                entry::END_BLOCK => Err(Error::unplaced("a block ends before its stated length")),
                entry::ENTER_BLOCK => skip_block(&mut bits, end).and_then(|inner| visit(Entry::Block(inner))),
                entry::DEFINE_ABBREVIATION => Abbreviation::read(&mut bits)
                    .map(|abbreviation| own.push(abbreviation))
                    .ok_or_else(malformed_abbreviation),
                id => read_record(&mut bits, end, id, [inherited, own], &mut fields).and_then(|(code, count, blob)| {
                    let record = Record { code, fields: &fields[..count], blob, position };
                    note(&record, own.len());
                    visit(Entry::Record(record))
                }),
            };
            result.map_err(|error| error.or_at(position))?;
        }
    }

    /// The blob of the first record that has one.
    pub fn blob(&self, span: &Span) -> Result<&'a [u8]> {
        let mut range = 0..0;
        self.records(span, |record| {
            if let (true, Some(first)) = (range.is_empty(), record.blob.first()) {
                let start = self.bytes.element_offset(first).unwrap_or_default();
                range = start..start + record.blob.len();
            }
            Ok(())
        })?;
        Ok(&self.bytes[range])
    }
}

#[cold]
fn overrun() -> Error {
    Error::unplaced("a record runs past the end of its block")
}

#[cold]
fn malformed_abbreviation() -> Error {
    Error::unplaced("an abbreviation is malformed")
}

fn skip_block(bits: &mut Bits<'_>, end: usize) -> Result<Span> {
    let (id, width) = (bits.variable(8) as u32, bits.variable(4));
    bits.align();
    let length = 32 * bits.fixed(32) as usize;
    if !(2..=32).contains(&width) {
        return Err(Error::unplaced("a block's header is malformed"));
    }
    if bits.at + length > end {
        return Err(Error::unplaced("a block is cut short"));
    }
    bits.at += length;
    Ok(Span { id, width: width as u32, bits: bits.at - length..bits.at })
}

/// A range of a buffer that only ever grows, so that no record pays for clearing it.
#[inline(always)]
fn room(buffer: &mut Vec<u64>, range: Range<usize>) -> &mut [u64] {
    if buffer.len() < range.end {
        buffer.resize(range.end, 0);
    }
    &mut buffer[range]
}

/// The length of an array or a blob, whose items take at least one bit each.
#[inline(always)]
fn read_length(bits: &mut Bits<'_>, end: usize) -> Result<usize> {
    let length = bits.variable_6() as usize;
    if length <= end.saturating_sub(bits.at) { Ok(length) } else { Err(overrun()) }
}

/// Leaves the fields at the start of `fields`. Returns the code, the number of fields and the blob.
#[inline(always)]
fn read_record<'a>(
    stream: &mut Bits<'a>,
    end: usize,
    id: u32,
    [inherited, own]: [&[Abbreviation]; 2],
    fields: &mut Vec<u64>,
) -> Result<(u32, usize, &'a [u8])> {
    // A local copy stays in registers.
    let mut bits = *stream;
    let (code, count, blob) = if id == entry::PLAIN_RECORD {
        let (code, count) = (bits.variable_6(), read_length(&mut bits, end)?);
        for field in room(fields, 0..count) {
            *field = bits.variable_6();
        }
        (code, count, &[][..])
    } else {
        let index = (id - entry::FIRST_ABBREVIATION) as usize;
        let abbreviation = inherited.get(index).or_else(|| own.get(index - inherited.len()));
        let abbreviation = abbreviation.ok_or_else(|| Error::unplaced("a record has an undefined abbreviation"))?;
        read_abbreviated(&mut bits, end, abbreviation, fields)?
    };
    stream.at = bits.at;
    if bits.at <= end { Ok((code as u32, count, blob)) } else { Err(overrun()) }
}

#[inline(always)]
fn read_abbreviated<'a>(
    bits: &mut Bits<'a>,
    end: usize,
    abbreviation: &Abbreviation,
    fields: &mut Vec<u64>,
) -> Result<(u64, usize, &'a [u8])> {
    let (code, count) = (abbreviation.code.read(bits), abbreviation.fields.len());
    for (field, scalar) in room(fields, 0..count).iter_mut().zip(&abbreviation.fields) {
        *field = scalar.read(bits);
    }
    match abbreviation.tail {
        Tail::None => Ok((code, count, &[])),
        Tail::Malformed => Err(malformed_abbreviation()),
        Tail::Array(Scalar::Literal(_)) => Err(Error::unplaced("an array's elements take no room")),
        Tail::Array(element) => {
            let total = count + read_length(bits, end)?;
            for field in room(fields, count..total) {
                *field = element.read(bits);
            }
            Ok((code, total, &[]))
        }
        Tail::Blob => {
            let length = read_length(bits, end)?;
            bits.align();
            let blob = bits.bytes.get(bits.at / 8..bits.at / 8 + length).ok_or_else(overrun)?;
            bits.at += 8 * length;
            bits.align();
            Ok((code, count, blob))
        }
    }
}
