//! `coro-elide` and `coro-annotation-elide`: work on the coroutines whose ramps a function has inlined.
//!
//! Resuming such a coroutine becomes a direct call. If the coroutine is sure to be destroyed before the function
//! returns or starts it again, its frame becomes a stack slot. A search along all paths proves that, or else the front
//! end has promised it with `coro_elide_safe`.
//!
//! Needs the def-use chains and the dominators. Preserves nothing.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::abi::{self, Part};
use super::calls;
use super::worklist::Worklist;
use crate::analysis::alias::is_provenance_uncaptured;
use crate::analysis::{Dominators, FunctionRef, PreservedAnalyses, Uses, effects};
use crate::context::PassContext;
use crate::utility::edges;

/// How many instructions the search for one coroutine may look at.
const MAX_STEPS: usize = 4096;
/// A larger frame is not worth the stack that it would take.
const MAX_FRAME_BYTES: u64 = 1 << 16;

/// A coroutine that the function starts.
struct Instance {
    id: Inst,
    begin: Inst,
    parts: [Global; 3],
    /// The calls of `llvm.coro.alloc`, and of `llvm.coro.free`.
    allocs: Vec<Inst>,
    frees: Vec<Inst>,
    /// The calls of `llvm.coro.subfn.addr` that ask for the parts that resume it, and that destroy it.
    resumers: Vec<Inst>,
    destroyers: Vec<Inst>,
    /// The calls of what the `destroyers` give.
    destructions: Vec<Inst>,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let instances = find_instances(pass);
    let mut direct = Vec::new();
    for instance in &instances {
        let [resume, destroy, _] = instance.parts;
        direct.extend(instance.resumers.iter().map(|&request| (request, resume.into())));
        // Which part destroys any other frame is open for as long as a caller may yet elide it.
        if instance.allocs.is_empty() {
            direct.extend(instance.destroyers.iter().map(|&request| (request, destroy.into())));
        }
    }
    let has_devirtualised = !direct.is_empty();
    calls::replace(pass.body, direct);
    let has_elided = elide_where(pass, instances, is_bounded);
    PreservedAnalyses::none().if_changed(has_devirtualised || has_elided)
}

/// The inliner has passed the attribute on from the call of the ramp to its `llvm.coro.id`.
pub fn run_annotated(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    if !pass.has_attribute(AttributeKind::PresplitCoroutine) {
        return PreservedAnalyses::all(); // the promise is about the life of a coroutine, not about one of its parts
    }
    let is_promised = |pass: &PassContext<'_>, instance: &Instance| {
        pass.function().call(instance.id).is_some_and(|call| call.has(pass.context, AttributeKind::CoroElideSafe))
    };
    let instances = find_instances(pass);
    PreservedAnalyses::none().if_changed(elide_where(pass, instances, is_promised))
}

fn find_instances(pass: &PassContext<'_>) -> Vec<Instance> {
    let (context, body) = (pass.context, &*pass.body);
    let instance = |id: Inst| {
        let parts = abi::parts_in(context, body.operands(id)[4].as_global()?)?;
        let uses = pass.analysis::<Uses>();
        let users = |value: Inst, intrinsic| -> Vec<Inst> {
            uses.users(value).filter(|&user| body.intrinsic(context, user) == Some(intrinsic)).collect()
        };
        let [begin] = users(id, Intrinsic::CoroBegin)[..] else { return None };
        let requests = |part| {
            let mut requests = users(begin, Intrinsic::CoroSubfnAddr);
            requests.retain(|&request| Part::requested_by(context, body, request) == Some(part));
            requests
        };
        let (resumers, destroyers) = (requests(Part::Resume), requests(Part::Destroy));
        let sites = destroyers.iter().flat_map(|&request| uses.of(request)).filter(|site| site.index == 0);
        let is_destruction =
            |&call: &Inst| body.as_call(context, call).is_some_and(|call| call.arguments == [begin.into()]);
        let destructions = sites.map(|site| site.user).filter(is_destruction).collect();
        let (allocs, frees) = (users(id, Intrinsic::CoroAlloc), users(id, Intrinsic::CoroFree));
        Some(Instance { id, begin, parts, allocs, frees, resumers, destroyers, destructions })
    };
    calls::of(context, body, Intrinsic::CoroId).into_iter().filter_map(instance).collect()
}

