//! The lane-by-lane operations that one instruction does.

use crate::asm::Mnemonic::{self, *};
use crate::asm::Size;
use bezoar_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Type};
use bezoar_legalise::Action;

use crate::Features;

/// The instruction for `action` on a register of this size, with lanes of type `lane`. A shift takes one count for all
/// lanes, and a comparison gives lanes.
pub fn instruction(features: Features, action: Action, lane: Type, size: Size) -> Option<Mnemonic> {
    let mnemonic = match lane {
        Type::FLOAT => of_floats(action)?[0],
        Type::DOUBLE => of_floats(action)?[1],
        _ => return among(features, of_integers(action)?, lane, size),
    };
    features.contains(extension(mnemonic)).then_some(mnemonic)
}

/// The shift or rotation that takes a count for each lane.
pub fn variable_shift(features: Features, action: Action, lane: Type, size: Size) -> Option<Mnemonic> {
    let row = match action {
        Action::Op(Op::Binary(BinaryOp::Shl)) => [NONE, Vpsllvw, Vpsllvd, Vpsllvq],
        Action::Op(Op::Binary(BinaryOp::LShr)) => [NONE, Vpsrlvw, Vpsrlvd, Vpsrlvq],
        Action::Op(Op::Binary(BinaryOp::AShr)) => [NONE, Vpsravw, Vpsravd, Vpsravq],
        Action::Intrinsic(Intrinsic::Fshl) => [NONE, NONE, Vprolvd, Vprolvq],
        Action::Intrinsic(Intrinsic::Fshr) => [NONE, NONE, Vprorvd, Vprorvq],
        _ => return None,
    };
    among(features, &row, lane, size)
}

/// The funnel shift that takes a count for each lane. It overwrites the operand whose bits stay if the count is 0.
pub fn funnel_shift(features: Features, is_left: bool, lane: Type, size: Size) -> Option<Mnemonic> {
    let row = if is_left { [NONE, Vpshldvw, Vpshldvd, Vpshldvq] } else { [NONE, Vpshrdvw, Vpshrdvd, Vpshrdvq] };
    among(features, &row, lane, size)
}

/// The one of a row that suits the lanes, if the processor has it at this size.
fn among(features: Features, row: &[Mnemonic], lane: Type, size: Size) -> Option<Mnemonic> {
    let bits = lane.int_width()?;
    let mnemonic = *row.get(bits.ilog2().checked_sub(3)? as usize).filter(|&&mnemonic| mnemonic != NONE)?;
    let needed = extension(mnemonic);
    let fits = match mnemonic {
        // Every size has an instruction that does the same.
        Pand | Por | Pxor => true,
        _ if needed.contains(Features::AVX512) => features.has_evex(size, bits),
        _ => features.has_integers(size, bits),
    };
    (fits && features.contains(needed)).then_some(mnemonic)
}

const NONE: Mnemonic = Ud2;

