//! What a function promises to do, or not to do, through its pointer parameters.
//!
//! Such attributes tell apart pointers that are equal, by what they are *based on* (Language Reference, pointer aliasing
//! rules). That is read off the term for a pointer's block, which arithmetic leaves as it is.

use bezoar_ir::{AttributeKind, MemoryAccess, MemoryEffects, MemoryLocation, Value};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::{Pointer, Run};
use crate::fingerprint::hash_of;
use crate::roles::{self, Role};
use crate::term::{Kind, Term, cone};

const MEMORY: &str = "the function's `memory` attribute";

/// A way in which a pointer gets out of sight.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Handover {
    Argument(usize),
    Store,
    Phi(usize),
    Integer,
    Comparison,
    Result,
}

/// Whether a pointer is based on some parameters.
#[derive(Clone, Copy)]
struct Basis<'t> {
    holds: Term<'t>,
    /// When that is only a guess, as the pointer has been out of sight.
    is_guess: Term<'t>,
}

/// Some bytes that are read or written.
#[derive(Clone, Copy)]
pub struct Access<'t> {
    pub pointer: Pointer<'t>,
    pub size: Term<'t>,
    pub writes: bool,
}

impl<'t> Run<'t> {
    /// The pointer parameters, by index and block.
    fn pointer_parameters(&self) -> Vec<(usize, Term<'t>)> {
        let pointers = self.body.parameters.iter().enumerate().filter(|(_, ty)| ty.is_pointer());
        let block = |index: usize| Some(Pointer::of(self.peek(Value::parameter(index as u32))?[0].bits).block);
        pointers.filter_map(|(index, _)| Some((index, block(index)?))).collect()
    }

