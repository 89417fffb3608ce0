//! `coro-early`: lowers the operations on handles, and makes each coroutine's IR say what the coroutine does.
//!
//! As a front end writes it, a coroutine looks like one long call that owns its promise and its arguments. Other passes
//! would believe that. So here the promise moves into the frame, the parameters lose their promises, and an exception
//! that leaves the coroutine gets an edge to the code that will destroy it.

use bezoar_ir::*;

use super::{abi, calls, handles};
use crate::analysis::{Cfg, Dominators, Use};
use crate::context::ModulePassContext;
use crate::utility::clone::{self, ValueMap};
use crate::utility::edges;

/// The landmarks of a coroutine that has a frame.
pub(super) struct Coroutine {
    pub id: Inst,
    /// The call of `llvm.coro.begin`, which gives the frame. Only a branch to `start` follows it.
    pub begin: Inst,
    /// The frame exists in the blocks that this one dominates.
    pub start: Block,
    pub promise: Option<Inst>,
}

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let mut changed = handles::lower(pass);
    let outcomes = pass.module.map_bodies(|context, function, body| {
        let ids = calls::of(context, body, Intrinsic::CoroId);
        if !ids.into_iter().any(|id| calls::is_own_id(context, body, id.into())) {
            return None;
        }
        Some((function, prepare(context, body).err()))
    });
    for (function, error) in outcomes.into_iter().flatten() {
        mark_presplit(&mut pass.module.context, function);
        pass.errors.extend(error);
        changed = true;
    }
    changed
}

/// Also drops the attributes that would hold only until the first suspend point.
fn mark_presplit(context: &mut Context, function: Global) {
    use AttributeKind::*;
    let list = context.attribute_list_data(context.function(function).attributes);
    let mut own = context.attributes(list.function).clone();
    own.add(PresplitCoroutine);
    own.remove(Memory);
    own.remove_string("coroutine.presplit");
    let weakened = list.parameters.iter().map(|&set| {
        let mut attributes = context.attributes(set).clone();
        [NoAlias, Captures, Dereferenceable, DereferenceableOrNull].into_iter().for_each(|it| attributes.remove(it));
        context.attribute_set(&attributes)
    });
    let list = context.attribute_list(context.attribute_set(&own), list.result, &weakened.collect::<Vec<_>>());
    context.globals[function].as_function_mut().expect("a coroutine is a function").attributes = list;
}

/// Does the work on one coroutine, which may have had it done before. `None` if it never makes a frame.
pub(super) fn prepare(context: &Context, body: &mut Body) -> Result<Option<Coroutine>> {
    edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
    let begin = match calls::own(context, body, Intrinsic::CoroBegin)[..] {
        [] => return Ok(None),
        [begin] => begin,
        [_, second, ..] => {
            return Err(Error::new(body[second].position, "a coroutine calls llvm.coro.begin only once"));
        }
    };
    let Some(id) = body.operands(begin)[1].as_inst() else {
        return Err(Error::new(body[begin].position, "llvm.coro.begin takes the result of llvm.coro.id"));
    };
    let promise = find_promise(context, body, id)?;
    let start = edges::split_after(context, body, begin);
    let coroutine = Coroutine { id, begin, start, promise };
    describe_frame_pointer(context, body, begin);

    let dominators = Dominators::new(&Cfg::new(body));
    let has_frame = |block| dominators.dominates(start, block);
    move_addresses(context, body, &coroutine, &dominators);
    let mut frames = calls::of(context, body, Intrinsic::CoroFrame);
    frames.retain(|&call| has_frame(body.block_of(call)));
    calls::replace(body, frames.into_iter().map(|call| (call, begin.into())));
    suspend_when_unwinding(context, body, has_frame);
    Ok(Some(coroutine))
}

fn find_promise(context: &Context, body: &Body, id: Inst) -> Result<Option<Inst>> {
    let stated = body.operands(id)[2];
    if context.is_zero(stated) {
        return Ok(None);
    }
    let is_same_address = |inst| match body.op(inst) {
        Op::GetElementPtr { .. } => body.operands(inst)[1..].iter().all(|&index| context.is_zero(index)),
        op => matches!(op, Op::Cast(CastOp::BitCast | CastOp::AddrSpaceCast)),
    };
    let mut sources = std::iter::successors(stated.as_inst(), |&inst| body.operands(inst).first()?.as_inst());
    match sources.find(|&inst| !is_same_address(inst)) {
        Some(slot) if abi::fixed_slot(context, body, slot).is_some() => Ok(Some(slot)),
        _ => Err(Error::new(body[id].position, "the promise of llvm.coro.id is null, or an `alloca` of a fixed size")),
    }
}

/// The frame is never null. Nor is it `noalias`, as it is the memory that the call was given.
fn describe_frame_pointer(context: &Context, body: &mut Body, begin: Inst) {
    let site = context.call_site_data(body.op(begin).call_site().expect("a call has a site"));
    let result = context.attribute_set(&Attributes::of(&[AttributeKind::NonNull]));
    let attributes = context.attribute_list(AttributeSet::EMPTY, result, &[]);
    body[begin].op = Op::Call(context.call_site(CallSiteData { attributes, ..site.clone() }), TailKind::None);
}

