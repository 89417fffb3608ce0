//! `sroa`: scalar replacement of aggregates. Each use of a stack slot covers a *slice* of its bytes. The slot is cut
//! into *partitions* at the ends of the slices, each partition gets a slot of its own, and `mem2reg` promotes those.
//!
//! A slot qualifies if all its uses are at constant offsets, and are loads, stores, lifetime markers, or copies and
//! fills of a constant size. A slot whose address goes through a phi or a select does not qualify.
//!
//! Needs what `mem2reg` needs. Preserves the control-flow graph.

mod partitions;
mod records;
mod rewrite;

use std::collections::VecDeque;

use bezoar_ir::*;

use super::mem2reg;
use crate::analysis::{Cfg, FunctionRef, PreservedAnalyses};
use crate::context::PassContext;

const MAX_ROUNDS: usize = 8;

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
    slices: Vec<Slice>,
    /// The `getelementptr`s into it.
    addresses: Vec<Inst>,
}

struct Splitter<'a> {
    context: &'a Context,
    body: &'a mut Body,
    slots: Table<Slot, SlotData>,
    /// For a pointer into a slot, the slot and the offset.
    slot_offsets: SideTable<Inst, Option<(Slot, u64)>>,
    /// The slots that have loads or stores, which give their partitions types. They are split first.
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
    splitter.declarations = records::Declarations::new(splitter.body);
    let is_typed = |data: &SlotData| {
        data.slices.iter().any(|slice| matches!(slice.kind, SliceKind::Load(_) | SliceKind::Store(_)))
    };
    splitter.pending.extend(splitter.slots.iter().filter(|(_, data)| is_typed(data)).map(|(slot, _)| slot));
    let mut untyped = splitter.slots.ids();
    let mut count = 0;
    while let Some(slot) = splitter.pending.pop_front().or_else(|| untyped.next()) {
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

    fn collect_slices(&mut self, global: Global, cfg: &Cfg) {
        let (context, body) = (self.context, &*self.body);
        let function = FunctionRef { context, global, body };
        let unreachable = body.blocks().filter(|&block| !cfg.is_reachable(block));
        for (block, inst) in cfg
            .reverse_postorder()
            .iter()
            .copied()
            .chain(unreachable)
            .flat_map(|block| body.insts(block).map(move |inst| (block, inst)))
        {
            let (op, operands) = (body.op(inst), body.operands(inst));
            if let Op::Alloca { allocated, swifterror: false, inalloca: false, .. } = op
                && let Some(size) =
                    context.as_u64(operands[0]).and_then(|count| context.alloc_size(allocated).checked_mul(count))
                && block == body.entry()
                && !function.is_scalable(allocated)
            {
                self.slot_offsets[inst] = Some((
                    self.slots.push(SlotData {
                        alloca: inst,
                        size,
                        qualifies: true,
                        slices: Vec::new(),
                        addresses: Vec::new(),
                    }),
                    0,
                ));
            }
            // A phi's operands may come later in this order, so phis are looked at afterwards.
            if op == Op::Phi {
                continue;
            }
            for (index, &operand) in operands.iter().enumerate() {
                let Some((slot, offset)) = self.slot_offset(operand) else { continue };
                let data = &mut self.slots[slot];
                if let Op::GetElementPtr { source } = op
                    && let Some(step) = function.constant_offset(body[inst].ty, source, operands[1..].iter().copied())
                    && cfg.is_reachable(block)
                {
                    data.addresses.push(inst);
                    self.slot_offsets[inst] = Some((slot, offset.wrapping_add_signed(step)));
                    continue;
                }
                match classify(function, inst, index)
                    .filter(|&(_, size)| offset.checked_add(size).is_some_and(|end| end <= data.size))
                {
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
