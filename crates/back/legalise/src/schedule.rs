//! Orders the parts of split vectors so that fewer are alive at once.
//!
//! Splitting does each operation to all parts before it starts the next. Between two instructions with effects, this
//! puts the vector instructions in depth-first order instead, if that needs fewer registers. Scalars keep their order.

use bezoar_ir::{Block, Body, Context, Inst, Op, SideTable};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::sweep::{count_uses, is_pure};

pub(crate) fn run(context: &Context, body: &mut Body, registers: u32) {
    let uses = count_uses(body);
    for block in body.blocks().collect::<Vec<_>>() {
        for run in runs(context, body, block) {
            let scheduler = Scheduler { context, body, uses: &uses };
            // Invariants and accumulators need registers too.
            let peak = scheduler.peak(&run);
            if peak <= registers / 2 {
                continue;
            }
            let order = scheduler.depth_first(&run);
            if scheduler.peak(&order) < peak {
                rearrange(body, &run, &order);
            }
        }
    }
}

fn is_vector(context: &Context, body: &Body, inst: Inst) -> bool {
    context.as_vector(body[inst].ty).is_some()
}

/// The longest stretches without an effect that start and end with a vector instruction.
fn runs(context: &Context, body: &Body, block: Block) -> Vec<Vec<Inst>> {
    let insts: Vec<Inst> = body.insts(block).collect();
    let stretches = insts.split(|&inst| !is_pure(context, body, inst) && body.op(inst) != Op::Freeze);
    let trimmed = |stretch: &[Inst]| {
        let is_end = |&inst: &Inst| is_vector(context, body, inst);
        Some(stretch[stretch.iter().position(is_end)?..=stretch.iter().rposition(is_end)?].to_vec())
    };
    stretches.filter_map(trimmed).collect()
}

/// The debug records go to the end, where all that they name is defined.
fn rearrange(body: &mut Body, run: &[Inst], order: &[Inst]) {
    let follower = body.next_inst(run[run.len() - 1]).expect("a block ends in a terminator");
    for &inst in run.iter().rev() {
        body.move_records(inst, follower);
        body.unlink(inst);
    }
    order.iter().for_each(|&inst| body.insert_before(follower, inst));
}

struct Scheduler<'a> {
    context: &'a Context,
    body: &'a Body,
    uses: &'a SideTable<Inst, u32>,
}

impl Scheduler<'_> {
    fn operands(&self, inst: Inst) -> impl Iterator<Item = Inst> {
        self.body.operands(inst).iter().filter_map(|operand| operand.as_inst())
    }

    /// The most vectors that `order` defines and that are alive at once.
    fn peak(&self, order: &[Inst]) -> u32 {
        let (mut uses_left, mut peak) = (FxHashMap::<Inst, u32>::default(), 0);
        for &inst in order {
            for operand in self.operands(inst) {
                match uses_left.get_mut(&operand) {
                    Some(1) => drop(uses_left.remove(&operand)),
                    Some(left) => *left -= 1,
                    None => {}
                }
            }
            if is_vector(self.context, self.body, inst) {
                uses_left.insert(inst, self.uses[inst]);
            }
            peak = peak.max(uses_left.len() as u32);
        }
        peak
    }

    /// The scalars, and the vectors that nothing else in the run needs, each after the vectors that it does need.
    fn depth_first(&self, run: &[Inst]) -> Vec<Inst> {
        let used: FxHashSet<Inst> = run.iter().flat_map(|&inst| self.operands(inst)).collect();
        let (inner, roots): (Vec<Inst>, Vec<Inst>) =
            run.iter().partition(|&&inst| used.contains(&inst) && is_vector(self.context, self.body, inst));
        let mut waiting: FxHashSet<Inst> = inner.into_iter().collect();
        let mut order = Vec::with_capacity(run.len());
        for root in roots {
            let mut path = vec![root];
            while let Some(&inst) = path.last() {
                match self.operands(inst).find(|operand| waiting.remove(operand)) {
                    Some(operand) => path.push(operand),
                    None => order.extend(path.pop()),
                }
            }
        }
        order
    }
}
