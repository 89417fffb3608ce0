//! Expands floating-point operations into integer arithmetic, arithmetic in a wider format, or library calls.

mod classify;
mod convert;
mod format;
mod library;
mod narrow;
mod strict;

use bezoar_ir::Flags;

use self::format::Format;
use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn float(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let (ty, input) = (operation.ty, operation.input);
        if [ty, input].contains(&Type::PPC_FP128) {
            return None;
        }
        match operation.action {
            Action::Op(Op::Cast(op)) => self.convert(op, self.term(operation.operands[0]), ty),
            Action::Intrinsic(intrinsic) if intrinsic.is_constrained() => self.strictly(intrinsic, operation),
            _ => self.float_formula(operation).or_else(|| {
                if narrow::is_narrow(input) { self.in_wider_format(operation) } else { self.float_routine(operation) }
            }),
        }
    }

    /// An operation in terms of simpler ones on the same type, which may be a vector.
    pub(crate) fn float_formula(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        use Intrinsic::*;
        let (ty, operands) = (operation.ty, self.all_operands(operation));
        let first = *operands.first()?;
        let sign = || Int::signed_min(first.width());
        let intrinsic = match operation.action {
            Action::Intrinsic(intrinsic) => intrinsic,
            Action::Op(Op::FNeg) => return Some((first.bits() ^ sign()).read_as(ty)),
            Action::Op(_) => return None,
        };
        Some(match intrinsic {
            Fabs => (first.bits() & sign().not()).read_as(ty),
            Copysign => ((first.bits() & sign().not()) | (operands[1].bits() & sign())).read_as(ty),
            Fmuladd => first.binary(BinaryOp::FMul, operands[1]).binary(BinaryOp::FAdd, operands[2]),
            Canonicalize => first.binary(BinaryOp::FMul, Format::of(first).power_of_two(first, 0)),
            Minnum | Maxnum | Minimum | Maximum | Minimumnum | Maximumnum => {
                extreme(intrinsic, operation.flags, first, operands[1])
            }
            IsFpclass => classify::is_in_class(first, operands[1].as_u64()?),
            FptosiSat | FptouiSat => convert::saturating(first, self.zero(ty).width(), intrinsic == FptosiSat),
            ConvertToFp16 => first.cast(CastOp::FpTrunc, Type::HALF).bits(),
            ConvertFromFp16 => first.read_as(Type::HALF).cast(CastOp::FpExt, ty),
            _ => return None,
        })
    }
}

fn extreme<'e>(intrinsic: Intrinsic, flags: Flags, left: Term<'e>, right: Term<'e>) -> Term<'e> {
    let is_least = matches!(intrinsic, Intrinsic::Minnum | Intrinsic::Minimum | Intrinsic::Minimumnum);
    let better = if is_least { FloatPredicate::Olt } else { FloatPredicate::Ogt };
    if !matches!(intrinsic, Intrinsic::Minimum | Intrinsic::Maximum) && wins_ties(right, is_least, flags) {
        return left.compare_floats(better, right).select(left, right);
    }
    // If either is NaN, this is `left`.
    let is_better = right.compare_floats(better, left);
    // A choice between the floats themselves may become an instruction that signals on a quiet NaN.
    let mut result = match left.expander.is_strict() {
        true => is_better.select(right.bits(), left.bits()).read_as(left.ty),
        false => is_better.select(right, left),
    };
    if !flags.contains(Flags::NSZ) && left.ty.is_composite() {
        // Equal operands differ at most in their signs, and a choice between lanes and a constant needs no blend.
        let bits = match is_least {
            true => result.bits() | left.compare_floats(FloatPredicate::Oeq, right).select(right.bits(), 0),
            false => {
                let differs = left.compare_floats(FloatPredicate::Une, right);
                result.bits() & differs.select(right.bits().number(-1), right.bits())
            }
        };
        result = bits.read_as(left.ty);
    } else if !flags.contains(Flags::NSZ) {
        let signs = left.bits().binary(if is_least { BinaryOp::Or } else { BinaryOp::And }, right.bits());
        result = left.compare_floats(FloatPredicate::Oeq, right).select(signs.read_as(left.ty), result);
    }
    if flags.contains(Flags::NNAN) {
        return result;
    }
    let decisive = if matches!(intrinsic, Intrinsic::Minimum | Intrinsic::Maximum) { right } else { left };
    decisive.compare_floats(FloatPredicate::Uno, decisive).select(right, result)
}

/// Whether `limit` is a constant number that may be the result wherever the other operand is equal to it.
fn wins_ties(limit: Term<'_>, is_least: bool, flags: Flags) -> bool {
    let is_plain = matches!(limit.lane_type(), Type::FLOAT | Type::DOUBLE) && !limit.expander.is_strict();
    if !is_plain || limit.value.as_constant().is_none() {
        return false;
    }
    limit.bits().uniform().is_some_and(|bits| {
        let magnitude = bits.and(&Int::signed_max(bits.width()));
        let is_number = magnitude.compare_unsigned(&Format::of(limit).infinity()).is_le();
        is_number && (!magnitude.is_zero() || flags.contains(Flags::NSZ) || bits.is_negative() == is_least)
    })
}
