//! Folding an instruction on what its caller knows of the operands.

use bezoar_ir::{Body, Constant, Context, Inst, Op, Value};
use bezoar_semantics::fold;
use smallvec::SmallVec;

use super::effects;

/// A `freeze` is never folded: it may give another value than the one that the caller would go on with.
pub fn folded(
    context: &Context,
    body: &Body,
    inst: Inst,
    known: impl Fn(Value) -> Option<Constant>,
) -> Option<Constant> {
    let (data, operands) = (&body[inst], body.operands(inst));
    let constants = |operands: &[Value]| operands.iter().map(|&it| known(it)).collect::<Option<SmallVec<[_; 4]>>>();
    match data.op {
        Op::Call(..) => {
            fold::intrinsic(context, body.intrinsic(context, inst)?, data.flags, data.ty, &constants(&operands[1..])?)
        }
        op if op != Op::Freeze && effects::is_arithmetic(op) => {
            fold::operation(context, op, data.flags, data.ty, &constants(operands)?)
        }
        _ => None,
    }
}
