//! Encodes the attributes of values, of parameters and of the function itself.

use bezoar_ir::{AttributeKind, Attributes, Type, Value};
use bezoar_semantics::{Bits, Lane, Promise, repack};

use super::Encoder;
use super::values::Input;
use crate::analysis::{fixed_size, scalar_types};
use crate::fingerprint::hash_of;
use crate::model::{ObservedValue, Pointer, Scalar, Scalars};
use crate::roles::{self, Role};
use crate::stop::{Result, unsupported};
use crate::term::Term;

/// The promises that only a loop or a call can break.
const OF_LOOPS_AND_CALLS: [AttributeKind; 6] = {
    use AttributeKind::*;
    [MustProgress, WillReturn, NoFree, NoSync, NoRecurse, NoCallback]
};

/// The promises about a pointer parameter that each of its uses is held to.
const OF_USES: [AttributeKind; 8] = {
    use AttributeKind::*;
    [Captures, DeadOnReturn, DeadOnUnwind, NoAlias, NoFree, ReadNone, ReadOnly, WriteOnly]
};

impl<'t> Encoder<'t> {
    pub fn enter(&mut self) -> Result {
        use AttributeKind::*;
        let info = self.info;
        if let Some(kind) = [Naked, PresplitCoroutine].into_iter().find(|&kind| info.has(kind)) {
            return unsupported(format_args!("`{kind}`"));
        }
        let is_simple = info.calls.is_empty() && info.loop_order.is_empty();
        let is_kept = |kind| kind == Memory || OF_LOOPS_AND_CALLS.contains(&kind);
        self.claim_own(
            "the function",
            info.attributes(),
            |kind| kind == Memory || (is_simple && is_kept(kind)),
            is_kept,
        );
        self.claim_own("the result", info.result(), |_| false, |_| false);
        for (index, &ty) in self.body.parameters.iter().enumerate() {
            let is_held = |kind| kind == Returned || (ty.is_pointer() && OF_USES.contains(&kind));
            let position = format!("parameter {}", index + 1);
            self.claim_own(&position, info.parameter(index), is_held, |kind| is_held(kind) || kind == Writable);
            let lanes = self.parameter(index, ty)?;
            self.define(Value::parameter(index as u32), lanes);
        }
        Ok(())
    }

    /// Claims the promises in one `position` of the function, but for those that its body `is_held` to. A
    /// counterexample may have only those that it `keeps`.
    fn claim_own(
        &mut self,
        position: &str,
        attributes: &Attributes,
        is_held: impl Fn(AttributeKind) -> bool,
        keeps: impl Fn(AttributeKind) -> bool,
    ) {
        for (kind, value) in roles::attributes_in(attributes, Role::Promise) {
            let promise = hash_of((position, self.info.fingerprints.attribute((kind, value))));
            if self.is_source() || !is_held(kind) {
                self.claim(promise, &[], format_args!("`{kind}` on {position}"));
            }
            if !keeps(kind) {
                self.overapproximate(format_args!("`{kind}` on {position} is not modelled"));
            }
        }
        for (key, value) in roles::strings_in(attributes, Role::Promise) {
            self.claim(hash_of((position, key, value)), &[], format_args!("`{}` on {position}", key.escape_ascii()));
        }
    }

    fn parameter(&mut self, index: usize, ty: Type) -> Result<Scalars<'t>> {
        use AttributeKind::*;
        let attributes = self.info.parameter(index);
        let pairing = self.environment.pairing;
        if let Some(kind) = [InAlloca, Preallocated, SwiftError].into_iter().find(|&kind| attributes.has(kind)) {
            return unsupported(format_args!("`{kind}`"));
        }
        if let Some(pointee) = attributes.ty(StructRet).or(attributes.ty(ByRef)) {
            fixed_size(self.context, pointee)?;
        }
        let (mut lanes, undef) = self.input(Input::Argument(index), ty, &[], !pairing.is_defined(index))?;
        if let Some(copied) = attributes.ty(ByVal) {
            let align = attributes.align().unwrap_or_else(|| self.context.abi_align(copied));
            lanes[0].bits = self.parameter_copy(index, fixed_size(self.context, copied)?, align.bytes())?.bits();
        }
        if pairing.is_defined(index) {
            lanes.iter_mut().for_each(|lane| *lane = Lane::clean(&self.domain, lane.bits));
        }
        if self.is_source() {
            let representative = |lane: &Scalar<'t>| Lane { bits: self.representative(lane.bits), poison: lane.poison };
            let types = scalar_types(self.context, ty)?;
            let lanes = lanes.iter().map(representative).collect();
            self.environment.arguments.borrow_mut().push((ObservedValue { types, lanes, again: Vec::new() }, undef));
        }
        let lanes = self.enforce(&self.promise_of_parameter(index), ty, lanes)?;
        if attributes.has(Writable) {
            self.undefined_if(self.is_read_only(Pointer::of(lanes[0].bits).block));
        }
        Ok(lanes)
    }

    pub fn promise_of_parameter(&self, index: usize) -> Promise {
        let attributes = self.info.parameter(index);
        let mut promise = Promise::of_attributes(attributes);
        if let Some(pointee) = attributes.ty(AttributeKind::StructRet).or(attributes.ty(AttributeKind::ByRef)) {
            promise.dereferenceable = promise.dereferenceable.max(self.context.store_size(pointee));
            promise.misalignment |= attributes.align().unwrap_or_else(|| self.context.abi_align(pointee)).bytes() - 1;
        }
        promise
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
                *lane = self.require_defined(lane, self.pool.truth(true));
            }
            for (size, allows_null) in sizes.into_iter().zip([false, true]) {
                if size == 0 || !scalar.is_pointer() {
                    continue;
                }
                let pointer = Pointer::of(lane.bits);
                self.require_dereferenceable(
                    pointer,
                    pointer.address.number(size as i64),
                    !(pointer.address.is(0) & bits.truth(allows_null)),
                );
                self.overapproximate_if(
                    !self.frees(self.state.last_event.number(0)),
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

    /// Checks the result against the parameter that has `returned`.
    pub fn check_returned(&mut self, result: &Scalars<'t>) {
        for (index, ty) in self.body.parameters.iter().enumerate() {
            if !self.info.parameter(index).has(AttributeKind::Returned) {
                continue;
            }
            let mut given = self.peek(Value::parameter(index as u32)).cloned().unwrap_or_default();
            if given.len() != result.len() {
                given = repack(&self.domain, &given, result.len(), self.context.data_layout().big_endian);
            }
            let is_sure =
                |lane: &Scalar<'t>| !lane.poison & lane.poison.truth(!lane.bits.has_undef && !ty.is_pointer());
            let mut is_broken = self.pool.truth(false);
            let mut may_be_broken = is_broken;
            for (given, returned) in given.iter().zip(result) {
                let differs = given.bits.differs(&returned.bits);
                is_broken = is_broken | is_sure(given) & is_sure(returned) & differs;
                may_be_broken = may_be_broken | returned.poison | !given.poison & differs;
            }
            self.undefined_if(is_broken);
            self.claim_if(hash_of((AttributeKind::Returned, index)), &[], may_be_broken, "`returned`");
            self.overapproximate_if(may_be_broken, "`returned` is modelled only in part");
        }
    }
}
