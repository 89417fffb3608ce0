//! Integer and floating-point literals.

use bezoar_ir::limits::{MAX_ALIGNMENT, MAX_INTEGER_WIDTH};
use bezoar_ir::{Align, Constant, Error, FloatKind, Int, Result, Type};
use num_bigint::BigInt;
use rustc_apfloat::ieee::{BFloat, Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert};

use super::parser::Parser;
use super::tokens::is_word_byte;

/// So many decimal digits always fit a signed number of 64 bits.
const SHORT_DIGITS: usize = 18;

impl<'a> Parser<'a> {
    /// The value and the end of the decimal digits at `start`, if they are few and are the whole number.
    #[inline(always)]
    fn short_number(&self, start: usize) -> Option<(u64, usize)> {
        let (mut value, mut end) = (0u64, start);
        let after = loop {
            let byte = self.byte_at(end);
            if !byte.is_ascii_digit() {
                break byte;
            }
            value = value.wrapping_mul(10).wrapping_add(u64::from(byte - b'0'));
            end += 1;
        };
        ((1..=SHORT_DIGITS).contains(&(end - start)) && after != b'.' && (after != b'x' || value != 0))
            .then_some((value, end))
    }

    #[inline(always)]
    fn short_signed(&mut self) -> Option<i64> {
        let negative = self.peek() == b'-';
        let (value, end) = self.short_number(self.at + usize::from(negative))?;
        self.seek(end);
        Some(if negative { -(value as i64) } else { value as i64 })
    }

    #[inline(always)]
    pub fn unsigned<T: TryFrom<u64>>(&mut self) -> Result<T> {
        let start = self.at;
        let value = match self.short_number(start) {
            Some((value, end)) => {
                self.seek(end);
                value
            }
            None => self.long_unsigned()?,
        };
        T::try_from(value).map_err(|_| self.out_of_range(start))
    }

    #[cold]
    fn long_unsigned(&mut self) -> Result<u64> {
        let start = self.at;
        self.big_integer()?.try_into().map_err(|_| self.out_of_range(start))
    }

    #[inline]
    pub fn unsigned_up_to(&mut self, limit: u64) -> Result<u64> {
        let start = self.at;
        let value = self.unsigned()?;
        if value <= limit { Ok(value) } else { Err(self.error(start, format_args!("this may be at most {limit}"))) }
    }

    pub fn signed<T: TryFrom<i64>>(&mut self) -> Result<T> {
        let start = self.at;
        let value = match self.short_signed() {
            Some(value) => Some(value),
            None => self.big_integer()?.try_into().ok(),
        };
        value.and_then(|value| T::try_from(value).ok()).ok_or_else(|| self.out_of_range(start))
    }

    #[cold]
    fn out_of_range(&self, at: usize) -> Error {
        self.error(at, "this number is out of range")
    }

    #[inline]
    pub fn is_at_number(&self) -> bool {
        matches!(self.peek(), b'0'..=b'9' | b'-') || self.starts_with("u0x") || self.starts_with("s0x")
    }

    /// A decimal integer, or a hexadecimal one after `u0x` or `s0x`.
    pub fn big_integer(&mut self) -> Result<BigInt> {
        let start = self.at;
        let (radix, prefix) = match self.source[start..] {
            [b'u' | b's', b'0', b'x', ..] => (16, 3),
            [b'-', ..] => (10, 1),
            _ => (10, 0),
        };
        let digits = self.run_of(start + prefix, |byte| char::from(byte).is_digit(radix));
        let end = start + prefix + digits.len();
        if digits.is_empty() || self.byte_at(end) == b'.' || is_word_byte(self.byte_at(end)) {
            return Err(self.expected("an integer"));
        }
        if digits.len() > MAX_INTEGER_WIDTH as usize / 3 {
            return Err(self.error(start, "this number is too long for any integer type"));
        }
        self.seek(end);
        let magnitude = value_of_digits(digits, radix);
        Ok(match self.source[start] {
            b'-' => -magnitude,
            // The highest bit that is set is the sign.
            b's' if magnitude.bits() > 0 => &magnitude - (BigInt::from(1) << magnitude.bits()),
            _ => magnitude,
        })
    }

