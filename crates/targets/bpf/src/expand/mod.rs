//! The one expansion that only BPF has, and errors that say what to do about operations which nothing can expand.

use bezoar_ir::{CastOp, Context, Error, Op, Ordering};
use bezoar_legalise::{Action, Expander, Operation, Term};

use crate::cpu::Cpu;
use crate::prepare::COMPARE_BLOCKS;

pub fn operation<'e>(cpu: Cpu, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
    use CastOp::*;
    let (problem, help) = match operation.action {
        Action::Op(Op::Call(..)) if compares_blocks(expander.context(), operation) => {
            let [_, left, right, size] = expander.operands(operation);
            return Some(expander.compare_blocks(left, right, size).resize(operation.ty.int_width()?, true));
        }
        Action::Op(Op::Binary(op)) if op.is_float() => FLOATS,
        Action::Op(Op::FCmp(_) | Op::Cast(FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp)) => FLOATS,
        Action::Op(Op::AtomicRmw { .. } | Op::CmpXchg { .. }) if cpu.version < 3 => {
            ("this processor's only atomic operation is an addition whose result is not used", "ask for `-mcpu=v3`")
        }
        Action::Op(Op::Load(access) | Op::Store(access))
            if !is_below_acquire(access.ordering) && !operation.ty.is_float() =>
        {
            (
                "BPF has no load or store with this ordering",
                "use a relaxed one, or `acquire` and `release` with `-mcpu=v4`",
            )
        }
        _ => return None,
    };
    Some(expander.refuse(operation.ty, Error::unsupported(problem).with_help(help)))
}

const FLOATS: (&str, &str) =
    ("BPF has no floating-point arithmetic", "compute in integers or fixed point, or leave this to user space");

pub fn is_below_acquire(ordering: Option<Ordering>) -> bool {
    ordering < Some(Ordering::Acquire)
}

pub fn compares_blocks(context: &Context, call: &Operation<'_>) -> bool {
    call.operands[0]
        .as_global()
        .is_some_and(|callee| context.globals[callee].name().starts_with(COMPARE_BLOCKS.as_bytes()))
}
