//! Expressions: any arithmetic on constants, and sums and differences of addresses.

use super::cursor::{in_radix, is_word_byte};
use super::{Dialect, Parser, Syntax, unsupported};
use crate::error::quoted;
use crate::listing::label_named;
use crate::{Error, Expression, Modifier, Reference, Target};

const MAX_DEPTH: usize = 100;

/// How tightly `*` binds, in both dialects.
const PRODUCT: u8 = 9;

/// A binary operator: its mark, how tightly it binds in GNU's dialect and in Intel's, and its value on constants.
type Operator = (&'static str, [u8; 2], fn(i64, i64) -> Option<i64>);

/// Longer marks come before their prefixes. A comparison that holds is -1.
const OPERATORS: &[Operator] = &[
    ("||", [1, 1], |left, right| Some((left != 0 || right != 0).into())),
    ("&&", [2, 2], |left, right| Some((left != 0 && right != 0).into())),
    ("<<", [PRODUCT, 7], |left, right| left.checked_shl(right.try_into().ok()?)),
    (">>", [PRODUCT, 7], |left, right| Some((left as u64).checked_shr(right.try_into().ok()?)? as i64)),
    ("==", [3, 6], |left, right| Some(-i64::from(left == right))),
    ("!=", [3, 6], |left, right| Some(-i64::from(left != right))),
    ("<>", [3, 6], |left, right| Some(-i64::from(left != right))),
    ("<=", [3, 6], |left, right| Some(-i64::from(left <= right))),
    (">=", [3, 6], |left, right| Some(-i64::from(left >= right))),
    ("<", [3, 6], |left, right| Some(-i64::from(left < right))),
    (">", [3, 6], |left, right| Some(-i64::from(left > right))),
    ("+", [4, 8], |left, right| Some(left.wrapping_add(right))),
    ("-", [4, 8], |left, right| Some(left.wrapping_sub(right))),
    ("|", [5, 3], |left, right| Some(left | right)),
    ("^", [5, 4], |left, right| Some(left ^ right)),
    ("&", [5, 5], |left, right| Some(left & right)),
    ("*", [PRODUCT; 2], |left, right| Some(left.wrapping_mul(right))),
    ("/", [PRODUCT; 2], i64::checked_div),
    ("%", [PRODUCT; 2], i64::checked_rem),
];

impl<I: Syntax> Parser<'_, '_, I> {
    pub fn expression(&mut self) -> Result<Expression, Error> {
        self.binary(0)
    }

    /// An expression without operators that bind less tightly than `*`.
    pub fn product(&mut self) -> Result<Expression, Error> {
        self.binary(PRODUCT)
    }

    /// An expression whose value is known here, and fits in `T`.
    pub fn constant<T: TryFrom<i64>>(&mut self) -> Result<T, Error> {
        let value = known(self.expression()?)?;
        value.try_into().map_err(|_| Error::new(format!("the value {value} is out of range")))
    }

    /// `left + right`.
    pub fn sum(&self, mut left: Expression, mut right: Expression) -> Result<Expression, Error> {
        if left.base.is_some() && left.base == right.reference.and_then(plain) {
            (left.base, right.reference) = (None, None);
        }
        if right.base.is_some() && right.base == left.reference.and_then(plain) {
            (right.base, left.reference) = (None, None);
        }
        if left.reference.and(right.reference).is_some() || left.base.and(right.base).is_some() {
            return Err(Error::new("an expression can add only one address, and subtract only one"));
        }
        let addend = left.addend.wrapping_add(right.addend);
        Ok(Expression { reference: left.reference.or(right.reference), base: left.base.or(right.base), addend })
    }

    /// The same value without a base, as an instruction's operand needs it.
    pub fn without_base(&mut self, value: Expression) -> Expression {
        if value.base.is_some() { self.unit.equate(value).into() } else { value }
    }

    fn binary(&mut self, loosest: u8) -> Result<Expression, Error> {
        let mut left = self.unary()?;
        let dialect = *self.dialect as usize;
        while let Some(&(mark, binding, apply)) = self.cursor.attempt(|cursor| {
            OPERATORS.iter().find(|operator| cursor.eat(operator.0)).filter(|operator| operator.1[dialect] >= loosest)
        }) {
            let right = self.binary(binding[dialect] + 1)?;
            left = match mark {
                "+" => self.sum(left, right)?,
                "-" => self.sum(left, negated(right)?)?,
                _ => {
                    let (left, right) = (known(left)?, known(right)?);
                    apply(left, right)
                        .ok_or_else(|| Error::new(format!("`{left} {mark} {right}` has no value")))?
                        .into()
                }
            };
        }
        Ok(left)
    }

    /// An expression without binary operators.
    pub fn unary(&mut self) -> Result<Expression, Error> {
        if self.depth == MAX_DEPTH {
            return Err(Error::unsupported(format!("an expression is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let value = match ["(", "+", "-", "~", "!"].into_iter().find(|mark| self.cursor.eat(mark)) {
            Some("(") => self.expression().and_then(|value| self.cursor.expect(")").map(|()| value)),
            Some("+") => self.unary(),
            Some("-") => self.unary().and_then(negated),
            Some("~") => self.unary().and_then(known).map(|value| (!value).into()),
            Some(_) => self.unary().and_then(known).map(|value| i64::from(value == 0).into()),
            None => self.primary(),
        };
        self.depth -= 1;
        value
    }

    fn primary(&mut self) -> Result<Expression, Error> {
        if self.cursor.eat("'") {
            let character = self.cursor.character()?;
            self.cursor.eat("'");
            return Ok(i64::from(character).into());
        }
        match self.cursor.peek() {
            Some(b'0'..=b'9') => return self.number(),
            _ if self.cursor.eat_word(".") => return Ok(self.unit.here().into()),
            Some(first) if first == b'"' || is_word_byte(first) => {}
            _ => return Err(self.cursor.expected("a value")),
        }
        let name = self.cursor.name()?;
        if let Some(label) = label_named(&name, &self.unit.contents) {
            return Ok(label.into());
        }
        let symbol = self.unit.symbols().intern(&name);
        if !self.cursor.eat("@") {
            return Ok(self.unit.definition(|known| known.values.get(&symbol).copied()).unwrap_or(symbol.into()));
        }
        let spelling = self.cursor.word().ok_or_else(|| self.cursor.expected("the name of a relocation"))?;
        let modifier = Modifier::SPELLINGS.iter().find(|entry| entry.1.as_bytes().eq_ignore_ascii_case(spelling));
        Ok(Reference::new(symbol, modifier.ok_or_else(|| unsupported("relocation", spelling))?.0).into())
    }

    /// An integer, or the use of a numbered label.
    fn number(&mut self) -> Result<Expression, Error> {
        let written = self.cursor.take_while(is_word_byte).to_ascii_lowercase();
        if let [digits @ .., direction @ (b'b' | b'f')] = &written[..]
            && let Some(number) = in_radix(digits, 10)
        {
            return self.numbered_label(number, *direction == b'f');
        }
        // Constants from C's headers keep their `U` and `L`.
        let length = written.iter().rposition(|byte| !b"ul".contains(byte)).map_or(0, |last| last + 1);
        let value = match &written[..length] {
            [digits @ .., b'h'] if *self.dialect == Dialect::Intel => in_radix(digits, 16),
            [b'0', b'x', digits @ ..] => in_radix(digits, 16),
            [b'0', b'b', digits @ ..] => in_radix(digits, 2),
            digits @ [b'0', ..] => in_radix(digits, 8),
            digits => in_radix(digits, 10),
        };
        let value = value.ok_or_else(|| Error::new(format!("{} is not an integer of 64 bits", quoted(&written))))?;
        Ok((value as i64).into())
    }

    fn numbered_label(&mut self, number: u64, is_forward: bool) -> Result<Expression, Error> {
        match self.unit.scope().numbered.get(&number).and_then(|labels| labels[usize::from(is_forward)]) {
            Some(label) => Ok(label.into()),
            None if is_forward => {
                let label = self.unit.new_label();
                self.unit.scope().numbered.entry(number).or_default()[1] = Some(label);
                Ok(label.into())
            }
            None => Err(Error::new(format!("no label `{number}:` comes before `{number}b`"))),
        }
    }
}

fn known(value: Expression) -> Result<i64, Error> {
    value
        .constant()
        .ok_or_else(|| Error::unsupported("expected a constant that depends on no address and no later line"))
}

fn plain(reference: Reference) -> Option<Target> {
    (reference.modifier == Modifier::None).then_some(reference.target)
}

fn negated(value: Expression) -> Result<Expression, Error> {
    let base = value.reference.map(|reference| plain(reference).ok_or_else(|| Error::new("cannot subtract an `@`")));
    Ok(Expression {
        reference: value.base.map(Into::into),
        base: base.transpose()?,
        addend: value.addend.wrapping_neg(),
    })
}
