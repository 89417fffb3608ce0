//! The expansions that only ARM has.

mod library;
mod wide;

use bezoar_ir::{Access, Align, CastOp, FloatPredicate, Intrinsic, Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};
pub use library::routine;
pub use wide::{WideIntrinsic, refuse_internal_intrinsics};

use crate::cpu::Cpu;

const WORD: Access = Access::plain(Align::at_least(4));

pub fn operation<'e>(cpu: Cpu, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    use Intrinsic::*;
    let (ty, operands) = (operation.ty, operation.operands);
    let operand = |index: usize| expander.term(operands[index]);
    match operation.action {
        Action::Op(Op::VaArg) => next_argument(cpu, operand(0), ty),
        Action::Intrinsic(VaCopy) => Some(operand(0).store(operand(1).load(Type::PTR, WORD), WORD)),
        Action::Intrinsic(ClearCache) => {
            Some(expander.call_named("__clear_cache", Default::default(), ty, &[operand(0), operand(1)]))
        }
        Action::Intrinsic(intrinsic @ (Memcpy | MemcpyInline | Memmove | Memset | MemsetInline))
            if operand(2).width() <= 32
                || operand(2).uniform().is_some_and(|_| is_inlined(cpu, expander, intrinsic, operation)) =>
        {
            Some(expander.block(intrinsic, &Operation { align: block_align(cpu, operation), ..*operation }))
        }
        _ if ty.is_composite() && !matches!(operation.action, Action::Op(Op::CmpXchg { .. }))
            || operation.input.is_composite() =>
        {
            None
        }
        Action::Op(Op::FCmp(predicate @ (FloatPredicate::One | FloatPredicate::Ueq))) => {
            let differ = operand(0).compare_floats(FloatPredicate::Olt, operand(1))
                | operand(0).compare_floats(FloatPredicate::Ogt, operand(1));
            Some(if predicate == FloatPredicate::One { differ } else { !differ })
        }
        Action::Op(Op::FCmp(predicate @ (FloatPredicate::False | FloatPredicate::True))) => {
            Some(expander.int(ty, (predicate == FloatPredicate::True).into()))
        }
        Action::Op(Op::Cast(CastOp::BitCast)) => wide::reinterpret(cpu, operand(0), ty),
        _ => wide::operation(cpu, expander, operation).or_else(|| library::operation(cpu, expander, operation)),
    }
}

fn block_align(cpu: Cpu, operation: &Operation<'_>) -> Align {
    if cpu.misaligned_access { WORD.align } else { operation.align }
}

/// The largest block that is copied or filled without a call.
pub fn inline_block_limit(cpu: Cpu, operation: &Operation<'_>) -> u64 {
    4 * block_align(cpu, operation).bytes().min(4)
}

fn is_inlined(cpu: Cpu, expander: &Expander<'_>, intrinsic: Intrinsic, operation: &Operation<'_>) -> bool {
    let is_small =
        expander.context().as_u64(operation.operands[2]).is_some_and(|size| size <= inline_block_limit(cpu, operation));
    is_small || matches!(intrinsic, Intrinsic::MemcpyInline | Intrinsic::MemsetInline)
}

/// A `va_list` is a pointer into the row of arguments.
fn next_argument(cpu: Cpu, list: Term<'_>, ty: Type) -> Option<Term<'_>> {
    let (context, mut pointer) = (list.expander.context(), list.load(Type::PTR, WORD));
    if context.abi_align(ty).bytes() >= 8 && !cpu.platform.is_apple {
        pointer = ((pointer.bits() + 7) & -8).read_as(Type::PTR);
    }
    list.store(pointer.offset(context.alloc_size(ty).next_multiple_of(4)), WORD);
    Some(pointer.load(ty, WORD))
}
