//! Checks the attributes that restrict a function's use of its pointer parameters, such as `noalias` and `readonly`.
//!
//! Such attributes tell equal pointers apart by what they are *based on* (Language Reference, "Pointer Aliasing
//! Rules"). That is read off the term for a pointer's block, which pointer arithmetic leaves unchanged.

use bezoar_ir::{AttributeKind, MemoryAccess, MemoryEffects, MemoryLocation, Value};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::Encoder;
use crate::fingerprint::hash_of;
use crate::model::Pointer;
use crate::roles::{self, Role};
use crate::term::{Kind, Term, cone};

const MEMORY: &str = "the function's `memory` attribute";

/// A way in which a pointer escapes, so that what is based on it can no longer be followed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Escape {
    Argument(usize),
    Store,
    Phi(usize),
    Integer,
    Comparison,
    Result,
}

/// Whether a pointer is based on some parameters.
#[derive(Clone, Copy)]
struct BasedOn<'t> {
    holds: Term<'t>,
    /// When that is only a guess, as the pointer has escaped.
    is_guess: Term<'t>,
}

/// Some bytes that are read or written.
#[derive(Clone, Copy)]
pub struct Access<'t> {
    pub pointer: Pointer<'t>,
    pub size: Term<'t>,
    pub writes: bool,
}

impl<'t> Encoder<'t> {
    /// The pointer parameters, by index and block.
    fn pointer_parameters(&self) -> Vec<(usize, Term<'t>)> {
        let pointers = self.body.parameters.iter().enumerate().filter(|(_, ty)| ty.is_pointer());
        let block = |index: usize| Some(Pointer::of(self.peek(Value::parameter(index as u32))?[0].bits).block);
        pointers.filter_map(|(index, _)| Some((index, block(index)?))).collect()
    }

