//! The constraint string of inline assembly, such as `=&r,0,rm,~{memory}`. What a code means is up to the target.

use crate::{Error, InlineAssembly, Result};

/// What a constraint's prefix makes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintKind {
    Output,
    Input,
    /// An indirect target of `callbr`.
    Label,
    Clobber,
}

/// One way to supply an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstraintCode<'a> {
    /// A class of registers, addresses or constants: `r`, or the `Ws` of `^Ws`.
    Class(&'a [u8]),
    /// What stands between braces: a register, `memory`, or a condition such as `@ccz`.
    Named(&'a [u8]),
    /// The place of the output with this index.
    Tied(usize),
}

/// One of the comma-separated parts. The template calls the one with index `n` `$n`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Constraint<'a> {
    pub kind: ConstraintKind,
    /// `*`: the argument is the operand's address.
    pub is_indirect: bool,
    /// `&`: the output may be written before all inputs are read.
    pub is_early_clobber: bool,
    /// The sets of codes between `|`. There is at least one, and all constraints must use the same.
    pub alternatives: Vec<Vec<ConstraintCode<'a>>>,
}

impl InlineAssembly {
    /// The constraints, if they are well formed and in order. The error has no position.
    pub fn parse_constraints(&self) -> Result<Vec<Constraint<'_>>> {
        parse(&self.constraints)
    }
}

impl<'a> Constraint<'a> {
    /// Whether it consumes the call's next argument.
    pub fn takes_argument(&self) -> bool {
        self.kind == ConstraintKind::Input || (self.kind == ConstraintKind::Output && self.is_indirect)
    }

    /// Whether it yields the call's result, or the next field of it.
    pub fn gives_result(&self) -> bool {
        self.kind == ConstraintKind::Output && !self.is_indirect
    }

    /// The codes of all alternatives.
    pub fn codes(&self) -> impl Iterator<Item = ConstraintCode<'a>> {
        self.alternatives.iter().flatten().copied()
    }
}

fn parse(text: &[u8]) -> Result<Vec<Constraint<'_>>> {
    if text.is_empty() {
        return Ok(Vec::new());
    }
    let mut constraints = Vec::new();
    let mut order = Order::default();
    for part in text.split(|&byte| byte == b',') {
        let checked = parse_one(part).and_then(|constraint| order.admit(&constraints, constraint));
        constraints.push(checked.map_err(|cause| {
            Error::unplaced(format!("the inline assembly constraint `{}` {cause}", part.escape_ascii()))
        })?);
    }
    Ok(constraints)
}

type Cause = &'static str;

fn parse_one(text: &[u8]) -> Result<Constraint<'_>, Cause> {
    let (kind, mut rest) = match text {
        [b'=', rest @ ..] => (ConstraintKind::Output, rest),
        [b'!', rest @ ..] => (ConstraintKind::Label, rest),
        [b'~', b'{', ..] => (ConstraintKind::Clobber, &text[1..]),
        [b'~', ..] => return Err("must name what it clobbers in braces"),
        _ => (ConstraintKind::Input, text),
    };
    let mut eat = |mark: &[u8]| rest.strip_prefix(mark).inspect(|&after| rest = after).is_some();
    let is_indirect = eat(b"*");
    // `%` allows exchanging two operands, which is never necessary.
    let commutes = eat(b"%");
    let is_early_clobber = kind == ConstraintKind::Output && eat(b"&");
    if !commutes {
        eat(b"%");
    }
    match rest {
        [] => return Err("has no code"),
        [b'&' | b'%' | b'#' | b'*', ..] => return Err("has a modifier that it cannot have there"),
        _ => {}
    }
    let mut alternatives = Vec::new();
    let mut codes = Vec::new();
    while !rest.is_empty() {
        if let [b'|', after @ ..] = rest {
            alternatives.push(std::mem::take(&mut codes));
            rest = after;
        } else {
            codes.push(take_code(&mut rest)?);
        }
    }
    alternatives.push(codes);
    Ok(Constraint { kind, is_indirect, is_early_clobber, alternatives })
}

