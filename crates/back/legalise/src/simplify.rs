//! Folds the operations that an expansion asks for when some of their operands are constants.

use bezoar_ir::{Constant, ConstantKind, Flags};
use bezoar_semantics::fold;
use smallvec::SmallVec;

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(crate) fn simplified(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        match operation.action {
            Action::Op(Op::Binary(op)) if !op.is_float() => {
                self.folded(operation).or_else(|| identity(op, self.operands(operation)))
            }
            Action::Op(Op::ICmp(predicate)) => self.folded(operation).or_else(|| {
                let is_never = predicate == IntPredicate::Ult && self.context().is_zero(operation.operands[1]);
                is_never.then(|| self.zero(operation.ty))
            }),
            Action::Op(Op::Cast(op @ (CastOp::Trunc | CastOp::BitCast))) => self.folded(operation).or_else(|| {
                let (Op::Cast(earlier), original) = self.definition(self.term(operation.operands[0]))? else {
                    return None;
                };
                let undone: &[CastOp] = if op == CastOp::Trunc { &[CastOp::ZExt, CastOp::SExt] } else { &[op] };
                // An operand of another type is inside a pattern, and has no parts.
                let is_usable = original.ty == operation.ty && self.legality.is_legal(original.ty);
                (undone.contains(&earlier) && is_usable).then_some(original)
            }),
            Action::Op(Op::Cast(CastOp::ZExt | CastOp::SExt) | Op::ExtractElement) => self.folded(operation),
            Action::Intrinsic(Intrinsic::UmulHigh)
                if operation.operands.iter().any(|&factor| self.context().is_zero(factor)) =>
            {
                Some(self.zero(operation.ty))
            }
            Action::Intrinsic(_) if operation.input.is_int() => self.folded(operation),
            Action::Op(Op::Select) => {
                let [condition, if_true, if_false] = self.operands(operation);
                let known = condition.uniform().map(|bit| if bit.is_zero() { if_false } else { if_true });
                known.or((if_true.value == if_false.value).then_some(if_true))
            }
            _ => None,
        }
    }

    fn folded(&'e self, operation: &Operation<'_>) -> Option<Term<'e>> {
        let context = self.context();
        let is_number = |&constant: &Constant| {
            use ConstantKind::*;
            matches!(context.constant_kind(constant), Int(_) | Float(_) | Zero | Splat(_) | Aggregate(_))
                && self.legality.is_simple(constant)
        };
        let operands = operation.operands.iter().map(|operand| operand.as_constant().filter(is_number));
        let mut operands: SmallVec<[Constant; 4]> = operands.collect::<Option<_>>()?;
        for operand in &mut operands {
            *operand = self.with_defined_lanes(*operand);
        }
        let folded = match operation.action {
            Action::Op(op) => fold::operation(context, op, Flags::empty(), operation.ty, &operands),
            Action::Intrinsic(intrinsic) => {
                fold::intrinsic(context, intrinsic, Flags::empty(), operation.ty, &operands)
            }
        };
        folded.filter(is_number).map(|constant| self.term(constant))
    }

    /// Puts zero in place of the lanes that are undef or poison. An expansion treats a vector as plain bits, and may join
    /// lanes, as the store of a short vector does. Folding that would spread one lane's poison to its neighbours.
    fn with_defined_lanes(&self, constant: Constant) -> Constant {
        let context = self.context();
        let ConstantKind::Aggregate(lanes) = context.constant_kind(constant) else { return constant };
        if !lanes.iter().any(|&lane| context.is_undef_or_poison(lane)) {
            return constant;
        }
        let defined = |&lane: &Constant| {
            if context.is_undef_or_poison(lane) { context.zero(context.constant_type(lane)) } else { lane }
        };
        context.aggregate(context.constant_type(constant), &lanes.iter().map(defined).collect::<Vec<_>>())
    }
}

fn identity<'e>(op: BinaryOp, [left, right]: [Term<'e>; 2]) -> Option<Term<'e>> {
    use BinaryOp::*;
    let (left, right) = if op.is_commutative() && left.uniform().is_some() { (right, left) } else { (left, right) };
    if op.is_shift() && left.as_u64() == Some(0) {
        return Some(left);
    }
    let has_lanes = left.ty.is_composite();
    if op == Add
        && has_lanes
        && let Some([zero, negated]) = right.made_by(Op::Binary(Sub))
        && zero.as_u64() == Some(0)
    {
        return Some(left - negated);
    }
    let constant = right.uniform()?;
    match op {
        Add | Sub | Or | Xor | Shl | LShr | AShr if constant.is_zero() => Some(left),
        Mul | And if constant.is_zero() => Some(right),
        Mul | UDiv if constant.to_u64() == Some(1) => Some(left),
        And if constant.is_all_ones() => Some(left),
        Or if constant.is_all_ones() => Some(right),
        And | Xor if has_lanes => {
            let with_constant =
                |term: Term<'e>| term.made_by(Op::Binary(op)).filter(|[_, second]| second.uniform().is_some());
            let [inner, earlier] = with_constant(left)?;
            // Otherwise each link of a chain would recurse through all before it.
            with_constant(inner).is_none().then(|| inner.binary(op, earlier.binary(op, right)))
        }
        _ => None,
    }
}
