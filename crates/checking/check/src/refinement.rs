//! Lists the conditions under which the target fails to refine the source.
//!
//! Refinement is as in Alive2 (Lopes and others, "Alive2: Bounded Translation Validation for LLVM", 2021). Where the
//! source is defined, the target must be defined too. Each of its values and bytes must be one that the source allows,
//! and poison allows any. We check this at every event, and not only on return.

use bezoar_ir::Inst;
use bezoar_semantics::Bits;
use rustc_hash::FxHashSet;

use crate::Problem;
use crate::encode::Environment;
use crate::model::{
    Ambiguity, Approximation, Behaviour, Byte, Event, EventKind, MemoryView, Mode, ObservedValue, Pointer, Scalar,
};
use crate::term::{ChoiceKind, Term, cone};

/// One way in which refinement may fail.
pub struct Goal<'t> {
    pub condition: Term<'t>,
    pub problem: Problem,
    pub inst: Option<Inst>,
    /// What the source and the target have, where they differ.
    pub mismatch: Option<Mismatch<'t>>,
}

pub enum Mismatch<'t> {
    Values([ObservedValue<'t>; 2]),
    Bytes(Pointer<'t>, [Byte<'t>; 2]),
}

struct Comparer<'t> {
    environment: &'t Environment<'t>,
    /// What the source alone picks once and for all, so that it matters whether the target does too.
    frozen: FxHashSet<Term<'t>>,
    goals: Vec<Goal<'t>>,
    overapproximations: Vec<Approximation<'t>>,
    underapproximations: Vec<Approximation<'t>>,
}

/// Adds the approximations of the comparison itself to the target's.
pub fn goals<'t>(environment: &'t Environment<'t>, [source, target]: &mut [Behaviour<'t>; 2]) -> Vec<Goal<'t>> {
    let shared: FxHashSet<_> = target.choices.iter().collect();
    let is_frozen =
        |it: &Term<'t>| !shared.contains(it) && it.as_choice().is_some_and(|it| it.kind == ChoiceKind::Frozen);
    let frozen = match environment.mode {
        Mode::Lockstep => FxHashSet::default(),
        Mode::Exact(_) => source.choices.iter().copied().filter(is_frozen).collect(),
    };
    let mut comparer = Comparer {
        environment,
        frozen,
        goals: Vec::new(),
        overapproximations: Vec::new(),
        underapproximations: Vec::new(),
    };
    let excused: FxHashSet<Term<'t>> = source.undefined.iter().map(|&(condition, _)| condition).collect();
    for &(condition, inst) in target.undefined.iter().filter(|(condition, _)| !excused.contains(condition)) {
        comparer.fail(condition, Problem::Undefined, inst, None);
    }
    for event in &target.events {
        comparer.event(&source.events, event);
    }
    target.overapproximations.extend(comparer.overapproximations);
    target.underapproximations.extend(comparer.underapproximations);
    comparer.goals
}

impl<'t> Comparer<'t> {
    fn fail(&mut self, condition: Term<'t>, problem: Problem, inst: Option<Inst>, mismatch: Option<Mismatch<'t>>) {
        if !condition.is_zero() {
            self.goals.push(Goal { condition, problem, inst, mismatch });
        }
    }

    fn overapproximate(&mut self, condition: Term<'t>, reason: &str) {
        self.overapproximations.extend(Approximation::new(condition, reason));
    }

