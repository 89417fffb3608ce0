//! What the selector takes. The legaliser expands the rest.

use bezoar_codegen::call::Abi;
use bezoar_ir::{AtomicOp, BinaryOp, CastOp, Context, Convention, FloatKind, FloatPredicate, Intrinsic, Op, Type};
use bezoar_legalise::{Action, Capabilities, CustomExpansions, Expander, Operation, Routine, Term};
use bezoar_target::{LegalOperations, LegalTypes};

use crate::convention::{AAPCS, passed_as};
use crate::cpu::{Cpu, FloatUnit, Precision};
use crate::expand;

impl Cpu {
    pub fn computes(self, ty: Type) -> bool {
        (ty == Type::FLOAT && self.precision >= Precision::Single)
            || (ty == Type::DOUBLE && self.precision == Precision::Double)
    }

    fn supports_op(self, context: &Context, op: Op, operation: &Operation<'_>) -> bool {
        use FloatPredicate::*;
        let Operation { ty, input, .. } = *operation;
        let is_atomic = |ty: Type, align: bezoar_ir::Align| !ty.is_float() && align.bytes() >= context.store_size(ty);
        match op {
            Op::Binary(BinaryOp::UDiv | BinaryOp::SDiv) => self.divides && ty == Type::I32,
            Op::Binary(op) => op != BinaryOp::FRem && self.computes(ty),
            Op::FNeg => self.computes(ty),
            Op::FCmp(predicate) => self.computes(input) && !matches!(predicate, False | True | One | Ueq),
            Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => self.computes(input) && self.computes(ty),
            Op::Cast(CastOp::FpToSi | CastOp::FpToUi) => self.computes(input) && ty == Type::I32,
            Op::Cast(CastOp::SiToFp | CastOp::UiToFp) => input == Type::I32 && self.computes(ty),
            Op::Load(access) => is_atomic(ty, access.align),
            Op::Store(access) => is_atomic(input, access.align),
            Op::CmpXchg { access, .. } => context.element_type(ty, 0).is_some_and(|ty| is_atomic(ty, access.align)),
            Op::AtomicRmw { op, access } => {
                use AtomicOp::*;
                matches!(op, Xchg | Add | Sub | And | Or | Xor) && is_atomic(ty, access.align)
            }
            Op::Call(..) | Op::Invoke(_) => operation.operands[0]
                .as_global()
                .is_none_or(|callee| expand::WideIntrinsic::named(context.globals[callee].name()).is_some()),
            _ => op != Op::VaArg,
        }
    }

    fn supports_intrinsic(self, context: &Context, intrinsic: Intrinsic, operation: &Operation<'_>) -> bool {
        use Intrinsic::*;
        let Operation { input, operands, .. } = *operation;
        match intrinsic {
            Sqrt | Fabs => self.computes(input),
            Fma => self.float_unit >= FloatUnit::V4 && self.computes(input),
            Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint => {
                self.float_unit >= FloatUnit::V5 && self.computes(input)
            }
            Ctlz | Cttz | Bitreverse | UmulHigh | SmulHigh => input == Type::I32,
            Bswap => true,
            Fshl | Fshr => input == Type::I32 && operands[0] == operands[1],
            Memcpy | Memmove | Memset => {
                context.as_u64(operands[2]).is_none_or(|size| size > expand::inline_block_limit(self, operation))
            }
            VaStart | Stacksave | Stackrestore | Returnaddress | Frameaddress | ThreadlocalAddress | ThreadPointer => {
                true
            }
            EhTypeidFor
            | EhSjljLsda
            | EhSjljCallsite
            | EhSjljSetupDispatch
            | EhSjljFunctioncontext
            | EhSjljSetjmp
            | EhSjljLongjmp => true,
            Stackprotector | Stackguard | Trap | Debugtrap | Ubsantrap | LifetimeStart | LifetimeEnd => true,
            _ => false,
        }
    }
}

impl LegalOperations for Cpu {
    fn legal_types(&self) -> LegalTypes {
        let floats: &[_] = if self.precision == Precision::None { &[] } else { &[FloatKind::Double, FloatKind::Float] };
        LegalTypes { word: 32, floats, vector: 0, widest_vector: 0 }
    }

    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool {
        match operation.action {
            Action::Op(op) => self.supports_op(context, op, operation),
            Action::Intrinsic(intrinsic) => self.supports_intrinsic(context, intrinsic, operation),
        }
    }
}

impl Capabilities for Cpu {
    fn returns_in_registers(&self, context: &Context, convention: Convention, pieces: &[Type]) -> bool {
        self.convention(convention, false).is_ok_and(|it| it.assign_result(context, pieces).is_some())
    }

    fn variadic_convention(&self, convention: Convention) -> Convention {
        if self.convention(convention, false).is_ok_and(|it| !it.arguments.float.is_empty()) {
            AAPCS
        } else {
            convention
        }
    }

    fn passed_as(&self, context: &Context, ty: Type) -> Type {
        passed_as(*self, context, ty)
    }

    fn routine<'a>(&self, name: &'a str) -> Option<Routine<'a>> {
        expand::routine(*self, name)
    }
}

impl CustomExpansions for Cpu {
    fn expand<'e>(&self, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
        expand::operation(*self, expander, operation)
    }
}
