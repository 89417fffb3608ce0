//! Writing the container: nested blocks of records.

use crate::codes::entry;

/// The width of an entry's id in all our blocks, and outside any.
const ID_WIDTH: u32 = 3;
const OUTERMOST_ID_WIDTH: u32 = 2;
pub const FIXED: u64 = 1;
const VARIABLE: u64 = 2;
pub const ARRAY: u64 = 3;
const BLOB: u64 = 5;

/// The contents of one block. Blocks start at a word, so they can be written apart and then joined.
pub struct Stream {
    bytes: Vec<u8>,
    /// The bits that do not yet fill a word, and how many there are.
    pending: (u64, u32),
    id_width: u32,
    abbreviations: u32,
    text_abbreviation: Option<u32>,
}

impl Stream {
    pub fn new() -> Self {
        Self { bytes: Vec::new(), pending: (0, 0), id_width: ID_WIDTH, abbreviations: 0, text_abbreviation: None }
    }

    pub fn outermost() -> Self {
        Self { bytes: crate::codes::MAGIC.to_vec(), id_width: OUTERMOST_ID_WIDTH, ..Self::new() }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.align();
        self.bytes
    }

    /// `width` is at most 32.
    #[inline]
    fn fixed(&mut self, value: u64, width: u32) {
        self.pending = (self.pending.0 | value << self.pending.1, self.pending.1 + width);
        if self.pending.1 >= 32 {
            self.bytes.extend((self.pending.0 as u32).to_le_bytes());
            self.pending = (self.pending.0 >> 32, self.pending.1 - 32);
        }
    }

    #[inline]
    pub fn variable(&mut self, mut value: u64, width: u32) {
        let more = 1 << (width - 1);
        while value >= more {
            self.fixed(value & (more - 1) | more, width);
            value >>= width - 1;
        }
        self.fixed(value, width);
    }

    fn align(&mut self) {
        self.fixed(0, (32 - self.pending.1) % 32);
    }

    pub fn record(&mut self, code: u32, fields: &[u64]) {
        self.fixed(entry::PLAIN_RECORD.into(), self.id_width);
        self.variable(code.into(), 6);
        self.variable(fields.len() as u64, 6);
        fields.iter().for_each(|&field| self.variable(field, 6));
    }

    /// Each of `parts` is an encoding, with its width if it has one.
    pub fn abbreviate(&mut self, parts: &[(u64, Option<u64>)]) -> u32 {
        self.fixed(entry::DEFINE_ABBREVIATION.into(), self.id_width);
        self.variable(parts.len() as u64, 5);
        for &(encoding, width) in parts {
            self.fixed(encoding << 1, 4);
            width.inspect(|&width| self.variable(width, 5));
        }
        self.abbreviations += 1;
        entry::FIRST_ABBREVIATION + self.abbreviations - 1
    }

    /// A record of one field for each byte.
    pub fn text(&mut self, code: u32, text: &[u8]) {
        let id = self
            .text_abbreviation
            .unwrap_or_else(|| self.abbreviate(&[(VARIABLE, Some(6)), (ARRAY, None), (FIXED, Some(8))]));
        self.text_abbreviation = Some(id);
        self.fixed(id.into(), self.id_width);
        self.variable(code.into(), 6);
        self.variable(text.len() as u64, 6);
        text.iter().for_each(|&byte| self.fixed(byte.into(), 8));
    }

    /// A record of one number and then text.
    pub fn numbered_text(&mut self, code: u32, number: u64, text: &[u8]) {
        self.record(code, &[number].into_iter().chain(text.iter().map(|&byte| byte.into())).collect::<Vec<_>>());
    }

    /// A block has at most one.
    pub fn blob(&mut self, code: u32, fields: &[u64], blob: &[u8]) {
        let id = self.abbreviate(&[vec![(VARIABLE, Some(6)); fields.len() + 1], vec![(BLOB, None)]].concat());
        self.fixed(id.into(), self.id_width);
        [code.into()].iter().chain(fields).chain(&[blob.len() as u64]).for_each(|&field| self.variable(field, 6));
        self.align();
        self.bytes.extend(blob);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
    }

    /// An empty block is left out.
    pub fn block(&mut self, id: u32, mut contents: Self) {
        if contents.bytes.is_empty() && contents.pending.1 == 0 {
            return;
        }
        contents.fixed(entry::END_BLOCK.into(), ID_WIDTH);
        let contents = contents.into_bytes();
        self.fixed(entry::ENTER_BLOCK.into(), self.id_width);
        self.variable(id.into(), 8);
        self.variable(ID_WIDTH.into(), 4);
        self.align();
        self.fixed(contents.len() as u64 / 4, 32);
        self.bytes.extend(contents);
    }

    pub fn fill_block(&mut self, id: u32, fill: impl FnOnce(&mut Self)) {
        let mut contents = Self::new();
        fill(&mut contents);
        self.block(id, contents);
    }
}
