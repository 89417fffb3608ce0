//! The encoding of `.debug_line`: a header that lists the files, and the instructions that make the rows.

use gimli::constants::*;

use super::buffer::{Buffer, Encoding};
use super::lists::address;
use crate::debug_info::{DebugInfo, Point};

/// A special opcode adds one of `LINE_RANGE` numbers, from `LINE_BASE` on, to the line.
const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// How many operands each standard opcode has. The special ones follow them.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const OPCODE_BASE: u64 = OPERAND_COUNTS.len() as u64 + 1;
/// What `DW_LNS_const_add_pc` adds to the address.
const CONSTANT_ADVANCE: u64 = (255 - OPCODE_BASE) / LINE_RANGE;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct SourcePosition {
    pub file: u64,
    pub line: u64,
    pub column: u64,
}

pub(super) struct LineRow {
    pub point: Point,
    pub position: SourcePosition,
    pub discriminator: u64,
    pub is_statement: bool,
    pub ends_prologue: bool,
}

/// The registers of the state machine that last from one row to the next.
struct Registers {
    offset: u32,
    position: SourcePosition,
    is_statement: bool,
}

impl Registers {
    const INITIAL: Self =
        Self { offset: 0, position: SourcePosition { file: 1, line: 1, column: 0 }, is_statement: true };
}

pub(super) struct LineProgram {
    encoding: Encoding,
    out: Buffer,
    registers: Registers,
}

impl LineProgram {
    pub fn new(encoding: Encoding) -> Self {
        Self { encoding, out: Buffer::new(encoding), registers: Registers::INITIAL }
    }

    pub fn start_sequence(&mut self, info: &DebugInfo) {
        self.registers = Registers::INITIAL;
        self.set_address(info, Point::START);
    }

    #[inline]
    pub fn row(&mut self, info: &DebugInfo, row: &LineRow) {
        let (old, new) = (std::mem::replace(&mut self.registers.position, row.position), row.position);
        if new.file != old.file {
            self.standard(DW_LNS_set_file, new.file);
        }
        if new.column != old.column {
            self.standard(DW_LNS_set_column, new.column);
        }
        if row.discriminator != 0 {
            self.extended(DW_LNE_set_discriminator, bezoar_asm::leb128::unsigned_size(row.discriminator) as u8);
            self.out.unsigned(row.discriminator);
        }
        if row.is_statement != self.registers.is_statement {
            self.registers.is_statement = row.is_statement;
            self.out.byte(DW_LNS_negate_stmt.0);
        }
        if row.ends_prologue {
            self.out.byte(DW_LNS_set_prologue_end.0);
        }
        let bytes = self.distance_to(info, row.point);
        self.advance(bytes, new.line as i64 - old.line as i64);
    }

    pub fn end_sequence(&mut self, info: &DebugInfo) {
        let bytes = self.distance_to(info, info.end);
        if bytes != 0 {
            self.standard(DW_LNS_advance_pc, bytes);
        }
        self.extended(DW_LNE_end_sequence, 0);
    }

    /// How far the address has yet to advance. Where only the assembler knows that, the address is set instead.
    #[inline]
    fn distance_to(&mut self, info: &DebugInfo, point: Point) -> u64 {
        let Some(offset) = info.offset(point) else {
            self.set_address(info, point);
            return 0;
        };
        (offset - std::mem::replace(&mut self.registers.offset, offset)).into()
    }

    /// Ends with a special opcode, which makes the row.
    #[inline]
    fn advance(&mut self, mut bytes: u64, mut lines: i64) {
        if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines) {
            self.out.byte(DW_LNS_advance_line.0);
            self.out.signed(std::mem::take(&mut lines));
        }
        let opcode = |bytes: u64| OPCODE_BASE + (lines - LINE_BASE) as u64 + LINE_RANGE * bytes;
        if opcode(bytes) > 255 {
            if opcode(bytes - CONSTANT_ADVANCE) <= 255 {
                self.out.byte(DW_LNS_const_add_pc.0);
                bytes -= CONSTANT_ADVANCE;
            } else {
                self.standard(DW_LNS_advance_pc, std::mem::take(&mut bytes));
            }
        }
        self.out.byte(opcode(bytes) as u8);
    }

    #[inline]
    fn standard(&mut self, opcode: DwLns, operand: u64) {
        self.out.byte(opcode.0);
        self.out.unsigned(operand);
    }

    fn extended(&mut self, opcode: DwLne, operand_size: u8) {
        self.out.bytes.extend([0, 1 + operand_size, opcode.0]);
    }

    fn set_address(&mut self, info: &DebugInfo, point: Point) {
        self.extended(DW_LNE_set_address, self.encoding.address_size);
        self.out.link(self.encoding.address_size, address(info, point));
    }

    /// Each file has the index of its folder. The first folder and the first file are the unit's own.
    pub fn finish(self, folders: &[&[u8]], files: &[(&[u8], u64)]) -> Buffer {
        let (mut out, Encoding { version, address_size, .. }) = (Buffer::new(self.encoding), self.encoding);
        let length = out.placeholder();
        out.integer(2, version.into());
        if version >= 5 {
            out.bytes.extend([address_size, 0]);
        }
        let header_length = out.placeholder();
        // An instruction may be one byte long, and is one operation.
        out.bytes.extend_from_slice(if version >= 4 { &[1, 1] } else { &[1] });
        out.bytes.extend([
            Registers::INITIAL.is_statement.into(),
            LINE_BASE as u8,
            LINE_RANGE as u8,
            OPCODE_BASE as u8,
        ]);
        out.bytes.extend(OPERAND_COUNTS);
        if version >= 5 {
            write_described_paths(folders, files, &mut out);
        } else {
            write_plain_paths(&folders[1..], &files[1..], &mut out);
        }
        out.patch_length(header_length);
        out.append(&self.out);
        out.patch_length(length);
        out
    }
}

/// From version 5 on, each list starts with the forms of its fields.
fn write_described_paths(folders: &[&[u8]], files: &[(&[u8], u64)], out: &mut Buffer) {
    let path = [DW_LNCT_path.0 as u8, DW_FORM_string.0 as u8];
    out.byte(1);
    out.bytes.extend(path);
    out.unsigned(folders.len() as u64);
    folders.iter().for_each(|folder| out.string(folder));
    out.byte(2);
    out.bytes.extend(path);
    out.bytes.extend([DW_LNCT_directory_index.0 as u8, DW_FORM_udata.0 as u8]);
    out.unsigned(files.len() as u64);
    for &(name, folder) in files {
        out.string(name);
        out.unsigned(folder);
    }
}

/// Before that, each list ends with an empty name. A file's time and size are left unknown.
fn write_plain_paths(folders: &[&[u8]], files: &[(&[u8], u64)], out: &mut Buffer) {
    folders.iter().for_each(|folder| out.string(folder));
    out.byte(0);
    for &(name, folder) in files {
        out.string(name);
        out.unsigned(folder);
        out.bytes.extend([0, 0]);
    }
    out.byte(0);
}
