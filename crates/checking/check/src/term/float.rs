//! Expresses IEEE 754 arithmetic in bit-vector operations, which is known as word-blasting.
//!
//! An operand is unpacked into a sign, a significand and an exponent. The exact result, with a sticky bit, is then
//! rounded and packed. Only the formats with a hidden bit are covered.

use bezoar_ir::BinaryOp::{AShr, LShr, Mul, Shl, UDiv, URem};
use bezoar_ir::{FloatKind, Int, IntPredicate};
use bezoar_semantics::float::{Float, field_widths, preferred_nan};
use bezoar_semantics::{Bits, Count, FloatOp, Rounding};

/// Holds any exponent on the way, also that of the widest integer.
const EXPONENT_WIDTH: u32 = 26;

/// `significand` times two to the `exponent`, unless it is one of the special values.
#[derive(Clone)]
struct Number<B> {
    sign: B,
    significand: B,
    exponent: B,
    is_infinite: B,
    is_nan: B,
}

/// `None` for the operations and formats that are only ever evaluated.
pub fn lower<B: Bits>(op: FloatOp, kind: FloatKind, operands: &[B]) -> Option<B> {
    let to = if let FloatOp::Convert(to) = op { to } else { kind };
    if [kind, to].iter().any(|kind| matches!(kind, FloatKind::X86Fp80 | FloatKind::PpcFp128)) {
        return None;
    }
    let operand = |index: usize| Number::unpack(kind, &operands[index]);
    let number = match op {
        FloatOp::Less | FloatOp::Equal => return Some(compare(op, kind, &operands[0], &operands[1])),
        FloatOp::ToInt(width) => return Some(operand(0).to_int(width)),
        FloatOp::Add => operand(0).sum(operand(1)),
        FloatOp::Mul => operand(0).product(&operand(1)),
        FloatOp::MulAdd => {
            let product = operand(0).product(&operand(1));
            let mut addend = operand(2);
            addend.significand = addend.significand.fit(product.significand.width(), false);
            product.normalised().sum(addend.normalised())
        }
        FloatOp::Div => operand(0).normalised().quotient(&operand(1).normalised()),
        FloatOp::Sqrt => operand(0).normalised().root(),
        FloatOp::ToIntegral(rounding) => operand(0).integral(rounding),
        FloatOp::Convert(_) => operand(0),
        FloatOp::FromInt { signed } => Number::of_int(&operands[0], signed),
        FloatOp::Sub | FloatOp::Rem | FloatOp::Scale | FloatOp::Exponent => return None,
    };
    Some(number.pack(to))
}

fn compare<B: Bits>(op: FloatOp, kind: FloatKind, left: &B, right: &B) -> B {
    let [first, second] = [left, right].map(|bits| bits.extract(0, kind.width() - 1));
    let are_zeros = first.is(0).and(&second.is(0));
    let holds = match op {
        FloatOp::Equal => left.equals(right).or(&are_zeros),
        _ => {
            let if_negative = right.sign().not().or(&second.below(&first));
            left.sign().select(&if_negative, &right.sign().not().and(&first.below(&second))).and(&are_zeros.not())
        }
    };
    holds.and(&Float { kind, bits: left }.is_nan().or(&Float { kind, bits: right }.is_nan()).not())
}

/// `amount`, an exponent that is not negative, as a shift of `word`.
fn shift_amount<B: Bits>(amount: &B, word: &B) -> B {
    amount.at_least(word.width().into()).select(&amount.number(word.width().into()), amount).fit(word.width(), false)
}

/// The lowest bit stays set if any set bit is lost.
fn shift_down_sticky<B: Bits>(word: &B, amount: &B) -> B {
    let amount = shift_amount(amount, word);
    let is_lossy = word.and(&word.number(-1).binary(Shl, &amount).not()).is(0).not();
    word.binary(LShr, &amount).or(&is_lossy.fit(word.width(), false))
}

fn with_zeros<B: Bits>(word: &B, count: u32) -> B {
    if count == 0 { word.clone() } else { word.concat(&word.constant(Int::zero(count))) }
}

fn negated_if<B: Bits>(condition: &B, word: &B) -> B {
    condition.select(&word.number(0).minus(word), word)
}

