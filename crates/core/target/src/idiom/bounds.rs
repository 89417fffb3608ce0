//! The bounds of an integer, by interval arithmetic over a few of the instructions that gave it.

use bezoar_ir::{BinaryOp, CastOp, Constant, ConstantKind, Intrinsic, Op, Value};

use super::Matcher;
use crate::Action;

/// How many instructions one question looks at.
const MAX_VISITS: u32 = 24;

/// The least and the greatest that an integer, or any lane of a vector, can be when it is read as signed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    pub least: i128,
    pub most: i128,
}

impl Bounds {
    pub const ANY: Self = Self { least: i128::MIN, most: i128::MAX };

    pub fn only(number: i128) -> Self {
        Self { least: number, most: number }
    }

    /// The range of integers of up to 64 bits.
    pub fn of_width(width: u32, is_signed: bool) -> Self {
        let least = if is_signed { -1 << (width - 1) } else { 0 };
        Self { least, most: least + (1 << width) - 1 }
    }

    /// Whether it is the extension of an integer of `width` bits.
    pub fn fits(self, width: u32, is_signed: bool) -> bool {
        Self::of_width(width, is_signed).contains(self)
    }

    pub fn contains(self, other: Self) -> bool {
        self.least <= other.least && other.most <= self.most
    }

    fn union(self, other: Self) -> Self {
        Self { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    /// The same bits, read as an unsigned integer of `width` bits.
    fn unsigned(self, width: u32) -> Self {
        if self.least >= 0 { self } else { Self::of_width(width, false) }
    }

    /// The results of an operation that is monotonic in each operand.
    fn corners(self, other: Self, operation: impl Fn(i128, i128) -> i128) -> Self {
        let row = |left| Self::only(operation(left, other.least)).union(Self::only(operation(left, other.most)));
        row(self.least).union(row(self.most))
    }
}

impl Matcher<'_> {
    /// A lane that is poison may lie outside.
    pub fn bounds(self, value: Value) -> Bounds {
        self.bounds_within(value, &mut { MAX_VISITS })
    }

    fn bounds_within(self, value: Value, visits: &mut u32) -> Bounds {
        let width @ 1..=64 = self.width(value) else { return Bounds::ANY };
        let computed = match value.as_constant() {
            Some(constant) => self.constant_bounds(constant),
            None => self.result_bounds(value, width, visits),
        };
        // A result that does not fit has wrapped.
        computed.filter(|bounds| bounds.fits(width, true)).unwrap_or(Bounds::of_width(width, true))
    }

    fn constant_bounds(self, constant: Constant) -> Option<Bounds> {
        match self.context.constant_kind(constant) {
            ConstantKind::Poison => Some(Bounds::only(0)),
            ConstantKind::Aggregate(lanes) => {
                let first = self.constant_bounds(*lanes.first()?)?;
                lanes.iter().try_fold(first, |all, &lane| Some(all.union(self.constant_bounds(lane)?)))
            }
            _ => Some(Bounds::only(self.number(constant.into())?.into())),
        }
    }

    fn result_bounds(self, value: Value, width: u32, visits: &mut u32) -> Option<Bounds> {
        *visits = visits.checked_sub(1)?;
        let (_, action, operands) = self.operation(value)?;
        let mut operand = |index: usize| self.bounds_within(operands[index], visits);
        Some(match action {
            Action::Op(Op::Cast(CastOp::SExt | CastOp::Trunc)) => operand(0),
            Action::Op(Op::Cast(CastOp::ZExt)) => operand(0).unsigned(self.width(operands[0])),
            Action::Op(Op::Select) => operand(1).union(operand(2)),
            Action::Op(Op::ShuffleVector | Op::InsertElement) => operand(0).union(operand(1)),
            Action::Op(Op::Binary(op)) => binary_bounds(op, width, operand(0), operand(1))?,
            Action::Intrinsic(Intrinsic::Smin) => operand(0).corners(operand(1), i128::min),
            Action::Intrinsic(Intrinsic::Smax) => operand(0).corners(operand(1), i128::max),
            Action::Intrinsic(Intrinsic::Umin) => {
                operand(0).unsigned(width).corners(operand(1).unsigned(width), i128::min)
            }
            Action::Intrinsic(Intrinsic::Umax) => operand(0).union(operand(1)),
            Action::Intrinsic(Intrinsic::Abs) => {
                let Bounds { least, most } = operand(0);
                Bounds { least: 0, most: most.max(-least) }
            }
            Action::Intrinsic(Intrinsic::Ctpop | Intrinsic::Ctlz | Intrinsic::Cttz) => {
                Bounds { least: 0, most: width.into() }
            }
            _ => return None,
        })
    }
}

fn binary_bounds(op: BinaryOp, width: u32, left: Bounds, right: Bounds) -> Option<Bounds> {
    let is_amount = Bounds { least: 0, most: (width - 1).into() }.contains(right);
    let up_to = |most| Bounds { least: 0, most };
    Some(match op {
        BinaryOp::Add => left.corners(right, |left, right| left + right),
        BinaryOp::Sub => left.corners(right, |left, right| left - right),
        BinaryOp::Mul => left.corners(right, |left, right| left * right),
        BinaryOp::Shl if is_amount => left.corners(right, |value, amount| value << amount),
        BinaryOp::AShr if is_amount => left.corners(right, |value, amount| value >> amount),
        BinaryOp::LShr if is_amount => left.unsigned(width).corners(right, |value, amount| value >> amount),
        BinaryOp::UDiv if right.least > 0 => left.unsigned(width).corners(right, |left, right| left / right),
        BinaryOp::URem if right.least > 0 => up_to(right.most - 1),
        BinaryOp::And => up_to(left.unsigned(width).most.min(right.unsigned(width).most)),
        BinaryOp::Or | BinaryOp::Xor => {
            let most = left.unsigned(width).most.max(right.unsigned(width).most);
            up_to((most as u128 + 1).next_power_of_two() as i128 - 1)
        }
        _ => return None,
    })
}
