//! What the selector takes. The legaliser expands the rest, without any library.

use bezoar_ir::{AtomicOp, BinaryOp, CastOp, Context, Convention, Error, Intrinsic, Op, Ordering, Type};
use bezoar_legalise::{Action, Capabilities, Expander, Operation, Registers, Routine, Term};

use crate::cpu::Cpu;
use crate::prepare::COMPARE_BLOCKS;

impl Capabilities for Cpu {
    fn registers(&self) -> Registers {
        Registers { word: 64, floats: &[], vector: 0 }
    }

    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool {
        use Intrinsic::*;
        let is_wide = |ty: Type| matches!(ty, Type::I32 | Type::I64 | Type::PTR);
        match operation.action {
            Action::Op(Op::Binary(op)) => {
                matches!(op, BinaryOp::UDiv | BinaryOp::URem) || (self.version >= 4 && is_wide(operation.ty))
            }
            Action::Op(Op::Load(access) | Op::Store(access)) => {
                is_below_acquire(access.ordering)
                    || (self.version >= 4 && access.ordering != Some(Ordering::SequentiallyConsistent))
            }
            Action::Op(Op::CmpXchg { .. }) => {
                self.version >= 3 && context.element_type(operation.ty, 0).is_some_and(is_wide)
            }
            Action::Op(Op::AtomicRmw { op, .. }) if is_wide(operation.ty) => match op {
                AtomicOp::Add | AtomicOp::Sub => self.version >= 3 || operation.unused,
                _ => self.version >= 3 && matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor | AtomicOp::Xchg),
            },
            Action::Op(Op::Call(..)) => !compares_blocks(context, operation),
            Action::Op(op) => matches!(op, Op::Cast(CastOp::BitCast) | Op::Fence { .. } | Op::CallBr(_)),
            Action::Intrinsic(intrinsic) => matches!(intrinsic, Bswap | LifetimeStart | LifetimeEnd),
        }
    }

    fn returns_in_registers(&self, _: &Context, _: Convention, pieces: &[Type]) -> bool {
        pieces.len() <= 1
    }

    fn expand<'e>(&self, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
        use CastOp::*;
        let (problem, help) = match operation.action {
            Action::Op(Op::Call(..)) if compares_blocks(expander.context(), operation) => {
                let [_, left, right, size] = expander.operands(operation);
                return Some(expander.compare_blocks(left, right, size).resize(operation.ty.int_width()?, true));
            }
            Action::Op(Op::Binary(op)) if op.is_float() => FLOATS,
            Action::Op(Op::FCmp(_) | Op::Cast(FpTrunc | FpExt | FpToUi | FpToSi | UiToFp | SiToFp)) => FLOATS,
            Action::Op(Op::AtomicRmw { .. } | Op::CmpXchg { .. }) if self.version < 3 => {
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
        Some(expander.refuse(operation.ty, Error::unplaced(problem).with_help(help)))
    }

    fn routine<'a>(&self, _: &'a str) -> Option<Routine<'a>> {
        None
    }
}

const FLOATS: (&str, &str) =
    ("BPF has no floating-point arithmetic", "compute in integers or fixed point, or leave this to user space");

fn is_below_acquire(ordering: Option<Ordering>) -> bool {
    ordering < Some(Ordering::Acquire)
}

fn compares_blocks(context: &Context, call: &Operation<'_>) -> bool {
    call.operands[0]
        .as_global()
        .is_some_and(|callee| context.globals[callee].name().starts_with(COMPARE_BLOCKS.as_bytes()))
}
