//! Constant hoisting: materialises a costly constant once for several nearby uses. Selection would do so for each.

use bezoar_ir::analysis::{Dominators, Flow};
use bezoar_ir::{Body, Builder, Constant, Context, Inst, Op};
use rustc_hash::FxHashMap;

use crate::Offset;
use crate::inline_asm::assembly;

/// A constant is not kept for longer than this many instructions, as it takes a register from other values.
const MAX_DISTANCE: u32 = 64;
/// What a call counts as, across which a value needs one of the few registers that are preserved.
const CALL_DISTANCE: u32 = 24;

/// Uses of one constant, of which the first dominates the rest: each an instruction, an operand and an offset.
struct Group {
    constant: Constant,
    uses: Vec<(Inst, usize, i64)>,
    latest: u32,
}

/// `is_costly` is asked about integers and globals.
pub fn share_constants(context: &Context, body: &mut Body, is_costly: &dyn Fn(Constant) -> bool) {
    for Group { constant, uses, .. } in
        groups(context, body, is_costly).into_iter().filter(|group| group.uses.len() > 1)
    {
        let shared = Builder::before(context, body, uses[0].0).freeze(constant.into());
        for (inst, index, bytes) in uses {
            let value = if bytes == 0 { shared } else { Builder::before(context, body, inst).offset(shared, bytes) };
            body.operands_mut(inst)[index] = value;
        }
    }
}

fn groups(context: &Context, body: &Body, is_costly: &dyn Fn(Constant) -> bool) -> Vec<Group> {
    let flow = Flow::new(body);
    let dominators = Dominators::new(&flow);
    let mut groups = Vec::<Group>::new();
    // The latest group of each constant.
    let mut open = FxHashMap::<Constant, usize>::default();
    let mut now = 0;
    for inst in flow.reverse_postorder().iter().flat_map(|&block| body.insts(block)) {
        for index in ordinary_operands(context, body, inst) {
            let Some(Offset { base, bytes }) =
                body.operands(inst)[index].as_constant().map(|it| Offset::of(context, it))
            else {
                continue;
            };
            let is_address =
                matches!((body.op(inst), index), (Op::Load(_) | Op::AtomicRmw { .. }, 0) | (Op::Store(_), 1));
            if !is_costly(base) || (bytes != 0 && !is_address) {
                continue;
            }
            let is_near = |group: &Group| {
                now - group.latest <= MAX_DISTANCE
                    && dominators.dominates(body.block_of(group.uses[0].0), body.block_of(inst))
            };
            let number = open.get(&base).copied().filter(|&number| is_near(&groups[number])).unwrap_or(groups.len());
            if number == groups.len() {
                groups.push(Group { constant: base, uses: Vec::new(), latest: now });
            }
            groups[number].uses.push((inst, index, bytes));
            groups[number].latest = now;
            open.insert(base, number);
        }
        let is_call = body.op(inst).call_site().is_some() && body.intrinsic(context, inst).is_none();
        now += if is_call { CALL_DISTANCE } else { 1 };
    }
    groups
}

/// The operands that need not be constants, and that no target treats specially if they are.
fn ordinary_operands(context: &Context, body: &Body, inst: Inst) -> std::ops::Range<usize> {
    match body.op(inst) {
        Op::Binary(_) | Op::ICmp(_) | Op::Select | Op::Load(_) | Op::Store(_) | Op::AtomicRmw { .. } => {
            0..body.operands(inst).len()
        }
        Op::GetElementPtr { .. } | Op::Cast(_) => 0..1,
        Op::Call(..) | Op::Invoke(_) => match body.as_call(context, inst) {
            Some(call) if call.intrinsic(context).is_none() && assembly(context, call.callee).is_none() => {
                1..1 + call.arguments.len()
            }
            _ => 0..0,
        },
        _ => 0..0,
    }
}
