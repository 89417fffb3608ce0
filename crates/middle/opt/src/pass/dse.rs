//! `dse`: dead store elimination. A byte that is written is dead if, on every path from there, it is overwritten or its
//! lifetime ends before anything may read it. A write goes if all its bytes are dead, and a copy or a fill is shortened
//! if those at its ends are. Each write gets a bounded forward search; there is no memory SSA.
//!
//! Needs the control-flow graph, the dominators and alias analysis. Preserves the control-flow graph.

use std::ops::Range;

use bezoar_ir::*;
use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, ByteMasks, Location, MemoryOp, MemoryOps, ObjectKind};
use crate::analysis::{Cfg, Dominators, FunctionRef, PreservedAnalyses, effects};
use crate::context::PassContext;
use crate::utility::transfer::{self, AlignedPointer};
use crate::utility::{aliasing, edges};

/// How many accesses and blocks the search for one write may look at: if it is dead on unwinding, and if not.
const MAX_PRIVATE_STEPS: u32 = 256;
const MAX_STEPS: u32 = 32;
/// A copy or a fill is shortened by multiples of this many bytes, so that it needs no narrower accesses.
const TRIM_UNIT: u64 = 8;

pub fn run(pass: &mut PassContext<'_>) -> PreservedAnalyses {
    let is_write = |inst| match pass.body.op(inst) {
        Op::Store(_) => true,
        _ => matches!(
            pass.body.intrinsic(pass.context, inst),
            Some(Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset)
        ),
    };
    if !pass.body.all_insts().any(is_write) {
        return PreservedAnalyses::all();
    }
    let (cfg, dominators) = (pass.analysis::<Cfg>(), pass.analysis::<Dominators>());
    let aliases = pass.analysis::<AliasAnalysis>();
    let function = pass.function();
    let memory_ops = aliases.memory_ops(function, &cfg);
    let finder = Finder { function, cfg: &cfg, dominators: &dominators, aliases: &aliases, memory_ops: &memory_ops };
    let changes: Vec<_> = (0..memory_ops.all.len()).filter_map(|index| finder.needed_part(index)).collect();
    let mut has_lost_slot_write = false;
    for (index, needed) in &changes {
        let (inst, memory_op) = &memory_ops.all[*index];
        if !needed.is_empty() {
            build_part(&mut Builder::before(pass.context, pass.body, *inst), *inst, needed);
        }
        pass.body.remove_inst(*inst);
        has_lost_slot_write |= memory_op.destination().is_some_and(|to| to.kind == ObjectKind::Stack);
    }
    if has_lost_slot_write {
        for marker in markers_of_unused_slots(pass.function(), &aliases) {
            pass.body.remove_inst(marker);
        }
    }
    let removed = changes.iter().filter(|(_, needed)| needed.is_empty()).count();
    pass.counters.add("writes removed", removed);
    pass.counters.add("writes shortened", changes.len() - removed);
    PreservedAnalyses::only::<Cfg>().if_changed(!changes.is_empty())
}

/// Builds what a copy or a fill does to some of its bytes.
fn build_part(builder: &mut Builder<'_>, call: Inst, part: &Range<u64>) {
    let (context, [_, _, source, size]) = (builder.context, builder.body.first_operands(call));
    let size = builder.int_like(size, (part.end - part.start) as i64);
    let to = AlignedPointer::argument(context, builder.body, call, 0).offset(builder, part.start);
    let shorter = match builder.body.intrinsic(context, call) {
        Some(intrinsic @ (Intrinsic::Memcpy | Intrinsic::Memmove)) => {
            let from = AlignedPointer::argument(context, builder.body, call, 1).offset(builder, part.start);
            transfer::copy(builder, intrinsic, to, from, size)
        }
        _ => transfer::fill(builder, to, source, size),
    };
    aliasing::inherit_part(context, builder.body, shorter, call, part.clone());
}

