//! Takes conditions apart.

use bezoar_ir::{BinaryOp, Body, Constant, Inst, Op, Value};

/// The operands of an `and` or an `or` of conditions, also in the form of a `select`, and whether it is an `and`.
pub fn logical_parts(body: &Body, inst: Inst) -> Option<(bool, [Value; 2])> {
    match (body.op(inst), body.operands(inst)) {
        (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[first, second]) => {
            Some((op == BinaryOp::And, [first, second]))
        }
        (Op::Select, &[first, second, otherwise]) if otherwise == Constant::FALSE.into() => {
            Some((true, [first, second]))
        }
        (Op::Select, &[first, otherwise, second]) if otherwise == Constant::TRUE.into() => {
            Some((false, [first, second]))
        }
        _ => None,
    }
}
