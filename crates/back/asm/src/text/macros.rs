//! The parameters and arguments of macros, and their substitution into a body.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::cursor::is_word_byte;
use super::source::{Lines, character_length, string_length};
use super::{Cursor, Parser, Syntax};
use crate::Error;
use crate::error::quoted;
use crate::scope::Parameter;

/// The text that each name stands for.
pub(super) type Bindings<'t> = FxHashMap<&'t [u8], Cow<'t, [u8]>>;

impl<'p, I: Syntax> Parser<'p, '_, I> {
    /// Reads what follows the name after `.macro`.
    pub(super) fn parameters(&mut self) -> Result<Vec<Parameter>, Error> {
        let mut parameters = Vec::new();
        self.cursor.eat(",");
        while !self.cursor.is_at_end() {
            let name = self.cursor.name()?.into_owned();
            let qualifier = if self.cursor.eat(":") { self.cursor.keyword() } else { None };
            let (is_required, takes_rest) = match qualifier.as_deref() {
                None => (false, false),
                Some("req") => (true, false),
                Some("vararg") => (false, true),
                Some(other) => return Err(Error::new(format!("a parameter is `:req` or `:vararg`, not `:{other}`"))),
            };
            let default = if self.cursor.eat("=") { self.argument()? } else { None };
            parameters.push(Parameter { name, default: default.unwrap_or_default().into(), is_required, takes_rest });
            self.cursor.eat(",");
        }
        Ok(parameters)
    }

    /// Reads the arguments of a call.
    pub(super) fn arguments<'t>(&mut self, parameters: &'t [Parameter]) -> Result<Bindings<'t>, Error> {
        let indices: FxHashMap<&[u8], usize> = parameters.iter().map(|parameter| &*parameter.name).zip(0..).collect();
        let mut bindings = Bindings::default();
        let mut next = 0;
        while !self.cursor.is_at_end() {
            let named = self.cursor.attempt(|cursor| {
                let name = cursor.followed_by(Cursor::word, "=")?;
                if cursor.peek() == Some(b'=') {
                    return None; // a comparison
                }
                indices.get(name).copied()
            });
            let index = named.unwrap_or(next);
            let parameter = parameters.get(index).ok_or_else(|| Error::new("the macro has too many arguments"))?;
            let value = if parameter.takes_rest { Some(self.cursor.take_rest().into()) } else { self.argument()? };
            bindings.extend(value.map(|value| (&*parameter.name, value.into_owned().into())));
            next = index + 1;
            self.cursor.eat(",");
        }
        for parameter in parameters {
            if parameter.is_required && !bindings.contains_key(&*parameter.name) {
                return Err(Error::new(format!("the macro needs a value for {}", quoted(&parameter.name))));
            }
            bindings.entry(&parameter.name).or_insert(Cow::Borrowed(&parameter.default));
        }
        Ok(bindings)
    }

    /// Reads the values that follow the name after `.irp`. There is at least one, which may be empty.
    pub(super) fn listed_values(&mut self) -> Result<Vec<Vec<u8>>, Error> {
        let mut values = Vec::new();
        self.cursor.eat(",");
        loop {
            values.push(self.argument()?.unwrap_or_default().into_owned());
            if !self.cursor.eat(",") && self.cursor.is_at_end() {
                return Ok(values);
            }
        }
    }

    /// Reads one argument, unless it is left out. A string stands for its inside.
    fn argument(&mut self) -> Result<Option<Cow<'p, [u8]>>, Error> {
        let is_alternate = self.text_state.has_alternate_macros;
        let first = self.cursor.peek();
        let text = self.cursor.rest;
        Ok(Some(match first {
            None | Some(b',') => return Ok(None),
            Some(b'"') if let Some(length) = string_length(text) => {
                self.cursor.rest = &text[length..];
                text[1..length - 1].into()
            }
            Some(b'%') if is_alternate && { self.cursor }.attempt(I::frame_register).is_none() => {
                self.cursor.eat("%");
                self.constant::<i64>()?.to_string().into_bytes().into()
            }
            Some(b'<') if is_alternate => bracketed(&mut self.cursor)?.into(),
            Some(_) => {
                let argument;
                (argument, self.cursor.rest) = text.split_at(argument_length(text));
                argument.trim_ascii_end().into()
            }
        }))
    }
}

/// An argument ends at a comma, or at a space that is not beside an operator, unless those are in brackets or quotes.
fn argument_length(text: &[u8]) -> usize {
    let is_operator = |byte: &u8| b"+-*/<>|&^=!".contains(byte);
    let (mut length, mut open) = (0, 0);
    while let rest @ [first, ..] = &text[length..] {
        let spaces = rest.len() - rest.trim_ascii_start().len();
        let joins = || is_operator(&text[length - 1]) || rest.get(spaces).is_some_and(is_operator);
        if open <= 0 && (*first == b',' || (spaces > 0 && !joins())) {
            break;
        }
        open += i32::from(b"([".contains(first)) - i32::from(b")]".contains(first));
        length += match first {
            b'"' => string_length(rest).unwrap_or(rest.len()),
            b'\'' => character_length(rest),
            _ => spaces.max(1),
        };
    }
    length
}

/// Reads `<text>`, in which `!` takes the meaning from the next character.
fn bracketed(cursor: &mut Cursor) -> Result<Vec<u8>, Error> {
    let (mut bytes, mut inside, mut open) = (cursor.rest[1..].iter(), Vec::new(), 1);
    while let Some(&byte) = bytes.next() {
        open += i32::from(byte == b'<') - i32::from(byte == b'>');
        if open == 0 {
            cursor.rest = bytes.as_slice();
            return Ok(inside);
        }
        inside.extend(if byte == b'!' { bytes.next().copied() } else { Some(byte) });
    }
    Err(Error::new("`<` has no `>`"))
}

/// The names that the `LOCAL` lines at the start of an alternate macro's body declare, and the rest of the body.
pub(super) fn local_names(body: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let (mut names, mut lines) = (Vec::new(), Lines(body));
    loop {
        let rest = lines.0;
        let Some(mut cursor) = lines.next().map(|rest| Cursor { rest }) else { return (names, rest) };
        if !cursor.is_at_end() && !cursor.eat_word("local") {
            return (names, rest);
        }
        while let Some(name) = cursor.word() {
            names.push(name);
            cursor.eat(",");
        }
    }
}

/// Replaces each `\name` that is bound, and drops the separator `\()`. In alternate macros a name needs no backslash,
/// and an `&` after it is dropped too. Stops once the result has more than `limit` bytes.
pub(super) fn substitute(mut rest: &[u8], bindings: &Bindings, is_alternate: bool, limit: usize) -> Vec<u8> {
    let word_length = |text: &[u8]| text.iter().take_while(|&&byte| is_word_byte(byte)).count();
    let mut out = Vec::with_capacity(rest.len());
    while !rest.is_empty() && out.len() <= limit {
        if let Some(after) = rest.strip_prefix(b"\\()") {
            rest = after;
            continue;
        }
        let (start, end) = match rest {
            [b'\\', b'@' | b'+', ..] => (1, 2),
            [b'\\', name @ ..] => (1, 1 + word_length(name)),
            _ => (0, word_length(rest).max(1)),
        };
        let (piece, after) = rest.split_at(end);
        let is_name = start == 1 || (is_alternate && is_word_byte(piece[0]));
        let value = if is_name { bindings.get(&piece[start..]) } else { None };
        out.extend_from_slice(value.map_or(piece, |value| value));
        rest = if is_alternate && value.is_some() { after.strip_prefix(b"&").unwrap_or(after) } else { after };
    }
    out
}
