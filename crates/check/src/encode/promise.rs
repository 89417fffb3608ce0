//! Attributes: of values, of parameters and of the function itself.

use bezoar_ir::{AttributeKind, MemoryAccess, MemoryLocation, Type, Value};
use bezoar_semantics::{Bits, Lane, Promise};

use super::values::{Input, scalar_types};
use super::{Mode, Observed, Pointer, Run, Scalars, unsupported};
use crate::term::{Result, Term};

/// What a function promises of its loops and calls, and the model does not hold it to.
const UNMODELLED: [AttributeKind; 6] = {
    use AttributeKind::*;
    [MustProgress, WillReturn, NoFree, NoSync, NoRecurse, NoCallback]
};

const UNMODELLED_FOR_PARAMETERS: [AttributeKind; 4] = {
    use AttributeKind::*;
    [Initializes, DeadOnReturn, DeadOnUnwind, NoFree]
};

impl<'t> Run<'t> {
    pub fn enter(&mut self) -> Result {
        let (survey, source) = (self.survey, &self.world.pairing.surveys[0]);
        if survey.has(AttributeKind::NullPointerIsValid) != self.world.is_null_valid() {
            return unsupported("changing `null_pointer_is_valid`");
        }
        let is_simple = survey.calls.is_empty() && survey.loop_order.is_empty();
        let added = UNMODELLED
            .iter()
            .filter(|_| !is_simple)
            .chain(&[AttributeKind::Speculatable])
            .find(|&&kind| survey.has(kind) && !source.has(kind));
        added.inspect(|kind| self.gap_if(self.store.truth(true), format!("`{kind}` has been added")));
        for (index, &ty) in self.body.parameters.iter().enumerate() {
            let lanes = self.parameter(index, ty)?;
            self.define(Value::parameter(index as u32), lanes);
        }
        Ok(())
    }