impl<B: Bits> Number<B> {
    fn unpack(kind: FloatKind, bits: &B) -> Self {
        let (fraction_width, exponent_width) = field_widths(kind);
        let fraction = bits.extract(0, fraction_width);
        let field = bits.extract(fraction_width, exponent_width);
        let biased = field.is(0).select(&field.number(1), &field).fit(EXPONENT_WIDTH, false);
        let is_nan = Float { kind, bits }.is_nan();
        Self {
            sign: bits.sign(),
            significand: field.is(0).not().concat(&fraction),
            exponent: biased.minus(&biased.number((1 << (exponent_width - 1)) - 1 + i64::from(fraction_width))),
            is_infinite: field.is(-1).and(&is_nan.not()),
            is_nan,
        }
    }

    fn of_int(int: &B, signed: bool) -> Self {
        let sign = int.sign().and(&int.truth(signed));
        let no = int.truth(false);
        Self {
            significand: negated_if(&sign, int),
            sign,
            exponent: no.fit(EXPONENT_WIDTH, false),
            is_infinite: no.clone(),
            is_nan: no,
        }
    }

    fn is_zero(&self) -> B {
        self.significand.is(0)
    }

    fn exponent_plus(&self, more: i64) -> B {
        self.exponent.plus(&self.exponent.number(more))
    }

    /// With the highest bit set. Zero gets an exponent below all others.
    fn normalised(self) -> Self {
        let zeros = self.significand.count(Count::LeadingZeros);
        let exponent = self
            .is_zero()
            .select(&self.exponent.number(-1 << 20), &self.exponent.minus(&zeros.fit(EXPONENT_WIDTH, false)));
        Self { significand: self.significand.binary(Shl, &zeros), exponent, ..self }
    }

    /// Rounds to nearest, and ties to even.
    fn pack(self, kind: FloatKind) -> B {
        let (fraction_width, exponent_width) = field_widths(kind);
        let bias = (1 << (exponent_width - 1)) - 1;
        let number = self.normalised();
        let field = number.exponent_plus(i64::from(number.significand.width()) - 1 + bias);
        let is_tiny = field.compare(IntPredicate::Slt, &field.number(1));
        let wide = with_zeros(&number.significand, (fraction_width + 3).saturating_sub(number.significand.width()));
        let wide = shift_down_sticky(&wide, &is_tiny.select(&field.number(1).minus(&field), &field.number(0)));
        let dropped = wide.width() - fraction_width - 1;
        let fraction = wide.extract(dropped, fraction_width);
        let rounds_up =
            wide.extract(dropped - 1, 1).and(&wide.extract(0, dropped - 1).is(0).not().or(&fraction.extract(0, 1)));
        // A carry out of the fraction makes the next exponent, or infinity.
        let magnitude = is_tiny.select(&field.number(0), &field).extract(0, exponent_width).concat(&fraction);
        let magnitude = magnitude.plus(&rounds_up.fit(magnitude.width(), false));
        let is_infinite = number.is_infinite.or(&field.compare(IntPredicate::Sgt, &field.number(2 * bias)));
        let magnitude =
            is_infinite.select(&with_zeros(&field.constant(Int::all_ones(exponent_width)), fraction_width), &magnitude);
        number.is_nan.select(&field.constant(preferred_nan(kind)), &number.sign.concat(&magnitude))
    }

    /// The significands are equally wide, and a higher exponent means a greater magnitude.
    fn sum(self, other: Self) -> Self {
        let is_less = self.exponent.compare(IntPredicate::Slt, &other.exponent);
        let is_less =
            is_less.or(&self.exponent.equals(&other.exponent).and(&self.significand.below(&other.significand)));
        let ordered = |part: fn(&Self) -> &B| {
            [is_less.select(part(&other), part(&self)), is_less.select(part(&self), part(&other))]
        };
        let [exponent, lower_exponent] = ordered(|it| &it.exponent);
        let [sign, _] = ordered(|it| &it.sign);
        let [greater, lesser] =
            ordered(|it| &it.significand).map(|bits| with_zeros(&bits, 3).fit(bits.width() + 4, false));
        let subtracts = self.sign.xor(&other.sign);
        let significand =
            greater.plus(&negated_if(&subtracts, &shift_down_sticky(&lesser, &exponent.minus(&lower_exponent))));
        let sign = significand.is(0).select(&self.sign.and(&other.sign), &sign);
        Self {
            sign: self.is_infinite.select(&self.sign, &other.is_infinite.select(&other.sign, &sign)),
            significand,
            exponent: exponent.minus(&exponent.number(3)),
            is_infinite: self.is_infinite.or(&other.is_infinite),
            is_nan: self.is_nan.or(&other.is_nan).or(&self.is_infinite.and(&other.is_infinite).and(&subtracts)),
        }
    }

