//! Lists of address ranges: those of scopes, those of variables with their locations, and `.debug_aranges`.

use bezoar_asm::Expression;
use gimli::constants::*;

use super::buffer::{Buffer, DebugSection, Encoding, Link, OFFSET_SIZE};
use super::tree::Value;
use crate::debug_info::{DebugInfo, Point};

/// How each kind of item starts in version 5.
struct Codes {
    base_address: u8,
    offset_pair: u8,
    start_end: u8,
    start_length: u8,
}

const RANGE_CODES: Codes = Codes {
    base_address: DW_RLE_base_address.0,
    offset_pair: DW_RLE_offset_pair.0,
    start_end: DW_RLE_start_end.0,
    start_length: DW_RLE_start_length.0,
};

const LOCATION_CODES: Codes = Codes {
    base_address: DW_LLE_base_address.0,
    offset_pair: DW_LLE_offset_pair.0,
    start_end: DW_LLE_start_end.0,
    start_length: DW_LLE_start_length.0,
};

pub(super) fn address(info: &DebugInfo, point: Point) -> Link {
    let (symbol, offset) = info.address(point);
    Link::Address(Expression::from(symbol).plus(offset.into()))
}

/// A unit's range lists, or its location lists.
pub(super) struct Lists {
    encoding: Encoding,
    section: DebugSection,
    codes: Codes,
    out: Buffer,
}

impl Lists {
    pub fn new(encoding: Encoding, section: DebugSection) -> Self {
        let codes = if section == DebugSection::Ranges { RANGE_CODES } else { LOCATION_CODES };
        Self { encoding, section, codes, out: Buffer::new(encoding) }
    }

    /// Adds a list of whole functions, none of them empty.
    pub fn functions(&mut self, infos: &[&DebugInfo]) -> Value {
        let list = self.start();
        for info in infos {
            match info.offset(info.end) {
                Some(length) if self.is_coded() => {
                    self.code(self.codes.start_length);
                    self.out.link(self.encoding.address_size, address(info, Point::START));
                    self.out.unsigned(length.into());
                }
                _ => self.absolute(info, Point::START, info.end),
            }
        }
        self.end();
        list
    }

    pub fn ranges(&mut self, info: &DebugInfo, ranges: &[(Point, Point)]) -> Value {
        let list = self.start_in(info);
        ranges.iter().for_each(|&(start, end)| self.range(info, start, end));
        self.end();
        list
    }

    pub fn locations<'a>(
        &mut self,
        info: &DebugInfo,
        items: impl Iterator<Item = (Point, Point, &'a Buffer)>,
    ) -> Value {
        let list = self.start_in(info);
        for (start, end, expression) in items {
            if self.is_coded() {
                self.range(info, start, end);
                self.out.unsigned(expression.offset().into());
                self.out.append(expression);
            } else if let Ok(length) = u16::try_from(expression.offset()) {
                self.range(info, start, end);
                self.out.integer(2, length.into());
                self.out.append(expression);
            }
        }
        self.end();
        list
    }

    pub fn finish(mut self) -> Buffer {
        if self.is_coded() && self.out.offset() > 0 {
            self.out.patch_length(0);
        }
        self.out
    }

    /// Whether the section has a header, and each item starts with its kind.
    fn is_coded(&self) -> bool {
        self.encoding.version >= 5
    }

    fn code(&mut self, code: u8) {
        if self.is_coded() {
            self.out.byte(code);
        }
    }

    fn start(&mut self) -> Value {
        if self.is_coded() && self.out.offset() == 0 {
            // There are no segment selectors, and no table of offsets.
            self.out.placeholder();
            self.out.integer(2, self.encoding.version.into());
            self.out.bytes.extend([self.encoding.address_size, 0, 0, 0, 0, 0]);
        }
        Value::Offset(self.section, self.out.offset())
    }

    /// Starts a list whose ranges count from the function's start, if their offsets are known.
    fn start_in(&mut self, info: &DebugInfo) -> Value {
        let (list, size) = (self.start(), self.encoding.address_size);
        if info.offset(Point::START).is_some() {
            if self.is_coded() {
                self.out.byte(self.codes.base_address);
            } else {
                self.out.integer(size, u64::MAX);
            }
            self.out.link(size, address(info, Point::START));
        }
        list
    }

    fn range(&mut self, info: &DebugInfo, start: Point, end: Point) {
        let Some((start, end)) = info.offset(start).zip(info.offset(end)) else {
            return self.absolute(info, start, end);
        };
        self.code(self.codes.offset_pair);
        for offset in [start, end].map(u64::from) {
            if self.is_coded() {
                self.out.unsigned(offset)
            } else {
                self.out.integer(self.encoding.address_size, offset)
            }
        }
    }

    fn absolute(&mut self, info: &DebugInfo, start: Point, end: Point) {
        self.code(self.codes.start_end);
        self.out.link(self.encoding.address_size, address(info, start));
        self.out.link(self.encoding.address_size, address(info, end));
    }

    fn end(&mut self) {
        let zeros = if self.is_coded() { 1 } else { 2 * usize::from(self.encoding.address_size) };
        self.out.bytes.resize(self.out.bytes.len() + zeros, 0);
    }
}

/// The unit's part of `.debug_aranges`, which leads from an address to its unit.
pub(super) fn address_ranges(encoding: Encoding, infos: &[&DebugInfo]) -> Buffer {
    const VERSION: u64 = 2;
    let (mut out, size) = (Buffer::new(encoding), encoding.address_size);
    let length = out.placeholder();
    out.integer(2, VERSION);
    out.link(OFFSET_SIZE, Link::Offset(DebugSection::Info, 0));
    out.bytes.extend([size, 0]);
    out.bytes.resize(out.bytes.len().next_multiple_of(2 * usize::from(size)), 0);
    for info in infos {
        out.link(size, address(info, Point::START));
        let [start, end] = [Point::START, info.end].map(|point| info.address(point).0);
        match info.offset(info.end) {
            Some(length) => out.integer(size, length.into()),
            None => out.link(size, Link::Address(Expression::from(end).minus(start))),
        }
    }
    out.bytes.resize(out.bytes.len() + 2 * usize::from(size), 0);
    out.patch_length(length);
    out
}
