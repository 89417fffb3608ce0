//! The uses that a loop's values have after the loop.

use bezoar_ir::{Body, Id, Inst, Lists, Value};

use super::{Loop, LoopNest, Use};

pub struct LiveOuts(Lists<Loop, (Inst, u32)>);

impl LiveOuts {
    /// Walks the function once. Uses in unreachable blocks do not count.
    pub fn new(body: &Body, nest: &LoopNest) -> Self {
        let loops = &nest.loops;
        let loop_of = |value: Value| {
            let block = body.parent(value.as_inst()?).filter(|block| block.index() < nest.cfg.block_id_count())?;
            loops.innermost(block)
        };
        let mut pairs = Vec::new();
        for &block in nest.cfg.reverse_postorder() {
            for user in body.insts(block) {
                for (index, &operand) in (0..).zip(body.operands(user)) {
                    let Some(home) = loop_of(operand) else { continue };
                    let around = std::iter::successors(Some(home), |&id| loops.loops[id].parent);
                    pairs.extend(around.take_while(|&id| !loops.contains(id, block)).map(|id| (id, (user, index))));
                }
            }
        }
        Self(Lists::group(loops.loops.len(), &pairs))
    }

    /// With those of the values of inner loops, and those in the phis of exit blocks.
    pub fn of(&self, id: Loop) -> impl ExactSizeIterator<Item = Use> {
        self.0[id].iter().map(|&(user, index)| Use { user, index })
    }
}
