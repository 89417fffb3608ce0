//! Merges consecutive stores that need no graph, and may differ in type: the pieces of one integer, and copies.
//!
//! Integer constants are merged by the code generator.

use bezoar_ir::{Access, BinaryOp, CastOp, Inst, Intrinsic, Op, Type, Value};
use smallvec::SmallVec;

use super::motion::SunkStores;
use super::state::{Insts, MemoryAccess, Vectoriser};
use crate::pass::vectorise::lanewise::merge_metadata;
use crate::remarks::RemarkKind;
use crate::utility::transfer::{self, AlignedPointer};

/// Tries to merge stores that together have `size` bytes.
type Merge<V> = fn(&mut V, &[MemoryAccess], i64) -> Option<()>;

impl Vectoriser<'_, '_> {
    pub fn merge_pieces(&mut self, run: &[MemoryAccess]) {
        self.merge_windows(run, self.costs.legal_types().word, Self::pieces);
    }

    pub fn merge_copies(&mut self, run: &[MemoryAccess]) {
        self.merge_windows(run, self.costs.legal_types().vector, Self::copies);
    }

    /// From each store on, tries the windows whose size is a power of two, the widest first.
    fn merge_windows(&mut self, run: &[MemoryAccess], most_bits: u32, merge: Merge<Self>) {
        for start in 0..run.len() {
            let size_to = |last: usize| run[last].end().offset - run[start].address.offset;
            let is_live = |last: usize| self.is_live(run[last].inst);
            let count =
                (start..run.len()).take_while(|&last| is_live(last) && 8 * size_to(last) <= most_bits.into()).count();
            let mut windows = (start + 1..start + count).rev().filter(|&last| (size_to(last) as u64).is_power_of_two());
            windows.find_map(|last| merge(self, &run[start..=last], size_to(last)));
        }
    }

    fn stored(&self, store: &MemoryAccess) -> Value {
        self.body().operands(store.inst)[0]
    }

    /// The bytes of one integer, in either order.
    fn pieces(&mut self, window: &[MemoryAccess], size: i64) -> Option<()> {
        let pieces: SmallVec<[(Value, i64); 8]> =
            window.iter().map(|store| self.piece(store)).collect::<Option<_>>()?;
        let (whole, lowest) = (pieces[0].0, pieces.iter().map(|piece| piece.1).min()?);
        let is_laid_out = |is_big_endian: bool| {
            window.iter().zip(&pieces).all(|(store, &piece)| {
                let before = store.address.offset - window[0].address.offset;
                piece == (whole, lowest + 8 * if is_big_endian { size - before - store.size } else { before })
            })
        };
        let is_big_endian = self.context.data_layout().big_endian;
        let is_swapped = !is_laid_out(is_big_endian);
        if is_swapped && !(window.len() as i64 == size && is_laid_out(!is_big_endian)) {
            return None;
        }
        let group = self.sunk(window).filter(|group| self.can_sink_stores(group))?;
        let (to, ty) = (self.pointer_of(window[0].inst), Type::int(8 * size as u32));
        self.insert(group.last, |builder| {
            let shifted = if lowest == 0 { whole } else { builder.binary_int(BinaryOp::LShr, whole, lowest) };
            let narrow = builder.resize(shifted, ty, false);
            let value = if is_swapped { builder.intrinsic(Intrinsic::Bswap, ty, &[narrow]) } else { narrow };
            let store = builder.store(value, to.pointer, Access::plain(to.align));
            merge_metadata(builder.context, builder.body, store, &group.stores);
        });
        self.finish(&group, "pieces of an integer");
        Some(())
    }

    /// The integer that a store writes some bits of, and the lowest of those.
    fn piece(&self, store: &MemoryAccess) -> Option<(Value, i64)> {
        let body = self.body();
        let truncation = self.stored(store).as_inst().filter(|&inst| body.op(inst) == Op::Cast(CastOp::Trunc))?;
        let [wide] = body.first_operands(truncation);
        let room = i64::from(self.type_of(wide).int_width()?) - 8 * store.size;
        match wide.as_inst().map(|inst| (body.op(inst), body.operands(inst))) {
            Some((Op::Binary(BinaryOp::LShr | BinaryOp::AShr), &[whole, distance]))
                if let Some(distance) =
                    self.context.as_i64(distance).filter(|it| (0..=room).contains(it) && it % 8 == 0) =>
            {
                Some((whole, distance))
            }
            _ => Some((wide, 0)),
        }
    }

    /// A wider integer would spread poison from one field to the next, and would lose the provenance of pointers.
    fn copies(&mut self, window: &[MemoryAccess], size: i64) -> Option<()> {
        let block = self.body().parent(window[0].inst);
        let load = |store| self.access(self.stored(store).as_inst().filter(|&load| self.body().parent(load) == block)?);
        let loads: SmallVec<[MemoryAccess; 4]> = window.iter().map(load).collect::<Option<_>>()?;
        if !loads.windows(2).all(|pair| pair[0].end() == pair[1].address)
            || !loads.iter().all(|load| self.has_one_use(load.inst))
        {
            return None;
        }
        let (group, members) = (self.sunk(window)?, loads.iter().map(|load| load.inst).collect::<Insts>());
        let sunk = std::slice::from_ref(&group);
        let stalls = !self.prefers_size && self.may_stall(&loads[0], size, sunk);
        if stalls || !self.can_sink_loads(&members, group.last, sunk) || !self.can_sink_stores(&group) {
            return None;
        }
        let [to, from] = [window[0].inst, members[0]].map(|inst| self.pointer_of(inst));
        self.insert(group.last, |builder| {
            let size = builder.int(builder.context.pointer_int_type(Type::PTR), size);
            transfer::copy(builder, Intrinsic::Memmove, to, from, size)
        });
        self.finish(&group, "copied fields");
        Some(())
    }

    fn pointer_of(&self, inst: Inst) -> AlignedPointer {
        match (self.body().op(inst), self.body().operands(inst)) {
            (Op::Load(access) | Op::Store(access), &[.., pointer]) => AlignedPointer { pointer, align: access.align },
            _ => unreachable!("the instruction is a load or a store"),
        }
    }

    fn finish(&mut self, group: &SunkStores, what: &str) {
        self.remark(
            RemarkKind::Passed,
            group.stores[0],
            format_args!("merged {} stores of {what}", group.stores.len()),
        );
        self.pass.counters.add("stores merged", group.stores.len());
        self.remove(&group.stores);
    }
}
