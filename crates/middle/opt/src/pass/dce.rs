//! `dce`: dead code elimination by mark and sweep. It removes every instruction that no side effect depends on,
//! including dead cycles of phis. It removes no branches.
//!
//! Needs no analysis. Preserves the control-flow graph.

use bezoar_ir::{Body, Context, Inst, Table};

use crate::analysis::effects::is_removable;
use crate::analysis::{Cfg, PreservedAnalyses};
use crate::context::PassContext;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let removed = sweep(pass.context, pass.body);
    pass.counters.add("instructions removed", removed);
    PreservedAnalyses::only::<Cfg>().if_changed(removed != 0)
}

/// Returns how many instructions went.
pub fn sweep(context: &Context, body: &mut Body) -> usize {
    let mut is_live = Table::<Inst, bool>::filled(false, body.inst_id_count());
    let mut is_visited = is_live.clone();
    let mut pending = Vec::new();
    let mut candidates = Vec::new();
    // Going backwards meets most users before what they use; the rest is caught up with through `pending`.
    for block in body.blocks().collect::<Vec<_>>().into_iter().rev() {
        for inst in body.insts_backwards(block) {
            is_visited[inst] = true;
            if !is_live[inst] && is_removable(context, body, inst) {
                candidates.push(inst);
                continue;
            }
            is_live[inst] = true;
            let mut next = Some(inst);
            while let Some(user) = next {
                for used in body.operands(user).iter().filter_map(|operand| operand.as_inst()) {
                    if !is_live[used] && is_visited[used] {
                        pending.push(used);
                    }
                    is_live[used] = true;
                }
                next = pending.pop();
            }
        }
    }
    candidates.retain(|&inst| !is_live[inst]);
    candidates.iter().for_each(|&inst| body.remove_inst(inst));
    candidates.len()
}
