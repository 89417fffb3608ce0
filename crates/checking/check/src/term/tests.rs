//! Random terms, built both with their rewrites and as plain numbers.

use std::time::{Duration, Instant};

use bezoar_ir::{BinaryOp, Int, IntPredicate};
use bezoar_semantics::{Bits, Count};
use fastrand::Rng;

use super::{Kind, Model, Term, TermPool};

pub const WIDTHS: [u32; 6] = [1, 2, 3, 8, 13, 16];

pub fn far_off() -> Instant {
    Instant::now() + Duration::from_secs(3600)
}

/// An expression that depends only on the state of `random`. `variable` gives one by its number and width.
pub fn expression<B: Bits>(random: &mut Rng, width: u32, depth: u32, variable: &impl Fn(u32, u32) -> B) -> B {
    let pick = if depth == 0 { random.u8(..3) } else { random.u8(..16) };
    let other = WIDTHS[random.usize(..WIDTHS.len())];
    let mut own = random.fork();
    let signed = random.bool();
    let mut operand = |width| expression(random, width, depth.saturating_sub(1), variable);
    match pick {
        0 | 1 => variable(pick.into(), width),
        2 => variable(0, width).constant(crate::solve::sample(&mut own, width, &[], 64)),
        3..=7 => operand(width).binary(BinaryOp::ALL[own.usize(..13)], &operand(width)),
        8 | 9 => operand(other).compare(IntPredicate::ALL[own.usize(..10)], &operand(other)).fit(width, signed),
        10 => operand(1).select(&operand(width), &operand(width)),
        11 => operand(width + other).extract(own.u32(..=other), width),
        12 if width > other => operand(other).concat(&operand(width - other)),
        13 => operand(other).overflows(BinaryOp::ALL[own.usize(..3)], signed, &operand(other)).fit(width, false).not(),
        14 => operand(width).count([Count::Ones, Count::LeadingZeros, Count::TrailingZeros][own.usize(..3)]),
        _ => operand(other).fit(width, signed),
    }
}

pub fn value_of(seed: u64, number: u32, width: u32) -> Int {
    crate::solve::sample(&mut Rng::with_seed(seed << 16 | u64::from(number << 8 | width)), width, &[], 64)
}

#[test]
fn rewriting_keeps_the_value() {
    let arena = typed_arena::Arena::new();
    let pool = TermPool::new(&arena, far_off());
    for seed in 0..12_000 {
        let width = WIDTHS[seed as usize % WIDTHS.len()];
        let depth = 1 + seed as u32 % 5;
        let term = expression(&mut Rng::with_seed(seed), width, depth, &|number, width| {
            pool.uninterpreted("x", number, width, &[])
        });
        for run in 4 * seed..4 * seed + 4 {
            let wanted =
                expression(&mut Rng::with_seed(seed), width, depth, &|number, width| value_of(run, number, width));
            let invent = move |term: Term<'_>| {
                if let Kind::Uninterpreted(_, number) = term.kind {
                    value_of(run, number, term.width)
                } else {
                    unreachable!()
                }
            };
            assert_eq!(*Model::new(invent).value(term), wanted, "seed {seed}");
        }
    }
    assert_eq!(pool.within_limits(), Ok(()));
}
