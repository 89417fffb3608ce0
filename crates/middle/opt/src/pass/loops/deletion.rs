//! `loop-deletion`: removes loops that end, do nothing, and leave no value behind.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::{Nest, Shape};
use crate::utility::uses::Uses;
use crate::utility::{edges, effects};
use crate::{Changed, Subject};

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let must_progress = subject.has(AttributeKind::MustProgress);
    let (context, body, mut count) = (subject.context, &mut *subject.body, 0);
    let is_idle = |shape: &Shape<'_>| {
        shape.is_innermost() && !shape.insts(body).any(|inst| effects::has_side_effects(context, body, inst))
    };
    let idle: Vec<Shape<'_>> = nest.shapes().filter(is_idle).collect();
    if idle.is_empty() {
        return nest.changed;
    }
    let uses = Uses::new(body);
    for shape in &idle {
        let Some((from, exit)) = shape
            .exits()
            .next()
            .filter(|&(_, exit)| !edges::is_pad(body, exit) && shape.exits().all(|edge| edge.1 == exit))
        else {
            continue;
        };
        let is_contained =
            shape.insts(body).all(|inst| uses.users(inst).all(|user| shape.contains(body.block_of(user))));
        let is_uniform = body.phis(exit).all(|phi| {
            shape.exits().all(|edge| edges::incoming_value(body, phi, edge.0) == edges::incoming_value(body, phi, from))
        });
        if is_contained && is_uniform && (must_progress || (is_counted(context, body, shape) && has_one_cycle(shape))) {
            edges::add_incoming_like(body, exit, shape.preheader, from);
            edges::retarget(body, shape.preheader, shape.header, exit);
            count += 1;
        }
    }
    if count > 0 {
        edges::remove_unreachable_blocks(context, body, &analysis::Flow::new(body));
    }
    subject.counters.add("loops removed", count);
    nest.changed | Changed::control_flow_if(count > 0)
}

/// Whether every iteration steps a counter by one, and leaves unless it has yet to reach a fixed bound.
fn is_counted(context: &Context, body: &Body, shape: &Shape<'_>) -> bool {
    let ends_at = |from: Block| {
        let branch = Some(edges::terminator(body, from)).filter(|&last| {
            body.op(last) == Op::CondBr
                && shape.latch.is_some_and(|latch| shape.cfg.dominators().dominates(from, latch))
        })?;
        let compare = body.operands(branch)[0].as_inst()?;
        let (Op::ICmp(predicate), &[tested, bound]) = (body.op(compare), body.operands(compare)) else { return None };
        let stays_if =
            if shape.contains(body.operands(branch)[1].as_block()?) { predicate } else { predicate.negated() };
        let is_counter = |phi| {
            shape
                .counter(context, body, phi)
                .is_some_and(|(_, next, step)| step.unsigned_abs() == 1 && [phi.into(), next.into()].contains(&tested))
        };
        let is_strict = matches!(stays_if.unsigned(), IntPredicate::Ne | IntPredicate::Ult | IntPredicate::Ugt);
        Some(is_strict && shape.is_invariant(body, bound) && body.phis(shape.header).any(is_counter))
    };
    shape.exits().any(|(from, _)| ends_at(from) == Some(true))
}

/// A cycle with several entrances is no loop of its own, but can still go on for ever.
fn has_one_cycle(shape: &Shape<'_>) -> bool {
    let mut passed = FxHashSet::default();
    shape.blocks.iter().all(|&block| {
        passed.insert(block);
        shape.cfg.flow.successors(block).iter().all(|next| *next == shape.header || !passed.contains(next))
    })
}
