//! `loop-unroll`: fully unrolls small innermost loops with a constant trip count. It finds the count, and the size of
//! the result, by running the loop on the values that are constant.
//!
//! Needs the loops. Preserves nothing.

use bezoar_ir::*;
use rustc_hash::FxHashMap;

use super::{CanonicalLoop, LoopNest};
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses};
use crate::context::PassContext;
use crate::utility::clone::ValueMap;
use crate::utility::duplicate::Copies;
use crate::utility::{clone, constants, edges};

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

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let mut limits = match pass.options.flag("O3") {
        _ if pass.prefers_size() => FRUGAL,
        Some(true) => EAGER,
        _ => USUAL,
    };
    if let Some(stated) = pass.options.number("full-unroll-max") {
        limits.iterations = limits.iterations.min(stated.max(0) as usize);
    }
    let (context, global, body) = (pass.context, pass.global, &mut *pass.body);
    let chosen: Vec<_> = nest
        .canonical_loops()
        .filter_map(|loop_| Some((iterations(FunctionRef { context, global, body }, &loop_, limits)?, loop_)))
        .collect();
    if chosen.is_empty() {
        return nest.preserve_cfg(false);
    }
    let mut copies = Copies::default();
    chosen.iter().for_each(|((count, exit), loop_)| unroll(context, body, loop_, *count, *exit, &mut copies));
    pass.analyses.clear();
    let cfg = pass.analysis::<Cfg>();
    copies.repair(context, pass.body, &pass.analyses);
    edges::remove_unreachable_blocks(context, pass.body, &cfg);
    pass.counters.add("loops unrolled", chosen.len());
    PreservedAnalyses::none()
}

fn has_hint(context: &Context, body: &Body, latch: Block, hint: &str) -> bool {
    let metadata = &context.metadata;
    let hints = body
        .attachment(edges::terminator(body, latch), AttachmentKind::LOOP)
        .and_then(|node| metadata.as_tuple(node))
        .unwrap_or_default();
    hints
        .iter()
        .flatten()
        .any(|&node| metadata.operand(node, 0).and_then(|name| metadata.as_string(name)) == Some(hint.as_bytes()))
}

/// Runs the loop on what is constant in it. Gives how often the header runs, and the edge by which the loop then ends.
fn iterations(function: FunctionRef<'_>, loop_: &CanonicalLoop<'_>, usual: Limits) -> Option<(usize, (Block, Block))> {
    let FunctionRef { context, body, .. } = function;
    let latch = loop_.latch.filter(|&latch| !has_hint(context, body, latch, "llvm.loop.unroll.disable"))?;
    let mut limits = if has_hint(context, body, latch, "llvm.loop.unroll.full") { REQUESTED } else { usual };
    if !loop_.is_innermost() || !loop_.blocks.iter().all(|&block| is_copyable(context, body, block)) {
        return None;
    }
    let mut known = Constants::default().entering(body, loop_.header, loop_.preheader);
    for count in 1..=limits.iterations {
        for inst in loop_.insts(body).filter(|&inst| !matches!(body.op(inst), Op::Phi | Op::Br)) {
            let block = body.block_of(inst);
            match known.target(body, inst) {
                Some(exit) if !loop_.contains(exit) && loop_.dominators.dominates(block, latch) => {
                    return Some((count, (block, exit)));
                }
                Some(_) => {}
                None => limits.size = limits.size.checked_sub(known.run(function, inst))?,
            }
        }
        known = known.entering(body, loop_.header, latch);
        if known.0.is_empty() {
            return None;
        }
    }
    None
}

fn is_copyable(context: &Context, body: &Body, block: Block) -> bool {
    // Each copy of `llvm.is.constant` stands for one iteration, and is rightly answered for that one.
    let asks_if_constant = |inst| body.intrinsic(context, inst) == Some(Intrinsic::IsConstant);
    let may_copy = |inst| {
        (clone::can_duplicate(context, body, inst) || asks_if_constant(inst))
            && !matches!(body.op(inst), Op::Alloca { .. })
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
    fn run(&mut self, function: FunctionRef<'_>, inst: Inst) -> usize {
        let FunctionRef { context, body, .. } = function;
        if let Some(constant) = constants::folded(function, inst, |operand| self.get(operand)) {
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
    loop_: &CanonicalLoop<'_>,
    count: usize,
    (last, exit): (Block, Block),
    copies: &mut Copies,
) {
    let (header, latch) = (loop_.header, loop_.latch.expect("a counted loop has a latch"));
    let (mut entering, mut after) = (loop_.preheader, loop_.preheader);
    let originals: Vec<Inst> = loop_.insts(body).collect();
    for _ in 1..count {
        let mut map = ValueMap::default();
        let starts: Vec<_> = body.phis(header).map(|phi| (phi, edges::incoming_value(body, phi, entering))).collect();
        after = *clone::clone_blocks(context, body, loop_.blocks, after, &mut map).last().expect("a loop has blocks");
        edges::retarget(body, entering, header, map.block(header));
        edges::retarget(body, map.block(latch), map.block(header), header);
        for (phi, start) in starts {
            body.set_operands(map.get(phi).as_inst().expect("a phi's copy is one"), &[start, entering.into()]);
        }
        for phi in body.phis(header).collect::<Vec<_>>() {
            edges::retain_entries(body, phi, |_, from| from != entering);
            let next = map.get(edges::incoming_value(body, phi, latch));
            let back_edges = body.successors(map.block(latch)).filter(|&to| to == header).count();
            for _ in 0..back_edges {
                body.push_operands(phi, &[next, map.block(latch).into()]);
            }
        }
        for &from in loop_.blocks {
            let leaving: Vec<Block> = body
                .successors(from)
                .filter(|&to| to.index() >= loop_.cfg.block_id_count() || !loop_.contains(to))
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
