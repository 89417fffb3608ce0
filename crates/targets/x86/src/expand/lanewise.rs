//! Lane-wise integer operations that take a few instructions, at any width that has integer instructions.
//!
//! Two patterns lead to instructions that no one operation describes. A `mul` of quadwords whose upper halves are zero
//! is `pmuludq`, and a shift by a splat takes one count for all lanes.

use bezoar_ir::{BinaryOp, Convention, Int, Intrinsic, Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};

use super::vector::in_lanes;
use crate::registers::size_in;
use crate::{Features, packed};

const LOW_HALF: u64 = 0xffff_ffff;

pub fn operation<'e>(features: Features, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    use Intrinsic::*;
    let (context, ty) = (expander.context(), operation.ty);
    let width = context.as_vector(ty)?.element.int_width()?;
    if !expander.is_legal(ty) || !features.has_integers(size_in(context, ty), width) {
        return None;
    }
    let shuffles_bytes = features.contains(Features::SSSE3) && features.has_integers(size_in(context, ty), 8);
    match (operation.action, &expander.all_operands(operation)[..]) {
        (Action::Op(Op::Binary(BinaryOp::Mul)), &[left, right]) => Some(multiply(left, right)),
        (Action::Op(Op::Binary(op)), &[value, amount]) if op.is_shift() => shift(features, op, value, amount),
        (Action::Intrinsic(UmulHigh), &[left, right]) if width == 32 => Some(high_products(left, right)),
        (Action::Intrinsic(SmulHigh), &[left, right]) if width == 32 => {
            Some(high_products(left, right) - (left.sign() & right) - (right.sign() & left))
        }
        (Action::Intrinsic(Ctpop), &[value]) if shuffles_bytes => Some(count_ones(value)),
        (Action::Intrinsic(Bswap), &[value]) if shuffles_bytes => Some(moved_bytes(value, |byte| width / 8 - 1 - byte)),
        (Action::Intrinsic(intrinsic @ (Fshl | Fshr)), &[high, low, amount])
            if shuffles_bytes && high.value == low.value =>
        {
            let right = amount.as_u64().filter(|bits| bits.is_multiple_of(8))? % u64::from(width);
            let right = if intrinsic == Fshl { width - right as u32 } else { right as u32 };
            Some(moved_bytes(high, |byte| (byte + right / 8) % (width / 8)))
        }
        _ => None,
    }
}

/// Takes each byte of a lane from the byte of that lane which `source` names.
fn moved_bytes(value: Term<'_>, source: impl Fn(u32) -> u32) -> Term<'_> {
    let (bytes, size) = (in_lanes(value, 8), value.width() / 8);
    let indices = (0..bytes.lane_count()).map(|byte| byte - byte % size + source(byte % size));
    bytes.shuffle(value.expander.poison(bytes.ty), indices).bitcast(value.ty)
}

/// Calls the one of three intrinsics that suits the size of its operands.
fn by_size<'e>(names: [&str; 3], ty: Type, operands: [Term<'e>; 2]) -> Term<'e> {
    let expander = operands[0].expander;
    let name = names[expander.context().bit_size(ty).ilog2() as usize - 7];
    expander.call_named(&format!("llvm.x86.{name}"), Convention::C, ty, &operands)
}

/// Looks up each nibble with `pshufb`, and adds the counts of a lane's bytes.
fn count_ones(value: Term<'_>) -> Term<'_> {
    let (expander, context, bytes) = (value.expander, value.expander.context(), in_lanes(value, 8));
    if value.width() == 8 {
        let count = |byte: u32| context.int(Type::I8, (byte % 16).count_ones().into());
        let table = expander.term(context.aggregate(bytes.ty, &(0..bytes.lane_count()).map(count).collect::<Vec<_>>()));
        let look_up =
            |nibbles| by_size(["ssse3.pshuf.b.128", "avx2.pshuf.b", "avx512.pshuf.b.512"], bytes.ty, [table, nibbles]);
        return look_up(bytes & 15) + look_up(bytes >> 4);
    }
    let counts = bytes.apply(Intrinsic::Ctpop, []);
    if value.width() == 64 {
        return by_size(["sse2.psad.bw", "avx2.psad.bw", "avx512.psad.bw.512"], value.ty, [counts, counts.number(0)]);
    }
    (3..value.width().ilog2()).fold(counts.bitcast(value.ty), |sums, stage| sums + (sums >> (1u32 << stage))) & 0xff
}

/// The full products of the low halves of quadwords.
fn low_products<'e>(left: Term<'e>, right: Term<'e>) -> Term<'e> {
    let factors = [left, right].map(|side| if side.is_below_bit(32) { side } else { side & LOW_HALF });
    left.expander.pattern(Op::Binary(BinaryOp::Mul), left.ty, &factors)
}

/// The full products of the even doublewords, and of the odd ones.
fn products<'e>(left: Term<'e>, right: Term<'e>) -> [Term<'e>; 2] {
    let [left, right] = [left, right].map(|side| in_lanes(side, 64));
    [low_products(left, right), low_products(left >> 32, right >> 32)]
}

