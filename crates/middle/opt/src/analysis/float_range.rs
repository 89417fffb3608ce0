//! Bounds on a float, by a bounded search through its operands.

use bezoar_ir::{
    AttributeKind, BinaryOp, CastOp, Constant, ConstantKind, Context, Flags, Inst, Intrinsic, Op, Type, Value,
};
use bezoar_semantics::fold;

use super::FunctionRef;

const MAX_DEPTH: u32 = 4;
/// The bits of `nofpclass`.
const NAN_CLASSES: u64 = 0x3;

/// Each lane lies between two bounds, which count both zeros as one, or is a NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FloatRange {
    /// If it is above `high`, there is only NaN.
    pub low: f64,
    pub high: f64,
    pub may_be_nan: bool,
}

impl FloatRange {
    const ANY: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, may_be_nan: true };
    const NAN: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY, may_be_nan: true };

    pub fn of(function: FunctionRef<'_>, value: Value) -> Self {
        Self::at_depth(function, value, 0)
    }

    pub fn has_numbers(self) -> bool {
        self.low <= self.high
    }

    /// The one value, if it is finite, not zero and never flushed.
    pub fn as_normal(self) -> Option<f64> {
        (self.low == self.high && self.low.is_normal() && !self.may_be_nan).then_some(self.low)
    }

    fn at_depth(function: FunctionRef<'_>, value: Value, depth: u32) -> Self {
        match (value.as_inst(), value.as_parameter(), value.as_constant()) {
            (Some(inst), _, _) if depth < MAX_DEPTH => {
                let range = Self::of_inst(function, inst, depth);
                Self { may_be_nan: range.may_be_nan && !function.body[inst].flags.contains(Flags::NNAN), ..range }
            }
            (_, Some(index), _) => {
                let excluded = function.parameter_attributes(index).number(AttributeKind::NoFpClass).unwrap_or(0);
                Self { may_be_nan: excluded & NAN_CLASSES != NAN_CLASSES, ..Self::ANY }
            }
            (_, _, Some(constant)) => Self::of_constant(function.context, constant).unwrap_or(Self::ANY),
            _ => Self::ANY,
        }
    }

    /// A number that no `double` equals lies strictly between two, and one that may be flushed reaches to zero.
    fn of_constant(context: &Context, constant: Constant) -> Option<Self> {
        let lane = match context.constant_kind(constant) {
            ConstantKind::Splat(lane) => lane,
            ConstantKind::Zero => return Some(Self { low: 0.0, high: 0.0, may_be_nan: false }),
            _ => constant,
        };
        let (ConstantKind::Float(_), ty) = (context.constant_kind(lane), context.constant_type(lane)) else {
            return None;
        };
        let convert = |constant, from: Type, to: Type| {
            let cast = if context.bit_size(from) < context.bit_size(to) { CastOp::FpExt } else { CastOp::FpTrunc };
            if from == to {
                Some(constant)
            } else {
                fold::operation(context, Op::Cast(cast), Flags::empty(), to, &[constant])
            }
        };
        let double = convert(lane, ty, Type::DOUBLE)?;
        let number = match context.constant_kind(double) {
            ConstantKind::Float(bits) => f64::from_bits(bits as u64),
            _ => return None,
        };
        if number.is_nan() {
            return Some(Self::NAN);
        }
        let is_exact = convert(double, Type::DOUBLE, ty) == Some(lane);
        let (low, high) = if is_exact { (number, number) } else { (number.next_down(), number.next_up()) };
        let range = Self { low, high, may_be_nan: false };
        let least_normal = if context.bit_size(ty) == 16 { 1.0 / 16384.0 } else { f32::MIN_POSITIVE.into() };
        Some(if number.abs() < least_normal { range.join(Self { low: 0.0, high: 0.0, ..range }) } else { range })
    }

    fn of_inst(function: FunctionRef<'_>, inst: Inst, depth: u32) -> Self {
        let operands = function.body.operands(inst);
        let operand = |index: usize| Self::at_depth(function, operands[index], depth + 1);
        let natural = |may_be_nan| Self { low: 0.0, high: f64::INFINITY, may_be_nan };
        match (function.body.op(inst), function.intrinsic(inst)) {
            (Op::Cast(cast @ (CastOp::UiToFp | CastOp::SiToFp)), _) => Self::of_integer(function, inst, cast),
            (Op::Cast(CastOp::FpExt), _) => operand(0),
            (Op::FNeg, _) => operand(0).negated(),
            (Op::Select, _) => operand(1).join(operand(2)),
            (Op::Binary(BinaryOp::FMul), _) if operands[0] == operands[1] => natural(operand(0).may_be_nan),
            (Op::Binary(op @ (BinaryOp::FAdd | BinaryOp::FMul)), _) => match [operand(0), operand(1)] {
                [left, right] if left.low < 0.0 || right.low < 0.0 => Self::ANY,
                // Zero times infinity is a NaN.
                [left, right] => natural(left.may_be_nan || right.may_be_nan || op == BinaryOp::FMul),
            },
            (_, Some(Intrinsic::Fabs)) => {
                let range = operand(1);
                Self { low: range.low.max(-range.high).max(0.0), high: range.high.max(-range.low), ..range }
            }
            (_, Some(Intrinsic::Sqrt)) => {
                let range = operand(1);
                natural(range.may_be_nan || range.low < 0.0)
            }
            (_, Some(Intrinsic::Exp | Intrinsic::Exp2)) => natural(operand(1).may_be_nan),
            _ => Self::ANY,
        }
    }

    /// Rounding takes no integer past a power of two, but may take it to infinity in a narrow type.
    fn of_integer(function: FunctionRef<'_>, inst: Inst, cast: CastOp) -> Self {
        let bits = |ty| function.context.bit_size(function.context.lane_type(ty));
        let width = bits(function.type_of(function.body.operands(inst)[0])) - u64::from(cast == CastOp::SiToFp);
        let max_exponent = if bits(function.body[inst].ty) == 16 { 15 } else { 127 };
        let high = if width <= max_exponent { (1u128 << width) as f64 } else { f64::INFINITY };
        Self { low: if cast == CastOp::SiToFp { -high } else { 0.0 }, high, may_be_nan: false }
    }

    fn negated(self) -> Self {
        Self { low: -self.high, high: -self.low, ..self }
    }

    fn join(self, other: Self) -> Self {
        let may_be_nan = self.may_be_nan || other.may_be_nan;
        Self { low: self.low.min(other.low), high: self.high.max(other.high), may_be_nan }
    }
}
