//! Coalescing of stack slots, in the manner of a register allocator: if the two ends of a copy never hold different
//! values that are both still needed, they share one piece of memory, and the copy goes.
//!
//! The *guest* is a slot. It moves into its *host*, which is a slot that is at least as large, a `noalias` parameter or
//! a constant. This covers what LLVM calls the call slot and stack move optimisations, and reading a constant in place.

mod events;
mod interference;
mod sharing;

use bezoar_ir::*;

use self::events::{Candidate, Event, EventKind, Object, ObjectData};
use self::interference::{Pair, Solver, Step};
use self::sharing::{GUEST, HOST, Sharing, Side};
use crate::analysis::alias::{AliasAnalysis, ByteMasks};
use crate::analysis::{Cfg, Dominators, FunctionRef};
use crate::context::PassContext;

/// How many blocks and events the interference tests may look at, for each instruction of the function.
const FUEL_PER_INST: usize = 24;
/// A slot without lifetime markers shares its place in the frame with no other, so only a small one may lose them.
const MAX_UNMARKED_BYTES: u32 = 128;

/// Returns how many slots went.
pub(super) fn run(pass: &mut PassContext<'_>, copies: &[Inst]) -> usize {
    let (cfg, aliases) = (pass.analysis::<Cfg>(), pass.analysis::<AliasAnalysis>());
    // A `longjmp`, and a suspend point, lead elsewhere along no edge.
    if aliases.calls_setjmp() || pass.has_attribute(AttributeKind::PresplitCoroutine) {
        return 0;
    }
    let function = pass.function();
    let Some(events) = events::collect(function, &cfg, &aliases, copies) else { return 0 };
    let dominators = pass.analysis::<Dominators>();
    let fuel = FUEL_PER_INST * events.inst_count;
    let mut solver = Solver::new(function.body, &cfg, &dominators, &events.foreign_accesses, fuel);
    let mut coalescer = Coalescer { function, objects: events.objects, removed: Vec::new(), accesses: Vec::new() };
    for candidate in events.candidates {
        if let Some(placement) = coalescer.placement(candidate)
            && !(pass.module_has_type_tags && coalescer.may_mix_types(placement))
        {
            coalescer.try_to_place(placement, &mut solver);
        }
    }
    let Coalescer { objects, removed, accesses, .. } = coalescer;
    for access in accesses {
        // Accesses that were told apart by a copy between them may now be of one address.
        pass.body.retain_attachments(access, |it| {
            use AttachmentKind as Kind;
            !matches!(
                it.kind,
                Kind::TBAA
                    | Kind::TBAA_STRUCT
                    | Kind::NOALIAS
                    | Kind::ALIAS_SCOPE
                    | Kind::INVARIANT_LOAD
                    | Kind::INVARIANT_GROUP
            )
        });
    }
    removed.into_iter().for_each(|inst| pass.body.remove_inst(inst));
    move_guests(pass.context, pass.body, &objects)
}

/// A guest, `offset` bytes into a host.
#[derive(Clone, Copy)]
struct Placement {
    guest: Object,
    host: Object,
    offset: u32,
}

struct Coalescer<'a> {
    function: FunctionRef<'a>,
    objects: Table<Object, ObjectData>,
    /// The copies and lifetime markers that go.
    removed: Vec<Inst>,
    /// The accesses of memory that is now shared.
    accesses: Vec<Inst>,
}

/// Where some bytes of an object have ended up.
fn resolve(objects: &Table<Object, ObjectData>, (mut object, mut offset): (Object, i64)) -> (Object, i64) {
    while let Some((host, start)) = objects[object].host {
        (object, offset) = (host, offset + i64::from(start));
    }
    (object, offset)
}

