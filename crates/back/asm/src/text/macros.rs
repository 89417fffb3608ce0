//! Runs through the lines of a text, expanding macros, repetitions and conditionals.

use std::sync::Arc;

use super::cursor::is_word_byte;
use super::source::string_length;
use super::{Cursor, Dialect, Parser, Syntax, TextState};
use crate::error::quoted;
use crate::scope::{Macro, Parameter};
use crate::{Error, Unit};

/// How deeply expansions may nest, and how many bytes those of one text may have together.
const MAX_NESTING: usize = 64;
const MAX_EXPANSION: usize = 16 << 20;

/// The unread lines of a text.
struct Lines<'t>(&'t [u8]);

impl<'t> Lines<'t> {
    fn next(&mut self) -> Option<&'t [u8]> {
        let line = self.0.split_inclusive(|&byte| byte == b'\n').next()?;
        self.0 = &self.0[line.len()..];
        Some(line)
    }

    /// The lines up to the `end` that closes the block just begun, in which `openers` begin others.
    fn block(&mut self, openers: &[&str], end: &str) -> Result<&'t [u8], Error> {
        let (text, mut open) = (self.0, 1);
        while let Some(line) = self.next() {
            let keyword = Cursor { rest: line }.keyword().unwrap_or_default();
            open += i32::from(openers.contains(&&*keyword)) - i32::from(keyword == end);
            if open == 0 {
                return Ok(&text[..text.len() - self.0.len() - line.len()]);
            }
        }
        Err(Error::new(format!("`{end}` is missing")))
    }
}

/// The state of an open `.if`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Arm {
    Taken,
    /// A later arm may be taken.
    Seeking,
    Done,
}

pub(super) struct Expander<'u, 'a, I> {
    unit: &'u mut Unit<'a, I>,
    dialect: Dialect,
    text_state: TextState,
    nesting: usize,
    expanded_size: usize,
    /// Set by `.exitm`, until the macro has been left.
    is_leaving: bool,
}

impl<'u, 'a, I: Syntax> Expander<'u, 'a, I> {
    pub fn new(unit: &'u mut Unit<'a, I>, dialect: Dialect) -> Self {
        Self { unit, dialect, text_state: TextState::default(), nesting: 0, expanded_size: 0, is_leaving: false }
    }

    pub fn run(mut self, text: &[u8]) -> Result<TextState, Error> {
        self.lines(text)?;
        Ok(self.text_state)
    }

