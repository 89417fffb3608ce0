//! `loop-unroll`: writes out a short loop whose number of iterations is a constant.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::{Nest, Shape};
use crate::analysis::View;
use crate::utility::clone::{self, ValueMap};
use crate::utility::duplicate::Copies;
use crate::utility::{constants, edges};
use crate::{Changed, Subject};

#[derive(Clone, Copy)]
struct Limits {
    iterations: usize,
    /// How many instructions all iterations together may leave.
    size: usize,
}

const USUAL: Limits = Limits { iterations: 64, size: 100 };
const EAGER: Limits = Limits { size: 250, ..USUAL };
const FRUGAL: Limits = Limits { size: 8, ..USUAL };
/// For a loop that asks to be unrolled.
const REQUESTED: Limits = Limits { iterations: 1024, size: 16_000 };
const CALL_SIZE: usize = 10;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let mut limits = match subject.options.flag("O3") {
        _ if subject.prefers_size() => FRUGAL,
        Some(true) => EAGER,
        _ => USUAL,
    };
    if let Some(stated) = subject.options.number("full-unroll-max") {
        limits.iterations = limits.iterations.min(stated.max(0) as usize);
    }
    let (context, global, body) = (subject.context, subject.global, &mut *subject.body);
    let chosen: Vec<_> = nest
        .shapes()
        .filter_map(|shape| Some((iterations(View { context, global, body }, &shape, limits)?, shape)))
        .collect();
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
fn iterations(view: View<'_>, shape: &Shape<'_>, usual: Limits) -> Option<(usize, (Block, Block))> {
    let View { context, body, .. } = view;
    let latch = shape.latch.filter(|&latch| !is_requested(context, body, latch, "llvm.loop.unroll.disable"))?;
    let mut limits = if is_requested(context, body, latch, "llvm.loop.unroll.full") { REQUESTED } else { usual };
    if !shape.is_innermost() || !shape.blocks.iter().all(|&block| is_copyable(context, body, block)) {
        return None;
    }
    let mut known = Constants::default().entering(body, shape.header, shape.preheader);
    for count in 1..=limits.iterations {
        for inst in shape.insts(body).filter(|&inst| !matches!(body.op(inst), Op::Phi | Op::Br)) {
            let block = body.block_of(inst);
            match known.target(body, inst) {
                Some(exit) if !shape.contains(exit) && shape.cfg.dominators().dominates(block, latch) => {
                    return Some((count, (block, exit)));
                }
                Some(_) => {}
                None => limits.size = limits.size.checked_sub(known.run(view, inst))?,
            }
        }
        known = Some(known.entering(body, shape.header, latch)).filter(|known| !known.0.is_empty())?;
    }
    None
}

fn is_copyable(context: &Context, body: &Body, block: Block) -> bool {
    // Each copy of the question stands for one iteration, and is rightly answered for that one.
    let is_question = |inst| body.intrinsic(context, inst) == Some(Intrinsic::IsConstant);
    let may_copy = |inst| {
        (clone::can_duplicate(context, body, inst) || is_question(inst)) && !matches!(body.op(inst), Op::Alloca { .. })
    };
    !edges::is_addressed(body, block) && body.insts(block).all(may_copy)
}

/// The values that are known in one iteration.
#[derive(Default)]
struct Constants(FxHashMap<Value, Constant>);

impl Constants {
    fn get(&self, value: Value) -> Option<Constant> {
        value.as_constant().or_else(|| self.0.get(&value).copied())
    }

    fn entering(&self, body: &Body, header: Block, from: Block) -> Self {
        let known = |phi: Inst| Some((phi.into(), self.get(edges::incoming_value(body, phi, from))?));
        Self(body.phis(header).filter_map(known).collect())
    }

    /// Where `inst` goes, if it is a branch on a known condition.
    fn target(&self, body: &Body, inst: Inst) -> Option<Block> {
        let (Op::CondBr, &[condition, if_true, if_false]) = (body.op(inst), body.operands(inst)) else { return None };
        match self.get(condition)? {
            Constant::TRUE => if_true.as_block(),
            Constant::FALSE => if_false.as_block(),
            _ => None,
        }
    }

    /// Returns the size of what is left of the instruction.
    fn run(&mut self, view: View<'_>, inst: Inst) -> usize {
        let View { context, body, .. } = view;
        if let Some(constant) = constants::folded(view, inst, |operand| self.get(operand)) {
            self.0.insert(inst.into(), constant);
            return 0;
        }
        match body.op(inst) {
            Op::GetElementPtr { .. } if body.operands(inst)[1..].iter().all(|&index| self.get(index).is_some()) => 0,
            op if op.call_site().is_some() && body.intrinsic(context, inst).is_none() => CALL_SIZE,
            _ => 1,
        }
    }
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
