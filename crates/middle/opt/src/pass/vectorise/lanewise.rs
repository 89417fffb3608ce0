//! The operations that work lane by lane, and how their vector forms are built.

use bezoar_ir::*;
use smallvec::SmallVec;

use crate::utility::aliasing::{holds_for_parts, inherit_common_kinds};

/// Whether the vectorisers make vectors of this type.
pub fn is_lane_type(ty: Type) -> bool {
    ty.is_pointer()
        || matches!(ty, Type::I1 | Type::I8 | Type::I16 | Type::I32 | Type::I64 | Type::FLOAT | Type::DOUBLE)
}

/// Whether, besides, a vector of this type lies in memory as an array of it does.
pub fn is_memory_lane_type(context: &Context, ty: Type) -> bool {
    is_lane_type(ty) && context.bit_size(ty) == 8 * context.alloc_size(ty)
}

/// An operation that touches no memory, and whose vector form does to each lane what it does to a scalar.
///
/// Only a division can have undefined behaviour. Phis and `getelementptr` are left to each vectoriser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanewise {
    Op(Op),
    Intrinsic(Intrinsic),
}

impl Lanewise {
    /// The operation of an instruction whose result and operands all have [lane types](is_lane_type).
    pub fn of(context: &Context, body: &Body, inst: Inst) -> Option<Self> {
        let operation = Self::of_any_type(context, body, inst)?;
        let has_lane_type = |&operand: &Value| is_lane_type(body.type_of(context, operand));
        (is_lane_type(body[inst].ty) && operation.operands(body, inst).iter().all(has_lane_type)).then_some(operation)
    }

    /// The operation of any instruction, which may already work on vectors. Mind that a `bitcast` of a vector may change
    /// the number of lanes, and that a `select` of vectors may have one condition for all.
    pub fn of_any_type(context: &Context, body: &Body, inst: Inst) -> Option<Self> {
        match body.op(inst) {
            op @ (Op::FNeg | Op::Binary(_) | Op::Cast(_) | Op::ICmp(_) | Op::FCmp(_) | Op::Select | Op::Freeze) => {
                Some(Self::Op(op))
            }
            Op::Call(_, TailKind::None | TailKind::Tail) => {
                let call = body.as_call(context, inst)?;
                let intrinsic = call.intrinsic(context).filter(|&intrinsic| is_lanewise(intrinsic))?;
                let is_plain = call.site.bundles.is_empty() && !call.has(context, AttributeKind::StrictFp);
                is_plain.then_some(Self::Intrinsic(intrinsic))
            }
            _ => None,
        }
    }

    /// The operands of an instruction with this operation, without the callee.
    pub fn operands(self, body: &Body, inst: Inst) -> &[Value] {
        &body.operands(inst)[usize::from(matches!(self, Self::Intrinsic(_)))..]
    }

    /// Whether the operand at `index` stays a scalar, so that it must be the same in all lanes.
    pub fn is_scalar_operand(self, index: usize) -> bool {
        use Intrinsic::*;
        index == 1 && matches!(self, Self::Intrinsic(Abs | Ctlz | Cttz | IsFpclass | Powi))
    }

    /// Whether the first two operands may be swapped.
    pub fn is_commutative(self) -> bool {
        use Intrinsic::*;
        match self {
            Self::Op(Op::Binary(op)) => op.is_commutative(),
            Self::Op(Op::ICmp(predicate)) => predicate.swapped() == predicate,
            Self::Op(Op::FCmp(predicate)) => predicate.swapped() == predicate,
            Self::Op(_) => false,
            Self::Intrinsic(it) => matches!(it, Smax | Smin | Umax | Umin | SaddSat | UaddSat | Fma | Fmuladd),
        }
    }

    /// Builds the operation with the result type `ty`, which may be a scalar or a vector. A call gets no attributes.
    pub fn build(self, builder: &mut Builder<'_>, flags: Flags, ty: Type, operands: &[Value]) -> Inst {
        let inst = match self {
            Self::Op(op) => builder.inst(op, ty, operands),
            Self::Intrinsic(it) => builder.intrinsic(it, ty, operands).as_inst().expect("a call is an instruction"),
        };
        builder.body[inst].flags = flags;
        inst
    }
}

fn is_lanewise(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(intrinsic, Abs | Smax | Smin | Umax | Umin | SaddSat | UaddSat | SsubSat | UsubSat | Scmp | Ucmp)
        || matches!(intrinsic, Ctlz | Cttz | Ctpop | Bswap | Bitreverse | Fshl | Fshr)
        || matches!(intrinsic, Fabs | Copysign | Sqrt | Fma | Fmuladd | IsFpclass | FptosiSat | FptouiSat)
        || matches!(intrinsic, Floor | Ceil | Trunc | Round | Roundeven | Rint | Nearbyint)
        || matches!(intrinsic, Minnum | Maxnum | Minimum | Maximum | Minimumnum | Maximumnum)
        || matches!(intrinsic, Sin | Cos | Tan | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow | Powi)
}

/// The flags that all of the instructions have.
pub fn common_flags(body: &Body, scalars: &[Inst]) -> Flags {
    scalars.iter().map(|&scalar| body[scalar].flags).reduce(Flags::intersection).unwrap_or_default()
}

/// Gives `vector` the metadata that holds for all the `scalars` that it stands for. What is promised of a loaded value
/// is dropped, as the vector may have lanes that no scalar loaded.
pub fn merge_metadata(context: &Context, body: &mut Body, vector: Inst, scalars: &[Inst]) {
    let holds = |kind| holds_for_parts(kind) || matches!(kind, AttachmentKind::INVARIANT_LOAD | AttachmentKind::FPMATH);
    inherit_common_kinds(context, body, vector, scalars, holds);
}

/// A vector that has `scalar` in each of its lanes.
pub fn splat(builder: &mut Builder<'_>, scalar: Value, lanes: u32) -> Value {
    let context = builder.context;
    let ty = context.vector_type(builder.type_of(scalar), lanes);
    if let Some(constant) = scalar.as_constant() {
        return context.splat(ty, constant).into();
    }
    let first = builder.insert_element(context.poison(ty).into(), scalar, 0);
    shuffle(builder, first, None, (0..lanes).map(|_| Some(0)))
}

/// A `shufflevector`. A lane of the mask that is `None` gives poison, and so does a missing second vector.
pub fn shuffle(
    builder: &mut Builder<'_>,
    first: Value,
    second: Option<Value>,
    mask: impl IntoIterator<Item = Option<u32>>,
) -> Value {
    let (context, source) = (builder.context, builder.type_of(first));
    let index = |lane: Option<u32>| lane.map_or(context.poison(Type::I32), |lane| context.int(Type::I32, lane.into()));
    let indices: SmallVec<[Constant; 16]> = mask.into_iter().map(index).collect();
    let vector_of = |lane| context.vector_type(lane, indices.len() as u32);
    let mask = context.aggregate(vector_of(Type::I32), &indices).into();
    let second = second.unwrap_or(context.poison(source).into());
    builder.value(Op::ShuffleVector, vector_of(context.lane_type(source)), &[first, second, mask])
}
