//! Computes an integer expression in fewer bits than it is written in, where only its low bits are wanted.

use std::ops::Range;

use bezoar_ir::BinaryOp::*;
use bezoar_ir::Intrinsic::{Abs, Smax, Smin, Umax, Umin};
use bezoar_ir::{Body, CastOp, Context, Inst, Op, Value};
use bezoar_target::{Matcher, uniform_int};

use super::lanewise::Lanewise;

/// The most instructions of one expression.
const MAX_SIZE: u32 = 32;

/// A request for a value as an integer of `width` bits, of which the lowest `bits` must be right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Demand {
    pub width: u32,
    pub bits: u32,
}

/// How one instruction meets a demand. It keeps none of its flags, and an `abs` is never poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Narrowed {
    pub operation: Lanewise,
    /// The operands that are narrowed too. The others stay as they are.
    pub operands: Range<usize>,
    /// What is demanded of those.
    pub demand: Demand,
}

/// `None` if the low bits of a scalar or vector instruction may depend on bits that do not fit.
pub fn narrowed(context: &Context, body: &Body, inst: Inst, demand: Demand) -> Option<Narrowed> {
    let operation = Lanewise::of_any_type(context, body, inst)?;
    let (operands, Demand { width, bits }) = (operation.operands(body, inst), demand);
    let fit = |count: usize, is_signed| {
        operands[..count].iter().all(|&operand| Matcher::new(context, body).bounds(operand).fits(width, is_signed))
    };
    let constant = || uniform_int(context, operands[1])?.to_u64();
    let distance = || constant().filter(|&distance| distance < width.into()).map(|distance| distance as u32);
    let binary = |op| Lanewise::Op(Op::Binary(op));
    let (operation, operands, bits) = match operation {
        Lanewise::Op(Op::Select) => (operation, 1..3, bits),
        Lanewise::Op(Op::Binary(op)) => match op {
            Add | Sub | Mul | And | Or | Xor => (operation, 0..2, bits),
            Shl if distance().is_some() => (operation, 0..2, bits),
            LShr | AShr if bits + distance()? <= width => (binary(LShr), 0..2, bits + distance()?),
            LShr | AShr if fit(1, false) => (binary(LShr), 0..2, width),
            AShr if fit(1, true) => (operation, 0..2, width),
            UDiv | SDiv if constant().is_some() && fit(2, false) => (binary(UDiv), 0..2, width),
            URem | SRem if constant().is_some() && fit(2, false) => (binary(URem), 0..2, width),
            _ => return None,
        },
        Lanewise::Intrinsic(Umin | Smin) if fit(2, false) => (Lanewise::Intrinsic(Umin), 0..2, width),
        Lanewise::Intrinsic(Umax | Smax) if fit(2, false) => (Lanewise::Intrinsic(Umax), 0..2, width),
        Lanewise::Intrinsic(Umin | Umax | Smin | Smax) if fit(2, true) => (operation, 0..2, width),
        Lanewise::Intrinsic(Abs) if fit(1, true) => (operation, 0..1, width),
        _ => return None,
    };
    Some(Narrowed { operation, operands, demand: Demand { width, bits } })
}

/// If `value` extends an integer: that integer, and whether it is by its sign.
pub fn extension(body: &Body, value: Value) -> Option<(Value, bool)> {
    let inst = value.as_inst()?;
    let Op::Cast(op @ (CastOp::ZExt | CastOp::SExt)) = body.op(inst) else { return None };
    Some((body.operands(inst)[0], op == CastOp::SExt))
}

/// What a caller makes of a value in an expression that is neither a constant nor an extension.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// It is computed anew, in fewer bits.
    Inner,
    /// It is truncated.
    Leaf,
    Refused,
}

/// Whether an expression can meet a demand, all the way down to constants, narrow integers and leaves.
pub fn can_narrow(context: &Context, body: &Body, root: Value, demand: Demand, part: impl Fn(Value) -> Part) -> bool {
    let (mut pending, mut size) = (smallvec::SmallVec::<[_; 8]>::from_elem((root, demand), 1), 0);
    while let Some((value, demand)) = pending.pop() {
        let is_narrow =
            |(source, _)| context.bit_size(context.lane_type(body.type_of(context, source))) <= demand.width.into();
        if uniform_int(context, value).is_some() || extension(body, value).is_some_and(is_narrow) {
            continue;
        }
        match (part(value), value.as_inst()) {
            (Part::Leaf, _) => {}
            (Part::Inner, Some(inst))
                if size < MAX_SIZE
                    && let Some(step) = narrowed(context, body, inst, demand) =>
            {
                let operands = &step.operation.operands(body, inst)[step.operands];
                pending.extend(operands.iter().map(|&operand| (operand, step.demand)));
                size += 1;
            }
            _ => return false,
        }
    }
    true
}
