//! Removes instructions that nothing with an effect depends on, dead cycles of phis included.

use bezoar_ir::{Body, Context, Inst, Table};

use crate::utility::effects::is_removable;
use crate::{Changed, Subject};

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let removed = sweep(subject.context, subject.body);
    subject.counters.add("instructions removed", removed);
    Changed::instructions_if(removed != 0)
}

/// Returns how many instructions went.
pub fn sweep(context: &Context, body: &mut Body) -> usize {
    let mut is_live = Table::<Inst, bool>::filled(false, body.inst_id_count());
    let mut is_passed = is_live.clone();
    let (mut pending, mut doubtful) = (Vec::new(), Vec::new());
    // Going backwards meets most users before what they use; the rest is caught up with through `pending`.
    for block in body.blocks().collect::<Vec<_>>().into_iter().rev() {
        for inst in body.insts_backwards(block) {
            is_passed[inst] = true;
            if !is_live[inst] && is_removable(context, body, inst) {
                doubtful.push(inst);
                continue;
            }
            is_live[inst] = true;
            let mut next = Some(inst);
            while let Some(user) = next {
                for used in body.operands(user).iter().filter_map(|operand| operand.as_inst()) {
                    if !std::mem::replace(&mut is_live[used], true) && is_passed[used] {
                        pending.push(used);
                    }
                }
                next = pending.pop();
            }
        }
    }
    doubtful.into_iter().filter(|&inst| !is_live[inst]).map(|inst| body.remove_inst(inst)).count()
}
