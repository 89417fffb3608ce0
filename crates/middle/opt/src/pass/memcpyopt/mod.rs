//! `memcpyopt`: removes copies through temporaries, by merging stack slots ([`merge`]) and by forwarding the source of
//! a copy ([`forward`]).
//!
//! Needs alias analysis, the dominators, the loops and the def-use chains, but only in a function that has a copy.
//! Preserves the control-flow graph.

mod forward;
mod merge;

use bezoar_ir::{AttributeKind, Intrinsic};

use crate::analysis::{Cfg, PreservedAnalyses, effects};
use crate::context::PassContext;

const MAX_ROUNDS: usize = 3;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let mut total = 0;
    for _ in 0..MAX_ROUNDS {
        let is_copy =
            |inst| matches!(pass.body.intrinsic(pass.context, inst), Some(Intrinsic::Memcpy | Intrinsic::Memmove));
        if !pass.body.all_insts().any(is_copy) {
            break;
        }
        // After a `longjmp` or at a suspend point, a destination that was written early could be seen.
        let is_interrupted =
            pass.has_attribute(AttributeKind::PresplitCoroutine) || effects::calls_setjmp(pass.context, pass.body);
        let merged = if is_interrupted { 0 } else { merge::run(pass) };
        let count = if merged > 0 { merged } else { forward::run(pass) };
        total += count;
        if count == 0 {
            break;
        }
        pass.analyses.invalidate(&PreservedAnalyses::only::<Cfg>());
    }
    pass.counters.add("copies simplified", total);
    PreservedAnalyses::only::<Cfg>().if_changed(total > 0)
}
