//! `jump-threading`: where the outcome of a branch is known on one edge into its block, sends that edge through a copy
//! of the block straight to the known successor. Outcomes are decided from known bits and ranges.
//!
//! Needs the dominator tree. It recomputes the control-flow graph after each round, and so leaves a current one.

use bezoar_ir::*;
use bezoar_semantics::fold;
use smallvec::SmallVec;

use crate::analysis::known_bits::{Facts, KnownBits};
use crate::analysis::{Cfg, DominatorTree, Dominators, FunctionRef, PreservedAnalyses, Visit, effects};
use crate::context::PassContext;
use crate::utility::duplicate::Copies;
use crate::utility::{clone, edges};

const MAX_ROUNDS: usize = 4;
/// The most instructions that are copied, apart from phis, markers and the terminator.
const MAX_COPIED: usize = 7;
const MAX_PHI_ENTRIES: usize = 4096;
const MAX_CASES: usize = 512;
/// How far into a condition's operands its value is followed.
const MAX_DEPTH: u32 = 4;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let context = pass.context;
    let mut count = 0;
    for _ in 0..MAX_ROUNDS {
        let mut threads = find(pass);
        if threads.is_empty() {
            break;
        }
        threads.sort_unstable();
        threads.dedup();
        let mut copies = Copies::default();
        for group in threads.chunk_by(|first, second| (first.0, first.1) == (second.0, second.1)) {
            let (block, successor, _) = group[0];
            let copy =
                copies.duplicate(context, pass.body, block, &group.iter().map(|thread| thread.2).collect::<Vec<_>>());
            let target = pass.body.successors(copy).nth(successor).expect("the index is that of a successor");
            edges::make_branch(pass.body, copy, target);
        }
        pass.analyses.clear();
        let cfg = pass.analysis::<Cfg>();
        copies.repair(context, pass.body, &pass.analyses);
        let pruned = edges::remove_unreachable_blocks(context, pass.body, &cfg);
        if pruned {
            pass.analyses.clear();
        }
        count += threads.len();
    }
    pass.counters.add("edges threaded", count);
    PreservedAnalyses::only::<Cfg>().if_changed(count > 0)
}

/// Each block, with the index of the successor that it goes to when it is entered from a predecessor.
fn find(pass: &PassContext<'_>) -> Vec<(Block, usize, Block)> {
    let function = pass.function();
    let body = function.body;
    let cfg = pass.analysis::<Cfg>();
    let dominators = pass.analysis::<Dominators>();
    let mut is_candidate = SideTable::<Block, bool>::default();
    for &block in cfg.reverse_postorder() {
        if can_thread(function, &cfg, &dominators, block) {
            is_candidate[block] = true;
        }
    }
    if is_candidate.is_empty() {
        return Vec::new();
    }
    let mut facts = Facts::new(function);
    let mut checkpoints = Vec::new();
    let mut threads = Vec::new();
    for visit in pass.analysis::<DominatorTree>().walk(body.entry()) {
        let Visit::Enter(from) = visit else {
            facts.roll_back(checkpoints.pop().unwrap_or(0));
            continue;
        };
        checkpoints.push(facts.checkpoint());
        facts.enter(function, &cfg, from);
        body.insts(from).for_each(|inst| _ = facts.evaluate(function, inst));
        let is_plain =
            matches!(body.op(edges::terminator(body, from)), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_));
        for &block in cfg.successors(from).iter().filter(|&&block| is_plain && is_candidate[block]) {
            let mark = facts.checkpoint();
            facts.assume_edge(function, from, block);
            threads.extend(
                Edge { function, facts: &facts, from, block }
                    .known_successor()
                    .map(|successor| (block, successor, from)),
            );
            facts.roll_back(mark);
        }
    }
    threads
}

