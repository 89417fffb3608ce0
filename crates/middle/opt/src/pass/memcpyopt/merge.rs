//! Stack slot merging: if the last use of a temporary copies all of it, its contents are built in the destination from
//! the start. This covers what LLVM calls the call slot and stack move optimisations.

use bezoar_ir::*;

use crate::analysis::alias::{AliasAnalysis, is_provenance_uncaptured, observes_address};
use crate::analysis::effects::is_lifetime_marker;
use crate::analysis::{Analyses, Cfg, Dominators, FunctionRef, Loops, Uses, dereferenceable_bytes};
use crate::context::PassContext;
use crate::utility::edges;

/// The most uses of a slot, and the most instructions between its first use and the copy.
const MAX_USES: usize = 96;
const MAX_DISTANCE: usize = 200;
/// The most pairs of an access and the end of a lifetime that are checked against each other.
const MAX_PAIRS: usize = 64;
/// The largest slot that a merge may leave without lifetime markers.
const MAX_UNMARKED_BYTES: u64 = 128;

/// All that is done with a slot whose address is never kept.
#[derive(Default)]
struct SlotUses {
    accesses: Vec<Inst>,
    markers: Vec<Inst>,
    /// Whether a callee may compare its address with another.
    is_address_observed: bool,
}

struct Merger<'a> {
    function: FunctionRef<'a>,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    /// For the loops and alias analysis, which few copies get far enough to need.
    analyses: &'a Analyses<'a>,
    uses: &'a Uses,
    /// Each reachable instruction's index in reverse postorder, from 1.
    times: SideTable<Inst, u32>,
    is_reducible: bool,
    returns: Vec<Inst>,
}

pub(super) fn run(pass: &mut PassContext<'_>) -> usize {
    let context = pass.context;
    let cfg = pass.analysis::<Cfg>();
    let dominators = pass.analysis::<Dominators>();
    let uses = pass.analysis::<Uses>();
    let function = pass.function();
    let body = function.body;
    let mut times = SideTable::<Inst, u32>::default();
    cfg.reverse_postorder()
        .iter()
        .flat_map(|&block| body.insts(block))
        .zip(1..)
        .for_each(|(inst, time)| times[inst] = time);
    let is_natural = |from, to| {
        times[edges::terminator(body, from)] < times[edges::terminator(body, to)] || dominators.dominates(to, from)
    };
    let is_reducible =
        cfg.reverse_postorder().iter().all(|&from| cfg.successors(from).iter().all(|&to| is_natural(from, to)));
    let returns =
        body.blocks().map(|block| edges::terminator(body, block)).filter(|&last| body.op(last) == Op::Ret).collect();
    let merger = Merger {
        function,
        returns,
        cfg: &cfg,
        dominators: &dominators,
        analyses: &pass.analyses,
        uses: &uses,
        times,
        is_reducible,
    };
    // An object takes part in one merge at a time, since each outdates what is known of it.
    let mut involved = rustc_hash::FxHashSet::default();
    let copies = body.all_insts().filter(|&inst| {
        merger.times[inst] > 0 && matches!(function.intrinsic(inst), Some(Intrinsic::Memcpy | Intrinsic::Memmove))
    });
    let mut plans = Vec::new();
    for plan in copies.filter_map(|copy| merger.plan(copy)) {
        let objects = [plan.temporary.into(), plan.object];
        if !objects.iter().any(|object| involved.contains(object)) {
            involved.extend(objects);
            plans.push(plan);
        }
    }
    let mut replacements = Replacements::default();
    plans.iter().for_each(|plan| plan.apply(context, pass.body, &mut replacements));
    replacements.apply(pass.body);
    plans.len()
}

struct Plan {
    temporary: Inst,
    object: Value,
    offset: u64,
    /// The copy, and the lifetime markers that no longer hold.
    removed: Vec<Inst>,
    /// The marker at which the destination's life now starts, if that is another.
    start: Option<Inst>,
    accesses: Vec<Inst>,
}

