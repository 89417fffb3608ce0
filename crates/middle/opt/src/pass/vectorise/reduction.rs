//! The kinds of reduction: operations that are associative and commutative, so that lanes can be combined in any order.

use bezoar_ir::*;

use super::lanewise::Lanewise;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ReductionKind {
    Add,
    Mul,
    And,
    Or,
    Xor,
    Smin,
    Smax,
    Umin,
    Umax,
    Fadd,
    Fmul,
    Minnum,
    Maxnum,
    Minimum,
    Maximum,
}

/// Each kind, with the operation of one step and the intrinsic that reduces a vector.
const KINDS: [(ReductionKind, Lanewise, Intrinsic); 15] = {
    use Intrinsic::*;
    const fn binary(op: BinaryOp) -> Lanewise {
        Lanewise::Op(Op::Binary(op))
    }
    [
        (ReductionKind::Add, binary(BinaryOp::Add), VectorReduceAdd),
        (ReductionKind::Mul, binary(BinaryOp::Mul), VectorReduceMul),
        (ReductionKind::And, binary(BinaryOp::And), VectorReduceAnd),
        (ReductionKind::Or, binary(BinaryOp::Or), VectorReduceOr),
        (ReductionKind::Xor, binary(BinaryOp::Xor), VectorReduceXor),
        (ReductionKind::Smin, Lanewise::Intrinsic(Smin), VectorReduceSmin),
        (ReductionKind::Smax, Lanewise::Intrinsic(Smax), VectorReduceSmax),
        (ReductionKind::Umin, Lanewise::Intrinsic(Umin), VectorReduceUmin),
        (ReductionKind::Umax, Lanewise::Intrinsic(Umax), VectorReduceUmax),
        (ReductionKind::Fadd, binary(BinaryOp::FAdd), VectorReduceFadd),
        (ReductionKind::Fmul, binary(BinaryOp::FMul), VectorReduceFmul),
        (ReductionKind::Minnum, Lanewise::Intrinsic(Minnum), VectorReduceFmin),
        (ReductionKind::Maxnum, Lanewise::Intrinsic(Maxnum), VectorReduceFmax),
        (ReductionKind::Minimum, Lanewise::Intrinsic(Minimum), VectorReduceFminimum),
        (ReductionKind::Maximum, Lanewise::Intrinsic(Maximum), VectorReduceFmaximum),
    ]
};

impl ReductionKind {
    /// The kind that an instruction on scalars is a step of. Whether its flags let it be reordered is for
    /// [`Self::may_reorder`] to say.
    pub fn of(context: &Context, body: &Body, inst: Inst) -> Option<Self> {
        let operation = Lanewise::of(context, body, inst)?;
        KINDS.iter().find(|entry| entry.1 == operation).map(|entry| entry.0)
    }

    /// The operation of one step.
    pub fn operation(self) -> Lanewise {
        KINDS[self as usize].1
    }

    /// The `llvm.vector.reduce.*` intrinsic.
    pub fn intrinsic(self) -> Intrinsic {
        KINDS[self as usize].2
    }

    /// Whether steps that all have these flags may be taken in any order.
    pub fn may_reorder(self, flags: Flags) -> bool {
        match self {
            Self::Fadd | Self::Fmul => flags.contains(Flags::REASSOC),
            // A signalling NaN may turn into a quiet one, which the next step ignores together with all before it.
            Self::Minnum | Self::Maxnum => flags.contains(Flags::NNAN),
            _ => true,
        }
    }

    /// Whether combining a value with itself gives that value, so that any of the values can fill spare lanes.
    pub fn is_idempotent(self) -> bool {
        !matches!(self, Self::Add | Self::Mul | Self::Xor | Self::Fadd | Self::Fmul)
    }

    /// The scalar that changes nothing when it is combined. The least and greatest of floats have none that is safe under
    /// all flags, but they are [idempotent](Self::is_idempotent).
    pub fn identity(self, context: &Context, ty: Type) -> Option<Constant> {
        let width = context.bit_size(ty) as u32;
        Some(match self {
            Self::Add | Self::Or | Self::Xor | Self::Umax => context.int(ty, 0),
            Self::Mul => context.int(ty, 1),
            Self::And | Self::Umin => context.int(ty, -1),
            Self::Smin => context.big_int(Int::signed_max(width)),
            Self::Smax => context.big_int(Int::signed_min(width)),
            Self::Fadd => context.float(ty, 1 << (width - 1)),
            Self::Fmul if ty == Type::FLOAT => context.float(ty, 1f32.to_bits().into()),
            Self::Fmul if ty == Type::DOUBLE => context.float(ty, 1f64.to_bits().into()),
            Self::Fmul | Self::Minnum | Self::Maxnum | Self::Minimum | Self::Maximum => return None,
        })
    }

    /// One step, on scalars or on vectors. Of `flags` only the fast-math flags are kept: that no step wraps stops being
    /// true in another order.
    pub fn combine(self, builder: &mut Builder<'_>, flags: Flags, left: Value, right: Value) -> Value {
        let ty = builder.type_of(left);
        self.operation().build(builder, flags & Flags::FAST, ty, &[left, right]).into()
    }

    /// Combines `start`, if there is one, and all lanes of `vector`. Without `reassoc` in `flags`, a sum or product of
    /// floats is taken in the order of the lanes.
    pub fn reduce(self, builder: &mut Builder<'_>, flags: Flags, start: Option<Value>, vector: Value) -> Value {
        let (context, call) = (builder.context, Lanewise::Intrinsic(self.intrinsic()));
        let ty = context.lane_type(builder.type_of(vector));
        if matches!(self, Self::Fadd | Self::Fmul) {
            let start = start.or(self.identity(context, ty).map(Value::from)).expect("each lane type has an identity");
            return call.build(builder, flags & Flags::FAST, ty, &[start, vector]).into();
        }
        let total = call.build(builder, flags & Flags::FAST, ty, &[vector]).into();
        start.map_or(total, |start| self.combine(builder, flags, total, start))
    }
}
