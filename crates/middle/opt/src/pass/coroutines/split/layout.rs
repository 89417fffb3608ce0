//! Lays out a frame. Slots that are never alive together share a field, by greedy colouring from the largest down.
//! The fields are then placed from the most aligned down, each in the first gap that it fits.

use std::cmp::Reverse;
use std::ops::Range;

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::normalise::Shape;
use super::slots::FrameSlot;
use crate::analysis::FunctionRef;
use crate::pass::coroutines::{abi, calls};

/// How many gaps are tried for one field.
const MAX_GAPS: usize = 16;

pub(super) struct Layout {
    pub size: u64,
    pub align: Align,
    /// The offset of each stack slot that has moved, and of each spilled value.
    pub slots: FxHashMap<Value, u64>,
    pub spills: FxHashMap<Value, u64>,
    /// The offset of the index of the current suspend point.
    pub index: u64,
    /// If the allocator aligns less strictly than the frame needs, the frame starts some way into the memory. This is
    /// then the offset at which it keeps that memory's address.
    pub memory: Option<u64>,
    /// What `llvm.coro.size` gives.
    pub allocation_size: u64,
}

struct Field {
    size: u64,
    align: Align,
    contents: Contents,
}

enum Contents {
    Slots(Vec<Value>),
    Spill(Value),
    Index,
    Memory,
}

pub(super) fn lay_out(
    function: FunctionRef<'_>,
    shape: &Shape,
    slots: &[FrameSlot],
    spilled: &[Value],
) -> Result<Layout> {
    let FunctionRef { context, body, .. } = function;
    let (promise, others): (Vec<&FrameSlot>, Vec<_>) =
        slots.iter().partition(|slot| Some(slot.alloca) == shape.coroutine.promise);
    let scalar = |ty, contents| Field { size: context.store_size(ty), align: spill_align(context, ty), contents };
    let mut fields = share(others);
    fields.extend(spilled.iter().map(|&value| scalar(function.type_of(value), Contents::Spill(value))));
    fields.push(scalar(shape.index_type(), Contents::Index));

    let align = slots.iter().map(|slot| slot.align).fold(context.abi_align(Type::PTR), Align::max);
    let align = fields.iter().map(|field| field.align).fold(align, Align::max);
    // A front end that asks for the frame's alignment gets it from its allocator.
    let is_honoured = !calls::of(context, body, Intrinsic::CoroAlign).is_empty();
    let slack = if is_honoured { 0 } else { align.bytes().saturating_sub(allocator_align(function, shape)) };
    if slack > 0 {
        fields.push(scalar(Type::PTR, Contents::Memory));
    }

    let (slots, spills) = Default::default();
    let mut layout = Layout { size: 0, align, slots, spills, index: 0, memory: None, allocation_size: 0 };
    let mut space = Space { end: abi::header_size(context), gaps: Vec::new() };
    for slot in promise {
        layout.slots.insert(slot.alloca.into(), space.take(slot.size, slot.align));
    }
    fields.sort_by_key(|field| Reverse(field.align));
    fields.into_iter().for_each(|field| layout.record(space.take(field.size, field.align), field.contents));
    layout.size = align.round_up(space.end);
    layout.allocation_size = layout.size.saturating_add(slack);
    refuse_if_too_large(function, shape, layout.allocation_size)?;
    Ok(layout)
}

/// No spilled value is worth more alignment than any allocator gives.
pub(super) fn spill_align(context: &Context, ty: Type) -> Align {
    context.abi_align(ty).min(Align::at_least(abi::header_size(context)))
}

/// The alignment in bytes that `llvm.coro.id` states for the memory.
fn allocator_align(function: FunctionRef<'_>, shape: &Shape) -> u64 {
    match function.context.as_u64(function.body.operands(shape.coroutine.id)[1]) {
        None | Some(0) => abi::header_size(function.context),
        Some(bytes) => 1 << bytes.trailing_zeros(),
    }
}

fn refuse_if_too_large(function: FunctionRef<'_>, shape: &Shape, size: u64) -> Result<()> {
    let FunctionRef { context, body, .. } = function;
    let widths = calls::of(context, body, Intrinsic::CoroSize).into_iter().filter_map(|call| body[call].ty.int_width());
    if u64::BITS - size.leading_zeros() > widths.fold(context.index_width(Type::PTR) - 1, u32::min) {
        let error = Error::unsupported("the frame of this coroutine is too large to allocate");
        return Err(error.or_at(body[shape.coroutine.begin].position));
    }
    Ok(())
}

impl Layout {
    fn record(&mut self, offset: u64, contents: Contents) {
        match contents {
            Contents::Slots(slots) => self.slots.extend(slots.into_iter().map(|slot| (slot, offset))),
            Contents::Spill(value) => _ = self.spills.insert(value, offset),
            Contents::Index => self.index = offset,
            Contents::Memory => self.memory = Some(offset),
        }
    }
}

/// Groups the slots into fields. Two interfere if the lifetime of either may start during that of the other.
fn share(mut slots: Vec<&FrameSlot>) -> Vec<Field> {
    let mut interference = FxHashMap::<Value, Vec<Value>>::default();
    for slot in &slots {
        for &neighbour in slot.neighbours.iter().flatten() {
            interference.entry(slot.alloca.into()).or_default().push(neighbour);
            interference.entry(neighbour).or_default().push(slot.alloca.into());
        }
    }
    slots.sort_by_key(|slot| Reverse(slot.size));
    let (sharing, single): (Vec<&FrameSlot>, Vec<_>) = slots.into_iter().partition(|slot| slot.neighbours.is_some());
    let (mut groups, mut colours) = (Vec::<Vec<&FrameSlot>>::new(), FxHashMap::<Value, usize>::default());
    for slot in sharing {
        let neighbours = interference.get(&slot.alloca.into()).into_iter().flatten();
        let taken: FxHashSet<usize> = neighbours.filter_map(|neighbour| colours.get(neighbour).copied()).collect();
        let colour = (0..groups.len()).find(|colour| !taken.contains(colour)).unwrap_or(groups.len());
        groups.resize_with(groups.len().max(colour + 1), Vec::new);
        groups[colour].push(slot);
        colours.insert(slot.alloca.into(), colour);
    }
    groups.extend(single.into_iter().map(|slot| vec![slot]));
    let field = |group: Vec<&FrameSlot>| Field {
        // Even empty slots have addresses of their own.
        size: group[0].size.max(1),
        align: group.iter().map(|slot| slot.align).fold(Align::ONE, Align::max),
        contents: Contents::Slots(group.iter().map(|slot| slot.alloca.into()).collect()),
    };
    groups.into_iter().map(field).collect()
}

/// The bytes of the frame that are taken so far, and the gaps among them.
struct Space {
    end: u64,
    gaps: Vec<Range<u64>>,
}

impl Space {
    fn take(&mut self, size: u64, align: Align) -> u64 {
        let fits = |gap: &&mut Range<u64>| align.round_up(gap.start).saturating_add(size) <= gap.end;
        if let Some(gap) = self.gaps.iter_mut().take(MAX_GAPS).find(fits) {
            let offset = align.round_up(gap.start);
            gap.start = offset + size;
            return offset;
        }
        let offset = align.round_up(self.end);
        if offset > self.end {
            self.gaps.push(self.end..offset);
        }
        self.end = offset.saturating_add(size);
        offset
    }
}
