//! `indvars`: merges induction variables that count alike, and widens them. A counter that is extended to the width of
//! an index is replaced by a counter of that width.
//!
//! Needs the loops and the def-use chains. Preserves the control-flow graph.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::{CanonicalLoop, LoopNest};
use crate::analysis::{Cfg, PreservedAnalyses, Uses};
use crate::context::PassContext;
use crate::utility::edges;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let merged = merge_equal_counters(pass.context, pass.body, &nest);
    pass.counters.add("counters merged", merged);
    pass.analyses.invalidate(&PreservedAnalyses::only::<Cfg>().if_changed(merged > 0));
    let uses = pass.analysis::<Uses>();
    let (context, body) = (pass.context, &mut *pass.body);
    let mut replacements = Replacements::default();
    let mut count = 0;
    for loop_ in nest.canonical_loops() {
        for phi in body.phis(loop_.header).collect::<Vec<_>>() {
            count += usize::from(widen(context, body, &loop_, phi, &uses, &mut replacements).is_some());
        }
    }
    replacements.apply(body);
    pass.counters.add("counters widened", count);
    nest.preserve_cfg(merged + count > 0)
}

/// Keeps one of the counters with the same start and step, and returns how many went. Value numbering merges the steps.
fn merge_equal_counters(context: &Context, body: &mut Body, nest: &LoopNest) -> usize {
    let mut replacements = Replacements::default();
    let mut merged = Vec::new();
    for loop_ in nest.canonical_loops() {
        let mut first_of = FxHashMap::default();
        for phi in body.phis(loop_.header).collect::<Vec<_>>() {
            let Some((start, next, step)) = loop_.counter(context, body, phi) else { continue };
            let (kept, kept_next) = *first_of.entry((start, step)).or_insert((phi, next));
            if kept != phi {
                body[kept_next].flags = body[kept_next].flags & body[next].flags;
                replacements.insert(phi, kept.into());
                merged.push(phi);
            }
        }
    }
    merged.iter().for_each(|&phi| body.remove_inst(phi));
    replacements.apply(body);
    merged.len()
}

fn widen(
    context: &Context,
    body: &mut Body,
    loop_: &CanonicalLoop<'_>,
    phi: Inst,
    uses: &Uses,
    replacements: &mut Replacements,
) -> Option<()> {
    let (start, next, step) = loop_.counter(context, body, phi)?;
    edges::insertion_point(body, loop_.header)?; // the truncated counter needs room after the phis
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

    let last = edges::terminator(body, loop_.preheader);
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
        .flat_map(|(_, from)| [if from == loop_.preheader { start } else { stepped.into() }, from.into()])
        .collect();
    body.set_operands(counter, &incoming);
    let widened: Vec<_> = sums
        .into_iter()
        .map(|(sum, constant)| (sum, add(body, sum, constant)))
        .chain([(phi, counter), (next, stepped)])
        .collect();
    for (old, new) in widened {
        for extension in extensions(body, uses, old, extend, wide).collect::<Vec<_>>() {
            replacements.insert(extension, new.into());
            body.remove_inst(extension);
        }
        let next_inst = if old == phi { edges::insertion_point(body, loop_.header)? } else { old };
        replacements.insert(old, Builder::before(context, body, next_inst).cast(CastOp::Trunc, new.into(), narrow));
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
