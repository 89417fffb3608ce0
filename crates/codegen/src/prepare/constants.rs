//! Makes a costly constant once for several uses. The selector would make it afresh for each.

use bezoar_ir::analysis::{Dominators, Flow};
use bezoar_ir::{Block, Body, Builder, Constant, Context, Inst, Op, Value};
use rustc_hash::FxHashMap;

use crate::Offset;

/// A constant is not kept for longer than this many instructions, as it takes a register from other values.
const MAX_DISTANCE: u32 = 64;
/// What a call counts as, across which a value needs one of the few registers that are preserved.
const CALL_DISTANCE: u32 = 24;

struct Made {
    value: Value,
    block: Block,
    last_use: u32,
}

/// `is_costly` is asked about integers and globals.
pub fn share_constants(context: &Context, body: &mut Body, is_costly: &dyn Fn(Constant) -> bool) {
    let flow = Flow::new(body);
    let dominators = Dominators::new(&flow);
    let (mut made, mut now) = (FxHashMap::<Constant, Made>::default(), 0);
    for &block in flow.reverse_postorder() {
        for inst in body.insts(block).collect::<Vec<_>>() {
            for index in ordinary_operands(context, body, inst) {
                let Some(constant) = body.operands(inst)[index].as_constant() else { continue };
                let Offset { base, bytes } = Offset::of(context, constant);
                let is_address = matches!((body.op(inst), index), (Op::Load(_), 0) | (Op::Store(_), 1));
                if !is_costly(base) || (bytes != 0 && !is_address) {
                    continue;
                }
                let mut builder = Builder::before(context, body, inst);
                let earlier = made
                    .get(&base)
                    .filter(|it| now - it.last_use <= MAX_DISTANCE && dominators.dominates(it.block, block));
                let (value, home) =
                    earlier.map_or_else(|| (builder.freeze(base.into()), block), |it| (it.value, it.block));
                made.insert(base, Made { value, block: home, last_use: now });
                let value = if bytes == 0 { value } else { builder.offset(value, bytes) };
                body.operands_mut(inst)[index] = value;
            }
            let is_call = body.op(inst).call_site().is_some() && body.intrinsic(context, inst).is_none();
            now += if is_call { CALL_DISTANCE } else { 1 };
        }
    }
}

/// The operands that need not be constants, and that no target treats specially if they are.
fn ordinary_operands(context: &Context, body: &Body, inst: Inst) -> std::ops::Range<usize> {
    match body.op(inst) {
        Op::Binary(_) | Op::ICmp(_) | Op::Select | Op::Load(_) | Op::Store(_) | Op::AtomicRmw { .. } => {
            0..body.operands(inst).len()
        }
        Op::GetElementPtr { .. } | Op::Cast(_) => 0..1,
        Op::Call(..) | Op::Invoke(_) => {
            let call = body.as_call(context, inst).filter(|call| call.intrinsic(context).is_none());
            1..1 + call
                .filter(|call| crate::inline_asm::assembly(context, call.callee).is_none())
                .map_or(0, |call| call.arguments.len())
        }
        _ => 0..0,
    }
}