impl Plan {
    fn apply(&self, context: &Context, body: &mut Body, replacements: &mut Replacements) {
        let first = body.first_inst(body.entry()).expect("a block has a terminator");
        let mut builder = Builder::before(context, body, first);
        builder.location = None;
        let pointer = if self.offset == 0 { self.object } else { builder.offset(self.object, self.offset as i64) };
        if let Some(slot) = self.object.as_inst() {
            if let (Op::Alloca { align: needed, .. }, Op::Alloca { align, .. }) =
                (body.op(self.temporary), &mut body[slot].op)
            {
                *align = needed.max(*align);
            }
            if let Some(first) = body.first_inst(body.entry()).filter(|&first| first != slot) {
                body.remove_inst(slot);
                body.insert_before(first, slot);
            }
        }
        // The accesses were told apart by the copy between them, and may now be of one address.
        for &access in &self.accesses {
            body.retain_attachments(access, |it| {
                !matches!(it.kind, AttachmentKind::TBAA | AttachmentKind::NOALIAS | AttachmentKind::ALIAS_SCOPE)
            });
        }
        if let Some(start) = self.start {
            body.operands_mut(start)[1] = self.object;
        }
        self.removed.iter().chain([&self.temporary]).for_each(|&inst| body.remove_inst(inst));
        replacements.insert(self.temporary, pointer);
    }
}

