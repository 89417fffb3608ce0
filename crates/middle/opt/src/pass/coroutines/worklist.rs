//! A search through blocks that visits each once, and costs no more than the blocks that it reaches.

use bezoar_ir::Block;
use rustc_hash::FxHashSet;

#[derive(Default)]
pub(super) struct Worklist {
    pending: Vec<Block>,
    seen: FxHashSet<Block>,
}

impl Worklist {
    /// Adds the blocks that have not been added before.
    pub fn extend(&mut self, blocks: impl IntoIterator<Item = Block>) {
        for block in blocks {
            let is_new = self.seen.insert(block);
            if is_new {
                self.pending.push(block);
            }
        }
    }

    pub fn pop(&mut self) -> Option<Block> {
        self.pending.pop()
    }
}

/// The `roots`, and all blocks that `next` leads to from them.
pub(super) fn closure<'a>(
    roots: impl IntoIterator<Item = Block>,
    next: impl Fn(Block) -> &'a [Block],
) -> FxHashSet<Block> {
    let mut worklist = Worklist::default();
    worklist.extend(roots);
    while let Some(block) = worklist.pop() {
        worklist.extend(next(block).iter().copied());
    }
    worklist.seen
}