impl Coalescer<'_> {
    /// The placement that would make a copy do nothing, if one of its ends fits in the other.
    fn placement(&self, candidate: Candidate) -> Option<Placement> {
        let [to, from] = candidate.map(|end| resolve(&self.objects, end));
        let fit = |(guest, inner): (Object, i64), (host, outer): (Object, i64)| {
            let (small, large) = (&self.objects[guest], &self.objects[host]);
            let offset = u32::try_from(outer - inner).ok()?;
            // Only a slot's alignment can be raised.
            let is_aligned = u64::from(offset).is_multiple_of(small.align.bytes())
                && (large.slot().is_some() || large.align >= small.align);
            let fits = small.slot().is_some() && u64::from(offset) + u64::from(small.size) <= large.size.into();
            (fits && is_aligned && !small.is_pinned && !large.is_pinned).then_some(Placement { guest, host, offset })
        };
        if to.0 == from.0 { None } else { fit(from, to).or_else(|| fit(to, from)) }
    }

    /// We drop the `!tbaa` only of the accesses that we see. Inlining may later bring the others together, without the copy
    /// that made it right to write the bytes as one type and read them as another.
    fn may_mix_types(&self, Placement { guest, host, .. }: Placement) -> bool {
        let (guest, host) = (&self.objects[guest], &self.objects[host]);
        let is_written = host.value.as_constant().is_none();
        is_written && guest.is_lent && host.is_lent && (guest.structure.is_none() || guest.structure != host.structure)
    }

    fn try_to_place(&mut self, placement: Placement, solver: &mut Solver<'_>) {
        let (guest, host) = (&self.objects[placement.guest], &self.objects[placement.host]);
        let Some(fuel) = solver.fuel.checked_sub(guest.events.len() + host.events.len()) else { return };
        solver.fuel = fuel;
        let Some(mut pair) = self.pair(placement) else { return };
        if solver.solve(&mut pair).is_ok()
            && let Some(markers) = self.dropped_markers(placement, &pair)
        {
            self.place(placement, &pair, markers);
        }
    }

    /// `None` if the guest is used in a way that the host does not allow.
    fn pair(&self, placement: Placement) -> Option<Pair> {
        let (guest, host) = (&self.objects[placement.guest], &self.objects[placement.host]);
        let masks = ByteMasks::new(guest.size);
        let mut steps: Vec<Step> = self.steps(placement, GUEST).chain(self.steps(placement, HOST)).collect();
        // A link's read is part of the link.
        steps.sort_by_key(|step| (step.event.time, !step.is_link));
        steps.dedup_by(|later, earlier| earlier.is_link && later.event.time == earlier.event.time);
        let rights = HostRights::of(self.function, host);
        let is_allowed = |step: &Step| match step.event.kind {
            EventKind::Overwrite(_) => step.is_link || rights.access.writes(),
            EventKind::Access(access) => access as u8 & !(rights.access as u8) == 0,
            _ => true,
        };
        if !steps.iter().any(|step| step.is_link) || !steps.iter().filter(|step| step.side == GUEST).all(is_allowed) {
            return None;
        }
        let at_entry = |data: &ObjectData| match data.slot() {
            Some(_) => Side { is_alive: !is_marked(data), is_dead: is_marked(data), ..Side::default() },
            None => Side {
                defined: masks.all(),
                is_alive: true,
                is_observed: true,
                escaped_for_reading: rights.is_read_after_unwinding,
                ..Side::default()
            },
        };
        let initial = Sharing([guest, host].map(at_entry));
        Some(Pair { steps, masks, initial, is_read_after_return: rights.is_read_after_return })
    }

    /// The events of one side that concern the shared bytes.
    fn steps(&self, Placement { guest, host, offset }: Placement, side: usize) -> impl Iterator<Item = Step> {
        let (objects, starts) = ([guest, host], [0, i64::from(offset)]);
        let masks = ByteMasks::new(self.objects[guest].size);
        self.objects[objects[side]].events.iter().filter_map(move |event| {
            let range = event.range.start - starts[side]..event.range.end - starts[side];
            let (touched, covered) = (masks.touched(range.clone()), masks.covered(range.clone()));
            if touched == 0 && matches!(event.kind, EventKind::Access(_) | EventKind::Overwrite(_)) {
                return None;
            }
            let same_bytes = (objects[1 - side], starts[1 - side] + range.start);
            let source = if let EventKind::Overwrite(source) = event.kind { source } else { None };
            let is_link = source.is_some_and(|source| resolve(&self.objects, source) == same_bytes);
            let event = event.clone();
            Some(Step { event, side, touched, covered, is_link, other_is_alive: false, other_is_dead: false })
        })
    }

    /// The lifetime markers that must go, so that the host is alive whenever either was. `None` if that costs too much.
    fn dropped_markers(&self, placement: Placement, pair: &Pair) -> Option<Vec<Inst>> {
        let sides = [placement.guest, placement.host].map(|object| &self.objects[object]);
        let markers = pair.steps.iter().filter(|step| step.event.kind.is_marker());
        // Such a start would be needed on one path, and would destroy the other's value on another.
        let is_in_doubt =
            |step: &Step| step.event.kind == EventKind::Start && step.other_is_alive && step.other_is_dead;
        if sides.into_iter().all(is_marked) && !markers.clone().any(is_in_doubt) {
            return Some(markers.filter(|step| step.other_is_alive).map(|step| step.event.inst).collect());
        }
        let [guest, host] = sides;
        let saved = if is_marked(guest) { 0 } else { guest.size };
        let is_affordable = !is_marked(host) || host.size - saved <= MAX_UNMARKED_BYTES;
        is_affordable.then(|| markers.map(|step| step.event.inst).collect())
    }

    /// Hands the guest's events to the host, which may go on to take in other guests, or become one.
    fn place(&mut self, Placement { guest, host, offset }: Placement, pair: &Pair, mut removed: Vec<Inst>) {
        removed.extend(pair.steps.iter().filter(|step| step.is_link).map(|step| step.event.inst));
        removed.sort_unstable();
        self.accesses.extend(pair.steps.iter().map(|step| step.event.inst));
        self.objects[guest].host = Some((host, offset));
        let (moved, align) = (std::mem::take(&mut self.objects[guest].events), self.objects[guest].align);
        let ObjectData { is_lent, structure, .. } = self.objects[guest];
        let host = &mut self.objects[host];
        host.is_lent |= is_lent;
        if is_lent && structure != host.structure {
            host.structure = None;
        }
        if host.value.as_constant().is_none() {
            let shift = i64::from(offset);
            let shifted = |event: Event| Event { range: event.range.start + shift..event.range.end + shift, ..event };
            host.events.extend(moved.into_iter().map(shifted));
            host.events.retain(|event| removed.binary_search(&event.inst).is_err());
            host.events.sort_by_key(|event| event.time);
        }
        host.align = host.align.max(align);
        self.removed.extend(removed);
    }
}

