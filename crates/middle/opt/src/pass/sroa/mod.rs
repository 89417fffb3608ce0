//! `sroa`: scalar replacement of aggregates. Each use of a stack slot covers a *slice* of its bytes. The slot is cut
//! into *partitions* at the ends of the slices, each partition gets a slot of its own, and `mem2reg` promotes those.
//!
//! A slot qualifies if all its uses are at constant offsets, and are loads, stores, lifetime markers, or copies and
//! fills of a constant size. A slot whose address goes through a phi or a select does not qualify. Splitting a slot
//! splits its copies, so the slots at their other ends are looked at again.
//!
//! Needs what `mem2reg` needs. Preserves the control-flow graph.

mod partitions;
mod records;
mod rewrite;
mod scalars;

use std::collections::VecDeque;

use bezoar_ir::*;

use super::mem2reg;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses};
use crate::context::PassContext;

const MAX_ROUNDS: usize = 8;
/// How often a slot and its partitions are looked at again. Two buffers that are copied to each other at an offset
/// would otherwise split each other all the way along.
const MAX_ATTEMPTS: u32 = 8;

id! {
    struct Slot;
}

/// One instruction's use of some bytes of a slot.
#[derive(Clone, Copy)]
struct Slice {
    inst: Inst,
    offset: u64,
    size: u64,
    kind: SliceKind,
}

#[derive(Clone, Copy, PartialEq)]
enum SliceKind {
    Load(Type),
    Store(Type),
    Fill,
    CopyIn,
    CopyOut,
    Marker { starts: bool },
}

struct SlotData {
    alloca: Inst,
    size: u64,
    qualifies: bool,
    is_pending: bool,
    /// How often it has been queued, counting the slot that it was split from.
    attempts: u32,
    slices: Vec<Slice>,
    /// The `getelementptr`s into it.
    addresses: Vec<Inst>,
}

impl SlotData {
    fn new(alloca: Inst, size: u64) -> Self {
        Self {
            alloca,
            size,
            qualifies: true,
            is_pending: false,
            attempts: 0,
            slices: Vec::new(),
            addresses: Vec::new(),
        }
    }
}

struct Splitter<'a> {
    context: &'a Context,
    body: &'a mut Body,
    slots: Table<Slot, SlotData>,
    /// For a pointer into a slot, the slot and the offset.
    slot_offsets: SideTable<Inst, Option<(Slot, u64)>>,
    /// The slots to split next. At first, those that have loads or stores, which give their partitions types.
    pending: VecDeque<Slot>,
    replacements: Replacements,
    declarations: records::Declarations,
}

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let first = mem2reg::promote(pass);
    let mut changed = first.promoted > 0;
    for _ in 0..MAX_ROUNDS {
        let count = split(pass);
        pass.counters.add("slots split", count);
        let outcome =
            if count > 0 || first.may_free_more { mem2reg::promote(pass) } else { mem2reg::Outcome::default() };
        changed |= count + outcome.promoted > 0;
        if !outcome.may_free_more {
            break;
        }
    }
    changed |= scalars::simplify(pass.context, pass.body);
    PreservedAnalyses::only::<Cfg>().if_changed(changed)
}

fn split(pass: &mut PassContext<'_>) -> usize {
    let (context, global) = (pass.context, pass.global);
    if !pass.body.insts(pass.body.entry()).any(|inst| matches!(pass.body.op(inst), Op::Alloca { .. })) {
        return 0;
    }
    let cfg = pass.analysis::<Cfg>();
    let mut splitter = Splitter {
        context,
        body: pass.body,
        slots: Table::default(),
        slot_offsets: SideTable::default(),
        pending: VecDeque::new(),
        replacements: Replacements::default(),
        declarations: records::Declarations::default(),
    };
    splitter.collect_slices(global, &cfg);
    if !splitter.slots.values().iter().any(|data| data.qualifies) {
        return 0;
    }
    splitter.declarations = records::Declarations::new(splitter.body);
    let is_typed = |data: &SlotData| {
        data.slices.iter().any(|slice| matches!(slice.kind, SliceKind::Load(_) | SliceKind::Store(_)))
    };
    for slot in splitter.slots.ids() {
        if is_typed(&splitter.slots[slot]) {
            splitter.enqueue(slot);
        }
    }
    let mut untyped = splitter.slots.ids();
    let mut count = 0;
    while let Some(slot) = splitter.pending.pop_front().or_else(|| untyped.next()) {
        splitter.slots[slot].is_pending = false;
        if splitter.slots[slot].qualifies {
            count += usize::from(splitter.split(slot));
        }
    }
    if !splitter.replacements.is_empty() {
        splitter.replacements.apply(pass.body);
    }
    count
}

