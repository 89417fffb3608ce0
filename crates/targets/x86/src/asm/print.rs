//! Prints instructions in AT&T syntax, and says where its names differ from Intel's.

use bezoar_asm::{Error, Expression, Listing};

use crate::asm::encode::{checked_form, refusal};
use crate::asm::table::form::{Flags, Form};
use crate::asm::{Class, Encoding, Instruction, Memory, Mnemonic, Operand, Register};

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
        Mnemonic::Iretd => "iretl",
        Mnemonic::Sysret => "sysretl",
        Mnemonic::Sysexit => "sysexitl",
        Mnemonic::Retf => "lretl",
        Mnemonic::Retfq => "lretq",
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

/// Whether a `*` marks an operand that holds the place to go to.
pub(crate) fn is_transfer(mnemonic: Mnemonic) -> bool {
    use Mnemonic::*;
    matches!(mnemonic, Jmp | Call | Ljmp | Ljmpw | Ljmpq | Lcall | Lcallw | Lcallq)
}

pub(crate) fn print(instruction: &Instruction, listing: &mut Listing) -> Result<(), Error> {
    let form = checked_form(instruction).ok_or_else(|| refusal(instruction))?;
    print_name(instruction, form, listing);
    let (mnemonic, operands) = (instruction.mnemonic, instruction.operands());
    let mut rounding = instruction.decorations.rounding();
    for position in 0..operands.len() {
        let index = if is_reversed(mnemonic) { operands.len() - 1 - position } else { position };
        listing.push(if position == 0 { "\t" } else { ", " });
        // The rounding mode stands before the first vector register.
        if matches!(operands[index], Operand::Register(register) if register.is_vector())
            && let Some(rounding) = rounding.take()
        {
            print_braced(rounding.name(), listing);
            listing.push(", ");
        }
        if is_transfer(mnemonic) && !matches!(operands[index], Operand::Branch(_)) {
            listing.push("*");
        }
        print_operand(&operands[index], listing);
        if !instruction.decorations.is_empty() {
            print_decorations(instruction, form, index, listing);
        }
    }
    Ok(())
}

fn print_name(instruction: &Instruction, form: &Form, listing: &mut Listing) {
    let (mnemonic, operands) = (instruction.mnemonic, instruction.operands());
    let implied = form.flags.contains(Flags::EXPLICIT).then_some(Encoding::Vex);
    if let Some(encoding) = instruction.decorations.encoding().or(implied) {
        print_braced(encoding.name(), listing);
        listing.push(" ");
    }
    if let Some(prefix) = instruction.prefix {
        listing.push(prefix.name());
        listing.push(" ");
    }
    listing.push(stem(swap_x87_names(mnemonic, operands), !operands.is_empty()));
    if let Some(condition) = mnemonic.condition() {
        listing.push(condition.name());
    }
    let shows_length = || instruction.memory().is_none() || instruction.decorations.broadcast().is_some();
    if !(matches!(form.suffix(), "x" | "y" | "z") && shows_length()) {
        listing.push(form.suffix());
    }
}

/// Prints what follows the operand with this index.
fn print_decorations(instruction: &Instruction, form: &Form, index: usize, listing: &mut Listing) {
    let decorations = instruction.decorations;
    if decorations.broadcast().is_some() && matches!(instruction.operands()[index], Operand::Memory(_)) {
        print_braced(&format!("1to{}", form.broadcast_lanes()), listing);
    }
    if index == 0 && decorations.mask() != 0 {
        print_braced(&format!("%k{}", decorations.mask()), listing);
    }
    if index == 0 && decorations.is_zeroing() {
        print_braced("z", listing);
    }
}

fn print_braced(text: &str, listing: &mut Listing) {
    listing.push("{");
    listing.push(text);
    listing.push("}");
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
