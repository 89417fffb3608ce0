//! `lower-invoke`: turns each `invoke` into a `call` and a branch to its normal destination, for programs that never
//! unwind. Pads that become unreachable stay, for `simplifycfg` to remove.
//!
//! Needs no analysis. Preserves nothing.

use bezoar_ir::{Block, Body, Inst, Op};
use rustc_hash::FxHashSet;

use crate::analysis::PreservedAnalyses;
use crate::context::PassContext;
use crate::utility::edges;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let invokes: Vec<Inst> = pass.body.blocks().filter_map(|block| invoke_of(pass.body, block)).collect();
    remove_unwind_entries(pass.body, &invokes);
    for &invoke in &invokes {
        edges::make_call(pass.context, pass.body, invoke);
    }
    pass.counters.add("invokes lowered", invokes.len());
    PreservedAnalyses::none().if_changed(!invokes.is_empty())
}

fn invoke_of(body: &Body, block: Block) -> Option<Inst> {
    body.terminator(block).filter(|&inst| matches!(body.op(inst), Op::Invoke(_)))
}

/// Drops the entries that invokes have in the phis of pads. `make_call` would drop them one by one, which takes
/// quadratic time where many invokes share a pad.
fn remove_unwind_entries(body: &mut Body, invokes: &[Inst]) {
    let invoking: FxHashSet<Block> = invokes.iter().map(|&invoke| body.block_of(invoke)).collect();
    let pads: Vec<Block> = body.blocks().filter(|&block| edges::is_pad(body, block)).collect();
    for pad in pads {
        edges::for_each_phi(body, pad, |body, phi| {
            edges::retain_entries(body, phi, |_, from| !invoking.contains(&from))
        });
    }
}
