//! `tailcallelim`: marks calls in tail position as `tail`, and turns tail recursion into a loop.
//!
//! A recursive call whose result only goes through an associative and commutative operation counts too. The loop gathers
//! the other operands in an *accumulator*, and each return combines its value with that.
//!
//! Needs no analysis. Preserves the control-flow graph unless it makes a loop.

use bezoar_ir::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::analysis::{Cfg, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::{aliasing, edges, merge};

/// A returned phi with more edges is not looked into.
const MAX_EDGES: usize = 256;
/// How many instructions may follow a recursive call.
const MAX_FOLLOWERS: usize = 8;

/// A recursive call after which the function only accumulates its result, and returns.
struct Recursion {
    call: Inst,
    /// The operations that the result goes through, each with its other operand.
    chain: SmallVec<[(Inst, Value); 2]>,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    if !allows_tail_calls(pass) {
        return PreservedAnalyses::all();
    }
    let (context, body) = (pass.context, &mut *pass.body);
    let recursions = recursions(context, body, pass.global, pass.properties.convention);
    let has_loop = !recursions.is_empty();
    if has_loop {
        make_loop(context, body, &recursions);
    }
    let has_marks = pass.options.flag("mark-calls") != Some(false) && mark_calls(context, body);
    if !has_loop {
        return PreservedAnalyses::only::<Cfg>().if_changed(has_marks);
    }
    // `noalias` held for one call at a time, and so may an alias scope or a tag.
    for inst in body.all_insts().collect::<Vec<_>>() {
        aliasing::forget_scopes(body, inst);
        aliasing::weaken_tag_beyond_call(context, body, inst);
    }
    let list = context.attribute_list_data(pass.properties.attributes);
    let weakened = list.parameters.iter().map(|&set| {
        let mut attributes = context.attributes(set).clone();
        [AttributeKind::NoAlias, AttributeKind::ReadOnly, AttributeKind::ReadNone, AttributeKind::WriteOnly]
            .into_iter()
            .for_each(|kind| attributes.remove(kind));
        context.attribute_set(&attributes)
    });
    pass.properties.attributes = context.attribute_list(list.function, list.result, &weakened.collect::<Vec<_>>());
    pass.counters.add("recursive calls removed", recursions.len());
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

/// Says whether it marked any.
fn mark_calls(context: &Context, body: &mut Body) -> bool {
    let last_call = |block| {
        let call = body.previous_inst(edges::terminator(body, block))?;
        let Op::Call(site, TailKind::None) = body.op(call) else { return None };
        (is_plain_call(context, body, call) && returns(body, block, call)).then_some((call, site))
    };
    let calls: Vec<_> = body.blocks().filter_map(last_call).collect();
    calls.iter().for_each(|&(call, site)| body[call].op = Op::Call(site, TailKind::Tail));
    !calls.is_empty()
}

fn is_plain_call(context: &Context, body: &Body, inst: Inst) -> bool {
    let is_plain = |call: Call<'_>| call.site.bundles.is_empty() && call.intrinsic(context).is_none();
    matches!(body.op(inst), Op::Call(_, TailKind::None | TailKind::Tail))
        && body.as_call(context, inst).is_some_and(is_plain)
}

/// The `ret` that a block ends in, or that it jumps straight to.
fn following_return(body: &Body, block: Block) -> Option<Inst> {
    let last = edges::terminator(body, block);
    let ret = if body.op(last) == Op::Br { body.first_non_phi(body.successors(block).next()?)? } else { last };
    (body.op(ret) == Op::Ret).then_some(ret)
}

/// Whether a block goes on to return `result` or nothing, with nothing done in between.
fn returns(body: &Body, block: Block, result: Inst) -> bool {
    let Some(ret) = following_return(body, block) else { return false };
    let Some(&returned) = body.operands(ret).first() else { return true };
    let is_joined = |&phi: &Inst| {
        body.block_of(ret) != block && body.parent(phi) == body.parent(ret) && body.operands(phi).len() <= 2 * MAX_EDGES
    };
    returned.as_inst().filter(is_joined).map_or(returned, |phi| edges::incoming_value(body, phi, block))
        == result.into()
}

/// The recursive calls that can become jumps. Those that accumulate all do so by one operation.
fn recursions(context: &Context, body: &Body, function: Global, convention: Convention) -> Vec<Recursion> {
    let is_own = |&inst: &Inst| {
        let is_alike =
            |call: Call<'_>| (call.site.ty, call.site.convention) == (context.globals[function].ty, convention);
        body.operands(inst).first() == Some(&function.into())
            && is_plain_call(context, body, inst)
            && body.as_call(context, inst).is_some_and(is_alike)
    };
    let returning = || body.blocks().filter(|&block| following_return(body, block).is_some());
    let calls = returning().filter_map(|block| body.insts_backwards(block).take(MAX_FOLLOWERS + 2).find(is_own));
    let mut found: Vec<Recursion> = calls.filter_map(|call| follow(context, body, call)).collect();
    if let Some(op) = accumulation(body, &found) {
        let may_accumulate = returning().all(|block| !ends_in_required_call(context, body, block));
        found.retain(|it| it.chain.iter().all(|&(inst, _)| may_accumulate && body.op(inst) == Op::Binary(op)));
    }
    found
}

/// Whether a block's `ret` has to follow a call at once.
fn ends_in_required_call(context: &Context, body: &Body, block: Block) -> bool {
    let Some(call) = body.previous_inst(edges::terminator(body, block)) else { return false };
    match body.op(call) {
        Op::Call(_, TailKind::MustTail) => true,
        Op::Call(site, TailKind::Tail) if context.call_site_data(site).convention.guarantees_tail_calls() => true,
        _ => body.intrinsic(context, call) == Some(Intrinsic::ExperimentalDeoptimize),
    }
}

/// Follows a call's result to the return. What else comes after the call has to be able to run before it.
fn follow(context: &Context, body: &Body, call: Inst) -> Option<Recursion> {
    use BinaryOp::*;
    let (mut results, mut chain) = (SmallVec::<[Value; 4]>::from_slice(&[call.into()]), SmallVec::new());
    let (block, mut latest) = (body.block_of(call), call);
    for inst in followers(body, call) {
        let is_independent = |operand: &Value| !results.contains(operand);
        match (body.op(inst), body.operands(inst)) {
            (_, operands) if operands.iter().all(is_independent) && effects::is_speculatable(context, body, inst) => {}
            (Op::Binary(Add | Mul | And | Or | Xor), &[own, other] | &[other, own])
                if own == latest.into() && is_independent(&other) && body[inst].ty.is_int() =>
            {
                chain.push((inst, other));
                results.push(inst.into());
                latest = inst;
            }
            _ => return None,
        }
    }
    returns(body, block, latest).then_some(Recursion { call, chain })
}

fn followers(body: &Body, call: Inst) -> impl Iterator<Item = Inst> {
    let rest = std::iter::successors(body.next_inst(call), |&inst| body.next_inst(inst));
    rest.take_while(|&inst| !body.op(inst).is_terminator())
}

fn accumulation(body: &Body, recursions: &[Recursion]) -> Option<BinaryOp> {
    let &(first, _) = recursions.iter().find_map(|recursion| recursion.chain.first())?;
    if let Op::Binary(op) = body.op(first) { Some(op) } else { None }
}

fn make_loop(context: &Context, body: &mut Body, recursions: &[Recursion]) {
    let (header, entry) = (body.entry(), body.new_block());
    body.insert_block(entry, None);
    Builder::at_end(context, body, entry).br(header);
    let first = body.first_inst(header).expect("a block has a terminator");
    let new_phi = |body: &mut Body, ty| Builder::before(context, body, first).inst(Op::Phi, ty, &[]);
    let phis: Vec<Inst> = body.parameters.clone().into_iter().map(|ty| new_phi(body, ty)).collect();
    let accumulator = accumulation(body, recursions).map(|op| (op, new_phi(body, body[recursions[0].call].ty)));
    if let Some((op, phi)) = accumulator {
        accumulate(context, body, recursions, (op, phi), entry);
    }
    body.map_operands(|value| value.as_parameter().map_or(value, |index| phis[index as usize].into()));
    (0..).zip(&phis).for_each(|(index, &phi)| body.push_operands(phi, &[Value::parameter(index), entry.into()]));
    let mut replacements = Replacements::default();
    for &Recursion { call, ref chain } in recursions {
        let block = body.block_of(call);
        // They now run even if the call would not have returned.
        for inst in followers(body, call).collect::<Vec<_>>() {
            merge::prepare_to_speculate(context, body, inst);
        }
        for (index, &phi) in phis.iter().enumerate() {
            body.push_operands(phi, &[body.operands(call)[1 + index], block.into()]);
        }
        edges::detach_successors(body, block, None);
        edges::set_terminator(body, edges::terminator(body, block), Op::Br, &[header.into()]);
        for inst in chain.iter().map(|&(inst, _)| inst).chain([call]) {
            body.remove_inst(inst);
            if body[inst].ty != Type::VOID {
                replacements.insert(inst, context.poison(body[inst].ty).into());
            }
        }
    }
    replacements.apply(body);
    edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
}

/// Gives the accumulator its values, and combines it with each returned value.
fn accumulate(context: &Context, body: &mut Body, recursions: &[Recursion], (op, phi): (BinaryOp, Inst), entry: Block) {
    let identity = match op {
        BinaryOp::Mul => 1,
        BinaryOp::And => -1,
        _ => 0,
    };
    body.push_operands(phi, &[context.int(body[phi].ty, identity).into(), entry.into()]);
    for recursion in recursions {
        let mut sum = phi.into();
        for &(inst, other) in &recursion.chain {
            sum = Builder::before(context, body, inst).binary(op, sum, other);
        }
        body.push_operands(phi, &[sum, body.block_of(recursion.call).into()]);
    }
    let jumping: FxHashSet<Block> = recursions.iter().map(|recursion| body.block_of(recursion.call)).collect();
    let last: Vec<Inst> =
        body.blocks().filter(|block| !jumping.contains(block)).map(|block| edges::terminator(body, block)).collect();
    for ret in last {
        if let (Op::Ret, &[value]) = (body.op(ret), body.operands(ret)) {
            body.operands_mut(ret)[0] = Builder::before(context, body, ret).binary(op, phi.into(), value);
        }
    }
}
