//! The ways in which a target can fail to refine its source.

use bezoar_ir::Inst;
use bezoar_semantics::Bits;
use rustc_hash::FxHashSet;

use crate::Problem;
use crate::encode::{
    Ambiguity, Behaviour, Byte, Caveat, Event, EventKind, Mode, Observed, Pointer, Scalar, View, World,
};
use crate::term::{Nature, Term, cone};

pub struct Goal<'t> {
    pub condition: Term<'t>,
    pub problem: Problem,
    pub place: Option<Inst>,
    /// What the source and the target have, where they differ.
    pub subject: Option<Subject<'t>>,
}

pub enum Subject<'t> {
    Values([Observed<'t>; 2]),
    Bytes(Pointer<'t>, [Byte<'t>; 2]),
}

struct Comparer<'t> {
    world: &'t World<'t>,
    /// What the source alone picks once and for all, so that it matters whether the target does too.
    frozen: FxHashSet<Term<'t>>,
    goals: Vec<Goal<'t>>,
    doubts: Vec<Caveat<'t>>,
    gaps: Vec<Caveat<'t>>,
}

/// Adds the caveats of the comparison itself to the target's.
pub fn goals<'t>(world: &'t World<'t>, [source, target]: &mut [Behaviour<'t>; 2]) -> Vec<Goal<'t>> {
    let shared: FxHashSet<_> = target.choices.iter().collect();
    let is_frozen =
        |it: &Term<'t>| !shared.contains(it) && it.as_choice().is_some_and(|it| it.nature == Nature::Frozen);
    let frozen = source.choices.iter().copied().filter(|it| world.mode != Mode::Paired && is_frozen(it)).collect();
    let mut comparer = Comparer { world, frozen, goals: Vec::new(), doubts: Vec::new(), gaps: Vec::new() };
    let excused: FxHashSet<Term<'t>> = source.undefined.iter().map(|&(condition, _)| condition).collect();
    for &(condition, place) in target.undefined.iter().filter(|(condition, _)| !excused.contains(condition)) {
        comparer.fail(condition, Problem::Undefined, place, None);
    }
    for event in &target.events {
        comparer.event(&source.events, event);
    }
    target.doubts.extend(comparer.doubts);
    target.gaps.extend(comparer.gaps);
    comparer.goals
}

impl<'t> Comparer<'t> {
    fn fail(&mut self, condition: Term<'t>, problem: Problem, place: Option<Inst>, subject: Option<Subject<'t>>) {
        if !condition.is_zero() {
            self.goals.push(Goal { condition, problem, place, subject });
        }
    }

    fn doubt(&mut self, condition: Term<'t>, reason: &str) {
        self.doubts.extend(Caveat::new(condition, reason));
    }

