//! Vector operations that take a few SSE2 instructions.

use bezoar_ir::{BinaryOp, Int, Intrinsic, Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};

use super::assembly;
use crate::Features;

pub fn operation<'e>(features: Features, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    let (context, ty) = (expander.context(), operation.ty);
    let width =
        context.as_vector(ty).filter(|vector| !vector.scalable && context.bit_size(ty) == 128)?.element.int_width()?;
    if !matches!(width, 8 | 16 | 32 | 64) {
        return None;
    }
    match (operation.action, &expander.all_operands(operation)[..]) {
        (Action::Op(Op::Binary(BinaryOp::Mul)), &[left, right]) => Some(multiply(left, right)),
        (Action::Op(Op::Binary(op)), &[value, amount]) if op.is_shift() => shift(op, value, amount),
        (Action::Intrinsic(Intrinsic::UmulHigh), &[left, right]) if width == 32 => Some(product_halves(left, right, 1)),
        (Action::Op(Op::InsertElement), &[vector, lane, index])
            if width == 8 && !features.contains(Features::SSE41) =>
        {
            Some(insert_byte(vector, lane, index.as_u64().filter(|&index| index < 16)? as u32))
        }
        _ => None,
    }
}

pub fn sign_bits(register: Term<'_>) -> Term<'_> {
    let expander = register.expander;
    let signs = |template, register| assembly(expander, template, "=r,x", Type::I32, &[register]);
    match register.width() {
        8 => signs("pmovmskb $0, $1", register),
        16 => signs("pmovmskb $0, $1", binary("packsswb", register, register.number(0))),
        32 => signs("movmskps $0, $1", register),
        _ => signs("movmskpd $0, $1", register),
    }
}

fn binary<'e>(mnemonic: &str, left: Term<'e>, right: Term<'e>) -> Term<'e> {
    assembly(left.expander, &format!("{mnemonic} $0, $2"), "=x,0,x", left.ty, &[left, right])
}

/// The same register, with lanes of `width` bits.
fn in_lanes(register: Term<'_>, width: u32) -> Term<'_> {
    register.bitcast(register.expander.context().vector_type(Type::int(width), 128 / width))
}

fn multiply<'e>(left: Term<'e>, right: Term<'e>) -> Term<'e> {
    if let Some(factor) = right.uniform().filter(Int::is_power_of_two) {
        return left << factor.trailing_zeros();
    }
    match left.width() {
        8 => {
            let [first, second] = [left, right].map(|side| in_lanes(side, 16));
            (((first * second) & 0xff) | ((first >> 8) * (second & 0xff00))).bitcast(left.ty)
        }
        32 => product_halves(left, right, 0),
        _ => {
            let cross = |high: Term<'e>, low| {
                if high.is_below_bit(32) { high.number(0) } else { binary("pmuludq", high >> 32, low) }
            };
            binary("pmuludq", left, right) + ((cross(left, right) + cross(right, left)) << 32)
        }
    }
}

/// The lower or the upper `half` of each product of 32-bit lanes.
fn product_halves<'e>(left: Term<'e>, right: Term<'e>, half: u32) -> Term<'e> {
    let odd = |side: Term<'e>| if side.uniform().is_some() { side } else { side.shuffle(side, [1, 1, 3, 3]) };
    binary("pmuludq", left, right)
        .shuffle(binary("pmuludq", odd(left), odd(right)), [0, 4, 2, 6].map(|lane| lane + half))
}

fn shift<'e>(op: BinaryOp, value: Term<'e>, amount: Term<'e>) -> Option<Term<'e>> {
    let (expander, width) = (value.expander, value.width());
    let count = amount
        .uniform()
        .map(|count| expander.term(expander.context().big_int(count)))
        .or_else(|| expander.splatted(amount))?;
    Some(match (op, width) {
        (BinaryOp::AShr, 8) if count.as_u64() == Some(7) => value.less(0).resize(8, true),
        (BinaryOp::AShr, 64) if count.as_u64() == Some(63) => {
            let signs = in_lanes(value, 32).sign();
            signs.shuffle(signs, [1, 1, 3, 3]).bitcast(value.ty)
        }
        (BinaryOp::AShr, 8 | 64) => {
            let sign = value.number(Int::signed_min(width)) >> amount;
            ((value >> amount) ^ sign) - sign
        }
        (_, 8) => {
            let kept = expander.splat(count.number(-1).binary(op, count), 16);
            in_lanes(value, 16).binary(op, expander.splat(count.fit(16), 8)).bitcast(value.ty) & kept
        }
        _ => {
            let stem = match op {
                BinaryOp::Shl => "psll",
                BinaryOp::LShr => "psrl",
                _ => "psra",
            };
            shift_by_scalar(&format!("{stem}{}", ["w", "d", "q"][width as usize / 32]), value, count)
        }
    })
}

pub(super) fn shift_by_scalar<'e>(mnemonic: &str, value: Term<'e>, count: Term<'e>) -> Term<'e> {
    match count.as_u64() {
        Some(count) => {
            assembly(value.expander, &format!("{mnemonic} $0, {}", count.min(255)), "=x,0", value.ty, &[value])
        }
        None => binary(mnemonic, value, in_lanes(value.number(0), 64).with_lane(0, count.fit(64))),
    }
}

/// Replaces the word that holds the byte.
fn insert_byte<'e>(vector: Term<'e>, byte: Term<'e>, index: u32) -> Term<'e> {
    let (words, shift) = (in_lanes(vector, 16), index % 2 * 8);
    let word = (words.lane(index / 2) & (0xff00 >> shift)) | (byte.fit(16) << shift);
    words.with_lane(index / 2, word).bitcast(vector.ty)
}
