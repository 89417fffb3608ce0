//! Turns an instruction into bytes.

mod legacy;
pub(super) mod lookup;
mod vex;
mod writer;

use bezoar_asm::{BranchForm, Code, Error, Expression, Field, Modifier, Reference, Usage};

use crate::asm::table::form::{Flags, Form, Role};
use crate::asm::{Instruction, Memory, Operand, Register};
use writer::Writer;
pub(crate) use writer::segment_prefix;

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
    let Some(form) = Form::of(instruction) else { return Err(refusal(instruction)) };
    if form.flags.intersects(Flags::VEX | Flags::EVEX) {
        return encode_vex(instruction, form, code);
    }
    if let (Role::Jump, &[Operand::Branch(reference)]) = (form.roles[0], instruction.operands()) {
        jump(instruction, reference, code);
        return Ok(());
    }
    let Some(parts) = legacy::Parts::of(instruction, form) else { return Err(refusal(instruction)) };
    let mut immediate_size = 0;
    code.append(|bytes| {
        let mut out = Writer::new(bytes);
        parts.write(instruction, form, &mut out);
        if parts.has_immediate {
            immediate_size = out.immediates(instruction, form);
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

#[inline(never)]
fn encode_vex(instruction: &Instruction, form: &Form, code: &mut Code) -> Result<(), Error> {
    let Some(parts) = vex::Parts::of(instruction, form) else { return Err(refusal(instruction)) };
    let mut immediate_size = 0;
    code.append(|bytes| {
        let mut out = Writer::new(bytes);
        parts.write(instruction, form, &mut out);
        immediate_size = out.immediates(instruction, form);
        out.size
    });
    if let Some(memory @ &Memory { target: Some(target), .. }) = parts.memory {
        fix_up_displacement(memory, target, form, 0, immediate_size, code);
    }
    if immediate_size != 0 {
        fix_up_immediates(instruction, form, code);
    }
    Ok(())
}

/// The instruction's form, if it can be encoded.
pub(crate) fn checked_form(instruction: &Instruction) -> Option<&'static Form> {
    Form::of(instruction).filter(|form| {
        if form.flags.intersects(Flags::VEX | Flags::EVEX) {
            vex::Parts::of(instruction, form).is_some()
        } else {
            legacy::Parts::of(instruction, form).is_some()
        }
    })
}

/// Whether the encoding starts with any prefix. The instruction must be encodable.
pub(crate) fn has_own_prefixes(instruction: &Instruction) -> bool {
    let form = Form::of(instruction).expect("the instruction is encodable");
    form.flags.intersects(Flags::VEX | Flags::EVEX | Flags::WORD | Flags::WAIT)
        || form.prefix != 0
        || instruction.memory().is_some_and(|memory| memory.segment.is_some() || memory.has_32_bit_address())
        || legacy::Parts::of(instruction, form).is_some_and(|parts| parts.rex != 0)
}

impl Instruction {
    pub fn is_encodable(&self) -> bool {
        checked_form(self).is_some()
    }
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
    let (mnemonic, operands) = (instruction.mnemonic, operands.join(", "));
    let decorations = if instruction.decorations.is_empty() { "" } else { " with these decorations" };
    Error::new(format!("`{prefix}{mnemonic}` cannot take the operands ({operands}){decorations}"))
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
        _ if memory.has_32_bit_address() => Usage::Data,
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
    for (operand, &size) in instruction.operands().iter().zip(&form.trailing_sizes).rev() {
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
