//! Decides which of a coroutine's stack slots move into its frame, and which of those may share a field.
//!
//! A slot moves if a part may read what was written before it began, if a pointer into the slot is spilled, or if the
//! slot has escaped and is alive at a suspend point. Each question is answered by a search whose limit is in proportion
//! to the slot's uses. Where a search gives up, the slot moves, and shares nothing.

use bezoar_ir::*;
use rustc_hash::FxHashSet;

use super::normalise::Shape;
use super::resumed::Resumed;
use super::spills::{Spills, cannot_keep};
use super::suspends::SuspendKind;
use crate::analysis::alias::is_provenance_uncaptured;
use crate::analysis::{Cfg, FunctionRef, Use, Uses, effects};
use crate::pass::coroutines::worklist::{Worklist, closure};
use crate::pass::coroutines::{abi, calls};

/// The steps that a search may take for any slot, and for each direct use of the slot.
const STEPS_FOR_A_SLOT: usize = 1024;
const STEPS_FOR_A_USE: usize = 16;

/// A slot that moves into the frame.
pub(super) struct FrameSlot {
    pub alloca: Inst,
    pub size: u64,
    pub align: Align,
    /// The slots whose lifetimes may start during this one's. `None` if it needs a field of its own.
    pub neighbours: Option<Vec<Value>>,
    /// Whether it is used before there is a frame, so that its contents have to be copied there.
    pub is_used_early: bool,
}

#[derive(Default)]
pub(super) struct Slots {
    pub in_frame: Vec<FrameSlot>,
    /// Those that stay on the stack though their lifetimes may span a suspend point. The parts drop their markers.
    pub spanning: FxHashSet<Value>,
}

#[derive(Clone, Copy, PartialEq)]
enum Effect {
    /// It may read the slot, or let its address escape.
    Read,
    /// It writes a part of the slot.
    Write,
    /// It writes all of the slot.
    Overwrite,
    Marker,
}

/// What is done with a slot, through any pointer that is derived from it.
#[derive(Default)]
struct Usage {
    accesses: Vec<(Inst, Effect)>,
    escapes: Vec<Inst>,
    starts: Vec<Inst>,
    is_address_spilled: bool,
    /// An address that is computed before there is a frame, and used afterwards.
    early_address: Option<Inst>,
    is_incomplete: bool,
}

/// Where a slot may be alive.
#[derive(Default)]
struct LiveRange {
    has_suspend: bool,
    neighbours: Vec<Value>,
}

struct Placer<'a> {
    function: FunctionRef<'a>,
    shape: &'a Shape,
    resumed: &'a Resumed<'a>,
    spilled: FxHashSet<Value>,
    uses: Uses,
    /// Each instruction's index in its block.
    positions: SideTable<Inst, u32>,
    /// The instructions that start or end the lifetime of any slot.
    events: Lists<Block, Inst>,
    /// The blocks that end at a suspend point.
    suspends: FxHashSet<Block>,
    /// The instructions after an `llvm.coro.end` that returns from the parts.
    after_end: FxHashSet<Inst>,
}

pub(super) fn place(function: FunctionRef<'_>, shape: &Shape, resumed: &Resumed<'_>, spills: &Spills) -> Result<Slots> {
    let placer = Placer::new(function, shape, resumed, spills);
    let mut slots = Slots::default();
    for alloca in function.body.all_insts().filter(|&inst| matches!(function.body.op(inst), Op::Alloca { .. })) {
        placer.place(alloca, &mut slots)?;
    }
    Ok(slots)
}

fn after_ends(function: FunctionRef<'_>, cfg: &Cfg) -> FxHashSet<Inst> {
    let FunctionRef { context, body, .. } = function;
    let mut ends = calls::of(context, body, Intrinsic::CoroEnd);
    ends.retain(|&end| !calls::is_unwinding_end(context, body, end));
    let next = ends.iter().flat_map(|&end| cfg.successors(body.block_of(end))).copied();
    let blocks = closure(next, |block| cfg.successors(block));
    let rest = ends.iter().flat_map(|&end| std::iter::successors(Some(end), |&inst| body.next_inst(inst)));
    rest.chain(blocks.into_iter().flat_map(|block| body.insts(block))).collect()
}

impl<'a> Placer<'a> {
    fn new(function: FunctionRef<'a>, shape: &'a Shape, resumed: &'a Resumed<'a>, spills: &Spills) -> Self {
        let body = function.body;
        let (mut positions, mut events) = (SideTable::default(), Vec::new());
        for block in body.blocks() {
            for (position, inst) in (0..).zip(body.insts(block)) {
                positions[inst] = position;
                let is_restore = function.intrinsic(inst) == Some(Intrinsic::Stackrestore);
                if is_restore || effects::is_lifetime_marker(function.context, body, inst) {
                    events.push((block, inst));
                }
            }
        }
        // Once an exception has left the coroutine, only its cleanup runs, which names the slots that it needs.
        let suspends = shape.suspends.iter().filter(|suspend| suspend.kind != SuspendKind::Unwound);
        Self {
            function,
            shape,
            resumed,
            spilled: spills.values.iter().copied().collect(),
            uses: Uses::new(body),
            positions,
            events: Lists::group(body.block_id_count(), &events),
            suspends: suspends.map(|suspend| body.block_of(suspend.call)).collect(),
            after_end: after_ends(function, &shape.cfg),
        }
    }

