//! Constant folding of one instruction, given a function that says which operands are constant.

use bezoar_ir::{Attributes, CastOp, Constant, Context, Flags, Inst, Intrinsic, Op, Type, Value};
use bezoar_semantics::fold;
use smallvec::SmallVec;

use crate::analysis::{FunctionRef, effects};

/// A `freeze` is never folded: it may give another value than the one that the caller would go on with.
pub fn folded(function: FunctionRef<'_>, inst: Inst, known: impl Fn(Value) -> Option<Constant>) -> Option<Constant> {
    let (context, data, operands) = (function.context, &function.body[inst], function.body.operands(inst));
    let constants = |operands: &[Value]| operands.iter().map(|&it| known(it)).collect::<Option<SmallVec<[_; 4]>>>();
    let (result, inputs) = match data.op {
        Op::Call(..) => {
            let (intrinsic, inputs) = (function.intrinsic(inst)?, constants(&operands[1..])?);
            if intrinsic == Intrinsic::IsConstant {
                return fold::is_manifest(context, inputs[0]).then_some(Constant::TRUE);
            }
            (fold::intrinsic(context, intrinsic, data.flags, data.ty, &inputs)?, inputs)
        }
        op if op != Op::Freeze && effects::is_arithmetic(op) => {
            let inputs = constants(operands)?;
            (fold::operation(context, op, data.flags, data.ty, &inputs)?, inputs)
        }
        _ => return None,
    };
    let may_be_flushed = |&constant: &Constant| is_subnormal(context, constant) && may_flush(function.attributes());
    let depends_on_mode = computes(data.op) && inputs.iter().chain([&result]).any(may_be_flushed);
    (!depends_on_mode).then_some(result)
}

/// Whether an operation does more with a float than move its bits.
fn computes(op: Op) -> bool {
    matches!(op, Op::Binary(_) | Op::FCmp(_) | Op::Call(..)) || matches!(op, Op::Cast(cast) if cast != CastOp::BitCast)
}

/// The number 1 in a float type, or in each lane of a vector of one.
pub fn float_one(context: &Context, ty: Type) -> Option<Constant> {
    let one = context.int(context.with_lane_type(ty, Type::I8), 1);
    fold::operation(context, Op::Cast(CastOp::UiToFp), Flags::empty(), ty, &[one])
}

fn is_subnormal(context: &Context, constant: Constant) -> bool {
    /// A mask as `llvm.is.fpclass` takes it.
    const SUBNORMAL: i64 = 0x90;
    let ty = context.constant_type(constant);
    if !context.lane_type(ty).is_float() {
        return false;
    }
    let (lanes, operands) = (context.with_lane_type(ty, Type::I1), [constant, context.int(Type::I32, SUBNORMAL)]);
    fold::intrinsic(context, Intrinsic::IsFpclass, Flags::empty(), lanes, &operands)
        .is_none_or(|it| !context.is_zero(it))
}

/// Whether the machine may treat a subnormal number as zero while the function runs.
pub fn may_flush(function: &Attributes) -> bool {
    denormal_modes(function) != [b"ieee"; 4]
}

/// What happens to a subnormal result and to a subnormal input: in general, and for `float`.
pub fn denormal_modes(function: &Attributes) -> [&[u8]; 4] {
    let pair = |key| {
        let mut modes = function.string(key)?.split(|&byte| byte == b',').filter(|mode| !mode.is_empty());
        let result = modes.next()?;
        Some([result, modes.next().unwrap_or(result)])
    };
    let general = pair("denormal-fp-math").unwrap_or([b"ieee"; 2]);
    let single = pair("denormal-fp-math-f32").unwrap_or(general);
    [general[0], general[1], single[0], single[1]]
}
