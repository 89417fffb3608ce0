//! Copy forwarding: a copy, or a call that only reads an argument, takes its bytes from where they were copied from.
//! A `memmove` whose ends are apart becomes a `memcpy`.
//!
//! A bounded backward search looks for the one write that supplies the bytes on all paths.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::alias::{AliasAnalysis, Capture, Location, MemoryOp, MemoryOps, ObjectKind};
use crate::analysis::effects::argument_has;
use crate::analysis::{Cfg, FunctionRef, dereferenceable_bytes};
use crate::context::PassContext;
use crate::utility::aliasing;
use crate::utility::transfer::{self, AlignedPointer};

/// How many accesses and blocks the search for one copy's source looks back through.
const MAX_STEPS: usize = 128;

/// Where bytes can be had instead.
#[derive(Clone, Copy)]
enum Origin {
    /// With the copy that read them there.
    Memory(Location, Align, Inst),
    /// Each of them has this value.
    Fill(Value),
    Uninitialised,
}

/// Returns how many copies and arguments changed.
pub(super) fn run(pass: &mut PassContext<'_>) -> usize {
    let context = pass.context;
    let (cfg, aliases) = (pass.analysis::<Cfg>(), pass.analysis::<AliasAnalysis>());
    let function = pass.function();
    let mut search = Search {
        function,
        cfg: &cfg,
        aliases: &aliases,
        memory_ops: aliases.memory_ops(function, &cfg),
        filled: FxHashSet::default(),
        forwarded: FxHashMap::default(),
    };
    let (mut copies, mut arguments) = (Vec::new(), Vec::new());
    for index in 0..search.memory_ops.all.len() {
        let (inst, memory_op) = search.memory_ops.all[index];
        match memory_op {
            MemoryOp::Copy { to, from } => {
                if let Some(origin) = search.origin(index, &from) {
                    search.forwarded.insert(inst, origin);
                    let may_overlap =
                        matches!(origin, Origin::Memory(at, ..) if aliases.may_overlap(function, &at, &to));
                    copies.push((inst, to, origin, may_overlap));
                } else if function.intrinsic(inst) == Some(Intrinsic::Memmove)
                    && !aliases.may_overlap(function, &from, &to)
                {
                    let align = AlignedPointer::argument(context, function.body, inst, 1).align;
                    copies.push((inst, to, Origin::Memory(from, align, inst), false));
                }
                search.filled.insert(to.base);
            }
            MemoryOp::Fill(to) => _ = search.filled.insert(to.base),
            MemoryOp::Call { .. } => arguments.extend(search.arguments(index)),
            _ => {}
        }
    }
    for &(call, index, source) in &arguments {
        let pointer = Builder::before(context, pass.body, call).offset(source.base, source.offset.into());
        pass.body.operands_mut(call)[1 + index] = pointer;
        aliasing::forget(pass.body, call);
    }
    for &(copy, to, origin, may_overlap) in &copies {
        redirect(&mut Builder::before(context, pass.body, copy), copy, &to, origin, may_overlap);
        pass.body.remove_inst(copy);
    }
    copies.len() + arguments.len()
}

/// Builds what stands for `copy`, if anything is left to do.
fn redirect(builder: &mut Builder<'_>, copy: Inst, destination: &Location, origin: Origin, may_overlap: bool) {
    let (to, size) = (AlignedPointer::argument(builder.context, builder.body, copy, 0), builder.body.operands(copy)[3]);
    match origin {
        Origin::Memory(source, align, reader) if !source.is_same_as(destination) => {
            let from = AlignedPointer { pointer: builder.offset(source.base, source.offset.into()), align };
            let intrinsic = if may_overlap { Intrinsic::Memmove } else { Intrinsic::Memcpy };
            let new = transfer::copy(builder, intrinsic, to, from, size);
            aliasing::inherit_common(builder.context, builder.body, new, &[copy, reader]);
            // The read has moved, perhaps past a declaration.
            if reader != copy {
                aliasing::forget_scopes(builder.body, new);
            }
        }
        Origin::Fill(byte) => {
            let new = transfer::fill(builder, to, byte, size);
            aliasing::inherit_common(builder.context, builder.body, new, &[copy]);
        }
        Origin::Memory(..) | Origin::Uninitialised => {}
    }
}

struct Search<'a> {
    function: FunctionRef<'a>,
    cfg: &'a Cfg,
    aliases: &'a AliasAnalysis,
    memory_ops: MemoryOps,
    /// The bases that the copies and fills so far have written to.
    filled: FxHashSet<Value>,
    /// The copies so far that have a better origin.
    forwarded: FxHashMap<Inst, Origin>,
}

/// The indices of some memory operations.
type Indices = SmallVec<[u32; 32]>;

