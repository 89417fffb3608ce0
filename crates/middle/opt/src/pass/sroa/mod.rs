//! Splits stack slots into the pieces that are accessed, and promotes those to SSA values.
//!
//! Leaves the control-flow graph as it was. A slot qualifies when all its uses are at constant offsets, and are plain
//! loads and stores, copies and fills of a constant size, or lifetime markers.

mod pieces;
mod records;
mod rewrite;

use std::collections::VecDeque;

use bezoar_ir::*;

use super::mem2reg;
use crate::analysis::View;
use crate::{Changed, Subject};

const MAX_ROUNDS: usize = 8;

id! {
    struct Slot;
}

/// One instruction's use of some bytes of a slot.
#[derive(Clone, Copy)]
struct Usage {
    inst: Inst,
    offset: u64,
    size: u64,
    kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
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
    usages: Vec<Usage>,
    /// The `getelementptr`s into it.
    addresses: Vec<Inst>,
}

struct Splitter<'a> {
    context: &'a Context,
    body: &'a mut Body,
    slots: Table<Slot, SlotData>,
    places: SideTable<Inst, Option<(Slot, u64)>>,
    /// The slots that have loads or stores, and so a shape.
    pending: VecDeque<Slot>,
    replacements: Replacements,
    declarations: records::Declarations,
}

pub fn run(subject: &mut Subject<'_>) -> Changed {
    let first = mem2reg::promote(subject);
    let mut changed = first.promoted > 0;
    for _ in 0..MAX_ROUNDS {
        let count = split(subject);
        subject.counters.add("slots split", count);
        let outcome =
            if count > 0 || first.may_free_more { mem2reg::promote(subject) } else { mem2reg::Outcome::default() };
        changed |= count + outcome.promoted > 0;
        if !outcome.may_free_more {
            break;
        }
    }
    Changed::instructions_if(changed)
}

fn split(subject: &mut Subject<'_>) -> usize {
    let (context, global) = (subject.context, subject.global);
    let (slots, places, pending, replacements, declarations) = Default::default();
    if !subject.body.insts(subject.body.entry()).any(|inst| matches!(subject.body.op(inst), Op::Alloca { .. })) {
        return 0;
    }
    let cfg = subject.cfg();
    let mut splitter = Splitter { context, body: subject.body, slots, places, pending, replacements, declarations };
    splitter.survey(global, &cfg.flow);
    splitter.declarations = records::Declarations::new(splitter.body);
    let has_shape =
        |data: &SlotData| data.usages.iter().any(|usage| matches!(usage.kind, Kind::Load(_) | Kind::Store(_)));
    splitter.pending.extend(splitter.slots.iter().filter(|(_, data)| has_shape(data)).map(|(slot, _)| slot));
    let mut shapeless = splitter.slots.ids();
    let mut count = 0;
    while let Some(slot) = splitter.pending.pop_front().or_else(|| shapeless.next()) {
        count += usize::from(splitter.slots[slot].qualifies && splitter.split(slot));
    }
    if !splitter.replacements.is_empty() {
        splitter.replacements.apply(subject.body);
    }
    count
}

impl Splitter<'_> {
    fn place(&self, pointer: Value) -> Option<(Slot, u64)> {
        self.places[pointer.as_inst()?]
    }

    fn survey(&mut self, global: Global, flow: &analysis::Flow) {
        let (context, body) = (self.context, &*self.body);
        let view = View { context, global, body };
        let unreachable = body.blocks().filter(|&block| !flow.is_reachable(block));
        for (block, inst) in flow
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
                && !view.is_scalable(allocated)
            {
                self.places[inst] = Some((
                    self.slots.push(SlotData {
                        alloca: inst,
                        size,
                        qualifies: true,
                        usages: Vec::new(),
                        addresses: Vec::new(),
                    }),
                    0,
                ));
            }
            for (index, &operand) in operands.iter().enumerate().filter(|_| op != Op::Phi) {
                let Some((slot, offset)) = self.place(operand) else { continue };
                let data = &mut self.slots[slot];
                if let Op::GetElementPtr { source } = op
                    && let Some(step) = body[inst]
                        .ty
                        .is_pointer()
                        .then(|| view.constant_offset(body[inst].ty, source, operands[1..].iter().copied()))
                        .flatten()
                    && flow.is_reachable(block)
                {
                    data.addresses.push(inst);
                    self.places[inst] = Some((slot, offset.wrapping_add_signed(step)));
                    continue;
                }
                match usage(view, inst, index)
                    .filter(|&(_, size)| offset.checked_add(size).is_some_and(|end| end <= data.size))
                {
                    Some((kind, size)) => data.usages.push(Usage { inst, offset, size, kind }),
                    None => data.qualifies = false,
                }
            }
        }
        for &operand in body.blocks().flat_map(|block| body.phis(block)).flat_map(|phi| body.operands(phi)) {
            self.place(operand).into_iter().for_each(|(slot, _)| self.slots[slot].qualifies = false);
        }
    }
}

/// What an instruction does through its operand `index`, and to how many bytes.
fn usage(view: View<'_>, inst: Inst, index: usize) -> Option<(Kind, u64)> {
    let (context, operands) = (view.context, view.body.operands(inst));
    let block = |kind| Some((kind, context.as_u64(operands[3]).filter(|_| context.is_zero(operands[4]))?));
    match (view.body.op(inst), index) {
        (Op::Load(access), 0) if !access.volatile => {
            Some((Kind::Load(view.body[inst].ty), view.fixed_size(view.body[inst].ty)?))
        }
        (Op::Store(access), 1) if !access.volatile => {
            Some((Kind::Store(view.type_of(operands[0])), view.fixed_size(view.type_of(operands[0]))?))
        }
        (Op::Call(..), _) => match (view.intrinsic(inst)?, index) {
            (Intrinsic::Memset, 1) if context.as_int(operands[2]).is_some() => block(Kind::Fill),
            (Intrinsic::Memcpy | Intrinsic::Memmove, 1) => block(Kind::CopyIn),
            (Intrinsic::Memcpy | Intrinsic::Memmove, 2) => block(Kind::CopyOut),
            (marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd), _) => {
                Some((Kind::Marker { starts: marker == Intrinsic::LifetimeStart }, 0))
            }
            _ => None,
        },
        _ => None,
    }
}
