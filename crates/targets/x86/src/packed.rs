//! The lane-by-lane operations that one SSE instruction does.

use crate::asm::Mnemonic::{self, *};
use bezoar_ir::{BinaryOp, CastOp, IntPredicate, Intrinsic, Op, Type};
use bezoar_legalise::Action;

use crate::Features;

/// The instruction for `action` on lanes of type `lane`. A shift takes one count for all lanes.
pub fn instruction(features: Features, action: Action, lane: Type) -> Option<Mnemonic> {
    let mnemonic = match lane {
        Type::FLOAT => of_floats(action)?[0],
        Type::DOUBLE => of_floats(action)?[1],
        _ => {
            let column = [Type::I8, Type::I16, Type::I32, Type::I64].iter().position(|&own| own == lane)?;
            *of_integers(action)?.get(column).filter(|&&mnemonic| mnemonic != NONE)?
        }
    };
    features.contains(extension(mnemonic)).then_some(mnemonic)
}

const NONE: Mnemonic = Ud2;

/// By the width of a lane, from bytes up.
fn of_integers(action: Action) -> Option<&'static [Mnemonic]> {
    Some(match action {
        Action::Op(Op::Binary(op)) => match op {
            BinaryOp::Add => &[Paddb, Paddw, Paddd, Paddq],
            BinaryOp::Sub => &[Psubb, Psubw, Psubd, Psubq],
            BinaryOp::Mul => &[NONE, Pmullw, Pmulld],
            BinaryOp::And => &[Pand; 4],
            BinaryOp::Or => &[Por; 4],
            BinaryOp::Xor => &[Pxor; 4],
            BinaryOp::Shl => &[NONE, Psllw, Pslld, Psllq],
            BinaryOp::LShr => &[NONE, Psrlw, Psrld, Psrlq],
            BinaryOp::AShr => &[NONE, Psraw, Psrad],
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
            Intrinsic::Smin => &[Pminsb, Pminsw, Pminsd],
            Intrinsic::Smax => &[Pmaxsb, Pmaxsw, Pmaxsd],
            Intrinsic::Umin => &[Pminub, Pminuw, Pminud],
            Intrinsic::Umax => &[Pmaxub, Pmaxuw, Pmaxud],
            Intrinsic::Abs => &[Pabsb, Pabsw, Pabsd],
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

/// The instruction that converts lanes of type `from` to `to`.
pub fn conversion(op: CastOp, from: Type, to: Type) -> Option<Mnemonic> {
    match (op, from, to) {
        (CastOp::SiToFp, Type::I32, Type::FLOAT) => Some(Cvtdq2ps),
        (CastOp::FpToSi, Type::FLOAT, Type::I32) => Some(Cvttps2dq),
        _ => None,
    }
}