impl Search<'_> {
    fn may_write(&self, index: usize, location: &Location) -> bool {
        let (inst, memory_op) = &self.memory_ops.all[index];
        self.aliases.may_write(self.function, *inst, memory_op, location)
    }

    /// The operation that is the last to write `wanted` on every path to `reader`, and those on the way from there.
    /// There is no such operation if the bytes are uninitialised on every path.
    fn last_write(&self, reader: usize, wanted: &Location) -> Option<(Option<usize>, Indices)> {
        let body = self.function.body;
        let own = body.block_of(self.memory_ops.all[reader].0);
        let mut pending = SmallVec::<[(Block, usize); 16]>::from_slice(&[(own, reader)]);
        let (mut found, mut passed) = (None, Indices::new());
        for next in 0.. {
            let Some(&(block, end)) = pending.get(next) else { break };
            let earlier = (self.memory_ops.range(block).start..end).rev().take(MAX_STEPS + 1);
            let start = passed.len();
            passed
                .extend(earlier.clone().take_while(|&index| !self.may_write(index, wanted)).map(|index| index as u32));
            if passed.len() + pending.len() > MAX_STEPS {
                return None;
            }
            let writer = match earlier.clone().nth(passed.len() - start) {
                Some(index) if self.starts_lifetime(index, wanted) => None,
                Some(index) => Some(index),
                None if block == body.entry() && wanted.kind == ObjectKind::Stack => None,
                None => {
                    self.go_above(block, wanted, &mut pending)?;
                    continue;
                }
            };
            if *found.get_or_insert(writer) != writer {
                return None;
            }
        }
        Some((found?, passed))
    }

    fn starts_lifetime(&self, index: usize, wanted: &Location) -> bool {
        matches!(self.memory_ops.all[index].1, MemoryOp::Lifetime { slot, starts: true } if slot == wanted.object)
    }

    /// Adds the predecessors of `block` to the search, unless the address is not known there.
    fn go_above(&self, block: Block, wanted: &Location, pending: &mut SmallVec<[(Block, usize); 16]>) -> Option<()> {
        let (body, predecessors) = (self.function.body, self.cfg.predecessors(block));
        let defines_base = wanted.base.as_inst().is_some_and(|base| body.parent(base) == Some(block));
        if defines_base || !(1..=MAX_STEPS).contains(&predecessors.len()) {
            return None;
        }
        for &from in predecessors.iter().filter(|&&from| self.cfg.is_reachable(from)) {
            let whole = (from, self.memory_ops.range(from).end);
            if !pending.contains(&whole) {
                pending.push(whole);
            }
        }
        Some(())
    }

    fn origin(&self, reader: usize, wanted: &Location) -> Option<Origin> {
        if wanted.kind != ObjectKind::Stack && !self.filled.contains(&wanted.base) {
            return None;
        }
        let (writer, passed) = self.last_write(reader, wanted)?;
        let Some(writer) = writer else { return Some(Origin::Uninitialised) };
        let (inst, memory_op) = self.memory_ops.all[writer];
        let offset = memory_op.destination()?.offset_of(wanted)?;
        let (context, body) = (self.function.context, self.function.body);
        let stated = match memory_op {
            MemoryOp::Fill(_) => Origin::Fill(body.operands(inst)[2]),
            MemoryOp::Copy { from, .. } => {
                Origin::Memory(from, AlignedPointer::argument(context, body, inst, 1).align, inst)
            }
            _ => return None,
        };
        let still_valid = |origin: Origin, is_apart: bool| {
            let Origin::Memory(source, align, reader) = origin else { return Some(origin) };
            let source = source.without_promises().part(offset, wanted.size?);
            let is_overwritten = (!is_apart && self.may_write(writer, &source))
                || passed.iter().any(|&index| self.may_write(index as usize, &source));
            (!is_overwritten && source.base != wanted.base)
                .then(|| Origin::Memory(source, align.at_offset(offset.into()), reader))
        };
        let forwarded = self.forwarded.get(&inst).and_then(|&origin| still_valid(origin, false));
        forwarded.or_else(|| still_valid(stated, self.function.intrinsic(inst) == Some(Intrinsic::Memcpy)))
    }

    /// The arguments of a call that are fresh copies which it cannot tell from their originals.
    fn arguments(&self, index: usize) -> impl Iterator<Item = (Inst, usize, Location)> {
        let inst = self.memory_ops.all[index].0;
        let call = self.function.call(inst);
        let count = call.map_or(0, |call| call.arguments.len());
        (0..count).filter_map(move |position| Some((inst, position, self.original(index, &call?, position)?)))
    }

    fn original(&self, index: usize, call: &Call<'_>, position: usize) -> Option<Location> {
        let (function, context, argument) = (self.function, self.function.context, call.arguments[position]);
        if argument.as_inst().is_none() || !self.filled.contains(&argument) {
            return None;
        }
        let has = |kind| argument_has(context, call, position, kind);
        let is_only_read = has(AttributeKind::ReadOnly)
            && has(AttributeKind::NoAlias)
            && Capture::of(context, call, position) == Capture::NONE;
        if !has(AttributeKind::ByVal) && !is_only_read {
            return None;
        }
        let (size, needed) = dereferenceable_bytes(function, argument)?;
        let slot = self.aliases.location(function, self.memory_ops.all[index].0, argument, Some(size));
        let Origin::Memory(source, align, _) = self.origin(index, &slot.without_promises())? else { return None };
        let is_as_good = align >= needed && function.type_of(source.base) == function.type_of(argument);
        // A `byval` argument is copied before the callee can write to the source.
        (is_as_good && (has(AttributeKind::ByVal) || !self.may_write(index, &source))).then_some(source)
    }
}
