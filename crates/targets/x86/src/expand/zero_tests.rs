//! Finds the comparisons that ask whether all lanes of a vector are zero by way of a mask, and writes them as the
//! reduction that becomes `ptest`.

use bezoar_ir::{Body, Builder, CastOp, Context, Inst, IntPredicate, Intrinsic, Op, Type, Value};

use crate::Features;

pub fn tests_for_zero(context: &Context, body: &mut Body, features: Features) {
    if !features.contains(Features::SSE41) {
        return;
    }
    let found: Vec<_> = body.all_insts().filter_map(|inst| Some((inst, tested_vector(context, body, inst)?))).collect();
    for (comparison, vector) in found {
        let bits = context.bit_size(body.type_of(context, vector));
        if bits == 128 || (bits == 256 && features.contains(Features::AVX2)) {
            let mut builder = Builder::before(context, body, comparison);
            let words = builder.cast(CastOp::BitCast, vector, context.vector_type(Type::I64, bits as u32 / 64));
            let any = builder.intrinsic(Intrinsic::VectorReduceOr, Type::I64, &[words]);
            body.set_operands(comparison, &[any, context.zero(Type::I64).into()]);
        }
    }
}

fn tested_vector(context: &Context, body: &Body, comparison: Inst) -> Option<Value> {
    let (Op::ICmp(outer), &[mask, expected]) = (body.op(comparison), body.operands(comparison)) else { return None };
    let cast = mask.as_inst().filter(|&cast| body.op(cast) == Op::Cast(CastOp::BitCast))?;
    let lanes = body.operands(cast)[0].as_inst()?;
    let (Op::ICmp(inner), &[vector, zero]) = (body.op(lanes), body.operands(lanes)) else { return None };
    let asks_for_all = match inner {
        IntPredicate::Eq => context.as_int(expected)?.is_all_ones(),
        IntPredicate::Ne => context.as_u64(expected) == Some(0),
        _ => false,
    };
    let has_integers =
        context.as_vector(body.type_of(context, vector)).is_some_and(|it| it.element.is_int() && !it.scalable);
    (outer.is_equality() && asks_for_all && has_integers && context.is_zero(zero)).then_some(vector)
}