/// The lifetime markers that are all that keeps their slots in the frame.
fn markers_of_unused_slots(function: FunctionRef<'_>, aliases: &AliasAnalysis) -> Vec<Inst> {
    let body = function.body;
    let mut is_used = Table::<Inst, bool>::filled(false, body.inst_id_count());
    let mut markers = Vec::new();
    for inst in body.all_insts() {
        if effects::is_lifetime_marker(function.context, body, inst) {
            markers.push(inst);
        } else if aliases.object(function, inst.into()) == inst.into() {
            let pointers = body.operands(inst).iter().filter(|operand| operand.as_inst().is_some());
            pointers.filter_map(|&it| aliases.object(function, it).as_inst()).for_each(|object| is_used[object] = true);
        }
    }
    markers.retain(|&marker| body.operands(marker)[1].as_inst().is_some_and(|slot| !is_used[slot]));
    markers
}

struct Finder<'a> {
    function: FunctionRef<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    aliases: &'a AliasAnalysis,
    memory_ops: &'a MemoryOps,
}

/// The search for the readers of one write.
struct Search<'a> {
    location: &'a Location,
    masks: ByteMasks,
    is_dead_on_return: bool,
    is_dead_on_unwind: bool,
    /// The bytes that may be read.
    needed: u64,
    /// If one of each of these masks' bytes is needed, the write stays as it is.
    decisive: [u64; 2],
    steps_left: u32,
}

impl Search<'_> {
    /// `None` ends the search.
    fn need(&mut self, bytes: u64) -> Option<()> {
        self.needed |= bytes;
        self.decisive.iter().any(|mask| self.needed & mask == 0).then_some(())
    }

    /// Which bytes another access is of, if that is known.
    fn range_of(&self, other: &Location) -> Option<Range<i64>> {
        let start = i64::from(other.offset) - i64::from(self.location.offset);
        let is_comparable = other.base == self.location.base && self.location.size.is_some();
        is_comparable.then_some(start..start + i64::from(other.size?))
    }
}