fn is_marked(data: &ObjectData) -> bool {
    data.events.iter().any(|event| event.kind == EventKind::Start)
}

/// What a function may do to a host, and who else sees it.
struct HostRights {
    access: MemoryAccess,
    is_read_after_return: bool,
    is_read_after_unwinding: bool,
}

impl HostRights {
    fn of(function: FunctionRef<'_>, host: &ObjectData) -> Self {
        use AttributeKind::*;
        let Some(index) = host.value.as_parameter() else {
            let access = if host.slot().is_some() { MemoryAccess::ReadWrite } else { MemoryAccess::Read };
            return Self { access, is_read_after_return: false, is_read_after_unwinding: false };
        };
        let attributes = function.parameter_attributes(index);
        let has_any = |kinds: &[AttributeKind]| kinds.iter().any(|&kind| attributes.has(kind));
        let reads = !has_any(&[ReadNone, WriteOnly, Initializes]);
        let writes = has_any(&[Writable, ByVal]) && !has_any(&[ReadNone, ReadOnly]);
        let stated = function.attributes().memory().at(MemoryLocation::Argument);
        let is_read_after_return = !has_any(&[DeadOnReturn, ByVal]);
        Self {
            access: MemoryAccess::ALL[(usize::from(reads) | usize::from(writes) << 1) & stated as usize],
            is_read_after_return,
            is_read_after_unwinding: is_read_after_return
                && !attributes.has(DeadOnUnwind)
                && !function.attributes().has(NoUnwind),
        }
    }
}

/// Replaces each guest by an address in its host, and counts them.
fn move_guests(context: &Context, body: &mut Body, objects: &Table<Object, ObjectData>) -> usize {
    let mut replacements = Replacements::default();
    let mut hosts = Vec::new();
    for (guest, data) in objects.iter().filter(|(_, data)| data.host.is_some()) {
        let (slot, (host, offset)) = (data.slot().expect("a guest is a slot"), resolve(objects, (guest, 0)));
        let mut builder = Builder::before(context, body, slot);
        builder.location = None;
        replacements.insert(slot, builder.offset(objects[host].value, offset));
        body.remove_inst(slot);
        hosts.push(host);
    }
    let count = hosts.len();
    hosts.sort_unstable();
    hosts.dedup();
    for data in hosts.into_iter().map(|host| &objects[host]) {
        let Some(slot) = data.slot() else { continue };
        if let Op::Alloca { align, .. } = &mut body[slot].op {
            *align = data.align;
        }
        body.remove_inst(slot);
        body.insert_before(body.first_inst(body.entry()).expect("a block has a terminator"), slot);
        for marker in data.events.iter().filter(|event| event.kind.is_marker()) {
            body.operands_mut(marker.inst)[1] = slot.into();
        }
    }
    replacements.apply(body);
    count
}
