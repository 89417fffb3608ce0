//! Words, numbers, strings and names.

use std::fmt;
use std::io::Write;

use super::printer::Printer;

/// A table of the bytes that are letters, digits or among `others`.
const fn alphanumeric_or(others: &[u8]) -> [bool; 256] {
    let mut table = [false; 256];
    let mut index = 0;
    while index < 256 {
        table[index] = (index as u8).is_ascii_alphanumeric();
        index += 1;
    }
    index = 0;
    while index < others.len() {
        table[others[index] as usize] = true;
        index += 1;
    }
    table
}

static IN_BARE_NAME: [bool; 256] = alphanumeric_or(b"-._");
static IN_METADATA_NAME: [bool; 256] = alphanumeric_or(b"-$._");

/// The digits of a number below 10^8, in memory order and padded with zeros in front.
#[inline]
fn eight_digits(number: u32) -> u64 {
    // Each step splits every lane in two, by multiplying with a reciprocal.
    let fours = u64::from(number / 10_000) | u64::from(number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | (twos - tens * 10) << 8
}

impl Printer<'_> {
    #[inline(always)]
    pub fn put(&mut self, text: &str) {
        self.out.extend_from_slice(text.as_bytes());
    }

    #[inline(always)]
    pub fn put_if(&mut self, condition: bool, text: &str) {
        if condition {
            self.put(text);
        }
    }

    /// A word and a space.
    pub fn word(&mut self, word: &str) {
        self.put(word);
        self.put(" ");
    }

    /// For what is too rare to be worth spelling out by hand.
    pub fn display(&mut self, text: impl fmt::Display) {
        write!(self.out, "{text}").expect("writing to memory succeeds");
    }

    #[inline]
    pub fn number(&mut self, number: impl Into<u64>) {
        let number = number.into();
        if number >= 100_000_000 {
            return self.display(number);
        }
        // Copying a fixed length and taking some back is much quicker than copying a varying one.
        let digits = eight_digits(number as u32);
        let padding = (digits | 1 << 56).trailing_zeros() / 8;
        let end = self.out.len() + 8 - padding as usize;
        self.out.extend_from_slice(&((digits | 0x3030_3030_3030_3030) >> (8 * padding)).to_le_bytes());
        self.out.truncate(end);
    }

    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.put_if(number < 0, "-");
        self.number(number.unsigned_abs());
    }

    /// `before(number)`
    pub fn parenthesised(&mut self, before: &str, number: impl Into<u64>) {
        self.put(before);
        self.put("(");
        self.number(number);
        self.put(")");
    }

    fn escape(&mut self, byte: u8) {
        let digit = |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)];
        self.out.extend_from_slice(&[b'\\', digit(byte >> 4), digit(byte & 15)]);
    }

    pub fn string(&mut self, bytes: &[u8]) {
        let is_plain = |byte: u8| (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\');
        self.put("\"");
        // Without an early exit, this test is done many bytes at a time.
        if bytes.iter().fold(true, |all, &byte| all & is_plain(byte)) {
            self.out.extend_from_slice(bytes);
        } else {
            for &byte in bytes {
                match byte {
                    _ if is_plain(byte) => self.out.push(byte),
                    b'\\' => self.put("\\\\"),
                    _ => self.escape(byte),
                }
            }
        }
        self.put("\"");
    }

    /// A name without its sigil, in quotes if it needs them.
    #[inline]
    pub fn name(&mut self, name: &[u8]) {
        let starts_well = name.first().is_some_and(|first| !first.is_ascii_digit());
        if starts_well && name.iter().all(|&byte| IN_BARE_NAME[usize::from(byte)]) {
            self.out.extend_from_slice(name);
        } else {
            self.string(name);
        }
    }

    /// `!name`
    pub fn metadata_name(&mut self, name: &[u8]) {
        self.put("!");
        for (index, &byte) in name.iter().enumerate() {
            if IN_METADATA_NAME[usize::from(byte)] && (index > 0 || !byte.is_ascii_digit()) {
                self.out.push(byte);
            } else {
                self.escape(byte);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn digits_agree_with_the_standard_library() {
        for number in (0..100_000_000).step_by(9_973).chain(0..20_000).chain([99_999_999]) {
            let digits = (super::eight_digits(number) | 0x3030_3030_3030_3030).to_le_bytes();
            assert_eq!(digits, format!("{number:08}").as_bytes());
        }
    }
}
