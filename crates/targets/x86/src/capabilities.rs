//! What the selector takes. The legaliser expands the rest.

use bezoar_codegen::call::Abi;
use bezoar_ir::{AtomicOp, BinaryOp, CastOp, Context, Convention, FloatKind, IntPredicate, Intrinsic, Op, Type};
use bezoar_legalise::{Action, Capabilities, CustomExpansions, Expander, Operation, Term, uniform_int};
use bezoar_target::{LegalOperations, LegalTypes};

use crate::asm::Size;
use crate::convention::{SYSTEM_V, X86Abi, passed_as};
use crate::registers::size_in;
use crate::select::{MAX_UNROLLED_BYTES, segment};
use crate::{Features, expand, intrinsics, packed};

impl LegalOperations for Features {
    fn legal_types(&self) -> LegalTypes {
        use FloatKind::*;
        LegalTypes {
            word: 64,
            floats: &[Double, Float, X86Fp80, Half, BFloat, Fp128],
            vector: 128,
            widest_vector: self.vector_bits(),
        }
    }

    fn supports(&self, context: &Context, operation: &Operation<'_>) -> bool {
        match operation.action {
            Action::Op(Op::Call(..) | Op::Invoke(_) | Op::CallBr(_)) => {
                operation.operands[0].as_global().is_none_or(|callee| intrinsics::is_declaration(context, callee))
            }
            _ if context.as_vector(operation.ty).or(context.as_vector(operation.input)).is_some() => {
                self.supports_vector(context, operation)
            }
            Action::Op(op) => supports_op(context, op, operation),
            Action::Intrinsic(intrinsic) => self.supports_intrinsic(context, intrinsic, operation),
        }
    }
}

impl Capabilities for Features {
    fn returns_in_registers(&self, context: &Context, convention: Convention, pieces: &[Type]) -> bool {
        // The selector refuses a convention that has no rules.
        X86Abi::DEFAULT.convention(convention, false).unwrap_or(&SYSTEM_V).assign_result(context, pieces).is_some()
    }

    fn passed_as(&self, context: &Context, vector: Type) -> Type {
        passed_as(context, *self, vector)
    }
}

/// Whether there are instructions for arithmetic on the float type `ty`.
fn computes(ty: Type) -> bool {
    matches!(ty, Type::FLOAT | Type::DOUBLE | Type::X86_FP80)
}

fn is_wide(ty: Type) -> bool {
    matches!(ty, Type::I32 | Type::I64)
}

fn supports_op(context: &Context, op: Op, operation: &Operation<'_>) -> bool {
    let Operation { ty, input, .. } = *operation;
    let is_atomic =
        |ty: Type, align: bezoar_ir::Align| (ty.is_int() || ty.is_pointer()) && align.bytes() >= context.store_size(ty);
    match op {
        Op::Binary(BinaryOp::FRem) | Op::VaArg => false,
        Op::Binary(_) => (ty.is_int() && ty != Type::I1) || computes(ty),
        Op::FNeg | Op::FCmp(_) => computes(input),
        Op::Cast(CastOp::FpExt | CastOp::FpTrunc) => computes(input) && computes(ty),
        Op::Cast(CastOp::FpToSi) => computes(input) && is_wide(ty),
        Op::Cast(CastOp::SiToFp) => is_wide(input) && computes(ty),
        Op::Cast(CastOp::FpToUi | CastOp::UiToFp) => false,

        Op::Load(access) => is_atomic(ty, access.align),
        Op::Store(access) => is_atomic(input, access.align),
        Op::CmpXchg { access, .. } => context.element_type(ty, 0).is_some_and(|ty| is_atomic(ty, access.align)),
        Op::AtomicRmw { op, access } => {
            let is_bitwise = matches!(op, AtomicOp::And | AtomicOp::Or | AtomicOp::Xor);
            (matches!(op, AtomicOp::Xchg | AtomicOp::Add | AtomicOp::Sub) || (is_bitwise && operation.unused))
                && is_atomic(ty, access.align)
        }
        _ => true,
    }
}

impl Features {
    fn supports_vector(self, context: &Context, operation: &Operation<'_>) -> bool {
        let Operation { action, ty, input, operands, .. } = *operation;
        let (lane, size) = (context.lane_type(input), size_in(context, input));
        let is_moved = !matches!(lane, Type::HALF | Type::BFLOAT);
        let is_lane = |index| {
            is_moved
                && size == Size::Xmmword
                && context.as_u64(index).is_some_and(|index| index < context.element_count(input))
        };
        let Action::Op(op) = action else { return self.supports_lanewise(context, operation) };
        match op {
            Op::Phi | Op::Freeze | Op::Select | Op::ShuffleVector => true,
            Op::Load(access) | Op::Store(access) => access.ordering.is_none(),
            Op::Cast(
                CastOp::BitCast | CastOp::PtrToInt | CastOp::PtrToAddr | CastOp::IntToPtr | CastOp::AddrSpaceCast,
            ) => context.bit_size(ty) == context.bit_size(input),
            Op::Cast(_) => false,
            Op::ExtractElement => is_lane(operands[1]),
            Op::InsertElement => {
                let is_first = context.is_undef_or_poison(operands[0]) && context.is_zero(operands[2]);
                (is_first && is_moved) || (is_lane(operands[2]) && (lane != Type::I8 || self.contains(Self::SSE41)))
            }
            _ => self.supports_lanewise(context, operation),
        }
    }

