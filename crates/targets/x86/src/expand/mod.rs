//! The expansions that only x86-64 has.

mod atomic;
mod environment;
mod float;
mod intrinsics;
mod variadic;
mod vector;
mod zero_tests;

use bezoar_ir::{Convention, Intrinsic, Op, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};

pub use self::vector::{resize_mask, two_powers};
pub use self::zero_tests::tests_for_zero;
use crate::Features;

pub fn operation<'e>(features: Features, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    match operation.action {
        Action::Op(Op::VaArg) => variadic::next(features, expander.term(operation.operands[0]), operation.ty),
        Action::Intrinsic(Intrinsic::VaCopy) => Some(variadic::copy(expander.operands(operation))),
        Action::Intrinsic(intrinsic) if environment::is_access(intrinsic) => {
            environment::access(features, expander, intrinsic, operation)
        }
        // The processor keeps its instruction cache coherent.
        Action::Intrinsic(Intrinsic::ClearCache) => Some(expander.nothing()),
        Action::Op(op @ Op::Call(..)) => intrinsics::call(features, expander, operation, op),
        Action::Intrinsic(Intrinsic::Readcyclecounter) => Some(instruction(expander, "rdtsc", Type::I64, &[])),
        Action::Intrinsic(Intrinsic::Round) => float::round(features, expander.term(operation.operands[0])),
        Action::Intrinsic(Intrinsic::Fma) => float::fused(features, expander, operation),
        Action::Op(op @ (Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. }))
            if access.ordering.is_some() =>
        {
            atomic::access(features, expander, operation, (op, access))
        }
        _ => vector::operation(features, expander, operation),
    }
}

/// Calls the intrinsic whose name is `llvm.x86.` and then `name`.
fn instruction<'e>(expander: &'e Expander<'e>, name: &str, ty: Type, arguments: &[Term<'e>]) -> Term<'e> {
    expander.call_named(&format!("llvm.x86.{name}"), Convention::C, ty, arguments)
}
