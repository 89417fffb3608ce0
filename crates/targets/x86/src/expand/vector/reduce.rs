//! The reductions that have a quicker way than halving the vector again and again.

use bezoar_ir::Intrinsic::{self, *};
use bezoar_ir::{BinaryOp, CastOp, Int, Op, Type};
use bezoar_legalise::Term;

use super::pieces::{self, in_lanes, instruction};
use super::truncate::unextended;
use crate::Features;

pub fn reduction(features: Features, intrinsic: Intrinsic, vector: Term<'_>) -> Option<Term<'_>> {
    let (count, width) = (vector.lane_count(), vector.width());
    let has_sse41 = features.contains(Features::SSE41) && count.is_power_of_two();
    match intrinsic {
        VectorReduceAdd => {
            count_of_mask(vector).or_else(|| byte_sum(features, vector)).or_else(|| dot_product(features, vector))
        }
        // The selector takes the narrower ones.
        VectorReduceOr if has_sse41 && count * width > 128 => {
            let [low, high] = halves(vector);
            Some(reduce(intrinsic, low | high))
        }
        VectorReduceUmin | VectorReduceUmax | VectorReduceSmin | VectorReduceSmax
            if has_sse41 && width <= 16 && count * width >= 128 =>
        {
            Some(extreme(intrinsic, vector))
        }
        _ => None,
    }
}

fn reduce(intrinsic: Intrinsic, vector: Term<'_>) -> Term<'_> {
    vector.expander.emit(intrinsic, vector.lane_type(), &[vector])
}

fn halves(vector: Term<'_>) -> [Term<'_>; 2] {
    let half = vector.lane_count() / 2;
    [0, half].map(|start| vector.shuffle(vector, start..start + half))
}

fn total<'e>(registers: Vec<Term<'e>>, width: u32) -> Option<Term<'e>> {
    Some(reduce(VectorReduceAdd, registers.into_iter().reduce(|sum, next| sum + next)?).fit(width))
}

/// Fills whole registers, so that no lane to spare is added.
fn with_zeros(vector: Term<'_>) -> Term<'_> {
    let (count, least) = (vector.lane_count(), 128 / vector.width());
    let lanes = count.next_power_of_two().max(least);
    if lanes == count { vector } else { vector.shuffle(vector.number(0), (0..lanes).map(|lane| lane.min(count))) }
}

fn count_of_mask(vector: Term<'_>) -> Option<Term<'_>> {
    let [mask] = vector.made_by(Op::Cast(CastOp::ZExt)).filter(|[mask]| mask.width() == 1)?;
    Some(mask.bitcast(Type::int(mask.lane_count())).apply(Ctpop, []).fit(vector.width()))
}

/// A sum of bytes, or of the distances between bytes.
fn byte_sum(features: Features, vector: Term<'_>) -> Option<Term<'_>> {
    let bytes = |wide| unextended(wide, CastOp::ZExt, vector.with_width(8));
    let pair = match vector.made_by(Abs) {
        _ if vector.lane_count() < 8 => return None,
        _ if vector.width() == 8 => [vector, vector.number(0)],
        Some([difference, _]) => {
            let [left, right] = difference.made_by(Op::Binary(BinaryOp::Sub))?;
            [bytes(left)?, bytes(right)?]
        }
        None => [bytes(vector)?, bytes(vector.number(0))?],
    };
    let sums = |pair: [_; 2]| instruction(&["sse2.psad.bw", "avx2.psad.bw", "avx512.psad.bw.512"], 64, &pair);
    total(pieces::each_pair(features, pair.map(with_zeros), sums), vector.width())
}

/// A sum of the products of signed words.
fn dot_product(features: Features, vector: Term<'_>) -> Option<Term<'_>> {
    let [left, right] = vector.made_by(Op::Binary(BinaryOp::Mul))?;
    if vector.width() != 32 {
        return None;
    }
    let words = |wide| unextended(wide, CastOp::SExt, vector.with_width(16)).map(with_zeros);
    let sums = |pair: [_; 2]| instruction(&["sse2.pmadd.wd", "avx2.pmadd.wd", "avx512.pmaddw.d.512"], 32, &pair);
    total(pieces::each_pair(features, [words(left)?, words(right)?], sums), 32)
}

/// `phminposuw` finds the least unsigned word. Flipping some bits turns the other orders into that one.
fn extreme(intrinsic: Intrinsic, mut vector: Term<'_>) -> Term<'_> {
    let width = vector.width();
    let (step, flipped) = match intrinsic {
        VectorReduceUmin => (Umin, Int::zero(width)),
        VectorReduceUmax => (Umax, Int::all_ones(width)),
        VectorReduceSmin => (Smin, Int::signed_min(width)),
        _ => (Smax, Int::signed_max(width)),
    };
    while vector.lane_count() * width > 128 {
        let [low, high] = halves(vector);
        vector = low.apply(step, [high]);
    }
    vector = vector ^ flipped.clone();
    if width == 8 {
        vector = vector.apply(Umin, [in_lanes(in_lanes(vector, 16) >> 8, 8)]);
    }
    in_lanes(instruction(&["sse41.phminposuw"], 16, &[in_lanes(vector, 16)]), 32).lane(0).fit(width) ^ flipped
}
