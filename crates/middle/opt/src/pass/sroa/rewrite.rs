//! Makes a slot's usages work on its pieces.

use bezoar_ir::*;

use super::pieces::{self, Piece};
use super::{Kind, Slot, Splitter, Usage};
use crate::utility::convert::{extract_bytes, insert_bytes, reinterpret};

/// The most scalars in an aggregate that is loaded or stored whole.
const MAX_LEAVES: usize = 32;

type Pieces = [(Piece, Value)];

impl Splitter<'_> {
    /// Says whether the slot was changed.
    pub(super) fn split(&mut self, slot: Slot) -> bool {
        let mut usages = std::mem::take(&mut self.slots[slot].usages);
        usages.retain(|usage| self.body.parent(usage.inst).is_some());
        let is_own_copy = |usage: &Usage| {
            usage.kind == Kind::CopyIn
                && self.place(self.body.operands(usage.inst)[2]).is_some_and(|from| from.0 == slot)
        };
        let is_possible = !usages.iter().any(is_own_copy);
        let changed = is_possible && self.take_aggregates_apart(&mut usages);
        let is_useful = |pieces: &Vec<Piece>| pieces.iter().any(|piece| piece.ty.is_some()) || pieces.is_empty();
        let is_flat = usages.iter().all(|usage| usage.ty().is_none_or(|ty| !self.context.is_aggregate(ty)));
        let Some(pieces) =
            (is_possible && is_flat).then(|| pieces::cut(self.context, &usages)).flatten().filter(is_useful)
        else {
            self.slots[slot].usages = usages;
            return changed;
        };
        let alloca = self.slots[slot].alloca;
        let pieces: Vec<(Piece, Value)> =
            pieces.into_iter().map(|piece| (piece, self.new_slot(alloca, piece))).collect();
        self.slots[slot].qualifies = false;
        for usage in usages {
            let first = pieces.partition_point(|(piece, _)| piece.offset + piece.size <= usage.offset);
            let count = pieces[first..].partition_point(|(piece, _)| piece.offset < usage.end());
            self.rewrite(
                usage,
                if let Kind::Marker { .. } = usage.kind { &pieces } else { &pieces[first..first + count] },
            );
            self.body.remove_inst(usage.inst);
        }
        self.declarations.split(self.context, self.body, alloca, &pieces);
        std::mem::take(&mut self.slots[slot].addresses)
            .into_iter()
            .chain([alloca])
            .for_each(|inst| self.body.remove_inst(inst));
        true
    }

    fn new_slot(&mut self, original: Inst, piece: Piece) -> Value {
        let (context, Op::Alloca { align, .. }) = (self.context, self.body.op(original)) else {
            unreachable!("a slot is an alloca")
        };
        let allocated = piece.ty.unwrap_or_else(|| context.array_type(Type::I8, piece.size));
        let op = Op::Alloca { allocated, align: align.at_offset(piece.offset), inalloca: false, swifterror: false };
        let (ty, name) = (self.body[original].ty, self.body.name(original).to_vec());
        let slot = Builder::before(context, self.body, original).value(op, ty, &[context.int(Type::I32, 1).into()]);
        if !name.is_empty() {
            self.body.set_name(slot, &[&name, format!(".{}", piece.offset).as_bytes()].concat());
        }
        slot
    }

    /// Makes a load or a store for each scalar of an aggregate.
    fn take_aggregates_apart(&mut self, usages: &mut Vec<Usage>) -> bool {
        let (context, count) = (self.context, usages.len());
        for index in 0..count {
            let (usage, mut leaves) = (usages[index], Vec::new());
            let Some(ty) = usage
                .ty()
                .filter(|&ty| context.is_aggregate(ty) && list_leaves(context, ty, 0, &mut Vec::new(), &mut leaves))
            else {
                continue;
            };
            let (is_load, operands) = (matches!(usage.kind, Kind::Load(_)), self.body.operands(usage.inst).to_vec());
            let (mut whole, slot) = (
                if is_load { context.poison(ty).into() } else { operands[0] },
                self.place(operands[operands.len() - 1]),
            );
            for (path, leaf, offset) in leaves {
                let pointer = self.offset(usage.inst, operands[operands.len() - 1], offset);
                let mut builder = Builder::before(context, self.body, usage.inst);
                let inst = if is_load {
                    let load = builder.inst(Op::Load(Access::plain(Align::ONE)), leaf, &[pointer]);
                    whole = builder.value(Op::InsertValue, ty, &[&[whole, load.into()], &path[..]].concat());
                    load
                } else {
                    let field = builder.value(Op::ExtractValue, leaf, &[&[whole], &path[..]].concat());
                    builder.store(field, pointer, Access::plain(Align::ONE))
                };
                let (offset, kind) = (
                    slot.map_or(0, |place| place.1) + offset,
                    if is_load { Kind::Load(leaf) } else { Kind::Store(leaf) },
                );
                usages.push(Usage { inst, offset, size: context.store_size(leaf), kind });
            }
            if is_load {
                self.replacements.insert(usage.inst, whole);
            }
            self.body.remove_inst(usage.inst);
        }
        let length = usages.len();
        usages.retain(|usage| self.body.parent(usage.inst).is_some());
        usages.len() != length
    }

    /// `pointer` plus some bytes, before `next`. If it points into a slot, so does the result.
    fn offset(&mut self, next: Inst, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let mut builder = Builder::before(self.context, self.body, next);
        let (ty, index) = (
            builder.type_of(pointer),
            builder.int(Type::int(self.context.index_width(builder.type_of(pointer))), bytes as i64),
        );
        let inst = builder.inst(Op::GetElementPtr { source: Type::I8 }, ty, &[pointer, index]);
        self.body[inst].flags = Flags::INBOUNDS | Flags::NUSW | Flags::NUW;
        if let Some((slot, offset)) = self.place(pointer) {
            self.places[inst] = Some((slot, offset + bytes));
            self.slots[slot].addresses.push(inst);
        }
        inst.into()
    }

    /// Tells the slot that `pointer` is in, if any, of a new usage.
    fn note(&mut self, pointer: Value, inst: Inst, size: u64, kind: Kind) {
        if let Some((slot, offset)) = self.place(pointer) {
            self.slots[slot].usages.push(Usage { inst, offset, size, kind });
            if matches!(kind, Kind::Load(_) | Kind::Store(_)) && self.pending.back() != Some(&slot) {
                self.pending.push_back(slot);
            }
        }
    }

    fn rewrite(&mut self, usage: Usage, pieces: &Pieces) {
        let (context, inst) = (self.context, usage.inst);
        let mut builder = Builder::before(context, self.body, inst);
        match usage.kind {
            Kind::Marker { starts } => {
                let marker = if starts { Intrinsic::LifetimeStart } else { Intrinsic::LifetimeEnd };
                pieces
                    .iter()
                    .filter(|(piece, _)| starts || piece.ty.is_none())
                    .for_each(|&(_, slot)| _ = builder.intrinsic(marker, Type::VOID, &[slot]));
            }
            Kind::Load(ty) => {
                let value = read(&mut builder, pieces, usage.offset, ty);
                self.replacements.insert(inst, value);
            }
            Kind::Store(_) => {
                let value = builder.body.operands(inst)[0];
                write(&mut builder, pieces, usage.offset, value);
            }
            Kind::Fill | Kind::CopyIn | Kind::CopyOut => pieces.iter().for_each(|piece| self.move_block(usage, piece)),
        }
    }

    /// The part of a copy or a fill that concerns one piece.
    fn move_block(&mut self, usage: Usage, &(piece, slot): &(Piece, Value)) {
        let (context, inst, start) = (self.context, usage.inst, usage.offset.max(piece.offset));
        let size = usage.end().min(piece.offset + piece.size) - start;
        let other_index = if usage.kind == Kind::CopyOut { 0 } else { 1 };
        let (other, is_fill) = (self.body.operands(inst)[1 + other_index], usage.kind == Kind::Fill);
        let other = if is_fill { other } else { self.offset(inst, other, start - usage.offset) };
        let stated = self
            .body
            .as_call(context, inst)
            .and_then(|call| context.parameter_attributes(call.site.attributes, other_index).align());
        let access = Access::plain(stated.unwrap_or(Align::ONE).at_offset(start - usage.offset));
        let mut builder = Builder::before(context, self.body, inst);
        let ty = piece.ty.map(|ty| if size == piece.size { ty } else { Type::int(8 * size as u32) });
        let (made, kind) = match (usage.kind, ty) {
            (Kind::Fill, Some(ty)) => {
                let bits =
                    Int::from_le_bytes(8 * size as u32, &vec![context.as_u64(other).unwrap_or(0) as u8; size as usize]);
                let value = if bits.is_zero() {
                    context.zero(ty).into()
                } else {
                    reinterpret(&mut builder, context.big_int(bits).into(), ty)
                };
                return write(&mut builder, &[(piece, slot)], start, value);
            }
            (Kind::CopyIn, Some(ty)) => {
                let load = builder.inst(Op::Load(access), ty, &[other]);
                write(&mut builder, &[(piece, slot)], start, load.into());
                (load, Kind::Load(ty))
            }
            (_, Some(ty)) => {
                let value = read(&mut builder, &[(piece, slot)], start, ty);
                (builder.store(value, other, access), Kind::Store(ty))
            }
            (kind, None) => {
                let (length, pointers) = (
                    builder.int(Type::I64, size as i64),
                    if kind == Kind::CopyOut { [other, slot] } else { [slot, other] },
                );
                let intrinsic = if is_fill { Intrinsic::Memset } else { Intrinsic::Memcpy };
                let call = builder.intrinsic(
                    intrinsic,
                    Type::VOID,
                    &[pointers[0], pointers[1], length, Constant::FALSE.into()],
                );
                (
                    call.as_inst().expect("a call is an instruction"),
                    if kind == Kind::CopyOut { Kind::CopyIn } else { Kind::CopyOut },
                )
            }
        };
        self.note(other, made, size, kind);
    }
}

