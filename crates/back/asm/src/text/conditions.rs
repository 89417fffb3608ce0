//! The conditions of `.if` and its relatives.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use super::{Cursor, Parser, Syntax};
use crate::Error;

/// What a conditional directive asks.
#[derive(Clone, Copy)]
enum Question {
    /// Whether an expression compares so with zero.
    Sign(Ordering),
    Blank,
    /// Whether two texts are the same, as they are written.
    SameText,
    SameString,
    Defined,
}

/// A question, and the answer for which the lines that follow are assembled.
#[derive(Clone, Copy)]
pub(super) struct Condition(Question, bool);

impl Condition {
    pub const NOT_ZERO: Self = Self(Question::Sign(Equal), false);

    /// The condition of `directive`, if that opens a conditional.
    pub fn of(directive: &str) -> Option<Self> {
        Some(match directive.strip_prefix(".if")? {
            "" | "ne" => Self::NOT_ZERO,
            "eq" => Self(Question::Sign(Equal), true),
            "lt" => Self(Question::Sign(Less), true),
            "ge" => Self(Question::Sign(Less), false),
            "gt" => Self(Question::Sign(Greater), true),
            "le" => Self(Question::Sign(Greater), false),
            "b" => Self(Question::Blank, true),
            "nb" => Self(Question::Blank, false),
            "c" => Self(Question::SameText, true),
            "nc" => Self(Question::SameText, false),
            "eqs" => Self(Question::SameString, true),
            "nes" => Self(Question::SameString, false),
            "def" => Self(Question::Defined, true),
            "ndef" | "notdef" => Self(Question::Defined, false),
            _ => return None,
        })
    }
}

impl<I: Syntax> Parser<'_, '_, I> {
    /// Reads the rest of a conditional directive.
    pub(super) fn holds(&mut self, Condition(question, wanted): Condition) -> Result<bool, Error> {
        let answer = match question {
            Question::Sign(ordering) => self.constant::<i64>()?.cmp(&0) == ordering,
            Question::Blank => self.cursor.take_rest().is_empty(),
            Question::SameText => {
                let left = first_text(&mut self.cursor);
                self.cursor.expect(",")?;
                unquoted(left) == unquoted(self.cursor.take_rest())
            }
            Question::SameString => {
                let left = self.cursor.string()?;
                self.cursor.expect(",")?;
                left == self.cursor.string()?
            }
            Question::Defined => {
                let symbol = self.symbol()?;
                self.unit.scope().name(symbol).is_some()
            }
        };
        self.cursor.expect_end()?;
        Ok(answer == wanted)
    }
}

/// Reads up to the first comma that is not between quotes.
fn first_text<'t>(cursor: &mut Cursor<'t>) -> &'t [u8] {
    let quote = cursor.peek().filter(|first| b"'\"".contains(first));
    let text = cursor.rest;
    let closed =
        quote.and_then(|quote| text[1..].iter().position(|&byte| byte == quote)).map_or(0, |inside| inside + 2);
    let length = closed + text[closed..].iter().take_while(|&&byte| byte != b',').count();
    cursor.rest = &text[length..];
    text[..length].trim_ascii_end()
}

fn unquoted(text: &[u8]) -> &[u8] {
    if let [b'\'', inside @ .., b'\''] = text { inside } else { text }
}
