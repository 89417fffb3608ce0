//! Copies a loop, and versions it on a condition.
//!
//! No loop-closed form is needed. A pass plans on one `LoopNest`, transforms any number of loops of which none contains
//! another, and notes the new definitions in one [`Copies`]. Until then, code after a loop goes on naming the original
//! instructions, and so may any code that the pass adds there. At the end the pass clears its analyses and calls
//! [`Copies::repair`], which gives each such use the version that ran last, in one walk for all the loops.

use bezoar_ir::{Block, Body, Builder, Context, Intrinsic, Op, Value};
use smallvec::SmallVec;

use super::clone::{self, ValueMap};
use super::duplicate::Copies;
use super::edges;
use crate::analysis::CanonicalLoop;

/// A copy of a loop's blocks. It has the original's `!llvm.loop` and debug records, and alias scopes of its own in
/// place of those that the loop declares.
pub struct LoopCopy {
    pub header: Block,
    /// In the order of the original's.
    pub blocks: Vec<Block>,
    /// From the original's blocks and instructions to the copy's.
    pub map: ValueMap,
}

/// Whether there may be two of a loop where there was one.
pub fn can_copy(context: &Context, body: &Body, loop_: &CanonicalLoop<'_>) -> bool {
    let may_copy = |inst| {
        // Each copy of `llvm.is.constant` is rightly answered for the iterations that it stands for.
        let asks_if_constant = || body.intrinsic(context, inst) == Some(Intrinsic::IsConstant);
        (clone::can_duplicate(context, body, inst) || asks_if_constant()) && !matches!(body.op(inst), Op::Alloca { .. })
    };
    body.op(edges::terminator(body, loop_.preheader)) == Op::Br
        && loop_.blocks.iter().all(|&block| !edges::is_addressed(body, block) && body.insts(block).all(may_copy))
}

/// Puts a copy of a loop after the block `after`. The copy leaves by the same exits, whose phis get entries for it.
///
/// Nothing enters the copy yet, and the phis of its header still name whichever block enters the original.
pub fn copy(
    context: &Context,
    body: &mut Body,
    loop_: &CanonicalLoop<'_>,
    after: Block,
    copies: &mut Copies,
) -> LoopCopy {
    let mut map = ValueMap::default();
    let blocks = clone::clone_blocks(context, body, loop_.blocks, after, &mut map);
    copies.note_region(loop_.blocks);
    for (&original, &copy) in loop_.blocks.iter().zip(&blocks) {
        body.insts(original).zip(body.insts(copy)).for_each(|(inst, twin)| copies.note(inst, twin));
        let exits: SmallVec<[Block; 2]> = body.successors(original).filter(|&to| !loop_.contains(to)).collect();
        exits.into_iter().for_each(|exit| edges::add_incoming_like(body, exit, copy, original));
    }
    LoopCopy { header: blocks[0], blocks, map }
}

/// Runs a copy of the loop if `condition` is true, and the original if not. Each gets a new preheader, which
/// `loop_.preheader` does not know of. The condition must be available in the old one, and be neither undef nor poison.
pub fn version(
    context: &Context,
    body: &mut Body,
    loop_: &CanonicalLoop<'_>,
    condition: Value,
    copies: &mut Copies,
) -> LoopCopy {
    let guard = loop_.preheader;
    let copy = copy(context, body, loop_, guard, copies);
    let copy_preheader = add_entry(context, body, guard, guard, copy.header);
    let last = *copy.blocks.last().expect("a loop has blocks");
    let original_preheader = add_entry(context, body, guard, last, loop_.header);
    let operands = [condition, copy_preheader.into(), original_preheader.into()];
    edges::set_terminator(body, edges::terminator(body, guard), Op::CondBr, &operands);
    copy
}

/// A new block after `after` that branches to `header`, and takes the place of `old` in its phis.
fn add_entry(context: &Context, body: &mut Body, old: Block, after: Block, header: Block) -> Block {
    let (location, block) = (body.location(edges::terminator(body, old)), body.new_block_after(after));
    Builder { location, ..Builder::at_end(context, body, block) }.br(header);
    body.rename_predecessor(header, old, block);
    block
}
