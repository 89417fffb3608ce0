//! Constant folding.
//!
//! [`expression`] builds a constant expression as a reader must: without the data layout, and changing only what LLVM's
//! own reader changes. Everything else here folds all that it can, and may refine: it can give a value for poison, and
//! picks bits for undef.

mod addresses;
mod expressions;
mod lanes;
mod moves;
mod relocatable;

use bezoar_ir::{BinaryOp, CastOp, Constant, ConstantKind, Context, Expression, Flags, Intrinsic, Op, Type};

pub use expressions::expression;
pub use relocatable::{Relocatable, relocatable};

/// The result, of type `ty`, of a well-typed instruction on constants: an expression if nothing simpler will do.
/// `None` if the language has no constant for it. Division by zero gives poison.
pub fn operation(context: &Context, op: Op, flags: Flags, ty: Type, operands: &[Constant]) -> Option<Constant> {
    let folded = moves::fold(context, op, ty, operands)
        .or_else(|| lanes::operation(context, op, flags, ty, operands))
        .or_else(|| addresses::fold(context, op, flags, ty, operands))
        .or_else(|| identity(context, op, ty, operands));
    let unfolded = || Expression { op, flags, operands: operands.into(), in_range: None };
    folded.or_else(|| is_expression(op).then(|| expression(context, ty, unfolded())))
}

/// The result, of type `ty`, of a well-typed call of an intrinsic on constants.
pub fn intrinsic(
    context: &Context,
    intrinsic: Intrinsic,
    flags: Flags,
    ty: Type,
    arguments: &[Constant],
) -> Option<Constant> {
    lanes::intrinsic(context, intrinsic, flags, ty, arguments)
}

/// What `llvm.is.constant` says of a constant: whether it is known before the program is linked.
pub fn is_manifest(context: &Context, constant: Constant) -> bool {
    use ConstantKind::*;
    match context.constant_kind(constant) {
        Int(_) | Float(_) | Zero | Undef | Poison | Bytes(_) => true,
        Splat(lane) => is_manifest(context, lane),
        Aggregate(parts) => parts.iter().all(|&part| is_manifest(context, part)),
        _ => false,
    }
}

/// Whether the language has a constant expression for `op`.
pub fn is_expression(op: Op) -> bool {
    use CastOp::*;
    matches!(
        op,
        Op::Binary(BinaryOp::Add | BinaryOp::Sub | BinaryOp::Xor)
            | Op::Cast(Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast)
            | Op::GetElementPtr { .. }
            | Op::ExtractElement
            | Op::InsertElement
            | Op::ShuffleVector
    )
}

/// What a binary operation gives whatever its other operand is, which may be an address.
fn identity(context: &Context, op: Op, ty: Type, operands: &[Constant]) -> Option<Constant> {
    use BinaryOp::*;
    let (Op::Binary(op), &[left, right]) = (op, operands) else { return None };
    let known = |operand| context.as_i64(lanes::uniform_lane(context, operand)?);
    let (left, right) = if op.is_commutative() && known(left).is_some() { (right, left) } else { (left, right) };
    match (op, known(right)) {
        (Or | Shl | LShr | AShr, Some(0)) | (Mul | UDiv | SDiv, Some(1)) | (And, Some(-1)) => Some(left),
        (Mul | And, Some(0)) | (Or, Some(-1)) => Some(right),
        (URem | SRem, Some(1)) => Some(context.zero(ty)),
        (Sub | Xor, _) if left == right => Some(context.zero(ty)),
        (And | Or, _) if left == right => Some(left),
        _ => None,
    }
}

fn is_poison(context: &Context, constant: Constant) -> bool {
    context.constant_kind(constant) == ConstantKind::Poison
}

fn is_undef(context: &Context, constant: Constant) -> bool {
    context.constant_kind(constant) == ConstantKind::Undef
}

/// The most elements that folding writes out for an aggregate that was given in a short form.
const MAX_ELEMENTS: u64 = 1 << 16;

/// The members of an aggregate, or the lanes of a fixed vector.
fn elements(context: &Context, constant: Constant) -> Option<Vec<Constant>> {
    let ty = context.constant_type(constant);
    let count = context.element_count(ty);
    if !ty.is_composite() || count > MAX_ELEMENTS || context.as_vector(ty).is_some_and(|vector| vector.scalable) {
        return None;
    }
    (0..count).map(|index| context.element(constant, index)).collect()
}