impl Finder<'_> {
    /// If the operation at `index` is a write that can do with less, gives that index and the bytes that it must keep.
    fn needed_part(&self, index: usize) -> Option<(usize, Range<u64>)> {
        let memory_op = &self.memory_ops.all[index].1;
        let location = memory_op.destination()?;
        let size = location.size.unwrap_or(1).max(1);
        let masks = ByteMasks::new(size);
        let (size, unit) = (u64::from(size), TRIM_UNIT as i64);
        let decisive = match memory_op {
            MemoryOp::Store(_) => [masks.all(); 2],
            _ => [masks.touched(0..unit), masks.touched(((size - 1) / TRIM_UNIT) as i64 * unit..i64::MAX)],
        };
        let attributes = location.object.as_parameter().map(|index| self.function.parameter_attributes(index));
        let has = |kind| attributes.is_some_and(|it| it.has(kind));
        let is_dead_on_return =
            location.kind == ObjectKind::Stack || has(AttributeKind::DeadOnReturn) || has(AttributeKind::ByVal);
        let is_dead_on_unwind = is_dead_on_return || has(AttributeKind::DeadOnUnwind);
        let steps_left = if is_dead_on_unwind { MAX_PRIVATE_STEPS } else { MAX_STEPS };
        let mut search =
            Search { location, masks, is_dead_on_return, is_dead_on_unwind, needed: 0, decisive, steps_left };
        self.find_readers(&mut search, index)?;
        if search.needed == 0 {
            return Some((index, 0..0));
        }
        let span = masks.span(search.needed);
        let part = span.start as u64 / TRIM_UNIT * TRIM_UNIT..(span.end as u64).next_multiple_of(TRIM_UNIT).min(size);
        (part != (0..size)).then_some((index, part))
    }

    fn find_readers(&self, search: &mut Search<'_>, write: usize) -> Option<()> {
        let own = self.function.body.block_of(self.memory_ops.all[write].0);
        // Blocks, each with the operation to start from and the bytes that still hold what was written.
        let mut pending = SmallVec::<[(Block, usize, u64); 16]>::from_slice(&[(own, write + 1, search.masks.all())]);
        for index in 0.. {
            let Some(&(block, start, bytes)) = pending.get(index) else { break };
            let bytes = self.surviving(search, start..self.memory_ops.range(block).end, bytes)?;
            if bytes == 0 {
                continue;
            }
            if self.hands_to_caller(search, block) {
                search.need(bytes)?;
            }
            for &next in self.cfg.successors(block) {
                search.steps_left = search.steps_left.checked_sub(2)?;
                let is_known = |&(other, _, known): &(Block, usize, u64)| other == next && bytes & !known == 0;
                if !self.can_follow(search, block, next) {
                    search.need(bytes)?;
                } else if !pending[1..].iter().any(is_known) {
                    pending.push((next, self.memory_ops.range(next).start, bytes));
                }
            }
        }
        Some(())
    }

    fn hands_to_caller(&self, search: &Search<'_>, block: Block) -> bool {
        match self.function.body.op(edges::terminator(self.function.body, block)) {
            Op::Ret => !search.is_dead_on_return,
            Op::Resume | Op::CleanupRet | Op::CatchSwitch { .. } => !search.is_dead_on_unwind,
            _ => false,
        }
    }

    /// Round a cycle the address may be another, and the caller's memory may be watched while the cycle spins.
    fn can_follow(&self, search: &Search<'_>, from: Block, to: Block) -> bool {
        let may_be_made_anew = |value: Value| {
            let block = value.as_inst().and_then(|inst| self.function.body.parent(inst));
            block.is_some_and(|block| self.dominators.dominates(to, block))
        };
        !may_be_made_anew(search.location.base)
            && !may_be_made_anew(search.location.object)
            && (search.is_dead_on_return || !self.dominators.dominates(to, from))
    }

    /// Which of `bytes` are neither needed nor overwritten by some operations.
    fn surviving(&self, search: &mut Search<'_>, indices: Range<usize>, mut bytes: u64) -> Option<u64> {
        let location = search.location;
        for (inst, memory_op) in &self.memory_ops.all[indices] {
            search.steps_left = search.steps_left.checked_sub(1)?;
            if self.ends_lifetime(*inst, memory_op, location) {
                return Some(0);
            }
            if !memory_op.continues() && !search.is_dead_on_unwind {
                search.need(bytes)?;
            } else if self.aliases.may_read(self.function, *inst, memory_op, location) {
                let range = match memory_op {
                    MemoryOp::Load(from) | MemoryOp::Copy { from, .. } => search.range_of(from),
                    _ => None,
                };
                search.need(range.map_or(bytes, |range| bytes & search.masks.touched(range)))?;
            }
            let overwritten = memory_op.destination().and_then(|to| search.range_of(to));
            bytes &= !search.needed & !overwritten.map_or(0, |range| search.masks.covered(range));
            if bytes == 0 {
                break;
            }
        }
        Some(bytes)
    }

    fn ends_lifetime(&self, inst: Inst, memory_op: &MemoryOp, location: &Location) -> bool {
        match memory_op {
            MemoryOp::Lifetime { slot, .. } => *slot == location.object,
            MemoryOp::Call { .. } if location.kind != ObjectKind::Stack => {
                freed_pointer(self.function, inst) == Some(location.object)
            }
            _ => false,
        }
    }
}

/// What a call gives back to its allocator, if its callee is declared as `allockind("free")`.
fn freed_pointer(function: FunctionRef<'_>, inst: Inst) -> Option<Value> {
    const FREE: u64 = 4;
    let (context, call) = (function.context, function.call(inst)?);
    let kind = context.function_attributes(call.callee_attributes(context)).number(AttributeKind::AllocKind)?;
    if kind & FREE == 0 || call.has(context, AttributeKind::NoBuiltin) {
        return None;
    }
    let is_freed = |&index: &usize| effects::argument_has(context, &call, index, AttributeKind::AllocPtr);
    (0..call.arguments.len()).find(is_freed).map(|index| call.arguments[index])
}
