//! Thumb-2 as the target-independent layer sees it: fields, relocations, padding and call frames.

use bezoar_asm::{
    ADDEND, BranchForm, Cfi, Code, Error, Field, Format, FrameRules, Isa, Listing, Machine, Modifier, Usage,
};

use crate::asm::{Statement, encode, print};

// The fields of instructions that hold addresses.
pub(crate) const LOW_HALF: u8 = 0;
pub(crate) const HIGH_HALF: u8 = 1;
pub(crate) const CALL: u8 = 2;
pub(crate) const JUMP: u8 = 3;
pub(crate) const CONDITIONAL: u8 = 4;
const NARROW_JUMP: u8 = 5;
const NARROW_CONDITIONAL: u8 = 6;
pub(crate) const ON_ZERO: u8 = 7;
const TABLE_ENTRY: u8 = 8;

/// The instruction set, in ELF or in Apple's Mach-O.
pub struct Thumb<const APPLE: bool>;

/// An entry of `tbb` or `tbh`.
pub fn table_entry(size: u8) -> Field {
    Field { size, relative: false, usage: Usage::Bits(TABLE_ENTRY) }
}

/// The narrow and the wide branch for each condition.
pub(crate) static BRANCHES: [[BranchForm; 2]; 15] = {
    static BYTES: [[u8; 6]; 14] = {
        let (mut bytes, mut condition) = ([[0; 6]; 14], 0);
        while condition < 14 {
            bytes[condition as usize] = [0, 0xd0 | condition, condition << 6, 0xf0 | condition >> 2, 0, 0x80];
            condition += 1;
        }
        bytes
    };
    const fn form(bytes: &'static [u8], kind: u8, bits: u8) -> BranchForm {
        let size = bytes.len() as u8;
        BranchForm {
            bytes,
            field: Field { size, relative: true, usage: Usage::BranchBits(kind) },
            bias: size as i8 - 4,
            bits,
        }
    }
    let (mut forms, mut condition) =
        ([const { [form(&[0, 0xe0], NARROW_JUMP, 12), form(&[0, 0xf0, 0, 0x90], JUMP, 25)] }; 15], 0);
    while condition < 14 {
        let (narrow, wide) = BYTES[condition].split_at(2);
        forms[condition] = [form(narrow, NARROW_CONDITIONAL, 9), form(wide, CONDITIONAL, 21)];
        condition += 1;
    }
    forms
};

fn insert(kind: u8, value: i64, bytes: &mut [u8]) -> Option<()> {
    let signed = |bits: u32| matches!(value >> (bits - 1), -1 | 0).then_some(value as u32);
    let halved = |bits: u32| signed(bits).map(|value| value >> 1);
    let bit = |value: u32, index: u32| value >> index & 1;
    let half = |value: u32| [value >> 1 & 0x400 | value >> 12 & 0xf, value << 4 & 0x7000 | value & 0xff];
    let halfwords = match kind & !ADDEND {
        LOW_HALF | HIGH_HALF if kind & ADDEND != 0 => half(signed(16)?),
        LOW_HALF => half(value as u32),
        HIGH_HALF => half((value >> 16) as u32),
        CALL | JUMP => {
            let (steps, sign) = (halved(25)?, u32::from(value < 0));
            [
                sign << 10 | steps >> 11 & 0x3ff,
                (bit(steps, 22) ^ sign ^ 1) << 13 | (bit(steps, 21) ^ sign ^ 1) << 11 | steps & 0x7ff,
            ]
        }
        CONDITIONAL => halved(21).map(|steps| {
            [bit(steps, 19) << 10 | steps >> 11 & 0x3f, bit(steps, 17) << 13 | bit(steps, 18) << 11 | steps & 0x7ff]
        })?,
        NARROW_JUMP => [halved(12)? & 0x7ff, 0],
        NARROW_CONDITIONAL => [halved(9)? & 0xff, 0],
        ON_ZERO => halved(8).filter(|_| value >= 0).map(|steps| [bit(steps, 5) << 9 | (steps & 0x1f) << 3, 0])?,
        _ => [halved(8 * bytes.len() as u32 + 2).filter(|_| value >= 0)?, 0],
    };
    bytes.iter_mut().zip((halfwords[0] | halfwords[1] << 16).to_le_bytes()).for_each(|(byte, bits)| *byte |= bits);
    Some(())
}

