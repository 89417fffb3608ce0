//! Reads instructions in the unified syntax, by trying each form that has their mnemonic.

use bezoar_asm::{Cursor, Error, Expression, Parser, Syntax};

use crate::asm::rows::{BARRIERS, ENTRIES, Entry, Kind, SPECIAL_REGISTERS};
use crate::asm::{Condition, Flags, Form, Instruction, Shift, Statement, Thumb, float_immediate};

impl<const APPLE: bool> Syntax for Thumb<APPLE> {
    fn statement(name: &str, parser: &mut Parser<Self>) -> Result<(), Error> {
        match name {
            ".word" => parser.data(4),
            ".align" => parser.alignment(true),
            ".syntax" if parser.cursor.eat_word("unified") => Ok(()),
            ".code" if parser.cursor.eat("16") => Ok(()),
            ".thumb" => Ok(()),
            _ if name.starts_with('.') => Err(Error::unsupported(format!("the directive `{name}` is not supported"))),
            _ => instruction(name, parser).map(|statement| parser.unit.instruction(&statement)),
        }
    }

    fn frame_register(cursor: &mut Cursor) -> Option<u16> {
        register(cursor, Kind::Register).map(|number| number as u16)
    }
}

fn condition(suffix: &str) -> Option<Condition> {
    let suffix =
        [("cs", "hs"), ("cc", "lo"), ("al", "")].iter().find(|alias| alias.0 == suffix).map_or(suffix, |alias| alias.1);
    Condition::SUFFIXES.iter().position(|&known| known == suffix).map(|index| Condition::ALL[index])
}

/// The instruction without its operands, if `name` spells the entry's mnemonic.
fn named(name: &str, entry: &Entry) -> Option<Instruction> {
    let plain = name.strip_suffix(".w").or(name.strip_suffix(".n")).unwrap_or(name);
    let rest = plain.strip_prefix(entry.stem)?.strip_suffix(entry.suffix)?;
    let (flags, condition) = condition(rest)
        .map(|it| (Flags::Keep, it))
        .or_else(|| Some((Flags::Set, condition(rest.strip_prefix('s')?)?)))?;
    Some(Instruction { condition, flags, is_wide: name.ends_with(".w"), ..Instruction::new(entry.form, []) })
}

fn instruction<I: Syntax>(name: &str, parser: &mut Parser<I>) -> Result<Statement, Error> {
    // The parser's state is that of the processor in an IT block: the next condition, above the rest of the mask.
    let state = *parser.state();
    *parser.state() = if state & 7 == 0 { 0 } else { state & 0xe0 | state << 1 & 0x1f };
    if let Some(pattern) =
        name.strip_prefix("it").filter(|it| it.len() < 4 && it.bytes().all(|letter| b"te".contains(&letter)))
    {
        let first = parser
            .cursor
            .keyword()
            .and_then(|word| condition(&word))
            .filter(|&it| it != Condition::Always && state == 0);
        let first = first.ok_or_else(|| Error::new("`it` takes a condition, and cannot be inside another's block"))?;
        let conditions: Vec<_> =
            "t".chars().chain(pattern.chars()).map(|it| if it == 't' { first } else { first.negated() }).collect();
        *parser.state() = Instruction::block(&conditions).operands[0] as u8;
        return Ok(Instruction::block(&conditions).into());
    }
    let mut error = Error::unsupported(format!("the instruction `{name}` is not supported"));
    for (entry, mut instruction) in ENTRIES.iter().filter_map(|entry| Some((entry, named(name, entry)?))) {
        let wanted = if state == 0 { Condition::Always } else { Condition::ALL[usize::from(state >> 4)] };
        if (entry.form == Form::Branch && state != 0) || (entry.form != Form::Branch && instruction.condition != wanted)
        {
            return Err(Error::new("a conditional instruction needs an `it` with its condition, and `b` needs none"));
        }
        // Where the first operand is also the second, it may be left out.
        for repeats in [false, true] {
            let start = parser.cursor;
            match operands(entry, &mut instruction, repeats, parser) {
                Some(statement) if statement.instruction.size().is_some() => return Ok(statement),
                Some(statement) => error = statement.instruction.encoding().err().unwrap_or(error),
                None if error.message.starts_with("the") => {
                    error = Error::new(format!("`{name}` does not take these operands"))
                }
                None => {}
            }
            parser.cursor = start;
        }
    }
    Err(error)
}

fn text(cursor: &mut Cursor, text: &str) -> Option<()> {
    text.chars()
        .filter(|it| *it != ' ')
        .all(|it| cursor.eat(&it.to_string()) || cursor.eat(&it.to_uppercase().to_string()))
        .then_some(())
}