    fn parser<'p>(&'p mut self, cursor: Cursor<'p>) -> Parser<'p, 'a, I> {
        Parser { cursor, unit: self.unit, dialect: &mut self.dialect, text_state: &mut self.text_state, depth: 0 }
    }

    fn lines(&mut self, text: &[u8]) -> Result<(), Error> {
        let (mut lines, mut arms) = (Lines(text), Vec::new());
        while let (offset, Some(line)) = (text.len() - lines.0.len(), lines.next()) {
            self.line(line, &mut lines, &mut arms).map_err(|error| error.in_statement(line.trim_ascii(), offset))?;
            if self.is_leaving {
                return Ok(());
            }
        }
        if arms.is_empty() { Ok(()) } else { Err(Error::new("`.endif` is missing")) }
    }

    fn line(&mut self, line: &[u8], lines: &mut Lines, arms: &mut Vec<Arm>) -> Result<(), Error> {
        let is_active = arms.last().is_none_or(|&arm| arm == Arm::Taken);
        let mut statement = Cursor { rest: line };
        if is_active {
            let mut parser = self.parser(statement);
            parser.labels();
            statement.rest = &line[line.len() - parser.cursor.rest.len()..];
        }
        let mut cursor = statement;
        let keyword = cursor.keyword().unwrap_or_default();
        let unopened = || Error::new("no `.if` is open");
        match (&*keyword, arms.last_mut()) {
            (".else" | ".elseif", Some(arm @ Arm::Seeking)) => *arm = self.choose(&keyword, cursor)?,
            (".else" | ".elseif", arm) => *arm.ok_or_else(unopened)? = Arm::Done,
            (".endif", _) => drop(arms.pop().ok_or_else(unopened)?),
            _ if keyword.starts_with(".if") => {
                arms.push(if is_active { self.choose(&keyword, cursor)? } else { Arm::Done });
            }
            _ if !is_active || statement.is_at_end() => {}
            (".macro", _) => self.define(cursor, lines.block(&[".macro"], ".endm")?)?,
            (".purgem", _) => drop(self.unit.scope().definitions.macros.remove(&cursor.keyword().unwrap_or_default())),
            (".exitm", _) if self.nesting > 0 => self.is_leaving = true,
            (".rept" | ".irp" | ".irpc", _) => {
                self.repeat(&keyword, cursor, lines.block(&[".rept", ".irp", ".irpc"], ".endr")?)?;
            }
            _ => match self.unit.definition(|known| known.macros.get(&keyword).cloned()) {
                Some(found) => self.call(&found, cursor)?,
                None => self.parser(statement).statement()?,
            },
        }
        Ok(())
    }

    fn choose(&mut self, directive: &str, mut cursor: Cursor) -> Result<Arm, Error> {
        let holds = match directive {
            ".else" => true,
            ".ifb" | ".ifnb" => cursor.is_at_end() == (directive == ".ifb"),
            ".ifc" | ".ifnc" | ".ifeqs" | ".ifnes" => {
                let left = cursor.take_while(|byte| byte != b',').trim_ascii();
                cursor.expect(",")?;
                (left == cursor.rest.trim_ascii()) != directive.starts_with(".ifn")
            }
            ".ifdef" | ".ifndef" | ".ifnotdef" => {
                let symbol = self.parser(cursor).symbol()?;
                self.unit.is_defined(symbol) == (directive == ".ifdef")
            }
            _ => {
                let holds: fn(&i64, &i64) -> bool = match directive {
                    ".if" | ".elseif" | ".ifne" => i64::ne,
                    ".ifeq" => i64::eq,
                    ".iflt" => i64::lt,
                    ".ifle" => i64::le,
                    ".ifgt" => i64::gt,
                    ".ifge" => i64::ge,
                    _ => return Err(super::unsupported("directive", directive.as_bytes())),
                };
                holds(&self.whole_constant(cursor)?, &0)
            }
        };
        Ok(if holds { Arm::Taken } else { Arm::Seeking })
    }

    fn whole_constant<T: TryFrom<i64>>(&mut self, cursor: Cursor) -> Result<T, Error> {
        let mut parser = self.parser(cursor);
        let value = parser.constant()?;
        parser.cursor.expect_end()?;
        Ok(value)
    }

    fn define(&mut self, mut cursor: Cursor, body: &[u8]) -> Result<(), Error> {
        let name = cursor.keyword().ok_or_else(|| cursor.expected("the name of a macro"))?;
        let mut parameters = Vec::new();
        while cursor.eat(",") || !cursor.is_at_end() {
            let name = cursor.name()?.into_owned();
            let (is_required, takes_rest) = (cursor.eat(":req"), cursor.eat(":vararg"));
            let default = if cursor.eat("=") { argument(&mut cursor).to_vec() } else { Vec::new() };
            parameters.push(Parameter { name, default, is_required, takes_rest });
        }
        self.unit.scope().definitions.macros.insert(name, Arc::new(Macro { parameters, body: body.to_vec() }));
        Ok(())
    }

    fn call(&mut self, Macro { parameters, body }: &Macro, mut cursor: Cursor) -> Result<(), Error> {
        let mut bindings: Vec<_> = parameters.iter().map(|parameter| (&*parameter.name, &*parameter.default)).collect();
        let mut next = 0;
        while !cursor.is_at_end() {
            let named = cursor.attempt(|cursor| {
                let name = cursor.followed_by(Cursor::word, "=")?;
                if cursor.peek() == Some(b'=') {
                    return None; // a comparison
                }
                parameters.iter().position(|parameter| parameter.name == name)
            });
            let index = named.unwrap_or(next);
            let parameter = parameters.get(index).ok_or_else(|| Error::new("the macro has too many arguments"))?;
            let value =
                if parameter.takes_rest { cursor.take_while(|byte| byte != b'\n') } else { argument(&mut cursor) };
            if !value.is_empty() {
                bindings[index].1 = value;
            }
            next = index + 1;
            cursor.eat(",");
        }
        if let Some((missing, _)) =
            parameters.iter().zip(&bindings).find(|(p, bound)| p.is_required && bound.1.is_empty())
        {
            return Err(Error::new(format!("the macro needs a value for {}", quoted(&missing.name))));
        }
        // As `\@`, which labels are made from, it must differ from that of any call in another unit.
        self.unit.scope().calls += 1;
        let serial = (u64::from(self.unit.contents.number) << 32 | (self.unit.scope().calls - 1)).to_string();
        bindings.push((b"@", serial.as_bytes()));
        self.expand(&substitute(body, &bindings))?;
        self.is_leaving = false;
        Ok(())
    }

    fn repeat(&mut self, directive: &str, mut cursor: Cursor, body: &[u8]) -> Result<(), Error> {
        if directive == ".rept" {
            return (0..self.whole_constant::<u64>(cursor)?).try_for_each(|_| self.expand(body));
        }
        let name = cursor.name()?;
        let mut values = Vec::new();
        while cursor.eat(",") || !cursor.is_at_end() {
            let value = argument(&mut cursor);
            if directive == ".irpc" { values.extend(value.chunks(1)) } else { values.push(value) }
        }
        values.into_iter().try_for_each(|value| self.expand(&substitute(body, &[(&name, value)])))
    }

    fn expand(&mut self, text: &[u8]) -> Result<(), Error> {
        self.expanded_size += text.len() + 1;
        if self.nesting == MAX_NESTING {
            return Err(Error::unsupported(format!("macros are nested more than {MAX_NESTING} deep")));
        } else if self.expanded_size > MAX_EXPANSION {
            return Err(Error::unsupported(format!("macros expand to more than {MAX_EXPANSION} bytes")));
        } else if !self.is_leaving {
            self.nesting += 1;
            self.lines(text)?;
            self.nesting -= 1;
        }
        Ok(())
    }
}

