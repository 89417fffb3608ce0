//! Gives each outcome of each suspend point an edge of its own.
//!
//! The code after a suspend point branches on its result. That code is copied for each result, which is a constant in
//! the copy, and the branches are folded. What runs when the coroutine has just been suspended is then apart from what
//! runs when it continues.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use crate::analysis::{Analyses, Cfg, effects};
use crate::pass::coroutines::abi::{self, Part};
use crate::pass::coroutines::calls;
use crate::pass::sccp;
use crate::utility::duplicate::Copies;
use crate::utility::{clone, edges};

/// How many blocks are followed along unconditional branches.
const MAX_CHAIN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum SuspendKind {
    Ordinary,
    Final,
    /// It follows an unwinding `llvm.coro.end`, so the coroutine is done.
    Unwound,
}

/// A suspend point. Its call is followed only by a `switch` to the blocks here, which have no phis.
pub(super) struct Suspend {
    pub kind: SuspendKind,
    /// The call of `llvm.coro.save`. Its block ends with the first instruction that may let the coroutine continue.
    pub save: Inst,
    pub call: Inst,
    /// Where control goes once the coroutine is suspended.
    pub exit: Block,
    /// Where the coroutine continues, if it may be resumed here, or destroyed.
    pub resume: Option<Block>,
    pub destroy: Option<Block>,
    /// The call that resumes another coroutine by symmetric transfer. A part ends with it.
    pub transfer: Option<Inst>,
}

/// Some of the suspend points that this returns may have been removed as unreachable.
pub(super) fn isolate(context: &Context, function: Global, body: &mut Body) -> Result<Vec<Suspend>> {
    let promised_transfers = lower_awaits(context, body)?;
    let attributes = context.function_attributes(context.function(function).attributes);
    let is_destroyed_anywhere = !attributes.has(AttributeKind::CoroOnlyDestroyWhenComplete);
    let (mut suspends, mut tails) = (Vec::new(), Vec::new());
    // From the last to the first, so that no instruction moves twice.
    for call in calls::of(context, body, Intrinsic::CoroSuspend).into_iter().rev() {
        let (suspend, tail) = add_edges(context, body, call, is_destroyed_anywhere)?;
        suspends.push(suspend);
        tails.push(tail);
    }
    isolate_saves(context, body, &suspends)?;
    copy_tails(context, function, body, &suspends, &tails);
    sccp::remove_dead_edges(context, function, body);
    for suspend in &mut suspends {
        let is_tail_call = |call: &Inst| promised_transfers.contains(call) || only_ends(context, body, suspend.exit);
        suspend.transfer = suspend.transfer.filter(is_tail_call);
    }
    suspends.reverse();
    Ok(suspends)
}

/// Turns each `llvm.coro.await.suspend.*` into a call of its wrapper. Returns the calls of `llvm.coro.resume` that
/// this adds for the wrappers that give a handle.
fn lower_awaits(context: &Context, body: &mut Body) -> Result<FxHashSet<Inst>> {
    let (cfg, mut transfers) = (Cfg::new(body), FxHashSet::default());
    for (call, intrinsic) in calls::all(context, body) {
        match intrinsic {
            Intrinsic::CoroAwaitSuspendVoid | Intrinsic::CoroAwaitSuspendBool => {}
            Intrinsic::CoroAwaitSuspendHandle => {
                let Some(suspend) = next_suspend(context, body, &cfg, call) else {
                    let message = "llvm.coro.await.suspend.handle must lead straight to llvm.coro.suspend";
                    return Err(Error::new(body[call].position, message));
                };
                body[call].ty = Type::PTR;
                let mut builder = Builder::before(context, body, suspend);
                transfers.extend(builder.intrinsic(Intrinsic::CoroResume, Type::VOID, &[call.into()]).as_inst());
            }
            _ => continue,
        }
        call_wrapper(context, body, call);
    }
    Ok(transfers)
}

/// The first suspend point after `inst`, if there is just one way from the one to the other.
fn next_suspend(context: &Context, body: &Body, cfg: &Cfg, inst: Inst) -> Option<Inst> {
    let next_block = |&block: &Block| {
        let is_straight = matches!(body.op(edges::terminator(body, block)), Op::Br | Op::Invoke(_));
        cfg.successors(block).first().copied().filter(|&next| is_straight && cfg.predecessors(next).len() == 1)
    };
    let blocks = std::iter::successors(Some(body.block_of(inst)), next_block).skip(1).take(MAX_CHAIN);
    let rest = std::iter::successors(Some(inst), |&inst| body.next_inst(inst));
    let mut later = rest.chain(blocks.flat_map(|block| body.insts(block)));
    later.find(|&inst| body.intrinsic(context, inst) == Some(Intrinsic::CoroSuspend))
}

fn call_wrapper(context: &Context, body: &mut Body, call: Inst) {
    let mut operands = body.operands(call).to_vec();
    operands[0] = operands.remove(3);
    let wrapper = operands[0].as_global().and_then(|wrapper| context.globals[wrapper].as_function());
    let site = context.call_site_data(body.op(call).call_site().expect("a call has a site"));
    let own = context.attribute_list_data(site.attributes).function;
    let site = CallSiteData {
        ty: context.function_type(body[call].ty, &[Type::PTR; 2], false),
        convention: wrapper.map_or(Convention::C, |wrapper| wrapper.convention),
        attributes: context.attribute_list(own, AttributeSet::EMPTY, &[]),
        bundles: site.bundles.clone(),
    };
    body[call].op = body.op(call).with_call_site(context.call_site(site));
    body.set_operands(call, &operands);
}