    fn product(&self, other: &Self) -> Self {
        let [left, right] = [self, other].map(|number| number.significand.fit(2 * number.significand.width(), false));
        let is_invalid = self.is_infinite.and(&other.is_zero()).or(&other.is_infinite.and(&self.is_zero()));
        Self {
            sign: self.sign.xor(&other.sign),
            significand: left.binary(Mul, &right),
            exponent: self.exponent.plus(&other.exponent),
            is_infinite: self.is_infinite.or(&other.is_infinite),
            is_nan: self.is_nan.or(&other.is_nan).or(&is_invalid),
        }
    }

    fn quotient(&self, other: &Self) -> Self {
        let extra = self.significand.width() + 2;
        let dividend = with_zeros(&self.significand, extra);
        let divisor = other.significand.fit(dividend.width(), false);
        let bits =
            dividend.binary(UDiv, &divisor).extract(0, extra + 1).concat(&dividend.binary(URem, &divisor).is(0).not());
        let is_invalid = self.is_zero().and(&other.is_zero()).or(&self.is_infinite.and(&other.is_infinite));
        Self {
            sign: self.sign.xor(&other.sign),
            significand: other.is_infinite.select(&bits.number(0), &bits),
            exponent: self.exponent_plus(-i64::from(extra) - 1).minus(&other.exponent),
            is_infinite: self.is_infinite.or(&other.is_zero()),
            is_nan: self.is_nan.or(&other.is_nan).or(&is_invalid),
        }
    }

    /// Digit by digit, from a significand that was widened to leave an even exponent.
    fn root(self) -> Self {
        let extra = (self.significand.width() + 4).next_multiple_of(2);
        let square = with_zeros(&self.significand, extra).fit(self.significand.width() + extra + 2, false);
        let mut rest = self.exponent.extract(0, 1).select(&square.plus(&square), &square);
        let mut root = rest.number(0);
        for place in (0..rest.width() - 1).step_by(2).rev() {
            let bit = rest.constant(Int::new(rest.width(), 1).shl(place));
            let trial = root.or(&bit);
            let half = root.binary(LShr, &root.number(1));
            let is_too_much = rest.below(&trial);
            (rest, root) = (is_too_much.select(&rest, &rest.minus(&trial)), is_too_much.select(&half, &half.or(&bit)));
        }
        let exponent = self.exponent_plus(-i64::from(extra) - 2).binary(AShr, &self.exponent.number(1));
        let is_nan = self.is_nan.or(&self.sign.and(&self.is_zero().not()));
        Self { significand: root.concat(&rest.is(0).not()), exponent, is_nan, ..self }
    }

    fn integral(self, rounding: Rounding) -> Self {
        let zero = self.exponent.number(0);
        let has_fraction = self.exponent.sign();
        let shifted = shift_down_sticky(
            &with_zeros(&self.significand, 2),
            &has_fraction.select(&zero.minus(&self.exponent), &zero),
        );
        let whole = shifted.extract(2, self.significand.width());
        let half = shifted.extract(1, 1);
        let rest = shifted.extract(0, 1);
        let grows = match rounding {
            Rounding::NearestEven => half.and(&rest.or(&whole.extract(0, 1))),
            Rounding::NearestAway => half,
            Rounding::Up => half.or(&rest).and(&self.sign.not()),
            Rounding::Down => half.or(&rest).and(&self.sign),
            Rounding::TowardZero => half.truth(false),
        };
        Self {
            significand: whole.plus(&grows.fit(whole.width(), false)),
            exponent: has_fraction.select(&zero, &self.exponent),
            ..self
        }
    }

    fn to_int(&self, width: u32) -> B {
        let wide = self.significand.fit(width.max(self.significand.width()), false);
        let amount = shift_amount(&negated_if(&self.exponent.sign(), &self.exponent), &wide);
        let magnitude =
            self.exponent.sign().select(&wide.binary(LShr, &amount), &wide.binary(Shl, &amount)).extract(0, width);
        self.is_nan.or(&self.is_infinite).select(&magnitude.number(0), &negated_if(&self.sign, &magnitude))
    }
}
