//! Sends all `indirectbr`s through one.
//!
//! A block has only one address, so the moves on the way into it have to be the same wherever the jump comes from.

use bezoar_ir::{Block, Body, Builder, Context, Inst, Op, SideTable, Type, Value};

pub(super) fn merge(context: &Context, body: &mut Body, branches: &[Inst]) {
    let sources: Vec<Block> = branches.iter().map(|&branch| body.block_of(branch)).collect();
    let addresses: Vec<_> =
        branches.iter().map(|&branch| body.operands(branch)[0]).zip(sources.iter().copied()).collect();
    let mut targets: Vec<Block> = sources.iter().flat_map(|&source| body.successors(source)).collect();
    targets.sort_unstable();
    targets.dedup();
    let mut places = SideTable::<Block, Option<usize>>::default();
    sources.iter().enumerate().for_each(|(place, &source)| places[source] = Some(place));

    let dispatch = body.new_block_after(sources[0]);
    let mut builder = Builder::at_end(context, body, dispatch);
    let address = builder.phi(builder.type_of(addresses[0].0), &addresses);
    let phis: Vec<Inst> = targets.iter().flat_map(|&target| builder.body.phis(target)).collect();
    for phi in phis {
        let ty = builder.body[phi].ty;
        let mut merged: Vec<_> = sources.iter().map(|&source| (context.poison(ty).into(), source)).collect();
        let mut kept: Vec<Value> = Vec::new();
        for (value, from) in builder.body.incoming(phi) {
            match places[from] {
                Some(place) => merged[place].0 = value,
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
