//! Rewrites the accesses of a slot as accesses of its partitions.

use bezoar_ir::*;

use super::partitions::{self, Partition};
use super::{Slice, SliceKind, Slot, SlotData, Splitter};
use crate::utility::aliasing;
use crate::utility::convert::{Lanes, extract_bytes, insert_bytes, reinterpret};
use crate::utility::transfer::{self, AlignedPointer};

/// The most scalars in an aggregate that is loaded or stored whole.
const MAX_LEAVES: usize = 32;

type Partitions = [(Partition, Value)];

impl Splitter<'_> {
    /// Says whether the slot was changed.
    pub(super) fn split(&mut self, slot: Slot) -> bool {
        let mut slices = std::mem::take(&mut self.slots[slot].slices);
        slices.retain(|slice| self.body.parent(slice.inst).is_some());
        let is_own_copy = |slice: &Slice| {
            slice.kind == SliceKind::CopyIn
                && self.slot_offset(self.body.operands(slice.inst)[2]).is_some_and(|from| from.0 == slot)
        };
        if slices.iter().any(is_own_copy) {
            self.slots[slot].slices = slices;
            return false;
        }
        let changed = self.split_aggregates(&mut slices);
        let is_useful = |partitions: &Vec<Partition>| {
            let kept: u64 = partitions.iter().map(|partition| partition.size).sum();
            partitions.iter().any(|partition| partition.ty.is_some()) || kept < self.slots[slot].size.max(1)
        };
        let is_flat = slices.iter().all(|slice| slice.ty().is_none_or(|ty| !self.context.is_aggregate(ty)));
        let partitions = if is_flat { partitions::cut(self.context, &slices) } else { None };
        let Some(partitions) = partitions.filter(is_useful) else {
            self.slots[slot].slices = slices;
            return changed;
        };
        let alloca = self.slots[slot].alloca;
        let partitions: Vec<(Partition, Value)> =
            partitions.into_iter().map(|partition| (partition, self.new_slot(slot, partition))).collect();
        self.slots[slot].qualifies = false;
        for slice in slices {
            let first = partitions.partition_point(|(partition, _)| partition.offset + partition.size <= slice.offset);
            let count = partitions[first..].partition_point(|(partition, _)| partition.offset < slice.end());
            self.rewrite(
                slice,
                if let SliceKind::Marker { .. } = slice.kind { &partitions } else { &partitions[first..first + count] },
            );
            self.body.remove_inst(slice.inst);
        }
        self.declarations.split(self.context, self.body, alloca, &partitions);
        std::mem::take(&mut self.slots[slot].addresses)
            .into_iter()
            .chain([alloca])
            .for_each(|inst| self.body.remove_inst(inst));
        true
    }

    fn new_slot(&mut self, whole: Slot, partition: Partition) -> Value {
        let SlotData { alloca: original, attempts, .. } = self.slots[whole];
        let (context, Op::Alloca { align, .. }) = (self.context, self.body.op(original)) else {
            unreachable!("a slot is an alloca")
        };
        let allocated = partition.ty.unwrap_or_else(|| context.array_type(Type::I8, partition.size));
        let op = Op::Alloca { allocated, align: align.at_offset(partition.offset), inalloca: false, swifterror: false };
        let (ty, name) = (self.body[original].ty, self.body.name(original).to_vec());
        let slot = Builder::before(context, self.body, original).value(op, ty, &[context.int(Type::I32, 1).into()]);
        if !name.is_empty() {
            self.body.set_name(slot, &[&name, format!(".{}", partition.offset).as_bytes()].concat());
        }
        if let (None, Some(alloca)) = (partition.ty, slot.as_inst()) {
            let data = SlotData { attempts, ..SlotData::new(alloca, partition.size) };
            self.slot_offsets[alloca] = Some((self.slots.push(data), 0));
        }
        slot
    }

    /// Makes a load or a store for each scalar of an aggregate.
    fn split_aggregates(&mut self, slices: &mut Vec<Slice>) -> bool {
        let (context, count) = (self.context, slices.len());
        for index in 0..count {
            let slice = slices[index];
            let Some(ty) = slice.ty().filter(|&ty| context.is_aggregate(ty)) else { continue };
            let mut leaves = Vec::new();
            let is_small = list_leaves(context, ty, 0, &mut Vec::new(), &mut leaves);
            if !is_small {
                continue;
            }
            let is_load = matches!(slice.kind, SliceKind::Load(_));
            let operands = self.body.operands(slice.inst).to_vec();
            let mut whole = if is_load { context.poison(ty).into() } else { operands[0] };
            let start = self.slot_offset(operands[operands.len() - 1]).map_or(0, |(_, start)| start);
            for (path, leaf, offset) in leaves {
                let pointer = self.offset(slice.inst, operands[operands.len() - 1], offset);
                let mut builder = Builder::before(context, self.body, slice.inst);
                let inst = if is_load {
                    let load = builder.inst(Op::Load(Access::plain(Align::ONE)), leaf, &[pointer]);
                    whole = builder.value(Op::InsertValue, ty, &[&[whole, load.into()], &path[..]].concat());
                    load
                } else {
                    let field = builder.value(Op::ExtractValue, leaf, &[&[whole], &path[..]].concat());
                    builder.store(field, pointer, Access::plain(Align::ONE))
                };
                aliasing::inherit_part(context, self.body, inst, slice.inst, offset..offset + context.store_size(leaf));
                let kind = if is_load { SliceKind::Load(leaf) } else { SliceKind::Store(leaf) };
                let offset = start + offset;
                slices.push(Slice { inst, offset, size: context.store_size(leaf), kind });
            }
            if is_load {
                self.replacements.insert(slice.inst, whole);
            }
            self.body.remove_inst(slice.inst);
        }
        let length = slices.len();
        slices.retain(|slice| self.body.parent(slice.inst).is_some());
        slices.len() != length
    }

    /// `pointer` plus some bytes, before `next`. If it points into a slot, so does the result.
    fn offset(&mut self, next: Inst, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let mut builder = Builder::before(self.context, self.body, next);
        let ty = builder.type_of(pointer);
        let index = builder.int(Type::int(self.context.index_width(ty)), bytes as i64);
        let inst = builder.inst(Op::GetElementPtr { source: Type::I8 }, ty, &[pointer, index]);
        self.body[inst].flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
        if let Some((slot, offset)) = self.slot_offset(pointer) {
            self.slot_offsets[inst] = Some((slot, offset + bytes));
            self.slots[slot].addresses.push(inst);
        }
        inst.into()
    }

    /// Tells the slot that `pointer` is in, if any, of a new slice.
    fn add_slice(&mut self, pointer: Value, inst: Inst, size: u64, kind: SliceKind) {
        if let Some((slot, offset)) = self.slot_offset(pointer) {
            self.slots[slot].slices.push(Slice { inst, offset, size, kind });
        }
    }

    fn rewrite(&mut self, slice: Slice, partitions: &Partitions) {
        let (context, inst) = (self.context, slice.inst);
        let mut builder = Builder::before(context, self.body, inst);
        match slice.kind {
            SliceKind::Marker { starts } => {
                let marker = if starts { Intrinsic::LifetimeStart } else { Intrinsic::LifetimeEnd };
                for &(_, slot) in partitions.iter().filter(|(partition, _)| starts || partition.ty.is_none()) {
                    let made = Builder::before(context, self.body, inst).intrinsic(marker, Type::VOID, &[slot]);
                    self.add_slice(slot, made.as_inst().expect("a call is an instruction"), 0, slice.kind);
                }
            }
            SliceKind::Load(ty) => {
                let value = read(&mut builder, partitions, slice.offset, ty);
                self.replacements.insert(inst, value);
            }
            SliceKind::Store(_) => {
                let value = builder.body.operands(inst)[0];
                write(&mut builder, partitions, slice.offset, value);
            }
            SliceKind::Fill | SliceKind::CopyIn | SliceKind::CopyOut => {
                partitions.iter().for_each(|partition| self.move_block(slice, partition));
                let other = self.body.operands(inst)[if slice.kind == SliceKind::CopyOut { 1 } else { 2 }];
                if let Some((slot, _)) = self.slot_offset(other) {
                    self.enqueue(slot);
                }
            }
        }
    }

    /// The part of a copy or a fill that concerns one partition.
    fn move_block(&mut self, slice: Slice, &(partition, slot): &(Partition, Value)) {
        let (context, inst, start) = (self.context, slice.inst, slice.offset.max(partition.offset));
        let size = slice.end().min(partition.offset + partition.size) - start;
        let other_index = if slice.kind == SliceKind::CopyOut { 0 } else { 1 };
        let (other, is_fill) = (self.body.operands(inst)[1 + other_index], slice.kind == SliceKind::Fill);
        let other = if is_fill { other } else { self.offset(inst, other, start - slice.offset) };
        let stated = AlignedPointer::argument(context, self.body, inst, other_index).align;
        let access = Access::plain(stated.at_offset(start - slice.offset));
        let mut builder = Builder::before(context, self.body, inst);
        let ty = partition.ty.map(|ty| if size == partition.size { ty } else { Type::int(8 * size as u32) });
        let (made, kind) = match (slice.kind, ty) {
            (SliceKind::Fill, Some(ty)) => {
                let bits =
                    Int::from_le_bytes(8 * size as u32, &vec![context.as_u64(other).unwrap_or(0) as u8; size as usize]);
                let value = if bits.is_zero() {
                    context.zero(ty).into()
                } else {
                    reinterpret(&mut builder, context.big_int(bits).into(), ty)
                };
                return write(&mut builder, &[(partition, slot)], start, value);
            }
            (SliceKind::CopyIn, Some(ty)) => {
                let load = builder.inst(Op::Load(access), ty, &[other]);
                write(&mut builder, &[(partition, slot)], start, load.into());
                (load, SliceKind::Load(ty))
            }
            (_, Some(ty)) => {
                let value = read(&mut builder, &[(partition, slot)], start, ty);
                (builder.store(value, other, access), SliceKind::Store(ty))
            }
            (kind, None) => {
                let length = builder.int(Type::I64, size as i64);
                let own = AlignedPointer { pointer: slot, align: partition_access(&builder, slot).align };
                let outer = AlignedPointer { pointer: other, align: access.align };
                let (call, mirrored) = match kind {
                    SliceKind::Fill => (transfer::fill(&mut builder, own, other, length), kind),
                    SliceKind::CopyIn => {
                        (transfer::copy(&mut builder, Intrinsic::Memcpy, own, outer, length), SliceKind::CopyOut)
                    }
                    _ => (transfer::copy(&mut builder, Intrinsic::Memcpy, outer, own, length), SliceKind::CopyIn),
                };
                self.add_slice(slot, call, size, kind);
                (call, mirrored)
            }
        };
        aliasing::inherit_part(context, self.body, made, inst, start - slice.offset..start - slice.offset + size);
        self.add_slice(other, made, size, kind);
    }
}

