//! Encodes a call whose callee is not modelled.
//!
//! A call that may write is an event: the other side must make the same call, and both get the same response from the
//! environment. The result of any other call is an uninterpreted function of its arguments and of memory.

use bezoar_ir::{AttributeKind, Block, Inst, MemoryAccess, MemoryEffects, MemoryLocation, Type};
use bezoar_semantics::Bits;

use super::Encoder;
use super::based_on::Escape;
use super::values::Input;
use crate::analysis::{ArgumentEffects, CallEffects, Freeing};
use crate::fingerprint::hash_of;
use crate::model::{Callee, EVENT_WIDTH, Event, EventKind, Mode, ObjectSet, Pointer, Scalars, TypedValue};
use crate::stop::Result;
use crate::term::Term;

/// How a call can end, other than by returning.
const HANGS: i64 = 1;
const THROWS: i64 = 2;
const IS_UNDEFINED: i64 = 3;

impl<'t> Encoder<'t> {
    /// In the lockstep encoding the source's attributes hold for both, since it is undefined where they do not.
    fn effects(&mut self, inst: Inst) -> (CallEffects, Option<usize>) {
        let pairing = self.environment.pairing;
        let own = CallEffects::of(self.info, inst);
        let source = &pairing.infos[0];
        let index = if self.is_source() {
            source.calls.iter().position(|call| call.0 == inst)
        } else {
            pairing.calls.get(&inst).copied()
        };
        let theirs = index.map(|index| CallEffects::of(source, source.calls[index].0));
        let is_other_kind = theirs.as_ref().is_some_and(|it| it.memory.may_write() != own.memory.may_write());
        self.overapproximate_if(
            self.pool.truth(is_other_kind && own.memory.may_write()),
            "a call no longer says that it does not write",
        );
        match theirs {
            Some(theirs) if self.environment.mode == Mode::Lockstep && own.includes(&theirs) => (theirs, index),
            _ => (own, index),
        }
    }

    pub fn external_call(
        &mut self,
        inst: Inst,
        callee: Callee<'t>,
        arguments: &[TypedValue<'t>],
    ) -> Result<Scalars<'t>> {
        let (effects, index) = self.effects(inst);
        let is_lockstep = self.environment.mode == Mode::Lockstep;
        let is_event =
            effects.memory.may_write() || (is_lockstep && self.environment.pairing.has_same_calls && index.is_some());
        let memory = effects.memory;
        self.note_call(callee.address, memory);
        for (index, (ty, lanes)) in arguments.iter().enumerate() {
            let order = if is_event { self.state.last_event } else { self.state.last_event.number(0) };
            for (pointer, is_real) in self.pointers_in(*ty, lanes)? {
                let site = [callee.address, order, pointer.address];
                self.note_escape(Escape::Argument(index), &site, pointer, is_real);
            }
        }
        let name = match index {
            _ if !is_lockstep => self.state.last_event + self.state.last_event.number(1),
            Some(index) if index < 1 << (EVENT_WIDTH - 2) => self.state.last_event.number(index as i64 + 1),
            _ => self.state.last_event.number(-1),
        };
        if is_lockstep && is_event && name.is_all_ones() {
            self.underapproximate("a call has no counterpart");
        }
        let inputs = if is_event {
            self.call_event(name, callee, effects, arguments)?;
            vec![name]
        } else {
            self.pure_call_inputs(&callee, &effects, arguments)?
        };
        self.end_call(inst, is_event, memory, self.pool.uninterpreted("outcome", 0, 2, &inputs))?;
        Ok(self.input(Input::Result, self.body[inst].ty, &inputs, true)?.0)
    }

