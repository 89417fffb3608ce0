//! What the selector takes. The legaliser expands the rest, without any library.

use bezoar_ir::{AtomicOp, BinaryOp, CastOp, Context, Convention, Intrinsic, Op, Ordering, Type};
use bezoar_legalise::{Action, Capabilities, CustomExpansions, Expander, Operation, Routine, Term};
use bezoar_target::{LegalOperations, LegalTypes};

use crate::cpu::Cpu;
use crate::expand::{self, compares_blocks, is_below_acquire};

impl LegalOperations for Cpu {
    fn legal_types(&self) -> LegalTypes {
        LegalTypes { word: 64, floats: &[], vector: 0, widest_vector: 0 }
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
}

impl Capabilities for Cpu {
    fn returns_in_registers(&self, _: &Context, _: Convention, pieces: &[Type]) -> bool {
        pieces.len() <= 1
    }

    fn routine<'a>(&self, _: &'a str) -> Option<Routine<'a>> {
        None
    }
}

impl CustomExpansions for Cpu {
    fn expand<'e>(&self, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
        expand::operation(*self, expander, operation)
    }
}
