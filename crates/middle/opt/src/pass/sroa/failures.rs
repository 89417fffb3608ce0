//! Keeps a slot out of memory although its address is given away, if that only happens on the way to a failure: to a
//! destructor while an exception passes, or to a panic message. That code gets a copy of the slot, made just before.

use bezoar_ir::*;
use smallvec::SmallVec;

use super::{Slice, SliceKind, Slot, Splitter, partitions};
use crate::analysis::{Cfg, FunctionRef, Use, effects};
use crate::utility::edges;
use crate::utility::transfer::{self, AlignedPointer};

/// The most bytes in all the copies of one slot.
const MAX_COPIED_BYTES: u64 = 64;
/// The most blocks between a copy and the end of the function.
const MAX_LATER_BLOCKS: usize = 32;

/// Whether a use is content with any slot that holds the same `size` bytes.
pub(super) fn accepts_a_copy(function: FunctionRef<'_>, site: Use, size: u64) -> bool {
    size <= MAX_COPIED_BYTES
        && match function.body.op(site.user) {
            Op::Call(..) | Op::Invoke(_) => function.intrinsic(site.user).is_none(),
            Op::Store(_) => site.index == 0,
            _ => false,
        }
}

pub(super) fn blocks_that_may_return(body: &Body, cfg: &Cfg) -> Table<Block, bool> {
    let mut may_return = Table::filled(false, cfg.block_id_count());
    let mut pending: Vec<Block> = body.blocks().filter(|&it| body.op(edges::terminator(body, it)) == Op::Ret).collect();
    while let Some(block) = pending.pop() {
        if !std::mem::replace(&mut may_return[block], true) {
            pending.extend(cfg.predecessors(block));
        }
    }
    may_return
}

impl Splitter<'_> {
    /// Gives the late uses of each slot their copies, or else rules the slot out. Returns how many slots got copies.
    pub(super) fn copy_for_failures(&mut self, global: Global, cfg: &Cfg) -> usize {
        let mut chosen = Vec::new();
        for slot in self.slots.ids() {
            if self.slots[slot].qualifies && !self.slots[slot].late_uses.is_empty() {
                self.slots[slot].qualifies = self.is_worth_copying(slot) && self.are_late_uses_last(slot, cfg);
                chosen.extend(self.slots[slot].qualifies.then_some(slot));
            }
        }
        // What seems to be a failure may be a `longjmp` or a suspension, after which the slot is used again.
        let function = FunctionRef { context: self.context, global, body: self.body };
        let may_resume = || {
            function.attributes().has(AttributeKind::PresplitCoroutine)
                || effects::calls_setjmp(self.context, self.body)
        };
        if !chosen.is_empty() && may_resume() {
            chosen.drain(..).for_each(|slot| self.slots[slot].qualifies = false);
        }
        for &slot in &chosen {
            let late_uses = std::mem::take(&mut self.slots[slot].late_uses);
            let groups: Vec<_> = by_block(self.body, &late_uses).collect();
            groups.into_iter().for_each(|uses| self.give_copy(slot, uses));
        }
        chosen.len()
    }

    /// Whether all of the slot would be promoted, and an access would go from code that may not fail.
    fn is_worth_copying(&self, slot: Slot) -> bool {
        let data = &self.slots[slot];
        let copies = by_block(self.body, &data.late_uses).count() as u64;
        if copies * data.size > MAX_COPIED_BYTES {
            return false;
        }
        let is_early = |slice: &Slice| {
            data.late_uses.iter().all(|(site, _)| self.body.parent(site.user) != self.body.parent(slice.inst))
        };
        let is_flat = data.slices.iter().filter_map(Slice::ty).all(|ty| !self.context.is_aggregate(ty));
        let copy = Slice { inst: data.alloca, offset: 0, size: data.size, kind: SliceKind::CopyOut };
        is_flat
            && data.slices.iter().any(|slice| slice.ty().is_some() && is_early(slice))
            && partitions::cut(self.context, &[&data.slices[..], &[copy]].concat())
                .is_some_and(|partitions| partitions.iter().all(|partition| partition.ty.is_some()))
    }

    /// Whether nothing uses the slot after a block that has late uses, except to end its lifetime.
    fn are_late_uses_last(&self, slot: Slot, cfg: &Cfg) -> bool {
        let (body, data) = (&*self.body, &self.slots[slot]);
        let mut later = SmallVec::<[Block; 16]>::new();
        let mut pending: SmallVec<[Block; 16]> =
            by_block(body, &data.late_uses).map(|uses| body.block_of(uses[0].0.user)).collect();
        while let Some(block) = pending.pop() {
            for &next in cfg.successors(block) {
                if later.len() > MAX_LATER_BLOCKS {
                    return false;
                }
                if !later.contains(&next) {
                    later.push(next);
                    pending.push(next);
                }
            }
        }
        let accesses = data.slices.iter().filter(|slice| slice.kind != SliceKind::Marker { starts: false });
        let mut users = accesses.map(|slice| slice.inst).chain(data.late_uses.iter().map(|(site, _)| site.user));
        users.all(|user| !later.contains(&body.block_of(user)))
    }

    fn give_copy(&mut self, slot: Slot, uses: &[(Use, u64)]) {
        let (context, original, size) = (self.context, self.slots[slot].alloca, self.slots[slot].size);
        let (op @ Op::Alloca { align, .. }, [count]) = (self.body.op(original), self.body.first_operands(original))
        else {
            unreachable!("a slot is an alloca")
        };
        let ty = self.body[original].ty;
        let copy = Builder::before(context, self.body, original).value(op, ty, &[count]);
        let mut builder = Builder::before(context, self.body, uses[0].0.user);
        builder.intrinsic(Intrinsic::LifetimeStart, Type::VOID, &[copy]);
        let [to, from] = [copy, original.into()].map(|pointer| AlignedPointer { pointer, align });
        let length = builder.int(Type::I64, size as i64);
        let inst = transfer::copy(&mut builder, Intrinsic::Memcpy, to, from, length);
        for &(site, offset) in uses {
            let pointer = builder.offset(copy, offset as i64);
            builder.body.operands_mut(site.user)[site.index as usize] = pointer;
        }
        self.slots[slot].slices.push(Slice { inst, offset: 0, size, kind: SliceKind::CopyOut });
    }
}

fn by_block<'a>(body: &Body, uses: &'a [(Use, u64)]) -> impl Iterator<Item = &'a [(Use, u64)]> {
    uses.chunk_by(|(first, _), (second, _)| body.parent(first.user) == body.parent(second.user))
}
