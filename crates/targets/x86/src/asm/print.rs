//! Prints instructions in AT&T syntax, and says where its names differ from Intel's.

use bezoar_asm::{Error, Expression, Listing};

use crate::asm::encode::{checked_form, refusal};
use crate::asm::{Class, Instruction, Memory, Mnemonic, Operand, Register};

/// The name before any condition and size suffix. `movsd` and `cmpsd` without operands are string instructions.
pub(crate) fn stem(mnemonic: Mnemonic, has_operands: bool) -> &'static str {
    match mnemonic {
        Mnemonic::Movzx => "movz",
        Mnemonic::Movsx | Mnemonic::Movsxd => "movs",
        Mnemonic::Cbw => "cbtw",
        Mnemonic::Cwde => "cwtl",
        Mnemonic::Cdqe => "cltq",
        Mnemonic::Cwd => "cwtd",
        Mnemonic::Cdq => "cltd",
        Mnemonic::Cqo => "cqto",
        Mnemonic::Movsd if !has_operands => "movsl",
        Mnemonic::Cmpsd if !has_operands => "cmpsl",
        Mnemonic::Stosd => "stosl",
        Mnemonic::Lodsd => "lodsl",
        Mnemonic::Scasd => "scasl",
        Mnemonic::Insd => "insl",
        Mnemonic::Outsd => "outsl",
        _ => mnemonic.stem(),
    }
}

/// Translates either way between the two syntaxes' names for x87 subtraction and division. When the result goes to
/// `st(i)`, AT&T assemblers have always called each by its reversed twin's name.
pub(crate) fn swap_x87_names(mnemonic: Mnemonic, operands: &[Operand]) -> Mnemonic {
    use Mnemonic::*;
    let is_below_top = |register: &Register| register.class() == Class::X87 && register.number() != 0;
    let into_stack = matches!(operands, [Operand::Register(register), _] if is_below_top(register));
    match mnemonic {
        Fsubp => Fsubrp,
        Fsubrp => Fsubp,
        Fdivp => Fdivrp,
        Fdivrp => Fdivp,
        Fsub if into_stack => Fsubr,
        Fsubr if into_stack => Fsub,
        Fdiv if into_stack => Fdivr,
        Fdivr if into_stack => Fdiv,
        _ => mnemonic,
    }
}

/// Whether the operands are written in the opposite order to Intel's.
pub(crate) fn is_reversed(mnemonic: Mnemonic) -> bool {
    mnemonic != Mnemonic::Enter
}

pub(crate) fn print(instruction: &Instruction, listing: &mut Listing) -> Result<(), Error> {
    let form = checked_form(instruction).ok_or_else(|| refusal(instruction))?;
    let (mnemonic, operands) = (instruction.mnemonic, instruction.operands());
    if let Some(prefix) = instruction.prefix {
        listing.push(prefix.name());
        listing.push(" ");
    }
    listing.push(stem(swap_x87_names(mnemonic, operands), !operands.is_empty()));
    if let Some(condition) = mnemonic.condition() {
        listing.push(condition.name());
    }
    listing.push(form.suffix());
    for position in 0..operands.len() {
        let operand = &operands[if is_reversed(mnemonic) { operands.len() - 1 - position } else { position }];
        listing.push(if position == 0 { "\t" } else { ", " });
        if matches!(mnemonic, Mnemonic::Jmp | Mnemonic::Call) && !matches!(operand, Operand::Branch(_)) {
            listing.push("*");
        }
        print_operand(operand, listing);
    }
    Ok(())
}

fn print_operand(operand: &Operand, listing: &mut Listing) {
    match *operand {
        Operand::Register(register) => print_register(register, listing),
        Operand::Memory(ref memory) => print_memory(memory, listing),
        Operand::Immediate(value) => {
            listing.push("$");
            listing.number(value);
        }
        Operand::Address(reference, addend) => {
            listing.push("$");
            listing.expression(Expression::from(reference).plus(addend.into()));
        }
        Operand::Branch(reference) => listing.expression(reference.into()),
    }
}

fn print_register(register: Register, listing: &mut Listing) {
    listing.push("%");
    listing.push(register.name());
}

fn print_memory(memory: &Memory, listing: &mut Listing) {
    if let Some(segment) = memory.segment {
        print_register(segment, listing);
        listing.push(":");
    }
    let has_registers = memory.base.is_some() || memory.index.is_some();
    if memory.target.is_some() || memory.displacement != 0 || !has_registers {
        listing.expression(Expression { reference: memory.target, base: None, addend: memory.displacement.into() });
    }
    if has_registers {
        listing.push("(");
        memory.base.inspect(|&base| print_register(base, listing));
        if let Some(index) = memory.index {
            listing.push(",");
            print_register(index, listing);
            listing.push(",");
            listing.number(memory.scale.into());
        }
        listing.push(")");
    }
}
