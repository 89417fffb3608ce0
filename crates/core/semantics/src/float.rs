//! Floating-point operations on one lane, with their flags and what they leave open.

use bezoar_ir::{CastOp, Flags, FloatKind, FloatPredicate, Int};

use crate::PoisonReason::*;
use crate::{Bits, Domain, FloatOp, Lane, Rounding, softfloat};

/// The bits of a value, and the format that they are in.
#[derive(Clone, Copy)]
pub struct Float<'a, B> {
    pub kind: FloatKind,
    pub bits: &'a B,
}

/// The widths of the fraction and of the exponent. A pair of doubles is judged by its larger one.
pub fn field_widths(kind: FloatKind) -> (u32, u32) {
    match kind {
        FloatKind::Half => (10, 5),
        FloatKind::BFloat => (7, 8),
        FloatKind::Float => (23, 8),
        FloatKind::Double | FloatKind::PpcFp128 => (52, 11),
        FloatKind::X86Fp80 => (63, 15),
        FloatKind::Fp128 => (112, 15),
    }
}

fn sign_position(kind: FloatKind) -> u32 {
    if kind == FloatKind::PpcFp128 { 63 } else { kind.width() - 1 }
}

/// The positive quiet NaN without a payload.
pub fn preferred_nan(kind: FloatKind) -> Int {
    let quiet_bit = field_widths(kind).0 - 1;
    Int::new(kind.width(), (1 << sign_position(kind)) - (1 << quiet_bit))
}

impl<B: Bits> Float<'_, B> {
    pub fn sign(&self) -> B {
        self.bits.extract(sign_position(self.kind), 1)
    }

    fn fraction(&self) -> B {
        self.bits.extract(0, field_widths(self.kind).0)
    }

    fn exponent(&self) -> B {
        let width = field_widths(self.kind).1;
        self.bits.extract(sign_position(self.kind) - width, width)
    }

    /// The leading bit of the significand, which only one format stores.
    fn leading_bit(&self) -> B {
        if self.kind == FloatKind::X86Fp80 { self.bits.extract(63, 1) } else { self.exponent().is(0).not() }
    }

    pub fn is_nan(&self) -> B {
        let nan = self.exponent().is(-1).and(&self.fraction().is(0).not());
        if self.kind == FloatKind::X86Fp80 { nan.or(&self.exponent().is(0).or(&self.leading_bit()).not()) } else { nan }
    }

    fn is_signalling(&self) -> B {
        self.is_nan().and(&self.fraction().sign().not())
    }

    fn is_infinite(&self) -> B {
        self.exponent().is(-1).and(&self.is_nan().not())
    }

    fn is_zero(&self) -> B {
        self.bits.extract(0, sign_position(self.kind)).is(0)
    }

    /// Whether the value is of a class in `mask`, as `llvm.is.fpclass` numbers them.
    pub fn is_in_class(&self, mask: u64) -> B {
        let listed = |bit: u32| self.bits.truth(mask >> bit & 1 != 0);
        let by_sign = |negative: u32| self.sign().select(&listed(negative), &listed(11 - negative));
        let finite = self.is_zero().select(&by_sign(5), &self.leading_bit().select(&by_sign(3), &by_sign(4)));
        let nan = self.fraction().sign().select(&listed(1), &listed(0));
        self.is_nan().select(&nan, &self.is_infinite().select(&by_sign(2), &finite))
    }

    pub fn negated(&self) -> B {
        let signs = 1 << sign_position(self.kind) | 1 << (self.kind.width() - 1);
        self.bits.xor(&self.bits.constant(Int::new(self.kind.width(), signs)))
    }

    pub fn with_sign(&self, sign: &B) -> B {
        match self.kind {
            FloatKind::PpcFp128 => self.sign().xor(sign).select(&self.negated(), self.bits),
            kind => sign.concat(&self.bits.extract(0, kind.width() - 1)),
        }
    }

    fn less(&self, other: &B) -> B {
        B::float(FloatOp::Less, self.kind, &[self.bits, other])
    }
}

