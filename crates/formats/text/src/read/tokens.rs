//! Words, names, strings and punctuation. There is no stream of tokens: the grammar asks for what it expects.

use std::borrow::Cow;

use bezoar_ir::{Error, Result};
use memchr::{memchr, memchr2, memmem};

use super::parser::Parser;
use super::symbols::Name;

/// Classes of bytes. A name has all that a word has, and `-`, `$` and `.` as well.
const SPACE: u8 = 1;
const COMMENT: u8 = 2;
const WORD: u8 = 4;
const NAME: u8 = 8;

static CLASSES: [u8; 256] = {
    let mut classes = [0; 256];
    let mut byte = 0;
    while byte < classes.len() {
        classes[byte] = match byte as u8 {
            b' ' | b'\t' | b'\n' | b'\r' => SPACE,
            b';' | b'/' => COMMENT,
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' => WORD | NAME,
            b'-' | b'$' | b'.' => NAME,
            _ => 0,
        };
        byte += 1;
    }
    classes
};

#[inline]
fn is(byte: u8, classes: u8) -> bool {
    CLASSES[usize::from(byte)] & classes != 0
}

#[inline]
pub(super) fn is_word_byte(byte: u8) -> bool {
    is(byte, WORD)
}

/// Moving.
impl<'a> Parser<'a> {
    /// Zero past the end.
    #[inline(always)]
    pub fn byte_at(&self, at: usize) -> u8 {
        self.source.get(at).copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.byte_at(self.at)
    }

    pub fn is_at_end(&self) -> bool {
        self.at >= self.source.len()
    }

    /// Moves to the first token at or after `at`.
    #[inline(always)]
    pub fn seek(&mut self, at: usize) {
        self.at = at + usize::from(self.byte_at(at) == b' ');
        if is(self.peek(), SPACE | COMMENT) {
            self.skip_space();
        }
    }

    fn skip_space(&mut self) {
        loop {
            self.at = self.end_of(self.at, SPACE);
            match &self.source[self.at..] {
                rest @ [b';', ..] => self.at += memchr2(b'\n', b'\r', rest).unwrap_or(rest.len()),
                [b'/', b'*', rest @ ..] if let Some(length) = memmem::find(rest, b"*/") => self.at += length + 4,
                _ => return,
            }
        }
    }

    #[inline(always)]
    fn end_of(&self, mut at: usize, classes: u8) -> usize {
        while self.source.get(at).is_some_and(|&byte| is(byte, classes)) {
            at += 1;
        }
        at
    }

    #[inline(always)]
    pub fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek() == byte;
        if found {
            self.seek(self.at + 1);
        }
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected_byte(byte)) }
    }

    #[inline(always)]
    pub fn starts_with(&self, text: &str) -> bool {
        self.source.get(self.at..self.at + text.len()) == Some(text.as_bytes())
    }

    /// Passes `text`, whatever follows it.
    #[inline(always)]
    pub fn eat_text(&mut self, text: &str) -> bool {
        let found = self.starts_with(text);
        if found {
            self.seek(self.at + text.len());
        }
        found
    }

    /// Passes a comma, unless attached metadata follows it.
    #[inline]
    pub fn eat_comma_before_operand(&mut self) -> bool {
        let at = self.at;
        let found = self.eat(b',') && self.peek() != b'!';
        if !found {
            self.at = at;
        }
        found
    }
}