/// The `R_ARM_*` numbers.
fn elf_relocation(Field { size, relative, usage }: Field, modifier: Modifier) -> Option<u32> {
    Some(match (usage, size, relative, modifier) {
        (.., Modifier::Dependence) => 0,                             // NONE
        (Usage::Data, 4, false, Modifier::None) => 2,                // ABS32
        (Usage::Data, 4, true, Modifier::None | Modifier::Plt) => 3, // REL32
        (Usage::Data, 2, false, Modifier::None) => 5,                // ABS16
        (Usage::Data, 1, false, Modifier::None) => 8,                // ABS8
        (Usage::BranchBits(CALL), ..) => 10,                         // THM_CALL
        (Usage::BranchBits(JUMP), ..) => 30,                         // THM_JUMP24
        (Usage::Data, 4, _, Modifier::TypeInformation) => 41,        // TARGET2
        (Usage::Data, 4, true, Modifier::Offset31) => 42,            // PREL31
        (Usage::Bits(half @ (LOW_HALF | HIGH_HALF)), .., Modifier::None) => {
            47 + u32::from(half) + 2 * u32::from(relative)
        } // THM_MOV*
        (Usage::BranchBits(CONDITIONAL), ..) => 51,                  // THM_JUMP19
        (Usage::Data, 4, _, Modifier::TlsGd) => 104,                 // TLS_GD32
        (Usage::Data, 4, _, Modifier::DtpOff) => 106,                // TLS_LDO32
        (Usage::Data, 4, _, Modifier::GotTpOff) => 107,              // TLS_IE32
        (Usage::Data, 4, _, Modifier::TpOff) => 108,                 // TLS_LE32
        _ => return None,
    })
}

/// The `ARM_RELOC_*` numbers, with the length above them. That of a half says which half it is.
fn apple_relocation(field: Field, modifier: Modifier) -> Option<u32> {
    match (field.usage, field.size, modifier) {
        (Usage::Data, 4, Modifier::None) => Some(0x20),
        (Usage::BranchBits(CALL | JUMP), _, Modifier::None) => Some(0x26),
        (Usage::Bits(half @ (LOW_HALF | HIGH_HALF)), _, Modifier::None) => Some(0x28 | u32::from(half) << 4),
        _ => None,
    }
}

impl<const APPLE: bool> Isa for Thumb<APPLE> {
    type Instruction = Statement;

    const MACHINE: &'static Machine = &Machine {
        // The flags give the version of the EABI.
        format: if APPLE { Format::MachO } else { Format::Elf { machine: 40, flags: 5 << 24, has_addends: false } },
        pointer_size: 4,
        is_big_endian: false,
        is_thumb: true,
        comment: "@",
        has_algebraic_syntax: false,
        frames: FrameRules {
            is_for_exceptions: false,
            code_alignment: 2,
            data_alignment: -4,
            return_address: 14,
            initial: &[Cfi::DefineCfa(13, 0)],
        },
        fill_with_nops: |bytes| bytes.rchunks_exact_mut(2).for_each(|nop| nop.copy_from_slice(&[0, 0xbf])),
        relocation: if APPLE { apple_relocation } else { elf_relocation },
        insert,
    };

    fn encode(statement: &Statement, code: &mut Code) -> Result<(), Error> {
        encode::encode(statement, code)
    }

    fn print(statement: &Statement, listing: &mut Listing) -> Result<(), Error> {
        print::print(statement, listing)
    }
}
