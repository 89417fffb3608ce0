//! Reads what stands in braces: `{vex}` before an instruction, and `{k1}`, `{z}`, `{1to8}` and `{sae}` in it.

use bezoar_asm::{Cursor, Error};

use crate::asm::decorations::{Broadcast, Decorations};
use crate::asm::{Class, Encoding, Register, Rounding};

/// What stands between the braces that come next, in lower case.
fn braced(cursor: &mut Cursor) -> Result<Option<String>, Error> {
    if !cursor.eat("{") {
        return Ok(None);
    }
    let text = String::from_utf8_lossy(cursor.take_while(|byte| byte != b'}').trim_ascii()).to_ascii_lowercase();
    cursor.expect("}")?;
    Ok(Some(text))
}

pub(super) fn pseudo_prefixes(cursor: &mut Cursor, decorations: &mut Decorations) -> Result<(), Error> {
    while let Some(text) = braced(cursor)? {
        let name = if text == "vex2" { "vex" } else { &text };
        let Some(encoding) = Encoding::ALL.into_iter().find(|encoding| encoding.name() == name) else {
            return Err(Error::unsupported(format!("the prefix `{{{text}}}` is not supported")));
        };
        *decorations = decorations.with_encoding(encoding);
    }
    Ok(())
}

/// Reads the decorations that come next, and returns whether a mask or `{z}` was among them.
pub(super) fn operand_decorations(
    cursor: &mut Cursor,
    follows_memory: bool,
    decorations: &mut Decorations,
) -> Result<bool, Error> {
    let mut masks = false;
    while let Some(text) = braced(cursor)? {
        let mask = Register::named(text.trim_start_matches('%')).filter(|mask| mask.class() == Class::Mask);
        let lanes = text.strip_prefix("1to").and_then(|lanes| lanes.parse().ok());
        let rounding = Rounding::ALL.into_iter().find(|rounding| rounding.name() == text);
        masks |= mask.is_some() || text == "z";
        *decorations = match (mask.map(Register::number), lanes, rounding) {
            (Some(number @ 1..), ..) if decorations.mask() == 0 => decorations.with_mask(number),
            (_, Some(lanes @ (2 | 4 | 8 | 16 | 32)), _) if follows_memory => {
                decorations.with_broadcast(Broadcast::To(lanes))
            }
            (.., Some(rounding)) if decorations.rounding().is_none() => decorations.with_rounding(rounding),
            _ if text == "z" => decorations.with_zeroing(true),
            _ => return Err(Error::new(format!("`{{{text}}}` cannot stand there"))),
        };
    }
    Ok(masks)
}
