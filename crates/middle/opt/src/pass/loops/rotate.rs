//! `loop-rotate`: a loop that tests at its top gets a copy of the test before it, and then tests at its bottom.

use bezoar_ir::analysis::Flow;
use bezoar_ir::{AttachmentKind, Block, Body, Context, Op, Replacements};

use super::{Nest, Shape};
use crate::utility::duplicate::Copies;
use crate::utility::{clone, edges};
use crate::{Changed, Subject};

/// The most instructions of a header that are copied, apart from its phis.
const MAX_COPIED: usize = 16;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let Some(nest) = Nest::new(subject) else { return Changed::Nothing };
    let (context, may_copy) = (subject.context, subject.options.flag("header-duplication") != Some(false));
    let chosen: Vec<_> = nest
        .shapes()
        .filter(|shape| may_copy && is_worth_it(context, subject.body, shape))
        .map(|shape| (shape.header, shape.preheader))
        .collect();
    if chosen.is_empty() {
        return nest.changed;
    }
    let mut copies = Copies::default();
    chosen.iter().for_each(|&(header, preheader)| _ = copies.duplicate(context, subject.body, header, &[preheader]));
    subject.forget_cfg();
    let cfg = subject.cfg();
    copies.repair(context, subject.body, &cfg);
    let mut replacements = Replacements::default();
    chosen.iter().for_each(|&(test, _)| join_to_latch(subject.body, &cfg.flow, test, &mut replacements));
    replacements.apply(subject.body);
    subject.counters.add("loops rotated", chosen.len());
    Changed::ControlFlow
}

/// The old header now only follows the latch. Its phis would hide the loop's counters from the next passes.
fn join_to_latch(body: &mut Body, flow: &Flow, test: Block, replacements: &mut Replacements) {
    let &[latch] = flow.predecessors(test) else { return };
    for phi in body.phis(test).collect::<Vec<_>>() {
        replacements.insert(phi, body.operands(phi)[0]);
        body.remove_inst(phi);
    }
    // The latch may have been an inner loop's header, and be gone.
    let jump = body.contains_block(latch).then(|| edges::terminator(body, latch));
    if let Some(jump) = jump.filter(|&jump| body.op(jump) == Op::Br && !edges::is_addressed(body, test)) {
        let branch = edges::terminator(body, test);
        let wishes = body.attachments(jump).iter().filter(|it| it.kind == AttachmentKind::LOOP);
        let others = body.attachments(branch).iter().filter(|it| it.kind != AttachmentKind::LOOP);
        body.set_attachments(branch, &others.chain(wishes).copied().collect::<Vec<_>>());
        edges::merge_into_predecessor(body, test, latch);
    }
}

fn is_worth_it(context: &Context, body: &Body, shape: &Shape<'_>) -> bool {
    let (flow, header) = (&shape.cfg.flow, shape.header);
    let leaves = |block| flow.successors(block).iter().any(|&next| !shape.contains(next));
    let tests = |block| body.op(edges::terminator(body, block)) == Op::CondBr && leaves(block);
    // A latch may be the empty block after the test.
    let is_bare = |block| {
        body.first_inst(block) == body.terminator(block)
            && matches!(flow.predecessors(block), &[from] if from != header && tests(from))
    };
    tests(header)
        && shape.latch.is_some_and(|latch| latch != header && !tests(latch) && !is_bare(latch))
        && !edges::is_pad(body, header)
        && body.insts(header).filter(|&inst| body.op(inst) != Op::Phi).nth(MAX_COPIED).is_none()
        && body
            .insts(header)
            .all(|inst| clone::can_duplicate(context, body, inst) && !matches!(body.op(inst), Op::Alloca { .. }))
}