    fn place(&self, alloca: Inst, slots: &mut Slots) -> Result<()> {
        let body = self.function.body;
        let limit = STEPS_FOR_A_SLOT + STEPS_FOR_A_USE * self.uses.of(alloca).count();
        let usage = self.usage(alloca, limit);
        let range = self.live_range(alloca, &usage, limit);
        let is_promise = self.shape.coroutine.promise == Some(alloca);
        if !is_promise && !self.has_to_move(alloca, &usage, range.as_ref(), limit) {
            if range.is_none_or(|range| range.has_suspend) {
                slots.spanning.insert(alloca.into());
            }
            return Ok(());
        }
        let (size, align) = self.movable_size(alloca, &usage)?;
        let is_early = |&(inst, effect): &(Inst, Effect)| {
            effect != Effect::Marker && inst != self.shape.coroutine.id && !self.shape.has_frame(body.block_of(inst))
        };
        let is_used_early = usage.is_incomplete || usage.accesses.iter().any(is_early);
        let neighbours = if is_used_early { None } else { range.map(|range| range.neighbours) };
        slots.in_frame.push(FrameSlot { alloca, size, align, neighbours, is_used_early });
        Ok(())
    }

    fn has_to_move(&self, alloca: Inst, usage: &Usage, range: Option<&LiveRange>, limit: usize) -> bool {
        let body = self.function.body;
        if body.attachment(alloca, AttachmentKind::CORO_OUTSIDE_FRAME).is_some() {
            return false;
        }
        if usage.is_address_spilled || usage.is_incomplete {
            return true;
        }
        let accesses = || usage.accesses.iter().filter(|access| access.1 != Effect::Marker).map(|access| access.0);
        if !accesses().any(|inst| self.shape.has_frame(body.block_of(inst))) {
            return false; // nothing could find it in the frame
        }
        if accesses().any(|inst| self.after_end.contains(&inst)) && !accesses().any(|inst| self.resumed.runs(inst)) {
            return false; // it holds the ramp's result, which is needed when the frame may be gone
        }
        let may_be_used_later = |&escape: &Inst| self.shape.before_suspension.contains(&body.block_of(escape));
        let is_exposed = usage.escapes.iter().any(may_be_used_later) && range.is_none_or(|range| range.has_suspend);
        is_exposed || self.is_read_on_entry(alloca, usage, limit)
    }

    fn movable_size(&self, alloca: Inst, usage: &Usage) -> Result<(u64, Align)> {
        let FunctionRef { context, body, .. } = self.function;
        let refuse = |what, inst: Inst| Err(cannot_keep(what, body[inst].position));
        match (body.op(alloca), abi::fixed_slot(context, body, alloca), usage.early_address) {
            (_, None, _) => refuse("an `alloca` whose size is not a constant", alloca),
            (_, _, Some(address)) => refuse("an address that is chosen before llvm.coro.begin", address),
            (Op::Alloca { allocated, inalloca: false, swifterror: false, .. }, Some(shape), _)
                if !self.function.is_scalable(allocated) =>
            {
                Ok(shape)
            }
            _ => refuse("an `alloca` that is `inalloca`, `swifterror` or scalable", alloca),
        }
    }

    fn usage(&self, alloca: Inst, mut steps_left: usize) -> Usage {
        let body = self.function.body;
        let mut usage = Usage::default();
        let (mut pending, mut seen) = (vec![alloca], FxHashSet::default());
        while let Some(pointer) = pending.pop() {
            usage.is_address_spilled |= self.spilled.contains(&pointer.into());
            let is_early = pointer != alloca && !self.shape.has_frame(body.block_of(pointer));
            for site in self.uses.of(pointer) {
                let Some(left) = steps_left.checked_sub(1) else { return Usage { is_incomplete: true, ..usage } };
                steps_left = left;
                if is_early && self.shape.has_frame(site.block(body)) {
                    usage.early_address = Some(pointer);
                }
                self.note_use(alloca, pointer, site, &mut usage);
                if self.derives_address(site.user) && !seen.contains(&site.user) {
                    seen.insert(site.user);
                    pending.push(site.user);
                }
            }
        }
        usage
    }

    /// Whether the result may be the address that an operand is, or stand for it.
    fn derives_address(&self, inst: Inst) -> bool {
        let (op, ty) = (self.function.body.op(inst), self.function.body[inst].ty);
        let is_pointer_intrinsic = self.function.intrinsic(inst).is_some() && ty.is_pointer();
        let is_computed = op == Op::Phi || (effects::is_arithmetic(op) && !matches!(op, Op::ICmp(_)));
        is_computed || (is_pointer_intrinsic && inst != self.shape.coroutine.begin)
    }

