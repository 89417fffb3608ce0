//! Removes what expansions have added in vain. The selector would skip it, but would also take it for a second use of
//! its operands, and so not fold those.

use bezoar_ir::{Body, Id, Inst, Op, SideTable};

/// Looks at the instructions from the id `first` on. Each comes after its operands, so one pass backwards is enough.
pub(crate) fn remove_unused(body: &mut Body, first: usize) {
    let mut uses = SideTable::<Inst, u32>::default();
    for operand in body.all_insts().flat_map(|inst| body.operands(inst)).filter_map(|operand| operand.as_inst()) {
        uses[operand] += 1;
    }
    for inst in (first..body.inst_id_count()).rev().map(Inst::new) {
        if uses[inst] == 0 && body.parent(inst).is_some() && is_pure(body.op(inst)) {
            body.operands(inst).iter().filter_map(|operand| operand.as_inst()).for_each(|operand| uses[operand] -= 1);
            body.remove_inst(inst);
        }
    }
}

fn is_pure(op: Op) -> bool {
    use Op::*;
    matches!(op, ShuffleVector | InsertElement | ExtractElement | Cast(_) | ICmp(_) | FCmp(_) | Binary(_) | Select)
}