fn high_products<'e>(left: Term<'e>, right: Term<'e>) -> Term<'e> {
    let [even, odd] = products(left, right);
    ((even >> 32) | (odd & !LOW_HALF)).bitcast(left.ty)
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
        32 => {
            let [even, odd] = products(left, right);
            ((even & LOW_HALF) | (odd << 32)).bitcast(left.ty)
        }
        _ => {
            let cross = |high: Term<'e>, low| {
                if high.is_below_bit(32) { high.number(0) } else { low_products(high >> 32, low) }
            };
            low_products(left, right) + ((cross(left, right) + cross(right, left)) << 32)
        }
    }
}

fn shift<'e>(features: Features, op: BinaryOp, value: Term<'e>, amount: Term<'e>) -> Option<Term<'e>> {
    let (expander, width) = (value.expander, value.width());
    let constant = amount.uniform().map(|count| expander.term(expander.context().big_int(count)));
    let count = constant.or_else(|| expander.splatted(amount));
    Some(match (op, width, count) {
        (BinaryOp::AShr, 8, _) if amount.as_u64() == Some(7) => value.less(0).resize(8, true),
        (BinaryOp::AShr, 64, _) if amount.as_u64() == Some(63) => {
            let signs = in_lanes(value, 32).sign();
            signs.shuffle(signs, (0..signs.lane_count()).map(|lane| lane | 1)).bitcast(value.ty)
        }
        (BinaryOp::AShr, 64, None) if !features.contains(Features::AVX2) => return None,
        (BinaryOp::AShr, 64, _) | (BinaryOp::AShr, 8, Some(_)) => {
            let sign = value.number(Int::signed_min(width)) >> amount;
            ((value >> amount) ^ sign) - sign
        }
        (_, 8, Some(count)) => {
            let (words, kept) =
                (in_lanes(value, 16), expander.splat(count.number(-1).binary(op, count), value.lane_count()));
            shift_all(features, op, words, count.fit(16)).bitcast(value.ty) & kept
        }
        (_, _, Some(count)) => shift_all(features, op, value, count),
        (BinaryOp::Shl, ..=32, None) if amount.value.as_constant().is_some() => value * powers_of_two(amount),
        (_, ..=16, None) => (0..width.ilog2()).fold(value, |value, stage| {
            (amount << (width - 1 - stage)).less(0).select(value.binary(op, 1u32 << stage), value)
        }),
        _ => return None,
    })
}

/// Shifts all lanes by one scalar.
fn shift_all<'e>(features: Features, op: BinaryOp, value: Term<'e>, count: Term<'e>) -> Term<'e> {
    let expander = value.expander;
    if let Some(count) = count.uniform() {
        return value.binary(op, count);
    }
    let size = size_in(expander.context(), value.ty);
    if packed::variable_shift(features, Op::Binary(op).into(), value.lane_type(), size).is_some() {
        return value.binary(op, expander.splat(count, value.lane_count()));
    }
    let (nothing, zeros) = (expander.poison(value.ty), expander.zero(value.with_width(32)));
    let first = expander.pattern(Op::InsertElement, value.ty, &[nothing, count, expander.zero(Type::I32)]);
    let splat = expander.pattern(Op::ShuffleVector, value.ty, &[first, nothing, zeros]);
    expander.pattern(Op::Binary(op), value.ty, &[value, splat])
}

/// The factors that shift left by these constants. One that is out of range may give anything.
fn powers_of_two(amounts: Term<'_>) -> Term<'_> {
    let (expander, width) = (amounts.expander, amounts.width());
    let power = |amount: Term<'_>| {
        expander.context().big_int(Int::new(width, 1 << (amount.as_u64().unwrap_or(0) % u64::from(width))))
    };
    let lanes: Vec<_> = expander.lanes(amounts).into_iter().map(power).collect();
    expander.term(expander.context().aggregate(amounts.ty, &lanes))
}
