//! Removes what expansions have added in vain, and the vectors that an idiom has made needless. The selector would skip
//! them, but would also take them for a second use of their operands, and so not fold those.

use bezoar_ir::{AttributeKind, Body, Context, Id, Inst, MemoryEffects, Op, SideTable};

/// The instructions from the id `first_new` on are the new ones.
pub(crate) fn remove_unused(context: &Context, body: &mut Body, first_new: usize) {
    let mut uses = count_uses(body);
    let mut unused: Vec<Inst> = body.all_insts().filter(|&inst| uses[inst] == 0).collect();
    while let Some(inst) = unused.pop() {
        let is_candidate = inst.index() >= first_new || context.as_vector(body[inst].ty).is_some();
        if !is_candidate || body.parent(inst).is_none() || !is_pure(context, body, inst) {
            continue;
        }
        for operand in body.operands(inst).iter().filter_map(|operand| operand.as_inst()) {
            uses[operand] -= 1;
            if uses[operand] == 0 {
                unused.push(operand);
            }
        }
        body.remove_inst(inst);
    }
}

pub(crate) fn count_uses(body: &Body) -> SideTable<Inst, u32> {
    let mut uses = SideTable::default();
    for operand in body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.as_inst()) {
        uses[operand] += 1;
    }
    uses
}

/// Whether `inst` only gives a value.
pub(crate) fn is_pure(context: &Context, body: &Body, inst: Inst) -> bool {
    use Op::*;
    let only_computes = |list| {
        let attributes = context.function_attributes(list);
        attributes.has(AttributeKind::WillReturn) && attributes.memory() == MemoryEffects::NONE
    };
    match body.op(inst) {
        ShuffleVector | InsertElement | ExtractElement | Cast(_) | ICmp(_) | FCmp(_) | Binary(_) | Select => true,
        GetElementPtr { .. } => true,
        Load(access) => access.is_plain(),
        Call(..) if context.as_vector(body[inst].ty).is_some() => body.as_call(context, inst).is_some_and(|call| {
            call.intrinsic(context).is_some()
                && (only_computes(call.site.attributes) || only_computes(call.callee_attributes(context)))
        }),
        _ => false,
    }
}
