//! Computes a remainder from the quotient of the same operands, if its block has both, and so divides only once.

use bezoar_ir::{BinaryOp, Body, Builder, Context, Flags, Inst, Op, Value};
use rustc_hash::FxHashMap;

pub fn share_divisions(context: &Context, body: &mut Body) {
    let is_division = |inst: &Inst| matches!(body.op(*inst), Op::Binary(op) if op.is_division());
    let divisions: Vec<Inst> = body.all_insts().filter(is_division).collect();
    if divisions.len() < 2 {
        return;
    }
    let mut unpaired = FxHashMap::default();
    for inst in divisions {
        let operands: [Value; 2] = body.first_operands(inst);
        if context.as_int(operands[1]).is_some_and(|divisor| divisor.is_power_of_two()) {
            continue; // a mask is cheaper
        }
        let is_signed = matches!(body.op(inst), Op::Binary(BinaryOp::SDiv | BinaryOp::SRem));
        let (key, is_quotient) = (
            (body.block_of(inst), operands, is_signed),
            matches!(body.op(inst), Op::Binary(BinaryOp::SDiv | BinaryOp::UDiv)),
        );
        match unpaired.remove(&(key, !is_quotient)) {
            None => _ = unpaired.insert((key, is_quotient), inst),
            Some(quotient) if !is_quotient => derive(context, body, inst, quotient),
            // Both are undefined for the same operands, so the quotient may come sooner.
            Some(remainder) => {
                body.remove_inst(inst);
                body.insert_before(remainder, inst);
                derive(context, body, remainder, inst);
            }
        }
    }
}

fn derive(context: &Context, body: &mut Body, remainder: Inst, quotient: Inst) {
    let [dividend, divisor] = body.first_operands(remainder);
    body[quotient].flags = Flags::default();
    let product = Builder::before(context, body, remainder).binary(BinaryOp::Mul, quotient.into(), divisor);
    body[remainder].op = Op::Binary(BinaryOp::Sub);
    body.set_operands(remainder, &[dividend, product]);
}
