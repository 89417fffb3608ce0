//! `dse`: dead store elimination. A write is dead if, on every path from it, its bytes are overwritten or their
//! lifetime ends before anything may read them. Each write gets a bounded forward search; there is no memory SSA.
//!
//! Needs the control-flow graph, the dominators and alias analysis. Preserves the control-flow graph.

use bezoar_ir::{Block, Inst, Op};
use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, BlockMemoryOps, Location, MemoryOp, ObjectKind};
use crate::analysis::{Cfg, Dominators, FunctionRef, PreservedAnalyses};
use crate::context::PassContext;
use crate::utility::edges;

/// How many accesses and blocks the search for one write may look at: for a stack slot, and for other memory.
const MAX_LOCAL_STEPS: u32 = 256;
const MAX_STEPS: u32 = 32;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let cfg = pass.analysis::<Cfg>();
    let dominators = pass.analysis::<Dominators>();
    let aliases = pass.analysis::<AliasAnalysis>();
    let function = pass.function();
    let search = Search {
        function,
        cfg: &cfg,
        dominators: &dominators,
        aliases: &aliases,
        memory_ops: aliases.memory_ops(function, &cfg),
    };
    let mut dead = Vec::new();
    for &block in cfg.reverse_postorder() {
        let is_dead = |&(position, (_, memory_op)): &(usize, &(Inst, MemoryOp))| {
            memory_op.destination().is_some_and(|location| search.is_dead(block, position, location))
        };
        dead.extend(search.memory_ops[block].iter().enumerate().filter(is_dead).map(|(_, &(inst, _))| inst));
    }
    dead.iter().for_each(|&inst| pass.body.remove_inst(inst));
    pass.counters.add("writes removed", dead.len());
    PreservedAnalyses::only::<Cfg>().if_changed(!dead.is_empty())
}

struct Search<'a> {
    function: FunctionRef<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    aliases: &'a AliasAnalysis,
    memory_ops: BlockMemoryOps,
}

impl Search<'_> {
    fn is_dead(&self, block: Block, position: usize, location: &Location) -> bool {
        let body = self.function.body;
        let is_local = location.kind == ObjectKind::Stack;
        let mut steps_left = if is_local { MAX_LOCAL_STEPS } else { MAX_STEPS };
        let mut pending = SmallVec::<[(Block, usize); 16]>::from_slice(&[(block, position + 1)]);
        for index in 0.. {
            let Some(&(block, start)) = pending.get(index) else { break };
            match self.kills(&self.memory_ops[block][start..], location, &mut steps_left) {
                Some(false) => return false,
                Some(true) => continue,
                None => {}
            }
            let successors = self.cfg.successors(block);
            let escapes_to_caller =
                !is_local && (successors.is_empty() && body.op(edges::terminator(body, block)) != Op::Unreachable);
            if escapes_to_caller || steps_left <= 2 * successors.len() as u32 {
                return false;
            }
            steps_left -= 2 * successors.len() as u32;
            for &next in successors {
                // Round a cycle the address may be another, and other memory may be watched while the cycle spins.
                let is_new_address = location.base.as_inst().is_some_and(|base| body.parent(base) == Some(next));
                if is_new_address || (!is_local && self.dominators.dominates(next, block)) {
                    return false;
                }
                if !pending.contains(&(next, 0)) {
                    pending.push((next, 0));
                }
            }
        }
        true
    }

    /// True if `memory_ops` overwrite `location` or end its lifetime, false if they may read it first, and else `None`.
    fn kills(&self, memory_ops: &[(Inst, MemoryOp)], location: &Location, steps_left: &mut u32) -> Option<bool> {
        memory_ops.iter().find_map(|(inst, memory_op)| {
            *steps_left = steps_left.saturating_sub(1);
            let may_leave = !memory_op.continues() && location.kind != ObjectKind::Stack;
            if *steps_left == 0 || may_leave || self.aliases.may_read(self.function, *inst, memory_op, location) {
                return Some(false);
            }
            let ends = matches!(memory_op, MemoryOp::Lifetime { slot, .. } if *slot == location.object);
            (ends || memory_op.destination().is_some_and(|later| later.offset_of(location).is_some())).then_some(true)
        })
    }
}
