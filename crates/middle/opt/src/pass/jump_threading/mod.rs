//! `jump-threading`: where the outcome of a branch is known on one edge into its block, sends that edge through a copy
//! of the block straight to the known successor. Outcomes are decided from known bits and ranges.
//!
//! An edge also gets a copy of its own if that brings a decision nearer: if the branch then tests a comparison where it
//! tested a phi, if one arm of a `select` decides it, or if the block only leads to another whose branch it decides.
//!
//! Needs the dominator tree. It recomputes the control-flow graph after each round, and so leaves a current one.

mod outcome;

use bezoar_ir::*;

use self::outcome::Path;
use crate::analysis::known_bits::Facts;
use crate::analysis::{Cfg, DominatorTree, Dominators, FunctionRef, PreservedAnalyses, Visit, effects};
use crate::context::PassContext;
use crate::utility::duplicate::Copies;
use crate::utility::{clone, edges};

const MAX_ROUNDS: usize = 5;
/// The most instructions that are copied to save a branch, apart from phis, markers and the terminator.
const MAX_COPIED: usize = 7;
/// Likewise where the copy keeps its branch.
const MAX_COPIED_UNDECIDED: usize = 3;
const MAX_PHI_ENTRIES: usize = 4096;
const MAX_CASES: usize = 512;

/// An edge that gets a copy of `block`. Those with the same `copy` share one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Thread {
    block: Block,
    copy: Purpose,
    from: Block,
}

/// What a copy is made for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Purpose {
    /// It goes to the successor with this index.
    Decided(usize),
    /// It goes on to the next block, whose successor with this index is then known.
    DecidesNext(usize),
    /// It joins this predecessor, where its condition gets simpler.
    Joins(Block),
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let context = pass.context;
    let mut count = 0;
    for round in 0..MAX_ROUNDS {
        // Only the other passes can simplify what a copy has joined, so later rounds would find the same again.
        let threads = find(pass, round == 0);
        if threads.is_empty() {
            break;
        }
        let mut copies = Copies::default();
        for group in threads.chunk_by(|first, second| (first.block, first.copy) == (second.block, second.copy)) {
            let sources: Vec<Block> = group.iter().map(|thread| thread.from).collect();
            let copy = copies.duplicate(context, pass.body, group[0].block, &sources);
            if let Purpose::Decided(index) = group[0].copy {
                let target = pass.body.successors(copy).nth(index).expect("the index is that of a successor");
                edges::make_branch(pass.body, copy, target);
            }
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

/// The threads of one round, in order.
fn find(pass: &PassContext<'_>, may_join: bool) -> Vec<Thread> {
    let (function, cfg, dominators) = (pass.function(), pass.analysis::<Cfg>(), pass.analysis::<Dominators>());
    let body = function.body;
    let sizes = candidates(function, &cfg, &dominators);
    if sizes.is_empty() {
        return Vec::new();
    }
    // Only the blocks on the way to a candidate have anything to say about it.
    let mut is_relevant = SideTable::<Block, bool>::default();
    for &block in cfg.reverse_postorder().iter().rev() {
        if is_relevant[block] || cfg.successors(block).iter().any(|&next| sizes[next].is_some()) {
            [block].into_iter().chain(dominators.immediate(block)).for_each(|block| is_relevant[block] = true);
        }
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
        if !is_relevant[from] {
            continue;
        }
        facts.enter(function, &cfg, from);
        for inst in body.insts(from) {
            facts.evaluate(function, inst);
            facts.assume_promise(function, inst);
        }
        if !matches!(body.op(edges::terminator(body, from)), Op::Br | Op::CondBr | Op::Switch | Op::Invoke(_)) {
            continue;
        }
        for &block in cfg.successors(from) {
            let Some(size) = sizes[block] else { continue };
            let mark = facts.checkpoint();
            facts.assume_edge(function, from, block);
            let copy = purpose(Path::new(function, &facts, from, block), may_join && size <= MAX_COPIED_UNDECIDED);
            threads.extend(copy.map(|copy| Thread { block, copy, from }));
            facts.roll_back(mark);
        }
    }
    threads.sort_unstable();
    threads.dedup();
    // A block that has its own way through the next one need not be copied for each predecessor.
    let mut is_threaded = SideTable::<Block, bool>::default();
    threads.iter().filter(|it| matches!(it.copy, Purpose::Decided(_))).for_each(|it| is_threaded[it.from] = true);
    threads.retain(|thread| !matches!(thread.copy, Purpose::DecidesNext(_)) || !is_threaded[thread.block]);
    threads
}

fn purpose(path: Path<'_>, may_join: bool) -> Option<Purpose> {
    let body = path.function.body;
    if let Some(next) = only_successor(body, path.block) {
        return path.then(next).known_successor().map(Purpose::DecidesNext);
    }
    path.known_successor().map(Purpose::Decided).or_else(|| {
        let joins = may_join && only_successor(body, path.from).is_some() && path.simplifies_condition();
        joins.then_some(Purpose::Joins(path.from))
    })
}

fn only_successor(body: &Body, block: Block) -> Option<Block> {
    let last = edges::terminator(body, block);
    if matches!(body.op(last), Op::Br) { body.operands(last)[0].as_block() } else { None }
}

/// The blocks that are worth examining on each edge, with the size of what would be copied.
fn candidates(function: FunctionRef<'_>, cfg: &Cfg, dominators: &Dominators) -> SideTable<Block, Option<usize>> {
    let body = function.body;
    let mut sizes = SideTable::<Block, Option<usize>>::default();
    for &block in cfg.reverse_postorder().iter().rev().filter(|&&block| cfg.predecessors(block).len() > 1) {
        let last = edges::terminator(body, block);
        let size_after = match body.op(last) {
            Op::Br if edges::has_phis(body, block) => {
                let next = cfg.successors(block)[0];
                sizes[next].filter(|&size| size <= MAX_COPIED_UNDECIDED && only_successor(body, next).is_none())
            }
            Op::CondBr | Op::Switch if body.operands(last).len() <= 2 * MAX_CASES => {
                outcome::may_vary(body, block, body.operands(last)[0]).then_some(0)
            }
            _ => None,
        };
        if let Some(size_after) = size_after
            && let Some(size) = copied_size(function, cfg, dominators, block)
            && size + size_after <= MAX_COPIED
        {
            sizes[block] = Some(size);
        }
    }
    sizes
}

/// `None` if the block cannot be copied, or is far too large.
fn copied_size(function: FunctionRef<'_>, cfg: &Cfg, dominators: &Dominators, block: Block) -> Option<usize> {
    let FunctionRef { context, body, .. } = function;
    let predecessors = cfg.predecessors(block);
    if body.phis(block).count() * predecessors.len() > MAX_PHI_ENTRIES {
        return None; // too slow to examine
    }
    // An edge into a loop that bypasses its header would make the loop irreducible.
    if predecessors.iter().any(|&from| cfg.is_reachable(from) && dominators.dominates(block, from)) {
        return None;
    }
    let mut size = 0;
    for inst in body.insts_backwards(block).skip(1) {
        size += match body.op(inst) {
            Op::Phi | Op::ExtractValue | Op::InsertValue | Op::Cast(CastOp::PtrToInt | CastOp::IntToPtr) => 0,
            Op::Call(..) if effects::is_lifetime_marker(context, body, inst) => 0,
            Op::Call(..) if function.intrinsic(inst) == Some(Intrinsic::Assume) => 0,
            _ => 1,
        };
        if size > MAX_COPIED {
            return None;
        }
    }
    clone::can_duplicate_block(context, body, block).then_some(size)
}