fn partition_access(builder: &Builder<'_>, slot: Value) -> Access {
    let Some(Op::Alloca { align, .. }) = slot.as_inst().map(|inst| builder.body.op(inst)) else {
        unreachable!("a partition is an alloca")
    };
    Access::plain(align)
}

fn load_partition(builder: &mut Builder<'_>, &(partition, slot): &(Partition, Value)) -> Value {
    builder.load(partition.ty.expect("what is loaded or stored has a type"), slot, partition_access(builder, slot))
}

/// The value of type `ty` at `offset`, which `partitions` cover.
fn read(builder: &mut Builder<'_>, partitions: &Partitions, offset: u64, ty: Type) -> Value {
    let (context, size) = (builder.context, builder.context.store_size(ty));
    let mut whole = None;
    for own @ (partition, _) in partitions {
        let (start, end) = (offset.max(partition.offset), (offset + size).min(partition.offset + partition.size));
        let loaded = load_partition(builder, own);
        if (start, end) == (offset, offset + size) {
            return extract_bytes(builder, loaded, start - partition.offset, ty);
        }
        let part = extract_bytes(builder, loaded, start - partition.offset, Type::int(8 * (end - start) as u32));
        // The load may stand for a copy, in which poison stays in its own bytes.
        let part = builder.freeze(part);
        whole = Some(insert_bytes(
            builder,
            whole.unwrap_or(context.zero(Type::int(8 * size as u32)).into()),
            start - offset,
            part,
        ));
    }
    whole.map_or(context.undef(ty).into(), |whole| reinterpret(builder, whole, ty))
}

