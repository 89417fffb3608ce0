//! The VEX, XOP and EVEX encodings.

use super::writer::{Writer, is_valid_address, segment_prefix};
use crate::asm::table::form::{Flags, Form, Role};
use crate::asm::{Encoding, Instruction, Memory, Operand, Register, Rounding};

/// The operands, sorted into the fields of the encoding. Registers are whole numbers of five bits.
pub(super) struct Parts<'a> {
    reg: u8,
    vvvv: u8,
    /// The register in `r/m`, or the base of the address.
    rm: u8,
    index: u8,
    pub memory: Option<&'a Memory>,
}

impl<'a> Parts<'a> {
    /// Returns nothing for the few combinations that fit the form and still have no encoding.
    pub fn of(instruction: &'a Instruction, form: &Form) -> Option<Self> {
        let mut parts = Self { reg: 0, vvvv: 0, rm: 0, index: 0, memory: None };
        for (operand, role) in instruction.operands().iter().zip(form.roles) {
            match (operand, role) {
                (Operand::Register(register), Role::Reg) => parts.reg = register.number(),
                (Operand::Register(register), Role::Vvvv) => parts.vvvv = register.number(),
                (Operand::Register(register), Role::Rm) => parts.rm = register.number(),
                (Operand::Memory(memory), _) if Self::is_addressable(memory, form) => {
                    parts.rm = memory.base.map_or(0, Register::number);
                    parts.index = memory.index.map_or(0, Register::number);
                    parts.memory = Some(memory);
                }
                (Operand::Memory(_), _) => return None,
                _ => {}
            }
        }
        let faults = form.flags.contains(Flags::DISTINCT) && parts.has_overlap(form);
        (instruction.prefix.is_none() && !faults).then_some(parts)
    }

    fn is_addressable(memory: &Memory, form: &Form) -> bool {
        let needs_sib = form.index_size != 0 || form.flags.contains(Flags::SIB);
        if needs_sib && memory.base == Some(Register::RIP) {
            return false;
        }
        match memory.index {
            Some(index) if form.index_size != 0 => {
                (index.number() < 16 || form.flags.contains(Flags::EVEX))
                    && matches!(memory.scale, 1 | 2 | 4 | 8)
                    && is_valid_address(&Memory { index: None, ..*memory })
            }
            _ => is_valid_address(memory),
        }
    }

    /// Whether the destination is also a source. With VEX, the sources must differ too.
    fn has_overlap(&self, form: &Form) -> bool {
        let first = form.roles.contains(&Role::Vvvv).then_some(self.vvvv);
        let second = match self.memory {
            Some(_) => (form.index_size != 0).then_some(self.index),
            None => Some(self.rm),
        };
        [first, second].contains(&Some(self.reg)) || (form.flags.contains(Flags::VEX) && first == second)
    }

    /// Writes all but the immediates.
    pub fn write(&self, instruction: &Instruction, form: &Form, out: &mut Writer) {
        if let Some(memory) = self.memory {
            memory.segment.inspect(|&segment| out.byte(segment_prefix(segment)));
            out.byte_if(memory.has_32_bit_address(), 0x67);
        }
        let scale = if form.flags.contains(Flags::EVEX) {
            self.write_evex(instruction, form, out);
            if instruction.decorations.broadcast().is_some() { form.broadcast_lane } else { form.displacement_scale }
        } else {
            self.write_vex(instruction, form, out);
            1
        };
        out.byte(form.opcode);
        let modrm = form.modrm | (self.reg & 7) << 3;
        match self.memory {
            Some(memory) => out.address(modrm, memory, scale, form.flags.contains(Flags::SIB)),
            None => out.byte_if(form.flags.contains(Flags::MODRM), modrm | 0xc0 | self.rm & 7),
        }
    }

    /// The bits R, X and B, inverted, at the top of a byte. Without memory, X is the fifth bit of `r/m`.
    fn extensions(&self) -> u8 {
        let x = self.index >> 3 & 1 | self.rm >> 4;
        !((self.reg >> 3 & 1) << 2 | x << 1 | self.rm >> 3 & 1) << 5
    }

    /// The byte with W, `vvvv` and the mandatory prefix.
    fn w_vvvv_pp(&self, form: &Form) -> u8 {
        let prefix = match form.prefix {
            0x66 => 1,
            0xf3 => 2,
            0xf2 => 3,
            _ => 0,
        };
        u8::from(form.flags.contains(Flags::W)) << 7 | (!self.vvvv & 0xf) << 3 | prefix
    }

    fn write_vex(&self, instruction: &Instruction, form: &Form, out: &mut Writer) {
        const FIRST_XOP_MAP: u8 = 8;
        const X_AND_B: u8 = 0x60;
        let (extensions, last) = (self.extensions(), self.w_vvvv_pp(form) | form.length << 2);
        let is_short = form.map == 1 && extensions & X_AND_B == X_AND_B && !form.flags.contains(Flags::W);
        if is_short && instruction.decorations.encoding() != Some(Encoding::Vex3) {
            out.byte(0xc5);
            out.byte(extensions & 0x80 | last);
        } else {
            out.byte(if form.map >= FIRST_XOP_MAP { 0x8f } else { 0xc4 });
            out.byte(extensions | form.map);
            out.byte(last);
        }
    }

    fn write_evex(&self, instruction: &Instruction, form: &Form, out: &mut Writer) {
        let decorations = instruction.decorations;
        let (length, b) = match decorations.rounding() {
            None => (form.length, decorations.broadcast().is_some()),
            Some(Rounding::Current) => (0, true),
            Some(rounding) => (rounding as u8, true),
        };
        // A vector index has its fifth bit where `vvvv` would.
        let high_v = !(self.vvvv | self.index) >> 4 & 1;
        out.byte(0x62);
        out.byte(self.extensions() | !self.reg & 0x10 | form.map);
        out.byte(self.w_vvvv_pp(form) | 4);
        out.byte(
            u8::from(decorations.is_zeroing()) << 7 | length << 5 | u8::from(b) << 4 | high_v << 3 | decorations.mask(),
        );
    }
}
