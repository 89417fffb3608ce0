//! Floating-point arithmetic on known bits, in every format and independent of the host.

use bezoar_ir::{FloatKind, Int};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert, Round};

use crate::{Bits, FloatOp, Rounding};

/// Evaluates `$body` with `$format` naming the type for `$kind`, or `$pair` if that is a pair of doubles.
macro_rules! with_format {
    ($kind:expr, $format:ident => $body:expr, pair => $pair:expr) => {
        with_format!(@ $kind, $format, $body, $pair,
            Half Half, BFloat BFloat, Float Single, Double Double, X86Fp80 X87DoubleExtended, Fp128 Quad)
    };
    (@ $kind:expr, $format:ident, $body:expr, $pair:expr, $($variant:ident $ty:ident),*) => {
        match $kind {
            $(FloatKind::$variant => {
                type $format = $ty;
                $body
            })*
            FloatKind::PpcFp128 => $pair,
        }
    };
}

pub(crate) fn compute(op: FloatOp, kind: FloatKind, operands: &[&Int]) -> Int {
    let wide = || widen(kind, operands[0]);
    match op {
        FloatOp::Convert(to) => narrow(to, wide(), Round::NearestTiesToEven),
        FloatOp::ToInt(width) => to_int(wide(), width),
        FloatOp::FromInt { signed } => from_int(kind, operands[0], signed, Rounding::NearestEven),
        FloatOp::Sqrt => narrow(kind, square_root(wide(), kind), Round::NearestTiesToEven),
        FloatOp::Exponent => {
            Int::from_signed(32, if wide().is_finite_non_zero() { wide().ilogb() + 1 } else { 0 }.into())
        }
        _ => with_format!(kind, F => arithmetic::<F>(op, operands), pair => arithmetic::<DoubleDouble>(op, operands)),
    }
}

fn arithmetic<F: Float>(op: FloatOp, operands: &[&Int]) -> Int {
    let operand = |index: usize| F::from_bits(operands[index].low_bits());
    let first = operand(0);
    let result = match op {
        FloatOp::Add => (first + operand(1)).value,
        FloatOp::Sub => (first - operand(1)).value,
        FloatOp::Mul => (first * operand(1)).value,
        FloatOp::Div => (first / operand(1)).value,
        FloatOp::Rem => first.c_fmod(operand(1)).value,
        FloatOp::MulAdd => first.mul_add(operand(1), operand(2)).value,
        FloatOp::ToIntegral(rounding) => first.round_to_integral(round(rounding)).value,
        FloatOp::Scale => {
            let power = operands[1].to_i64().unwrap_or(if operands[1].is_negative() { i64::MIN } else { i64::MAX });
            first.scalbn(power.clamp(-1 << 20, 1 << 20) as i32)
        }
        FloatOp::Less => return Int::new(1, (first < operand(1)).into()),
        FloatOp::Equal => return Int::new(1, (first == operand(1)).into()),
        _ => unreachable!("{op:?} changes the format"),
    };
    Int::new(operands[0].width(), result.to_bits())
}

fn round(rounding: Rounding) -> Round {
    match rounding {
        Rounding::NearestEven => Round::NearestTiesToEven,
        Rounding::NearestAway => Round::NearestTiesToAway,
        Rounding::Up => Round::TowardPositive,
        Rounding::Down => Round::TowardNegative,
        Rounding::TowardZero => Round::TowardZero,
    }
}

/// Exact, but for a pair of doubles that spans more than 113 bits.
fn widen(kind: FloatKind, bits: &Int) -> Quad {
    with_format!(kind, F => F::from_bits(bits.low_bits()).convert(&mut false).value, pair => {
        let [larger, smaller] = [0, 64].map(|low| widen(FloatKind::Double, &bits.extract(low, 64)));
        if smaller.is_zero() { larger } else { larger.add_r(smaller, Round::TowardZero).value }
    })
}

fn narrow(kind: FloatKind, value: Quad, round: Round) -> Int {
    with_format!(kind, F => {
        Int::new(kind.width(), FloatConvert::<F>::convert_r(value, round, &mut false).value.to_bits())
    }, pair => {
        let larger = narrow(FloatKind::Double, value, Round::NearestTiesToEven);
        let rest = (value - widen(FloatKind::Double, &larger)).value;
        narrow(FloatKind::Double, if rest.is_finite() { rest } else { Quad::ZERO }, round).concat(&larger)
    })
}

/// A finite magnitude other than zero, as 113 bits and the power of two that scales them.
fn decompose(value: Quad) -> (u128, i32) {
    let power = value.ilogb() - (Quad::PRECISION as i32 - 1);
    (value.abs().scalbn(-power).to_u128(128).value, power)
}

fn to_int(value: Quad, width: u32) -> Int {
    if !value.is_finite_non_zero() {
        return Int::zero(width);
    }
    let (significand, power) = decompose(value);
    let whole = significand.unbounded_shr(power.min(0).unsigned_abs());
    let magnitude = Int::new(width, whole).shl(power.max(0).unsigned_abs());
    if value.is_negative() { magnitude.neg() } else { magnitude }
}

pub(crate) fn from_int(kind: FloatKind, int: &Int, signed: bool, rounding: Rounding) -> Int {
    let negative = signed && int.is_negative();
    let magnitude = if negative { int.neg() } else { int.clone() };
    let dropped = (magnitude.width() - magnitude.leading_zeros()).saturating_sub(127);
    let kept = (magnitude.lshr(dropped).low_bits() | u128::from(magnitude.trailing_zeros() < dropped)) as i128;
    let (kept, round) = (if negative { -kept } else { kept }, round(rounding));
    let bits = with_format!(kind, F => F::from_i128_r(kept, round).value.scalbn_r(dropped as i32, round).to_bits(),
        pair => DoubleDouble::from_i128_r(kept, round).value.scalbn_r(dropped as i32, round).to_bits());
    Int::new(kind.width(), bits)
}

/// The root, so that narrowing it to `kind` rounds correctly.
fn square_root(value: Quad, kind: FloatKind) -> Quad {
    if value.is_negative() && value.is_non_zero() && !value.is_nan() {
        return Quad::NAN;
    }
    if !value.is_finite_non_zero() {
        return (value + value).value;
    }
    let (significand, power) = decompose(value);
    let shift = 120 + power.rem_euclid(2);
    let square = Int::new(256, significand).to_unsigned() << shift;
    let root = square.sqrt();
    let inexact = &root * &root != square;
    let root = Int::from_big(128, root).low_bits() | u128::from(inexact);
    // The root has 117 bits. Rounding it to odd first keeps a second rounding innocent.
    let root = if kind == FloatKind::Fp128 { root } else { root & !0xff | u128::from(root & 0xff != 0) << 8 };
    Quad::from_u128(root).value.scalbn((power - shift) / 2)
}