/// Any NaN that an operation may give: of either sign, and with no payload or that of an operand, quieted or not.
pub fn any_nan<D: Domain>(domain: &D, (from, to): (FloatKind, FloatKind), operands: &[&D::Bits]) -> D::Bits {
    let preferred = domain.constant(preferred_nan(to));
    let (from_width, width) = (field_widths(from).0, field_widths(to).0);
    let mut fraction = preferred.extract(0, width);
    for operand in operands.iter().map(|&bits| Float { kind: from, bits }) {
        let payload = match width.checked_sub(from_width) {
            Some(0) => operand.fraction(),
            Some(more) => operand.fraction().concat(&domain.constant(Int::zero(more))),
            None => operand.bits.extract(from_width - width, width),
        };
        let quieted = domain.choose(1).not().or(&payload.is(0));
        let payload = quieted.or(&payload.sign()).concat(&payload.extract(0, width - 1));
        fraction = operand.is_nan().and(&domain.choose(1).not()).select(&payload, &fraction);
    }
    let bits = preferred.extract(width, to.width() - width).concat(&fraction);
    Float { kind: to, bits: &bits }.with_sign(&domain.choose(1))
}

/// A value as an operation with `flags` sees it: as an operand, or as its result.
pub fn under_flags<D: Domain>(domain: &D, kind: FloatKind, flags: Flags, mut lane: Lane<D>) -> Lane<D> {
    let bits = lane.bits.clone();
    let value = Float { kind, bits: &bits };
    if flags.contains(Flags::NNAN) {
        lane = lane.poison_if(domain, &value.is_nan(), NotANumber);
    }
    if flags.contains(Flags::NINF) {
        lane = lane.poison_if(domain, &value.is_infinite(), Infinity);
    }
    if flags.contains(Flags::NSZ) {
        lane.bits = value.with_sign(&value.sign().xor(&value.is_zero().and(&domain.choose(1))));
    }
    lane
}

/// An operation under its flags, which computes nothing that could make a NaN.
pub(crate) fn bitwise<D: Domain, const N: usize>(
    domain: &D,
    (from, to): (FloatKind, FloatKind),
    flags: Flags,
    operands: [&Lane<D>; N],
    compute: impl FnOnce([&D::Bits; N]) -> D::Bits,
) -> Lane<D> {
    let operands = operands.map(|operand| under_flags(domain, from, flags, operand.clone()));
    let bits = compute(operands.each_ref().map(|operand| &operand.bits));
    under_flags(domain, to, flags, Lane::from_operands(domain, bits, &operands.each_ref()))
}

/// An operation under its flags, whose NaN is left open.
pub(crate) fn math<D: Domain, const N: usize>(
    domain: &D,
    formats: (FloatKind, FloatKind),
    flags: Flags,
    operands: [&Lane<D>; N],
    compute: impl FnOnce([&D::Bits; N]) -> D::Bits,
) -> Lane<D> {
    bitwise(domain, formats, flags, operands, |operands| domain.loosen(compute(operands), flags, formats, &operands))
}

/// An operation whose operands are all floats of `kind`, as is its result unless it converts.
pub fn arithmetic<D: Domain, const N: usize>(
    domain: &D,
    op: FloatOp,
    kind: FloatKind,
    flags: Flags,
    operands: [&Lane<D>; N],
) -> Lane<D> {
    let to = if let FloatOp::Convert(to) = op { to } else { kind };
    math(domain, (kind, to), flags, operands, |operands| Bits::float(op, kind, &operands))
}

pub fn compare<D: Domain>(
    domain: &D,
    predicate: FloatPredicate,
    kind: FloatKind,
    flags: Flags,
    operands: [&Lane<D>; 2],
) -> Lane<D> {
    let operands = operands.map(|operand| under_flags(domain, kind, flags - Flags::NSZ, operand.clone()));
    let [left, right] = operands.each_ref().map(|operand| Float { kind, bits: &operand.bits });
    // The predicates that hold for NaN are the negations of those that do not.
    let ordered = if predicate >= FloatPredicate::Uno { predicate.negated() } else { predicate };
    let equal = || Bits::float(FloatOp::Equal, kind, &[left.bits, right.bits]);
    let neither_nan = || left.is_nan().or(&right.is_nan()).not();
    let holds = match ordered {
        FloatPredicate::Oeq => equal(),
        FloatPredicate::Ogt => right.less(left.bits),
        FloatPredicate::Oge => neither_nan().and(&left.less(right.bits).not()),
        FloatPredicate::Olt => left.less(right.bits),
        FloatPredicate::Ole => neither_nan().and(&right.less(left.bits).not()),
        FloatPredicate::One => neither_nan().and(&equal().not()),
        FloatPredicate::Ord => neither_nan(),
        _ => left.bits.truth(false),
    };
    Lane::from_operands(domain, if ordered == predicate { holds } else { holds.not() }, &operands.each_ref())
}

