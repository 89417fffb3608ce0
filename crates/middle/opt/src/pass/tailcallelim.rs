//! Marks the calls that need nothing of their caller's frame, and turns tail recursion into a loop.

use bezoar_ir::*;

use crate::utility::{edges, effects};
use crate::{Changed, Subject};

/// A returned phi with more edges is not looked into.
const MAX_EDGES: usize = 256;

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let (context, body) = (subject.context, &mut *subject.body);
    let owns_memory = |index| {
        context.parameter_attributes(subject.function.attributes, index).iter().any(|(kind, _)| {
            (kind.takes_type() && kind != AttributeKind::StructRet) || kind == AttributeKind::SwiftError
        })
    };
    let needs_frame = |inst| matches!(body.op(inst), Op::Alloca { .. });
    let is_barred =
        context.function_attributes(subject.function.attributes).string("disable-tail-calls") == Some(b"true");
    let ty = context.globals[subject.global].ty;
    if is_barred
        || context.signature(ty).variadic
        || (0..body.parameters.len()).any(owns_memory)
        || body.all_insts().any(needs_frame)
        || effects::calls_setjmp(context, body)
    {
        return Changed::Nothing;
    }
    let calls: Vec<Inst> = body.blocks().filter_map(|block| last_call(context, body, block)).collect();
    let is_own = |&call: &Inst| {
        body.as_call(context, call).is_some_and(|call| {
            call.callee == subject.global.into()
                && (call.site.ty, call.site.convention) == (ty, subject.function.convention)
        })
    };
    let (own, others): (Vec<Inst>, Vec<Inst>) = calls.into_iter().partition(is_own);
    let mut changed = Changed::Nothing;
    for call in others {
        if let Op::Call(site, TailKind::None) = body.op(call) {
            (body[call].op, changed) = (Op::Call(site, TailKind::Tail), Changed::Instructions);
        }
    }
    if own.is_empty() {
        return changed;
    }
    make_loop(context, body, &own);
    // `noalias` held for one call at a time.
    let list = context.attribute_list_data(subject.function.attributes);
    let weakened = list.parameters.iter().map(|&set| {
        let mut attributes = context.attributes(set).clone();
        [AttributeKind::NoAlias, AttributeKind::ReadOnly, AttributeKind::ReadNone, AttributeKind::WriteOnly]
            .into_iter()
            .for_each(|kind| attributes.remove(kind));
        context.attribute_set(&attributes)
    });
    subject.function.attributes = context.attribute_list(list.function, list.result, &weakened.collect::<Vec<_>>());
    subject.counters.add("recursive calls removed", own.len());
    Changed::ControlFlow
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
    edges::remove_unreachable_blocks(context, body, &analysis::Flow::new(body));
}