/// Reads one argument: a string's inside, or up to a comma or a space that is not in brackets or beside an operator.
fn argument<'t>(cursor: &mut Cursor<'t>) -> &'t [u8] {
    let is_string = cursor.peek() == Some(b'"');
    let text = cursor.rest;
    if is_string && let Some(length) = string_length(text) {
        cursor.rest = &text[length..];
        return &text[1..length - 1];
    }
    let is_operator = |byte: &u8| b"+-*/<>|&^".contains(byte);
    let (mut length, mut open) = (0, 0);
    while let Some(byte) = text.get(length) {
        let spaces = text[length..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let joins = || is_operator(&text[length - 1]) || text.get(length + spaces).is_some_and(is_operator);
        if open <= 0 && (*byte == b',' || (spaces > 0 && !joins())) {
            break;
        }
        open += i32::from(b"([".contains(byte)) - i32::from(b")]".contains(byte));
        length += spaces.max(1);
    }
    cursor.rest = &text[length..];
    text[..length].trim_ascii_end()
}

/// Replaces each `\name` that is bound, and drops the separator `\()`. Stops once the result is too large to be used.
fn substitute(body: &[u8], bindings: &[(&[u8], &[u8])]) -> Vec<u8> {
    let mut pieces = body.split(|&byte| byte == b'\\');
    let mut out = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        let length =
            if piece.starts_with(b"@") { 1 } else { piece.iter().take_while(|&&byte| is_word_byte(byte)).count() };
        let (value, rest) = match bindings.iter().find(|binding| binding.0 == &piece[..length]) {
            Some(binding) => (binding.1, &piece[length..]),
            None => piece.strip_prefix(b"()").map_or((&b"\\"[..], piece), |rest| (&[], rest)),
        };
        out.extend([value, rest].into_iter().flatten());
        if out.len() > MAX_EXPANSION {
            break;
        }
    }
    out
}
