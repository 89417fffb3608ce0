//! `constraint-elimination`: decides branches, such as bounds checks, from the order of unsigned integers.
//!
//! The method is that of ABCD (Bodík, Gupta and Sarkar, "ABCD: Eliminating Array Bounds Checks on Demand", 2000): each
//! comparison starts a search through the inequalities that conditions and definitions give, and a phi is dealt with by
//! induction. Ours renames no values. An inequality instead lists the blocks in which it holds.
//!
//! Needs the dominators. Preserves the control-flow graph: a decided branch gets a constant condition.

mod inequalities;
mod prover;

use bezoar_ir::*;

use self::inequalities::Inequalities;
use self::prover::Prover;
use crate::analysis::known_bits::Facts;
use crate::analysis::{Cfg, Dominators, PreservedAnalyses, logical_parts};
use crate::context::PassContext;
use crate::utility::edges;

/// How deeply `and` and `or` are followed.
const MAX_DEPTH: u32 = 2;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let (function, cfg) = (pass.function(), pass.analysis::<Cfg>());
    let body = function.body;
    let ends = cfg.reverse_postorder().iter().map(|&block| edges::terminator(body, block));
    let branches: Vec<Inst> = ends.filter(|&last| matches!(body.op(last), Op::CondBr)).collect();
    if branches.len() < 2 {
        return PreservedAnalyses::all(); // a lone branch has no other to learn from
    }
    let dominators = pass.analysis::<Dominators>();
    let inequalities = Inequalities::new(function, &cfg, &dominators);
    let mut prover = Prover::new(function, &cfg, &dominators, &inequalities, Facts::new(function));
    let simpler = |branch: Inst| {
        let condition = body.operands(branch)[0];
        let simpler = simplified(&mut prover, body, body.block_of(branch), condition, MAX_DEPTH);
        (simpler != condition).then_some((branch, simpler))
    };
    let changes: Vec<(Inst, Value)> = branches.into_iter().filter_map(simpler).collect();
    changes.iter().for_each(|&(branch, condition)| pass.body.operands_mut(branch)[0] = condition);
    pass.counters.add("conditions decided", changes.len());
    PreservedAnalyses::only::<Cfg>().if_changed(!changes.is_empty())
}

/// What a condition comes to at the end of `block`: a constant, a part of it, or itself.
fn simplified(prover: &mut Prover<'_>, body: &Body, block: Block, condition: Value, depth: u32) -> Value {
    let Some(inst) = condition.as_inst() else { return condition };
    if let (Op::ICmp(predicate), &[left, right]) = (body.op(inst), body.operands(inst)) {
        return prover.decide(predicate, left, right, block).map_or(condition, |holds| Constant::from(holds).into());
    }
    let (Some((is_and, parts)), Some(depth)) = (logical_parts(body, inst), depth.checked_sub(1)) else {
        return condition;
    };
    let [neutral, decisive] = [is_and, !is_and].map(|truth| Value::from(Constant::from(truth)));
    match parts.map(|part| simplified(prover, body, block, part, depth)) {
        parts if parts.contains(&decisive) => decisive,
        [part, other] | [other, part] if part == neutral => other,
        _ => condition,
    }
}