/// Also returns the *tail*: the block of what followed the call, where a phi now stands for its result.
fn add_edges(context: &Context, body: &mut Body, old: Inst, is_destroyed_anywhere: bool) -> Result<(Suspend, Block)> {
    let kind = kind_of(context, body, old)?;
    let call = clone::clone_inst(body, old);
    body.insert_before(old, call);
    body.move_records(old, call);
    let (save, transfer) = save_and_transfer(context, body, call);
    let (head, tail) = (body.block_of(call), edges::split_before(context, body, old));
    let switch = edges::terminator(body, head);
    body[old].op = Op::Phi;
    body.set_operands(old, &[]);
    body.set_attachments(old, &[]);
    let mut add_edge = |result: i64| {
        let (block, result) = (body.new_block_after(head), Value::from(context.int(Type::I8, result)));
        let location = body.location(call);
        Builder { location, ..Builder::at_end(context, body, block) }.br(tail);
        body.push_operands(old, &[result, block.into()]);
        if result == context.int(Type::I8, abi::SUSPENDED).into() {
            edges::set_terminator(body, switch, Op::Switch, &[call.into(), block.into()]);
        } else {
            body.push_operands(switch, &[result, block.into()]);
        }
        block
    };
    let exit = add_edge(abi::SUSPENDED);
    let destroy = (is_destroyed_anywhere || kind != SuspendKind::Ordinary).then(|| add_edge(abi::DESTROYED));
    let resume = (kind == SuspendKind::Ordinary).then(|| add_edge(abi::RESUMED));
    Ok((Suspend { kind, save, call, exit, resume, destroy, transfer }, tail))
}

fn kind_of(context: &Context, body: &Body, suspend: Inst) -> Result<SuspendKind> {
    if context.as_int(body.operands(suspend)[2]).is_none() {
        return Err(Error::new(body[suspend].position, "whether llvm.coro.suspend is final must be a constant"));
    }
    Ok(match previous_effect(context, body, suspend) {
        Some(end) if calls::is_unwinding_end(context, body, end) => SuspendKind::Unwound,
        _ if calls::is_final_suspend(context, body, suspend) => SuspendKind::Final,
        _ => SuspendKind::Ordinary,
    })
}

fn previous_effect(context: &Context, body: &Body, inst: Inst) -> Option<Inst> {
    let mut earlier = std::iter::successors(body.previous_inst(inst), |&inst| body.previous_inst(inst));
    earlier.find(|&inst| !effects::is_lifetime_marker(context, body, inst))
}

/// Adds the call of `llvm.coro.save` if it is implied. Resuming another coroutine is only a transfer after one.
fn save_and_transfer(context: &Context, body: &mut Body, suspend: Inst) -> (Inst, Option<Inst>) {
    let is_resumption = |&inst: &Inst| body.intrinsic(context, inst) == Some(Intrinsic::CoroResume);
    let resumption = previous_effect(context, body, suspend).filter(is_resumption);
    if let Some(call) = resumption {
        Part::Resume.lower_call(context, body, call);
    }
    if let Some(save) = body.operands(suspend)[1].as_inst() {
        return (save, resumption);
    }
    let mut builder = Builder::before(context, body, suspend);
    let save = builder.intrinsic(Intrinsic::CoroSave, Type::TOKEN, &[Constant::NULL.into()]);
    body.operands_mut(suspend)[1] = save;
    (save.as_inst().expect("a call is an instruction"), None)
}

/// Starts a block at each save, and ends it after the first effect, which may hand the coroutine to another thread.
fn isolate_saves(context: &Context, body: &mut Body, suspends: &[Suspend]) -> Result<()> {
    let mut seen = FxHashSet::default();
    for &Suspend { save, call, .. } in suspends {
        let is_new = seen.insert(save);
        if !is_new || body.intrinsic(context, save) != Some(Intrinsic::CoroSave) {
            let message = "llvm.coro.suspend takes `none`, or the result of an llvm.coro.save of its own";
            return Err(Error::new(body[call].position, message));
        }
        let is_effect = |&inst: &Inst| {
            effects::has_side_effects(context, body, inst) && !effects::is_lifetime_marker(context, body, inst)
        };
        let effect = std::iter::successors(body.next_inst(save), |&inst| body.next_inst(inst)).find(is_effect);
        if let Some(effect) = effect.filter(|&effect| effect != call && !body.op(effect).is_terminator()) {
            edges::split_after(context, body, effect);
        }
        edges::split_before(context, body, save);
    }
    Ok(())
}

fn copy_tails(context: &Context, function: Global, body: &mut Body, suspends: &[Suspend], tails: &[Block]) {
    let mut copies = Copies::default();
    for (suspend, &tail) in suspends.iter().zip(tails) {
        if clone::can_duplicate_block(context, body, tail) {
            for way in [suspend.destroy, suspend.resume].into_iter().flatten() {
                copies.duplicate(context, body, tail, &[way]);
            }
        }
    }
    copies.repair(context, body, &Analyses::new(context, function));
}

/// Whether nothing is done between the start of `block` and an `llvm.coro.end` that returns.
fn only_ends(context: &Context, body: &Body, block: Block) -> bool {
    let blocks = std::iter::successors(Some(block), |&block| body.successors(block).next());
    let is_idle = |inst| {
        matches!(body.op(inst), Op::Phi | Op::Br)
            || effects::is_arithmetic(body.op(inst))
            || effects::is_lifetime_marker(context, body, inst)
    };
    blocks.take(MAX_CHAIN).flat_map(|block| body.insts(block)).find(|&inst| !is_idle(inst)).is_some_and(|inst| {
        body.intrinsic(context, inst) == Some(Intrinsic::CoroEnd) && !calls::is_unwinding_end(context, body, inst)
    })
}