/// Says whether any frame was elided.
fn elide_where(
    pass: &mut PassContext<'_>,
    mut instances: Vec<Instance>,
    is_safe: impl Fn(&PassContext<'_>, &Instance) -> bool,
) -> bool {
    if instances.is_empty() {
        return false;
    }
    let context = pass.context;
    // A coroutine's stack slots can only outlast a suspend point once it has a frame to keep them in.
    let own_begin = calls::own(context, pass.body, Intrinsic::CoroBegin).pop();
    instances.retain(|instance| {
        let has_room = own_begin.is_none_or(|own| comes_first(pass, own, instance.begin));
        has_room && !instance.allocs.is_empty() && frame_of(context, instance).is_some() && is_safe(pass, instance)
    });
    if instances.is_empty() {
        return false;
    }
    unmark_tail_calls(pass.body, &instances);
    let values: Vec<_> = instances.iter().flat_map(|instance| elide(context, pass.body, instance)).collect();
    calls::replace(pass.body, values);
    pass.counters.add("frames elided", instances.len());
    true
}

fn comes_first(pass: &PassContext<'_>, first: Inst, second: Inst) -> bool {
    let body = &*pass.body;
    let [above, below] = [first, second].map(|inst| body.block_of(inst));
    if above == below {
        return body.insts(above).find(|&inst| inst == first || inst == second) == Some(first);
    }
    pass.analysis::<Dominators>().dominates(above, below)
}

/// The size and alignment of the frame, which the parameter of the part that cleans up states.
fn frame_of(context: &Context, instance: &Instance) -> Option<(u64, Align)> {
    let cleanup = context.function(instance.parts[Part::Cleanup as usize]);
    let parameter = context.parameter_attributes(cleanup.attributes, 0);
    let size = parameter.number(AttributeKind::Dereferenceable).filter(|&size| size <= MAX_FRAME_BYTES)?;
    Some((size, parameter.align()?))
}

/// How the search goes on after an instruction.
enum Step {
    Next,
    /// An exception may leave the function here.
    Unwinds,
    /// The coroutine may outlive the slot.
    Outlives,
}

/// Whether the coroutine ends before its slot would, on all paths.
fn is_bounded(pass: &PassContext<'_>, instance: &Instance) -> bool {
    let (function, body) = (pass.function(), &*pass.body);
    let ends: FxHashSet<Inst> = instance.destructions.iter().chain(&instance.frees).copied().collect();
    let (mut next, mut blocks, mut may_unwind) = (body.next_inst(instance.begin), Worklist::default(), false);
    for _ in 0..MAX_STEPS {
        let Some(inst) = next.take().or_else(|| body.first_inst(blocks.pop()?)) else {
            // A frame that an exception abandons can only be missed by someone who was told of it.
            return !may_unwind || pass.has_attribute(AttributeKind::NoUnwind) || !is_captured(pass, instance, &ends);
        };
        if ends.contains(&inst) {
            continue;
        }
        match classify(function, instance, inst) {
            Step::Next => {}
            Step::Unwinds => may_unwind = true,
            Step::Outlives => return false,
        }
        match continuations(function, inst) {
            Some(continuations) => blocks.extend(continuations),
            None if body.op(inst).is_terminator() => blocks.extend(body.successors(body.block_of(inst))),
            None => next = body.next_inst(inst),
        }
    }
    false
}

fn classify(function: FunctionRef<'_>, instance: &Instance, inst: Inst) -> Step {
    let FunctionRef { context, body, .. } = function;
    let frees_own_frame = function.intrinsic(inst) == Some(Intrinsic::CoroFree)
        && calls::is_own_id(context, body, body.operands(inst)[1]);
    if inst == instance.begin || body.op(inst) == Op::Ret || frees_own_frame {
        return Step::Outlives;
    }
    let always_lands = |landing: Block| {
        let pad = body.first_non_phi(landing).expect("a block has a terminator");
        body.op(pad) == Op::LandingPad { cleanup: true } || body.operands(pad).contains(&Constant::NULL.into())
    };
    let is_caught = function.call(inst).and_then(|call| call.targets().nth(1)).is_some_and(always_lands);
    if effects::may_throw(context, body, inst) && !is_caught { Step::Unwinds } else { Step::Next }
}

/// At a suspend point of the function itself, where it is resumed and destroyed. Its slots last until then.
fn continuations(function: FunctionRef<'_>, inst: Inst) -> Option<[Block; 2]> {
    if function.intrinsic(inst)? != Intrinsic::CoroSuspend {
        return None;
    }
    let after = |result| calls::successor_after(function.context, function.body, inst, result);
    Some([after(abi::RESUMED)?, after(abi::DESTROYED)?])
}

/// Whether a pointer into the frame may be kept anywhere.
fn is_captured(pass: &PassContext<'_>, instance: &Instance, ends: &FxHashSet<Inst>) -> bool {
    let (function, uses) = (pass.function(), pass.analysis::<Uses>());
    let mut pointers = vec![instance.begin];
    while let Some(pointer) = pointers.pop() {
        for site in uses.of(pointer).filter(|site| !ends.contains(&site.user)) {
            let is_lent = |call, index: u32| is_provenance_uncaptured(pass.context, &call, index as usize - 1);
            match (function.body.op(site.user), site.index, function.call(site.user)) {
                (Op::GetElementPtr { .. }, 0, _) => pointers.push(site.user),
                (Op::Load(_) | Op::ICmp(_), ..) | (Op::Store(_), 1, _) => {}
                (_, index @ 1.., Some(call)) if is_lent(call, index) => {}
                _ => return true,
            }
        }
    }
    false
}

/// A `tail` call promises to leave the stack slots alone. One that is returned from at once comes after the frames
/// have ended, unless it is what ends one.
fn unmark_tail_calls(body: &mut Body, instances: &[Instance]) {
    let is_last = |&inst: &Inst| body.next_inst(inst).is_some_and(|next| body.op(next) == Op::Ret);
    let mut affected: Vec<Inst> = body.all_insts().filter(|inst| !is_last(inst)).collect();
    affected.extend(instances.iter().flat_map(|instance| &instance.destructions));
    for inst in affected {
        if let Op::Call(site, TailKind::Tail | TailKind::MustTail) = body.op(inst) {
            body[inst].op = Op::Call(site, TailKind::None);
        }
    }
}

/// Makes the slot, and gives what each of the instance's intrinsics becomes.
fn elide(context: &Context, body: &mut Body, instance: &Instance) -> Vec<(Inst, Value)> {
    let (size, align) = frame_of(context, instance).expect("the frame is known");
    let mut builder = Builder::before(context, body, instance.begin);
    let slot = builder.stack_slot(context.array_type(Type::I8, size), align);
    builder.body.set_name(slot, b"frame");
    builder.intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[slot]);
    let frame = builder.cast(CastOp::AddrSpaceCast, slot, Type::PTR);
    for &call in &instance.destructions {
        let next = edges::first_after(context, body, call);
        Builder::before(context, body, next).intrinsic(Intrinsic::LifetimeEnd, Type::VOID, &[slot]);
    }
    let mut values = vec![(instance.id, context.zero(Type::TOKEN).into()), (instance.begin, frame)];
    values.extend(instance.allocs.iter().map(|&alloc| (alloc, Constant::FALSE.into())));
    values.extend(instance.frees.iter().map(|&free| (free, Constant::NULL.into())));
    for (requests, part) in [(&instance.resumers, Part::Resume), (&instance.destroyers, Part::Cleanup)] {
        values.extend(requests.iter().map(|&request| (request, instance.parts[part as usize].into())));
    }
    values.retain(|&(call, _)| body.parent(call).is_some());
    values
}