fn take_code<'a>(rest: &mut &'a [u8]) -> Result<ConstraintCode<'a>, Cause> {
    let text = *rest;
    let class = |start: usize, length: usize| {
        let letters = text.get(start..start + length).ok_or("ends in the middle of a code")?;
        Ok::<_, Cause>((ConstraintCode::Class(letters), start + length))
    };
    let (code, length) = match *text {
        [b'{', ..] => {
            let end = text.iter().position(|&byte| byte == b'}').ok_or("has no closing brace")?;
            (ConstraintCode::Named(&text[1..end]), end + 1)
        }
        [b'0'..=b'9', ..] => {
            let digits = text.iter().take_while(|byte| byte.is_ascii_digit());
            let append = |index: usize, digit: &u8| index.saturating_mul(10).saturating_add((digit - b'0').into());
            (ConstraintCode::Tied(digits.clone().fold(0, append)), digits.count())
        }
        [b'^', ..] => class(1, 2)?,
        [b'@', length @ b'1'..=b'9', ..] => class(2, (length - b'0').into())?,
        _ => class(0, 1)?,
    };
    *rest = &text[length..];
    Ok(code)
}

/// The rules that relate a constraint to those before it.
#[derive(Default)]
struct Order {
    /// For each output and alternative, the input that is tied to it.
    ties: rustc_hash::FxHashMap<(usize, usize), usize>,
}

impl Order {
    fn admit<'a>(&mut self, earlier: &[Constraint], constraint: Constraint<'a>) -> Result<Constraint<'a>, Cause> {
        match (earlier.last().map(|last| last.kind), constraint.kind) {
            (None | Some(ConstraintKind::Output), _) | (_, ConstraintKind::Clobber) => {}
            (_, ConstraintKind::Output) => return Err("is an output, and must come before all other kinds"),
            (Some(ConstraintKind::Clobber), _) => return Err("must come before the clobbers"),
            _ => {}
        }
        for (alternative, codes) in constraint.alternatives.iter().enumerate() {
            for &code in codes {
                let ConstraintCode::Tied(output) = code else { continue };
                let is_output = earlier.get(output).is_some_and(|output| output.kind == ConstraintKind::Output);
                if !is_output || constraint.kind != ConstraintKind::Input {
                    return Err("must be an input, and tied to an output");
                }
                let first_input = *self.ties.entry((output, alternative)).or_insert(earlier.len());
                if first_input != earlier.len() {
                    return Err("is tied to an output that another input is tied to");
                }
            }
        }
        Ok(constraint)
    }
}

#[cfg(test)]
mod tests {
    use super::ConstraintCode::*;
    use super::*;

    #[test]
    fn prefixes_and_codes() {
        let constraints = parse(b"=&r,=*m,%0,r^Ws|{ax},!i,~{memory}").unwrap();
        let having = |test: fn(&Constraint) -> bool| -> Vec<_> { (0..6).filter(|&n| test(&constraints[n])).collect() };
        assert_eq!(having(|constraint| constraint.gives_result()), [0]);
        assert_eq!(having(|constraint| constraint.takes_argument()), [1, 2, 3]);
        assert_eq!(having(|constraint| constraint.is_early_clobber), [0]);
        assert_eq!(constraints[2].alternatives, [[Tied(0)]]);
        assert_eq!(constraints[3].alternatives, [vec![Class(b"r"), Class(b"Ws")], vec![Named(b"ax")]]);
        assert!(parse(b"").unwrap().is_empty());
    }

    #[test]
    fn malformed_strings_are_refused() {
        for text in ["r,", "=", "~r", "&r", "{ax", "^W", "r,=r", "~{ax},r", "r,0", "=r,0,0", "=r,=0", "=r,7"] {
            assert!(parse(text.as_bytes()).is_err(), "{text}");
        }
    }
}