/// Words.
impl<'a> Parser<'a> {
    /// Empty if no word comes next.
    #[inline(always)]
    pub fn peek_word(&self) -> &'a [u8] {
        &self.source[self.at..self.end_of(self.at, WORD)]
    }

    /// Passes what was peeked at.
    #[inline(always)]
    pub fn pass(&mut self, word: &[u8]) {
        self.seek(self.at + word.len());
    }

    #[inline(always)]
    pub fn is_at_word(&self, word: &str) -> bool {
        self.starts_with(word) && !is(self.byte_at(self.at + word.len()), WORD)
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let found = self.is_at_word(word);
        if found {
            self.pass(word.as_bytes());
        }
        found
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_word(word)) }
    }

    /// Passes the next word if `recognise` knows it.
    #[inline(always)]
    pub fn keyword<T>(&mut self, recognise: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let word = self.peek_word();
        let found = recognise(word)?;
        self.pass(word);
        Some(found)
    }

    #[inline]
    pub fn expect_keyword<T>(&mut self, what: &str, recognise: impl FnOnce(&'a [u8]) -> Option<T>) -> Result<T> {
        self.keyword(recognise).ok_or_else(|| self.expected(what))
    }
}

/// Strings and names.
impl<'a> Parser<'a> {
    /// What stands between the quotes, with its escapes.
    #[inline]
    fn raw_string(&mut self) -> Result<&'a [u8]> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let rest = &self.source[self.at + 1..];
        let length = memchr(b'"', rest).ok_or_else(|| self.error(self.at, "this string has no closing quote"))?;
        self.seek(self.at + length + 2);
        Ok(&rest[..length])
    }

    #[inline]
    pub fn string(&mut self) -> Result<Cow<'a, [u8]>> {
        self.raw_string().map(unescape)
    }

    /// The name after a sigil such as `%`.
    #[inline(always)]
    pub fn name(&mut self) -> Result<Name<'a>> {
        self.at += 1;
        if self.peek().is_ascii_digit() { self.unsigned().map(Name::Number) } else { self.text_name() }
    }

    fn text_name(&mut self) -> Result<Name<'a>> {
        let start = self.at;
        let end = self.end_of(start, NAME);
        if end > start {
            self.seek(end);
            return Ok(Name::Text(self.source[start..end].into()));
        }
        if self.peek() != b'"' {
            return Err(self.error(start - 1, format_args!("a name must follow `{}`", self.byte_at(start - 1) as char)));
        }
        let text = self.string()?;
        if memchr(0, &text).is_some() {
            return Err(self.error(start, "a name cannot hold a null byte"));
        }
        Ok(Name::Text(text))
    }

    /// The name that a definition gives after `sigil`; `None` for the empty name.
    pub fn defined_name(&mut self, sigil: u8, what: &str) -> Result<Option<Name<'a>>> {
        if self.peek() != sigil {
            return Err(self.expected(what));
        }
        Ok(Some(self.name()?).filter(|name| !name.is_empty()))
    }

    /// A name with a colon right after it.
    #[inline]
    pub fn label(&mut self) -> Result<Option<Name<'a>>> {
        let start = self.at;
        let end = self.end_of(start, NAME);
        let name = if self.byte_at(end) == b':' && end > start {
            let text = &self.source[start..end];
            if text.iter().all(u8::is_ascii_digit) { Name::Number(self.unsigned()?) } else { Name::Text(text.into()) }
        } else if self.peek() == b'"' {
            let name = self.text_name()?;
            return self.expect(b':').map(|()| Some(name));
        } else {
            return Ok(None);
        };
        self.seek(end + 1);
        Ok(Some(name))
    }

    /// Whether a `!` with a name comes next.
    #[inline]
    pub fn is_at_metadata_name(&self) -> bool {
        let first = self.byte_at(self.at + 1);
        self.peek() == b'!' && (is(first, NAME) && !first.is_ascii_digit() || first == b'\\')
    }

    pub fn metadata_name(&mut self) -> Result<Cow<'a, [u8]>> {
        if !self.is_at_metadata_name() {
            return Err(self.expected("the name of metadata, such as `!dbg`"));
        }
        let start = self.at + 1;
        let plain_end = self.end_of(start, NAME);
        let mut end = plain_end;
        while self.byte_at(end) == b'\\' {
            end = self.end_of(end + 1, NAME);
        }
        self.seek(end);
        Ok(if end == plain_end { self.source[start..end].into() } else { unescape(&self.source[start..end]) })
    }
}

