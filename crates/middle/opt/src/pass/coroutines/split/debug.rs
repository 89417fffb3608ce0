//! Restates the debug records of the variables that now live in a frame.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::frame::Frame;
use super::resumed::Resumed;
use crate::analysis::FunctionRef;
use crate::utility::debug::{self, DEREF, PLUS_UCONST, STACK_VALUE};

/// Restates the records that name an address in the frame, which exists in `blocks`. The declarations among them,
/// from anywhere in the body, move to before `start`, so that they hold wherever the coroutine continues.
pub(super) fn describe_frame(frame: &Frame<'_>, body: &mut Body, start: Inst, blocks: &[Block]) {
    let (context, blocks) = (frame.context, FxHashSet::from_iter(blocks.iter().copied()));
    let mut declarations = Vec::new();
    for inst in debug::holders(body) {
        for record in body.take_records(inst) {
            match (offset_in_frame(frame, body, record), body.record(record).kind) {
                (Some(offset), RecordKind::Declare) => {
                    declarations.push((*body.record(record), offset));
                    continue;
                }
                (Some(offset), _) if blocks.contains(&body.block_of(inst)) => {
                    restate(frame, body, record, &[PLUS_UCONST, offset, STACK_VALUE])
                }
                _ => {}
            }
            body.append_record(inst, record);
        }
    }
    if declarations.is_empty() {
        return;
    }
    let (base, to_frame) = lasting_frame_pointer(frame, &mut Builder::before(context, body, start));
    for (data, offset) in declarations {
        let expression = prefixed(context, &data, &[to_frame, &[PLUS_UCONST, offset]].concat());
        let record = body.new_record(RecordData { expression, ..data }, &[base]);
        body.append_record(start, record);
    }
}

fn offset_in_frame(frame: &Frame<'_>, body: &Body, record: Record) -> Option<u64> {
    let &[pointer] = body.record_operands(record) else { return None };
    pointer.as_inst()?;
    let (base, offset) = FunctionRef { context: frame.context, global: frame.function, body }.split_offset(pointer);
    let start = if base == frame.shape.frame() { 0 } else { *frame.layout.slots.get(&base)? };
    start.checked_add_signed(offset)
}

/// A value, and the operations that lead from it to the frame. Unoptimised code keeps the frame's address in a stack
/// slot, where a debugger can always find it.
fn lasting_frame_pointer(frame: &Frame<'_>, builder: &mut Builder<'_>) -> (Value, &'static [u64]) {
    let context = frame.context;
    if !context.function_attributes(context.function(frame.function).attributes).has(AttributeKind::OptNone) {
        return (frame.shape.frame(), &[]);
    }
    let align = context.abi_align(Type::PTR);
    let slot = builder.stack_slot(Type::PTR, align);
    builder.store(frame.shape.frame(), slot, Access::plain(align));
    (slot, &[DEREF])
}

fn elements<'a>(context: &'a Context, data: &RecordData) -> &'a [u64] {
    data.expression.and_then(|expression| context.metadata.as_expression(expression)).unwrap_or_default()
}

fn prefixed(context: &Context, data: &RecordData, operations: &[u64]) -> Option<Metadata> {
    Some(context.metadata.expression(&[operations, elements(context, data)].concat()))
}

/// Makes a record of one plain value compute it from the frame's address. Any other record is blanked.
fn restate(frame: &Frame<'_>, body: &mut Body, record: Record, operations: &[u64]) {
    let (context, data) = (frame.context, *body.record(record));
    if data.is_list || data.kind != RecordKind::Value || !debug::split_fragment(elements(context, &data)).0.is_empty() {
        return blank(context, body, record);
    }
    body.record_mut(record).expression = prefixed(context, &data, operations);
    body.record_operands_mut(record)[0] = frame.shape.frame();
}

fn blank(context: &Context, body: &mut Body, record: Record) {
    for index in 0..body.record_operands(record).len() {
        let ty = body.type_of(context, body.record_operands(record)[index]);
        if ty != Type::METADATA {
            body.record_operands_mut(record)[index] = context.poison(ty).into();
        }
    }
}

/// Restates the records in the parts that name a value from before a suspend point. A variable that only ever gets
/// one value, in the ramp, is described anew as each part begins.
pub(super) fn describe_spills(frame: &Frame<'_>, resumed: &mut Resumed<'_>) {
    let entry = resumed.body.last_inst(resumed.body.entry()).expect("a block has a terminator");
    for record in unchanging_variables(frame, resumed) {
        let (data, operands) = (*resumed.body.record(record), resumed.body.record_operands(record).to_vec());
        let copy = resumed.body.new_record(data, &operands);
        resumed.body.append_record(entry, copy);
    }
    for (inst, record) in debug::all_records(&resumed.body) {
        let operands = resumed.body.record_operands(record);
        let is_there = |&it: &Value| it == frame.shape.frame() || resumed.is_available(it, resumed.body.block_of(inst));
        if !resumed.runs(inst) || operands.iter().all(is_there) {
            continue;
        }
        match frame.layout.spills.get(&operands[0]) {
            Some(&offset) => restate(frame, &mut resumed.body, record, &[PLUS_UCONST, offset, DEREF]),
            None => blank(frame.context, &mut resumed.body, record),
        }
    }
}

/// One record for each such variable of the coroutine itself, or for each fragment of it.
fn unchanging_variables(frame: &Frame<'_>, resumed: &Resumed<'_>) -> Vec<Record> {
    let body = &resumed.body;
    let (mut first_records, mut order) = (FxHashMap::default(), Vec::new());
    let mut changing = FxHashSet::default();
    for (inst, record) in debug::all_records(body) {
        let data = body.record(record);
        let first = *first_records.entry((data.subject, data.expression)).or_insert(record);
        if resumed.runs(inst) || body.record_operands(first) != body.record_operands(record) {
            changing.insert(data.subject);
        } else if first == record {
            order.push(record);
        }
    }
    order.retain(|&record| {
        let data = body.record(record);
        let inlined_at = frame.context.metadata.as_debug(data.location).and_then(|it| it.reference(Field::InlinedAt));
        let is_kept = |value: &Value| value.as_constant().is_some() || frame.layout.spills.contains_key(value);
        let is_own_value = data.kind == RecordKind::Value && inlined_at.is_none();
        is_own_value && !changing.contains(&data.subject) && body.record_operands(record).iter().all(is_kept)
    });
    order
}
