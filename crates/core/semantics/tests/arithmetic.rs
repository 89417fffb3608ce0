//! Holds the folder, and so the meaning of each operation, against Rust's own arithmetic.

use bezoar_ir::BinaryOp::*;
use bezoar_ir::{CastOp, Constant, ConstantKind, Context, Flags, FloatPredicate, Int, Intrinsic, Op, Type};
use bezoar_semantics::fold;

const NONE: Flags = Flags::empty();

/// Bytes that favour the ends of both ranges.
fn byte(random: &mut fastrand::Rng) -> u8 {
    if random.bool() { [0, 1, 2, 7, 8, 127, 128, 129, 254, 255][random.usize(..10)] } else { random.u8(..) }
}

fn single(random: &mut fastrand::Rng) -> f32 {
    let special = [0.0, -0.0, 0.5, -1.0, 2.5, 127.5, -128.5, -129.0, 256.0, 1e-42, f32::MAX, f32::INFINITY, f32::NAN];
    match random.u8(..3) {
        0 => special[random.usize(..special.len())],
        1 => random.i16(..) as f32 / 64.0,
        _ => f32::from_bits(random.u32(..)),
    }
}

#[test]
fn integers() {
    let (context, mut random) = (Context::default(), fastrand::Rng::with_seed(1));
    let constant = |value: Option<u8>| value.map_or(context.poison(Type::I8), |it| context.int(Type::I8, it.into()));
    for _ in 0..3000 {
        let (x, y) = (byte(&mut random), byte(&mut random));
        let (sx, sy, amount) = (x as i8, y as i8, u32::from(y));
        let signed = |value: Option<i8>| value.map(|value| value as u8);
        let operands = [constant(Some(x)), constant(Some(y))];
        let operations = [
            (Add, NONE, Some(x.wrapping_add(y))),
            (Add, Flags::NUW, x.checked_add(y)),
            (Add, Flags::NSW, signed(sx.checked_add(sy))),
            (Sub, Flags::NUW, x.checked_sub(y)),
            (Sub, Flags::NSW, signed(sx.checked_sub(sy))),
            (Mul, Flags::NUW, x.checked_mul(y)),
            (Mul, Flags::NSW, signed(sx.checked_mul(sy))),
            (UDiv, Flags::EXACT, x.checked_div(y).filter(|quotient| quotient * y == x)),
            (SDiv, NONE, signed(sx.checked_div(sy))),
            (URem, NONE, x.checked_rem(y)),
            (SRem, NONE, signed(sx.checked_rem(sy))),
            (Shl, Flags::NUW, x.checked_shl(amount).filter(|shifted| shifted >> y == x)),
            (Shl, Flags::NSW, signed(sx.checked_shl(amount).filter(|shifted| shifted >> y == sx))),
            (LShr, Flags::EXACT, x.checked_shr(amount).filter(|shifted| shifted << y == x)),
            (AShr, NONE, signed(sx.checked_shr(amount))),
            (Or, Flags::DISJOINT, (x & y == 0).then_some(x | y)),
        ];
        for (op, flags, expected) in operations {
            let folded = fold::operation(&context, Op::Binary(op), flags, Type::I8, &operands);
            assert_eq!(folded, Some(constant(expected)), "{op} {flags:?} {x} {y}");
        }
        let [first, second] = operands;
        let calls: [(_, &[Constant], _); 10] = [
            (Intrinsic::SaddSat, &operands, Some(sx.saturating_add(sy) as u8)),
            (Intrinsic::SsubSat, &operands, Some(sx.saturating_sub(sy) as u8)),
            (Intrinsic::UsubSat, &operands, Some(x.saturating_sub(y))),
            (Intrinsic::Smin, &operands, Some(sx.min(sy) as u8)),
            (Intrinsic::Scmp, &operands, Some(sx.cmp(&sy) as u8)),
            (Intrinsic::Abs, &[first, Constant::TRUE], signed(sx.checked_abs())),
            (Intrinsic::Ctlz, &[first, Constant::FALSE], Some(x.leading_zeros() as u8)),
            (Intrinsic::Bitreverse, &[first], Some(x.reverse_bits())),
            (Intrinsic::Fshl, &[first, first, second], Some(x.rotate_left(amount))),
            (Intrinsic::Fshr, &[first, first, second], Some(x.rotate_right(amount))),
        ];
        for (intrinsic, arguments, expected) in calls {
            let folded = fold::intrinsic(&context, intrinsic, NONE, Type::I8, arguments);
            assert_eq!(folded, Some(constant(expected)), "{intrinsic:?} {x} {y}");
        }
    }
}

#[test]
fn floats() {
    let (context, mut random) = (Context::default(), fastrand::Rng::with_seed(2));
    let constant = |value: f32| context.float(Type::FLOAT, value.to_bits().into());
    let agrees = |folded: Option<Constant>, expected: f32| match context.constant_kind(folded.unwrap()) {
        ConstantKind::Float(bits) if expected.is_nan() => f32::from_bits(bits as u32).is_nan(),
        _ => folded == Some(constant(expected)),
    };
    for _ in 0..3000 {
        let [x, y, z] = [(); 3].map(|()| single(&mut random));
        let operands = [x, y, z].map(constant);
        let fold = |op, ty, operands: &[Constant]| fold::operation(&context, op, NONE, ty, operands);
        for (op, expected) in [(FAdd, x + y), (FSub, x - y), (FMul, x * y), (FDiv, x / y), (FRem, x % y)] {
            assert!(agrees(fold(Op::Binary(op), Type::FLOAT, &operands[..2]), expected), "{op} {x} {y}");
        }
        let calls = [
            (Intrinsic::Sqrt, 1, x.sqrt()),
            (Intrinsic::Floor, 1, x.floor()),
            (Intrinsic::Round, 1, x.round()),
            (Intrinsic::Copysign, 2, x.copysign(y)),
            (Intrinsic::Fma, 3, x.mul_add(y, z)),
        ];
        for (intrinsic, count, expected) in calls {
            let folded = fold::intrinsic(&context, intrinsic, NONE, Type::FLOAT, &operands[..count]);
            assert!(agrees(folded, expected), "{intrinsic:?} {x} {y} {z}");
        }
        let outcome = x.partial_cmp(&y).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
        for &predicate in FloatPredicate::ALL {
            let expected = predicate as u8 & outcome != 0;
            assert_eq!(fold(Op::FCmp(predicate), Type::I1, &operands[..2]), Some(expected.into()));
        }
        let saturated = context.int(Type::I8, (x as i8).into());
        let converted = if x > -129.0 && x < 128.0 { saturated } else { context.poison(Type::I8) };
        assert_eq!(fold(Op::Cast(CastOp::FpToSi), Type::I8, &operands[..1]), Some(converted), "{x}");
        assert_eq!(fold::intrinsic(&context, Intrinsic::FptosiSat, NONE, Type::I8, &operands[..1]), Some(saturated));
        let wide = random.i128(..) >> random.u32(..128);
        let operand = context.big_int(Int::from_signed(200, wide));
        assert!(agrees(fold(Op::Cast(CastOp::SiToFp), Type::FLOAT, &[operand]), wide as f32), "{wide}");
    }
}
