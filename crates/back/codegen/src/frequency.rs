//! Block frequencies: estimates of how often each block runs.
//!
//! Branch probabilities come from `!prof` weights, or else from heuristics in the manner of Ball and Larus ("Branch
//! Prediction for Free", 1993), of which the first that applies wins. They are propagated as by Wu and Larus (1994),
//! but in a few rounds over the whole function and not loop by loop, so irreducible loops need no special case.

use bezoar_ir::analysis::{Dominators, Flow, Loops};
use bezoar_ir::{self as ir, AttachmentKind, AttributeKind, Body, Context, Id, IntPredicate, Op, Table};

use crate::machine::{Block, Exit, Function};
use crate::tight_loops;

/// The weight of an edge to code that ends in failure, beside an ordinary edge's 1.
const COLD: f32 = 1.0 / 4096.0;
/// What each loop that an edge leaves multiplies its weight by.
const LOOP_EXIT: f32 = 1.0 / 16.0;
const MAX_LOOPS_LEFT: usize = 2;
/// The weight of the true side of a comparison for equality.
const EQUAL: f32 = 0.6;
/// The weight of an edge to a jump table, which stands for many cases.
const TABLE: f32 = 8.0;
/// The weight of an edge to a return that the other way out of a branch does not come to so soon.
const EARLY_RETURN: f32 = 0.6;
const MAX_TRIPS: f32 = 256.0;
/// Each round makes one more level of nested loops exact.
const MAX_ROUNDS: u32 = 6;

/// Sets the frequency of each block of `function`, which was made from `body`, and finds its tight loops.
pub(crate) fn estimate(context: &Context, body: &Body, flow: &Flow, function: &mut Function) {
    if function.blocks.len() == 1 {
        return;
    }
    let dominators = Dominators::new(flow);
    let loops = Loops::new(flow, &dominators);
    let estimator = Estimator { context, body, cold: cold_blocks(context, body, flow), loops };
    for (block, _) in function.blocks.iter().filter(|(_, data)| estimator.cold[data.origin]).rev() {
        function.is_cold[block] = true;
    }
    let probabilities = estimator.probabilities(function);
    let depth = estimator.loops.loops.values().iter().map(|data| data.depth).max().unwrap_or(0);
    let mut trips = Table::filled(1.0, function.blocks.len());
    for _ in 0..=depth.min(MAX_ROUNDS) {
        propagate(function, &probabilities, &mut trips);
    }
    if depth > 0 {
        tight_loops::find(context, body, &dominators, &estimator.loops, function);
    }
}

/// Frequencies for unoptimised code, from nothing but the depth of loops.
pub fn from_loop_depth(function: &Function) -> Table<Block, f32> {
    const BY_DEPTH: [f32; 4] = [0.7, 6.0, 36.0, 200.0];
    let count = function.blocks.len();
    let mut depths = Table::filled(0, count);
    let mut visitors = Table::filled(None, count);
    let mut pending = Vec::new();
    for header in function.blocks.ids() {
        pending.extend(function.predecessors[header].iter().filter(|&&latch| latch >= header));
        while let Some(block) = pending.pop() {
            if depths[block] + 1 < BY_DEPTH.len() && visitors[block] != Some(header) {
                visitors[block] = Some(header);
                depths[block] += 1;
                pending.extend(function.predecessors[block].iter().filter(|&&from| block != header && from >= header));
            }
        }
    }
    depths.values().iter().map(|&depth| BY_DEPTH[depth]).collect::<Vec<_>>().into()
}

/// Sends one call's worth of flow forwards, and then corrects the trip counts by what came back along cycles.
fn propagate(function: &mut Function, probabilities: &Table<Block, f32>, trips: &mut Table<Block, f32>) {
    let inflow = |function: &Function, block: Block, forwards: bool| -> f32 {
        let sources = function.predecessors[block].iter().filter(|&&from| (from < block) == forwards);
        sources.map(|&from| function.blocks[from].frequency * probabilities[block]).sum()
    };
    for block in function.blocks.ids().skip(1) {
        function.blocks[block].frequency = (inflow(function, block, true) * trips[block]).clamp(1e-12, 1e12);
    }
    for block in function.blocks.ids().skip(1) {
        let returning = inflow(function, block, false) / function.blocks[block].frequency;
        trips[block] = 1.0 / (1.0 - returning).max(1.0 / MAX_TRIPS);
    }
}

