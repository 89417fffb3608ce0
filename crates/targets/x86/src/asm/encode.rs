//! Turns an instruction into bytes.

use bezoar_asm::{BranchForm, Code, Error, Expression, Field, Modifier, Reference, Usage};

use crate::asm::table::form::{Flags, Form, Role};
use crate::asm::{Class, Instruction, Memory, Operand, Prefix, Register};

/// An instruction has at most 15 bytes. The rest lets a whole word be written wherever a field starts.
const ROOM: usize = 32;

// The bits of a REX prefix.
const REX: u8 = 0x40;
const REX_W: u8 = 8;
const REX_R: u8 = 4;
const REX_X: u8 = 2;
const REX_B: u8 = 1;

/// The short and the long form of each conditional jump, and then of `jmp`.
static JUMPS: [[BranchForm; 2]; 17] = {
    static BYTES: [[u8; 8]; 16] = {
        let (mut bytes, mut condition) = ([[0; 8]; 16], 0);
        while condition < 16 {
            bytes[condition as usize] = [0x70 + condition, 0, 0x0f, 0x80 + condition, 0, 0, 0, 0];
            condition += 1;
        }
        bytes
    };
    const fn form(bytes: &'static [u8], size: u8) -> BranchForm {
        BranchForm { bytes, field: Field { size, relative: true, usage: Usage::Branch }, bias: 0, bits: 8 * size }
    }
    let mut jumps = [const { [form(&[0xeb, 0], 1), form(&[0xe9, 0, 0, 0, 0], 4)] }; 17];
    let mut condition = 0;
    while condition < 16 {
        let (short, long) = BYTES[condition].split_at(2);
        jumps[condition] = [form(short, 1), form(long, 4)];
        condition += 1;
    }
    jumps
};

#[inline]
pub(crate) fn encode(instruction: &Instruction, code: &mut Code) -> Result<(), Error> {
    let Some(form) = Form::of(instruction.mnemonic, instruction.operands()) else { return Err(refusal(instruction)) };
    if let (Role::Jump, &[Operand::Branch(reference)]) = (form.roles[0], instruction.operands()) {
        jump(instruction, reference, code);
        return Ok(());
    }
    let Some(parts) = Parts::of(instruction, form) else { return Err(refusal(instruction)) };
    let mut immediate_size = 0;
    code.append(|bytes| {
        let mut out = Writer { bytes, size: 0 };
        parts.write(instruction, form, &mut out);
        if parts.has_immediate {
            immediate_size = write_immediates(instruction, form, &mut out);
        }
        out.size
    });
    if let Some(memory @ &Memory { target: Some(target), .. }) = parts.memory {
        fix_up_displacement(memory, target, form, parts.rex, immediate_size, code);
    }
    if parts.has_immediate {
        fix_up_immediates(instruction, form, code);
    }
    Ok(())
}

/// The instruction's form, if it can be encoded.
pub(crate) fn checked_form(instruction: &Instruction) -> Option<&'static Form> {
    Form::of(instruction.mnemonic, instruction.operands()).filter(|form| Parts::of(instruction, form).is_some())
}

#[cold]
pub(crate) fn refusal(instruction: &Instruction) -> Error {
    let describe = |operand: &Operand| match operand {
        Operand::Register(register) => register.name().to_owned(),
        Operand::Memory(memory) if memory.size.bytes() == 0 => "memory".to_owned(),
        Operand::Memory(memory) => format!("{} bytes of memory", memory.size.bytes()),
        Operand::Immediate(value) => value.to_string(),
        Operand::Address(..) | Operand::Branch(_) => "an address".to_owned(),
    };
    let operands: Vec<_> = instruction.operands().iter().map(describe).collect();
    let prefix = instruction.prefix.map_or(String::new(), |prefix| format!("{} ", prefix.name()));
    Error::new(format!("`{prefix}{}` cannot take the operands ({})", instruction.mnemonic, operands.join(", ")))
}

fn jump(instruction: &Instruction, reference: Reference, code: &mut Code) {
    let forms = &JUMPS[instruction.mnemonic.condition().map_or(16, |condition| condition as usize)];
    if let Some(prefix) = instruction.prefix {
        code.append(|bytes| {
            *bytes = [prefix as u8];
            1
        });
    }
    if reference.modifier == Modifier::None {
        return code.branch(forms, reference.target);
    }
    let [_, long] = forms;
    code.append::<6>(|bytes| {
        bytes[..long.bytes.len()].copy_from_slice(long.bytes);
        long.bytes.len()
    });
    fix_up_distance(reference, 4, code);
}

