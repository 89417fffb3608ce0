//! The words, numbers and strings of a statement.

use std::borrow::Cow;

use crate::Error;
use crate::error::quoted;

/// The unread part of a statement. Every method first skips white space.
#[derive(Clone, Copy)]
pub struct Cursor<'t> {
    pub(super) rest: &'t [u8],
}

pub(super) fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

impl<'t> Cursor<'t> {
    pub fn peek(&mut self) -> Option<u8> {
        self.rest = self.rest.trim_ascii_start();
        self.rest.first().copied()
    }

    pub fn is_at_end(&mut self) -> bool {
        self.peek().is_none()
    }

    /// Runs `read`, and stays put if that finds nothing.
    pub fn attempt<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        read(&mut trial).inspect(|_| *self = trial)
    }

    /// Runs `read` and passes `mark`, or stays put unless both come next.
    pub(super) fn followed_by<T>(&mut self, read: impl FnOnce(&mut Self) -> Option<T>, mark: &str) -> Option<T> {
        self.attempt(|cursor| {
            let found = read(cursor)?;
            cursor.rest = cursor.rest.trim_ascii_start().strip_prefix(mark.as_bytes())?;
            Some(found)
        })
    }

    /// Passes `mark` if it comes next.
    pub fn eat(&mut self, mark: &str) -> bool {
        self.peek();
        self.rest.strip_prefix(mark.as_bytes()).inspect(|&rest| self.rest = rest).is_some()
    }

    /// Passes `word`, in either case, if it comes next and is whole.
    pub fn eat_word(&mut self, word: &str) -> bool {
        self.attempt(|cursor| cursor.word().filter(|found| found.eq_ignore_ascii_case(word.as_bytes()))).is_some()
    }

    pub fn expect(&mut self, mark: &str) -> Result<(), Error> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected(&format!("`{mark}`"))) }
    }

    pub(super) fn expect_end(&mut self) -> Result<(), Error> {
        if self.is_at_end() { Ok(()) } else { Err(self.expected("the end of the statement")) }
    }

    /// The error for when `what` does not come next.
    pub fn expected(&self, what: &str) -> Error {
        const SHOWN: usize = 20;
        match self.rest.trim_ascii() {
            [] => Error::new(format!("expected {what} at the end")),
            rest => Error::new(format!("expected {what} before {}", quoted(&rest[..rest.len().min(SHOWN)]))),
        }
    }

    pub fn take_while(&mut self, belongs: impl Fn(u8) -> bool) -> &'t [u8] {
        self.peek();
        let taken;
        (taken, self.rest) = self.rest.split_at(self.rest.iter().take_while(|&&byte| belongs(byte)).count());
        taken
    }

    /// All that is left, without the white space around it.
    pub fn take_rest(&mut self) -> &'t [u8] {
        std::mem::take(&mut self.rest).trim_ascii()
    }

    /// A name without quotes.
    pub fn word(&mut self) -> Option<&'t [u8]> {
        self.peek().filter(|&first| is_word_byte(first) && !first.is_ascii_digit())?;
        Some(self.take_while(is_word_byte))
    }

    /// A word in lower case.
    pub fn keyword(&mut self) -> Option<String> {
        Some(String::from_utf8_lossy(self.word()?).to_ascii_lowercase())
    }

    /// A word or a string.
    pub(super) fn name(&mut self) -> Result<Cow<'t, [u8]>, Error> {
        match self.peek() {
            Some(b'"') => self.string().map(Cow::Owned),
            _ => self.word().map(Cow::Borrowed).ok_or_else(|| self.expected("a name")),
        }
    }

    /// A decimal number.
    pub fn digits(&mut self) -> Option<u64> {
        self.attempt(|cursor| in_radix(cursor.take_while(|byte| byte.is_ascii_digit()), 10))
    }

    pub(super) fn string(&mut self) -> Result<Vec<u8>, Error> {
        if !self.eat("\"") {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while !self.rest.starts_with(b"\"") {
            bytes.push(self.character()?);
        }
        self.rest = &self.rest[1..];
        Ok(bytes)
    }

    /// One byte of a string or character, which may be escaped or white space.
    pub(super) fn character(&mut self) -> Result<u8, Error> {
        let text = self.rest;
        let number = |start: usize, radix: u32, most: usize| {
            let digits = text[start..].iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            let append = |value: u8, digit: u32| value.wrapping_mul(radix as u8).wrapping_add(digit as u8);
            (digits.clone().fold(0, append), start + digits.count())
        };
        let (byte, length) = match *text {
            [b'\\', b'0'..=b'7', ..] => number(1, 8, 3),
            [b'\\', b'x' | b'X', digit, ..] if digit.is_ascii_hexdigit() => number(2, 16, usize::MAX),
            [b'\\', letter, ..] => match b"btnvfr".iter().position(|&known| known == letter) {
                Some(index) => (8 + index as u8, 2),
                None if letter.is_ascii_punctuation() => (letter, 2),
                None => return Err(super::unsupported("escape", &text[..2])),
            },
            [byte, ..] => (byte, 1),
            [] => return Err(self.expected("a closing quote")),
        };
        self.rest = &text[length..];
        Ok(byte)
    }
}

pub(super) fn in_radix(digits: &[u8], radix: u32) -> Option<u64> {
    u64::from_str_radix(str::from_utf8(digits).ok()?, radix).ok()
}
