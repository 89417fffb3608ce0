//! Sends all `indirectbr`s through one.
//!
//! A block has only one address, so the moves on the way into it have to be the same wherever the jump comes from.

use bezoar_ir::analysis::{Dominators, Flow};
use bezoar_ir::{Access, Block, Body, Builder, Context, Inst, Op, SideTable, Type, Value};
use rustc_hash::FxHashMap;

/// Runs before the legaliser, as it may keep values of any type in memory.
pub fn merge_indirect_branches(context: &Context, body: &mut Body) {
    let terminators = body.blocks().filter_map(|block| body.terminator(block));
    let branches: Vec<Inst> = terminators.filter(|&last| body.op(last) == Op::IndirectBr).collect();
    if branches.len() > 1 {
        merge(context, body, &branches);
        restore_dominance(context, body);
    }
}

/// The shared branch adds paths that never run. A value that they bypass goes through a stack slot.
fn restore_dominance(context: &Context, body: &mut Body) {
    let flow = Flow::new(body);
    let dominators = Dominators::new(&flow);
    let mut slots = SideTable::<Inst, Option<Value>>::default();
    for user in flow.reverse_postorder().iter().flat_map(|&block| body.insts(block)).collect::<Vec<_>>() {
        // A phi may list an edge twice, and has to give the same value.
        let mut loads = FxHashMap::default();
        for index in 0..body.operands(user).len() {
            let Some(used) = body.operands(user)[index].as_inst() else { continue };
            // A phi uses its value at the end of the predecessor.
            let point = match body.op(user) {
                Op::Phi => body.operands(user)[index + 1].as_block().and_then(|it| body.terminator(it)).unwrap_or(user),
                _ => user,
            };
            if flow.is_reachable(body.block_of(point))
                && !dominators.dominates(body.block_of(used), body.block_of(point))
            {
                let ty = body[used].ty;
                let slot = *slots[used].get_or_insert_with(|| save(context, body, used));
                let load =
                    || Builder::before(context, body, point).load(ty, slot, Access::plain(context.abi_align(ty)));
                let value = *loads.entry((point, used)).or_insert_with(load);
                body.operands_mut(user)[index] = value;
            }
        }
    }
}

/// Stores a result to a new slot, as soon as there is a place for that.
fn save(context: &Context, body: &mut Body, inst: Inst) -> Value {
    let after = match body.op(inst) {
        Op::Phi => body.first_non_phi(body.block_of(inst)),
        op if op.is_terminator() => {
            body.successors(body.block_of(inst)).next().and_then(|next| body.first_non_phi(next))
        }
        _ => body.next_inst(inst),
    };
    let after = after.and_then(|it| if body.op(it).is_pad() { body.next_inst(it) } else { Some(it) });
    let ty = body[inst].ty;
    let mut builder = Builder::before(context, body, after.expect("a block has a terminator"));
    let slot = builder.stack_slot(ty, context.abi_align(ty));
    builder.store(inst.into(), slot, Access::plain(context.abi_align(ty)));
    slot
}

fn merge(context: &Context, body: &mut Body, branches: &[Inst]) {
    let sources: Vec<Block> = branches.iter().map(|&branch| body.block_of(branch)).collect();
    let addresses: Vec<_> =
        branches.iter().map(|&branch| body.operands(branch)[0]).zip(sources.iter().copied()).collect();
    let mut targets: Vec<Block> = sources.iter().flat_map(|&source| body.successors(source)).collect();
    targets.sort_unstable();
    targets.dedup();
    let mut indices = SideTable::<Block, Option<usize>>::default();
    sources.iter().enumerate().for_each(|(index, &source)| indices[source] = Some(index));

    let dispatch = body.new_block_after(sources[0]);
    let mut builder = Builder::at_end(context, body, dispatch);
    let address = builder.phi(builder.type_of(addresses[0].0), &addresses);
    let phis: Vec<Inst> = targets.iter().flat_map(|&target| builder.body.phis(target)).collect();
    for phi in phis {
        let ty = builder.body[phi].ty;
        let mut merged: Vec<_> = sources.iter().map(|&source| (context.poison(ty).into(), source)).collect();
        let mut kept: Vec<Value> = Vec::new();
        for (value, from) in builder.body.incoming(phi) {
            match indices[from] {
                Some(index) => merged[index].0 = value,
                None => kept.extend([value, from.into()]),
            }
        }
        kept.extend([Value::from(builder.phi(ty, &merged)), dispatch.into()]);
        builder.body.set_operands(phi, &kept);
    }
    let operands: Vec<Value> = [address.into()].into_iter().chain(targets.into_iter().map(Value::from)).collect();
    builder.inst(Op::IndirectBr, Type::VOID, &operands);
    for &branch in branches {
        body[branch].op = Op::Br;
        body.set_operands(branch, &[dispatch.into()]);
    }
}
