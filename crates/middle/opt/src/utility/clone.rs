//! Copying instructions and blocks, within a body or into another.

use bezoar_ir::{
    Attachment, AttributeKind, Block, Body, Context, Id, Inst, Intrinsic, Op, Table, Type, Value, ValueKind,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What each original instruction and block has become. Anything else stands for itself.
#[derive(Clone, Default)]
pub struct ValueMap(FxHashMap<Value, Value>);

impl ValueMap {
    pub fn insert(&mut self, original: impl Into<Value>, copy: impl Into<Value>) {
        self.0.insert(original.into(), copy.into());
    }

    #[inline]
    pub fn get(&self, original: impl Into<Value>) -> Value {
        let original = original.into();
        self.0.get(&original).copied().unwrap_or(original)
    }

    pub fn block(&self, original: Block) -> Block {
        self.get(original).as_block().unwrap_or(original)
    }

    /// Maps the operands of an instruction and of its debug records.
    pub fn apply_to(&self, body: &mut Body, inst: Inst) {
        body.operands_mut(inst).iter_mut().for_each(|operand| *operand = self.get(*operand));
        for record in body.records(inst).collect::<SmallVec<[_; 4]>>() {
            body.record_operands_mut(record).iter_mut().for_each(|operand| *operand = self.get(*operand));
        }
    }
}

/// Whether there may be two of an instruction where there was one.
pub fn can_duplicate(context: &Context, body: &Body, inst: Inst) -> bool {
    let is_unique_call = |call: bezoar_ir::Call<'_>| {
        call.has(context, AttributeKind::NoDuplicate)
            || call.has(context, AttributeKind::Convergent)
            || matches!(call.intrinsic(context), Some(Intrinsic::CoroBegin | Intrinsic::CoroSuspend))
    };
    body[inst].ty != Type::TOKEN
        && !matches!(body.op(inst), Op::IndirectBr | Op::CallBr(_))
        && !body.as_call(context, inst).is_some_and(is_unique_call)
}

/// Whether some of a block's predecessors may be given a copy of it.
pub fn can_duplicate_block(context: &Context, body: &Body, block: Block) -> bool {
    let may_copy = |inst| can_duplicate(context, body, inst) && !matches!(body.op(inst), Op::Alloca { .. });
    !super::edges::is_pad(body, block) && body.insts(block).all(may_copy)
}

/// A copy with the same operands, in no block and without debug records.
pub fn clone_inst(body: &mut Body, inst: Inst) -> Inst {
    let data = body[inst];
    let operands: SmallVec<[Value; 8]> = body.operands(inst).into();
    let attachments: SmallVec<[Attachment; 4]> = body.attachments(inst).into();
    let name: SmallVec<[u8; 32]> = body.name(inst).into();
    let copy = body.new_inst(data.op, data.ty, &operands);
    (body[copy].flags, body[copy].position) = (data.flags, data.position);
    body.set_location(copy, body.location(inst));
    body.set_attachments(copy, &attachments);
    if !name.is_empty() {
        body.set_name(copy, &name);
    }
    copy
}

/// Puts copies of the debug records of `original` before `copy`.
pub fn clone_records(body: &mut Body, original: Inst, copy: Inst) {
    for record in body.records(original).collect::<SmallVec<[_; 4]>>() {
        let operands: SmallVec<[Value; 2]> = body.record_operands(record).into();
        let record = body.new_record(*body.record(record), &operands);
        body.append_record(copy, record);
    }
}

/// Copies `blocks`, in their order, to after `after`, and notes each copy in `map`.
///
/// An instruction that `map` already knows is not copied, so a header's phis can be given their values beforehand.
/// Phis in blocks that are not copied do not change. Alias scopes that the blocks declare are made anew.
pub fn clone_blocks(
    context: &Context,
    body: &mut Body,
    blocks: &[Block],
    mut after: Block,
    map: &mut ValueMap,
) -> Vec<Block> {
    let mut copies = Vec::new();
    for &block in blocks {
        after = body.new_block_after(after);
        map.insert(block, after);
        let name: SmallVec<[u8; 32]> = body.name(block).into();
        body.set_name(after, &name);
        let mut next = body.first_inst(block);
        while let Some(inst) = next {
            next = body.next_inst(inst);
            if !map.0.contains_key(&inst.into()) {
                let copy = clone_inst(body, inst);
                body.append_inst(after, copy);
                clone_records(body, inst, copy);
                map.insert(inst, copy);
                copies.push(copy);
            }
        }
    }
    copies.iter().for_each(|&copy| map.apply_to(body, copy));
    super::scopes::renew_declared_scopes(context, body, &copies);
    blocks.iter().map(|&block| map.block(block)).collect()
}

/// Copies an instruction of `source` into no block of `target`, with its operands as they are and without its records.
#[inline]
pub fn import_inst(source: &Body, inst: Inst, target: &mut Body) -> Inst {
    let data = &source[inst];
    let copy = target.new_inst(data.op, data.ty, source.operands(inst));
    (target[copy].flags, target[copy].position) = (data.flags, data.position);
    target.set_location(copy, source.location(inst));
    target.set_attachments(copy, source.attachments(inst));
    copy
}

/// Whether [`compact`] would change no id.
pub fn is_compact(body: &Body) -> bool {
    body.blocks().map(Id::index).eq(0..body.block_id_count())
        && body.all_insts().map(Id::index).eq(0..body.inst_id_count())
}

/// Renumbers a body in layout order, to free the ids of what was removed. Debug records must name nothing removed.
pub fn compact(body: &mut Body) {
    let mut new = Body::new(&body.parameters);
    new.reserve(body.all_insts().count());
    let mut insts = Table::<Inst, Option<Inst>>::filled(None, body.inst_id_count());
    let mut blocks = Table::<Block, Option<Block>>::filled(None, body.block_id_count());
    let name = |new: &mut Body, original: Value, copy: Value| match body.name(original) {
        [] => {}
        name if body.names_may_collide() => new.set_name(copy, name),
        name => new.set_unique_name(copy, name),
    };
    (0..body.parameters.len() as u32).map(Value::parameter).for_each(|it| name(&mut new, it, it));
    for block in body.blocks() {
        let new_block = *blocks[block].insert(new.new_block());
        new.append_block(new_block);
        new.set_block_position(new_block, body.block_position(block));
        name(&mut new, block.into(), new_block.into());
        for inst in body.insts(block) {
            let copy = *insts[inst].insert(import_inst(body, inst, &mut new));
            new.append_inst(new_block, copy);
            name(&mut new, inst.into(), copy.into());
            for record in body.records(inst) {
                let record = new.new_record(*body.record(record), body.record_operands(record));
                new.append_record(copy, record);
            }
        }
    }
    let new_block = |block: Block| blocks[block].expect("no removed block is named");
    new.map_operands(|operand| match operand.kind() {
        ValueKind::Inst(inst) => insts[inst].expect("no removed instruction is used").into(),
        ValueKind::Block(block) => new_block(block).into(),
        _ => operand,
    });
    new.addressed_blocks = body.addressed_blocks.iter().map(|&(label, block)| (label, new_block(block))).collect();
    *body = new;
}