    fn basis(&self, block: Term<'t>, (index, own): (usize, Term<'t>)) -> Basis<'t> {
        let (no, parameters) = (block.truth(false), self.pointer_parameters());
        let may_come_back = self.survey.escaping_parameters.contains(&(index as u32));
        let of_leaf = |leaf: Term<'t>| {
            if !may_come_back || leaf.value().is_some() || parameters.iter().any(|other| other.1 == leaf) {
                return Basis { holds: no.truth(leaf == own), is_guess: no };
            }
            let guess = self.store.unknown("is based", index as u32, 1, &[self.store.number(32, leaf.id.into())]);
            Basis { holds: leaf.equals(&own) & guess, is_guess: leaf.equals(&own) }
        };
        let mut known: FxHashMap<Term<'t>, Basis<'t>> = FxHashMap::default();
        for choice in cone([block], |term| term.kind == Kind::Select && term.width == block.width) {
            let [condition, arms @ ..] = choice.parts::<3>(Kind::Select).expect("only choices are entered");
            let [a, b] = arms.map(|arm| known.get(&arm).copied().unwrap_or_else(|| of_leaf(arm)));
            let (holds, is_guess) = (condition.pick(a.holds, b.holds), condition.pick(a.is_guess, b.is_guess));
            known.insert(choice, Basis { holds, is_guess });
        }
        known.get(&block).copied().unwrap_or_else(|| of_leaf(block))
    }

    /// Whether it is based on any parameter. Those that are not plain pointers are not followed.
    fn argument_basis(&self, block: Term<'t>) -> Basis<'t> {
        let mut bases: Vec<_> = self.pointer_parameters().into_iter().map(|it| self.basis(block, it)).collect();
        if self.survey.has_packed_pointers {
            let guess = self.store.unknown("is based", u32::MAX, 1, &[self.store.number(32, block.id.into())]);
            bases.push(Basis { holds: guess, is_guess: block.truth(true) });
        }
        Basis {
            holds: self.store.any(bases.iter().map(|basis| basis.holds)),
            is_guess: self.store.any(bases.iter().map(|basis| basis.is_guess)),
        }
    }

    /// The promises about a parameter, each with its fingerprint.
    fn restrictions(&self, index: usize) -> Vec<(AttributeKind, u64)> {
        let promises = roles::attributes_in(self.survey.parameter(index), Role::Promise);
        promises.map(|promise| (promise.0, hash_of((index, self.survey.prints.attribute(promise))))).collect()
    }

    /// The target may access a byte under a promise only if the source does.
    fn claim_bytes(&mut self, promise: u64, access: Access<'t>, condition: Term<'t>, what: &str) {
        let ([block, address], Access { pointer, size, writes }) = (self.world.probes(), access);
        let is_probed = pointer.block.equals(&block.fit(pointer.block.width, false));
        let condition = condition & is_probed & (address - pointer.address).below(&size);
        self.claim_if(hash_of((promise, writes)), &[], condition, what);
    }

    /// Notes the attributes that an access breaks, or may break.
    pub fn note_access(&mut self, access: Access<'t>) {
        let (block, happens) = (access.pointer.block, !access.size.is(0));
        for (index, own) in self.pointer_parameters() {
            for (kind, promise) in self.restrictions(index) {
                use AttributeKind::*;
                let (basis, what) = (self.basis(block, (index, own)), format!("`{kind}` on parameter {}", index + 1));
                let is_through = happens & basis.holds;
                let is_unsure = match (kind, access.writes) {
                    (ReadNone, _) | (ReadOnly, true) => {
                        self.undefined_if(is_through);
                        basis.is_guess
                    }
                    (WriteOnly, false) | (DeadOnReturn | DeadOnUnwind, true) => {
                        self.claim_bytes(promise, access, is_through, &what);
                        block.equals(&own)
                    }
                    // These are about accesses through other pointers too.
                    (NoAlias | Initializes, _) => {
                        self.claim_either_way(promise, access, [is_through, block.equals(&own) & !basis.holds], &what);
                        block.equals(&own) & (block.truth(kind == Initializes) | !basis.holds | basis.is_guess)
                    }
                    _ => continue,
                };
                self.doubt_if(happens & is_unsure, format_args!("{what} is modelled only in part"));
            }
        }
        self.hold_to_memory_attribute(access);
    }

    fn claim_either_way(&mut self, promise: u64, access: Access<'t>, ways: [Term<'t>; 2], what: &str) {
        for (way, condition) in ways.into_iter().enumerate() {
            self.claim_bytes(hash_of((promise, way)), access, condition, what);
            if access.writes && self.is_source() {
                self.claim_bytes(hash_of((promise, way)), Access { writes: false, ..access }, condition, what);
            }
        }
    }

    fn hold_to_memory_attribute(&mut self, access: Access<'t>) {
        let (effects, block) = (self.survey.attributes().memory(), access.pointer.block);
        let allows = |it: MemoryAccess| if access.writes { it.writes() } else { it.reads() };
        let [argument, other, errno] =
            [MemoryLocation::Argument, MemoryLocation::Other, MemoryLocation::Errno].map(|it| effects.at(it));
        if [argument, other, errno].into_iter().all(allows) {
            return;
        }
        let (no, happens) = (block.truth(false), !access.size.is(0) & !block.sign());
        let basis = self.argument_basis(block);
        let is_errno = if errno == other { no } else { self.store.unknown("is errno", 0, 1, &[block]) };
        let by_place = |test: &dyn Fn(MemoryAccess) -> bool| {
            let [argument, other, errno] = [argument, other, errno].map(|it| no.truth(test(it)));
            basis.holds.pick(argument, is_errno.pick(errno, other))
        };
        let is_breach = happens & !by_place(&allows);
        let is_unsure = basis.is_guess | !basis.holds & no.truth(allows(errno) != allows(other));
        self.doubt_if(happens & is_unsure, format_args!("{MEMORY} is modelled only in part"));
        if access.writes {
            return self.undefined_if(is_breach);
        }
        // A constant may always be read, and so may what the function has written itself.
        let (is_constant, may_be_own) = (self.is_read_only(block), by_place(&MemoryAccess::writes));
        self.undefined_if(is_breach & !is_constant & !may_be_own);
        self.claim_bytes(hash_of(MEMORY), access, is_breach & !is_constant & may_be_own, MEMORY);
        let is_spared = may_be_own | is_constant & no.truth(block.value().is_none());
        self.doubt_if(is_breach & is_spared, format_args!("{MEMORY} is modelled only in part"));
    }

    /// What stands for the function's `memory` attribute in a claim: the source's, if that is no weaker.
    fn memory_promise(&self) -> u64 {
        let [source, own] = [&self.world.pairing.surveys[0], self.survey].map(|survey| survey.attributes().memory());
        hash_of((MEMORY, if source.intersect(own) == source { source } else { own }))
    }

    pub fn hold_call_to_memory_attribute(&mut self, callee: Term<'t>, effects: MemoryEffects) {
        let own = self.survey.attributes().memory();
        // What is an argument's memory to the callee may be other memory here, and the other way round.
        let [argument, other] = [MemoryLocation::Argument, MemoryLocation::Other];
        let either = MemoryAccess::ALL[effects.at(argument) as usize | effects.at(other) as usize];
        let needed = effects.with(argument, either).with(other, either);
        if own.intersect(needed) != needed {
            self.claim(self.memory_promise(), &[callee], format_args!("a call under {MEMORY}"));
            self.doubt(format_args!("{MEMORY} is modelled only in part"));
        }
    }

    /// Notes what a callee with these effects may break of the function's own attributes.
    pub fn note_call(&mut self, callee: Term<'t>, effects: MemoryEffects) {
        if effects == MemoryEffects::NONE {
            return;
        }
        self.hold_call_to_memory_attribute(callee, effects);
        for (index, _) in self.pointer_parameters() {
            for (kind, _) in self.restrictions(index) {
                use AttributeKind::*;
                let may_matter = match kind {
                    Captures | Returned | Writable => false,
                    ReadOnly | NoFree => effects.may_write(),
                    _ => true,
                };
                let reason = format_args!("`{kind}` on parameter {} is modelled only in part", index + 1);
                self.doubt_if(callee.truth(may_matter), reason);
            }
        }
    }

    /// Where the target lets a pointer out of sight, the source has to let out one with the same basis. `place` tells
    /// this occasion from others.
    pub fn hand_over(&mut self, way: Handover, place: &[Term<'t>], pointer: Pointer<'t>, is_real: Term<'t>) {
        let only_captures = matches!(way, Handover::Comparison | Handover::Result);
        for (index, own) in self.pointer_parameters() {
            for (kind, promise) in self.restrictions(index) {
                use AttributeKind::*;
                if matches!(kind, Returned | Writable) || (only_captures && kind != Captures) {
                    continue;
                }
                let (is_into, basis) = (is_real & pointer.block.equals(&own), self.basis(pointer.block, (index, own)));
                let matters = if matches!(kind, NoAlias | Initializes) { is_into } else { is_real & basis.holds };
                let what = format!("`{kind}` on parameter {}", index + 1);
                self.claim_if(hash_of((promise, way)), &[place, &[basis.holds]].concat(), matters, &what);
                if kind == Captures && !matches!(way, Handover::Phi(_)) {
                    self.doubt_if(is_into, format_args!("{what} is modelled only in part"));
                }
            }
        }
        let effects = self.survey.attributes().memory();
        if !only_captures && effects.at(MemoryLocation::Argument) != effects.at(MemoryLocation::Other) {
            let subject = [place, &[self.argument_basis(pointer.block).holds]].concat();
            self.claim_if(hash_of((self.memory_promise(), way)), &subject, is_real & !pointer.block.sign(), MEMORY);
        }
    }

    /// Whether a `writable` parameter lets the function store to this byte of its own accord.
    pub fn is_writable(&self, pointer: Pointer<'t>) -> Term<'t> {
        let covers = |(index, _): (usize, Term<'t>)| {
            let attributes = self.survey.parameter(index);
            let start = Pointer::of(self.peek(Value::parameter(index as u32))?[0].bits);
            let size = self.promise_of_parameter(index).dereferenceable;
            let is_within = (pointer.address - start.address).below(&start.address.number(size as i64));
            attributes.has(AttributeKind::Writable).then(|| pointer.block.equals(&start.block) & is_within)
        };
        if !self.survey.has_writable_parameter {
            return self.store.truth(false);
        }
        self.store.any(self.pointer_parameters().into_iter().filter_map(covers))
    }
}