fn unescape(mut raw: &[u8]) -> Cow<'_, [u8]> {
    if memchr(b'\\', raw).is_none() {
        return raw.into();
    }
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    let mut bytes = Vec::with_capacity(raw.len());
    loop {
        let byte;
        (byte, raw) = match raw {
            [b'\\', b'\\', rest @ ..] => (b'\\', rest),
            [b'\\', high, low, rest @ ..] if let (Some(high), Some(low)) = (digit(*high), digit(*low)) => {
                (high << 4 | low, rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return bytes.into(),
        };
        bytes.push(byte);
    }
}

/// Skipping what is read later, or never.
impl Parser<'_> {
    /// Passes a string, a name with its sigil, or any other one byte.
    pub fn skip_token(&mut self) -> Result<()> {
        match self.peek() {
            _ if self.is_at_end() => return Err(self.expected("more")),
            b'"' => drop(self.raw_string()?),
            byte if is(byte, NAME) || b"%@!#^\\".contains(&byte) => self.seek(self.end_of(self.at + 1, NAME)),
            _ => self.seek(self.at + 1),
        }
        Ok(())
    }

    /// Passes an opening brace or parenthesis, and all up to the one that closes it.
    pub fn skip_group(&mut self) -> Result<()> {
        let (start, open) = (self.at, self.peek());
        let close = match open {
            b'{' => b'}',
            b'(' => b')',
            _ => return Err(self.expected_either(b'{', b'(')),
        };
        let mut depth = 0usize;
        loop {
            if self.is_at_end() || self.is_at_word("define") && !is(self.byte_at(self.at + 6), NAME) && !self.is_label()
            {
                return Err(self.expected_byte(close).with_note(self.position(start), "to close this"));
            }
            depth = depth + usize::from(self.peek() == open) - usize::from(self.peek() == close);
            self.skip_token()?;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    fn is_label(&self) -> bool {
        self.byte_at(self.end_of(self.at, NAME)) == b':'
    }
}

/// Errors.
impl Parser<'_> {
    #[cold]
    #[inline(never)]
    pub fn expected(&self, what: &str) -> Error {
        const LONGEST: usize = 40;
        let rest = &self.source[self.at..];
        let length = match rest {
            [] => return self.error(self.at, format_args!("expected {what}, found the end of the file")),
            [b'/', b'*', ..] => return self.error(self.at, "this comment has no closing `*/`"),
            [b'/', b'/', ..] => return self.error(self.at, "unexpected `//`").with_help("a comment starts with `;`"),
            [b'"', ..] => return self.error(self.at, format_args!("expected {what}, found a string")),
            [0x1b, b'[', ..] => {
                return self
                    .error(self.at, "this is a terminal's colour code")
                    .with_help("save the file without colour");
            }
            [byte, ..] if !byte.is_ascii_graphic() => {
                return self.error(self.at, format_args!("expected {what}, found the byte {byte:#04x}"));
            }
            [byte, ..] if is(*byte, NAME) || b"%@!#".contains(byte) => self.end_of(self.at + 1, NAME) - self.at,
            _ => 1,
        };
        self.error(self.at, format_args!("expected {what}, found `{}`", rest[..length.min(LONGEST)].escape_ascii()))
    }

    #[cold]
    #[inline(never)]
    fn expected_byte(&self, byte: u8) -> Error {
        self.expected(&format!("`{}`", char::from(byte)))
    }

    #[cold]
    #[inline(never)]
    fn expected_word(&self, word: &str) -> Error {
        self.expected(&format!("`{word}`"))
    }

    #[cold]
    #[inline(never)]
    pub fn expected_either(&self, first: u8, second: u8) -> Error {
        self.expected(&format!("`{}` or `{}`", char::from(first), char::from(second)))
    }
}