pub fn from_int<D: Domain>(domain: &D, op: CastOp, flags: Flags, operand: &Lane<D>, kind: FloatKind) -> Lane<D> {
    let bits = Bits::float(FloatOp::FromInt { signed: op == CastOp::SiToFp }, kind, &[&operand.bits]);
    let negative = operand.bits.sign().and(&bits.truth(flags.contains(Flags::NNEG)));
    Lane::from_operands(domain, bits, &[operand]).poison_if(domain, &negative, Negative)
}

fn integer_range(width: u32, signed: bool) -> [Int; 2] {
    if signed { [Int::signed_min(width), Int::signed_max(width)] } else { [Int::zero(width), Int::all_ones(width)] }
}

/// Whether a value, once rounded toward zero, fits an integer.
fn fits<B: Bits>(value: &Float<'_, B>, width: u32, signed: bool) -> B {
    let [least, greatest] = integer_range(width, signed).map(|end| end.fit(width + 2, signed));
    let float = |int: Int, rounding| value.bits.constant(softfloat::from_int(value.kind, &int, true, rounding));
    let below = float(least.minus(&least.number(1)), Rounding::Down);
    let above = float(greatest.plus(&least.number(1)), Rounding::Up);
    Float { kind: value.kind, bits: &below }.less(value.bits).and(&value.less(&above))
}

pub fn to_int<D: Domain>(domain: &D, kind: FloatKind, operand: &Lane<D>, width: u32, signed: bool) -> Lane<D> {
    let bits = Bits::float(FloatOp::ToInt(width), kind, &[&operand.bits]);
    let fits = fits(&Float { kind, bits: &operand.bits }, width, signed);
    Lane::from_operands(domain, bits, &[operand]).poison_if(domain, &fits.not(), OutOfRange)
}

pub(crate) fn to_int_saturating<B: Bits>(value: &Float<'_, B>, width: u32, signed: bool) -> B {
    let [least, greatest] = integer_range(width, signed).map(|end| value.bits.constant(end));
    let end = value.is_nan().select(&least.number(0), &value.sign().select(&least, &greatest));
    fits(value, width, signed).select(&B::float(FloatOp::ToInt(width), value.kind, &[value.bits]), &end)
}

/// What the least or greatest of a NaN and a number is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NanRule {
    /// `minimum` and `maximum`.
    Nan,
    /// `minimumnum` and `maximumnum`.
    Number,
    /// `minnum` and `maxnum`: the number, though a signalling NaN may also give NaN.
    NumberIfQuiet,
}

/// The least or greatest of two values, where -0 is less than +0.
pub fn extreme<D: Domain>(
    domain: &D,
    (greatest, rule): (bool, NanRule),
    kind: FloatKind,
    flags: Flags,
    operands: [&Lane<D>; 2],
) -> Lane<D> {
    math(domain, (kind, kind), flags, operands, |operands| {
        let [left, right] = operands.map(|bits| Float { kind, bits });
        let is_less = left.less(right.bits).or(&left.sign().and(&right.sign().not()));
        let takes_left = if greatest { is_less.not() } else { is_less };
        let number = left.is_nan().not().and(&takes_left.or(&right.is_nan())).select(left.bits, right.bits);
        let gives_nan = match rule {
            NanRule::Nan => left.is_nan().or(&right.is_nan()),
            NanRule::Number => left.is_nan().and(&right.is_nan()),
            NanRule::NumberIfQuiet => {
                let signals = left.is_signalling().or(&right.is_signalling());
                left.is_nan().and(&right.is_nan()).or(&signals.and(&domain.choose(1)))
            }
        };
        gives_nan.select(&domain.constant(preferred_nan(kind)), &number)
    })
}