    /// At most one of the source's events is at the same point of a run.
    fn event(&mut self, candidates: &[Event<'t>], target: &Event<'t>) {
        let mut is_matched = self.world.store.truth(false);
        for source in
            candidates.iter().filter(|source| source.kind == target.kind && !source.name.equals(&target.name).is_zero())
        {
            let is_same_callee = match (&source.callee, &target.callee) {
                (Some(first), Some(second)) if first.name.is_some() && second.name.is_some() => {
                    is_matched.truth(first.name == second.name)
                }
                (Some(first), Some(second)) => first.address.equals(&second.address),
                _ => is_matched.truth(true),
            };
            let is_aligned = source.reach
                & source.name.equals(&target.name)
                & source.previous.equals(&target.previous)
                & is_same_callee;
            if source.effects != target.effects || !have_same_shape(source, target) {
                self.doubt(is_aligned & target.reach, "a call's attributes or type have changed");
            } else if !is_aligned.is_zero() {
                is_matched = is_matched | is_aligned;
                self.contents(is_aligned & target.reach, source, target);
            }
        }
        self.fail(target.reach & !is_matched, Problem::Control, target.inst, None);
    }

    fn contents(&mut self, reach: Term<'t>, source: &Event<'t>, target: &Event<'t>) {
        for (first, second) in source.values.iter().zip(&target.values) {
            if let (Some(first), Some(second)) = (first, second) {
                self.values(reach, target, [first, second]);
            }
        }
        for own in &target.memory {
            match source.memory.iter().find(|other| other.probe.block == own.probe.block) {
                Some(other) => {
                    let is_seen = reach & (other.is_visible | own.is_visible);
                    let may_stay = matches!(target.kind, EventKind::Hang | EventKind::Loop);
                    self.stores(if may_stay { reach } else { is_seen }, [other, own]);
                    self.views(is_seen, target.inst, [other, own]);
                }
                None => self.unmatched(reach & own.is_visible),
            }
        }
        let unmatched =
            source.memory.iter().filter(|other| target.memory.iter().all(|own| other.probe.block != own.probe.block));
        unmatched.for_each(|other| self.unmatched(reach & other.is_visible));
    }

    fn unmatched(&mut self, condition: Term<'t>) {
        self.gaps.extend(Caveat::new(condition, "an allocation that is shown to the outside has no counterpart"));
    }

    fn values(&mut self, reach: Term<'t>, event: &Event<'t>, [source, target]: [&Observed<'t>; 2]) {
        let store = self.world.store;
        let has_undef = |value: &Observed<'t>| value.lanes.iter().any(|lane| lane.bits.has_undef);
        let pairs = |first: &[Scalar<'t>], second: &[Scalar<'t>]| -> Vec<_> {
            source
                .types
                .iter()
                .cycle()
                .zip(first.iter().zip(second))
                .map(|(ty, (a, b))| (ty.is_pointer(), a.clone(), b.clone()))
                .collect()
        };
        let differs = |(is_pointer, source, target): (bool, Scalar<'t>, Scalar<'t>)| {
            let is_same = if is_pointer {
                self.same_pointer(event, source.bits, target.bits)
            } else {
                source.bits.equals(&target.bits)
            };
            !source.poison & (!is_same | target.poison)
        };
        let is_poison = store.any(
            pairs(&source.lanes, &target.lanes).into_iter().map(|(_, source, target)| !source.poison & target.poison),
        );
        let is_other = store.any(pairs(&source.lanes, &target.lanes).into_iter().map(differs));
        let is_reread = !self.frozen.is_empty() && has_undef(target);
        let again = if is_reread { pairs(&source.again, &target.again) } else { Vec::new() };
        let is_undef = store.any(again.into_iter().map(differs));
        for (condition, problem) in
            [(is_poison, Problem::Poison), (is_other, Problem::Value), (is_undef, Problem::Undef)]
        {
            self.fail(reach & condition, problem, event.inst, Some(Subject::Values([source.clone(), target.clone()])));
        }
        if has_undef(source) && has_undef(target) && Observed::readings(&target.lanes).is_none() {
            self.note_mixture(reach, source.lanes.iter().map(|lane| lane.bits));
        }
    }

    /// Two readings of the target's undef tell whether the source can keep up, unless that mixes its own undef with what
    /// it has frozen.
    fn note_mixture(&mut self, reach: Term<'t>, source: impl IntoIterator<Item = Term<'t>>) {
        if !self.frozen.is_empty() && cone(source, |_| true).iter().any(|term| self.frozen.contains(term)) {
            self.gaps.extend(Caveat::new(reach, "a result mixes undef with frozen values"));
        }
    }

    /// A pointer that gives access to nothing may be replaced by any with its address.
    fn same_pointer(&self, event: &Event<'t>, source: Term<'t>, target: Term<'t>) -> Term<'t> {
        let [source, target] = [source, target].map(Pointer::of);
        let is_useless = (source.block.is(0) | source.address.is(0)) & source.block.truth(!self.world.is_null_valid());
        let dangle = source.is_on_stack() & target.is_on_stack() & source.block.truth(event.kind == EventKind::Return);
        source.address.equals(&target.address) & (source.block.equals(&target.block) | is_useless) | dangle
    }

    /// A store may race with another thread, even if it puts back what was there.
    fn stores(&mut self, reach: Term<'t>, [source, target]: [&View<'t>; 2]) {
        let is_introduced = target.bytes[0].is_written & !source.bytes[0].is_written;
        self.gaps.extend(Caveat::new(
            reach & is_introduced & target.is_shared,
            "the target may store to a byte that the source leaves alone, and that another thread may be using",
        ));
    }

    fn views(&mut self, reach: Term<'t>, place: Option<Inst>, [source, target]: [&View<'t>; 2]) {
        if reach.is_zero() {
            return;
        }
        let reach = reach & source.is_alive;
        self.unmatched(reach & (source.size.differs(&target.size) | !target.is_alive));
        let readings = if self.frozen.is_empty() { 1 } else { 2 };
        for reading in (0..readings).filter(|&reading| source.bytes[reading] != target.bytes[reading]) {
            let (first, mut second) = (source.bytes[reading], target.bytes[reading]);
            second.bits = second.bits.xor(&(second.undef & target.picks[reading]));
            let is_open = first.poison | first.is_blank & self.world.is_strict(Ambiguity::Uninitialised);
            let is_allowed = (first.bits | first.undef).equals(&(second.bits | first.undef));
            let is_kept = first.is_blank | second.is_blank.pick(first.undef.is(-1), is_allowed);
            // Only under the lax reading can a pointer be loaded as the number that it stands in for.
            let is_number = first.block.is(0) & !self.world.is_strict(Ambiguity::PointerAsNumber);
            let keeps_provenance = first.is_blank | is_number | first.block.equals(&second.block);
            let is_wrong = !is_open & (second.poison | !is_kept | !keeps_provenance);
            self.fail(reach & is_wrong, Problem::Memory, place, Some(Subject::Bytes(source.probe, [first, second])));

            self.doubt(
                reach & is_wrong & !second.poison & is_kept & second.block.is(0),
                "a pointer is copied as an integer",
            );
        }
        if (source.bytes[0].bits.has_undef || source.bytes[0].poison.has_undef)
            && (target.bytes[0] != target.bytes[1] || !target.bytes[0].undef.is_zero())
        {
            self.note_mixture(reach, [source.bytes[0].bits]);
        }
    }
}

fn have_same_shape(source: &Event<'_>, target: &Event<'_>) -> bool {
    let mut pairs =
        source.values.iter().zip(&target.values).filter_map(|(first, second)| first.as_ref().zip(second.as_ref()));
    source.values.len() == target.values.len() && pairs.all(|(first, second)| first.types == second.types)
}