/// The blocks from which every path meets `unreachable`, a landing pad or a cold call.
fn cold_blocks(context: &Context, body: &Body, flow: &Flow) -> Table<ir::Block, bool> {
    let mut cold = Table::filled(false, body.block_id_count());
    let is_cold = |inst| match body.op(inst) {
        Op::Unreachable | Op::LandingPad { .. } | Op::Resume => true,
        _ => body.as_call(context, inst).is_some_and(|call| call.has(context, AttributeKind::Cold)),
    };
    for &block in flow.reverse_postorder().iter().rev() {
        let successors = flow.successors(block);
        cold[block] =
            (!successors.is_empty() && successors.iter().all(|&next| cold[next])) || body.insts(block).any(is_cold);
    }
    cold
}

struct Estimator<'a> {
    context: &'a Context,
    body: &'a Body,
    cold: Table<ir::Block, bool>,
    loops: Loops,
}

impl Estimator<'_> {
    /// For each block, the probability of the edges into it. As no edge is critical, that is 1 for a join.
    fn probabilities(&self, function: &Function) -> Table<Block, f32> {
        let mut probabilities = Table::filled(1.0, function.blocks.len());
        for (block, data) in function.blocks.iter().filter(|(_, data)| data.exit != Exit::Jump) {
            let successors = &function.successors[block];
            let mut total = 0.0;
            for (index, &next) in successors.iter().enumerate() {
                probabilities[next] = self.weight(data.origin, index, function.blocks[next].origin);
                total += probabilities[next];
            }
            successors.iter().for_each(|&next| probabilities[next] /= total);
        }
        debug_assert_eq!(probabilities[Block::new(0)], 1.0);
        probabilities
    }

    /// The weight of the edge to `to`, which is successor `index` of `from`.
    fn weight(&self, from: ir::Block, index: usize, to: ir::Block) -> f32 {
        let Some(terminator) = self.body.terminator(from) else { return 1.0 };
        let is_branch = self.body.op(terminator) == Op::CondBr;
        if is_branch && let Some(stated) = self.stated_weight(terminator, index) {
            stated
        } else if self.cold[to] {
            COLD
        } else if let left @ 1.. = self.loops_left(from, to) {
            LOOP_EXIT.powi(left as i32)
        } else if is_branch && self.body.terminator(to).is_some_and(|next| self.body.op(next) == Op::Switch) {
            TABLE
        } else if is_branch && self.unlikely_side(terminator) == Some(index) {
            EQUAL
        } else if is_branch && self.unlikely_side(terminator).is_none() && self.is_early_return(from, to) {
            EARLY_RETURN
        } else {
            1.0
        }
    }

    /// How many loops an edge leaves, up to [`MAX_LOOPS_LEFT`].
    fn loops_left(&self, from: ir::Block, to: ir::Block) -> usize {
        let around = std::iter::successors(self.loops.innermost(from), |&inner| self.loops.loops[inner].parent);
        around.take(MAX_LOOPS_LEFT).take_while(|&it| !self.loops.contains(it, to)).count()
    }

    fn is_early_return(&self, from: ir::Block, to: ir::Block) -> bool {
        let last_op = |block| self.body.terminator(block).map(|last| self.body.op(last));
        let returns = |block| match last_op(block) {
            Some(Op::Br) => self.body.successors(block).all(|next| last_op(next) == Some(Op::Ret)),
            other => other == Some(Op::Ret),
        };
        returns(to) && !self.body.successors(from).all(returns)
    }

    fn stated_weight(&self, branch: ir::Inst, index: usize) -> Option<f32> {
        let metadata = &self.context.metadata;
        let &[.., if_true, if_false] = metadata.as_tuple(self.body.attachment(branch, AttachmentKind::PROF)?)? else {
            return None;
        };
        let weight = |side: Option<ir::Metadata>| self.context.as_u64(metadata.as_constant(side?)?);
        Some(([weight(if_true)?, weight(if_false)?][index] as f32).max(COLD))
    }

    /// Values are more often unequal than equal, and more often positive than negative.
    fn unlikely_side(&self, branch: ir::Inst) -> Option<usize> {
        let compare = self.body.operands(branch)[0].as_inst()?;
        let Op::ICmp(predicate) = self.body.op(compare) else { return None };
        let right = self.body.operands(compare)[1];
        let is_pointer = self.body.type_of(self.context, right).is_pointer();
        if !is_pointer && !matches!(self.context.as_i64(right), Some(-1..=1)) {
            return None;
        }
        match predicate {
            IntPredicate::Eq | IntPredicate::Slt => Some(0),
            IntPredicate::Ne | IntPredicate::Sgt => Some(1),
            _ => None,
        }
    }
}