    fn note_use(&self, alloca: Inst, pointer: Inst, Use { user, index }: Use, usage: &mut Usage) {
        let FunctionRef { context, body, .. } = self.function;
        let operands = body.operands(user);
        let whole = abi::fixed_slot(context, body, alloca).map(|(size, _)| size);
        let write = |size| if pointer == alloca && size == whole { Effect::Overwrite } else { Effect::Write };
        let (effect, escapes) = match (body.op(user), self.function.intrinsic(user), index) {
            (Op::Cast(CastOp::PtrToInt), ..) => (Effect::Read, true),
            (op, ..) if op == Op::Phi || effects::is_arithmetic(op) => return,
            (Op::Load(_), ..) => (Effect::Read, false),
            (Op::Store(_), _, 1) => (write(Some(context.alloc_size(self.function.type_of(operands[0])))), false),
            (_, Some(Intrinsic::Memcpy | Intrinsic::Memset), 1) => (write(context.as_u64(operands[3])), false),
            (_, Some(Intrinsic::LifetimeEnd), _) => (Effect::Marker, false),
            (_, Some(Intrinsic::LifetimeStart), _) => {
                usage.starts.push(user);
                (Effect::Marker, false)
            }
            _ => {
                let is_lent = |call| index > 0 && is_provenance_uncaptured(context, &call, index as usize - 1);
                (Effect::Read, !self.function.call(user).is_some_and(is_lent))
            }
        };
        usage.accesses.push((user, effect));
        if escapes {
            usage.escapes.push(user);
        }
    }

    /// Follows the slot from where its life starts to where it ends. `None` if that is not known.
    fn live_range(&self, alloca: Inst, usage: &Usage, mut steps_left: usize) -> Option<LiveRange> {
        let FunctionRef { context, body, .. } = self.function;
        let is_dynamic = abi::fixed_slot(context, body, alloca).is_none();
        let starts = if is_dynamic { &[alloca][..] } else { &usage.starts };
        if starts.is_empty() || usage.is_incomplete {
            return None;
        }
        let mut starts = starts.iter().map(|&start| (body.block_of(start), self.positions[start] + 1));
        let (mut range, mut blocks) = (LiveRange::default(), Worklist::default());
        'paths: while let Some((block, position)) = starts.next().or_else(|| Some((blocks.pop()?, 0))) {
            let events = &self.events[block];
            for &event in &events[events.partition_point(|&event| self.positions[event] < position)..] {
                steps_left = steps_left.checked_sub(1)?;
                let operand = body.operands(event)[1];
                match self.function.intrinsic(event) {
                    Some(Intrinsic::Stackrestore) if is_dynamic && self.precedes(operand, alloca) => continue 'paths,
                    _ if !is_dynamic && operand == alloca.into() => continue 'paths,
                    Some(Intrinsic::LifetimeStart) => range.neighbours.push(operand),
                    _ => {}
                }
            }
            range.has_suspend |= self.suspends.contains(&block);
            let successors = self.shape.cfg.successors(block);
            steps_left = steps_left.checked_sub(successors.len())?;
            blocks.extend(successors.iter().copied());
        }
        Some(range)
    }

    /// Whether `value` is an instruction that is sure to have run before `inst`.
    fn precedes(&self, value: Value, inst: Inst) -> bool {
        value.as_inst().is_some_and(|first| {
            let [above, below] = [first, inst].map(|inst| self.function.body.block_of(inst));
            if above == below {
                self.positions[first] < self.positions[inst]
            } else {
                self.shape.dominates(above, below)
            }
        })
    }

    /// Whether a part may read the slot before it has overwritten it. This is backward liveness for one variable.
    fn is_read_on_entry(&self, alloca: Inst, usage: &Usage, mut steps_left: usize) -> bool {
        let (body, resumed) = (self.function.body, self.resumed);
        let mut accesses: Vec<_> = usage.accesses.iter().copied().chain([(alloca, Effect::Overwrite)]).collect();
        accesses.retain(|&(inst, effect)| effect != Effect::Write && resumed.runs(inst));
        accesses.sort_by_key(|&(inst, effect)| (self.positions[inst], effect != Effect::Read));
        let (mut killing, mut live_in) = (FxHashSet::default(), Worklist::default());
        for (inst, effect) in accesses {
            let block = body.block_of(inst);
            if effect != Effect::Read {
                killing.insert(block);
            } else if !killing.contains(&block) {
                live_in.extend([block]);
            }
        }
        while let Some(block) = live_in.pop() {
            let predecessors = resumed.cfg.predecessors(block);
            if block == resumed.body.entry() || steps_left < predecessors.len() {
                return true;
            }
            steps_left -= predecessors.len();
            let is_open = |from: &Block| resumed.cfg.is_reachable(*from) && !killing.contains(from);
            live_in.extend(predecessors.iter().copied().filter(is_open));
        }
        false
    }
}