fn operands<I: Syntax>(
    entry: &Entry,
    instruction: &mut Instruction,
    repeats: bool,
    parser: &mut Parser<I>,
) -> Option<Statement> {
    let mut target = None;
    for (index, &(before, kind)) in entry.operands.iter().enumerate() {
        instruction.operands[index] = if repeats && index == 1 {
            (before == ", " && kind == entry.operands[0].1 && entry.operands.get(2)?.0 == ", " && entry.stem.len() == 3)
                .then_some(instruction.operands[0])?
        } else {
            text(&mut parser.cursor, before)?;
            operand(kind, parser, &mut target)?
        };
    }
    text(&mut parser.cursor, entry.end)?;
    parser.cursor.is_at_end().then_some(Statement { instruction: *instruction, target })
}

fn register(cursor: &mut Cursor, kind: Kind) -> Option<i32> {
    const ALIASES: [&str; 7] = ["sb", "sl", "fp", "ip", "sp", "lr", "pc"];
    cursor.attempt(|cursor| {
        let word = cursor.keyword()?;
        let alias = (9..).zip(ALIASES).find(|alias| alias.1 == word && kind == Kind::Register).map(|alias| alias.0);
        alias.or_else(|| {
            word.strip_prefix(char::from(kind as u8))?
                .parse()
                .ok()
                .filter(|&number| number < if kind == Kind::Single { 32 } else { 16 })
        })
    })
}

/// A bit for each register between braces.
fn list(cursor: &mut Cursor, kind: Kind) -> Option<i32> {
    let mut mask = cursor.eat("{").then_some(0)?;
    while mask == 0 || cursor.eat(",") {
        let first = register(cursor, kind)?;
        let last = if cursor.eat("-") { register(cursor, kind).filter(|&last| last >= first)? } else { first };
        mask |= (2 << last) - (1 << first);
    }
    cursor.eat("}").then_some(mask)
}

fn immediate<I: Syntax>(parser: &mut Parser<I>) -> Option<i32> {
    parser.cursor.eat("#");
    parser
        .constant::<i64>()
        .ok()
        .filter(|number| (i32::MIN.into()..=u32::MAX.into()).contains(number))
        .map(|number| number as i32)
}

fn operand<I: Syntax>(kind: Kind, parser: &mut Parser<I>, target: &mut Option<Expression>) -> Option<i32> {
    let cursor = &mut parser.cursor;
    let mut among = |names: &[(&str, i32)]| {
        { *cursor }
            .keyword()
            .and_then(|word| names.iter().find(|it| it.0 == word))
            .filter(|it| cursor.eat_word(it.0))
            .map(|it| it.1)
    };
    match kind {
        Kind::Barrier => among(&BARRIERS).or(Some(BARRIERS[0].1)),
        Kind::Special => among(&SPECIAL_REGISTERS),
        Kind::Register | Kind::Single | Kind::Double => register(cursor, kind),
        Kind::Number => cursor.digits()?.try_into().ok(),
        Kind::List => list(cursor, Kind::Register),
        Kind::Doubles => list(cursor, Kind::Double)
            .filter(|mask| (mask >> mask.trailing_zeros()) + 1 == 1 << mask.count_ones())
            .map(|mask| (mask.trailing_zeros() << 8 | (2 * mask.count_ones())) as i32),
        Kind::Float => {
            cursor.eat("#");
            float_immediate(str::from_utf8(cursor.take_while(|byte| byte.is_ascii_graphic())).ok()?.parse().ok()?)
        }
        Kind::Shift | Kind::Scale | Kind::Offset if !cursor.eat(",") => Some(0),
        Kind::Shift | Kind::Scale => {
            let shift = Shift::NAMES
                .iter()
                .position(|name| cursor.eat_word(name))
                .filter(|&shift| shift == 0 || kind == Kind::Shift)?;
            let amount = immediate(parser).filter(|&amount| (1..32).contains(&amount) || (amount, shift) == (0, 0))?;
            Some(if kind == Kind::Scale { amount } else { amount << 2 | shift as i32 })
        }
        Kind::Half if ["#:lower16:", "#:upper16:", ":lower16:", ":upper16:"].iter().any(|mark| cursor.eat(mark)) => {
            target.replace(parser.expression().ok()?).is_none().then_some(0)
        }
        Kind::Target => {
            target.replace(parser.expression().ok().filter(|it| it.reference.is_some())?).is_none().then_some(0)
        }
        Kind::Immediate | Kind::Half | Kind::Offset => immediate(parser),
        Kind::Conditions => None,
    }
}
