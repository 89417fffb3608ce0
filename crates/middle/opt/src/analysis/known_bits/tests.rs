//! Whatever is said of a set of values must hold of each, as the constant folder computes it.

use bezoar_ir::{BinaryOp, CastOp, Constant, Context, Flags, IntPredicate, Intrinsic, Op, Type};
use bezoar_semantics::fold;
use fastrand::Rng;

use super::KnownBits;
use super::*;

const ROUNDS: usize = 4000;
const WIDTHS: [u32; 7] = [1, 2, 4, 8, 32, 63, 64];

/// A few values that lie near each other or near an edge, and a description of them all.
fn sample(random: &mut Rng, width: u32) -> (Vec<u64>, KnownBits) {
    let centre = [0, 1 << (width - 1), random.u64(..), random.u64(..70)][random.usize(..4)];
    let spread = low_mask(random.u32(..=width)) << random.u32(..3);
    let mut near = || centre.wrapping_add(random.u64(..) & spread).wrapping_sub(random.u64(..2)) & low_mask(width);
    let values = vec![near(), near(), near()];
    let known = values.iter().map(|&bits| KnownBits::constant(width, bits)).reduce(|all, one| all.union(&one));
    (values, known.unwrap().reduced())
}

/// Calls `check` with two descriptions and a value of each.
fn for_pairs(mut check: impl FnMut(&Context, &mut Rng, [&KnownBits; 2], [Constant; 2])) {
    let (context, mut random) = (Context::default(), Rng::with_seed(1));
    for round in 0..ROUNDS {
        let width = WIDTHS[round % WIDTHS.len()];
        let [(lefts, left), (rights, right)] = [(); 2].map(|()| sample(&mut random, width));
        for pair in lefts.into_iter().zip(rights) {
            let pair = <[u64; 2]>::from(pair).map(|bits| context.int(Type::int(width), bits as i64));
            check(&context, &mut random, [&left, &right], pair);
        }
    }
}

/// The result is described, unless it is poison, and the implied flags do not change it.
fn check_operation(context: &Context, op: Op, [flags, implied]: [Flags; 2], operands: &[Constant], known: KnownBits) {
    let run = |flags| context.as_u64(fold::operation(context, op, flags, Type::int(known.width), operands).unwrap());
    assert!(run(flags).is_none_or(|bits| known.contains(bits)), "{op:?} {flags:?} {operands:?} {known:?}");
    assert_eq!(run(flags), run(flags | implied), "{op:?} {implied:?}");
}

#[test]
fn binary_operations() {
    for_pairs(|context, random, [left, right], operands| {
        for &op in BinaryOp::ALL.iter().filter(|op| !op.is_float()) {
            let flags = Flags::from_bits_truncate(random.u16(..)) & Op::Binary(op).allowed_flags();
            let (known, implied) =
                (KnownBits::binary(op, flags, left, right), KnownBits::implied_flags(op, left, right));
            check_operation(context, Op::Binary(op), [flags, implied], &operands, known);
        }
    });
}

#[test]
fn casts() {
    for_pairs(|context, random, [from, _], [operand, _]| {
        for width in WIDTHS.into_iter().filter(|&width| width != from.width) {
            let op = if width < from.width { CastOp::Trunc } else { [CastOp::ZExt, CastOp::SExt][random.usize(..2)] };
            let flags = Flags::from_bits_truncate(random.u16(..)) & Op::Cast(op).allowed_flags();
            let (known, implied) = (from.cast(op, flags, width), from.implied_cast_flags(op, width));
            check_operation(context, Op::Cast(op), [flags, implied], &[operand], known);
        }
    });
}

#[test]
fn intrinsics() {
    use Intrinsic::*;
    for_pairs(|context, _, [left, right], [first, second]| {
        let binary = [Umin, Umax, Smin, Smax, UsubSat, UaddSat].map(|it| (it, vec![first, second]));
        let flagged = [Abs, Ctlz, Cttz].map(|it| (it, vec![first, Constant::FALSE]));
        let unary = [Ctpop, if left.width % 16 == 0 { Bswap } else { Ctpop }].map(|it| (it, vec![first]));
        for (intrinsic, arguments) in binary.into_iter().chain(flagged).chain(unary) {
            let result = fold::intrinsic(context, intrinsic, Flags::empty(), Type::int(left.width), &arguments);
            let bits = context.as_u64(result.unwrap()).unwrap();
            assert!(KnownBits::intrinsic(intrinsic, left, right).contains(bits), "{intrinsic:?} {left:?} {right:?}");
        }
    });
}

#[test]
fn comparisons() {
    for_pairs(|context, _, [left, right], operands| {
        let holds = |predicate| {
            fold::operation(context, Op::ICmp(predicate), Flags::empty(), Type::I1, &operands) == Some(Constant::TRUE)
        };
        for &given in IntPredicate::ALL {
            assert_ne!(left.compare(given, right), Some(!holds(given)));
            if holds(given) {
                assert!(left.given(given, right).contains(context.as_u64(operands[0]).unwrap()));
                let same_sign = left.smin >= 0 && right.smin >= 0;
                let orders = if same_sign { Orders::of(given).with_same_sign() } else { Orders::of(given) };
                assert!(IntPredicate::ALL.iter().all(|&asked| orders.decide(asked) != Some(!holds(asked))));
            }
        }
    });
}

#[test]
fn wrapping_ranges() {
    for (start, end, bits) in (0..16 * 16 * 16).map(|all: u64| (all & 15, all >> 4 & 15, all >> 8)) {
        let is_inside = bits.wrapping_sub(start) & 15 < end.wrapping_sub(start) & 15;
        assert!(!is_inside || KnownBits::range(4, start, end).contains(bits));
    }
}