struct Writer<'a> {
    bytes: &'a mut [u8; ROOM],
    size: usize,
}

impl Writer<'_> {
    #[inline(always)]
    fn byte(&mut self, byte: u8) {
        self.byte_if(true, byte);
    }

    /// Costs no branch, which the processor would often mispredict.
    #[inline(always)]
    fn byte_if(&mut self, condition: bool, byte: u8) {
        self.bytes[self.size % ROOM] = byte;
        self.size += usize::from(condition);
    }

    #[inline(always)]
    fn integer(&mut self, value: i64, size: u8) {
        self.bytes[self.size % (ROOM / 2)..][..8].copy_from_slice(&value.to_le_bytes());
        self.size += usize::from(size);
    }
}

/// The operands, sorted into the fields of the encoding.
struct Parts<'a> {
    /// Zero if no prefix is needed.
    rex: u8,
    opcode: u8,
    /// Complete unless there is a memory operand.
    modrm: u8,
    vvvv: u8,
    memory: Option<&'a Memory>,
    has_immediate: bool,
}

impl<'a> Parts<'a> {
    /// Returns nothing for the few combinations that fit the form's shapes and still have no encoding.
    #[inline(always)]
    fn of(instruction: &'a Instruction, form: &Form) -> Option<Self> {
        let mut parts = Self {
            rex: if form.flags.contains(Flags::W) { REX | REX_W } else { 0 },
            opcode: form.opcode + instruction.mnemonic.condition().map_or(0, |condition| condition as u8),
            modrm: form.modrm,
            vvvv: 0,
            memory: None,
            has_immediate: false,
        };
        let mut has_high_byte = false;
        for (operand, role) in instruction.operands().iter().zip(form.roles) {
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
        let prefix_fits = match instruction.prefix {
            None => true,
            Some(Prefix::Lock) => may_lock(),
            Some(_) => !form.flags.contains(Flags::VEX),
        };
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
            Role::Vvvv => self.vvvv = number,
            Role::InImmediate => self.has_immediate = true,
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
        let base_class = memory.base.map(Register::class);
        let mut is_valid = matches!(base_class, None | Some(Class::Qword | Class::Dword | Class::Rip));
        self.low_bits(memory.base.map_or(0, Register::number), REX_B);
        if let Some(index) = memory.index {
            self.low_bits(index.number(), REX_X);
            is_valid &= matches!(index.class(), Class::Qword | Class::Dword)
                && base_class.is_none_or(|class| class == index.class())
                && index.number() != Register::RSP.number()
                && matches!(memory.scale, 1 | 2 | 4 | 8);
        }
        (is_valid && memory.segment.is_none_or(|segment| segment.class() == Class::Segment)).then_some(())
    }

    /// Writes all but the immediates, with the prefixes in the order that GNU as gives them.
    #[inline(always)]
    fn write(&self, instruction: &Instruction, form: &Form, out: &mut Writer) {
        let is_unusual = |memory: &Memory| memory.segment.is_some() || is_32_bit(memory);
        if form.flags.contains(Flags::WAIT) || instruction.prefix.is_some() || self.memory.is_some_and(is_unusual) {
            write_rare_prefixes(instruction.prefix, self.memory, form, out);
        } else {
            out.byte_if(form.flags.contains(Flags::WORD), 0x66);
        }
        if form.flags.contains(Flags::VEX) {
            self.write_vex(form, out);
        } else {
            out.byte_if(form.prefix != 0, form.prefix);
            out.byte_if(self.rex != 0, self.rex);
            out.byte_if(form.map != 0, 0x0f);
            out.byte_if(form.map > 1, 0x34 + 2 * form.map);
        }
        out.byte(self.opcode);
        match self.memory {
            Some(memory) => write_address(self.modrm, memory, out),
            None => out.byte_if(form.flags.contains(Flags::MODRM), self.modrm),
        }
    }

    fn write_vex(&self, form: &Form, out: &mut Writer) {
        let prefix = [0, 0x66, 0xf3, 0xf2].iter().position(|&prefix| prefix == form.prefix).unwrap_or(0) as u8;
        let last = (!self.vvvv & 0xf) << 3 | u8::from(form.flags.contains(Flags::L)) << 2 | prefix;
        let extensions = !self.rex << 5;
        if form.map == 1 && self.rex & (REX_W | REX_X | REX_B) == 0 {
            out.byte(0xc5);
            out.byte(extensions & 0x80 | last);
        } else {
            out.byte(0xc4);
            out.byte(extensions | form.map);
            out.byte((self.rex & REX_W) << 4 | last);
        }
    }
}

#[inline(always)]
fn is_32_bit(memory: &Memory) -> bool {
    memory.base.or(memory.index).is_some_and(|register| register.class() == Class::Dword)
}

#[cold]
fn write_rare_prefixes(prefix: Option<Prefix>, memory: Option<&Memory>, form: &Form, out: &mut Writer) {
    out.byte_if(form.flags.contains(Flags::WAIT), 0x9b);
    out.byte_if(prefix == Some(Prefix::Notrack), Prefix::Notrack as u8);
    if let Some(segment) = memory.and_then(|memory| memory.segment) {
        out.byte([0x26, 0x2e, 0x36, 0x3e, 0x64, 0x65][usize::from(segment.number())]);
    }
    out.byte_if(memory.is_some_and(is_32_bit), 0x67);
    out.byte_if(form.flags.contains(Flags::WORD), 0x66);
    if let Some(prefix @ (Prefix::Lock | Prefix::Rep | Prefix::Repne)) = prefix {
        out.byte(prefix as u8);
    }
}

/// Writes ModRM, any SIB byte and any displacement.
#[inline(always)]
fn write_address(modrm: u8, memory: &Memory, out: &mut Writer) {
    /// As `r/m`, "a SIB byte follows"; as its index, "none".
    const SIB: u8 = 4;
    /// In mode 0 as `r/m`, "relative to the next instruction"; as a SIB byte's base, "none".
    const NO_BASE: u8 = 5;
    let displacement = if memory.target.is_some() { 0 } else { memory.displacement };
    let (mode, base, size) = match memory.base {
        None | Some(Register::RIP) => (0, NO_BASE, 4),
        Some(base) => match (displacement, memory.target, base.number() & 7) {
            (0, None, base) if base != NO_BASE => (0, base, 0),
            (-0x80..0x80, None, base) => (0x40, base, 1),
            (_, _, base) => (0x80, base, 4),
        },
    };
    let has_sib = memory.index.is_some() || base == SIB || memory.base.is_none();
    let scaled = |index: Register| (memory.scale.trailing_zeros() as u8) << 3 | index.number() & 7;
    out.byte(modrm | mode | if has_sib { SIB } else { base });
    out.byte_if(has_sib, memory.index.map_or(SIB, scaled) << 3 | base);
    out.integer(displacement.into(), size);
}

/// Returns how many bytes they take.
#[inline(always)]
fn write_immediates(instruction: &Instruction, form: &Form, out: &mut Writer) -> usize {
    let start = out.size;
    for (operand, role) in instruction.operands().iter().zip(form.roles) {
        match (operand, role) {
            (&Operand::Immediate(value), Role::Immediate(size)) => out.integer(value, size),
            (_, Role::Immediate(size) | Role::Distance(size)) => out.integer(0, size),
            (Operand::Register(register), Role::InImmediate) => out.byte(register.number() << 4),
            _ => {}
        }
    }
    out.size - start
}

fn fix_up_displacement(
    memory: &Memory,
    target: Reference,
    form: &Form,
    rex: u8,
    immediate_size: usize,
    code: &mut Code,
) {
    let distance = 4 + immediate_size;
    let relative = memory.base == Some(Register::RIP);
    let usage = match rex {
        _ if is_32_bit(memory) => Usage::Data,
        _ if !form.flags.contains(Flags::RELAXABLE) || !relative || memory.displacement != 0 => Usage::Signed,
        0 => Usage::Relaxable,
        _ => Usage::RelaxableExtended,
    };
    let addend = i64::from(memory.displacement) - if relative { distance as i64 } else { 0 };
    code.fix_up(distance, Field { size: 4, relative, usage }, Expression::from(target).plus(addend));
}

#[inline(always)]
fn fix_up_immediates(instruction: &Instruction, form: &Form, code: &mut Code) {
    let mut distance = 0;
    for (operand, role) in instruction.operands().iter().zip(form.roles).rev() {
        let (Role::Immediate(size) | Role::Distance(size)) = role else { continue };
        distance += usize::from(size);
        match *operand {
            Operand::Branch(reference) => fix_up_distance(reference, size, code),
            Operand::Address(reference, addend) => {
                let usage = if size == 4 && form.suffix() == "q" { Usage::Signed } else { Usage::Data };
                let value = Expression::from(reference).plus(addend.into());
                code.fix_up(distance, Field { size, relative: false, usage }, value);
            }
            _ => {}
        }
    }
}

fn fix_up_distance(reference: Reference, size: u8, code: &mut Code) {
    let field = Field { size, relative: true, usage: Usage::Branch };
    code.fix_up(size.into(), field, Expression::from(reference).plus(-i64::from(size)));
}
