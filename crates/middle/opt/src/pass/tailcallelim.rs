//! `tailcallelim`: marks calls in tail position as `tail`, and turns tail recursion into a loop.
//!
//! Needs no analysis. Preserves the control-flow graph unless it makes a loop.

use bezoar_ir::*;

use crate::analysis::{Cfg, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::edges;

/// A returned phi with more edges is not looked into.
const MAX_EDGES: usize = 256;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    if !allows_tail_calls(pass) {
        return PreservedAnalyses::all();
    }
    let (context, body) = (pass.context, &mut *pass.body);
    let ty = context.globals[pass.global].ty;
    let calls: Vec<Inst> = body.blocks().filter_map(|block| last_call(context, body, block)).collect();
    let is_own = |&call: &Inst| {
        body.as_call(context, call).is_some_and(|call| {
            call.callee == pass.global.into()
                && (call.site.ty, call.site.convention) == (ty, pass.properties.convention)
        })
    };
    let (own, others): (Vec<Inst>, Vec<Inst>) = calls.into_iter().partition(is_own);
    let mut changed = false;
    let marks_calls = pass.options.flag("mark-calls") != Some(false);
    for call in others {
        if marks_calls && let Op::Call(site, TailKind::None) = body.op(call) {
            body[call].op = Op::Call(site, TailKind::Tail);
            changed = true;
        }
    }
    if own.is_empty() {
        return PreservedAnalyses::only::<Cfg>().if_changed(changed);
    }
    make_loop(context, body, &own);
    // `noalias` held for one call at a time.
    let list = context.attribute_list_data(pass.properties.attributes);
    let weakened = list.parameters.iter().map(|&set| {
        let mut attributes = context.attributes(set).clone();
        [AttributeKind::NoAlias, AttributeKind::ReadOnly, AttributeKind::ReadNone, AttributeKind::WriteOnly]
            .into_iter()
            .for_each(|kind| attributes.remove(kind));
        context.attribute_set(&attributes)
    });
    pass.properties.attributes = context.attribute_list(list.function, list.result, &weakened.collect::<Vec<_>>());
    pass.counters.add("recursive calls removed", own.len());
    PreservedAnalyses::none()
}

/// Whether no callee can need the function's frame.
fn allows_tail_calls(pass: &PassContext<'_>) -> bool {
    let (context, body) = (pass.context, &*pass.body);
    let attributes = pass.properties.attributes;
    if context.function_attributes(attributes).string("disable-tail-calls") == Some(b"true") {
        return false;
    }
    if pass.has_attribute(AttributeKind::PresplitCoroutine) {
        return false; // each call of a coroutine makes a frame of its own
    }
    let owns_memory = |index| {
        context.parameter_attributes(attributes, index).iter().any(|(kind, _)| {
            (kind.takes_type() && kind != AttributeKind::StructRet) || kind == AttributeKind::SwiftError
        })
    };
    if context.signature(context.globals[pass.global].ty).variadic || (0..body.parameters.len()).any(owns_memory) {
        return false; // a callee may have a pointer to the arguments
    }
    if body.all_insts().any(|inst| matches!(body.op(inst), Op::Alloca { .. })) {
        return false; // a callee may have a pointer to a stack slot
    }
    !effects::calls_setjmp(context, body)
}

/// The call whose result a block goes on to return, with nothing done in between.
fn last_call(context: &Context, body: &Body, block: Block) -> Option<Inst> {
    let last = edges::terminator(body, block);
    let call = body
        .previous_inst(last)
        .filter(|&call| matches!(body.op(call), Op::Call(_, TailKind::None | TailKind::Tail)))?;
    let ret = if body.op(last) == Op::Br { body.first_non_phi(body.successors(block).next()?)? } else { last };
    let returned = body.operands(ret).first().map(|&value| match value.as_inst() {
        Some(phi)
            if ret != last && body.parent(phi) == body.parent(ret) && body.operands(phi).len() <= 2 * MAX_EDGES =>
        {
            edges::incoming_value(body, phi, block)
        }
        _ => value,
    });
    let is_plain = body
        .as_call(context, call)
        .is_some_and(|call| call.site.bundles.is_empty() && call.intrinsic(context).is_none());
    (body.op(ret) == Op::Ret && is_plain && returned.is_none_or(|value| value == call.into())).then_some(call)
}

fn make_loop(context: &Context, body: &mut Body, calls: &[Inst]) {
    let (header, entry) = (body.entry(), body.new_block());
    body.insert_block(entry, None);
    Builder::at_end(context, body, entry).br(header);
    let first = body.first_inst(header).expect("a block has a terminator");
    let phis: Vec<Inst> = body
        .parameters
        .clone()
        .into_iter()
        .map(|ty| Builder::before(context, body, first).inst(Op::Phi, ty, &[]))
        .collect();
    body.map_operands(|value| value.as_parameter().map_or(value, |index| phis[index as usize].into()));
    (0..).zip(&phis).for_each(|(index, &phi)| body.push_operands(phi, &[Value::parameter(index), entry.into()]));
    for &call in calls {
        let block = body.block_of(call);
        phis.iter()
            .enumerate()
            .for_each(|(index, &phi)| body.push_operands(phi, &[body.operands(call)[1 + index], block.into()]));
        edges::detach_successors(body, block, None);
        edges::set_terminator(body, edges::terminator(body, block), Op::Br, &[header.into()]);
        body.remove_inst(call);
    }
    let mut replacements = Replacements::default();
    calls
        .iter()
        .filter(|&&call| body[call].ty != Type::VOID)
        .for_each(|&call| replacements.insert(call, context.poison(body[call].ty).into()));
    replacements.apply(body);
    edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
}
