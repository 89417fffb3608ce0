//! Handles the attributes and metadata whose meaning is not modelled, such as `!tbaa`.
//!
//! Each time that a function makes such a promise is a *claim*. The target may make a claim only where the source makes
//! it too: in the same execution, and about the same operands. A counterexample may not pass a promise that could
//! matter.

use bezoar_ir::{
    AttachmentKind, AttributeKind, AttributeList, Call, Flags, Inst, Intrinsic, Metadata, Op, TailKind, Type,
};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::Encoder;
use crate::analysis::memory_of;
use crate::fingerprint::{Fingerprints, hash_of};
use crate::model::{Pointer, TypedValue};
use crate::roles::{self, Role};
use crate::term::Term;

/// How many of the source's claims with other operands are compared by value.
const MAX_COMPARED: usize = 32;

/// One occasion on which the source makes a promise.
pub struct SourceClaim<'t> {
    operands: Vec<Term<'t>>,
    condition: Term<'t>,
    inst: Option<Inst>,
}

/// By the fingerprint of the promise.
pub type SourceClaims<'t> = FxHashMap<u64, Vec<SourceClaim<'t>>>;

/// What an attribute of a call is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum AttributePosition {
    Function,
    Result,
    Argument(usize),
}

impl<'t> Encoder<'t> {
    /// Notes that `promise` may be made about `operands`, if `condition` holds here.
    pub fn record_source_claim(&mut self, promise: u64, operands: &[Term<'t>], condition: Term<'t>) {
        let claim = SourceClaim {
            operands: self.representatives(operands),
            condition: self.state.reach() & condition,
            inst: self.inst,
        };
        self.environment.source_claims.borrow_mut().entry(promise).or_default().push(claim);
    }

    /// Makes `promise` about `operands`, if `condition` holds here.
    pub fn claim_if(&mut self, promise: u64, operands: &[Term<'t>], condition: Term<'t>, what: impl std::fmt::Display) {
        if condition.is_zero() {
            return;
        }
        if self.is_source() {
            return self.record_source_claim(promise, operands, condition);
        }
        let is_matched =
            self.is_claimed_by_source(promise, &self.representatives(operands), self.state.reach() & condition);
        self.underapproximate_if(
            condition & !is_matched,
            format_args!("{what} is not modelled, and may have been added"),
        );
    }

    pub fn claim(&mut self, promise: u64, operands: &[Term<'t>], what: impl std::fmt::Display) {
        self.claim_if(promise, operands, self.pool.truth(true), what);
    }

    fn is_claimed_by_source(&self, promise: u64, operands: &[Term<'t>], condition: Term<'t>) -> Term<'t> {
        let source_claims = self.environment.source_claims.borrow();
        let fits =
            |claim: &&SourceClaim<'t>| claim.operands.iter().map(|it| it.width).eq(operands.iter().map(|it| it.width));
        let (same, mut others): (Vec<_>, Vec<_>) = source_claims
            .get(&promise)
            .into_iter()
            .flatten()
            .filter(fits)
            .partition(|claim| claim.operands == operands);
        if same.iter().any(|claim| claim.condition == condition) {
            return condition.truth(true);
        }
        // An instruction that a pass has kept most likely answers for itself.
        let is_own = |claim: &&SourceClaim<'t>| self.environment.pairing.is_one_function() && claim.inst == self.inst;
        if same.iter().chain(&others).any(is_own) {
            others.retain(is_own);
        }
        let agrees = |claim: &SourceClaim<'t>| {
            claim.condition & self.pool.all(claim.operands.iter().zip(operands).map(|(a, b)| a.equals(b)))
        };
        self.pool.any(same.into_iter().chain(others.into_iter().take(MAX_COMPARED)).map(agrees))
    }

    /// `operands` are what the instruction works on.
    pub fn claim_metadata(&mut self, inst: Inst, operands: &[Term<'t>]) {
        let context = self.context;
        let fingerprints = &self.info.fingerprints;
        let op = self.body.op(inst);
        let operation = if op.call_site().is_some() { "call" } else { op.keyword() };
        for attachment in self.body.attachments(inst) {
            let (kind, node) = (attachment.kind, attachment.node);
            if kind == AttachmentKind::LOOP {
                self.claim_loop_properties(node);
            } else if roles::of_instruction_metadata(context, kind) == Role::Promise {
                let name = context.metadata.attachment_name(kind).escape_ascii();
                let promise = hash_of((operation, name.to_string(), fingerprints.metadata(node), self.scopes_in(node)));
                self.claim(promise, operands, format_args!("`!{name}`"));
                // Loads and stores weigh their `!tbaa` themselves.
                if kind != AttachmentKind::TBAA || op.call_site().is_some() {
                    self.overapproximate(format_args!("`!{name}` is not modelled"));
                }
            }
        }
    }

    fn claim_loop_properties(&mut self, list: Metadata) {
        let context = self.context;
        for property in self.info.loop_properties(list) {
            if roles::of_loop_property(context, property) == Role::Promise {
                let name = roles::loop_property_name(context, property);
                let promise = hash_of((self.info.fingerprints.metadata(property), self.loop_index()));
                self.claim(promise, &[], format_args!("`{name}`"));
                self.overapproximate(format_args!("`{name}` is not modelled"));
            }
        }
    }

    /// An alias scope begins anew each time that it is declared.
    pub fn declare_scopes(&mut self, call: &Call<'_>) {
        let list = call.arguments[0].as_metadata().and_then(|list| self.context.metadata.as_tuple(list));
        for &scope in list.into_iter().flatten().flatten() {
            let earlier = self.scopes.get(&scope).copied();
            let position = self.loop_index();
            self.scopes.insert(scope, hash_of((earlier, position)));
        }
    }

    /// Which declaration is in force, for each alias scope in a list.
    fn scopes_in(&self, list: Metadata) -> Vec<u64> {
        let scopes = self.context.metadata.as_tuple(list).into_iter().flatten().flatten();
        scopes.filter_map(|scope| self.scopes.get(scope).copied()).collect()
    }

    /// Claims those promises of a call that its encoding does not check. `callee` is `None` if the call is modelled.
    pub fn claim_call(&mut self, inst: Inst, call: &Call<'_>, callee: Option<Term<'t>>, arguments: &[TypedValue<'t>]) {
        let context = self.context;
        let fingerprints = &self.info.fingerprints;
        let is_event = callee.is_some() && memory_of(context, call).may_write();
        let name = || hash_of(call.callee.as_constant().map(|it| fingerprints.constant(it)));
        let mut operands = vec![callee.unwrap_or_else(|| self.pool.number(64, name()))];
        if callee.is_some() {
            operands.push(self.state.last_event);
        }
        // Any other call could be mistaken for the next one of its callee.
        if !is_event {
            operands.extend(arguments.iter().flat_map(|(_, lanes)| lanes).map(|lane| lane.bits));
        }
        self.claim_metadata(inst, &operands);
        self.claim_agreement(call);
        self.claim_tail(inst, callee.is_some(), arguments, &operands);

        // What the source module declares of a callee is true of it.
        let source = &self.environment.pairing.infos[0].fingerprints;
        let count = call.arguments.len();
        let declared = call.callee.as_global().and_then(|global| fingerprints.counterpart(global, source));
        let declared = declared.and_then(|global| source.context.globals[global].as_function());
        let facts = declared.map_or(Vec::new(), |function| promises_in(source, function.attributes, count));
        let lists = [call.site.attributes, call.callee_attributes(context)];
        // The declaration of an intrinsic is the language's.
        let stated = &lists[..if call.intrinsic(context).is_some_and(|it| it != Intrinsic::Other) { 1 } else { 2 }];
        for promise in stated.iter().flat_map(|&list| promises_in(fingerprints, list, count)) {
            let (position, kind, _) = promise;
            if facts.contains(&promise) || is_accounted_for(position, kind, callee.is_some(), is_event) {
                continue;
            }
            let what = kind.map_or("an attribute", AttributeKind::keyword);
            self.claim(hash_of(promise), &operands, format_args!("`{what}` on a call"));
            if callee.is_none() {
                self.overapproximate(format_args!("`{what}` on a call is not modelled"));
            }
        }
        if callee.is_some() {
            for flag in (self.body[inst].flags & Flags::FAST).iter() {
                self.claim(hash_of(flag), &operands, "a fast-math flag on a call");
            }
        }
    }

    /// A call may be undefined if it passes values in another way than its callee expects.
    fn claim_agreement(&mut self, call: &Call<'_>) {
        let context = self.context;
        let fingerprints = &self.info.fingerprints;
        let site = call.site;
        let Some(data) = call.callee.as_global().map(|callee| &context.globals[callee]) else { return };
        let Some(callee) = data.as_function() else { return };
        let count = context.signature(site.ty).parameters.len();
        let given = fingerprints.passing(site.ty, site.convention, site.attributes, count);
        let expected = fingerprints.passing(data.ty, callee.convention, callee.attributes, count);
        if given != expected {
            self.claim(hash_of((data.name(), given, expected)), &[], "a call that does not match its callee");
            self.overapproximate("a call does not match its callee");
        }
    }

    /// `tail` promises that the callee leaves the caller's stack alone.
    fn claim_tail(&mut self, inst: Inst, is_external: bool, arguments: &[TypedValue<'t>], operands: &[Term<'t>]) {
        if !matches!(self.body.op(inst), Op::Call(_, TailKind::Tail | TailKind::MustTail)) {
            return;
        }
        let may_see_stack = if is_external {
            let is_variadic = self.context.signature(self.context.globals[self.info.function.global].ty).variadic;
            self.pool.truth(is_variadic || self.locals.iter().any(|local| !local.is_heap && !local.is_private()))
        } else {
            let pointers = arguments.iter().filter(|(ty, _)| *ty == Type::PTR);
            self.pool.any(pointers.map(|(_, lanes)| Pointer::of(lanes[0].bits).is_on_stack()))
        };
        if self.is_source() {
            self.record_source_claim(hash_of("tail"), operands, self.pool.truth(true));
            self.overapproximate_if(may_see_stack, "`tail` is not modelled");
        } else {
            self.claim_if(hash_of("tail"), operands, may_see_stack, "`tail`");
        }
    }

    /// A `convergent` or `noduplicate` call has to stay under the very same branches, which no single execution shows.
    pub fn claim_control_dependence(&mut self, call: &Call<'_>, callee: Term<'t>) {
        for kind in [AttributeKind::Convergent, AttributeKind::NoDuplicate] {
            if call.has(self.context, kind) {
                let position = (self.state.branches(), self.loop_index());
                self.claim(
                    hash_of((kind, position)),
                    &[callee, self.state.last_event],
                    format_args!("a `{kind}` call"),
                );
                self.overapproximate(format_args!("`{kind}` is not modelled"));
            }
        }
    }
}

/// Each by its position, its kind unless it is a string, and its fingerprint.
fn promises_in(
    fingerprints: &Fingerprints<'_>,
    list: AttributeList,
    count: usize,
) -> Vec<(AttributePosition, Option<AttributeKind>, u64)> {
    let context = fingerprints.context;
    let mut promises = Vec::new();
    let arguments =
        (0..count).map(|index| (AttributePosition::Argument(index), context.parameter_attributes(list, index)));
    let others = [
        (AttributePosition::Function, context.function_attributes(list)),
        (AttributePosition::Result, context.result_attributes(list)),
    ];
    for (position, attributes) in others.into_iter().chain(arguments) {
        let kinds = roles::attributes_in(attributes, Role::Promise);
        promises.extend(kinds.map(|attribute| (position, Some(attribute.0), fingerprints.attribute(attribute))));
        promises.extend(roles::strings_in(attributes, Role::Promise).map(|string| (position, None, hash_of(string))));
    }
    promises
}

/// Whether the encoding of a call holds it to a promise, or shows the promise to be true.
fn is_accounted_for(
    position: AttributePosition,
    kind: Option<AttributeKind>,
    is_external: bool,
    is_event: bool,
) -> bool {
    use AttributeKind::*;
    match (position, kind) {
        (AttributePosition::Function, Some(WillReturn)) => true,
        (AttributePosition::Function, Some(MustProgress | NoCallback | NoRecurse)) => !is_external,
        // These are part of an event's `CallEffects`.
        (AttributePosition::Function, Some(Memory | NoFree))
        | (AttributePosition::Argument(_), Some(ReadOnly | ReadNone)) => is_event,
        _ => false,
    }
}
