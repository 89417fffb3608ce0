//! Keeps a variable visible to a debugger if its counter has gone, but a new one differs from that only by constants.

use bezoar_ir::{BinaryOp, Body, Context, Inst, Op, Type};

use super::induction::Induction;
use super::plan::{Plan, ratio};
use super::rewrite::Counter;
use crate::analysis::evolution::{Affine, ScalarEvolution};

/// `old` is `new`, multiplied or divided by a constant, plus `offset`.
pub struct Equivalent {
    old: Inst,
    new: Inst,
    scaling: (BinaryOp, i64),
    offset: i64,
}

pub fn equivalents(
    evolution: &ScalarEvolution<'_>,
    induction: &Induction,
    plan: &Plan,
    counters: &[Counter],
) -> Vec<Equivalent> {
    let equivalent = |&(old, wanted): &(Inst, Affine)| {
        plan.counters.iter().zip(counters).find_map(|(source, counter)| {
            let (scaling, offset) = relation(evolution, wanted, *source)?;
            Some(Equivalent { old, new: counter.phi, scaling, offset })
        })
    };
    induction.phis.iter().filter_map(equivalent).collect()
}

fn relation(evolution: &ScalarEvolution<'_>, wanted: Affine, source: Affine) -> Option<((BinaryOp, i64), i64)> {
    if evolution.type_of(wanted.start) != evolution.type_of(source.start) {
        return None;
    }
    match ratio(evolution, wanted.step, source.step) {
        Some(1) => Some(((BinaryOp::Mul, 1), evolution.constant_difference(wanted.start, source.start)?)),
        Some(factor) => {
            let start = evolution.as_constant(source.start)?.wrapping_mul(factor);
            Some(((BinaryOp::Mul, factor), evolution.as_constant(wanted.start)?.wrapping_sub(start)))
        }
        None if evolution.as_constant(source.start) == Some(0) => {
            Some(((BinaryOp::SDiv, ratio(evolution, source.step, wanted.step)?), evolution.as_constant(wanted.start)?))
        }
        None => None,
    }
}

/// Turns each removed phi into arithmetic on its equivalent, in no block. The pass manager salvages records through that.
pub fn restate(context: &Context, body: &mut Body, equivalents: &[Equivalent]) {
    if !body.has_records() {
        return;
    }
    for &Equivalent { old, new, scaling: (op, factor), offset } in equivalents {
        if body.parent(old).is_some() || body.parent(new).is_none() {
            continue;
        }
        let ty = Type::int(context.bit_size(body[old].ty) as u32);
        let scaled = if factor == 1 {
            new
        } else {
            body.new_inst(Op::Binary(op), ty, &[new.into(), context.int(ty, factor).into()])
        };
        body[old].op = Op::Binary(BinaryOp::Add);
        body.set_operands(old, &[scaled.into(), context.int(ty, offset).into()]);
    }
}
