//! Finds the one instruction that a name and its operands stand for.

use bezoar_asm::{Dialect, Error};

use super::names::{Implied, Reading, string_operands};
use crate::asm::Mnemonic::{self, *};
use crate::asm::decorations::Decorations;
use crate::asm::encode::{checked_form, refusal};
use crate::asm::operand::MAX_OPERANDS;
use crate::asm::print::swap_x87_names;
use crate::asm::{Class, Instruction, Memory, Operand, Register, Size};

/// An instruction as the text has it, but with its operands in Intel's order.
pub(super) struct Written<'a> {
    pub name: &'a str,
    pub operands: &'a [Operand],
    pub decorations: Decorations,
    pub dialect: Dialect,
}

impl Written<'_> {
    pub fn resolve(&self, readings: &[Reading]) -> Result<Instruction, Error> {
        for equals in readings.chunk_by(|left, right| left.suffix == right.suffix) {
            let fits: Vec<_> = equals.iter().flat_map(|reading| self.fitting(reading)).collect();
            match fits[..] {
                [] => {}
                [only] => return Ok(only),
                _ => {
                    let remedy = if self.dialect == Dialect::Intel { "`dword ptr`" } else { "a suffix such as `l`" };
                    return Err(Error::new(format!("the size of `{}` is ambiguous; give it {remedy}", self.name)));
                }
            }
        }
        let refused = self.instruction(readings[0].mnemonic, self.operands);
        Err(Error::new(refusal(&refused).message.replacen(&refused.mnemonic.to_string(), self.name, 1)))
    }

    fn instruction(&self, mnemonic: Mnemonic, operands: &[Operand]) -> Instruction {
        let mut instruction = Instruction::from_slice(mnemonic, operands);
        instruction.decorations = self.decorations;
        instruction
    }

    /// The instructions that `reading` can be with these operands.
    fn fitting(&self, reading: &Reading) -> Vec<Instruction> {
        let mut operands = self.operands.to_vec();
        operands.extend(reading.selector.map(Operand::Immediate));
        add_accumulator(reading, &mut operands);
        let mnemonic = match (self.dialect, without_shorthand(reading.mnemonic, &mut operands)) {
            (Dialect::Gnu, mnemonic) => swap_x87_names(mnemonic, &operands),
            // LLVM takes it to have an offset of 64 bits.
            (Dialect::Intel, Ljmp) => Ljmpq,
            (Dialect::Intel, mnemonic) => mnemonic,
        };
        if operands.len() > MAX_OPERANDS || mixes_address_sizes(mnemonic, &operands) {
            return Vec::new();
        }
        let instruction = self.instruction(mnemonic, &operands);
        let sized = |size| Some(with_size(instruction, size)).filter(|sized| has_suffix(sized, reading.suffix));
        let is_unsized = instruction.memory().is_some_and(|memory| memory.size == Size::Unsized);
        let usual = match mnemonic {
            Bt | Bts | Btr | Btc | Cvtsi2ss | Cvtsi2sd | Vcvtsi2ss | Vcvtsi2sd => Size::Dword,
            Vcvtusi2ss | Vcvtusi2sd | Vcvtsi2sh | Vcvtusi2sh => Size::Dword,
            _ => Size::Unsized,
        };
        match sized(usual) {
            None if is_unsized => Size::SIZED.into_iter().filter_map(sized).collect(),
            found => found.into_iter().collect(),
        }
    }
}

/// The register of these holds an address too, so a 32-bit address in the other operand would cut it short.
fn mixes_address_sizes(mnemonic: Mnemonic, operands: &[Operand]) -> bool {
    matches!(mnemonic, Movdir64b | Enqcmd | Enqcmds)
        && matches!(operands, [_, Operand::Memory(memory)] if memory.has_32_bit_address())
}

/// `inb` and `outb` may name only the port.
fn add_accumulator(reading: &Reading, operands: &mut Vec<Operand>) {
    if matches!(reading.mnemonic, In | Out)
        && operands.len() == 1
        && let Some(size) =
            [Size::Byte, Size::Word, Size::Dword].into_iter().find(|size| size.suffix() == reading.suffix)
    {
        operands.insert(usize::from(reading.mnemonic == Out), Register::RAX.resized(size).into());
    }
}

