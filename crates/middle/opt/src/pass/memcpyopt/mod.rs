//! `memcpyopt`: removes copies through temporaries, by coalescing stack slots ([`coalesce`]) and by forwarding the
//! source of a copy ([`forward`]).
//!
//! Needs alias analysis and the dominators, but only in a function that has a copy. Preserves the control-flow graph.

mod coalesce;
mod forward;

use bezoar_ir::{Inst, Intrinsic};

use crate::analysis::{Cfg, PreservedAnalyses};
use crate::context::PassContext;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let is_copy =
        |&inst: &Inst| matches!(pass.body.intrinsic(pass.context, inst), Some(Intrinsic::Memcpy | Intrinsic::Memmove));
    let copies: Vec<Inst> = pass.body.all_insts().filter(is_copy).collect();
    if copies.is_empty() {
        return PreservedAnalyses::all();
    }
    let coalesced = coalesce::run(pass, &copies);
    pass.analyses.invalidate(&PreservedAnalyses::only::<Cfg>().if_changed(coalesced > 0));
    let forwarded = if copies.iter().any(|&copy| pass.body.parent(copy).is_some()) { forward::run(pass) } else { 0 };
    pass.counters.add("slots coalesced", coalesced);
    pass.counters.add("copies forwarded", forwarded);
    PreservedAnalyses::only::<Cfg>().if_changed(coalesced + forwarded > 0)
}
