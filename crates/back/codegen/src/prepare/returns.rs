//! Gives a `tail` call that jumps to a shared `ret` one of its own, so that the call can become a jump.

use bezoar_ir::{Block, Body, Context, Inst, Op, SideTable, TailKind, Value};

pub(super) fn duplicate(context: &Context, body: &mut Body) {
    let returns: Vec<(Block, Option<Inst>)> =
        body.blocks().filter_map(|block| Some((block, returned_phi(body, block)?))).collect();
    let mut returns_nothing = SideTable::<Block, bool>::default();
    for (block, phi) in returns {
        let Some(phi) = phi else {
            returns_nothing[block] = true;
            continue;
        };
        for (value, from) in body.incoming(phi).collect::<Vec<_>>() {
            if let Some((_, jump)) = tail_call(context, body, from).filter(|&(call, _)| value == call.into()) {
                make_return(body, jump, &[value]);
            }
        }
    }
    if !returns_nothing.is_empty() {
        for block in body.blocks().collect::<Vec<_>>() {
            if let Some((_, jump)) = tail_call(context, body, block)
                && body.successors(block).all(|next| returns_nothing[next])
            {
                make_return(body, jump, &[]);
            }
        }
    }
}

/// For a block that only returns nothing or its one phi, that phi.
fn returned_phi(body: &Body, block: Block) -> Option<Option<Inst>> {
    let (first, last) = (body.first_inst(block)?, body.last_inst(block)?);
    match (body.op(last), body.operands(last)) {
        (Op::Ret, []) if first == last => Some(None),
        (Op::Ret, &[value])
            if value == first.into() && body.op(first) == Op::Phi && body.next_inst(first) == Some(last) =>
        {
            Some(Some(first))
        }
        _ => None,
    }
}

/// The `tail` call and the jump that a block ends with.
fn tail_call(context: &Context, body: &Body, block: Block) -> Option<(Inst, Inst)> {
    let jump = body.terminator(block).filter(|&jump| body.op(jump) == Op::Br)?;
    let call = body.previous_inst(jump)?;
    (matches!(body.op(call), Op::Call(_, TailKind::Tail)) && body.intrinsic(context, call).is_none())
        .then_some((call, jump))
}

fn make_return(body: &mut Body, jump: Inst, operands: &[Value]) {
    body[jump].op = Op::Ret;
    body.set_operands(jump, operands);
}
