//! `indvars`: a counter that is extended to index memory is counted at the wider type instead.

use bezoar_ir::*;

use super::{Nest, Shape};
use crate::utility::edges;
use crate::utility::uses::Uses;
use crate::{Changed, Subject};

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let (context, body) = (subject.context, &mut *subject.body);
    let (uses, mut replacements, mut count) = (Uses::new(body), Replacements::default(), 0);
    for shape in nest.shapes() {
        for phi in body.phis(shape.header).collect::<Vec<_>>() {
            count += usize::from(widen(context, body, &shape, phi, &uses, &mut replacements).is_some());
        }
    }
    replacements.apply(body);
    subject.counters.add("counters widened", count);
    nest.changed | Changed::instructions_if(count > 0)
}

fn widen(
    context: &Context,
    body: &mut Body,
    shape: &Shape<'_>,
    phi: Inst,
    uses: &Uses,
    replacements: &mut Replacements,
) -> Option<()> {
    let (start, next, step) = shape.counter(context, body, phi)?;
    let (narrow, wide) = (body[phi].ty, Type::int(context.index_width(Type::PTR)));
    // The extension of a sum that cannot wrap is the sum of the extensions.
    let (extend, flag) = [(CastOp::SExt, Flags::NSW), (CastOp::ZExt, Flags::NUW)]
        .into_iter()
        .filter(|&(_, flag)| body[next].flags.contains(flag) && (flag == Flags::NSW || step > 0))
        .find(|&(extend, _)| {
            [phi, next].into_iter().any(|value| extensions(body, uses, value, extend, wide).next().is_some())
        })?;
    let addend = |inst: Inst| match (body.op(inst), body.operands(inst)) {
        (Op::Binary(BinaryOp::Add), &[_, constant]) if body[inst].flags.contains(flag) && inst != next => {
            context.as_i64(constant).filter(|&addend| flag == Flags::NSW || addend > 0)
        }
        _ => None,
    };
    let sums: Vec<(Inst, i64)> = uses
        .users(phi)
        .filter_map(|user| Some((user, addend(user)?)))
        .filter(|&(user, _)| body.parent(user).is_some())
        .collect();

    let last = edges::terminator(body, shape.preheader);
    let start = Builder::before(context, body, last).cast(extend, start, wide);
    let counter = Builder::before(context, body, phi).inst(Op::Phi, wide, &[]);
    let add = |body: &mut Body, before: Inst, constant: i64| {
        let sum = Builder::before(context, body, before).inst(
            Op::Binary(BinaryOp::Add),
            wide,
            &[counter.into(), context.int(wide, constant).into()],
        );
        body[sum].flags = flag | Flags::NSW;
        sum
    };
    let stepped = add(body, next, step);
    let incoming: Vec<Value> = body
        .incoming(phi)
        .flat_map(|(_, from)| [if from == shape.preheader { start } else { stepped.into() }, from.into()])
        .collect();
    body.set_operands(counter, &incoming);
    let twins: Vec<_> = sums
        .into_iter()
        .map(|(sum, constant)| (sum, add(body, sum, constant)))
        .chain([(phi, counter), (next, stepped)])
        .collect();
    for (old, new) in twins {
        for extension in extensions(body, uses, old, extend, wide).collect::<Vec<_>>() {
            replacements.insert(extension, new.into());
            body.remove_inst(extension);
        }
        let place = if old == phi { edges::insertion_point(body, shape.header)? } else { old };
        replacements.insert(old, Builder::before(context, body, place).cast(CastOp::Trunc, new.into(), narrow));
        body.remove_inst(old);
    }
    Some(())
}

fn extensions(body: &Body, uses: &Uses, value: Inst, extend: CastOp, wide: Type) -> impl Iterator<Item = Inst> {
    let agrees = move |user: Inst| {
        body.op(user) == Op::Cast(extend)
            || (body.op(user) == Op::Cast(CastOp::ZExt) && body[user].flags.contains(Flags::NNEG))
    };
    uses.users(value).filter(move |&user| agrees(user) && body[user].ty == wide && body.parent(user).is_some())
}