/// By the width of a lane, from bytes up.
fn of_integers(action: Action) -> Option<&'static [Mnemonic]> {
    Some(match action {
        Action::Op(Op::Binary(op)) => match op {
            BinaryOp::Add => &[Paddb, Paddw, Paddd, Paddq],
            BinaryOp::Sub => &[Psubb, Psubw, Psubd, Psubq],
            BinaryOp::Mul => &[NONE, Pmullw, Pmulld, Vpmullq],
            BinaryOp::And => &[Pand; 4],
            BinaryOp::Or => &[Por; 4],
            BinaryOp::Xor => &[Pxor; 4],
            BinaryOp::Shl => &[NONE, Psllw, Pslld, Psllq],
            BinaryOp::LShr => &[NONE, Psrlw, Psrld, Psrlq],
            BinaryOp::AShr => &[NONE, Psraw, Psrad, Vpsraq],
            _ => return None,
        },
        Action::Op(Op::ICmp(IntPredicate::Eq)) => &[Pcmpeqb, Pcmpeqw, Pcmpeqd, Pcmpeqq],
        Action::Op(Op::ICmp(IntPredicate::Sgt)) => &[Pcmpgtb, Pcmpgtw, Pcmpgtd, Pcmpgtq],
        Action::Op(_) => return None,
        Action::Intrinsic(intrinsic) => match intrinsic {
            Intrinsic::SaddSat => &[Paddsb, Paddsw],
            Intrinsic::UaddSat => &[Paddusb, Paddusw],
            Intrinsic::SsubSat => &[Psubsb, Psubsw],
            Intrinsic::UsubSat => &[Psubusb, Psubusw],
            Intrinsic::Smin => &[Pminsb, Pminsw, Pminsd, Vpminsq],
            Intrinsic::Smax => &[Pmaxsb, Pmaxsw, Pmaxsd, Vpmaxsq],
            Intrinsic::Umin => &[Pminub, Pminuw, Pminud, Vpminuq],
            Intrinsic::Umax => &[Pmaxub, Pmaxuw, Pmaxud, Vpmaxuq],
            Intrinsic::Abs => &[Pabsb, Pabsw, Pabsd, Vpabsq],
            Intrinsic::Ctpop => &[Vpopcntb, Vpopcntw, Vpopcntd, Vpopcntq],
            Intrinsic::Ctlz => &[NONE, NONE, Vplzcntd, Vplzcntq],
            Intrinsic::SmulHigh => &[NONE, Pmulhw],
            Intrinsic::UmulHigh => &[NONE, Pmulhuw],
            _ => return None,
        },
    })
}

fn extension(mnemonic: Mnemonic) -> Features {
    match mnemonic {
        Pabsb | Pabsw | Pabsd => Features::SSSE3,
        Pmulld | Pcmpeqq | Pminsb | Pminsd | Pmaxsb | Pmaxsd | Pminuw | Pminud | Pmaxuw | Pmaxud => Features::SSE41,
        Roundps | Roundpd => Features::SSE41,
        Pcmpgtq => Features::SSE42,
        Vfmadd213ps | Vfmadd213pd => Features::FMA,
        Vpsllvd | Vpsllvq | Vpsrlvd | Vpsrlvq | Vpsravd => Features::AVX2,
        Vpsraq | Vpminsq | Vpmaxsq | Vpminuq | Vpmaxuq | Vpabsq => Features::AVX512,
        Vpsllvw | Vpsrlvw | Vpsravw | Vpsravq | Vprolvd | Vprolvq | Vprorvd | Vprorvq => Features::AVX512,
        Vpmullq => Features::AVX512 | Features::AVX512DQ,
        Vplzcntd | Vplzcntq => Features::AVX512 | Features::AVX512CD,
        Vpopcntb | Vpopcntw => Features::AVX512 | Features::AVX512BITALG,
        Vpopcntd | Vpopcntq => Features::AVX512 | Features::AVX512VPOPCNTDQ,
        Vpshldvw | Vpshldvd | Vpshldvq | Vpshrdvw | Vpshrdvd | Vpshrdvq => Features::AVX512 | Features::AVX512VBMI2,
        _ => Features::empty(),
    }
}

fn of_floats(action: Action) -> Option<[Mnemonic; 2]> {
    Some(match action {
        Action::Op(Op::Binary(BinaryOp::FAdd)) => [Addps, Addpd],
        Action::Op(Op::Binary(BinaryOp::FSub)) => [Subps, Subpd],
        Action::Op(Op::Binary(BinaryOp::FMul)) => [Mulps, Mulpd],
        Action::Op(Op::Binary(BinaryOp::FDiv)) => [Divps, Divpd],
        Action::Op(Op::FCmp(_)) => [Cmpps, Cmppd],
        Action::Intrinsic(Intrinsic::Sqrt) => [Sqrtps, Sqrtpd],
        Action::Intrinsic(Intrinsic::Fma | Intrinsic::Fmuladd) => [Vfmadd213ps, Vfmadd213pd],
        Action::Intrinsic(intrinsic) if rounding_control(intrinsic).is_some() => [Roundps, Roundpd],
        _ => return None,
    })
}

