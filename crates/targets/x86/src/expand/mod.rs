//! The expansions that only x86-64 has.

mod across;
mod atomic;
mod environment;
mod float;
mod intrinsics;
mod lanewise;
mod variadic;
mod vector;

use bezoar_ir::{CallSiteData, ConstantKind, InlineAssembly, Intrinsic, Op, TailKind, Type};
use bezoar_legalise::{Action, Expander, Operation, Term};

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
        Action::Op(Op::Call(..)) => intrinsics::call(expander, operation),
        Action::Intrinsic(Intrinsic::Round) => float::round(features, expander.term(operation.operands[0])),
        Action::Intrinsic(Intrinsic::Fma) => float::fused(features, expander, operation),
        // A handler of the trap finds the kind of check in the instruction.
        Action::Intrinsic(Intrinsic::Ubsantrap) => {
            let kind = expander.context().as_u64(operation.operands[0])?;
            Some(assembly(expander, &format!("ud1 eax, dword ptr [eax + {kind}]"), "", Type::VOID, &[]))
        }
        Action::Op(op @ (Op::Load(access) | Op::Store(access) | Op::CmpXchg { access, .. }))
            if access.ordering.is_some() =>
        {
            atomic::access(features, expander, operation, (op, access))
        }
        _ => lanewise::operation(features, expander, operation)
            .or_else(|| vector::operation(features, expander, operation)),
    }
}

/// Instructions in Intel's syntax, whose operands already have types that suit their constraints.
fn assembly<'e>(
    expander: &'e Expander<'e>,
    template: &str,
    constraints: &str,
    ty: Type,
    arguments: &[Term<'e>],
) -> Term<'e> {
    let context = expander.context();
    let source = InlineAssembly {
        template: template.as_bytes().into(),
        constraints: constraints.as_bytes().into(),
        side_effects: true,
        align_stack: false,
        intel_dialect: true,
        may_unwind: false,
    };
    let callee = expander.term(context.constant(Type::PTR, ConstantKind::InlineAssembly(&source)));
    let types: Vec<Type> = arguments.iter().map(|argument| argument.ty).collect();
    let site = context.call_site(CallSiteData::plain(context.function_type(ty, &types, false)));
    expander.emit(Op::Call(site, TailKind::None), ty, &[&[callee], arguments].concat())
}