    /// At most one of the source's events is at the same point of a run.
    fn event(&mut self, candidates: &[Event<'t>], target: &Event<'t>) {
        let mut is_matched = self.environment.pool.truth(false);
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
                self.overapproximate(is_aligned & target.reach, "a call's attributes or type have changed");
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
        self.underapproximations
            .extend(Approximation::new(condition, "an allocation that is shown to the outside has no counterpart"));
    }

    fn values(&mut self, reach: Term<'t>, event: &Event<'t>, [source, target]: [&ObservedValue<'t>; 2]) {
        let pool = self.environment.pool;
        let has_undef = |value: &ObservedValue<'t>| value.lanes.iter().any(|lane| lane.bits.has_undef);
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
        let is_poison = pool.any(
            pairs(&source.lanes, &target.lanes).into_iter().map(|(_, source, target)| !source.poison & target.poison),
        );
        let is_other = pool.any(pairs(&source.lanes, &target.lanes).into_iter().map(differs));
        let is_reread = !self.frozen.is_empty() && has_undef(target);
        let again = if is_reread { pairs(&source.again, &target.again) } else { Vec::new() };
        let is_undef = pool.any(again.into_iter().map(differs));
        for (condition, problem) in
            [(is_poison, Problem::Poison), (is_other, Problem::Value), (is_undef, Problem::Undef)]
        {
            self.fail(reach & condition, problem, event.inst, Some(Mismatch::Values([source.clone(), target.clone()])));
        }
        if has_undef(source) && has_undef(target) && ObservedValue::readings(&target.lanes).is_none() {
            self.note_mixture(reach, source.lanes.iter().map(|lane| lane.bits));
        }
    }

    /// Two readings of the target's undef tell whether the source can keep up, unless that mixes its own undef with
    /// what it has frozen.
    fn note_mixture(&mut self, reach: Term<'t>, source: impl IntoIterator<Item = Term<'t>>) {
        if !self.frozen.is_empty() && cone(source, |_| true).iter().any(|term| self.frozen.contains(term)) {
            self.underapproximations.extend(Approximation::new(reach, "a result mixes undef with frozen values"));
        }
    }

    /// A pointer that gives access to nothing may be replaced by any with its address.
    fn same_pointer(&self, event: &Event<'t>, source: Term<'t>, target: Term<'t>) -> Term<'t> {
        let [source, target] = [source, target].map(Pointer::of);
        let is_useless =
            (source.block.is(0) | source.address.is(0)) & source.block.truth(!self.environment.is_null_valid());
        let dangle = source.is_on_stack() & target.is_on_stack() & source.block.truth(event.kind == EventKind::Return);
        source.address.equals(&target.address) & (source.block.equals(&target.block) | is_useless) | dangle
    }

    /// A store may race with another thread, even if it puts back what was there.
    fn stores(&mut self, reach: Term<'t>, [source, target]: [&MemoryView<'t>; 2]) {
        let is_introduced = target.bytes[0].is_written & !source.bytes[0].is_written;
        self.underapproximations.extend(Approximation::new(
            reach & is_introduced & target.is_shared,
            "the target may store to a byte that the source leaves alone, and that another thread may be using",
        ));
    }

    fn views(&mut self, reach: Term<'t>, inst: Option<Inst>, [source, target]: [&MemoryView<'t>; 2]) {
        if reach.is_zero() {
            return;
        }
        let reach = reach & source.is_alive;
        self.unmatched(reach & (source.size.differs(&target.size) | !target.is_alive));
        let readings = if self.frozen.is_empty() { 1 } else { 2 };
        for reading in 0..readings {
            if source.bytes[reading] == target.bytes[reading] {
                continue;
            }
            let first = source.bytes[reading];
            let mut second = target.bytes[reading];
            second.bits = second.bits.xor(&(second.undef & target.picks[reading]));
            let is_open = first.poison | first.is_uninitialised & self.environment.is_strict(Ambiguity::Uninitialised);
            let is_allowed = (first.bits | first.undef).equals(&(second.bits | first.undef));
            let is_kept = first.is_uninitialised | second.is_uninitialised.pick(first.undef.is(-1), is_allowed);
            // Only under the lax reading can a pointer be loaded as the number that it stands in for.
            let is_number = first.block.is(0) & !self.environment.is_strict(Ambiguity::PointerAsNumber);
            let keeps_provenance = first.is_uninitialised | is_number | first.block.equals(&second.block);
            let is_wrong = !is_open & (second.poison | !is_kept | !keeps_provenance);
            self.fail(reach & is_wrong, Problem::Memory, inst, Some(Mismatch::Bytes(source.probe, [first, second])));

            self.overapproximate(
                reach & is_wrong & !second.poison & is_kept & second.block.is(0),
                "a pointer is copied as an integer",
            );
        }
        let is_source_undef = source.bytes[0].bits.has_undef || source.bytes[0].poison.has_undef;
        let is_target_undef = target.bytes[0] != target.bytes[1] || !target.bytes[0].undef.is_zero();
        if is_source_undef && is_target_undef {
            self.note_mixture(reach, [source.bytes[0].bits]);
        }
    }
}

fn have_same_shape(source: &Event<'_>, target: &Event<'_>) -> bool {
    let mut pairs =
        source.values.iter().zip(&target.values).filter_map(|(first, second)| first.as_ref().zip(second.as_ref()));
    source.values.len() == target.values.len() && pairs.all(|(first, second)| first.types == second.types)
}
