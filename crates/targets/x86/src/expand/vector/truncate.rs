//! Truncating lanes. Often that ends an idiom, which computes in wide lanes what one instruction does in narrow ones.

use bezoar_ir::{BinaryOp, CastOp, Int, Intrinsic, Op, Type};
use bezoar_legalise::Term;

use super::pieces::{self, in_lanes, instruction, is_in_registers};
use crate::Features;

/// How much logic on comparisons is looked through.
const MAX_DEPTH: u32 = 3;

pub fn lanes(features: Features, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let context = value.expander.context();
    if !is_in_registers(context, value.ty) || !is_in_registers(context, ty) {
        return None;
    }
    (average(features, value, ty).or_else(|| high_product(value, ty)))
        .or_else(|| saturated(features, value, ty))
        .or_else(|| shuffled(features, value, ty))
}

/// The vector of type `ty` that `wide` is the extension of.
pub fn unextended(wide: Term<'_>, op: CastOp, ty: Type) -> Option<Term<'_>> {
    let Some(number) = wide.uniform() else {
        return wide.made_by(Op::Cast(op)).map(|[narrow]| narrow).filter(|narrow| narrow.ty == ty);
    };
    let narrow = wide.expander.zero(ty).number(number.clone());
    (narrow.cast(op, wide.ty).uniform()? == number).then_some(narrow)
}

/// `(a + b + 1) >> 1`, with the sum in any order.
fn average(features: Features, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let [sum, distance] = value.made_by(Op::Binary(BinaryOp::LShr))?;
    let [first, second] = sum.made_by(Op::Binary(BinaryOp::Add))?;
    let mut terms = [[first, second], [second, first]].into_iter().find_map(|[inner, other]| {
        inner.made_by(Op::Binary(BinaryOp::Add)).map(|[left, right]| vec![left, right, other])
    })?;
    terms.remove(terms.iter().position(|term| term.as_u64() == Some(1))?);
    let pair = [unextended(terms[0], CastOp::ZExt, ty)?, unextended(terms[1], CastOp::ZExt, ty)?];
    let names = match (distance.as_u64()?, pair[0].width()) {
        (1, 8) => ["sse2.pavg.b", "avx2.pavg.b", "avx512.pavg.b.512"],
        (1, 16) => ["sse2.pavg.w", "avx2.pavg.w", "avx512.pavg.w.512"],
        _ => return None,
    };
    Some(pieces::join(ty, pieces::each_pair(features, pair, |pair| instruction(&names, pair[0].width(), &pair))))
}

/// The upper half of the product of two words.
fn high_product(value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let [product, distance] =
        [BinaryOp::LShr, BinaryOp::AShr].into_iter().find_map(|op| value.made_by(Op::Binary(op)))?;
    let [left, right] = product.made_by(Op::Binary(BinaryOp::Mul))?;
    if distance.as_u64()? != 16 || value.expander.context().lane_type(ty) != Type::I16 {
        return None;
    }
    [(CastOp::ZExt, Intrinsic::UmulHigh), (CastOp::SExt, Intrinsic::SmulHigh)]
        .into_iter()
        .find_map(|(op, intrinsic)| Some(unextended(left, op, ty)?.apply(intrinsic, [unextended(right, op, ty)?])))
}

/// Packing saturates. That suits a value that is clamped to the narrow range, or that lies in it anyway.
fn saturated(features: Features, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (width, to) = (value.width(), value.expander.zero(ty).width());
    let bounds = |least: i64, most: i64| [least, most].map(|bound| Int::from_signed(width, bound.into()));
    let (mut value, is_signed) = match clamped(value) {
        _ if width > 32 => return None,
        Some((inner, own)) if own == bounds(-1 << (to - 1), (1 << (to - 1)) - 1) => (inner, true),
        Some((inner, own)) if own == bounds(0, (1 << to) - 1) => (inner, false),
        _ if features.contains(Features::AVX512) => return None,
        _ if value.expander.registers(value).into_iter().all(|register| is_mask(register, MAX_DEPTH)) => (value, true),
        _ if is_below_bit(value, to) => (value, false),
        _ => return None,
    };
    if !is_signed && to == 16 && !features.contains(Features::SSE41) {
        return None;
    } else if width > 2 * to {
        value = packed(features, value, true);
    }
    Some(packed(features, value, is_signed))
}

/// A value, and the signed bounds that it is held between.
fn clamped(value: Term<'_>) -> Option<(Term<'_>, [Int; 2])> {
    let nested = |outer: Intrinsic, inner: Intrinsic| {
        let [rest, last] = value.made_by(outer)?;
        let [value, first] = rest.made_by(inner)?;
        Some((value, first.uniform()?, last.uniform()?))
    };
    (nested(Intrinsic::Smin, Intrinsic::Smax).map(|(value, least, most)| (value, [least, most])))
        .or_else(|| nested(Intrinsic::Smax, Intrinsic::Smin).map(|(value, most, least)| (value, [least, most])))
}

fn is_below_bit(value: Term<'_>, bit: u32) -> bool {
    let constant = |action| value.made_by::<2>(action)?[1].as_u64();
    constant(Op::Binary(BinaryOp::LShr).into()).is_some_and(|distance| distance >= (value.width() - bit).into())
        || [Op::Binary(BinaryOp::And).into(), Intrinsic::Umin.into()]
            .into_iter()
            .any(|action: bezoar_legalise::Action| constant(action).is_some_and(|most| most >> bit == 0))
}

/// Whether each lane of a register is 0 or -1.
fn is_mask(register: Term<'_>, depth: u32) -> bool {
    let joins_masks = |op| {
        register
            .made_by::<2>(Op::Binary(op))
            .is_some_and(|sides| sides.into_iter().all(|side| is_mask(side, depth - 1)))
    };
    register.is_comparison()
        || register.uniform().is_some_and(|number| number.is_all_ones())
        || (depth > 0 && [BinaryOp::And, BinaryOp::Or, BinaryOp::Xor].into_iter().any(joins_masks))
}

/// Halves the width of signed lanes, and saturates them to the signed or the unsigned range.
fn packed(features: Features, value: Term<'_>, is_signed: bool) -> Term<'_> {
    let (expander, to) = (value.expander, value.width() / 2);
    let names = match (to, is_signed) {
        (8, true) => ["sse2.packsswb.128", "avx2.packsswb"],
        (8, false) => ["sse2.packuswb.128", "avx2.packuswb"],
        (_, true) => ["sse2.packssdw.128", "avx2.packssdw"],
        (_, false) => ["sse41.packusdw", "avx2.packusdw"],
    };
    let is_wide = features.contains(Features::AVX2) && value.lane_count() * to >= 256;
    let registers = expander.registers_of(value, if is_wide { 256 } else { 128 });
    let results = registers.chunks(2).map(|pair| {
        let result = instruction(&names, to, &[pair[0], pair[pair.len() - 1]]);
        // The instruction packs each half of its registers alone.
        let quadwords = in_lanes(result, 64);
        if is_wide { quadwords.shuffle(quadwords, [0, 2, 1, 3]).bitcast(result.ty) } else { result }
    });
    expander.join_registers(value.with_width(to), &results.collect::<Vec<_>>())
}

/// Leaves the choice of instructions to the shuffle planner. Without `pshufb`, halving step by step is better.
fn shuffled(features: Features, value: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (expander, to) = (value.expander, value.expander.zero(ty).width());
    if !features.contains(Features::SSSE3) {
        return None;
    }
    let lanes = pieces::integers_at_once(features, value, if value.width() == 16 { 8 } else { 32 });
    let registers = pieces::cut(value, lanes);
    if registers.len() == 1 || features.contains(Features::AVX512) {
        let kept = |register| {
            let (narrow, stride) = (in_lanes(register, to), value.width() / to);
            pieces::shuffle([narrow, expander.poison(narrow.ty)], (0..lanes).map(|lane| Some(stride * lane)))
        };
        return Some(pieces::join(ty, registers.into_iter().map(kept).collect()));
    }
    let half = value.width() / 2;
    let halved = registers.chunks(2).map(|pair| {
        let [first, second] = [pair[0], pair[pair.len() - 1]].map(|register| in_lanes(register, half));
        first.shuffle(second, (0..2 * lanes).map(|lane| 2 * lane))
    });
    Some(pieces::join(value.with_width(half), halved.collect()).fit(to))
}