/// Rewrites the operands that the table has another way, and returns the mnemonic that goes with them.
fn without_shorthand(mnemonic: Mnemonic, operands: &mut Vec<Operand>) -> Mnemonic {
    if matches!(mnemonic, In | Out) || string_operands(mnemonic).is_some() {
        let port = Operand::Memory(Memory::based(Size::Unsized, Register::DX, 0));
        operands.iter_mut().filter(|operand| **operand == port).for_each(|port| *port = Register::DX.into());
    }
    match (mnemonic, &operands[..]) {
        (Int, [Operand::Immediate(3)]) => {
            operands.clear();
            return Int3;
        }
        (Fadd, []) => return Faddp,
        (Fmul, []) => return Fmulp,
        (Fsub, []) => return Fsubp,
        (Fsubr, []) => return Fsubrp,
        (Fdiv, []) => return Fdivp,
        (Fdivr, []) => return Fdivrp,
        (Faddp | Fmulp, &[top, _]) if top == Register::st(0).into() => operands.reverse(),
        // Only 16 bits of the selector count, by whatever name.
        (Lar | Lsl, &[Operand::Register(result), Operand::Register(selector)])
            if matches!(selector.class(), Class::Word | Class::Dword) =>
        {
            operands[1] = selector.resized(result.size()).into();
        }
        (Imul, &[product, Operand::Immediate(_) | Operand::Address(..)]) => operands.insert(0, product),
        (Blendvps | Blendvpd | Pblendvb | Sha256rnds2, &[_, _, mask]) if mask == Register::xmm(0).into() => {
            operands.truncate(2);
        }
        (Tpause | Umwait, [_, rest @ ..]) if are_named(rest, &["edx eax"]) => operands.truncate(1),
        _ if repeats_implied_operands(mnemonic, operands) => operands.clear(),
        _ => {}
    }
    mnemonic
}

/// Whether `operands` only repeat what the instruction implies.
fn repeats_implied_operands(mnemonic: Mnemonic, operands: &[Operand]) -> bool {
    match mnemonic {
        // Both syntaxes write these in the same order.
        Monitor | Monitorx => are_named(operands, &["rax rcx rdx", "rdx rcx rax", "rax ecx edx", "edx ecx rax"]),
        Mwait => are_named(operands, &["rax rcx", "rcx rax", "eax ecx", "ecx eax"]),
        Mwaitx => are_named(operands, &["rax rcx rbx", "rbx rcx rax", "eax ecx ebx", "ebx ecx eax"]),
        Invlpga => are_named(operands, &["rax ecx", "ecx rax"]),
        Clzero | Invlpgb | Pvalidate | Vmrun | Vmload | Vmsave => are_named(operands, &["rax"]),
        Skinit => are_named(operands, &["eax"]),
        Xlatb => matches!(operands, [table] if is_memory_at(table, Size::Byte, Register::RBX, "ds")),
        _ => string_operands(mnemonic).is_some_and(|(implied, size)| are_implied(operands, implied, size)),
    }
}

/// Whether `operands` are the registers in one of `lists`.
fn are_named(operands: &[Operand], lists: &[&str]) -> bool {
    let registers = |list: &str| list.split(' ').filter_map(Register::named).map(Operand::from).collect::<Vec<_>>();
    lists.iter().any(|list| registers(list) == operands)
}

fn is_memory_at(operand: &Operand, size: Size, base: Register, segment: &str) -> bool {
    let Operand::Memory(memory) = *operand else { return false };
    Memory { size, segment: None, ..memory } == Memory::based(size, base, 0)
        && [size, Size::Unsized].contains(&memory.size)
        && memory.segment.is_none_or(|given| given.name() == segment)
}

/// Whether `operands` only repeat what a string instruction implies. The accumulator may be left out.
fn are_implied(operands: &[Operand], implied: [Implied; 2], bytes: u32) -> bool {
    let size = Size::of_bytes(bytes).expect("string instructions move whole words");
    let implied = implied.into_iter().filter(|&role| operands.len() == 2 || role != Implied::Accumulator);
    implied.clone().count() == operands.len()
        && implied.zip(operands).all(|(role, operand)| match role {
            Implied::Source => is_memory_at(operand, size, Register::RSI, "ds"),
            Implied::Destination => is_memory_at(operand, size, Register::RDI, "es"),
            Implied::Accumulator => *operand == Register::RAX.resized(size).into(),
            Implied::Port => *operand == Register::DX.into(),
        })
}

/// Gives `size` to memory that has none, and cuts masks such as `~0x80` down to the size of the operation.
fn with_size(mut instruction: Instruction, size: Size) -> Instruction {
    let mut bytes = 0;
    for operand in instruction.operands_mut() {
        match operand {
            Operand::Memory(memory) => {
                memory.size = if memory.size == Size::Unsized { size } else { memory.size };
                bytes = memory.size.bytes();
            }
            Operand::Register(register) => bytes = bytes.max(register.size().bytes()),
            Operand::Immediate(value) if matches!(bytes, 1..=4) && *value >> (8 * bytes - 1) == -2 => {
                *value += 1 << (8 * bytes);
            }
            _ => {}
        }
    }
    instruction
}

/// Whether the instruction can be encoded, and AT&T syntax allows it this suffix.
fn has_suffix(instruction: &Instruction, suffix: &str) -> bool {
    let Some(form) = checked_form(instruction) else { return false };
    let names_size = |operand: &Operand| match *operand {
        Operand::Register(register) => register.is_general() && register.size().suffix() == suffix,
        Operand::Memory(memory) => memory.size.suffix() == suffix,
        Operand::Branch(_) => suffix == "q",
        _ => false,
    };
    match form.suffix() {
        own if suffix.is_empty() || own == suffix => true,
        "" => instruction.operands().iter().any(names_size),
        "ll" => suffix == "q",
        // The size of an extension's result may be left out.
        own => own.len() == 2 && own.starts_with(suffix),
    }
}
