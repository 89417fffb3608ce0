//! Operands in AT&T's syntax.

use bezoar_asm::{Cursor, Error, Expression, Parser};

use super::{OperandContext, branch, displaced, immediate, segment};
use crate::asm::{Memory, Operand, Register, Size, X86};

pub(super) fn operand(parser: &mut Parser<X86>, context: OperandContext) -> Result<Operand, Error> {
    if parser.cursor.eat("$") {
        let value = parser.expression()?;
        return immediate(parser, value);
    }
    let is_direct = context.is_branch && !parser.cursor.eat("*");
    let mut memory = Memory::absolute(Size::Unsized, 0);
    if parser.cursor.peek() == Some(b'%') {
        memory.segment = segment(&mut parser.cursor);
        if memory.segment.is_none() {
            return register(&mut parser.cursor).map(Operand::Register);
        }
    }
    let value = if starts_registers(parser.cursor) { Expression::default() } else { parser.expression()? };
    if parser.cursor.eat("(") {
        registers(parser, &mut memory)?;
    } else if is_direct && memory.segment.is_none() {
        return Ok(branch(parser, value));
    }
    displaced(parser, memory, value, context)
}

fn starts_registers(mut cursor: Cursor) -> bool {
    cursor.eat("(") && matches!(cursor.peek(), Some(b'%' | b','))
}

/// `base, index, scale)`, of which any may be left out.
fn registers(parser: &mut Parser<X86>, memory: &mut Memory) -> Result<(), Error> {
    if parser.cursor.peek() != Some(b',') {
        memory.base = Some(register(&mut parser.cursor)?);
    }
    if parser.cursor.eat(",") {
        memory.index = Some(register(&mut parser.cursor)?);
        if parser.cursor.eat(",") && parser.cursor.peek() != Some(b')') {
            memory.scale = parser.constant()?;
        }
    }
    parser.cursor.expect(")")
}

fn register(cursor: &mut Cursor) -> Result<Register, Error> {
    let register = if cursor.peek() == Some(b'%') { super::register(cursor) } else { None };
    register.ok_or_else(|| cursor.expected("a register"))
}
