//! Removes copies through temporaries. Leaves the control-flow graph as it was.

mod forward;
mod merge;

use crate::utility::effects;
use crate::{Changed, Subject};
use bezoar_ir::Intrinsic;

const MAX_ROUNDS: usize = 3;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let mut total = 0;
    for _ in 0..MAX_ROUNDS {
        let is_copy = |inst| {
            matches!(subject.body.intrinsic(subject.context, inst), Some(Intrinsic::Memcpy | Intrinsic::Memmove))
        };
        if !subject.body.all_insts().any(is_copy) {
            break;
        }
        // After a `longjmp`, a destination that was written early could be seen.
        let merged = if effects::calls_setjmp(subject.context, subject.body) { 0 } else { merge::run(subject) };
        let count = if merged > 0 { merged } else { forward::run(subject) };
        total += count;
        if count == 0 {
            break;
        }
    }
    subject.counters.add("copies simplified", total);
    Changed::instructions_if(total > 0)
}
