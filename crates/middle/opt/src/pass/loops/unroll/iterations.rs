//! Puts copies of a loop's iterations in front of it, which every kind of unrolling starts with.

use bezoar_ir::{Block, Body, Context, Op};

use crate::analysis::CanonicalLoop;
use crate::utility::duplicate::Copies;
use crate::utility::loop_copy::{self, LoopCopy};
use crate::utility::{edges, loop_id};

/// Runs `count` iterations before the loop, each in a copy of its own. The last copy's latch then enters the loop.
///
/// A copy keeps the phis of its header, with one entry each. `passed` lists exiting blocks that are sure not to leave in
/// any of these iterations.
pub fn peel(
    context: &Context,
    body: &mut Body,
    loop_: &CanonicalLoop<'_>,
    count: usize,
    passed: &[Block],
    copies: &mut Copies,
) -> Vec<LoopCopy> {
    let (header, latch) = (loop_.header, loop_.latch.expect("a loop that is unrolled has a latch"));
    let (mut entering, mut after) = (loop_.preheader, loop_.preheader);
    let peel_one = |_| {
        let copy = loop_copy::copy(context, body, loop_, after, copies);
        let copied_latch = copy.map.block(latch);
        edges::retarget(body, entering, header, copy.header);
        edges::retarget(body, copied_latch, copy.header, header);
        loop_id::set(body, copied_latch, None);
        edges::for_each_phi(body, header, |body, phi| edges::retain_entries(body, phi, |_, from| from != entering));
        for (phi, twin) in body.phis(header).zip(body.phis(copy.header)).collect::<Vec<_>>() {
            let back_edges: Vec<_> = body.incoming(twin).filter(|entry| entry.1 == copied_latch).collect();
            back_edges.into_iter().for_each(|(next, from)| body.push_operands(phi, &[next, from.into()]));
            edges::retain_entries(body, twin, |_, from| from == entering);
        }
        for &exiting in passed {
            let stay = branch_target(body, loop_, exiting, true);
            edges::make_branch(
                body,
                copy.map.block(exiting),
                if stay == header { header } else { copy.map.block(stay) },
            );
        }
        (entering, after) = (copied_latch, *copy.blocks.last().expect("a loop has blocks"));
        copy
    };
    (0..count).map(peel_one).collect()
}

/// Whether an exiting block ends in a branch with one way on and one way out.
pub fn is_plain_exit(body: &Body, exiting: Block) -> bool {
    body.op(edges::terminator(body, exiting)) == Op::CondBr
}

/// Where a [plain exit](is_plain_exit) goes to stay in the loop, or to leave it.
pub fn branch_target(body: &Body, loop_: &CanonicalLoop<'_>, exiting: Block, stays: bool) -> Block {
    body.successors(exiting).find(|&to| loop_.contains(to) == stays).expect("the branch has both ways")
}
