//! One round of a pass that copies loops: it transforms loops of which none contains another, and then repairs SSA form
//! and folds what the copies have made constant. So the next round finds the loops around them in a plain state.

use bezoar_ir::{BinaryOp, Block, Body, Constant, Context, Inst, Op, Replacements, Table, Type, Value};

use crate::analysis::{CanonicalLoop, Cfg, FunctionRef, LoopNest, effects, load_constant};
use crate::context::PassContext;
use crate::utility::duplicate::Copies;
use crate::utility::{constants, edges, loop_id};

/// The loops that `plan` has a plan for. Inner ones go first, and those around them are not asked.
pub fn choose<'a, P>(
    nest: &'a LoopNest,
    mut plan: impl FnMut(&CanonicalLoop<'a>) -> Option<P>,
) -> Vec<(CanonicalLoop<'a>, P)> {
    let loops = &nest.loops.loops;
    let mut is_taken = Table::filled(false, loops.len());
    let mut chosen = Vec::new();
    for (id, data) in loops.iter() {
        if !is_taken[id]
            && let Some(loop_) = nest.get(id)
            && let Some(plan) = plan(&loop_)
        {
            is_taken[id] = true;
            chosen.push((loop_, plan));
        }
        if let Some(parent) = data.parent {
            is_taken[parent] |= is_taken[id];
        }
    }
    chosen
}

/// Leaves no analysis in the cache.
pub fn finish(pass: &mut PassContext<'_>, copies: Copies) {
    let context = pass.context;
    pass.analyses.clear();
    let cfg = pass.analysis::<Cfg>();
    copies.repair(context, pass.body, &pass.analyses);
    edges::remove_unreachable_blocks(context, pass.body, &cfg);
    fold(pass, &cfg);
    let cfg = Cfg::new(pass.body);
    edges::remove_unreachable_blocks(context, pass.body, &cfg);
    pass.analyses.clear();
}

/// Propagates constants in one walk, which takes no values from the blocks that it has cut off.
fn fold(pass: &mut PassContext<'_>, cfg: &Cfg) {
    let (context, global, body) = (pass.context, pass.global, &mut *pass.body);
    let mut replacements = Replacements::default();
    let mut is_visited = Table::<Block, bool>::filled(false, cfg.block_id_count());
    let mut is_entered = is_visited.clone();
    is_entered[body.entry()] = true;
    for &block in cfg.reverse_postorder() {
        is_visited[block] = true;
        let may_come_later = |&from: &Block| !is_visited[from] && cfg.is_reachable(from);
        if !is_entered[block] && !cfg.predecessors(block).iter().any(may_come_later) {
            edges::detach_successors(body, block, None);
            continue;
        }
        let mut next = body.first_inst(block);
        while let Some(inst) = next {
            next = body.next_inst(inst);
            replacements.apply_to(body, inst);
            if let Some(value) = simplified(FunctionRef { context, global, body }, inst) {
                replacements.insert(inst, value);
                body.remove_inst(inst);
            }
        }
        fold_branch(context, body, block, &is_visited);
        body.successors(block).for_each(|next| is_entered[next] = true);
    }
    replacements.apply(body);
}

fn fold_branch(context: &Context, body: &mut Body, block: Block, is_visited: &Table<Block, bool>) {
    let Some(target) = edges::constant_target(context, body, edges::terminator(body, block)) else { return };
    edges::make_branch(body, block, target);
    if !is_visited[target] {
        loop_id::set(body, block, None); // it closes no loop any more
    }
}

fn simplified(function: FunctionRef<'_>, inst: Inst) -> Option<Value> {
    let body = function.body;
    let (yes, no) = (Value::from(Constant::TRUE), Value::from(Constant::FALSE));
    match (body.op(inst), body.operands(inst)) {
        (Op::Phi, &[only, _]) => Some(only),
        (Op::Select, &[condition, if_true, _]) if condition == yes => Some(if_true),
        (Op::Select, &[condition, _, if_false]) if condition == no => Some(if_false),
        (Op::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[left, right]) if body[inst].ty == Type::I1 => {
            let (decisive, neutral) = if op == BinaryOp::And { (no, yes) } else { (yes, no) };
            let with = |one, other| if one == neutral { Some(other) } else { (one == decisive).then_some(one) };
            with(left, right).or(with(right, left))
        }
        _ => evaluate(function, inst, Value::as_constant).map(Value::from),
    }
}

/// The result of arithmetic on constants, or of a load from a constant.
pub fn evaluate(function: FunctionRef<'_>, inst: Inst, known: impl Fn(Value) -> Option<Constant>) -> Option<Constant> {
    let body = function.body;
    match body.op(inst) {
        Op::Load(access) if effects::is_unordered(access) => {
            load_constant(function, body[inst].ty, known(body.operands(inst)[0])?.into())
        }
        _ => constants::folded(function, inst, known),
    }
}