    fn run_of(&self, start: usize, belongs: impl Fn(u8) -> bool) -> &'a [u8] {
        let rest = &self.source[start..];
        &rest[..rest.iter().take_while(|&&byte| belongs(byte)).count()]
    }

    /// An integer of type `ty`, cut to its width.
    #[inline(always)]
    pub fn integer(&mut self, ty: Type, width: u32) -> Result<Constant> {
        match self.short_signed() {
            Some(value) => Ok(self.context.int(ty, value)),
            None => self.long_integer(width),
        }
    }

    fn long_integer(&mut self, width: u32) -> Result<Constant> {
        Ok(self.context.big_int(Int::from_big(width, self.big_integer()?)))
    }

    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let start = self.at;
        Align::new(self.unsigned()?)
            .ok_or_else(|| self.error(start, format_args!("an alignment is a power of two, up to {MAX_ALIGNMENT}")))
    }

    pub fn float(&mut self, ty: Type, kind: FloatKind) -> Result<Constant> {
        let start = self.at;
        let (stated, bits) = if self.starts_with("0x") { self.hexadecimal_float()? } else { self.decimal_float()? };
        let bits = match kind {
            _ if stated == kind => Some(bits),
            FloatKind::Float if stated == FloatKind::Double => narrow::<Single>(bits),
            FloatKind::Half if stated == FloatKind::Double => narrow::<Half>(bits),
            FloatKind::BFloat if stated == FloatKind::Double => narrow::<BFloat>(bits),
            _ => return Err(self.error(start, format_args!("this is how a {stated} is written, not a {kind}"))),
        };
        let inexact = || {
            self.error(start, format_args!("a {kind} cannot hold this number exactly"))
                .with_help(format!("write the nearest {kind} as the hexadecimal bits of a double"))
        };
        Ok(self.context.float(ty, bits.ok_or_else(inexact)?))
    }

    fn decimal_float(&mut self) -> Result<(FloatKind, u128)> {
        let text = self.run_of(self.at, |byte| byte.is_ascii_digit() || b"+-.eE".contains(&byte));
        let value =
            str::from_utf8(text).ok().filter(|text| text.contains('.')).and_then(|text| text.parse::<f64>().ok());
        let value = value.ok_or_else(|| self.expected("a floating-point number with a decimal point"))?;
        self.pass(text);
        Ok((FloatKind::Double, value.to_bits().into()))
    }

    fn hexadecimal_float(&mut self) -> Result<(FloatKind, u128)> {
        let kind = match self.byte_at(self.at + 2) {
            b'H' => FloatKind::Half,
            b'R' => FloatKind::BFloat,
            b'K' => FloatKind::X86Fp80,
            b'L' => FloatKind::Fp128,
            b'M' => FloatKind::PpcFp128,
            _ => FloatKind::Double,
        };
        let start = self.at + 2 + usize::from(kind != FloatKind::Double);
        let digits = self.run_of(start, |byte| byte.is_ascii_hexdigit());
        let value = |digits: &[u8]| match digits {
            [] => Some(0),
            _ => u64::from_str_radix(str::from_utf8(digits).ok()?, 16).ok().map(u128::from),
        };
        let joined = |high, low| Some(value(high)? << 64 | value(low)?);
        let bits = match kind {
            FloatKind::X86Fp80 => digits.split_at_checked(4).and_then(|(high, low)| joined(high, low)),
            // The low half comes first.
            FloatKind::Fp128 | FloatKind::PpcFp128 => {
                let (low, high) = digits.split_at_checked(16).unwrap_or((&[], digits));
                joined(high, low)
            }
            _ => value(digits).filter(|bits| bits >> kind.width() == 0),
        };
        let bits = match bits {
            Some(bits) if !digits.is_empty() => bits,
            _ => return Err(self.expected(&format!("the {} hexadecimal digits of a {kind}", kind.width() / 4))),
        };
        self.seek(start + digits.len());
        Ok((kind, bits))
    }
}

/// Halving long numbers keeps the time well below quadratic.
fn value_of_digits(digits: &[u8], radix: u32) -> BigInt {
    if digits.len() <= 1024 || radix.is_power_of_two() {
        return BigInt::parse_bytes(digits, radix).expect("the caller found digits");
    }
    let (high, low) = digits.split_at(digits.len() / 2);
    value_of_digits(high, radix) * BigInt::from(radix).pow(low.len() as u32) + value_of_digits(low, radix)
}

/// The bits of a double in a narrower format, if nothing is lost.
fn narrow<F: Float>(bits: u128) -> Option<u128>
where
    Double: FloatConvert<F>,
{
    let double = Double::from_bits(bits);
    if double.is_nan() {
        // A conversion would make a signalling NaN quiet.
        let (fraction, dropped) = (bits & ((1 << (Double::PRECISION - 1)) - 1), Double::PRECISION - F::PRECISION);
        let narrowed = bits >> 63 << (F::BITS - 1) | F::INFINITY.to_bits() | fraction >> dropped;
        return (fraction.trailing_zeros() as usize >= dropped).then_some(narrowed);
    }
    let mut loses = false;
    let narrowed = double.convert(&mut loses).value;
    (!loses).then(|| narrowed.to_bits())
}
