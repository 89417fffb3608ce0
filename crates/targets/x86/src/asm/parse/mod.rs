//! Reads instructions in AT&T's and Intel's syntax.
//!
//! Either syntax gives a name and operands in Intel's order. What the name leaves open, such as the size of a memory
//! operand, is settled by trying the table's forms.

mod absolute;
mod att;
mod braces;
mod directives;
mod intel;
mod names;
mod resolve;

use bezoar_asm::{Cursor, Dialect, Error, Expression, Modifier, Parser, Reference, Syntax};

use crate::asm::decorations::Decorations;
use crate::asm::encode::has_own_prefixes;
use crate::asm::operand::MAX_OPERANDS;
use crate::asm::print::{is_reversed, is_transfer};
use crate::asm::{Class, Instruction, Memory, Mnemonic, Operand, Prefix, Register, X86};
use resolve::Written;

impl Syntax for X86 {
    const RELOCATIONS: &[(&str, u32)] = directives::RELOCATIONS;

    fn statement(name: &str, parser: &mut Parser<Self>) -> Result<(), Error> {
        if name.starts_with('.') { directives::directive(name, parser) } else { instruction(name.to_owned(), parser) }
    }

    fn frame_register(cursor: &mut Cursor) -> Option<u16> {
        register(cursor).map(Register::dwarf_number)
    }
}

/// `name` is empty if the statement starts with a brace.
fn instruction(mut name: String, parser: &mut Parser<X86>) -> Result<(), Error> {
    let mut decorations = Decorations::default();
    if name.is_empty() {
        braces::pseudo_prefixes(&mut parser.cursor, &mut decorations)?;
        name = parser.cursor.keyword().ok_or_else(|| parser.cursor.expected("an instruction"))?;
    }
    let mut prefixes = Vec::new();
    while let Some(prefix) = names::prefix(&name) {
        prefixes.push(prefix);
        parser.cursor.eat("/");
        let Some(next) = parser.cursor.keyword() else {
            parser.unit.bytes(&prefixes);
            return Ok(());
        };
        name = next;
    }
    let readings = names::readings(&name, *parser.dialect);
    let Some(first) = readings.first() else {
        return Err(Error::unsupported(format!("the instruction `{name}` is unknown or not supported")));
    };
    let operands = operands(parser, &name, first.mnemonic, &mut decorations)?;
    if first.mnemonic == Mnemonic::Movabs
        && decorations.is_empty()
        && let Some(access) = absolute::Access::of(&operands, first.suffix)
    {
        parser.unit.bytes(&prefixes);
        access.emit(parser.unit);
        return Ok(());
    }
    let written = Written { name: &name, operands: &operands, decorations, dialect: *parser.dialect };
    emit(prefixes, written.resolve(&readings)?, parser)
}

/// Returns them in Intel's order.
fn operands(
    parser: &mut Parser<X86>,
    name: &str,
    mnemonic: Mnemonic,
    decorations: &mut Decorations,
) -> Result<Vec<Operand>, Error> {
    let is_branch = mnemonic.branches() || is_transfer(mnemonic);
    let (mut operands, mut masked) = (Vec::new(), Vec::new());
    parser.each(|parser| {
        // A rounding mode may stand alone.
        if parser.cursor.peek() != Some(b'{') {
            // AT&T's destination comes too late to be of use, but its size is in the name.
            let is_narrow = matches!(operands[..], [Operand::Register(register)] if register.class() == Class::Dword);
            let wraps = name == "leal" || (name == "lea" && is_narrow);
            let context = OperandContext { is_branch, wraps, is_far: mnemonic == Mnemonic::Movabs };
            operands.push(match *parser.dialect {
                Dialect::Intel => intel::operand(parser, context, decorations)?,
                Dialect::Gnu => att::operand(parser, context)?,
            });
        }
        let follows_memory = matches!(operands.last(), Some(Operand::Memory(_)));
        if braces::operand_decorations(&mut parser.cursor, follows_memory, decorations)? {
            masked.push(operands.len());
        }
        Ok(())
    })?;
    let is_reversed = *parser.dialect == Dialect::Gnu && is_reversed(mnemonic);
    let destination = if is_reversed { operands.len() } else { 1 };
    if operands.len() > MAX_OPERANDS {
        return Err(Error::new("there are too many operands"));
    } else if masked.iter().any(|&position| position != destination) {
        return Err(Error::new("only the destination can have a mask"));
    }
    if is_reversed {
        operands.reverse();
    }
    Ok(operands)
}

