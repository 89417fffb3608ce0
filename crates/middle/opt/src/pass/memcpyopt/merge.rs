//! Where a temporary ends by being copied whole, builds its contents in the destination from the start.

use bezoar_ir::*;

use crate::Subject;
use crate::analysis::alias::{Aliases, is_only_lent, observes_address};
use crate::analysis::{View, extent};
use crate::utility::cfg::Cfg;
use crate::utility::edges;
use crate::utility::effects::is_lifetime_marker;
use crate::utility::uses::Uses;

/// The most uses of a slot, and the most instructions between its first use and the copy.
const MAX_USES: usize = 96;
const MAX_DISTANCE: usize = 200;
/// The most pairs of an access and the end of a lifetime that are held against each other.
const MAX_PAIRS: usize = 64;
/// The largest slot that a merge may leave without lifetime markers.
const MAX_UNMARKED_BYTES: u64 = 128;

/// All that is done with a slot whose address is never kept.
#[derive(Default)]
struct Life {
    accesses: Vec<Inst>,
    markers: Vec<Inst>,
    /// Whether a callee may compare its address with another.
    is_address_observed: bool,
}

struct Merger<'a> {
    view: View<'a>,
    cfg: &'a Cfg,
    aliases: Aliases,
    uses: Uses,
    /// Each reachable instruction's place in reverse postorder, from 1.
    times: SideTable<Inst, u32>,
    is_reducible: bool,
    returns: Vec<Inst>,
}

