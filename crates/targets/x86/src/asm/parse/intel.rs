//! Operands in Intel's syntax.

use bezoar_asm::{Cursor, Error, Expression, Parser};

use super::{OperandContext, branch, displaced, immediate, register, segment};
use crate::asm::decorations::{Broadcast, Decorations};
use crate::asm::{Class, Memory, Operand, Register, Size, X86};

pub(super) fn operand(
    parser: &mut Parser<X86>,
    context: OperandContext,
    decorations: &mut Decorations,
) -> Result<Operand, Error> {
    if parser.cursor.eat_word("offset") {
        let value = parser.expression()?;
        return immediate(parser, value);
    }
    let size = parser.cursor.attempt(|cursor| size(cursor, decorations));
    let mut memory =
        Memory { segment: segment(&mut parser.cursor), ..Memory::absolute(size.unwrap_or(Size::Unsized), 0) };
    let mut is_memory = size.is_some() || memory.segment.is_some();
    if !is_memory && let Some(register) = register(&mut parser.cursor) {
        return Ok(register.into());
    }
    if context.is_branch {
        parser.cursor.eat_word("short");
    }
    let mut value = if parser.cursor.peek() == Some(b'[') { Expression::default() } else { symbolic(parser, false)? };
    while parser.cursor.eat("[") {
        is_memory = true;
        memory.segment = segment(&mut parser.cursor).or(memory.segment);
        // A variable that is an operand comes relative to `rip`, which cannot be if an index follows.
        let rip = memory.base.take_if(|base| *base == Register::RIP);
        value = terms(parser, value, &mut memory)?;
        if memory.index.is_none() {
            memory.base = memory.base.or(rip);
        }
        parser.cursor.expect("]")?;
    }
    if context.is_branch && !is_memory {
        Ok(branch(parser, value))
    } else if is_memory || parser.is_address(value) {
        displaced(parser, memory, value, context)
    } else {
        immediate(parser, value)
    }
}

/// `dword ptr`, or `dword bcst` for a broadcast.
fn size(cursor: &mut Cursor, decorations: &mut Decorations) -> Option<Size> {
    let size = match &*cursor.keyword()? {
        "byte" => Size::Byte,
        "word" => Size::Word,
        "dword" => Size::Dword,
        "qword" | "mmword" => Size::Qword,
        "tbyte" | "xword" => Size::Tbyte,
        "xmmword" | "oword" => Size::Xmmword,
        "ymmword" => Size::Ymmword,
        "zmmword" => Size::Zmmword,
        _ => return None,
    };
    if cursor.eat_word("bcst") {
        *decorations = decorations.with_broadcast(Broadcast::Implied);
        return Some(size);
    }
    cursor.eat_word("ptr").then_some(size)
}

/// An expression, or one term of it. Registers have no mark, so those that we lack must not pass for symbols.
fn symbolic(parser: &mut Parser<X86>, is_term: bool) -> Result<Expression, Error> {
    let word = { parser.cursor }.keyword().unwrap_or_default();
    if Register::named(&word).is_some() {
        return Err(Error::new(format!("the register `{word}` cannot stand there")));
    } else if is_unsupported_register(&word) {
        return Err(Error::unsupported(format!("the register `{word}` is not supported")));
    }
    if is_term { parser.product() } else { parser.expression() }
}

fn is_unsupported_register(word: &str) -> bool {
    const FAMILIES: [(&str, u32); 3] = [("dr", 16), ("r", 32), ("bnd", 4)];
    let numbered = word.strip_suffix(['b', 'w', 'd']).unwrap_or(word);
    let is_member = |(stem, count): (&str, u32)| {
        numbered.strip_prefix(stem).and_then(|number| number.parse::<u32>().ok()).is_some_and(|number| number < count)
    };
    matches!(word, "eip" | "eiz" | "riz") || FAMILIES.into_iter().any(is_member)
}

/// Adds the terms between brackets to `value`, and puts their registers in `memory`.
fn terms(parser: &mut Parser<X86>, mut value: Expression, memory: &mut Memory) -> Result<Expression, Error> {
    loop {
        if let Some((register, scale)) = scaled_register(parser)? {
            add_register(memory, register, scale)?;
        } else {
            let term = symbolic(parser, true)?;
            value = parser.sum(value, term)?;
        }
        // A minus sign stays, as part of the next term.
        if !parser.cursor.eat("+") && parser.cursor.peek() != Some(b'-') {
            return Ok(value);
        }
        let mut ahead = parser.cursor;
        if ahead.eat("-") && register(&mut ahead).is_some() {
            return Err(Error::new("an address cannot subtract a register"));
        }
    }
}

/// `register`, `register * scale` or `scale * register`, if that comes next.
fn scaled_register(parser: &mut Parser<X86>) -> Result<Option<(Register, Option<i64>)>, Error> {
    if let Some(register) = register(&mut parser.cursor) {
        let scale = parser.cursor.eat("*").then(|| parser.product()).transpose()?;
        return Ok(Some((register, scale.map(|scale| scale.constant().unwrap_or(0)))));
    }
    let start = parser.cursor;
    if let Ok(scale) = parser.unary()
        && parser.cursor.eat("*")
        && let Some(register) = register(&mut parser.cursor)
    {
        return Ok(Some((register, Some(scale.constant().unwrap_or(0)))));
    }
    parser.cursor = start;
    Ok(None)
}

fn add_register(memory: &mut Memory, register: Register, scale: Option<i64>) -> Result<(), Error> {
    let is_stack_pointer =
        register.number() == Register::RSP.number() && matches!(register.class(), Class::Qword | Class::Dword);
    match (memory.base, memory.index, scale) {
        (_, None, None) if register.is_vector() => memory.index = Some(register),
        (None, _, None) => memory.base = Some(register),
        (base, None, None) if is_stack_pointer => (memory.base, memory.index) = (Some(register), base),
        (_, None, None) => memory.index = Some(register),
        (_, None, Some(scale @ (1 | 2 | 4 | 8))) => (memory.index, memory.scale) = (Some(register), scale as u8),
        _ => return Err(Error::new("an address has at most a base, and an index times 1, 2, 4 or 8")),
    }
    Ok(())
}