    /// The objects that a callee may use in some way.
    fn used_objects(
        &self,
        effects: &CallEffects,
        pointers: &[(ArgumentEffects, Pointer<'t>, Term<'t>)],
        uses: impl Fn(ArgumentEffects, MemoryAccess) -> bool,
    ) -> ObjectSet<'t> {
        let any = ArgumentEffects { reads: true, writes: true, captures: true };
        let is_outside = [MemoryLocation::Other, MemoryLocation::Errno]
            .iter()
            .any(|&location| uses(any, effects.memory.at(location)));
        let mut objects = if is_outside {
            self.reachable_objects()
        } else {
            ObjectSet { is_outside: self.pool.truth(false), blocks: Vec::new() }
        };
        let handed = pointers.iter().filter(|pointer| uses(pointer.0, effects.memory.at(MemoryLocation::Argument)));
        objects.blocks.extend(
            handed
                .filter(|pointer| !(is_outside && pointer.1.block.sign().is_zero()))
                .map(|pointer| (pointer.1.block, pointer.2)),
        );
        objects
    }

    fn call_event(
        &mut self,
        name: Term<'t>,
        callee: Callee<'t>,
        effects: CallEffects,
        arguments: &[TypedValue<'t>],
    ) -> Result {
        let mut pointers = Vec::new();
        let memory = effects.memory;
        for ((ty, lanes), &usage) in arguments.iter().zip(&effects.arguments) {
            pointers
                .extend(self.pointers_in(*ty, lanes)?.into_iter().map(|(pointer, is_real)| (usage, pointer, is_real)));
        }
        let is_uneven = MemoryLocation::ALL.iter().any(|&it| memory.at(it) == MemoryAccess::Write)
            || memory.at(MemoryLocation::Errno) != memory.at(MemoryLocation::Other);
        let is_trap = callee.name.as_deref() == Some("@llvm.trap");
        let is_unsure =
            memory != MemoryEffects::ANY && (is_uneven || self.environment.pairing.may_reorder_calls()) && !is_trap;
        self.overapproximate_if(name.truth(is_unsure), "a call's `memory` attribute may allow the change");
        let seen = self.used_objects(&effects, &pointers, |usage, access| {
            (usage.reads || usage.writes) && access != MemoryAccess::None
        });
        let written = self.used_objects(&effects, &pointers, |usage, access| usage.writes && access.writes());
        let values = arguments.iter().map(|(ty, lanes)| self.observe(*ty, lanes).map(Some)).collect::<Result<_>>()?;
        let synchronises = self.synchronises(name, &effects);
        let memory = self.views(&seen.clone().joined_if(synchronises, self.reachable_objects()))?;
        let freeing = effects.freeing;
        self.behaviour.events.push(Event {
            callee: Some(callee),
            effects: Some(effects),
            values,
            memory,
            ..self.event(EventKind::Call, name)
        });
        for (usage, pointer, is_real) in pointers {
            if usage.captures { self.capture(pointer.block, is_real) } else { self.show(pointer.block, is_real) }
        }
        self.state.last_event = name;
        self.havoc(name, written.joined_if(synchronises, self.reachable_objects()));
        if freeing == Freeing::ByCallee {
            self.may_free_own(name, &seen);
        }
        match freeing.min(Freeing::under(|kind| self.environment.pairing.infos[0].has(kind))) {
            Freeing::Never => {}
            Freeing::ByAnotherThread => {
                self.overapproximate_if(self.frees(name), "another thread may free an object");
                self.may_free(name);
            }
            Freeing::ByCallee => self.may_free(name),
        }
        Ok(())
    }

    /// Whether other threads get to see and to change all shared memory during a call. `memory` only limits what the
    /// callee itself accesses. Compilers often take it to rule this out too, so no counterexample rests on it.
    fn synchronises(&mut self, name: Term<'t>, effects: &CallEffects) -> Term<'t> {
        if !effects.may_synchronise || self.environment.pairing.infos[0].has(AttributeKind::NoSync) {
            return self.pool.truth(false);
        }
        let synchronises = self.pool.uninterpreted("synchronises", 0, 1, &[name]);
        self.overapproximate_if(synchronises, "a call without `nosync` may let another thread use memory");
        synchronises
    }

    /// All that the result of a callee that does not write can depend on.
    fn pure_call_inputs(
        &mut self,
        callee: &Callee<'t>,
        effects: &CallEffects,
        arguments: &[TypedValue<'t>],
    ) -> Result<Vec<Term<'t>>> {
        // Any two such calls may give one value.
        self.behaviour.inspects_undef = true;
        let mut inputs = vec![callee.address, self.pool.number(64, effects.signature)];
        for ((ty, lanes), usage) in arguments.iter().zip(&effects.arguments) {
            for lane in self.frozen(lanes) {
                self.overapproximate_if(lane.poison, "a function without effects is given poison");
                inputs.extend([lane.poison.pick(lane.bits.number(0), lane.bits), lane.poison]);
            }
            // The callee may be undefined for undef, though it is not for any one pick.
            for lane in lanes.iter().filter(|lane| lane.bits.has_undef) {
                let varies = !lane.poison & lane.bits.differs(&self.representative(lane.bits));
                self.claim_if(hash_of("undef"), &[callee.address, lane.bits], varies, "an argument's being undef");
                self.overapproximate("a function without effects is given undef");
            }
            for (pointer, is_real) in self.pointers_in(*ty, lanes)? {
                self.overapproximate_if(
                    is_real & pointer.block.sign(),
                    "a function without effects is given an allocation",
                );
                self.capture(pointer.block, is_real & is_real.truth(usage.captures));
            }
        }
        if effects.memory.may_read() {
            self.overapproximate_if(
                self.pool.truth(self.state.digest.value().is_none()),
                "a function reads memory that has been changed",
            );
            inputs.push(self.state.digest);
        }
        Ok(inputs)
    }

    /// Goes every way that the call can end in, and leaves the state as after a return.
    fn end_call(&mut self, inst: Inst, is_event: bool, memory: MemoryEffects, outcome: Term<'t>) -> Result {
        let call = self.body.as_call(self.context, inst);
        let has = |kind| {
            outcome.truth(call.as_ref().map_or(kind != AttributeKind::NoReturn, |call| call.has(self.context, kind)))
        };
        let [no_return, no_unwind, will_return, is_total] =
            [AttributeKind::NoReturn, AttributeKind::NoUnwind, AttributeKind::WillReturn, AttributeKind::Speculatable]
                .map(has);
        // A volatile access need not return, and what is speculatable always does.
        let outcome = if is_total.is_all_ones() && call.is_some() { outcome.number(0) } else { outcome };
        let hangs = outcome.is(HANGS);
        let throws = outcome.is(THROWS);
        let will_return = will_return & outcome.truth(call.is_some());
        self.undefined_if(outcome.is(IS_UNDEFINED) | throws & no_unwind | outcome.is(0) & no_return);
        self.undefined_if(hangs & (will_return | outcome.truth(self.info.has(AttributeKind::WillReturn))));
        let sees_all = is_event && memory == MemoryEffects::ANY;
        if !sees_all && !(hangs & !will_return).is_zero() {
            self.overapproximate_if(
                hangs & hangs.truth(!is_event && self.info.has(AttributeKind::MustProgress)),
                "`mustprogress` is not modelled",
            );
            let event = self.event(EventKind::Hang, self.state.last_event.number(0));
            let memory = self.views_of_stores()?;
            self.behaviour.events.push(Event { reach: event.reach & hangs, memory, ..event });
        }
        self.unwind(inst, throws & !no_unwind, call.and_then(|call| call.targets().nth(1)), sees_all)?;
        self.state.is_running = self.state.is_running & outcome.is(0) & !no_return;
        Ok(())
    }

    /// Follows the exception of a call that `throws` to its landing `pad`, or out of the function.
    fn unwind(&mut self, inst: Inst, throws: Term<'t>, pad: Option<Block>, sees_all: bool) -> Result {
        // Unless it is caught or looked at, an exception tells no more than the call's never returning does.
        let is_telling = !sees_all || self.exception_type() != Type::VOID;
        match pad {
            Some(pad) if throws.is_zero() || self.info.takes_all_exceptions(pad) => self.follow(inst, pad, throws)?,
            Some(pad) => {
                let is_caught = self.pool.uninterpreted("is caught", 0, 1, &[self.state.last_event]);
                self.follow(inst, pad, throws & is_caught)?;
                let exception = self.exception()?;
                self.throw(throws & !is_caught, exception);
            }
            None if !throws.is_zero() && (is_telling || self.info.has(AttributeKind::NoUnwind)) => {
                let exception = self.exception()?;
                self.throw(throws, exception);
            }
            None => {}
        }
        if !throws.is_zero() && (pad.is_some() || is_telling) {
            self.state = self.state.clone().with_condition(!throws);
        }
        Ok(())
    }
}