pub(super) fn run(subject: &mut Subject<'_>) -> usize {
    let (cfg, context) = (subject.cfg(), subject.context);
    let (view, body) = (View { context, global: subject.global, body: subject.body }, &*subject.body);
    let mut times = SideTable::<Inst, u32>::default();
    cfg.flow
        .reverse_postorder()
        .iter()
        .flat_map(|&block| body.insts(block))
        .zip(1..)
        .for_each(|(inst, time)| times[inst] = time);
    let is_natural = |from, to| {
        times[edges::terminator(body, from)] < times[edges::terminator(body, to)]
            || cfg.dominators().dominates(to, from)
    };
    let is_reducible = cfg
        .flow
        .reverse_postorder()
        .iter()
        .all(|&from| cfg.flow.successors(from).iter().all(|&to| is_natural(from, to)));
    let returns =
        body.blocks().map(|block| edges::terminator(body, block)).filter(|&last| body.op(last) == Op::Ret).collect();
    let merger = Merger {
        view,
        returns,
        cfg: &cfg,
        aliases: Aliases::new(view, &cfg.flow),
        uses: Uses::new(body),
        times,
        is_reducible,
    };
    // An object takes part in one merge at a time, since each outdates what is known of it.
    let mut involved = rustc_hash::FxHashSet::default();
    let copies = body.all_insts().filter(|&inst| {
        merger.times[inst] > 0 && matches!(view.intrinsic(inst), Some(Intrinsic::Memcpy | Intrinsic::Memmove))
    });
    let plans: Vec<Plan> = copies
        .filter_map(|copy| merger.plan(copy))
        .filter(|plan| {
            let objects = [plan.temporary.into(), plan.object];
            !objects.iter().any(|object| involved.contains(object))
                && objects.into_iter().all(|object| involved.insert(object))
        })
        .collect();
    let mut replacements = Replacements::default();
    plans.iter().for_each(|plan| plan.carry_out(context, subject.body, &mut replacements));
    replacements.apply(subject.body);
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
    fn carry_out(&self, context: &Context, body: &mut Body, replacements: &mut Replacements) {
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
        // The accesses were told apart by the copy between them, and may now be of one place.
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
    fn life(&self, object: Value) -> Option<Life> {
        let (context, body) = (self.view.context, self.view.body);
        let (mut life, mut pointers) = (Life::default(), vec![object]);
        while let Some(pointer) = pointers.pop() {
            for site in self.uses.of(pointer) {
                match (body.op(site.user), site.index) {
                    _ if life.accesses.len() + life.markers.len() > MAX_USES || self.times[site.user] == 0 => {
                        return None;
                    }
                    (Op::GetElementPtr { .. }, 0) => pointers.push(site.user.into()),
                    _ if is_lifetime_marker(context, body, site.user) => life.markers.push(site.user),
                    (Op::Load(access), 0) | (Op::Store(access), 1) if access.is_plain() => {
                        life.accesses.push(site.user)
                    }
                    (Op::Call(..) | Op::Invoke(_), index @ 1..) => {
                        let (call, index) = (self.view.call(site.user)?, index as usize - 1);
                        if !is_only_lent(context, &call, index) {
                            return None;
                        }
                        life.is_address_observed |= observes_address(context, &call, index);
                        life.accesses.push(site.user);
                    }
                    _ => return None,
                }
            }
        }
        Some(life)
    }

    fn precedes(&self, first: Inst, second: Inst) -> bool {
        self.times[first] < self.times[second]
            && self.cfg.dominators().dominates(self.view.body.block_of(first), self.view.body.block_of(second))
    }

    fn plan(&self, copy: Inst) -> Option<Plan> {
        let (view, [_, to, from, size, volatile]) = (self.view, self.view.body.first_operands(copy));
        let is_slot = |value: Value| {
            value.as_inst().filter(|&inst| {
                matches!(view.body.op(inst), Op::Alloca { .. }) && view.body.block_of(inst) == view.body.entry()
            })
        };
        let (temporary, (object, offset)) = (is_slot(from)?, view.split_offset(to));
        let ((whole, needed), (room, align), offset) =
            (extent(view, from)?, extent(view, object)?, u64::try_from(offset).ok()?);
        let is_result = object.as_parameter().is_some_and(|index| {
            view.parameter_attributes(index).has(AttributeKind::StructRet)
                && view.parameter_attributes(index).has(AttributeKind::NoAlias)
        });
        let is_aligned = offset.is_multiple_of(needed.bytes()) && (!is_result || align >= needed);
        let fits = view.context.as_u64(size) == Some(whole)
            && offset + whole <= room
            && is_aligned
            && view.type_of(to) == view.type_of(from);
        if !fits || !view.context.is_zero(volatile) || object == from || !(is_result || is_slot(object).is_some()) {
            return None;
        }
        let source = self.life(from).filter(|life| self.ends_at(life, copy))?;
        // Two objects have two addresses, so at most one of them may be seen. A result's is known to the caller.
        let is_hidden = || !is_result && self.life(object).is_some_and(|life| !life.is_address_observed);
        if source.is_address_observed && !is_hidden() {
            return None;
        }
        let is_apart = |&access: &Inst| {
            access == copy
                || self.precedes(copy, access)
                || (!source.accesses.contains(&access) && self.misses(access, copy))
        };
        let is_fresh = || self.life(object).is_some_and(|life| life.accesses.iter().all(is_apart));
        let is_safe = match is_result {
            true => {
                self.may_be_written_early(object)
                    && (self.is_untouched_since(&source, copy)
                        || (is_fresh() && self.returns.iter().all(|&ret| self.precedes(copy, ret))))
            }
            false => is_fresh() || self.is_untouched_since(&source, copy),
        };
        if !is_safe {
            return None;
        }
        let (removed, start) = self.merged_lifetime(&source, object, room)?;
        Some(Plan {
            temporary,
            object,
            offset,
            removed: [vec![copy], removed].concat(),
            start,
            accesses: source.accesses,
        })
    }

    /// The markers that no longer hold, and the temporary's start if that becomes the destination's. A slot without
    /// markers shares its place with no other, so a large one must not lose them.
    fn merged_lifetime(&self, source: &Life, object: Value, size: u64) -> Option<(Vec<Inst>, Option<Inst>)> {
        let view = self.view;
        let markers = self.uses.users(object).filter(|&user| is_lifetime_marker(view.context, view.body, user));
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
        self.view.intrinsic(marker) == Some(Intrinsic::LifetimeStart)
    }

    /// Whether each path to one of `accesses` has passed `start` since it last passed one of `ends`.
    fn is_alive_for(&self, start: Inst, ends: &[Inst], accesses: &[Inst]) -> bool {
        let (body, loops) = (self.view.body, self.cfg.loops());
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
        let runs_once = self.cfg.loops().innermost(self.view.body.block_of(earlier)).is_none();
        let is_used_after = |life: Life| life.accesses.iter().all(|&access| self.precedes(start, access));
        self.precedes(earlier, start) && (runs_once || self.life(object).is_some_and(is_used_after))
    }

    /// Whether no access can see what the slot held at `copy`.
    fn ends_at(&self, life: &Life, copy: Inst) -> bool {
        let (body, loops) = (self.view.body, self.cfg.loops());
        let starts_afresh = |inner| {
            let is_start = |&marker: &Inst| self.is_start(marker) && loops.contains(inner, body.block_of(marker));
            life.markers
                .iter()
                .copied()
                .filter(is_start)
                .any(|start| life.accesses.iter().all(|&access| self.precedes(start, access)))
        };
        let is_before = |access: Inst| self.times[access] <= self.times[copy] || !self.leads_to(copy, access);
        self.is_reducible
            && life.accesses.iter().all(|&access| is_before(access))
            && loops.innermost(body.block_of(copy)).is_none_or(starts_afresh)
    }

    /// Whether `later` may follow `copy` without going round a loop.
    fn leads_to(&self, copy: Inst, later: Inst) -> bool {
        let (body, flow) = (self.view.body, &self.cfg.flow);
        let mut blocks = vec![body.block_of(later)];
        for index in 0..MAX_USES {
            let Some(&block) = blocks.get(index) else { return false };
            if block == body.block_of(copy) || flow.predecessors(block).len() > MAX_USES {
                break;
            }
            for &from in flow.predecessors(block) {
                blocks.extend(
                    (self.times[edges::terminator(body, from)] > self.times[copy] && !blocks.contains(&from))
                        .then_some(from),
                );
            }
        }
        true
    }

    /// Whether `access` leaves alone the bytes that `copy` writes.
    fn misses(&self, access: Inst, copy: Inst) -> bool {
        let written = self.aliases.touch(self.view, copy).and_then(|touch| touch.destination().copied());
        let touch = self.aliases.touch(self.view, access);
        written.is_some_and(|written| {
            touch.is_none_or(|touch| !self.aliases.may_access(self.view, access, &touch, &written.untyped()))
        })
    }

    /// Whether the caller cannot tell that its result was written before an exception.
    fn may_be_written_early(&self, result: Value) -> bool {
        let attributes = self.view.parameter_attributes(result.as_parameter().unwrap_or(0));
        attributes.has(AttributeKind::Writable)
            && (attributes.has(AttributeKind::DeadOnUnwind) || self.view.attributes().has(AttributeKind::NoUnwind))
    }

    /// Whether all of the temporary's life lies just before `copy`, with nothing between that touches the destination.
    fn is_untouched_since(&self, source: &Life, copy: Inst) -> bool {
        let body = self.view.body;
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
            && between.all(|inst| is_lifetime_marker(self.view.context, body, inst) || self.misses(inst, copy))
    }
}
