//! `sink`: moves instructions down to the nearest common dominator of their uses, so that other paths skip them and
//! live ranges get shorter. It is like the late scheduling of Click's global code motion (1995), and never moves code
//! into a loop. A counter's step moves as far down as it can, so that the counter and its next value share a register.
//!
//! Needs the dominators and the loops. Preserves the control-flow graph.

use bezoar_ir::{BinaryOp, Block, Body, Inst, Op, SideTable};

use crate::analysis::{Cfg, Dominators, Loops, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::edges;

/// How many steps up the dominator tree are taken to find a place for one instruction.
const MAX_CLIMB: usize = 32;
/// How many instructions a step moves past in its block.
const MAX_PASSED: usize = 64;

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
            let is_step = is_step(body, &cfg, &loops, inst);
            if let Some(target) = target
                && (is_step || !is_inevitable(target))
                && let Some(first) = edges::insertion_point(body, target)
            {
                body.remove_inst(inst);
                body.insert_before(first, inst);
                count += 1;
            }
            if is_step {
                count += usize::from(delay(body, inst));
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

/// Whether `inst` adds a constant to a phi of a loop's header, which it then goes back to.
fn is_step(body: &Body, cfg: &Cfg, loops: &Loops, inst: Inst) -> bool {
    let (Op::Binary(BinaryOp::Add) | Op::GetElementPtr { .. }, &[counter, step]) = (body.op(inst), body.operands(inst))
    else {
        return false;
    };
    let is_carried = |phi: Inst| {
        matches!(body.op(phi), Op::Phi)
            && loops.is_header(body.block_of(phi))
            && body.incoming(phi).take(MAX_PASSED).any(|(value, from)| value == inst.into() && cfg.is_reachable(from))
    };
    step.as_constant().is_some() && counter.as_inst().is_some_and(is_carried)
}

/// Moves an instruction down its block, to just before its first user. Says whether it moved.
fn delay(body: &mut Body, inst: Inst) -> bool {
    let later = std::iter::successors(body.next_inst(inst), |&next| body.next_inst(next));
    let is_end = |&next: &Inst| body.op(next).is_terminator() || body.operands(next).contains(&inst.into());
    match later.take(MAX_PASSED).find(is_end) {
        Some(end) if body.next_inst(inst) != Some(end) => {
            body.remove_inst(inst);
            body.insert_before(end, inst);
            true
        }
        _ => false,
    }
}
