//! Takes the comments out of a text, and separates its statements.

use crate::Error;

/// Blanks out comments and turns `;` into a line end. Every byte keeps its offset.
pub(super) fn one_statement_a_line(text: &[u8], comment: &str) -> Result<Vec<u8>, Error> {
    let mut out = Vec::with_capacity(text.len());
    while let rest @ [first, ..] = &text[out.len()..] {
        let start = out.len();
        let unclosed = |what: &str| Error { offset: Some(start), ..Error::new(format!("{what} is never closed")) };
        if rest.starts_with(b"/*") {
            let inside = rest[2..].windows(2).position(|pair| pair == b"*/").ok_or_else(|| unclosed("a comment"))?;
            out.resize(start + inside + 4, b' ');
        } else if rest.starts_with(b"//") || rest.starts_with(comment.as_bytes()) {
            out.resize(start + rest.iter().take_while(|&&byte| byte != b'\n').count(), b' ');
        } else {
            match first {
                b'"' => out.extend_from_slice(&rest[..string_length(rest).ok_or_else(|| unclosed("a string"))?]),
                b'\'' => out.extend_from_slice(&rest[..character_length(rest)]),
                b';' => out.push(b'\n'),
                _ => out.push(*first),
            }
        }
    }
    Ok(out)
}

/// The length of the string that starts `text`, with its quotes.
pub(super) fn string_length(text: &[u8]) -> Option<usize> {
    let mut length = 1;
    loop {
        match text.get(length)? {
            b'"' => return Some(length + 1),
            b'\n' => return None,
            b'\\' => length += 2,
            _ => length += 1,
        }
    }
}

/// The closing quote of a character is optional.
fn character_length(text: &[u8]) -> usize {
    let length = if text.get(1) == Some(&b'\\') { 3 } else { 2 };
    (length + usize::from(text.get(length) == Some(&b'\''))).min(text.len())
}
