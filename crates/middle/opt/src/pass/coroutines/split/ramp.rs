//! Turns a coroutine into its ramp, which fills in the frame and runs to the first suspend point.
//!
//! The ramp keeps its calls of `llvm.coro.id`, `alloc`, `begin` and `free`, for the callers that may elide the frame.

use bezoar_ir::*;

use super::debug;
use super::frame::Frame;
use super::slots::{FrameSlot, Slots};
use crate::pass::coroutines::abi::Part;
use crate::pass::sccp;
use crate::utility::{clone, edges};

pub(super) fn finish(frame: &Frame<'_>, body: &mut Body, slots: &Slots, parts: [Global; 3], table: Global) {
    let (context, shape) = (frame.context, frame.shape);
    let (id, begin) = (shape.coroutine.id, shape.coroutine.begin);
    let with_frame: Vec<Block> = body.blocks().filter(|&block| shape.has_frame(block)).collect();
    let after_begin = body.next_inst(begin).expect("a call is no terminator");
    debug::describe_frame(frame, body, after_begin, &with_frame);
    frame.move_slots(body, &with_frame);
    // Once the coroutine has been suspended, its frame may be gone.
    frame.store_spills(body, |block| shape.has_frame(block) && !shape.after_suspension.contains(&block));
    body.operands_mut(id)[2..5].copy_from_slice(&[Constant::NULL.into(), frame.function.into(), table.into()]);
    for &free in &shape.frees {
        body.operands_mut(free)[1] = id.into();
    }
    if let Some(offset) = frame.layout.memory {
        align_frame(frame, body, offset);
    }
    let mut builder = Builder::before(context, body, after_begin);
    store_header(frame, &mut builder, parts);
    store_early_values(frame, &mut builder);
    slots.in_frame.iter().for_each(|slot| move_contents(frame, &mut builder, slot));

    for suspend in &shape.suspends {
        edges::make_branch(body, body.block_of(suspend.call), suspend.exit);
        body.remove_inst(suspend.call);
    }
    frame.lower_intrinsics(body, true, |block| shape.has_frame(block));
    sccp::remove_dead_edges(context, frame.function, body);
    remove_moved_slots(body, slots);
    crate::utility::debug::repair_records(context, body);
    clone::compact(body);
}

/// Starts the frame at the first suitable address in its memory. What is freed is still all of that memory.
fn align_frame(frame: &Frame<'_>, body: &mut Body, offset: u64) {
    let (context, shape, begin) = (frame.context, frame.shape, frame.shape.coroutine.begin);
    let (memory, next) = (body.operands(begin)[2], body.next_inst(begin).expect("a call is no terminator"));
    let mut builder = Builder::before(context, body, begin);
    let address = builder.cast(CastOp::PtrToInt, memory, context.pointer_int_type(Type::PTR));
    let negated = builder.neg(address);
    let padding = builder.binary_int(BinaryOp::And, negated, frame.layout.align.bytes() as i64 - 1);
    let aligned = builder.advance(memory, padding);
    body.operands_mut(begin)[2] = aligned;
    frame.store(&mut Builder::before(context, body, next), memory, offset);
    for &free in &shape.frees {
        if shape.has_frame(body.block_of(free)) {
            body.operands_mut(free)[2] = memory;
        }
    }
}

fn store_header(frame: &Frame<'_>, builder: &mut Builder<'_>, parts: [Global; 3]) {
    let [resume, mut destroy, cleanup] = parts.map(Value::from);
    if frame.shape.is_elidable {
        let is_allocated = builder.intrinsic(Intrinsic::CoroAlloc, Type::I1, &[frame.shape.coroutine.id.into()]);
        destroy = builder.select(is_allocated, destroy, cleanup);
    }
    Part::Resume.store(builder, frame.shape.frame(), resume);
    Part::Destroy.store(builder, frame.shape.frame(), destroy);
}

/// Stores the spilled values that are older than the frame.
fn store_early_values(frame: &Frame<'_>, builder: &mut Builder<'_>) {
    for &value in frame.spilled {
        if value.as_inst().is_none_or(|inst| !frame.shape.has_frame(builder.body.block_of(inst))) {
            frame.store(builder, value, frame.layout.spills[&value]);
        }
    }
}

fn move_contents(frame: &Frame<'_>, builder: &mut Builder<'_>, slot: &FrameSlot) {
    if slot.is_used_early && !frame.shape.has_frame(builder.body.block_of(slot.alloca)) {
        let field = frame.address(builder, frame.layout.slots[&slot.alloca.into()]);
        let size = builder.int(Type::I64, slot.size as i64);
        builder.intrinsic(Intrinsic::Memcpy, Type::VOID, &[field, slot.alloca.into(), size, Constant::FALSE.into()]);
    }
}

/// One that the code before `llvm.coro.begin` still names has to stay.
fn remove_moved_slots(body: &mut Body, slots: &Slots) {
    let mut is_used = SideTable::<Inst, bool>::default();
    let operands = body.all_insts().flat_map(|inst| body.operands(inst));
    operands.filter_map(|operand| operand.as_inst()).for_each(|used| is_used[used] = true);
    slots.in_frame.iter().filter(|slot| !is_used[slot.alloca]).for_each(|slot| body.remove_inst(slot.alloca));
}