    fn parameter(&mut self, index: usize, ty: Type) -> Result<Scalars<'t>> {
        let (attributes, pairing) = (self.survey.parameter(index), self.world.pairing);
        let may_be_undef = !pairing.is_defined(index) && self.world.mode != Mode::Exact { has_undef_inputs: false };
        let (mut lanes, undef) = self.input(Input::Argument(index), ty, &[], may_be_undef)?;
        let [first, second] = pairing.surveys.each_ref().map(|survey| {
            let (context, attributes) = (survey.function.context, survey.parameter(index));
            attributes.ty(AttributeKind::ByVal).map(|copied| {
                (context.alloc_size(copied), attributes.align().unwrap_or_else(|| context.abi_align(copied)))
            })
        });
        if first != second {
            return unsupported("changing `byval`");
        } else if let Some((size, align)) = first {
            lanes[0].bits = self.parameter_copy(index, size, align.bytes())?.bits();
        }
        if pairing.is_defined(index) {
            lanes.iter_mut().for_each(|lane| *lane = Lane::clean(&self.domain, lane.bits));
        }
        if self.is_source() {
            let value = Observed { types: scalar_types(self.context, ty)?, lanes: lanes.to_vec(), again: Vec::new() };
            self.world.arguments.borrow_mut().push((value, undef));
        }
        if let Some(kind) = UNMODELLED_FOR_PARAMETERS.into_iter().find(|&kind| self.adds_to_parameter(index, kind)) {
            self.gap_if(self.store.truth(true), format!("`{kind}` has been added to a parameter"));
        }
        let mut promise = Promise::of_attributes(attributes);
        if let Some(pointee) = attributes.ty(AttributeKind::StructRet).or(attributes.ty(AttributeKind::ByRef)) {
            promise.dereferenceable = promise.dereferenceable.max(self.context.store_size(pointee));
            promise.misalignment |= attributes.align().unwrap_or_else(|| self.context.abi_align(pointee)).bytes() - 1;
        }
        let lanes = self.enforce(&promise, ty, lanes)?;
        if attributes.has(AttributeKind::Writable) {
            self.undefined_if(self.is_read_only(self.parameter_block(&lanes[0])));
        }
        Ok(lanes)
    }

    fn parameter_block(&self, lane: &super::Scalar<'t>) -> Term<'t> {
        let bits = lane
            .bits
            .parts::<3>(crate::term::Kind::Select)
            .filter(|_| lane.bits.has_undef)
            .map_or(lane.bits, |parts| parts[2]);
        Pointer::of(bits).block
    }

    pub fn enforce(&mut self, promise: &Promise, ty: Type, mut lanes: Scalars<'t>) -> Result<Scalars<'t>> {
        if promise.is_empty() {
            return Ok(lanes);
        }
        let sizes = [promise.dereferenceable, promise.dereferenceable_or_null];
        for (scalar, lane) in scalar_types(self.context, ty)?.into_iter().zip(&mut lanes) {
            let bits = if scalar.is_pointer() { Pointer::of(lane.bits).address } else { lane.bits };
            lane.poison = promise
                .breaches(self.context, scalar, &bits)
                .into_iter()
                .fold(lane.poison, |poison, breach| poison | breach.1);
            if promise.noundef || sizes != [0; 2] {
                *lane = self.require_defined(lane, self.store.truth(true));
            }
            for (size, allows_null) in
                sizes.into_iter().zip([false, true]).filter(|&(size, _)| size != 0 && scalar.is_pointer())
            {
                let pointer = Pointer::of(lane.bits);
                self.require_dereferenceable(
                    pointer,
                    pointer.address.number(size as i64),
                    !(pointer.address.is(0) & bits.truth(allows_null)),
                );
                self.doubt_if(
                    self.store
                        .unknown("freeing event", 0, self.state.last_event.width, &[])
                        .differs(&self.state.last_event.number(0)),
                    "an object that was dereferenceable is freed",
                );
            }
        }
        Ok(lanes)
    }

    pub fn require_dereferenceable(&mut self, pointer: Pointer<'t>, size: Term<'t>, condition: Term<'t>) {
        let is_gone = self.is_freed(pointer.block)
            | self
                .of_local(pointer.block, size.truth(false), |local, state| !state.is_alive & size.truth(local.is_heap));
        self.undefined_if(condition & !self.spans(pointer, size));
        self.undefined_if(condition & is_gone);
    }

    /// The pointer parameters, by index and block.
    fn pointer_parameters(&self) -> Vec<(usize, Term<'t>)> {
        let pointers = self.body.parameters.iter().enumerate().filter(|(_, ty)| ty.is_pointer());
        pointers
            .filter_map(|(index, _)| {
                Some((index, self.parameter_block(&self.peek(Value::parameter(index as u32))?[0])))
            })
            .collect()
    }

    fn restrict(&mut self, index: usize, kind: AttributeKind, condition: Term<'t>) {
        if self.survey.parameter(index).has(kind) {
            let is_in_source = !self.adds_to_parameter(index, kind);
            self.may_be_undefined_if(
                condition,
                is_in_source,
                format_args!("`{kind}` on parameter {} is modelled only in part", index + 1),
            );
        }
    }

    /// Notes the attributes that an access may break. A pointer is known to be based on a parameter only if it has the very same term for its block.
    pub fn note_access(&mut self, pointer: Pointer<'t>, happens: Term<'t>, writes: bool) {
        use AttributeKind::*;
        let (parameters, block) = (self.pointer_parameters(), pointer.block);
        for &(index, own) in &parameters {
            let is_through = happens & block.equals(&own);
            let kinds: &[_] = if writes {
                &[ReadNone, ReadOnly, DeadOnReturn, DeadOnUnwind]
            } else {
                &[ReadNone, WriteOnly, Initializes]
            };
            for &kind in kinds {
                match kind {
                    ReadNone | ReadOnly if block == own && self.survey.parameter(index).has(kind) => {
                        self.undefined_if(happens)
                    }
                    _ => self.restrict(index, kind, is_through),
                }
            }
            if self.survey.parameter(index).has(NoAlias) {
                let is_shared = self
                    .store
                    .any(parameters.iter().filter(|other| other.0 != index).map(|other| other.1.equals(&own)));
                self.restrict(
                    index,
                    NoAlias,
                    is_through
                        & (is_shared
                            | block.truth(block != own)
                            | self.state.last_event.differs(&self.state.last_event.number(0))),
                );
            }
        }
        let [source, effects] =
            [&self.world.pairing.surveys[0], self.survey].map(|survey| survey.attributes().memory());
        let allows =
            |location| block.truth(MemoryAccess::ALL[1 + usize::from(writes)] as u8 & effects.at(location) as u8 != 0);
        let is_argument = self.store.any(parameters.iter().map(|(_, own)| own.equals(&block)));
        let is_allowed =
            is_argument.pick(allows(MemoryLocation::Argument), allows(MemoryLocation::Other)) | block.sign();
        if parameters.iter().any(|parameter| parameter.1 == block) {
            return self.undefined_if(
                happens
                    & !allows(MemoryLocation::Argument)
                    & !block.sign()
                    & (block.truth(writes) | !self.is_read_only(block)),
            );
        }
        let is_constant =
            if writes || is_allowed.is_all_ones() { block.truth(false) } else { self.is_read_only(block) };
        self.may_be_undefined_if(
            happens & !is_allowed & !is_constant,
            source.intersect(effects) == source,
            "the function's `memory` attribute is modelled only in part",
        );
    }

    /// Notes what a call may have broken of the function's own attributes.
    pub fn note_call(&mut self, writes: bool) {
        let [source, effects] =
            [&self.world.pairing.surveys[0], self.survey].map(|survey| survey.attributes().memory());
        let is_limited = self.store.truth(effects != bezoar_ir::MemoryEffects::ANY);
        self.may_be_undefined_if(
            is_limited,
            source.intersect(effects) == source,
            "the function's `memory` attribute is modelled only in part",
        );
        for (index, _) in self.pointer_parameters() {
            use AttributeKind::*;
            [NoAlias, ReadNone, ReadOnly, WriteOnly]
                .into_iter()
                .for_each(|kind| self.restrict(index, kind, self.store.truth(writes || kind != ReadOnly)));
        }
    }

    pub fn note_capture(&mut self, block: Term<'t>, condition: Term<'t>) {
        for (index, own) in self.pointer_parameters() {
            self.restrict(index, AttributeKind::Captures, condition & block.equals(&own));
        }
    }

    /// Comparing a pointer captures its address, which the target must not have begun to rule out.
    pub fn note_address_use(&mut self, block: Term<'t>) {
        for (index, own) in self.pointer_parameters() {
            let is_added = self.adds_to_parameter(index, AttributeKind::Captures);
            self.gap_if(
                block.equals(&own) & block.truth(is_added),
                "`captures` has been added to a pointer that is compared",
            );
        }
    }

    fn adds_to_parameter(&self, index: usize, kind: AttributeKind) -> bool {
        let [source, own] = [&self.world.pairing.surveys[0], self.survey].map(|survey| survey.parameter(index));
        own.has(kind) && !(source.has(kind) && source.value(kind) == own.value(kind))
    }

    pub fn hold_to_returned(&mut self, result: &Scalars<'t>) {
        for index in (0..self.body.parameters.len())
            .filter(|&index| self.survey.parameter(index).has(AttributeKind::Returned))
            .collect::<Vec<_>>()
        {
            let given = self.peek(Value::parameter(index as u32)).cloned().unwrap_or_default();
            let lanes = given.iter().zip(result);
            let is_sure = |lane: &super::Scalar<'t>| {
                !lane.poison & lane.poison.truth(!lane.bits.has_undef && !self.body.parameters[index].is_pointer())
            };
            self.undefined_if(
                self.store.any(
                    lanes.clone().map(|(given, returned)| {
                        is_sure(given) & is_sure(returned) & given.bits.differs(&returned.bits)
                    }),
                ),
            );
            let differs = self.store.any(
                lanes.map(|(given, returned)| returned.poison | !given.poison & given.bits.differs(&returned.bits)),
            );
            self.restrict(index, AttributeKind::Returned, differs);
        }
        let [source, own] = [&self.world.pairing.surveys[0], self.survey].map(|survey| {
            let context = survey.function.context;
            context.result_attributes(context.function(survey.function.global).attributes).has(AttributeKind::NoAlias)
        });
        self.may_be_undefined_if(self.store.truth(own), source, "`noalias` on a result is not modelled");
    }
}
