//! Substitutes a statement's operands into its template, and picks the variants of its dialect.

use bezoar_asm::Isa;
use bezoar_ir::{Error, Result};

use super::{Argument, Statement};
use crate::emit::Emission;

impl<M> Statement<M> {
    /// The text to assemble. `spell` gives an argument's text under a modifier, or none if the two do not go together.
    pub fn text<I: Isa>(
        &self,
        emission: &Emission<I>,
        spell: impl Fn(&Argument<M>, Option<u8>) -> Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let source = self.source(emission.module_info.context);
        let mut rest = &source.template[..];
        let mut text = Vec::with_capacity(rest.len());
        // Between `$(` and `$)`, how many `$|` have passed. Each dialect keeps one of the variants.
        let mut variant = None;
        while !rest.is_empty() {
            let start = text.len();
            let length = match *rest {
                [b'$', mark @ (b'(' | b'|' | b')'), ..] => {
                    variant = match (mark, variant) {
                        (b'(', None) => Some(0),
                        (b'|', Some(passed)) => Some(passed + 1),
                        (b')', Some(_)) => None,
                        (b'(', Some(_)) => return Err(malformed("nests `$(`")),
                        (_, _) => {
                            text.push(if mark == b'|' { b'|' } else { b'}' });
                            None
                        }
                    };
                    2
                }
                [b'$', b'$', ..] => {
                    text.push(b'$');
                    2
                }
                [b'$', ..] => {
                    let (number, modifier, length) = reference(rest)?;
                    if variant.is_none_or(|passed| passed == usize::from(source.intel_dialect)) {
                        text.extend(self.replacement(emission, number, modifier, &spell)?);
                    }
                    length
                }
                _ => {
                    text.push(rest[0]);
                    1
                }
            };
            if variant.is_some_and(|passed| passed != usize::from(source.intel_dialect)) {
                text.truncate(start);
            }
            rest = &rest[length..];
        }
        if variant.is_some() { Err(malformed("has `$(` without `$)`")) } else { Ok(text) }
    }

    fn replacement<I: Isa>(
        &self,
        emission: &Emission<I>,
        number: &[u8],
        modifier: &[u8],
        spell: impl Fn(&Argument<M>, Option<u8>) -> Option<Vec<u8>>,
    ) -> Result<Vec<u8>> {
        let function = u64::from(emission.module_info.ordinal(emission.global));
        match (number, modifier) {
            (b"", b"uid") => return Ok((function << 29 | self.unique).to_string().into_bytes()),
            (b"", b"comment") => return Ok(I::MACHINE.comment.into()),
            (b"", b"private") => return Ok(b".L".to_vec()),
            _ => {}
        }
        let (number, letters) = (String::from_utf8_lossy(number), String::from_utf8_lossy(modifier));
        let argument = number.parse().ok().and_then(|index: usize| self.arguments.get(index));
        let argument = argument.ok_or_else(|| malformed(&format!("has no operand `${number}`")))?;
        let text = if modifier.len() <= 1 { spell(argument, modifier.first().copied()) } else { None };
        text.ok_or_else(|| malformed(&format!("cannot write operand {number} with the modifier `{letters}`")))
    }
}

/// The number, the modifier and the length of the `$N` or `${N:m}` that starts `text`.
fn reference(text: &[u8]) -> Result<(&[u8], &[u8], usize)> {
    let Some(inside) = text.strip_prefix(b"${") else {
        let digits = text[1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        return Ok((&text[1..=digits], b"", digits + 1));
    };
    let end = inside.iter().position(|&byte| byte == b'}').ok_or_else(|| malformed("has `${` without `}`"))?;
    let mut parts = inside[..end].splitn(2, |&byte| byte == b':');
    Ok((parts.next().unwrap_or_default(), parts.next().unwrap_or_default(), end + 3))
}

fn malformed(how: &str) -> Error {
    Error::unplaced(format!("the inline assembly {how}"))
}
