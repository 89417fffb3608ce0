//! Calls. One that may write is an event, whose outcome is the world's answer to it. Any other is an unknown function.

use bezoar_ir::{
    AttributeKind, AttributeValue, Call, Inst, Intrinsic, MemoryAccess, MemoryEffects, MemoryLocation, Type,
};
use bezoar_semantics::{Bits, Promise, passed_on};

use super::effects::{Effects, Freeing, Usage, argument_has, copies_argument};
use super::event::{Callee, EVENT_WIDTH, Event, EventKind};
use super::instruction::Typed;
use super::memory::Scope;
use super::provenance::Handover;
use super::values::Input;
use super::{Mode, Pointer, Run, Scalars, known_names, unsupported};
use crate::fingerprint::hash_of;
use crate::roles::{self, Role};
use crate::term::{Nature, Result, Term};

/// How a call can end, other than by returning.
const HANGS: i64 = 1;
const THROWS: i64 = 2;
const IS_UNDEFINED: i64 = 3;

impl<'t> Run<'t> {
    pub fn call(&mut self, inst: Inst) -> Result<Scalars<'t>> {
        let (context, data) = (self.context, &self.body[inst]);
        let call = self.body.as_call(context, inst).expect("the instruction is a call");
        let (lists, mut arguments) =
            ([call.site.attributes, call.callee_attributes(context)], self.typed_operands(call.arguments)?);
        self.refuse_unmodelled(&call)?;
        for (index, (ty, lanes)) in arguments.iter_mut().enumerate() {
            // Poison from either list breaks the other's `noundef`.
            let promises = lists.map(|list| Promise::of_attributes(context.parameter_attributes(list, index)));
            let lenient =
                Promise { noundef: false, dereferenceable: 0, dereferenceable_or_null: 0, ..promises[1].clone() };
            *lanes = [&lenient, &promises[0], &promises[1]]
                .into_iter()
                .try_fold(lanes.clone(), |lanes, promise| self.enforce(promise, *ty, lanes))?;
        }
        let mut result = match self.understood_call(inst, &call, &arguments)? {
            Some(result) => {
                self.claim_call(inst, &call, None, &arguments);
                self.undefined_if(self.store.truth(call.has(context, AttributeKind::NoReturn)));
                result
            }
            None => self.unknown_call(inst, &call, arguments)?,
        };
        let promises = lists.map(|list| Promise::of_attributes(context.result_attributes(list)));
        if call.intrinsic(context).is_none() {
            self.domain.begin(Nature::Frozen, "result");
            result =
                result.into_iter().map(|lane| passed_on(&self.domain, context, data.flags, data.ty, lane)).collect();
        }
        [&promises[1], &promises[0], &promises[1]]
            .into_iter()
            .try_fold(result, |lanes, promise| self.enforce(promise, data.ty, lanes))
    }

    /// Some calls do more than matching them with the other side's can show.
    fn refuse_unmodelled(&mut self, call: &Call<'_>) -> Result {
        use AttributeKind::*;
        let context = self.context;
        let is_on_argument = |kind| (0..call.arguments.len()).any(|index| argument_has(context, call, index, kind));
        if let Some(kind) = [InAlloca, Preallocated, SwiftError].into_iter().find(|&kind| is_on_argument(kind)) {
            return unsupported(format_args!("`{kind}`"));
        }
        let name = call.callee.as_global().map_or(&b""[..], |callee| context.globals[callee].name());
        if call.has(context, ReturnsTwice) || known_names::returns_twice(name) {
            self.gap("a call may return twice");
        }
        Ok(())
    }

    fn understood_call(&mut self, inst: Inst, call: &Call<'_>, arguments: &[Typed<'t>]) -> Result<Option<Scalars<'t>>> {
        use Intrinsic::*;
        let (context, data, lane) = (self.context, &self.body[inst], |index: usize| &arguments[index].1[0]);
        if !call.site.bundles.is_empty() && call.intrinsic(context) != Some(Assume) {
            return match self.survey.outside_name(inst) {
                Some(_) => Ok(None),
                None => unsupported("an operand bundle on this intrinsic"),
            };
        }
        let Some(intrinsic) = call.intrinsic(context) else { return self.library_call(inst, call, arguments) };
        let align = |index| {
            context.parameter_attributes(call.site.attributes, index).align().map_or(1, bezoar_ir::Align::bytes)
        };
        if matches!(intrinsic, Memcpy | Memmove | Memset) && self.world.pairing.surveys[0].has_inline_blocks {
            self.claim(hash_of("library"), &[lane(0).bits], "a call to the library in place of inline code");
        }
        match intrinsic {
            _ if self.survey.outside_name(inst).is_some() => return Ok(None),
            Memcpy | MemcpyInline | Memmove => {
                self.copy_block([0, 1, 2].map(lane), [0, 1].map(align), intrinsic == Memmove)?
            }
            Memset | MemsetInline => self.fill_block([0, 1, 2].map(lane), align(0)),
            LifetimeStart | LifetimeEnd => self.mark_lifetime(lane(0), intrinsic == LifetimeStart)?,
            Assume => self.assume(call, lane(0).bits)?,
            Donothing => {}
            ExperimentalNoaliasScopeDecl => self.declare_scopes(call),
            ThreadlocalAddress | SsaCopy => return Ok(Some(arguments[0].1.clone())),
            _ if arguments.iter().any(|(ty, _)| context.lane_type(*ty).is_pointer() || *ty == Type::METADATA) => {
                return Ok(None);
            }
            _ => {
                let mut arguments = arguments.to_vec();
                self.separate_operands(Err(intrinsic), &mut arguments);
                return self.apply(Err(intrinsic), data.flags, data.ty, &arguments);
            }
        }
        Ok(Some(Scalars::new()))
    }

    fn assume(&mut self, call: &Call<'_>, condition: Term<'t>) -> Result {
        self.undefined_if(!condition);
        for (tag, values) in call.bundles() {
            let (tag, number) = (self.context.text(tag), values.get(1).and_then(|&value| self.context.as_u64(value)));
            let promise = match (tag, values.len(), number) {
                (b"ignore" | b"cold", ..) => continue,
                (b"noundef", 1, _) => Promise::default(),
                (b"nonnull", 1, _) => Promise { nonnull: true, ..Promise::default() },
                (b"align", 2, Some(align)) if align.is_power_of_two() => Promise::aligned(align),
                (b"dereferenceable", 2, Some(size)) => Promise { dereferenceable: size, ..Promise::default() },
                _ => return unsupported(format_args!("the assumption `{}`", tag.escape_ascii())),
            };
            let (ty, lanes) = self.typed_operands(&values[..1])?.remove(0);
            self.enforce(&Promise { noundef: true, ..promise }, ty, lanes)?;
        }
        Ok(())
    }

    /// Stands for something that is not in the module.
    fn pseudo_callee(&self, name: String) -> Callee<'t> {
        let [high, low] = [32, 0].map(|shift| self.store.number(32, hash_of(&name) >> shift));
        Callee { address: self.store.unknown("code", 0, self.world.address_width, &[high, low]), name: Some(name) }
    }

    /// A volatile or atomic instruction, or `va_arg`.
    pub fn special_access(&mut self, inst: Inst, name: String) -> Result<Scalars<'t>> {
        self.doubt("volatile, atomic and variadic accesses are only matched, not modelled");
        let arguments = self.typed_operands(self.body.operands(inst))?;
        let callee = self.pseudo_callee(name);
        self.claim_metadata(inst, &[callee.address, self.state.last_event]);
        self.outside(inst, callee, &arguments)
    }

    fn unknown_call(&mut self, inst: Inst, call: &Call<'_>, mut arguments: Vec<Typed<'t>>) -> Result<Scalars<'t>> {
        let (context, name) = (self.context, self.survey.outside_name(inst));
        let direct = call.callee.as_global().filter(|_| call.intrinsic(context).is_none());
        let callee = match (name, call.callee.as_global()) {
            (name, _) if direct.is_some() => {
                Callee { name, address: Pointer::of(self.defined_operand(call.callee)?).address }
            }
            (Some(name), _) if !name.is_empty() => self.pseudo_callee(name),
            (_, Some(intrinsic)) => self.pseudo_callee(context.globals[intrinsic].display_name()),
            _ => {
                let address = Pointer::of(self.defined_operand(call.callee)?).address;
                self.undefined_if(address.is(0) & address.truth(!self.world.is_null_valid()));
                Callee { name: None, address }
            }
        };
        for (_, values) in call.bundles() {
            arguments.extend(self.typed_operands(values)?);
        }
        self.require_readable(call, &arguments)?;
        let is_special =
            call.intrinsic(context).map_or(direct.is_none() && callee.name.is_some(), |it| it != Intrinsic::Trap);
        if is_special || direct.is_some_and(|global| known_names::is_library(context.globals[global].name())) {
            self.doubt(format!(
                "{} is not modelled",
                callee.name.as_deref().filter(|name| name.starts_with('@')).unwrap_or("inline assembly")
            ));
        }
        if !self.world.options.is_local {
            let is_defined = match direct {
                Some(global) => callee.address.truth(!context.globals[global].is_declaration()),
                None if callee.name.is_none() => self.is_known_function(callee.address),
                None => callee.address.truth(false),
            };
            self.doubt_if(is_defined, "a function is called whose body may matter");
        }
        self.note_unmodelled(call, callee.name.is_none());
        self.claim_call(inst, call, Some(callee.address), &arguments);
        self.pin(call, callee.address);
        let result = self.outside(inst, callee, &arguments)?;
        match call.intrinsic(context) {
            Some(Intrinsic::Stacksave) => self.save_stack(&result[0]),
            Some(Intrinsic::Stackrestore) => self.restore_stack(&arguments[0].1[0])?,
            _ => {}
        }
        Ok(result)
    }

    /// The world's answer to a call may break the promises that its `Effects` leave out.
    fn note_unmodelled(&mut self, call: &Call<'_>, is_indirect: bool) {
        use AttributeKind::*;
        let context = self.context;
        let is_kept = |(kind, value): (AttributeKind, &AttributeValue)| match kind {
            Memory | MustProgress | NoRecurse | NoSync | ReadOnly | Speculatable | WillReturn => true,
            Captures => *value == AttributeValue::Number(0),
            NoCallback => call.intrinsic(context).is_some(),
            _ => false,
        };
        let breaks = |attributes| roles::attributes_in(attributes, Role::Promise).any(|it| !is_kept(it));
        let may_break = [call.site.attributes, call.callee_attributes(context)].into_iter().any(|list| {
            let mut own = roles::attributes_in(context.function_attributes(list), Role::Promise);
            own.any(|it| it.0 != NoFree && !is_kept(it))
                || breaks(context.result_attributes(list))
                || (0..call.arguments.len()).any(|index| breaks(context.parameter_attributes(list, index)))
        });
        let copies = copies_argument(context, call);
        let may_move = (is_indirect && !self.world.pairing.has_same_calls
            || call.has(context, WillReturn) && self.world.pairing.may_reorder_calls())
            && super::effects::memory_of(context, call).may_write();
        let is_unsure = may_break || copies || may_move || !call.site.bundles.is_empty();
        self.doubt_if(self.store.truth(is_unsure), "a call has attributes that are modelled only in part");
    }

    /// In the paired encoding the source's attributes hold for both, since it is undefined where they do not.
    fn effects(&mut self, inst: Inst) -> (Effects, Option<usize>) {
        let (pairing, own) = (self.world.pairing, Effects::of(self.survey, inst));
        let source = &pairing.surveys[0];
        let index = if self.is_source() {
            source.calls.iter().position(|call| call.0 == inst)
        } else {
            pairing.calls.get(&inst).copied()
        };
        let theirs = index.map(|index| Effects::of(source, source.calls[index].0));
        let is_other_kind = theirs.as_ref().is_some_and(|it| it.memory.may_write() != own.memory.may_write());
        self.doubt_if(
            self.store.truth(is_other_kind && own.memory.may_write()),
            "a call no longer says that it does not write",
        );
        let effects = theirs.filter(|theirs| self.world.mode == Mode::Paired && own.includes(theirs)).unwrap_or(own);
        (effects, index)
    }

    fn outside(&mut self, inst: Inst, callee: Callee<'t>, arguments: &[Typed<'t>]) -> Result<Scalars<'t>> {
        let ((effects, index), is_paired) = (self.effects(inst), self.world.mode == Mode::Paired);
        let is_event =
            effects.memory.may_write() || (is_paired && self.world.pairing.has_same_calls && index.is_some());
        let memory = effects.memory;
        self.note_call(callee.address, memory);
        for (index, (ty, lanes)) in arguments.iter().enumerate() {
            let order = if is_event { self.state.last_event } else { self.state.last_event.number(0) };
            for (pointer, is_real) in self.pointers_in(*ty, lanes)? {
                let place = [callee.address, order, pointer.address];
                self.hand_over(Handover::Argument(index), &place, pointer, is_real);
            }
        }
        let name = match index {
            _ if !is_paired => self.state.last_event + self.state.last_event.number(1),
            Some(index) if index < 1 << (EVENT_WIDTH - 2) => self.state.last_event.number(index as i64 + 1),
            _ => self.state.last_event.number(-1),
        };
        if is_paired && is_event && name.is_all_ones() {
            self.gap("a call has no counterpart");
        }
        let inputs = if is_event {
            self.call_event(name, callee, effects, arguments).map(|()| vec![name])?
        } else {
            self.query(&callee, &effects, arguments)?
        };
        self.end_call(inst, is_event, memory, self.store.unknown("outcome", 0, 2, &inputs))?;
        Ok(self.input(Input::Result, self.body[inst].ty, &inputs, true)?.0)
    }

    /// The objects that a callee may use in some way.
    fn scope(
        &self,
        effects: &Effects,
        pointers: &[(Usage, Pointer<'t>, Term<'t>)],
        uses: impl Fn(Usage, MemoryAccess) -> bool,
    ) -> Scope<'t> {
        let any = Usage { reads: true, writes: true, captures: true };
        let is_outside = [MemoryLocation::Other, MemoryLocation::Errno]
            .iter()
            .any(|&location| uses(any, effects.memory.at(location)));
        let mut scope = if is_outside {
            self.reachable_scope()
        } else {
            Scope { is_outside: self.store.truth(false), blocks: Vec::new() }
        };
        let handed = pointers.iter().filter(|pointer| uses(pointer.0, effects.memory.at(MemoryLocation::Argument)));
        scope.blocks.extend(
            handed
                .filter(|pointer| !(is_outside && pointer.1.block.sign().is_zero()))
                .map(|pointer| (pointer.1.block, pointer.2)),
        );
        scope
    }

    fn call_event(&mut self, name: Term<'t>, callee: Callee<'t>, effects: Effects, arguments: &[Typed<'t>]) -> Result {
        let (mut pointers, memory) = (Vec::new(), effects.memory);
        for ((ty, lanes), &usage) in arguments.iter().zip(&effects.arguments) {
            pointers
                .extend(self.pointers_in(*ty, lanes)?.into_iter().map(|(pointer, is_real)| (usage, pointer, is_real)));
        }
        let is_uneven = MemoryLocation::ALL.iter().any(|&it| memory.at(it) == MemoryAccess::Write)
            || memory.at(MemoryLocation::Errno) != memory.at(MemoryLocation::Other);
        let is_trap = callee.name.as_deref() == Some("@llvm.trap");
        let is_unsure =
            memory != MemoryEffects::ANY && (is_uneven || self.world.pairing.may_reorder_calls()) && !is_trap;
        self.doubt_if(name.truth(is_unsure), "a call's `memory` attribute may allow the change");
        let seen = self
            .scope(&effects, &pointers, |usage, access| (usage.reads || usage.writes) && access != MemoryAccess::None);
        let written = self.scope(&effects, &pointers, |usage, access| usage.writes && access.writes());
        let values = arguments.iter().map(|(ty, lanes)| self.observe(*ty, lanes).map(Some)).collect::<Result<_>>()?;
        let synchronises = self.synchronises(name, &effects);
        let memory = self.views(&seen.clone().joined_if(synchronises, self.reachable_scope()))?;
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
        self.overwrite(name, written.joined_if(synchronises, self.reachable_scope()));
        if freeing == Freeing::ByCallee {
            self.may_free_own(name, &seen);
        }
        match freeing.min(Freeing::under(|kind| self.world.pairing.surveys[0].has(kind))) {
            Freeing::Never => {}
            Freeing::ByAnotherThread => {
                self.doubt_if(self.frees(name), "another thread may free an object");
                self.may_free(name);
            }
            Freeing::ByCallee => self.may_free(name),
        }
        Ok(())
    }

    /// Whether other threads get to see and to change all shared memory during a call. `memory` only limits what the
    /// callee itself accesses. Compilers often take it to rule this out too, so no counterexample rests on it.
    fn synchronises(&mut self, name: Term<'t>, effects: &Effects) -> Term<'t> {
        if !effects.may_synchronise || self.world.pairing.surveys[0].has(AttributeKind::NoSync) {
            return self.store.truth(false);
        }
        let synchronises = self.store.unknown("synchronises", 0, 1, &[name]);
        self.doubt_if(synchronises, "a call without `nosync` may let another thread use memory");
        synchronises
    }

    /// All that the result of a callee that does not write can depend on.
    fn query(&mut self, callee: &Callee<'t>, effects: &Effects, arguments: &[Typed<'t>]) -> Result<Vec<Term<'t>>> {
        // Any two such calls may give one value.
        self.behaviour.dwells_on_undef = true;
        let mut inputs = vec![callee.address, self.store.number(64, effects.signature)];
        for ((ty, lanes), usage) in arguments.iter().zip(&effects.arguments) {
            for lane in self.frozen(lanes) {
                self.doubt_if(lane.poison, "a function without effects is given poison");
                inputs.extend([lane.poison.pick(lane.bits.number(0), lane.bits), lane.poison]);
            }
            // The callee may be undefined for undef, though it is not for any one pick.
            for lane in lanes.iter().filter(|lane| lane.bits.has_undef) {
                let varies = !lane.poison & lane.bits.differs(&self.settle(lane.bits));
                self.claim_if(hash_of("undef"), &[callee.address, lane.bits], varies, "an argument's being undef");
                self.doubt("a function without effects is given undef");
            }
            for (pointer, is_real) in self.pointers_in(*ty, lanes)? {
                self.doubt_if(is_real & pointer.block.sign(), "a function without effects is given an allocation");
                self.capture(pointer.block, is_real & is_real.truth(usage.captures));
            }
        }
        if effects.memory.may_read() {
            self.doubt_if(
                self.store.truth(self.state.digest.value().is_none()),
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
        let (hangs, throws, will_return) =
            (outcome.is(HANGS), outcome.is(THROWS), will_return & outcome.truth(call.is_some()));
        self.undefined_if(outcome.is(IS_UNDEFINED) | throws & no_unwind | outcome.is(0) & no_return);
        self.undefined_if(hangs & (will_return | outcome.truth(self.survey.has(AttributeKind::WillReturn))));
        let sees_all = is_event && memory == MemoryEffects::ANY;
        if !sees_all && !(hangs & !will_return).is_zero() {
            self.doubt_if(
                hangs & hangs.truth(!is_event && self.survey.has(AttributeKind::MustProgress)),
                "`mustprogress` is not modelled",
            );
            let event = self.event(EventKind::Hang, self.state.last_event.number(0));
            let memory = self.views_of_stores()?;
            self.behaviour.events.push(Event { reach: event.reach & hangs, memory, ..event });
        }
        let (throws, pad) = (throws & !no_unwind, call.and_then(|call| call.targets().nth(1)));
        // Unless it is caught or looked at, an exception tells no more than the call's never returning does.
        let is_telling = !sees_all || self.exception_type() != Type::VOID;
        match pad {
            Some(pad) if throws.is_zero() || self.survey.takes_all_exceptions(pad) => self.follow(inst, pad, throws)?,
            Some(pad) => {
                let is_caught = self.store.unknown("is caught", 0, 1, &[self.state.last_event]);
                self.follow(inst, pad, throws & is_caught)?;
                self.exception().map(|exception| self.throw(throws & !is_caught, exception))?
            }
            None if !throws.is_zero() && (is_telling || self.survey.has(AttributeKind::NoUnwind)) => {
                self.exception().map(|exception| self.throw(throws, exception))?
            }
            None => {}
        }
        if !throws.is_zero() && (pad.is_some() || is_telling) {
            self.state = self.state.clone().with_condition(!throws);
        }
        self.state.is_running = self.state.is_running & outcome.is(0) & !no_return;
        Ok(())
    }
}
