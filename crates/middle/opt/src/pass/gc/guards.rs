//! `lower-guard-intrinsic`: turns each `llvm.experimental.guard` into a branch to a call of
//! `llvm.experimental.deoptimize`.

use bezoar_ir::*;

use crate::context::ModulePassContext;
use crate::utility::weights;

const PASSED_TO_FAILED: [u64; 2] = [1 << 20, 1];

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let Module { context, bodies } = &mut *pass.module;
    let mut count = 0;
    for function in context.globals.in_order() {
        let Some(body) = &mut bodies[function] else { continue };
        let is_guard = |&inst: &Inst| body.intrinsic(context, inst) == Some(Intrinsic::ExperimentalGuard);
        let guards: Vec<Inst> = body.all_insts().filter(is_guard).collect();
        let Some(&first) = guards.first() else { continue };
        let result = context.signature(context.globals[function].ty).result;
        match declare_exit(context, result, body.operands(first)[0]) {
            // From the last to the first, so that splitting moves no instruction twice.
            Some(exit) => guards.iter().rev().for_each(|&guard| lower(context, body, guard, exit)),
            None => pass.errors.push(
                Error::unsupported("a function with a guard cannot return a struct type that has only a number")
                    .or_at(body[first].position),
            ),
        }
        count += guards.len();
    }
    pass.counters.add("guards lowered", count);
    count > 0
}

/// The `llvm.experimental.deoptimize` that gives `result`. It takes the calling convention of `guard`.
fn declare_exit(context: &mut Context, result: Type, guard: Value) -> Option<Global> {
    let ty = context.function_type(result, &[], true);
    Intrinsic::ExperimentalDeoptimize.mangled_name(context, ty)?;
    let exit = context.declare_intrinsic(Intrinsic::ExperimentalDeoptimize, ty);
    let convention = context.function(guard.as_global()?).convention;
    context.globals[exit].as_function_mut()?.convention = convention;
    Some(exit)
}

fn lower(context: &Context, body: &mut Body, guard: Inst, exit: Global) {
    let (head, ty) = (body.block_of(guard), context.globals[exit].ty);
    let guarded = body.split_block(body.next_inst(guard).expect("a call is no terminator"));
    let failed = body.new_block_after(head);
    body.set_name(guarded, b"guarded");
    body.set_name(failed, b"deopt");

    let site = body.as_call(context, guard).expect("a guard is a call").site;
    let site = context.call_site(CallSiteData { ty, attributes: AttributeList::EMPTY, ..site.clone() });
    let condition = body.operands(guard)[1];
    let operands = [&[exit.into()], &body.operands(guard)[2..]].concat();
    let attachments = body.attachments(guard).to_vec();
    let mut builder = Builder::before(context, body, guard);
    let branch = builder.cond_br(condition, guarded, failed);
    builder.cursor = Cursor::End(failed);
    let result = context.signature(ty).result;
    let call = builder.value(Op::Call(site, TailKind::None), result, &operands);
    builder.ret((result != Type::VOID).then_some(call));

    body.move_records(guard, branch);
    body.remove_inst(guard);
    body.set_attachments(branch, &attachments);
    body.retain_attachments(branch, |it| it.kind == AttachmentKind::MAKE_IMPLICIT);
    weights::set(context, body, branch, Some(PASSED_TO_FAILED));
}
