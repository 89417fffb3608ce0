//! Writes the fields that all encodings share: addresses and immediates.

use crate::asm::table::form::{Form, Role};
use crate::asm::{Class, Instruction, Memory, Operand, Register};

/// An instruction has at most 15 bytes. The rest lets a whole word be written wherever a field starts.
const ROOM: usize = 32;

pub(super) struct Writer<'a> {
    bytes: &'a mut [u8; ROOM],
    pub size: usize,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a mut [u8; ROOM]) -> Self {
        Self { bytes, size: 0 }
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.byte_if(true, byte);
    }

    /// Costs no branch, which the processor would often mispredict.
    #[inline(always)]
    pub fn byte_if(&mut self, condition: bool, byte: u8) {
        self.bytes[self.size % ROOM] = byte;
        self.size += usize::from(condition);
    }

    #[inline(always)]
    fn integer(&mut self, value: i64, size: u8) {
        self.bytes[self.size % (ROOM / 2)..][..8].copy_from_slice(&value.to_le_bytes());
        self.size += usize::from(size);
    }

    /// Writes ModRM, any SIB byte and any displacement. One of a single byte counts in `scale`, a power of two.
    #[inline(always)]
    pub fn address(&mut self, modrm: u8, memory: &Memory, scale: u8, needs_sib: bool) {
        /// As `r/m`, "a SIB byte follows"; as its index, "none".
        const SIB: u8 = 4;
        /// In mode 0 as `r/m`, "relative to the next instruction"; as a SIB byte's base, "none".
        const NO_BASE: u8 = 5;
        let displacement = if memory.target.is_some() { 0 } else { memory.displacement };
        let units = displacement >> scale.trailing_zeros();
        let is_whole = displacement & (i32::from(scale) - 1) == 0;
        let (mode, base, value, size) = match memory.base {
            None | Some(Register::RIP) => (0, NO_BASE, displacement, 4),
            Some(base) => match (units, memory.target, base.number() & 7) {
                (0, None, base) if is_whole && base != NO_BASE => (0, base, 0, 0),
                (-0x80..0x80, None, base) if is_whole => (0x40, base, units, 1),
                (_, _, base) => (0x80, base, displacement, 4),
            },
        };
        let has_sib = needs_sib || memory.index.is_some() || base == SIB || memory.base.is_none();
        let scaled = |index: Register| (memory.scale.trailing_zeros() as u8) << 3 | index.number() & 7;
        self.byte(modrm | mode | if has_sib { SIB } else { base });
        self.byte_if(has_sib, memory.index.map_or(SIB, scaled) << 3 | base);
        self.integer(value.into(), size);
    }

    /// Returns how many bytes they take.
    #[inline(always)]
    pub fn immediates(&mut self, instruction: &Instruction, form: &Form) -> usize {
        let start = self.size;
        for (index, operand) in instruction.operands().iter().enumerate() {
            match (operand, form.roles[index]) {
                (&Operand::Immediate(value), Role::Trailing) => self.integer(value, form.trailing_sizes[index]),
                (_, Role::Trailing) => self.integer(0, form.trailing_sizes[index]),
                (Operand::Register(register), Role::InImmediate) => self.byte(register.number() << 4),
                _ => {}
            }
        }
        self.size - start
    }
}

/// Whether the address can be encoded. Its index must be a general register.
#[inline(always)]
pub(super) fn is_valid_address(memory: &Memory) -> bool {
    let base_class = memory.base.map(Register::class);
    let is_valid_index = |index: Register| {
        matches!(index.class(), Class::Qword | Class::Dword)
            && base_class.is_none_or(|class| class == index.class())
            && index.number() != Register::RSP.number()
            && matches!(memory.scale, 1 | 2 | 4 | 8)
    };
    matches!(base_class, None | Some(Class::Qword | Class::Dword | Class::Rip))
        && memory.index.is_none_or(is_valid_index)
        && memory.segment.is_none_or(|segment| segment.class() == Class::Segment)
}

pub(crate) fn segment_prefix(segment: Register) -> u8 {
    [0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65][usize::from(segment.number())]
}
