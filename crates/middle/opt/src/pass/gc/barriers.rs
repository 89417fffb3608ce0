//! `gc-lowering`: turns `llvm.gcread` into a load and `llvm.gcwrite` into a store. No strategy has barriers of its own.
//!
//! Needs no analysis. Preserves the control-flow graph.

use bezoar_ir::{Access, Intrinsic, Op, Type};

use crate::analysis::{Cfg, PreservedAnalyses};
use crate::context::PassContext;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let (context, body) = (pass.context, &mut *pass.body);
    let access = Access::plain(context.abi_align(Type::PTR));
    let mut count = 0;
    for inst in body.all_insts().collect::<Vec<_>>() {
        let (op, operands) = match (body.intrinsic(context, inst), body.operands(inst)) {
            (Some(Intrinsic::Gcread), &[_, _, field, ..]) => (Op::Load(access), vec![field]),
            (Some(Intrinsic::Gcwrite), &[_, value, _, field, ..]) => (Op::Store(access), vec![value, field]),
            _ => continue,
        };
        body[inst].op = op;
        body.set_operands(inst, &operands);
        body.set_attachments(inst, &[]);
        count += 1;
    }
    pass.counters.add("barriers lowered", count);
    PreservedAnalyses::only::<Cfg>().if_changed(count > 0)
}