    fn supports_lanewise(self, context: &Context, operation: &Operation<'_>) -> bool {
        let Operation { action, input, operands, .. } = *operation;
        let (lane, size) = (context.lane_type(input), size_in(context, input));
        let has = |action: Action| packed::instruction(self, action, lane, size).is_some();
        let varies = || packed::variable_shift(self, action, lane, size).is_some();
        match action {
            _ if !input.is_composite() => false,
            Action::Intrinsic(Intrinsic::VectorReduceOr) => self.contains(Self::SSE41) && size != Size::Zmmword,
            Action::Op(Op::Binary(op)) if op.is_shift() => {
                (has(action) && uniform_int(context, operands[1]).is_some()) || varies()
            }
            Action::Intrinsic(intrinsic @ (Intrinsic::Fshl | Intrinsic::Fshr)) => {
                (operands[0] == operands[1] && varies())
                    || packed::funnel_shift(self, intrinsic == Intrinsic::Fshl, lane, size).is_some()
            }
            Action::Op(Op::ICmp(_)) if self.has_bit_masks(context, input) => true,
            Action::Op(Op::ICmp(IntPredicate::Eq | IntPredicate::Sgt)) => size == Size::Xmmword || has(action),
            Action::Op(Op::ICmp(IntPredicate::Ule)) => has(Intrinsic::Umin.into()),
            _ => has(action),
        }
    }

    fn supports_intrinsic(self, context: &Context, intrinsic: Intrinsic, operation: &Operation<'_>) -> bool {
        use Intrinsic::*;
        let Operation { action, ty, input, operands, .. } = *operation;
        let is_bytes = input.is_int() && input != Type::I1;
        match intrinsic {
            Sqrt | Fabs => computes(input),
            Floor | Ceil | Trunc | Rint | Nearbyint | Roundeven | Fma | Fmuladd => {
                input.is_float() && packed::instruction(self, action, input, Size::Xmmword).is_some()
            }
            Lrint | Llrint => computes(input) && is_wide(ty),
            SaddWithOverflow | UaddWithOverflow | SsubWithOverflow | UsubWithOverflow | SmulWithOverflow
            | UmulWithOverflow | Bswap | Smin | Smax | Umin | Umax | Abs => is_bytes,
            UmulHigh | SmulHigh => input == Type::I64,
            Ctlz | Cttz => is_wide(input),
            Ctpop => is_wide(input) && self.contains(Self::POPCNT),
            Fshl | Fshr => is_wide(input) || (is_bytes && operands[0] == operands[1]),
            // Neither the library nor the string instructions take a segment.
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
                [input, operation.second].into_iter().all(|pointer| segment(pointer).is_none())
                    || context.as_u64(operands[2]).is_some_and(|size| size <= MAX_UNROLLED_BYTES)
            }
            EhSjljSetjmp | EhSjljLongjmp | SwiftAsyncContextAddr => true,
            VaStart | VaEnd | Stacksave | Stackrestore | Returnaddress | Frameaddress | Addressofreturnaddress => true,
            ThreadlocalAddress | ThreadPointer | EhTypeidFor | Stackprotector | Stackguard => true,
            InitTrampoline | AdjustTrampoline | Localescape | Localaddress | Localrecover => true,
            ReadRegister | ReadVolatileRegister | WriteRegister | Stackaddress | GetDynamicAreaOffset => true,
            EhUnwindInit | EhDwarfCfa | EhReturnI64 | TypeTest | PublicTypeTest => true,
            Trap | Ubsantrap | Debugtrap | Prefetch => true,
            LifetimeStart | LifetimeEnd | Assume | Expect | ExperimentalNoaliasScopeDecl => true,
            _ => false,
        }
    }
}

impl CustomExpansions for Features {
    fn expand<'e>(&self, expander: &'e Expander<'e>, operation: &Operation<'_>) -> Option<Term<'e>> {
        expand::operation(*self, expander, operation)
    }

    fn has_bit_masks(&self, context: &Context, register: Type) -> bool {
        self.has_evex(size_in(context, register), context.bit_size(context.lane_type(register)) as u32)
    }

    fn resize_mask<'e>(&self, lanes: Term<'e>, width: u32) -> Option<Term<'e>> {
        expand::resize_mask(*self, lanes, width)
    }

    fn has_sign_bits(&self, context: &Context, register: Type) -> bool {
        match (size_in(context, register), context.bit_size(context.lane_type(register))) {
            (Size::Xmmword, _) | (Size::Ymmword, 32 | 64) => true,
            (Size::Ymmword, 8) => self.contains(Self::AVX2),
            _ => self.has_bit_masks(context, register),
        }
    }
}