fn can_thread(function: FunctionRef<'_>, cfg: &Cfg, dominators: &Dominators, block: Block) -> bool {
    let FunctionRef { context, body, .. } = function;
    let predecessors = cfg.predecessors(block);
    let last = edges::terminator(body, block);
    if !matches!(body.op(last), Op::CondBr | Op::Switch) || predecessors.len() < 2 {
        return false; // no edge can know more than the block does
    }
    if body.operands(last).len() > 2 * MAX_CASES || body.phis(block).count() * predecessors.len() > MAX_PHI_ENTRIES {
        return false; // too slow to examine
    }
    let is_free = |inst| {
        matches!(body.op(inst), Op::Phi | Op::ExtractValue | Op::InsertValue)
            || effects::is_lifetime_marker(context, body, inst)
    };
    if body.insts(block).filter(|&inst| !is_free(inst)).nth(MAX_COPIED + 1).is_some() {
        return false; // too large to copy
    }
    // An edge into a loop that bypasses its header would make the loop irreducible.
    let is_loop_header = predecessors.iter().any(|&from| cfg.is_reachable(from) && dominators.dominates(block, from));
    !is_loop_header && clone::can_duplicate_block(context, body, block)
}

struct Edge<'a> {
    function: FunctionRef<'a>,
    /// As they are on the edge.
    facts: &'a Facts,
    from: Block,
    block: Block,
}

impl Edge<'_> {
    fn known_successor(&self) -> Option<usize> {
        let (body, last) = (self.function.body, edges::terminator(self.function.body, self.block));
        let bits = self.known(body.operands(last)[0], MAX_DEPTH)?.as_constant()?;
        Some(match body.op(last) {
            Op::CondBr => usize::from(bits == 0),
            _ => body
                .cases(last)
                .position(|(case, _)| self.function.context.as_u64(case) == Some(bits))
                .map_or(0, |index| index + 1),
        })
    }

    /// The value before the block that `value` is on this edge, or else the instruction in the block that computes it.
    fn phi_translated(&self, value: Value) -> Result<Value, Inst> {
        match value.as_inst().filter(|&inst| self.function.body.parent(inst) == Some(self.block)) {
            Some(phi) if self.function.body.op(phi) == Op::Phi => {
                Ok(edges::incoming_value(self.function.body, phi, self.from))
            }
            Some(inst) => Err(inst),
            None => Ok(value),
        }
    }

    fn known(&self, value: Value, depth: u32) -> Option<KnownBits> {
        let inst = match self.phi_translated(value) {
            Ok(earlier) => return self.facts.of(self.function, earlier),
            Err(inst) => inst,
        };
        let (data, operands, depth) =
            (&self.function.body[inst], self.function.body.operands(inst), depth.checked_sub(1)?);
        let operand = |index: usize| self.known(operands[index], depth);
        let width = data.ty.int_width().filter(|&width| width <= 64)?;
        let known = match data.op {
            Op::Binary(op) => {
                operand(0).zip(operand(1)).map(|(left, right)| KnownBits::binary(op, data.flags, &left, &right))
            }
            Op::Cast(op @ (CastOp::Trunc | CastOp::ZExt | CastOp::SExt)) => {
                operand(0).map(|from| from.cast(op, data.flags, width))
            }
            Op::Cast(CastOp::PtrToInt) => operand(0).filter(|from| from.width == width),
            Op::ICmp(predicate) => self
                .compare(predicate, [operands[0], operands[1]], depth)
                .map(|holds| KnownBits::constant(1, holds.into())),
            Op::Select => match operand(0)?.as_constant() {
                Some(condition) => operand(if condition == 1 { 1 } else { 2 }),
                None => operand(1).zip(operand(2)).map(|(first, second)| first.union(&second)),
            },
            _ => None,
        };
        known.or(Some(KnownBits::unknown(width)))
    }

    fn compare(&self, predicate: IntPredicate, sides: [Value; 2], depth: u32) -> Option<bool> {
        let [Ok(left), Ok(right)] = sides.map(|side| self.phi_translated(side)) else {
            return self.known(sides[0], depth)?.compare(predicate, &self.known(sides[1], depth)?);
        };
        let constants: Option<SmallVec<[_; 2]>> = [left, right].iter().map(|side| side.as_constant()).collect();
        let folded =
            || fold::operation(self.function.context, Op::ICmp(predicate), Flags::empty(), Type::I1, &constants?);
        self.facts
            .compare(self.function, predicate, left, right)
            .or_else(|| Some(self.function.context.as_u64(folded()?)? == 1))
    }
}
