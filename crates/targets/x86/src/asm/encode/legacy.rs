//! The original encoding, with prefixes, REX and escape bytes.

use super::writer::{Writer, is_valid_address, segment_prefix};
use crate::asm::table::form::{Flags, Form, Role};
use crate::asm::{Class, Instruction, Memory, Operand, Prefix, Register};

// The bits of a REX prefix.
const REX: u8 = 0x40;
const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
const REX_B: u8 = 1;

/// The operands, sorted into the fields of the encoding.
pub(super) struct Parts<'a> {
    /// Zero if no prefix is needed.
    pub rex: u8,
    opcode: u8,
    /// Complete unless there is a memory operand.
    modrm: u8,
    pub memory: Option<&'a Memory>,
    pub has_immediate: bool,
}

impl<'a> Parts<'a> {
    /// Returns nothing for the few combinations that fit the form's shapes and still have no encoding.
    #[inline(always)]
    pub fn of(instruction: &'a Instruction, form: &Form) -> Option<Self> {
        let mut parts = Self {
            rex: if form.flags.contains(Flags::W) { REX | REX_W } else { 0 },
            opcode: form.opcode + instruction.mnemonic.condition().map_or(0, |condition| condition as u8),
            modrm: form.modrm,
            memory: None,
            has_immediate: false,
        };
        let mut has_high_byte = false;
        for (operand, &role) in instruction.operands().iter().zip(&form.roles) {
            match operand {
                Operand::Register(register) => {
                    has_high_byte |= register.class() == Class::HighByte;
                    parts.add_register(*register, role);
                }
                Operand::Memory(memory) => parts.add_memory(memory)?,
                _ => parts.has_immediate = true,
            }
        }
        let may_lock = || form.flags.contains(Flags::LOCKABLE) && parts.memory.is_some();
        let prefix_fits = instruction.prefix != Some(Prefix::Lock) || may_lock();
        // A REX prefix turns `ah` into `spl`.
        (prefix_fits && !(has_high_byte && parts.rex != 0)).then_some(parts)
    }

    #[inline(always)]
    fn add_register(&mut self, register: Register, role: Role) {
        let number = register.number() + if register.class() == Class::HighByte { 4 } else { 0 };
        if register.class() == Class::Byte && number >= 4 {
            self.rex |= REX;
        }
        match role {
            Role::Reg => self.modrm |= self.low_bits(number, REX_R) << 3,
            Role::Rm => self.modrm |= 0xc0 | self.low_bits(number, REX_B),
            Role::InOpcode => self.opcode |= self.low_bits(number, REX_B),
            _ => {}
        }
    }

    /// Splits a register's number: its fourth bit goes to the REX prefix.
    #[inline(always)]
    fn low_bits(&mut self, number: u8, rex_bit: u8) -> u8 {
        self.rex |= (number >> 3) * (REX | rex_bit);
        number & 7
    }

    #[inline(always)]
    fn add_memory(&mut self, memory: &'a Memory) -> Option<()> {
        self.memory = Some(memory);
        self.low_bits(memory.base.map_or(0, Register::number) & 0xf, REX_B);
        self.low_bits(memory.index.map_or(0, Register::number) & 0xf, REX_X);
        is_valid_address(memory).then_some(())
    }

    /// Writes all but the immediates, with the prefixes in the order that GNU as gives them.
    #[inline(always)]
    pub fn write(&self, instruction: &Instruction, form: &Form, out: &mut Writer) {
        let is_unusual = |memory: &Memory| memory.segment.is_some() || memory.has_32_bit_address();
        if form.flags.contains(Flags::WAIT) || instruction.prefix.is_some() || self.memory.is_some_and(is_unusual) {
            write_rare_prefixes(instruction.prefix, self.memory, form, out);
        } else {
            out.byte_if(form.flags.contains(Flags::WORD), 0x66);
        }
        out.byte_if(form.prefix != 0, form.prefix);
        out.byte_if(self.rex != 0, self.rex);
        out.byte_if(form.map != 0, 0x0f);
        out.byte_if(form.map > 1, 0x34 + 2 * form.map);
        out.byte(self.opcode);
        match self.memory {
            Some(memory) => out.address(self.modrm, memory, 1, false),
            None => out.byte_if(form.flags.contains(Flags::MODRM), self.modrm),
        }
    }
}

#[cold]
fn write_rare_prefixes(prefix: Option<Prefix>, memory: Option<&Memory>, form: &Form, out: &mut Writer) {
    out.byte_if(form.flags.contains(Flags::WAIT), 0x9b);
    out.byte_if(prefix == Some(Prefix::Notrack), Prefix::Notrack as u8);
    if let Some(segment) = memory.and_then(|memory| memory.segment) {
        out.byte(segment_prefix(segment));
    }
    out.byte_if(memory.is_some_and(Memory::has_32_bit_address), 0x67);
    out.byte_if(form.flags.contains(Flags::WORD), 0x66);
    if let Some(prefix @ (Prefix::Lock | Prefix::Rep | Prefix::Repne)) = prefix {
        out.byte(prefix as u8);
    }
}