impl Merger<'_> {
    fn slot_uses(&self, object: Value) -> Option<SlotUses> {
        let (context, body) = (self.function.context, self.function.body);
        let (mut uses, mut pointers) = (SlotUses::default(), vec![object]);
        while let Some(pointer) = pointers.pop() {
            for site in self.uses.of(pointer) {
                match (body.op(site.user), site.index) {
                    _ if uses.accesses.len() + uses.markers.len() > MAX_USES || self.times[site.user] == 0 => {
                        return None;
                    }
                    (Op::GetElementPtr { .. }, 0) => pointers.push(site.user.into()),
                    _ if is_lifetime_marker(context, body, site.user) => uses.markers.push(site.user),
                    (Op::Load(access), 0) | (Op::Store(access), 1) if access.is_plain() => {
                        uses.accesses.push(site.user)
                    }
                    (Op::Call(..) | Op::Invoke(_), index @ 1..) => {
                        let (call, index) = (self.function.call(site.user)?, index as usize - 1);
                        if !is_provenance_uncaptured(context, &call, index) {
                            return None;
                        }
                        uses.is_address_observed |= observes_address(context, &call, index);
                        uses.accesses.push(site.user);
                    }
                    _ => return None,
                }
            }
        }
        Some(uses)
    }

    fn precedes(&self, first: Inst, second: Inst) -> bool {
        self.times[first] < self.times[second]
            && self.dominators.dominates(self.function.body.block_of(first), self.function.body.block_of(second))
    }

    fn plan(&self, copy: Inst) -> Option<Plan> {
        let function = self.function;
        let [_, to, from, size, volatile] = function.body.first_operands(copy);
        let temporary = self.entry_slot(from)?;
        let (object, offset) = function.split_offset(to);
        let is_result = self.is_result(object);
        if object == from || !(is_result || self.entry_slot(object).is_some()) {
            return None; // only another slot, or the memory for the result, can be written early
        }
        if !function.context.is_zero(volatile) || function.type_of(to) != function.type_of(from) {
            return None;
        }
        let offset = u64::try_from(offset).ok()?;
        let (whole, needed) = dereferenceable_bytes(function, from)?;
        let (room, align) = dereferenceable_bytes(function, object)?;
        if function.context.as_u64(size) != Some(whole) || offset + whole > room {
            return None; // the temporary is not copied whole, or does not fit
        }
        if !offset.is_multiple_of(needed.bytes()) || (is_result && align < needed) {
            return None; // a slot's alignment can be raised, but not that of the result
        }
        let source = self.slot_uses(from).filter(|uses| self.ends_at(uses, copy))?;
        // Two objects have two addresses, so at most one of them may be seen. A result's is known to the caller.
        let is_hidden = || !is_result && self.slot_uses(object).is_some_and(|uses| !uses.is_address_observed);
        if source.is_address_observed && !is_hidden() {
            return None;
        }
        if !self.is_destination_free(object, &source, copy) {
            return None;
        }
        let (markers, start) = self.merged_lifetime(&source, object, room)?;
        let removed = [vec![copy], markers].concat();
        Some(Plan { temporary, object, offset, removed, start, accesses: source.accesses })
    }

    fn entry_slot(&self, value: Value) -> Option<Inst> {
        let body = self.function.body;
        value
            .as_inst()
            .filter(|&inst| matches!(body.op(inst), Op::Alloca { .. }) && body.block_of(inst) == body.entry())
    }

    /// Whether `object` is memory that the caller provides for the result, and that nothing else points to.
    fn is_result(&self, object: Value) -> bool {
        let attributes = object.as_parameter().map(|index| self.function.parameter_attributes(index));
        attributes.is_some_and(|it| it.has(AttributeKind::StructRet) && it.has(AttributeKind::NoAlias))
    }

    /// Whether nothing can tell that the destination is written before `copy`.
    fn is_destination_free(&self, object: Value, source: &SlotUses, copy: Inst) -> bool {
        let is_harmless = |&access: &Inst| {
            access == copy
                || self.precedes(copy, access)
                || (!source.accesses.contains(&access) && self.misses(access, copy))
        };
        let is_unused_before = || self.slot_uses(object).is_some_and(|uses| uses.accesses.iter().all(is_harmless));
        if !self.is_result(object) {
            return is_unused_before() || self.is_unaccessed_since(source, copy);
        }
        if !self.may_be_written_early(object) {
            return false;
        }
        let is_always_copied = || self.returns.iter().all(|&ret| self.precedes(copy, ret));
        self.is_unaccessed_since(source, copy) || (is_unused_before() && is_always_copied())
    }

    /// The markers that no longer hold, and the temporary's start if that becomes the destination's. A slot without
    /// markers shares its memory with no other, so a large one must not lose them.
    fn merged_lifetime(&self, source: &SlotUses, object: Value, size: u64) -> Option<(Vec<Inst>, Option<Inst>)> {
        let function = self.function;
        let markers = self.uses.users(object).filter(|&user| is_lifetime_marker(function.context, function.body, user));
        let (starts, ends): (Vec<Inst>, Vec<Inst>) = markers.partition(|&marker| self.is_start(marker));
        let own_starts: Vec<Inst> = source.markers.iter().copied().filter(|&marker| self.is_start(marker)).collect();
        match (&starts[..], &own_starts[..]) {
            ([], _) => {}
            (&[start], _) if self.is_alive_for(start, &ends, &source.accesses) => {
                return Some((source.markers.clone(), None));
            }
            (&[start], &[earlier])
                if self.may_start_at(object, start, earlier) && self.is_alive_for(earlier, &ends, &source.accesses) =>
            {
                let others = source.markers.iter().copied().filter(|&marker| marker != earlier);
                return Some((others.chain([start]).collect(), Some(earlier)));
            }
            (_, [_, ..]) if size > MAX_UNMARKED_BYTES => return None,
            _ => {}
        }
        Some(([&source.markers[..], &starts, &ends].concat(), None))
    }

    fn is_start(&self, marker: Inst) -> bool {
        self.function.intrinsic(marker) == Some(Intrinsic::LifetimeStart)
    }

    /// Whether each path to one of `accesses` has passed `start` since it last passed one of `ends`.
    fn is_alive_for(&self, start: Inst, ends: &[Inst], accesses: &[Inst]) -> bool {
        let body = self.function.body;
        let loops = self.analyses.get::<Loops>(body);
        let is_harmless = |&end: &Inst| {
            let is_before = |&access: &Inst| self.times[end] < self.times[access] && self.leads_to(end, access);
            // Going round a loop that holds the start passes the start again.
            loops.innermost(body.block_of(end)).is_none_or(|inner| loops.contains(inner, body.block_of(start)))
                && !accesses.iter().any(is_before)
        };
        ends.len() * accesses.len() <= MAX_PAIRS
            && accesses.iter().all(|&access| self.precedes(start, access))
            && ends.iter().all(is_harmless)
    }

    /// Whether the slot holds nothing of use at `earlier`, so that its life may start there.
    fn may_start_at(&self, object: Value, start: Inst, earlier: Inst) -> bool {
        let body = self.function.body;
        let runs_once = self.analyses.get::<Loops>(body).innermost(body.block_of(earlier)).is_none();
        let is_used_after = |uses: SlotUses| uses.accesses.iter().all(|&access| self.precedes(start, access));
        self.precedes(earlier, start) && (runs_once || self.slot_uses(object).is_some_and(is_used_after))
    }

    /// Whether no access can see what the slot held at `copy`.
    fn ends_at(&self, uses: &SlotUses, copy: Inst) -> bool {
        let body = self.function.body;
        let loops = self.analyses.get::<Loops>(body);
        let starts_afresh = |inner| {
            let is_start = |&marker: &Inst| self.is_start(marker) && loops.contains(inner, body.block_of(marker));
            uses.markers
                .iter()
                .copied()
                .filter(is_start)
                .any(|start| uses.accesses.iter().all(|&access| self.precedes(start, access)))
        };
        let is_before = |access: Inst| self.times[access] <= self.times[copy] || !self.leads_to(copy, access);
        self.is_reducible
            && uses.accesses.iter().all(|&access| is_before(access))
            && loops.innermost(body.block_of(copy)).is_none_or(starts_afresh)
    }

    /// Whether `later` may follow `copy` without going round a loop.
    fn leads_to(&self, copy: Inst, later: Inst) -> bool {
        let (body, cfg) = (self.function.body, self.cfg);
        let mut blocks = vec![body.block_of(later)];
        for index in 0..MAX_USES {
            let Some(&block) = blocks.get(index) else { return false };
            if block == body.block_of(copy) || cfg.predecessors(block).len() > MAX_USES {
                break;
            }
            for &from in cfg.predecessors(block) {
                if self.times[edges::terminator(body, from)] > self.times[copy] && !blocks.contains(&from) {
                    blocks.push(from);
                }
            }
        }
        true
    }

    /// Whether `access` leaves alone the bytes that `copy` writes.
    fn misses(&self, access: Inst, copy: Inst) -> bool {
        let aliases = self.analyses.get::<AliasAnalysis>(self.function.body);
        let written = aliases.memory_op(self.function, copy).and_then(|memory_op| memory_op.destination().copied());
        let memory_op = aliases.memory_op(self.function, access);
        written.is_some_and(|written| {
            memory_op.is_none_or(|memory_op| !aliases.may_access(self.function, access, &memory_op, &written.untyped()))
        })
    }

    /// Whether the caller cannot tell that its result was written before an exception.
    fn may_be_written_early(&self, result: Value) -> bool {
        let attributes = self.function.parameter_attributes(result.as_parameter().unwrap_or(0));
        attributes.has(AttributeKind::Writable)
            && (attributes.has(AttributeKind::DeadOnUnwind) || self.function.attributes().has(AttributeKind::NoUnwind))
    }

    /// Whether the temporary is only accessed just before `copy`, and the destination not at all in that stretch.
    fn is_unaccessed_since(&self, source: &SlotUses, copy: Inst) -> bool {
        let body = self.function.body;
        let Some(&first) = source
            .accesses
            .iter()
            .min_by_key(|&&access| self.times[access])
            .filter(|&&first| body.parent(first) == body.parent(copy))
        else {
            return false;
        };
        let mut between =
            std::iter::successors(Some(first), |&inst| body.next_inst(inst)).take_while(|&inst| inst != copy);
        source.accesses.iter().all(|&access| self.times[access] <= self.times[copy])
            && (self.times[copy] - self.times[first]) as usize <= MAX_DISTANCE
            && between.all(|inst| is_lifetime_marker(self.function.context, body, inst) || self.misses(inst, copy))
    }
}