/// The immediate with which `roundps` and its like do what `intrinsic` does.
pub fn rounding_control(intrinsic: Intrinsic) -> Option<i64> {
    const CURRENT_MODE: i64 = 4;
    const NEVER_INEXACT: i64 = 8;
    Some(match intrinsic {
        Intrinsic::Roundeven => NEVER_INEXACT,
        Intrinsic::Floor => NEVER_INEXACT | 1,
        Intrinsic::Ceil => NEVER_INEXACT | 2,
        Intrinsic::Trunc => NEVER_INEXACT | 3,
        Intrinsic::Nearbyint => NEVER_INEXACT | CURRENT_MODE,
        Intrinsic::Rint => CURRENT_MODE,
        _ => return None,
    })
}

/// The instruction that converts lanes of type `from` to `to`, and the extension that brought it.
pub fn conversion(op: CastOp, from: Type, to: Type) -> Option<(Mnemonic, Features)> {
    use CastOp::*;
    let (always, foundation, quadwords) = (Features::empty(), Features::AVX512, Features::AVX512DQ);
    let extension = |mnemonics: [Mnemonic; 2]| (mnemonics[usize::from(op == SExt)], Features::SSE41);
    Some(match (op, from, to) {
        (ZExt | SExt, Type::I8, Type::I16) => extension([Pmovzxbw, Pmovsxbw]),
        (ZExt | SExt, Type::I8, Type::I32) => extension([Pmovzxbd, Pmovsxbd]),
        (ZExt | SExt, Type::I8, Type::I64) => extension([Pmovzxbq, Pmovsxbq]),
        (ZExt | SExt, Type::I16, Type::I32) => extension([Pmovzxwd, Pmovsxwd]),
        (ZExt | SExt, Type::I16, Type::I64) => extension([Pmovzxwq, Pmovsxwq]),
        (ZExt | SExt, Type::I32, Type::I64) => extension([Pmovzxdq, Pmovsxdq]),
        (FpExt, Type::HALF, Type::FLOAT) => (Vcvtph2ps, Features::F16C),
        (FpTrunc, Type::FLOAT, Type::HALF) => (Vcvtps2ph, Features::F16C),
        (FpExt, Type::FLOAT, Type::DOUBLE) => (Cvtps2pd, always),
        (FpTrunc, Type::DOUBLE, Type::FLOAT) => (Cvtpd2ps, always),
        (SiToFp, Type::I32, Type::FLOAT) => (Cvtdq2ps, always),
        (SiToFp, Type::I32, Type::DOUBLE) => (Cvtdq2pd, always),
        (SiToFp, Type::I64, Type::FLOAT) => (Vcvtqq2ps, quadwords),
        (SiToFp, Type::I64, Type::DOUBLE) => (Vcvtqq2pd, quadwords),
        (UiToFp, Type::I32, Type::FLOAT) => (Vcvtudq2ps, foundation),
        (UiToFp, Type::I32, Type::DOUBLE) => (Vcvtudq2pd, foundation),
        (UiToFp, Type::I64, Type::FLOAT) => (Vcvtuqq2ps, quadwords),
        (UiToFp, Type::I64, Type::DOUBLE) => (Vcvtuqq2pd, quadwords),
        (FpToSi, Type::FLOAT, Type::I32) => (Cvttps2dq, always),
        (FpToSi, Type::DOUBLE, Type::I32) => (Cvttpd2dq, always),
        (FpToSi, Type::FLOAT, Type::I64) => (Vcvttps2qq, quadwords),
        (FpToSi, Type::DOUBLE, Type::I64) => (Vcvttpd2qq, quadwords),
        (FpToUi, Type::FLOAT, Type::I32) => (Vcvttps2udq, foundation),
        (FpToUi, Type::DOUBLE, Type::I32) => (Vcvttpd2udq, foundation),
        (FpToUi, Type::FLOAT, Type::I64) => (Vcvttps2uqq, quadwords),
        (FpToUi, Type::DOUBLE, Type::I64) => (Vcvttpd2uqq, quadwords),
        _ => return None,
    })
}
