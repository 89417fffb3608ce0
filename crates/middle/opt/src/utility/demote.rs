//! Demotes an SSA value or a phi to a stack slot: the inverse of `mem2reg`.

use bezoar_ir::{Access, Block, Body, Builder, Context, Inst, Op, Type, Value};
use rustc_hash::FxHashMap;

use super::edges;
use crate::analysis::Use;

/// Loads and stores of one slot.
struct StackSlot<'a> {
    context: &'a Context,
    address: Value,
    ty: Type,
    access: Access,
}

impl<'a> StackSlot<'a> {
    fn new(context: &'a Context, body: &mut Body, inst: Inst, volatile: bool) -> Self {
        let (ty, name) = (body[inst].ty, body.name(inst).to_vec());
        let access = Access { volatile, ..Access::plain(context.preferred_align(ty)) };
        let address = Builder::before(context, body, inst).stack_slot(ty, access.align);
        if !name.is_empty() {
            body.set_name(address, &[&name[..], b".slot"].concat());
        }
        Self { context, address, ty, access }
    }

    fn load(&self, body: &mut Body, next: Inst) -> Value {
        Builder::before(self.context, body, next).load(self.ty, self.address, self.access)
    }

    fn store(&self, body: &mut Body, next: Inst, value: Value) {
        Builder::before(self.context, body, next).store(value, self.address, self.access);
    }

    /// Makes each use load the slot. A phi loads at the end of its predecessor, once however often that is listed.
    fn reload(&self, body: &mut Body, uses: &[Use]) {
        let mut loads = FxHashMap::<Inst, Value>::default();
        for &site in uses {
            let next =
                if body.op(site.user) == Op::Phi { edges::terminator(body, site.block(body)) } else { site.user };
            // Nothing can come before a pad, so its operands stay as they are.
            if !body.op(next).is_pad() {
                body.operands_mut(site.user)[site.index as usize] =
                    *loads.entry(next).or_insert_with(|| self.load(body, next));
            }
        }
    }
}

/// Gives each edge on which the result of an `invoke` or a `callbr` is defined a block of its own, without phis.
pub fn isolate_results(context: &Context, body: &mut Body, call: Inst) -> Vec<Block> {
    let block = body.block_of(call);
    let count = if matches!(body.op(call), Op::Invoke(_)) { 1 } else { usize::MAX };
    let mut targets: Vec<Block> = body.successors(block).take(count).collect();
    targets.sort_unstable();
    targets.dedup();
    targets.into_iter().filter_map(|target| edges::split_edge(context, body, block, target)).collect()
}

/// Keeps the result of `inst` in a slot, which `uses` then load.
///
/// A terminator's edges must have been [isolated](isolate_results) before the uses were listed.
pub fn value(context: &Context, body: &mut Body, inst: Inst, uses: &[Use], volatile: bool) {
    let slot = StackSlot::new(context, body, inst, volatile);
    slot.reload(body, uses);
    let block = body.block_of(inst);
    let mut starts: Vec<Block> = match body.op(inst) {
        Op::Invoke(_) => body.successors(block).take(1).collect(),
        Op::CallBr(_) => body.successors(block).collect(),
        Op::Phi => vec![block],
        _ => return slot.store(body, body.next_inst(inst).expect("a block has a terminator"), inst.into()),
    };
    // The store goes in last and at the very start, so that no reload can come before it.
    let mut visited = rustc_hash::FxHashSet::default();
    while let Some(start) = starts.pop() {
        if !visited.insert(start) {
            continue;
        }
        match edges::insertion_point(body, start) {
            Some(first) => slot.store(body, first, inst.into()),
            None => starts.extend(
                body.successors(start)
                    .filter(|&handler| body.first_non_phi(handler).is_some_and(|pad| body.op(pad) == Op::CatchPad)),
            ),
        }
    }
}

/// Replaces a phi by stores on the edges into its block and, for each of `uses`, a load.
///
/// Returns the load that stands for the phi, unless its block has no room for one.
pub fn phi(
    context: &Context,
    body: &mut Body,
    phi: Inst,
    uses: &[Use],
    predecessors: impl Fn(Block) -> Vec<Block>,
    volatile: bool,
) -> Option<Value> {
    let (slot, block) = (StackSlot::new(context, body, phi, volatile), body.block_of(phi));
    let load = edges::insertion_point(body, block).map(|first| slot.load(body, first));
    match load {
        Some(load) => uses.iter().for_each(|site| body.operands_mut(site.user)[site.index as usize] = load),
        None => slot.reload(body, uses),
    }
    let mut pending: Vec<(Value, Block)> = body.incoming(phi).collect();
    let mut done = rustc_hash::FxHashSet::default();
    while let Some((value, from)) = pending.pop() {
        let last = edges::terminator(body, from);
        let is_first_visit = done.insert(from);
        if !is_first_visit || value == phi.into() {
            continue;
        }
        if !body.op(last).is_pad() {
            slot.store(body, last, value);
            continue;
        }
        // A `catchswitch` is alone with its phis, so the store goes on the edges that lead to it.
        match value.as_inst().filter(|&own| body.parent(own) == Some(from)) {
            Some(own) => pending.extend(body.incoming(own)),
            None => pending.extend(predecessors(from).into_iter().map(|earlier| (value, earlier))),
        }
    }
    body.remove_inst(phi);
    load
}
