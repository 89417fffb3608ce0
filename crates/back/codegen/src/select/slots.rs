//! Stack slots for the `alloca`s of a fixed size, with stack colouring: those whose lifetimes are disjoint share a
//! slot.
//!
//! Lifetimes come from the `llvm.lifetime` markers. Slots are shared first-fit, the largest `alloca` first.

use bezoar_ir::{self as ir, Align, Body, Inst, Intrinsic, Op, SideTable, Table};
use rustc_hash::FxHashMap;

use super::Selection;
use crate::frame::{Slot, SlotKind};
use crate::prepare;

/// How many blocks all lifetimes together are followed through, for each instruction.
const MAX_STEPS_PER_INSTRUCTION: usize = 32;
/// How many slots an `alloca` is tried in.
const MAX_TRIES: usize = 48;

/// Sorted ranges of instruction positions.
type Lifetime = Vec<(u32, u32)>;

struct StaticAlloca {
    inst: Inst,
    size: u64,
    align: Align,
    kind: SlotKind,
    /// Whether a stack protector has decided its kind.
    is_protected: bool,
}

impl<P> Selection<'_, P> {
    pub(super) fn assign_slots(&mut self, stack_align: Align) {
        // After a second return, a variable is alive again that has ended since the first.
        let mut lifetimes =
            if self.optimise && !self.function.returns_twice { self.lifetimes() } else { FxHashMap::default() };
        let entry = self.body.insts(self.body.entry());
        let mut allocas: Vec<_> = entry.filter_map(|inst| self.static_alloca(inst, stack_align)).collect();
        if !lifetimes.is_empty() {
            allocas.sort_by_key(|alloca| std::cmp::Reverse(alloca.size));
        }
        let is_protected = allocas.iter().any(|alloca| alloca.is_protected);
        let frame = &mut self.function.frame;
        let mut shared: Vec<(Slot, Lifetime)> = Vec::new();
        for StaticAlloca { inst, size, align, kind, .. } in allocas {
            let Some(lifetime) = lifetimes.remove(&inst) else {
                self.facts[inst].slot = Some(frame.new_slot(size, align, kind));
                continue;
            };
            // A variable in an array's slot could lie between another array and the guard.
            let fits = |(slot, taken): &(Slot, Lifetime)| {
                (!is_protected || frame.slots[*slot].kind == kind) && !overlap(&lifetime, taken)
            };
            let index = shared.iter().take(MAX_TRIES).position(fits).unwrap_or(shared.len());
            if let Some((slot, taken)) = shared.get_mut(index) {
                let data = &mut frame.slots[*slot];
                data.align = data.align.max(align);
                data.kind = data.kind.max(kind);
                for range in lifetime {
                    taken.insert(taken.partition_point(|&other| other < range), range);
                }
            } else {
                shared.push((frame.new_slot(size, align, kind), lifetime));
            }
            self.facts[inst].slot = Some(shared[index].0);
        }
    }

    /// Describes an instruction of the entry block, if it is an `alloca` that gets a slot.
    fn static_alloca(&self, inst: Inst, stack_align: Align) -> Option<StaticAlloca> {
        let Op::Alloca { allocated, align, .. } = self.body.op(inst) else { return None };
        let count = self.context.as_u64(self.body.operands(inst)[0])?;
        if align > stack_align || (self.optimise && self.facts[inst].uses == 0) {
            return None;
        }
        let size = self.context.alloc_size(allocated).saturating_mul(count).max(1);
        let protected = prepare::protected_kind(self.context, self.body, inst);
        let is_scalar = count == 1 && !self.context.is_aggregate(allocated);
        let kind = protected.unwrap_or(if is_scalar { SlotKind::Variable } else { SlotKind::Array });
        Some(StaticAlloca { inst, size, align, kind, is_protected: protected.is_some() })
    }

    /// Where each `alloca` with markers may be alive.
    fn lifetimes(&self) -> FxHashMap<Inst, Lifetime> {
        let (context, body) = (self.context, self.body);
        let mut bounds = Table::<ir::Block, (u32, u32)>::filled((0, 0), body.block_id_count());
        let mut markers = std::collections::BTreeMap::<Inst, Vec<Marker>>::new();
        let mut position = 0;
        for block in self.function.blocks.values().iter().filter(|data| !data.is_edge).map(|data| data.origin) {
            let start = position;
            for call in body.insts(block).filter_map(|inst| body.as_call(context, inst)) {
                position += 1;
                if let Some(kind @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) = call.intrinsic(context)
                    && let Some(slot) = call.arguments.first().and_then(|slot| slot.as_inst())
                {
                    markers.entry(slot).or_default().push(Marker {
                        position,
                        block,
                        starts: kind == Intrinsic::LifetimeStart,
                    });
                }
            }
            position += 1;
            bounds[block] = (start, position);
        }
        let mut search = LifetimeSearch {
            body,
            bounds,
            visitors: SideTable::default(),
            steps_left: MAX_STEPS_PER_INSTRUCTION * body.inst_id_count(),
        };
        markers.into_iter().filter_map(|(slot, markers)| Some((slot, search.lifetime(slot, &markers)?))).collect()
    }
}

struct Marker {
    position: u32,
    block: ir::Block,
    starts: bool,
}

struct LifetimeSearch<'a> {
    body: &'a Body,
    bounds: Table<ir::Block, (u32, u32)>,
    visitors: SideTable<ir::Block, Option<Inst>>,
    steps_left: usize,
}

impl LifetimeSearch<'_> {
    /// `None` for a slot that is alive from the start, or once the budget is spent.
    fn lifetime(&mut self, slot: Inst, markers: &[Marker]) -> Option<Lifetime> {
        let mut pending: Vec<_> =
            markers.iter().filter(|marker| marker.starts).map(|marker| (marker.block, marker.position)).collect();
        let mut lifetime = Lifetime::new();
        while let Some((block, start)) = pending.pop() {
            self.steps_left = self.steps_left.checked_sub(1)?;
            let next = markers
                .get(markers.partition_point(|marker| marker.position <= start))
                .filter(|marker| marker.block == block);
            lifetime.push((start, next.map_or(self.bounds[block].1, |marker| marker.position)));
            if next.is_some() {
                continue;
            }
            for to in self.body.successors(block) {
                if self.visitors[to] != Some(slot) {
                    self.visitors[to] = Some(slot);
                    pending.push((to, self.bounds[to].0));
                }
            }
        }
        lifetime.sort_unstable();
        (!lifetime.is_empty()).then_some(lifetime)
    }
}

fn overlap(first: &Lifetime, second: &Lifetime) -> bool {
    first.iter().any(|&(start, end)| {
        second.get(second.partition_point(|range| range.1 <= start)).is_some_and(|range| range.0 < end)
    })
}
