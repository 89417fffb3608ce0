//! The container: nested blocks of records, and the abbreviations that shorten them. It knows nothing of the IR.

use std::ops::Range;

use bezoar_ir::{Error, Position, Result};
use rustc_hash::FxHashMap;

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
    Character,
}

impl Scalar {
    #[inline(always)]
    fn read(self, bits: &mut Bits<'_>) -> u64 {
        match self {
            Self::Literal(value) => value,
            Self::Fixed(width) => bits.fixed(width),
            Self::Variable(width) => bits.variable(width),
            Self::Character => SIX_BIT_CHARACTERS[bits.fixed(6) as usize].into(),
        }
    }
}

/// What ends a record.
enum Tail {
    None,
    Array(Scalar),
    Blob,
}

struct Abbreviation {
    code: Scalar,
    fields: Vec<Scalar>,
    tail: Tail,
}

/// The most fields that an abbreviation may list. Literals take no room, so they could multiply a file's size.
const MAX_ABBREVIATED_FIELDS: u64 = 256;

impl Abbreviation {
    fn read(bits: &mut Bits<'_>) -> Option<Self> {
        const ARRAY: u64 = 3;
        const BLOB: u64 = 5;
        // An encoding that is no scalar is given back as the error.
        let mut left = Some(bits.variable(5)).filter(|&count| count <= MAX_ABBREVIATED_FIELDS)?;
        let mut next = || {
            if bits.fixed(1) == 1 {
                return Ok(Scalar::Literal(bits.variable(8)));
            }
            match bits.fixed(3) {
                encoding @ (1 | 2) => match (encoding, bits.variable(5)) {
                    (_, 0) => Ok(Scalar::Literal(0)),
                    (1, width @ ..=32) => Ok(Scalar::Fixed(width as u32)),
                    (2, width @ 2..=32) => Ok(Scalar::Variable(width as u32)),
                    _ => Err(encoding),
                },
                4 => Ok(Scalar::Character),
                other => Err(other),
            }
        };
        left = left.checked_sub(1)?;
        let mut abbreviation = Self { code: next().ok()?, fields: Vec::new(), tail: Tail::None };
        while left > 0 {
            match (next(), left) {
                (Ok(field), _) => abbreviation.fields.push(field),
                (Err(ARRAY), 2) => return Some(Self { tail: Tail::Array(next().ok()?), ..abbreviation }),
                (Err(BLOB), 1) => abbreviation.tail = Tail::Blob,
                _ => return None,
            }
            left -= 1;
        }
        Some(abbreviation)
    }
}

pub(super) struct Stream<'a> {
    bytes: &'a [u8],
    /// The position of the first byte.
    base: u32,
    /// The abbreviations that all blocks of one id start with.
    inherited: FxHashMap<u32, Vec<Abbreviation>>,
}

pub(super) enum Entry<'a> {
    Record(Record<'a>),
    Block(Span),
}

impl<'a> Stream<'a> {
    pub fn new(bytes: &'a [u8], base: u32) -> Self {
        Self { bytes, base, inherited: FxHashMap::default() }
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

    /// Takes in the abbreviations that an information block defines for other blocks.
    pub fn inherit(&mut self, span: &Span) -> Result<()> {
        debug_assert_eq!(span.id, block::INFO);
        let (mut all, mut starts) = (Vec::new(), Vec::new());
        let note = |record: &Record<'_>, defined: usize| {
            if let (info::SET_BLOCK, &[id]) = (record.code, record.fields) {
                starts.push((id as u32, defined));
            }
        };
        self.walk(span, &mut all, note, |_| Ok(()))?;
        for (id, start) in starts.into_iter().rev() {
            self.inherited.entry(id).or_default().splice(..0, all.drain(start..));
        }
        Ok(())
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
        let inherited = self.inherited.get(&span.id).map_or(&[][..], |inherited| inherited);
        let (mut bits, end) = (Bits { bytes: self.bytes, at: span.bits.start }, span.bits.end);
        let mut fields = Vec::with_capacity(32);
        loop {
            let position = self.position(bits.at);
            let result = match bits.fixed(span.width) as u32 {
                _ if bits.at > end => Err(overrun()),
                entry::END_BLOCK if bits.at.next_multiple_of(32) == end => return Ok(()),
                entry::END_BLOCK => Err(Error::unplaced("a block ends before its stated length")),
                entry::ENTER_BLOCK => skip_block(&mut bits, end).and_then(|inner| visit(Entry::Block(inner))),
                entry::DEFINE_ABBREVIATION => Abbreviation::read(&mut bits)
                    .map(|abbreviation| own.push(abbreviation))
                    .ok_or_else(|| Error::unplaced("an abbreviation is malformed")),
                id => read_record(&mut bits, end, id, [inherited, own], &mut fields).and_then(|(code, blob)| {
                    let record = Record { code, fields: &fields, blob, position };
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

/// Leaves the fields in `fields`, and returns the code and the blob.
#[inline(always)]
fn read_record<'a>(
    stream: &mut Bits<'a>,
    end: usize,
    id: u32,
    [inherited, own]: [&[Abbreviation]; 2],
    fields: &mut Vec<u64>,
) -> Result<(u32, &'a [u8])> {
    // A local copy stays in registers.
    let (mut bits, mut blob) = (*stream, &[][..]);
    let length = |bits: &mut Bits<'_>| {
        let length = bits.variable(6) as usize;
        if length <= end.saturating_sub(bits.at) { Ok(length) } else { Err(overrun()) }
    };
    fields.clear();
    let code;
    if id == entry::PLAIN_RECORD {
        code = bits.variable(6);
        fields.extend((0..length(&mut bits)?).map(|_| bits.variable(6)));
    } else {
        let index = (id - entry::FIRST_ABBREVIATION) as usize;
        let abbreviation = inherited.get(index).or_else(|| own.get(index - inherited.len()));
        let abbreviation = abbreviation.ok_or_else(|| Error::unplaced("a record has an undefined abbreviation"))?;
        code = abbreviation.code.read(&mut bits);
        fields.extend(abbreviation.fields.iter().map(|field| field.read(&mut bits)));
        match abbreviation.tail {
            Tail::None => {}
            Tail::Array(Scalar::Literal(_)) => return Err(Error::unplaced("an array's elements take no room")),
            Tail::Array(element) => fields.extend((0..length(&mut bits)?).map(|_| element.read(&mut bits))),
            Tail::Blob => {
                let length = length(&mut bits)?;
                bits.align();
                blob = bits.bytes.get(bits.at / 8..bits.at / 8 + length).ok_or_else(overrun)?;
                bits.at += 8 * length;
                bits.align();
            }
        }
    }
    stream.at = bits.at;
    if bits.at <= end { Ok((code as u32, blob)) } else { Err(overrun()) }
}
