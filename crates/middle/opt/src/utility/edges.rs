//! Edits of the control-flow graph that keep phis correct. A phi has one entry for each incoming edge.

use bezoar_ir::{Attachment, AttachmentKind, Block, Body, Builder, Context, Inst, Op, TailKind, Type, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::Cfg;
use crate::utility::weights;

/// Calls `work` on each phi of a block. It may remove the phi that it is given.
#[inline]
pub fn for_each_phi(body: &mut Body, block: Block, mut work: impl FnMut(&mut Body, Inst)) {
    let mut next = body.first_inst(block);
    while let Some(phi) = next.filter(|&inst| body.op(inst) == Op::Phi) {
        next = body.next_inst(phi);
        work(body, phi);
    }
}

pub fn has_phis(body: &Body, block: Block) -> bool {
    body.phis(block).next().is_some()
}

/// The terminator of a block that is complete.
#[inline]
pub fn terminator(body: &Body, block: Block) -> Inst {
    body.last_inst(block).expect("a block ends in a terminator")
}

/// Whether a block may only be entered by unwinding.
pub fn is_pad(body: &Body, block: Block) -> bool {
    body.first_non_phi(block).is_some_and(|inst| body.op(inst).is_pad())
}

/// Whether a block holds nothing but phis and `unreachable`.
pub fn is_unreachable(body: &Body, block: Block) -> bool {
    body.first_non_phi(block).is_some_and(|first| matches!(body.op(first), Op::Unreachable))
}

/// Where a terminator goes, if it is a branch or a `switch` on a number.
#[inline]
pub fn constant_target(context: &Context, body: &Body, last: Inst) -> Option<Block> {
    match (body.op(last), body.operands(last)) {
        (Op::CondBr, &[condition, if_true, if_false]) => {
            if context.as_i64(condition)? == 0 { if_false } else { if_true }.as_block()
        }
        (Op::Switch, &[value, default, ..]) if context.as_int(value).is_some() => {
            body.cases(last).find(|&(case, _)| case == value).map_or(default.as_block(), |case| Some(case.1))
        }
        _ => None,
    }
}

/// Whether a `blockaddress` names the block, which must therefore stay.
pub fn is_addressed(body: &Body, block: Block) -> bool {
    body.addressed_blocks.iter().any(|&(_, addressed)| addressed == block)
}

/// The first instruction before which others may go; `None` in the block of a `catchswitch`.
pub fn insertion_point(body: &Body, block: Block) -> Option<Inst> {
    let first = body.first_non_phi(block)?;
    if body.op(first).is_pad() { body.next_inst(first) } else { Some(first) }
}

/// The first instruction before which the result of `inst` can be used, unless that is in a join after an `invoke`.
pub fn place_after(body: &Body, inst: Inst) -> Option<Inst> {
    match body.op(inst) {
        Op::Phi => insertion_point(body, body.block_of(inst)),
        op if op.is_terminator() => insertion_point(body, body.successors(body.block_of(inst)).next()?),
        _ => body.next_inst(inst),
    }
}

/// Whether a block's edges may be led elsewhere.
pub fn can_retarget(body: &Body, from: Block) -> bool {
    body.op(terminator(body, from)) != Op::IndirectBr
}

/// # Panics
/// If the phi has no entry for `from`.
#[inline]
pub fn incoming_value(body: &Body, phi: Inst, from: Block) -> Value {
    body.incoming(phi).find(|&(_, block)| block == from).expect("a phi has an entry for each predecessor").0
}

/// Sets what a phi takes on all the edges from `from`.
pub fn set_incoming(body: &mut Body, phi: Inst, from: Block, value: Value) {
    let entries = body.operands_mut(phi).as_chunks_mut::<2>().0;
    entries.iter_mut().filter(|entry| entry[1] == from.into()).for_each(|entry| entry[0] = value);
}

/// Gives the phis of `block` an entry for one more edge, from `new`, with the values that come from `like`.
pub fn add_incoming_like(body: &mut Body, block: Block, new: Block, like: Block) {
    for_each_phi(body, block, |body, phi| body.push_operands(phi, &[incoming_value(body, phi, like), new.into()]));
}

/// Drops the entries for one edge. Phis that are left with one entry, or none, stay.
pub fn remove_incoming(body: &mut Body, block: Block, from: Block) {
    for_each_phi(body, block, |body, phi| {
        let operands = body.operands_mut(phi);
        if let Some(index) = operands.iter().rposition(|&operand| operand == from.into()) {
            operands.copy_within(index + 1.., index - 1);
            let length = operands.len() - 2;
            body.truncate_operands(phi, length);
        }
    });
}

/// Keeps the entries of one phi that `keep` is true of.
pub fn retain_entries(body: &mut Body, phi: Inst, mut keep: impl FnMut(Value, Block) -> bool) {
    let (entries, mut kept) = (body.operands_mut(phi).as_chunks_mut::<2>().0, 0);
    for index in 0..entries.len() {
        if entries[index][1].as_block().is_some_and(|from| keep(entries[index][0], from)) {
            entries[kept] = entries[index];
            kept += 1;
        }
    }
    body.truncate_operands(phi, 2 * kept);
}

/// Leads the edges from `from` to `old` to `new` instead, and counts them. No phi changes.
pub fn retarget(body: &mut Body, from: Block, old: Block, new: Block) -> usize {
    let targets = body.operands_mut(terminator(body, from)).iter_mut().filter(|target| **target == old.into());
    targets.map(|target| *target = new.into()).count()
}

/// Puts a new block on all the edges from `from` to `to`, unless `to` is a pad or `from` ends in `indirectbr`.
pub fn split_edge(context: &Context, body: &mut Body, from: Block, to: Block) -> Option<Block> {
    let middle = split_predecessors(context, body, to, &[from])?;
    body.remove_block(middle);
    body.insert_block(middle, Some(from));
    Some(middle)
}

/// Leads the edges from `predecessors`, each listed once, through one new block, which is placed after the last.
/// Changes nothing if `block` is a pad or one of them ends in `indirectbr`.
pub fn split_predecessors(context: &Context, body: &mut Body, block: Block, predecessors: &[Block]) -> Option<Block> {
    let &last = predecessors.last()?;
    if is_pad(body, block) || !predecessors.iter().all(|&from| can_retarget(body, from)) {
        return None;
    }
    let middle = body.new_block_after(last);
    let location = body.location(terminator(body, last));
    predecessors.iter().for_each(|&from| _ = retarget(body, from, block, middle));
    let is_moved: FxHashSet<Block> =
        if has_phis(body, block) { predecessors.iter().copied().collect() } else { FxHashSet::default() };
    for_each_phi(body, block, |body, phi| {
        let moved: SmallVec<[_; 8]> = body.incoming(phi).filter(|(_, from)| is_moved.contains(from)).collect();
        retain_entries(body, phi, |_, from| !is_moved.contains(&from));
        let ty = body[phi].ty;
        let value = match moved.iter().all(|&(value, _)| value == moved[0].0) {
            true => moved[0].0,
            false => Builder::at_end(context, body, middle).phi(ty, &moved).into(),
        };
        body.push_operands(phi, &[value, middle.into()]);
    });
    let branch = Builder::at_end(context, body, middle).br(block);
    body.set_location(branch, location);
    Some(middle)
}

/// Moves `first` and all that follows it into a new block, to which its old block then branches.
pub fn split_before(context: &Context, body: &mut Body, first: Inst) -> Block {
    let (head, location) = (body.block_of(first), body.location(first));
    let tail = body.split_block(first);
    Builder { location, ..Builder::at_end(context, body, head) }.br(tail);
    tail
}

/// The same for what follows `last`, which is no terminator.
pub fn split_after(context: &Context, body: &mut Body, last: Inst) -> Block {
    split_before(context, body, body.next_inst(last).expect("a block ends in a terminator"))
}

/// An instruction that runs right after `call` returns, and at no other time. An `invoke` gets a new block for it.
pub fn first_after(context: &Context, body: &mut Body, call: Inst) -> Inst {
    if let Some(next) = body.next_inst(call) {
        return next;
    }
    let from = body.block_of(call);
    let normal = body.successors(from).next().expect("an `invoke` has a normal target");
    let middle = split_edge(context, body, from, normal).expect("a normal target is no pad");
    terminator(body, middle)
}

/// Drops from the successors' phis all the edges that leave `block`, but for one to `kept`.
pub fn detach_successors(body: &mut Body, block: Block, kept: Option<Block>) {
    let mut successors: SmallVec<[Block; 4]> = body.successors(block).collect();
    successors.sort_unstable();
    successors.dedup();
    for successor in successors {
        for_each_phi(body, successor, |body, phi| {
            let mut keeps_next = kept == Some(successor);
            retain_entries(body, phi, |_, from| if from == block { std::mem::take(&mut keeps_next) } else { true });
        });
    }
}

/// Turns a terminator into another in place, so that its location, records and loop metadata stay.
pub fn set_terminator(body: &mut Body, terminator: Inst, op: Op, operands: &[Value]) {
    (body[terminator].op, body[terminator].ty) = (op, Type::VOID);
    body.set_operands(terminator, operands);
    body.retain_attachments(terminator, |it| it.kind == AttachmentKind::LOOP && op != Op::Unreachable);
}

/// Makes a block that ends in a branch or `switch` go straight to `target`, one of its successors.
pub fn make_branch(body: &mut Body, block: Block, target: Block) {
    detach_successors(body, block, Some(target));
    set_terminator(body, terminator(body, block), Op::Br, &[target.into()]);
}

/// Ends a block with `unreachable` in place of `first` and all that follows it. What is cut off keeps its uses, which
/// lie in blocks that [`remove_unreachable_blocks`] must then remove.
pub fn make_unreachable(context: &Context, body: &mut Body, first: Inst) {
    let block = body.block_of(first);
    detach_successors(body, block, None);
    let end = Builder::before(context, body, first).unreachable();
    while let Some(inst) = body.next_inst(end) {
        body.unlink(inst);
    }
}

/// Turns an `invoke` into a `call` and a branch. The unwind target's phis lose the edge. The call keeps its metadata,
/// except that the weights of the two edges are dropped and `!llvm.loop` moves to the branch.
pub fn make_call(context: &Context, body: &mut Body, invoke: Inst) {
    let (Op::Invoke(site), &[ref operands @ .., normal, unwind]) = (body.op(invoke), body.operands(invoke)) else {
        return;
    };
    let (block, count) = (body.block_of(invoke), operands.len());
    if let Some(unwind) = unwind.as_block() {
        remove_incoming(body, unwind, block);
    }
    body[invoke].op = Op::Call(site, TailKind::None);
    body.truncate_operands(invoke, count);
    if weights::are_per_edge(context, body, invoke) {
        body.retain_attachments(invoke, |it| it.kind != AttachmentKind::PROF);
    }
    let branch = Builder::at_end(context, body, block).inst(Op::Br, Type::VOID, &[normal]);
    body.set_location(branch, body.location(invoke));
    if let Some(node) = body.attachment(invoke, AttachmentKind::LOOP) {
        body.retain_attachments(invoke, |it| it.kind != AttachmentKind::LOOP);
        body.set_attachments(branch, &[Attachment { kind: AttachmentKind::LOOP, node }]);
    }
}

/// Removes the blocks that `cfg` cannot reach; one whose address is taken is emptied instead.
pub fn remove_unreachable_blocks(context: &Context, body: &mut Body, cfg: &Cfg) -> bool {
    let is_emptied = |block| {
        body.first_inst(block).is_some_and(|first| body.op(first) == Op::Unreachable) && is_addressed(body, block)
    };
    let dead: Vec<Block> = body.blocks().filter(|&block| !cfg.is_reachable(block) && !is_emptied(block)).collect();
    let successors = dead.iter().flat_map(|&block| cfg.successors(block)).copied();
    let mut joins: Vec<Block> = successors.filter(|&block| cfg.is_reachable(block)).collect();
    joins.sort_unstable();
    joins.dedup();
    for join in joins {
        for_each_phi(body, join, |body, phi| retain_entries(body, phi, |_, from| cfg.is_reachable(from)));
    }
    dead.iter().for_each(|&block| delete_block(context, body, block));
    !dead.is_empty()
}

/// Removes a block that nothing enters, and that no phi names any more.
pub fn delete_block(context: &Context, body: &mut Body, block: Block) {
    while let Some(inst) = body.first_inst(block) {
        body.unlink(inst);
    }
    if is_addressed(body, block) {
        Builder::at_end(context, body, block).unreachable();
    } else {
        body.remove_block(block);
    }
}

/// Moves the instructions of `block`, which has no phis, in place of the branch that ends its only predecessor.
pub fn merge_into_predecessor(body: &mut Body, block: Block, predecessor: Block) {
    let branch = terminator(body, predecessor);
    let mut successors: SmallVec<[Block; 4]> = body.successors(block).collect();
    successors.sort_unstable();
    successors.dedup();
    successors.into_iter().for_each(|successor| body.rename_predecessor(successor, block, predecessor));
    while let Some(inst) = body.first_inst(block) {
        body.unlink(inst);
        body.append_inst(predecessor, inst);
    }
    body.remove_inst(branch);
    body.remove_block(block);
}
