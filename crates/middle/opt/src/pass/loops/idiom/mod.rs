//! `loop-idiom`: loop idiom recognition. Stores that fill or copy a stretch of memory become one call of `memset`, `memcpy`
//! or `memmove` before the loop, and a loop that counts bits gets its count from an instruction. What is left of the loop is
//! for `loop-deletion`.
//!
//! Needs the loops, scalar evolution and alias analysis. Preserves the control-flow graph.

mod bits;
mod memory;

use crate::analysis::{LoopNest, PreservedAnalyses};
use crate::context::PassContext;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let Some(nest) = LoopNest::new(pass) else { return PreservedAnalyses::all() };
    let (calls, counted) = (memory::replace_stores(pass, &nest), bits::count_loops(pass, &nest));
    pass.counters.add("loops made calls", calls);
    pass.counters.add("loops that count bits", counted);
    nest.preserve_cfg(calls + counted > 0)
}
