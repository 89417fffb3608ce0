//! `loop-rotate`: turns a loop that tests at its top into one that tests at its bottom, by copying the header into the
//! preheader.
//!
//! Needs the loops. Preserves nothing.

use bezoar_ir::{AttachmentKind, Block, Body, Context, Op, Replacements, Value};

use super::{CanonicalLoop, LoopNest};
use crate::analysis::{Cfg, PreservedAnalyses, Uses, effects};
use crate::context::PassContext;
use crate::utility::duplicate::Copies;
use crate::utility::{clone, constants, edges};

/// The most instructions of a header that are copied, apart from its phis.
const MAX_COPIED: usize = 16;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    if pass.options.flag("header-duplication") == Some(false) {
        return nest.preserve_cfg(false);
    }
    let context = pass.context;
    let loops: Vec<_> = nest.canonical_loops().filter(|loop_| should_rotate(context, pass.body, loop_)).collect();
    if loops.is_empty() {
        return nest.preserve_cfg(false);
    }
    let uses = Uses::new(pass.body);
    loops.iter().for_each(|loop_| sink_past_test(pass.body, &uses, loop_));
    let chosen: Vec<_> = loops.iter().map(|loop_| (loop_.header, loop_.preheader)).collect();
    let mut copies = Copies::default();
    let guards: Vec<Block> =
        chosen.iter().map(|&(header, preheader)| copies.duplicate(context, pass.body, header, &[preheader])).collect();
    pass.analyses.clear();
    let cfg = pass.analysis::<Cfg>();
    copies.repair(context, pass.body, &pass.analyses);
    let mut replacements = Replacements::default();
    chosen.iter().for_each(|&(test, _)| join_to_latch(pass.body, &cfg, test, &mut replacements));
    guards.into_iter().for_each(|guard| simplify_guard(pass, guard, &mut replacements));
    replacements.apply(pass.body);
    pass.counters.add("loops rotated", chosen.len());
    PreservedAnalyses::none()
}

/// Moves the arithmetic that only the loop's body needs out of the header. A counter's step that was rotated with the
/// test would be an iteration ahead, and need a phi of its own.
fn sink_past_test(body: &mut Body, uses: &Uses, loop_: &CanonicalLoop<'_>) {
    let is_body = |&block: &Block| loop_.contains(block) && loop_.cfg.predecessors(block).len() == 1;
    let Some(first) = body.successors(loop_.header).find(is_body) else { return };
    for inst in body.insts_backwards(loop_.header).collect::<Vec<_>>() {
        if effects::is_arithmetic(body.op(inst))
            && uses.of(inst).all(|site| loop_.dominators.dominates(first, site.block(body)))
            && let Some(next) = edges::insertion_point(body, first)
        {
            body.remove_inst(inst);
            body.insert_before(next, inst);
        }
    }
}

/// The old header now only follows the latch. Its phis would hide the loop's counters from the next passes.
fn join_to_latch(body: &mut Body, cfg: &Cfg, test: Block, replacements: &mut Replacements) {
    let &[latch] = cfg.predecessors(test) else { return };
    for phi in body.phis(test).collect::<Vec<_>>() {
        replacements.insert(phi, body.operands(phi)[0]);
        body.remove_inst(phi);
    }
    // The latch may have been an inner loop's header, and be gone.
    let jump = body.contains_block(latch).then(|| edges::terminator(body, latch));
    if let Some(jump) = jump.filter(|&jump| body.op(jump) == Op::Br && !edges::is_addressed(body, test)) {
        let branch = edges::terminator(body, test);
        let hints = body.attachments(jump).iter().filter(|it| it.kind == AttachmentKind::LOOP);
        let others = body.attachments(branch).iter().filter(|it| it.kind != AttachmentKind::LOOP);
        body.set_attachments(branch, &others.chain(hints).copied().collect::<Vec<_>>());
        edges::merge_into_predecessor(body, test, latch);
    }
}

/// The copy of a header sees the start values, which are often constants.
fn simplify_guard(pass: &mut PassContext<'_>, guard: Block, replacements: &mut Replacements) {
    for inst in pass.body.insts(guard).collect::<Vec<_>>() {
        replacements.apply_to(pass.body, inst);
        let simpler = match (pass.body.op(inst), pass.body.operands(inst)) {
            (Op::Phi, &[only, _]) => Some(only),
            _ => constants::folded(pass.function(), inst, Value::as_constant).map(Value::from),
        };
        if let Some(value) = simpler {
            replacements.insert(inst, value);
            pass.body.remove_inst(inst);
        }
    }
    if let Some(target) = edges::constant_target(pass.context, pass.body, edges::terminator(pass.body, guard)) {
        edges::make_branch(pass.body, guard, target);
    }
}

fn should_rotate(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    let CanonicalLoop { cfg, header, .. } = *loop_;
    let leaves = |block| cfg.successors(block).iter().any(|&next| !loop_.contains(next));
    let tests = |block| body.op(edges::terminator(body, block)) == Op::CondBr && leaves(block);
    // A latch may be the empty block after the test.
    let is_bare = |block| {
        body.first_inst(block) == body.terminator(block)
            && matches!(cfg.predecessors(block), &[from] if from != header && tests(from))
    };
    let Some(latch) = loop_.latch else { return false };
    if !tests(header) {
        return false; // there is no test to move
    }
    if latch == header || tests(latch) || is_bare(latch) {
        return false; // the loop already tests at its bottom
    }
    let is_small = body.insts(header).filter(|&inst| body.op(inst) != Op::Phi).nth(MAX_COPIED).is_none();
    is_small && clone::can_duplicate_block(context, body, header)
}
