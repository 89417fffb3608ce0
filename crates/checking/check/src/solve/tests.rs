//! Gates and floats against concrete evaluation.

use bezoar_ir::{FloatKind, Int};
use bezoar_semantics::float::{Float, field_widths};
use bezoar_semantics::{Bits, FloatOp, Rounding};
use fastrand::Rng;

use super::lazy::LazyBlaster;
use super::sample;
use crate::term::tests::{WIDTHS, expression, far_off, value_of};
use crate::term::{Kind, TermPool, cone, float};

#[test]
fn gates_compute_what_numbers_do() {
    let arena = typed_arena::Arena::new();
    let pool = TermPool::new(&arena, far_off());
    for seed in 0..1500 {
        let width = WIDTHS[seed as usize % WIDTHS.len()];
        let depth = 1 + seed as u32 % 3;
        let term = expression(&mut Rng::with_seed(seed), width, depth, &|number, width| {
            pool.uninterpreted("x", number, width, &[])
        });
        let wanted =
            expression(&mut Rng::with_seed(seed), width, depth, &|number, width| value_of(seed, number, width));
        let mut lazy = LazyBlaster::new(&pool, &[]);
        for variable in cone([term], |_| true) {
            if let Kind::Uninterpreted(_, number) = variable.kind {
                lazy.require(variable.equals(&pool.constant(value_of(seed, number, variable.width)))).unwrap();
            }
        }
        let is_right = term.equals(&pool.constant(wanted));
        assert!(lazy.solve(is_right, far_off()).unwrap().is_some(), "seed {seed}");
        assert!(lazy.solve(!is_right, far_off()).unwrap().is_none(), "seed {seed}");
    }
}

/// Favours exponents near one and at the ends, and fractions with long runs.
fn any_float(random: &mut Rng, kind: FloatKind) -> Int {
    let (fraction, exponent) = field_widths(kind);
    let magnitude = random.u32(1..70);
    let field = sample(random, exponent, &[], magnitude).xor(&if random.bool() {
        Int::signed_min(exponent)
    } else {
        Int::zero(exponent)
    });
    Int::new(1, random.u128(..2)).concat(&field).concat(&sample(random, fraction, &[], 200))
}

#[test]
fn floats_are_those_of_ieee_754() {
    use FloatOp::*;
    let kinds = [FloatKind::Half, FloatKind::BFloat, FloatKind::Float, FloatKind::Double];
    let mut random = Rng::with_seed(1);
    let roundings = [Rounding::NearestEven, Rounding::NearestAway, Rounding::Up, Rounding::Down, Rounding::TowardZero];
    let others = [
        Add,
        Mul,
        Div,
        MulAdd,
        Sqrt,
        Less,
        Equal,
        ToInt(8),
        ToInt(64),
        FromInt { signed: true },
        FromInt { signed: false },
    ];
    for op in others.into_iter().chain(roundings.map(ToIntegral)).chain(kinds.map(Convert)) {
        for kind in kinds.into_iter().cycle().take(4000) {
            let mut operands = [(); 3].map(|()| any_float(&mut random, kind));
            if let FromInt { .. } = op {
                let width = random.u32(1..130);
                operands[0] = sample(&mut random, width, &[], 200);
            }
            let found = float::lower(op, kind, &operands).unwrap();
            let wanted = Bits::float(op, kind, &operands.each_ref());
            let is_nan = |bits: &Int| {
                !matches!(op, Less | Equal | ToInt(_))
                    && Float { kind: if let Convert(to) = op { to } else { kind }, bits }.is_nan().bit(0)
            };
            assert!(
                found == wanted || (is_nan(&found) && is_nan(&wanted)),
                "{op:?} {kind} {operands:x?}: {found:x?}, not {wanted:x?}"
            );
        }
    }
}
