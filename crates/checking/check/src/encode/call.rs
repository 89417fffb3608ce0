//! Encodes a call: applies its attributes, and then either its known meaning or the rules in `external_call`.

use bezoar_ir::{AttributeKind, AttributeValue, Call, Inst, Intrinsic, Type};
use bezoar_semantics::{Bits, Promise, passed_on};

use super::Encoder;
use crate::analysis::{argument_has, copies_argument, known_names, memory_of};
use crate::fingerprint::hash_of;
use crate::model::{Callee, Pointer, Scalars, TypedValue};
use crate::roles::{self, Role};
use crate::stop::{Result, unsupported};
use crate::term::{ChoiceKind, Term};

impl<'t> Encoder<'t> {
    pub fn call(&mut self, inst: Inst) -> Result<Scalars<'t>> {
        let context = self.context;
        let data = &self.body[inst];
        let call = self.body.as_call(context, inst).expect("the instruction is a call");
        let lists = [call.site.attributes, call.callee_attributes(context)];
        let mut arguments = self.typed_operands(call.arguments)?;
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
        let mut result = match self.modelled_call(inst, &call, &arguments)? {
            Some(result) => {
                self.claim_call(inst, &call, None, &arguments);
                self.undefined_if(self.pool.truth(call.has(context, AttributeKind::NoReturn)));
                result
            }
            None => self.unmodelled_call(inst, &call, arguments)?,
        };
        let promises = lists.map(|list| Promise::of_attributes(context.result_attributes(list)));
        if call.intrinsic(context).is_none() {
            self.domain.begin(ChoiceKind::Frozen, "result");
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
        if name.starts_with(b"llvm.coro.") {
            return unsupported("a coroutine intrinsic");
        }
        if call.has(context, ReturnsTwice) || known_names::returns_twice(name) {
            self.underapproximate("a call may return twice");
        }
        Ok(())
    }

    fn modelled_call(
        &mut self,
        inst: Inst,
        call: &Call<'_>,
        arguments: &[TypedValue<'t>],
    ) -> Result<Option<Scalars<'t>>> {
        use Intrinsic::*;
        let context = self.context;
        let data = &self.body[inst];
        let lane = |index: usize| &arguments[index].1[0];
        if !call.site.bundles.is_empty() && call.intrinsic(context) != Some(Assume) {
            return match self.info.external_name(inst) {
                Some(_) => Ok(None),
                None => unsupported("an operand bundle on this intrinsic"),
            };
        }
        let Some(intrinsic) = call.intrinsic(context) else { return self.library_call(inst, call, arguments) };
        let align = |index| {
            context.parameter_attributes(call.site.attributes, index).align().map_or(1, bezoar_ir::Align::bytes)
        };
        if matches!(intrinsic, Memcpy | Memmove | Memset) && self.environment.pairing.infos[0].has_inline_blocks {
            self.claim(hash_of("library"), &[lane(0).bits], "a call to the library in place of inline code");
        }
        match intrinsic {
            _ if self.info.external_name(inst).is_some() => return Ok(None),
            Memcpy | MemcpyInline | Memmove => {
                self.copy_block([0, 1, 2].map(lane), [0, 1].map(align), intrinsic == Memmove)?
            }
            Memset | MemsetInline => self.fill_block([0, 1, 2].map(lane), align(0)),
            MaskedLoad | MaskedGather => {
                return self.masked_load([0, 1, 2].map(|it| &arguments[it]), align(0)).map(Some);
            }
            MaskedStore | MaskedScatter => self.masked_store([0, 1, 2].map(|it| &arguments[it]), align(1))?,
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
            let tag = self.context.text(tag);
            let number = values.get(1).and_then(|&value| self.context.as_u64(value));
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
        let [high, low] = [32, 0].map(|shift| self.pool.number(32, hash_of(&name) >> shift));
        Callee {
            address: self.pool.uninterpreted("code", 0, self.environment.address_width, &[high, low]),
            name: Some(name),
        }
    }

    /// A volatile or atomic instruction, or `va_arg`.
    pub fn special_access(&mut self, inst: Inst, name: String) -> Result<Scalars<'t>> {
        self.overapproximate("volatile, atomic and variadic accesses are only matched, not modelled");
        let arguments = self.typed_operands(self.body.operands(inst))?;
        let callee = self.pseudo_callee(name);
        self.claim_metadata(inst, &[callee.address, self.state.last_event]);
        self.external_call(inst, callee, &arguments)
    }

    fn unmodelled_call(
        &mut self,
        inst: Inst,
        call: &Call<'_>,
        mut arguments: Vec<TypedValue<'t>>,
    ) -> Result<Scalars<'t>> {
        let context = self.context;
        let name = self.info.external_name(inst);
        let direct = if call.intrinsic(context).is_none() { call.callee.as_global() } else { None };
        let callee = match (name, call.callee.as_global()) {
            (name, _) if direct.is_some() => {
                Callee { name, address: Pointer::of(self.defined_operand(call.callee)?).address }
            }
            (Some(name), _) if !name.is_empty() => self.pseudo_callee(name),
            (_, Some(intrinsic)) => self.pseudo_callee(context.globals[intrinsic].display_name()),
            _ => {
                let address = Pointer::of(self.defined_operand(call.callee)?).address;
                self.undefined_if(address.is(0) & address.truth(!self.environment.is_null_valid()));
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
            self.overapproximate(format!(
                "{} is not modelled",
                callee.name.as_deref().filter(|name| name.starts_with('@')).unwrap_or("inline assembly")
            ));
        }
        if !self.environment.options.is_local {
            let is_defined = match direct {
                Some(global) => callee.address.truth(!context.globals[global].is_declaration()),
                None if callee.name.is_none() => self.is_known_function(callee.address),
                None => callee.address.truth(false),
            };
            self.overapproximate_if(is_defined, "a function is called whose body may matter");
        }
        self.note_unmodelled(call, callee.name.is_none());
        self.claim_call(inst, call, Some(callee.address), &arguments);
        self.claim_control_dependence(call, callee.address);
        let result = self.external_call(inst, callee, &arguments)?;
        match call.intrinsic(context) {
            Some(Intrinsic::Stacksave) => self.save_stack(&result[0]),
            Some(Intrinsic::Stackrestore) => self.restore_stack(&arguments[0].1[0])?,
            _ => {}
        }
        Ok(result)
    }

    /// The environment's response to a call may break the promises that its `CallEffects` leave out.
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
        let pairing = self.environment.pairing;
        let may_be_resolved = is_indirect && !pairing.has_same_calls;
        let may_be_reordered = call.has(context, WillReturn) && pairing.may_reorder_calls();
        let may_move = (may_be_resolved || may_be_reordered) && memory_of(context, call).may_write();
        let is_unsure = may_break || may_move || copies_argument(context, call) || !call.site.bundles.is_empty();
        self.overapproximate_if(self.pool.truth(is_unsure), "a call has attributes that are modelled only in part");
    }
}