fn emit(mut prefixes: Vec<u8>, mut instruction: Instruction, parser: &mut Parser<X86>) -> Result<(), Error> {
    // The processor ignores a REX prefix that another prefix follows.
    if let Some(position) = prefixes.iter().position(|prefix| prefix >> 4 == 4)
        && (position + 1 < prefixes.len() || has_own_prefixes(&instruction))
    {
        return Err(Error::unsupported("`rex` is not supported before an instruction that has other prefixes"));
    }
    // GNU as takes the word only where it belongs, so elsewhere, as in `rep nop`, a listing has the byte.
    let is_string = names::string_operands(instruction.mnemonic).is_some() && instruction.operands().is_empty();
    let words: &[Prefix] = if is_string { &[Prefix::Rep, Prefix::Repne] } else { &[Prefix::Lock] };
    instruction.prefix = words.iter().copied().find(|&word| prefixes.pop_if(|last| *last == word as u8).is_some());
    parser.unit.bytes(&prefixes);
    parser.unit.instruction(&instruction);
    Ok(())
}

/// What an operand's meaning depends on.
#[derive(Clone, Copy)]
struct OperandContext {
    /// A bare address is where to go.
    is_branch: bool,
    /// Only 32 bits of the address are used.
    wraps: bool,
    /// The offset may have 64 bits.
    is_far: bool,
}

/// A register, with or without `%`.
fn register(cursor: &mut Cursor) -> Option<Register> {
    cursor.attempt(|cursor| {
        cursor.eat("%");
        let register = Register::named(str::from_utf8(cursor.word()?).ok()?)?;
        if register.class() != Class::X87 || !cursor.eat("(") {
            return Some(register);
        }
        let depth = cursor.digits().filter(|&depth| depth < 8)?;
        cursor.expect(")").ok()?;
        Some(Register::st(depth as u8))
    })
}

/// A segment register and the colon after it.
fn segment(cursor: &mut Cursor) -> Option<Register> {
    cursor.attempt(|cursor| {
        let segment = register(cursor).filter(|register| register.class() == Class::Segment)?;
        cursor.expect(":").ok()?;
        Some(segment)
    })
}

fn narrowed(value: i64) -> Result<i32, Error> {
    value.try_into().map_err(|_| Error::new(format!("the offset {value} does not fit in 32 bits")))
}

fn immediate(parser: &mut Parser<X86>, value: Expression) -> Result<Operand, Error> {
    let Expression { reference, addend, .. } = parser.without_base(value);
    reference.map_or(Ok(addend.into()), |reference| Ok(Operand::Address(reference, narrowed(addend)?)))
}

fn branch(parser: &mut Parser<X86>, value: Expression) -> Operand {
    Operand::Branch(match value {
        Expression { reference: Some(reference), base: None, addend: 0 } => reference,
        _ => Reference::from(parser.unit.equate(value)),
    })
}

/// `memory`, displaced by `value`.
fn displaced(
    parser: &mut Parser<X86>,
    memory: Memory,
    value: Expression,
    context: OperandContext,
) -> Result<Operand, Error> {
    if context.is_far && i32::try_from(value.addend).is_err() {
        return Ok(Memory { target: Some(parser.unit.equate(value).into()), ..memory }.into());
    } else if let Some(Reference { target, modifier: Modifier::TlsCall }) = value.reference {
        // This only marks the instruction for the linker.
        parser.relocate_here(b"R_X86_64_TLSDESC_CALL", target.into())?;
        return Ok(memory.into());
    }
    let Expression { reference: target, mut addend, .. } = parser.without_base(value);
    // Where only 32 bits of the address count, the offset may as well be unsigned.
    if (context.wraps || memory.has_32_bit_address()) && addend >> 32 == 0 {
        addend = (addend as i32).into();
    }
    Ok(Memory { target, displacement: narrowed(addend)?, ..memory }.into())
}

impl Mnemonic {
    fn branches(self) -> bool {
        use crate::asm::table::form::shape::BRANCH;
        self.forms().iter().any(|form| form.accepts[0] == BRANCH)
    }
}
