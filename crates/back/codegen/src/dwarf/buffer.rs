//! The bytes of a debug section in the making, with the fields that the linker fills in.

use bezoar_asm::{Expression, leb128};

/// What decides the layout of a compile unit's sections. They are always in the 32-bit format.
#[derive(Clone, Copy)]
pub(super) struct Encoding {
    pub version: u16,
    pub address_size: u8,
    pub is_big_endian: bool,
}

/// The size of a length, or of an offset into a section.
pub(super) const OFFSET_SIZE: u8 = 4;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum DebugSection {
    Info,
    Abbreviations,
    Lines,
    Ranges,
    Locations,
    AddressRanges,
}

/// What a relocated field holds.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Link {
    Address(Expression),
    /// An offset from the start of this unit's part of a section.
    Offset(DebugSection, u32),
    /// The offset of the unit's string with this index.
    String(u32),
}

#[derive(Clone, Default, PartialEq)]
pub(super) struct Buffer {
    is_big_endian: bool,
    pub bytes: Vec<u8>,
    /// The offset and size of each relocated field, in order.
    pub links: Vec<(u32, u8, Link)>,
}

impl Buffer {
    pub fn new(encoding: Encoding) -> Self {
        Self { is_big_endian: encoding.is_big_endian, ..Self::default() }
    }

    #[inline]
    pub fn offset(&self) -> u32 {
        self.bytes.len() as u32
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.bytes.push(byte);
    }

    /// The low `size` bytes of `value`.
    #[inline]
    pub fn integer(&mut self, size: u8, value: u64) {
        let end = self.bytes.len() + usize::from(size);
        let bytes = if self.is_big_endian { (value << (64 - 8 * size)).to_be_bytes() } else { value.to_le_bytes() };
        self.bytes.extend_from_slice(&bytes);
        self.bytes.truncate(end);
    }

    #[inline]
    pub fn unsigned(&mut self, value: u64) {
        if value < 0x80 { self.byte(value as u8) } else { leb128::write_unsigned(&mut self.bytes, value) }
    }

    pub fn signed(&mut self, value: i64) {
        leb128::write_signed(&mut self.bytes, value);
    }

    /// `text` must hold no zero.
    pub fn string(&mut self, text: &[u8]) {
        self.bytes.extend_from_slice(text);
        self.byte(0);
    }

    #[inline]
    pub fn link(&mut self, size: u8, link: Link) {
        self.links.push((self.offset(), size, link));
        self.integer(size, 0);
    }

    pub fn append(&mut self, other: &Self) {
        let start = self.offset();
        self.links.extend(other.links.iter().map(|&(offset, size, link)| (start + offset, size, link)));
        self.bytes.extend_from_slice(&other.bytes);
    }

    /// Leaves room for a length or an offset that is not known yet, and returns where that is.
    #[inline]
    pub fn placeholder(&mut self) -> u32 {
        self.integer(OFFSET_SIZE, 0);
        self.offset() - u32::from(OFFSET_SIZE)
    }

    #[inline]
    pub fn patch(&mut self, placeholder: u32, value: u32) {
        let bytes = if self.is_big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
        self.bytes[placeholder as usize..][..bytes.len()].copy_from_slice(&bytes);
    }

    /// Makes a placeholder hold the number of bytes that follow it.
    pub fn patch_length(&mut self, placeholder: u32) {
        self.patch(placeholder, self.offset() - placeholder - u32::from(OFFSET_SIZE));
    }
}

/// DWARF ends a string at its first zero.
pub(super) fn until_zero(text: &[u8]) -> &[u8] {
    &text[..memchr::memchr(0, text).unwrap_or(text.len())]
}
