//! `loop-unroll`: writes out a short loop whose number of iterations is a constant.

use bezoar_ir::*;
use bezoar_semantics::fold;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Nest, Shape};
use crate::utility::clone::{self, ValueMap};
use crate::utility::duplicate::Copies;
use crate::utility::{edges, effects};
use crate::{Changed, Subject};

pub const OPTIONS: &[&str] =
    &["O1", "O2", "O3", "full-unroll-max=N", "partial", "peeling", "profile-peeling", "runtime", "upperbound"];

const MAX_ITERATIONS: usize = 64;
/// How many instructions all iterations together may leave, and the same at `O3`.
const MAX_SIZE: usize = 100;
const MAX_EAGER_SIZE: usize = 250;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let budget = if subject.prefers_size() {
        8
    } else if subject.options.flag("O3") == Some(true) {
        MAX_EAGER_SIZE
    } else {
        MAX_SIZE
    };
    let limit = subject
        .options
        .number("full-unroll-max")
        .map_or(MAX_ITERATIONS, |stated| MAX_ITERATIONS.min(stated.max(0) as usize));
    let (context, body) = (subject.context, &mut *subject.body);
    let chosen: Vec<_> =
        nest.shapes().filter_map(|shape| Some((iterations(context, body, &shape, budget, limit)?, shape))).collect();
    if chosen.is_empty() {
        return nest.changed;
    }
    let mut copies = Copies::default();
    chosen.iter().for_each(|((count, exit), shape)| unroll(context, body, shape, *count, *exit, &mut copies));
    subject.forget_cfg();
    let cfg = subject.cfg();
    copies.repair(context, subject.body, &cfg);
    edges::remove_unreachable_blocks(context, subject.body, &cfg.flow);
    subject.counters.add("loops unrolled", chosen.len());
    Changed::ControlFlow
}

fn is_requested(context: &Context, body: &Body, latch: Block, wish: &str) -> bool {
    let metadata = &context.metadata;
    let wishes = body
        .attachment(edges::terminator(body, latch), AttachmentKind::LOOP)
        .and_then(|node| metadata.as_tuple(node))
        .unwrap_or_default();
    wishes
        .iter()
        .flatten()
        .any(|&node| metadata.operand(node, 0).and_then(|name| metadata.as_string(name)) == Some(wish.as_bytes()))
}

/// Runs the loop on what is constant in it. Gives how often the header runs, and the edge by which the loop then ends.
fn iterations(
    context: &Context,
    body: &Body,
    shape: &Shape<'_>,
    mut budget: usize,
    limit: usize,
) -> Option<(usize, (Block, Block))> {
    let latch = shape
        .latch
        .filter(|&latch| shape.is_innermost() && !is_requested(context, body, latch, "llvm.loop.unroll.disable"))?;
    let is_copyable = |block| {
        !edges::is_addressed(body, block)
            && body
                .insts(block)
                .all(|inst| clone::can_duplicate(context, body, inst) && !matches!(body.op(inst), Op::Alloca { .. }))
    };
    let mut limit = limit;
    if is_requested(context, body, latch, "llvm.loop.unroll.full") {
        (budget, limit) = (64 * MAX_EAGER_SIZE, 16 * MAX_ITERATIONS);
    }
    let mut known: FxHashMap<Value, Constant> = body
        .phis(shape.header)
        .filter_map(|phi| Some((phi.into(), edges::incoming_value(body, phi, shape.preheader).as_constant()?)))
        .collect();
    for count in (1..=limit).take_while(|_| shape.blocks.iter().all(|&block| is_copyable(block))) {
        for inst in shape.insts(body).filter(|&inst| !matches!(body.op(inst), Op::Phi | Op::Br)) {
            let (data, operands, block) = (&body[inst], body.operands(inst), body.block_of(inst));
            let value = |operand: &Value| operand.as_constant().or_else(|| known.get(operand).copied());
            if let (Op::CondBr, Some(condition @ (Constant::TRUE | Constant::FALSE))) =
                (data.op, operands.first().and_then(value))
            {
                let target = operands[if condition == Constant::TRUE { 1 } else { 2 }].as_block()?;
                if !shape.contains(target) && shape.cfg.dominators().dominates(block, latch) {
                    return Some((count, (block, target)));
                }
                continue;
            }
            let constants: Option<SmallVec<[_; 3]>> = operands.iter().map(value).collect();
            let is_address =
                matches!(data.op, Op::GetElementPtr { .. }) && operands[1..].iter().all(|index| value(index).is_some());
            match constants
                .filter(|_| effects::is_arithmetic(data.op))
                .and_then(|constants| fold::operation(context, data.op, data.flags, data.ty, &constants))
            {
                Some(constant) => _ = known.insert(inst.into(), constant),
                None if is_address => {}
                None => {
                    budget = budget.checked_sub(
                        if data.op.call_site().is_some() && body.intrinsic(context, inst).is_none() { 10 } else { 1 },
                    )?
                }
            }
        }
        let next = |phi| {
            Some(edges::incoming_value(body, phi, latch))
                .and_then(|value| value.as_constant().or_else(|| known.get(&value).copied()))
        };
        known = body.phis(shape.header).filter_map(|phi| Some((phi.into(), next(phi)?))).collect();
        if known.is_empty() {
            break;
        }
    }
    None
}

/// Puts copies before the loop, which is left to be the last iteration.
fn unroll(
    context: &Context,
    body: &mut Body,
    shape: &Shape<'_>,
    count: usize,
    (last, exit): (Block, Block),
    copies: &mut Copies,
) {
    let (header, latch) = (shape.header, shape.latch.expect("a counted loop has a latch"));
    let (mut entering, mut after) = (shape.preheader, shape.preheader);
    let originals: Vec<Inst> = shape.insts(body).collect();
    for _ in 1..count {
        let mut map = ValueMap::default();
        let starts: Vec<_> = body.phis(header).map(|phi| (phi, edges::incoming_value(body, phi, entering))).collect();
        after = *clone::clone_blocks(context, body, shape.blocks, after, &mut map).last().expect("a loop has blocks");
        edges::retarget(body, entering, header, map.block(header));
        edges::retarget(body, map.block(latch), map.block(header), header);
        for (phi, start) in starts {
            body.set_operands(map.get(phi).as_inst().expect("a phi's copy is one"), &[start, entering.into()]);
        }
        for phi in body.phis(header).collect::<Vec<_>>() {
            edges::retain_entries(body, phi, |_, from| from != entering);
            let next = map.get(edges::incoming_value(body, phi, latch));
            body.successors(map.block(latch))
                .filter(|&to| to == header)
                .collect::<Vec<_>>()
                .into_iter()
                .for_each(|_| body.push_operands(phi, &[next, map.block(latch).into()]));
        }
        for &from in shape.blocks {
            let leaving: Vec<Block> = body
                .successors(from)
                .filter(|&to| to.index() >= shape.cfg.flow.block_id_count() || !shape.contains(to))
                .collect();
            leaving.into_iter().for_each(|to| edges::add_incoming_like(body, to, map.block(from), from));
        }
        body.retain_attachments(edges::terminator(body, map.block(latch)), |it| it.kind != AttachmentKind::LOOP);
        originals
            .iter()
            .filter_map(|&inst| Some((inst, map.get(inst).as_inst()?)))
            .for_each(|(inst, copy)| copies.note(inst, copy));
        entering = map.block(latch);
    }
    edges::make_branch(body, last, exit);
}