    fn based_on(&self, block: Term<'t>, (index, own): (usize, Term<'t>)) -> BasedOn<'t> {
        let no = block.truth(false);
        let parameters = self.pointer_parameters();
        let may_come_back = self.info.escaping_parameters.contains(&(index as u32));
        let of_leaf = |leaf: Term<'t>| {
            if !may_come_back || leaf.value().is_some() || parameters.iter().any(|other| other.1 == leaf) {
                return BasedOn { holds: no.truth(leaf == own), is_guess: no };
            }
            let guess = self.pool.uninterpreted("is based", index as u32, 1, &[self.pool.number(32, leaf.id.into())]);
            BasedOn { holds: leaf.equals(&own) & guess, is_guess: leaf.equals(&own) }
        };
        let mut known: FxHashMap<Term<'t>, BasedOn<'t>> = FxHashMap::default();
        for choice in cone([block], |term| term.kind == Kind::Select && term.width == block.width) {
            let [condition, arms @ ..] = choice.parts::<3>(Kind::Select).expect("only choices are entered");
            let [a, b] = arms.map(|arm| known.get(&arm).copied().unwrap_or_else(|| of_leaf(arm)));
            let holds = condition.pick(a.holds, b.holds);
            let is_guess = condition.pick(a.is_guess, b.is_guess);
            known.insert(choice, BasedOn { holds, is_guess });
        }
        known.get(&block).copied().unwrap_or_else(|| of_leaf(block))
    }

    /// Whether it is based on any parameter. Those that are not plain pointers are not followed.
    fn based_on_argument(&self, block: Term<'t>) -> BasedOn<'t> {
        let mut bases: Vec<_> = self.pointer_parameters().into_iter().map(|it| self.based_on(block, it)).collect();
        if self.info.has_packed_pointers {
            let guess = self.pool.uninterpreted("is based", u32::MAX, 1, &[self.pool.number(32, block.id.into())]);
            bases.push(BasedOn { holds: guess, is_guess: block.truth(true) });
        }
        BasedOn {
            holds: self.pool.any(bases.iter().map(|based_on| based_on.holds)),
            is_guess: self.pool.any(bases.iter().map(|based_on| based_on.is_guess)),
        }
    }

    /// The promises about a parameter, each with its fingerprint.
    fn restrictions(&self, index: usize) -> Vec<(AttributeKind, u64)> {
        let promises = roles::attributes_in(self.info.parameter(index), Role::Promise);
        promises.map(|promise| (promise.0, hash_of((index, self.info.fingerprints.attribute(promise))))).collect()
    }

    /// The target may access a byte under a promise only if the source does.
    fn claim_bytes(&mut self, promise: u64, access: Access<'t>, condition: Term<'t>, what: &str) {
        let [block, address] = self.environment.probes();
        let Access { pointer, size, writes } = access;
        let is_probed = pointer.block.equals(&block.fit(pointer.block.width, false));
        let condition = condition & is_probed & (address - pointer.address).below(&size);
        self.claim_if(hash_of((promise, writes)), &[], condition, what);
    }

    /// Notes the attributes that an access breaks, or may break.
    pub fn note_access(&mut self, access: Access<'t>) {
        let block = access.pointer.block;
        let happens = !access.size.is(0);
        for (index, own) in self.pointer_parameters() {
            for (kind, promise) in self.restrictions(index) {
                use AttributeKind::*;
                let based_on = self.based_on(block, (index, own));
                let what = format!("`{kind}` on parameter {}", index + 1);
                let is_through = happens & based_on.holds;
                let is_unsure = match (kind, access.writes) {
                    (ReadNone, _) | (ReadOnly, true) => {
                        self.undefined_if(is_through);
                        based_on.is_guess
                    }
                    (WriteOnly, false) | (DeadOnReturn | DeadOnUnwind, true) => {
                        self.claim_bytes(promise, access, is_through, &what);
                        block.equals(&own)
                    }
                    // These are about accesses through other pointers too.
                    (NoAlias | Initializes, _) => {
                        self.claim_either_way(
                            promise,
                            access,
                            [is_through, block.equals(&own) & !based_on.holds],
                            &what,
                        );
                        block.equals(&own) & (block.truth(kind == Initializes) | !based_on.holds | based_on.is_guess)
                    }
                    _ => continue,
                };
                self.overapproximate_if(happens & is_unsure, format_args!("{what} is modelled only in part"));
            }
        }
        self.check_memory_attribute(access);
    }

    fn claim_either_way(&mut self, promise: u64, access: Access<'t>, ways: [Term<'t>; 2], what: &str) {
        for (way, condition) in ways.into_iter().enumerate() {
            self.claim_bytes(hash_of((promise, way)), access, condition, what);
            if access.writes && self.is_source() {
                self.claim_bytes(hash_of((promise, way)), Access { writes: false, ..access }, condition, what);
            }
        }
    }

    fn check_memory_attribute(&mut self, access: Access<'t>) {
        let effects = self.info.attributes().memory();
        let block = access.pointer.block;
        let allows = |it: MemoryAccess| if access.writes { it.writes() } else { it.reads() };
        let [argument, other, errno] =
            [MemoryLocation::Argument, MemoryLocation::Other, MemoryLocation::Errno].map(|it| effects.at(it));
        if [argument, other, errno].into_iter().all(allows) {
            return;
        }
        let no = block.truth(false);
        let happens = !access.size.is(0) & !block.sign();
        let based_on = self.based_on_argument(block);
        let is_errno = if errno == other { no } else { self.pool.uninterpreted("is errno", 0, 1, &[block]) };
        let by_location = |test: &dyn Fn(MemoryAccess) -> bool| {
            let [argument, other, errno] = [argument, other, errno].map(|it| no.truth(test(it)));
            based_on.holds.pick(argument, is_errno.pick(errno, other))
        };
        let is_breach = happens & !by_location(&allows);
        let is_unsure = based_on.is_guess | !based_on.holds & no.truth(allows(errno) != allows(other));
        self.overapproximate_if(happens & is_unsure, format_args!("{MEMORY} is modelled only in part"));
        if access.writes {
            return self.undefined_if(is_breach);
        }
        // A constant may always be read, and so may what the function has written itself.
        let is_constant = self.is_read_only(block);
        let may_be_own = by_location(&MemoryAccess::writes);
        self.undefined_if(is_breach & !is_constant & !may_be_own);
        self.claim_bytes(hash_of(MEMORY), access, is_breach & !is_constant & may_be_own, MEMORY);
        let is_spared = may_be_own | is_constant & no.truth(block.value().is_none());
        self.overapproximate_if(is_breach & is_spared, format_args!("{MEMORY} is modelled only in part"));
    }

    /// What stands for the function's `memory` attribute in a claim: the source's, if that is no weaker.
    fn memory_promise(&self) -> u64 {
        let [source, own] = [&self.environment.pairing.infos[0], self.info].map(|info| info.attributes().memory());
        hash_of((MEMORY, if source.intersect(own) == source { source } else { own }))
    }

    pub fn check_call_against_memory_attribute(&mut self, callee: Term<'t>, effects: MemoryEffects) {
        let own = self.info.attributes().memory();
        // What is an argument's memory to the callee may be other memory here, and the other way round.
        let [argument, other] = [MemoryLocation::Argument, MemoryLocation::Other];
        let either = MemoryAccess::ALL[effects.at(argument) as usize | effects.at(other) as usize];
        let needed = effects.with(argument, either).with(other, either);
        if own.intersect(needed) != needed {
            self.claim(self.memory_promise(), &[callee], format_args!("a call under {MEMORY}"));
            self.overapproximate(format_args!("{MEMORY} is modelled only in part"));
        }
    }

    /// Notes what a callee with these effects may break of the function's own attributes.
    pub fn note_call(&mut self, callee: Term<'t>, effects: MemoryEffects) {
        if effects == MemoryEffects::NONE {
            return;
        }
        self.check_call_against_memory_attribute(callee, effects);
        for (index, _) in self.pointer_parameters() {
            for (kind, _) in self.restrictions(index) {
                use AttributeKind::*;
                let may_matter = match kind {
                    Captures | Returned | Writable => false,
                    ReadOnly | NoFree => effects.may_write(),
                    _ => true,
                };
                let reason = format_args!("`{kind}` on parameter {} is modelled only in part", index + 1);
                self.overapproximate_if(callee.truth(may_matter), reason);
            }
        }
    }

    /// Where a pointer escapes in the target, one that is based on the same parameters has to escape in the source.
    /// `site` tells this occasion from others.
    pub fn note_escape(&mut self, way: Escape, site: &[Term<'t>], pointer: Pointer<'t>, is_real: Term<'t>) {
        let only_captures = matches!(way, Escape::Comparison | Escape::Result);
        for (index, own) in self.pointer_parameters() {
            for (kind, promise) in self.restrictions(index) {
                use AttributeKind::*;
                if matches!(kind, Returned | Writable) || (only_captures && kind != Captures) {
                    continue;
                }
                let is_into = is_real & pointer.block.equals(&own);
                let based_on = self.based_on(pointer.block, (index, own));
                let matters = if matches!(kind, NoAlias | Initializes) { is_into } else { is_real & based_on.holds };
                let what = format!("`{kind}` on parameter {}", index + 1);
                self.claim_if(hash_of((promise, way)), &[site, &[based_on.holds]].concat(), matters, &what);
                if kind == Captures && !matches!(way, Escape::Phi(_)) {
                    self.overapproximate_if(is_into, format_args!("{what} is modelled only in part"));
                }
            }
        }
        let effects = self.info.attributes().memory();
        if !only_captures && effects.at(MemoryLocation::Argument) != effects.at(MemoryLocation::Other) {
            let operands = [site, &[self.based_on_argument(pointer.block).holds]].concat();
            self.claim_if(hash_of((self.memory_promise(), way)), &operands, is_real & !pointer.block.sign(), MEMORY);
        }
    }

    /// Whether a `writable` parameter lets the function store to this byte of its own accord.
    pub fn is_writable(&self, pointer: Pointer<'t>) -> Term<'t> {
        let covers = |(index, _): (usize, Term<'t>)| {
            let attributes = self.info.parameter(index);
            let start = Pointer::of(self.peek(Value::parameter(index as u32))?[0].bits);
            let size = self.promise_of_parameter(index).dereferenceable;
            let is_within = (pointer.address - start.address).below(&start.address.number(size as i64));
            attributes.has(AttributeKind::Writable).then(|| pointer.block.equals(&start.block) & is_within)
        };
        if !self.info.has_writable_parameter {
            return self.pool.truth(false);
        }
        self.pool.any(self.pointer_parameters().into_iter().filter_map(covers))
    }
}