fn piece_access(builder: &Builder<'_>, slot: Value) -> Access {
    let Some(Op::Alloca { align, .. }) = slot.as_inst().map(|inst| builder.body.op(inst)) else {
        unreachable!("a piece is an alloca")
    };
    Access::plain(align)
}

fn load_piece(builder: &mut Builder<'_>, &(piece, slot): &(Piece, Value)) -> Value {
    builder.load(piece.ty.expect("what is loaded or stored has a type"), slot, piece_access(builder, slot))
}

/// The value of type `ty` at `offset`, which `pieces` cover.
fn read(builder: &mut Builder<'_>, pieces: &Pieces, offset: u64, ty: Type) -> Value {
    let (context, size) = (builder.context, builder.context.store_size(ty));
    let mut whole = None;
    for own @ (piece, _) in pieces {
        let (start, end) = (offset.max(piece.offset), (offset + size).min(piece.offset + piece.size));
        let loaded = load_piece(builder, own);
        if (start, end) == (offset, offset + size) {
            return extract_bytes(builder, loaded, start - piece.offset, ty);
        }
        let part = extract_bytes(builder, loaded, start - piece.offset, Type::int(8 * (end - start) as u32));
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

/// Stores as much of `value`, which belongs at `offset`, as there are `pieces` for.
fn write(builder: &mut Builder<'_>, pieces: &Pieces, offset: u64, value: Value) {
    let size = builder.context.store_size(builder.type_of(value));
    for own @ &(piece, slot) in pieces {
        let (start, end, ty) = (
            offset.max(piece.offset),
            (offset + size).min(piece.offset + piece.size),
            piece.ty.expect("what is stored has a type"),
        );
        let new = if end - start == piece.size {
            extract_bytes(builder, value, start - offset, ty)
        } else {
            // Poison in the rest of the piece must not spread to the new part.
            let (part, old) = (
                extract_bytes(builder, value, start - offset, Type::int(8 * (end - start) as u32)),
                load_piece(builder, own),
            );
            let (part, old) = (builder.freeze(part), builder.freeze(old));
            insert_bytes(builder, old, start - piece.offset, part)
        };
        builder.store(new, slot, piece_access(builder, slot));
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