/// Stores as much of `value`, which belongs at `offset`, as there are `partitions` for.
fn write(builder: &mut Builder<'_>, partitions: &Partitions, offset: u64, value: Value) {
    let size = builder.context.store_size(builder.type_of(value));
    for own @ &(partition, slot) in partitions {
        let (start, end) = (offset.max(partition.offset), (offset + size).min(partition.offset + partition.size));
        let ty = partition.ty.expect("what is stored has a type");
        let part_type = if end - start == size { builder.type_of(value) } else { Type::int(8 * (end - start) as u32) };
        let new = if end - start == partition.size {
            extract_bytes(builder, value, start - offset, ty)
        } else if let Some(lanes) = Lanes::covering(builder.context, ty, start - partition.offset, part_type) {
            let (part, old) = (extract_bytes(builder, value, start - offset, part_type), load_partition(builder, own));
            lanes.insert(builder, old, part)
        } else {
            // Poison in the rest of the partition must not spread to the new part.
            let part = extract_bytes(builder, value, start - offset, Type::int(8 * (end - start) as u32));
            let old = load_partition(builder, own);
            let (part, old) = (builder.freeze(part), builder.freeze(old));
            insert_bytes(builder, old, start - partition.offset, part)
        };
        builder.store(new, slot, partition_access(builder, slot));
    }
}

/// Lists the indices, type and offset of each scalar in `ty`, unless there are too many.
fn list_leaves(
    context: &Context,
    ty: Type,
    offset: u64,
    path: &mut Vec<Value>,
    leaves: &mut Vec<(Vec<Value>, Type, u64)>,
) -> bool {
    if !context.is_aggregate(ty) {
        leaves.push((path.clone(), ty, offset));
        return leaves.len() <= MAX_LEAVES;
    }
    let count = context.element_count(ty);
    count <= MAX_LEAVES as u64
        && (0..count).all(|index| {
            path.push(context.int(Type::I32, index as i64).into());
            let element = context.element_type(ty, index).filter(|&element| context.store_size(element) > 0);
            let fits = element.is_some_and(|element| {
                list_leaves(context, element, offset + context.element_offset(ty, index), path, leaves)
            });
            path.pop();
            fits
        })
}
