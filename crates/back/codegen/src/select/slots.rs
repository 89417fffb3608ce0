//! Stack slots for the `alloca`s of a fixed size. Those whose lifetimes never meet share one.

use bezoar_ir::{self as ir, Align, Body, Inst, Intrinsic, Op, SideTable, Table};
use rustc_hash::FxHashMap;

use super::Selection;
use crate::frame::{Slot, SlotKind};
use crate::prepare;

/// How many blocks all lifetimes together are followed through, for each instruction.
const MAX_STEPS_PER_INSTRUCTION: usize = 32;
/// How many slots an `alloca` is tried in.
const MAX_TRIES: usize = 48;

/// Sorted ranges of the places of instructions.
type Life = Vec<(u32, u32)>;

impl<P> Selection<'_, P> {
    pub(super) fn assign_slots(&mut self, stack_align: Align) {
        // After a second return, a variable is alive again that has ended since the first.
        let mut lives =
            if self.optimise && !self.function.returns_twice { self.lifetimes() } else { FxHashMap::default() };
        let (mut wanted, mut is_guarded) = (Vec::new(), false);
        for inst in self.body.insts(self.body.entry()) {
            if let Op::Alloca { allocated, align, .. } = self.body.op(inst)
                && let Some(count) = self.context.as_u64(self.body.operands(inst)[0])
                && align <= stack_align
                && (self.facts[inst].uses > 0 || !self.optimise)
            {
                let size = self.context.alloc_size(allocated).saturating_mul(count).max(1);
                let rank = prepare::rank(self.context, self.body, inst);
                is_guarded |= rank.is_some();
                let is_scalar = count == 1 && !self.context.is_aggregate(allocated);
                let usual = if is_scalar { SlotKind::Variable } else { SlotKind::Array };
                wanted.push((inst, size, align, rank.unwrap_or(usual)));
            }
        }
        if !lives.is_empty() {
            wanted.sort_by_key(|&(_, size, ..)| std::cmp::Reverse(size));
        }
        let mut shared: Vec<(Slot, Life)> = Vec::new();
        for (inst, size, align, kind) in wanted {
            let (frame, life) = (&mut self.function.frame, lives.remove(&inst));
            // A variable in an array's slot could lie between another array and the guard.
            let suits = |life: &Life, (slot, other): &(Slot, Life)| {
                (!is_guarded || frame.slots[*slot].kind == kind) && !meet(life, other)
            };
            let host = life.as_ref().and_then(|life| shared.iter().take(MAX_TRIES).position(|it| suits(life, it)));
            let slot = host.map_or_else(|| frame.new_slot(size, align, kind), |host| shared[host].0);
            (frame.slots[slot].align, frame.slots[slot].kind) =
                (frame.slots[slot].align.max(align), frame.slots[slot].kind.max(kind));
            match host {
                Some(host) => {
                    let ranges = &mut shared[host].1;
                    life.into_iter()
                        .flatten()
                        .for_each(|range| ranges.insert(ranges.partition_point(|&it| it < range), range));
                }
                None => shared.extend(life.map(|life| (slot, life))),
            }
            self.facts[inst].slot = Some(slot);
        }
    }

    /// Where each `alloca` with markers may be alive.
    fn lifetimes(&self) -> FxHashMap<Inst, Life> {
        let (context, body) = (self.context, self.body);
        let mut bounds = Table::<ir::Block, (u32, u32)>::filled((0, 0), body.block_id_count());
        let mut markers = std::collections::BTreeMap::<Inst, Vec<Marker>>::new();
        let mut place = 0;
        for block in self.function.blocks.values().iter().filter(|data| !data.is_edge).map(|data| data.origin) {
            let start = place;
            for call in body.insts(block).filter_map(|inst| body.as_call(context, inst)) {
                place += 1;
                if let Some(kind @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) = call.intrinsic(context)
                    && let Some(slot) = call.arguments.first().and_then(|slot| slot.as_inst())
                {
                    markers.entry(slot).or_default().push(Marker {
                        place,
                        block,
                        starts: kind == Intrinsic::LifetimeStart,
                    });
                }
            }
            place += 1;
            bounds[block] = (start, place);
        }
        let mut tracer = Tracer {
            body,
            bounds,
            visitors: SideTable::default(),
            steps_left: MAX_STEPS_PER_INSTRUCTION * body.inst_id_count(),
        };
        markers.into_iter().filter_map(|(slot, markers)| Some((slot, tracer.trace(slot, &markers)?))).collect()
    }
}

struct Marker {
    place: u32,
    block: ir::Block,
    starts: bool,
}

struct Tracer<'a> {
    body: &'a Body,
    bounds: Table<ir::Block, (u32, u32)>,
    visitors: SideTable<ir::Block, Option<Inst>>,
    steps_left: usize,
}

impl Tracer<'_> {
    /// `None` for a slot that is alive from the start, or if time is up.
    fn trace(&mut self, slot: Inst, markers: &[Marker]) -> Option<Life> {
        let mut pending: Vec<_> =
            markers.iter().filter(|marker| marker.starts).map(|marker| (marker.block, marker.place)).collect();
        let mut life = Life::new();
        while let Some((block, start)) = pending.pop() {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let next = markers
                .get(markers.partition_point(|marker| marker.place <= start))
                .filter(|marker| marker.block == block);
            life.push((start, next.map_or(self.bounds[block].1, |marker| marker.place)));
            let successors = self.body.successors(block).filter(|_| next.is_none());
            pending.extend(
                successors
                    .filter(|&to| self.visitors[to].replace(slot) != Some(slot))
                    .map(|to| (to, self.bounds[to].0)),
            );
        }
        life.sort_unstable();
        (!life.is_empty()).then_some(life)
    }
}

fn meet(first: &Life, second: &Life) -> bool {
    first.iter().any(|&(start, end)| {
        second.get(second.partition_point(|range| range.1 <= start)).is_some_and(|range| range.0 < end)
    })
}