impl Splitter<'_> {
    fn slot_offset(&self, pointer: Value) -> Option<(Slot, u64)> {
        self.slot_offsets[pointer.as_inst()?]
    }

    fn enqueue(&mut self, slot: Slot) {
        let data = &mut self.slots[slot];
        if !data.is_pending && data.attempts < MAX_ATTEMPTS {
            data.is_pending = true;
            data.attempts += 1;
            self.pending.push_back(slot);
        }
    }

    fn collect_slices(&mut self, global: Global, cfg: &Cfg) {
        let function = FunctionRef { context: self.context, global, body: self.body };
        let body = function.body;
        let unreachable = body.blocks().filter(|&block| !cfg.is_reachable(block));
        let blocks = cfg.reverse_postorder().iter().copied().chain(unreachable);
        for (block, inst) in blocks.flat_map(|block| body.insts(block).map(move |inst| (block, inst))) {
            let (op, operands) = (body.op(inst), body.operands(inst));
            if block == body.entry()
                && let Some(size) = slot_size(function, inst)
            {
                self.slot_offsets[inst] = Some((self.slots.push(SlotData::new(inst, size)), 0));
            }
            // A phi's operands may come later in this order, so phis are looked at afterwards.
            if op == Op::Phi {
                continue;
            }
            for (index, &operand) in operands.iter().enumerate() {
                let Some((slot, offset)) = self.slot_offset(operand) else { continue };
                let data = &mut self.slots[slot];
                if !data.qualifies {
                    continue;
                }
                if let Op::GetElementPtr { source } = op
                    && let Some(step) = function.constant_offset(body[inst].ty, source, operands[1..].iter().copied())
                    && cfg.is_reachable(block)
                {
                    data.addresses.push(inst);
                    self.slot_offsets[inst] = Some((slot, offset.wrapping_add_signed(step)));
                    continue;
                }
                let fits = |&(_, size): &(SliceKind, u64)| offset.checked_add(size).is_some_and(|end| end <= data.size);
                match classify(function, inst, index).filter(fits) {
                    Some((kind, size)) => data.slices.push(Slice { inst, offset, size, kind }),
                    None => data.qualifies = false,
                }
            }
        }
        for &operand in body.blocks().flat_map(|block| body.phis(block)).flat_map(|phi| body.operands(phi)) {
            if let Some((slot, _)) = self.slot_offset(operand) {
                self.slots[slot].qualifies = false;
            }
        }
    }
}

/// The size of an `alloca` that may be split.
#[inline]
fn slot_size(function: FunctionRef<'_>, inst: Inst) -> Option<u64> {
    let Op::Alloca { allocated, swifterror: false, inalloca: false, .. } = function.body.op(inst) else { return None };
    let count = function.context.as_u64(function.body.operands(inst)[0])?;
    if function.is_scalable(allocated) { None } else { function.context.alloc_size(allocated).checked_mul(count) }
}

/// What an instruction does through its operand `index`, and to how many bytes.
fn classify(function: FunctionRef<'_>, inst: Inst, index: usize) -> Option<(SliceKind, u64)> {
    let (context, operands) = (function.context, function.body.operands(inst));
    let block = |kind| {
        let is_volatile = !context.is_zero(operands[4]);
        if is_volatile { None } else { Some((kind, context.as_u64(operands[3])?)) }
    };
    match (function.body.op(inst), index) {
        (Op::Load(access), 0) if !access.volatile => {
            Some((SliceKind::Load(function.body[inst].ty), function.fixed_size(function.body[inst].ty)?))
        }
        (Op::Store(access), 1) if !access.volatile => {
            Some((SliceKind::Store(function.type_of(operands[0])), function.fixed_size(function.type_of(operands[0]))?))
        }
        (Op::Call(..), _) => match (function.intrinsic(inst)?, index) {
            (Intrinsic::Memset, 1) if context.as_int(operands[2]).is_some() => block(SliceKind::Fill),
            (Intrinsic::Memcpy | Intrinsic::Memmove, 1) => block(SliceKind::CopyIn),
            (Intrinsic::Memcpy | Intrinsic::Memmove, 2) => block(SliceKind::CopyOut),
            (marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), _) => {
                Some((SliceKind::Marker { starts: marker == Intrinsic::LifetimeStart }, 0))
            }
            _ => None,
        },
        _ => None,
    }
}