/// Where there is a frame, the promise is in it, and addresses within stack slots are computed anew. A slot can then
/// move into the frame by a change of its direct uses alone.
fn move_addresses(context: &Context, body: &mut Body, coroutine: &Coroutine, dominators: &Dominators) {
    let has_frame = |block| dominators.dominates(coroutine.start, block);
    // The promise lives as long as the frame.
    calls::remove_markers(context, body, |slot| slot.as_inst().is_some_and(|slot| Some(slot) == coroutine.promise));
    let first = body.first_inst(coroutine.start).expect("a block has a terminator");
    let mut moved = ValueMap::default();
    if let Some(promise) = coroutine.promise {
        moved.insert(promise, promise_address(&mut Builder::before(context, body, first), coroutine.begin, promise));
    }
    let earlier: Vec<Block> =
        std::iter::successors(dominators.immediate(coroutine.start), |&block| dominators.immediate(block)).collect();
    for inst in earlier.iter().rev().flat_map(|&block| body.insts(block)).collect::<Vec<_>>() {
        let is_in_slot = |base: Value| {
            moved.get(base) != base || base.as_inst().is_some_and(|it| matches!(body.op(it), Op::Alloca { .. }))
        };
        let is_step = matches!(body.op(inst), Op::GetElementPtr { .. } | Op::Cast(CastOp::BitCast));
        if is_step && is_in_slot(body.operands(inst)[0]) {
            let copy = clone::clone_inst(body, inst);
            body.insert_before(first, copy);
            moved.apply_to(body, copy);
            moved.insert(inst, copy);
        }
    }
    for user in body.all_insts().collect::<Vec<_>>() {
        if has_frame(body.block_of(user)) {
            moved.apply_to(body, user);
            continue;
        }
        // A phi that has no frame may still have an edge that does.
        for index in (0..body.operands(user).len() as u32).step_by(2) {
            if body.op(user) == Op::Phi && has_frame(Use { user, index }.block(body)) {
                body.operands_mut(user)[index as usize] = moved.get(body.operands(user)[index as usize]);
            }
        }
    }
}

fn promise_address(builder: &mut Builder<'_>, begin: Inst, promise: Inst) -> Value {
    let (_, align) = abi::fixed_slot(builder.context, builder.body, promise).expect("the promise has a fixed size");
    let address = abi::field(builder, begin.into(), abi::promise_offset(builder.context, align));
    builder.cast(CastOp::AddrSpaceCast, address, builder.type_of(promise.into()))
}

/// An exception that leaves a resumed coroutine leaves it done, to be destroyed as if at its final suspend point. A
/// suspend point after each unwinding `llvm.coro.end` says so, and the values that are destroyed are then the latest.
fn suspend_when_unwinding(context: &Context, body: &mut Body, has_frame: impl Fn(Block) -> bool) {
    let is_unmarked = |&end: &Inst| {
        calls::is_unwinding_end(context, body, end)
            && has_frame(body.block_of(end))
            && calls::suspend_after(context, body, end).is_none()
    };
    let ends: Vec<Inst> = body.all_insts().filter(is_unmarked).collect();
    let Some(cleanup) = final_cleanup(context, body) else { return };
    if ends.is_empty() || edges::has_phis(body, cleanup) {
        return;
    }
    let mut trial = body.clone();
    for end in ends {
        let rest = edges::split_after(context, &mut trial, end);
        let branch = edges::terminator(&trial, trial.block_of(end));
        let arguments = [context.zero(Type::TOKEN).into(), Constant::FALSE.into()];
        let way = Builder::before(context, &mut trial, branch).intrinsic(Intrinsic::CoroSuspend, Type::I8, &arguments);
        let destroyed = context.int(Type::I8, abi::DESTROYED).into();
        edges::set_terminator(&mut trial, branch, Op::Switch, &[way, rest.into(), destroyed, cleanup.into()]);
    }
    // The cleanup may use a value that is only made on the way to the final suspend point.
    if is_in_ssa_form(&trial) {
        *body = trial;
    }
}

/// Where a coroutine goes that is destroyed at its final suspend point.
fn final_cleanup(context: &Context, body: &Body) -> Option<Block> {
    let mut suspends = calls::of(context, body, Intrinsic::CoroSuspend).into_iter();
    let suspend = suspends.find(|&suspend| calls::is_final_suspend(context, body, suspend))?;
    calls::successor_after(context, body, suspend, abi::DESTROYED)
}

fn is_in_ssa_form(body: &Body) -> bool {
    let dominators = Dominators::new(&Cfg::new(body));
    body.all_insts().all(|user| {
        (0..).zip(body.operands(user)).all(|(index, operand)| {
            let is_available = |used| dominators.dominates(body.block_of(used), Use { user, index }.block(body));
            operand.as_inst().is_none_or(is_available)
        })
    })
}
