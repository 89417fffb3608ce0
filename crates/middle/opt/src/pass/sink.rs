//! `sink`: moves instructions down to the nearest common dominator of their uses, so that other paths skip them and
//! live ranges get shorter. It is like the late scheduling of Click's global code motion (1995), and never moves code
//! into a loop.
//!
//! Needs the dominators and the loops. Preserves the control-flow graph.

use bezoar_ir::{Block, Inst, Op, SideTable};

use crate::analysis::{Cfg, Dominators, Loops, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::edges;

/// How many steps up the dominator tree are taken to find a place for one instruction.
const MAX_CLIMB: usize = 32;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let cfg = pass.analysis::<Cfg>();
    let dominators = pass.analysis::<Dominators>();
    let loops = pass.analysis::<Loops>();
    let (context, body) = (pass.context, &mut *pass.body);
    // For each value, the deepest block that dominates the uses seen so far. Outer `None`: no use yet.
    let mut needed = SideTable::<Inst, Option<Option<Block>>>::default();
    let record_use = |needed: &mut SideTable<Inst, Option<Option<Block>>>, used: Inst, block: Block| {
        let mut above =
            std::iter::successors(needed[used].unwrap_or(Some(block)), |&block| dominators.immediate(block))
                .take(MAX_CLIMB);
        needed[used] = Some(above.find(|&common| dominators.dominates(common, block)));
    };
    for block in body.blocks() {
        for (value, from) in body.phis(block).flat_map(|phi| body.incoming(phi)) {
            if let Some(used) = value.as_inst()
                && cfg.is_reachable(from)
            {
                record_use(&mut needed, used, from);
            }
        }
    }
    let mut count = 0;
    for &block in cfg.reverse_postorder().iter().rev() {
        let mut has_no_later_write = true;
        for inst in body.insts_backwards(block).take_while(|&inst| body.op(inst) != Op::Phi).collect::<Vec<_>>() {
            let is_load = matches!(body.op(inst), Op::Load(access) if access.is_plain()) && has_no_later_write;
            // Taking a struct apart costs nothing, and keeps the whole of it alive if it waits.
            let may_move = is_load
                || (effects::is_arithmetic(body.op(inst)) && !matches!(body.op(inst), Op::Freeze | Op::ExtractValue));
            let is_fit = |&target: &Block| {
                let is_no_deeper = loops.innermost(target).is_none_or(|inner| loops.contains(inner, block));
                is_no_deeper && !edges::is_pad(body, target) && (!is_load || cfg.predecessors(target) == [block])
            };
            let latest = if may_move { needed[inst].flatten() } else { None };
            let candidates = std::iter::successors(latest, |&target| dominators.immediate(target));
            let target = candidates.take(MAX_CLIMB).take_while(|&target| target != block).find(is_fit);
            // A join just below the block probably runs whenever the block does.
            let is_inevitable =
                |target| cfg.predecessors(target).len() > 1 && dominators.immediate(target) == Some(block);
            if let Some(target) = target
                && !is_inevitable(target)
                && let Some(first) = edges::insertion_point(body, target)
            {
                body.remove_inst(inst);
                body.insert_before(first, inst);
                count += 1;
            }
            has_no_later_write &= !effects::may_write(context, body, inst);
            body.operands(inst)
                .iter()
                .filter_map(|operand| operand.as_inst())
                .for_each(|used| record_use(&mut needed, used, body.block_of(inst)));
        }
    }
    pass.counters.add("instructions sunk", count);
    PreservedAnalyses::only::<Cfg>().if_changed(count > 0)
}
