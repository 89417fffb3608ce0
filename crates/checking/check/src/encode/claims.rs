//! Promises whose meaning is not modelled. The target may make one only where the source makes it too: in the same
//! execution, and about the same things. No counterexample may pass one that could matter.

use bezoar_ir::{
    AttachmentKind, AttributeKind, AttributeList, Call, Flags, Inst, Intrinsic, Metadata, Op, TailKind, Type,
};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::instruction::Typed;
use super::{Pointer, Run};
use crate::fingerprint::{Fingerprints, hash_of};
use crate::roles::{self, Role};
use crate::term::Term;

/// How many other subjects one is compared with by value.
const MAX_COMPARED: usize = 32;

/// A time that the source makes a promise.
pub struct Voucher<'t> {
    subject: Vec<Term<'t>>,
    condition: Term<'t>,
    inst: Option<Inst>,
}

/// By the fingerprint of the promise.
pub type Vouchers<'t> = FxHashMap<u64, Vec<Voucher<'t>>>;

/// What an attribute of a call is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Function,
    Result,
    Argument(usize),
}

impl<'t> Run<'t> {
    /// Notes that `promise` may be made about `subject`, if `condition` holds here.
    pub fn vouch(&mut self, promise: u64, subject: &[Term<'t>], condition: Term<'t>) {
        let voucher =
            Voucher { subject: self.settled(subject), condition: self.state.reach() & condition, inst: self.inst };
        self.world.vouchers.borrow_mut().entry(promise).or_default().push(voucher);
    }

    /// Makes `promise` about `subject`, if `condition` holds here.
    pub fn claim_if(&mut self, promise: u64, subject: &[Term<'t>], condition: Term<'t>, what: impl std::fmt::Display) {
        if condition.is_zero() {
            return;
        } else if self.is_source() {
            return self.vouch(promise, subject, condition);
        }
        let is_vouched = self.is_vouched(promise, &self.settled(subject), self.state.reach() & condition);
        self.gap_if(condition & !is_vouched, format_args!("{what} is not modelled, and may have been added"));
    }

    pub fn claim(&mut self, promise: u64, subject: &[Term<'t>], what: impl std::fmt::Display) {
        self.claim_if(promise, subject, self.store.truth(true), what);
    }

    fn is_vouched(&self, promise: u64, subject: &[Term<'t>], condition: Term<'t>) -> Term<'t> {
        let vouchers = self.world.vouchers.borrow();
        let fits =
            |voucher: &&Voucher<'t>| voucher.subject.iter().map(|it| it.width).eq(subject.iter().map(|it| it.width));
        let (same, mut others): (Vec<_>, Vec<_>) =
            vouchers.get(&promise).into_iter().flatten().filter(fits).partition(|voucher| voucher.subject == subject);
        if same.iter().any(|voucher| voucher.condition == condition) {
            return condition.truth(true);
        }
        // An instruction that a pass has kept most likely answers for itself.
        let is_own = |voucher: &&Voucher<'t>| self.world.pairing.is_one_function() && voucher.inst == self.inst;
        if same.iter().chain(&others).any(is_own) {
            others.retain(is_own);
        }
        let agrees = |voucher: &Voucher<'t>| {
            voucher.condition & self.store.all(voucher.subject.iter().zip(subject).map(|(a, b)| a.equals(b)))
        };
        self.store.any(same.into_iter().chain(others.into_iter().take(MAX_COMPARED)).map(agrees))
    }

    /// `subject` is what the instruction works on.
    pub fn claim_metadata(&mut self, inst: Inst, subject: &[Term<'t>]) {
        let (context, prints, op) = (self.context, &self.survey.prints, self.body.op(inst));
        let operation = if op.call_site().is_some() { "call" } else { op.keyword() };
        for attachment in self.body.attachments(inst) {
            let (kind, node) = (attachment.kind, attachment.node);
            if kind == AttachmentKind::LOOP {
                self.claim_loop_properties(node);
            } else if roles::of_instruction_metadata(context, kind) == Role::Promise {
                let name = context.metadata.attachment_name(kind).escape_ascii();
                let promise = hash_of((operation, name.to_string(), prints.metadata(node), self.scopes_in(node)));
                self.claim(promise, subject, format_args!("`!{name}`"));
                // Loads and stores weigh their `!tbaa` themselves.
                if kind != AttachmentKind::TBAA || op.call_site().is_some() {
                    self.doubt(format_args!("`!{name}` is not modelled"));
                }
            }
        }
    }

    fn claim_loop_properties(&mut self, list: Metadata) {
        let context = self.context;
        for property in self.survey.loop_properties(list) {
            if roles::of_loop_property(context, property) == Role::Promise {
                let name = roles::loop_property_name(context, property);
                let promise = hash_of((self.survey.prints.metadata(property), self.loop_index()));
                self.claim(promise, &[], format_args!("`{name}`"));
                self.doubt(format_args!("`{name}` is not modelled"));
            }
        }
    }

    /// An alias scope begins anew each time that it is declared.
    pub fn declare_scopes(&mut self, call: &Call<'_>) {
        let list = call.arguments[0].as_metadata().and_then(|list| self.context.metadata.as_tuple(list));
        for &scope in list.into_iter().flatten().flatten() {
            let (earlier, place) = (self.scopes.get(&scope).copied(), self.loop_index());
            self.scopes.insert(scope, hash_of((earlier, place)));
        }
    }

    /// Which declaration is in force, for each alias scope in a list.
    fn scopes_in(&self, list: Metadata) -> Vec<u64> {
        let scopes = self.context.metadata.as_tuple(list).into_iter().flatten().flatten();
        scopes.filter_map(|scope| self.scopes.get(scope).copied()).collect()
    }

    /// All that a call says and that its encoding does not hold it to. `callee` is `None` if the call is understood.
    pub fn claim_call(&mut self, inst: Inst, call: &Call<'_>, callee: Option<Term<'t>>, arguments: &[Typed<'t>]) {
        let (context, prints) = (self.context, &self.survey.prints);
        let is_event = callee.is_some() && super::effects::memory_of(context, call).may_write();
        let name = || hash_of(call.callee.as_constant().map(|it| prints.constant(it)));
        let mut subject = vec![callee.unwrap_or_else(|| self.store.number(64, name()))];
        if callee.is_some() {
            subject.push(self.state.last_event);
        }
        // Any other call could be mistaken for the next one of its callee.
        if !is_event {
            subject.extend(arguments.iter().flat_map(|(_, lanes)| lanes).map(|lane| lane.bits));
        }
        self.claim_metadata(inst, &subject);
        self.claim_agreement(call);
        self.claim_tail(inst, callee.is_some(), arguments, &subject);

        // What the source module declares of a callee is true of it.
        let (source, count) = (&self.world.pairing.surveys[0].prints, call.arguments.len());
        let declared = call.callee.as_global().and_then(|global| prints.counterpart(global, source));
        let declared = declared.and_then(|global| source.context.globals[global].as_function());
        let facts = declared.map_or(Vec::new(), |function| promises_in(source, function.attributes, count));
        let lists = [call.site.attributes, call.callee_attributes(context)];
        // The declaration of an intrinsic is the language's.
        let stated = &lists[..if call.intrinsic(context).is_some_and(|it| it != Intrinsic::Other) { 1 } else { 2 }];
        for promise in stated.iter().flat_map(|&list| promises_in(prints, list, count)) {
            let (place, kind, _) = promise;
            if facts.contains(&promise) || is_accounted_for(place, kind, callee.is_some(), is_event) {
                continue;
            }
            let what = kind.map_or("an attribute", AttributeKind::keyword);
            self.claim(hash_of(promise), &subject, format_args!("`{what}` on a call"));
            if callee.is_none() {
                self.doubt(format_args!("`{what}` on a call is not modelled"));
            }
        }
        if callee.is_some() {
            for flag in (self.body[inst].flags & Flags::FAST).iter() {
                self.claim(hash_of(flag), &subject, "a fast-math flag on a call");
            }
        }
    }

    /// A call may be undefined if it passes values in another way than its callee expects.
    fn claim_agreement(&mut self, call: &Call<'_>) {
        let (context, prints, site) = (self.context, &self.survey.prints, call.site);
        let Some(data) = call.callee.as_global().map(|callee| &context.globals[callee]) else { return };
        let Some(callee) = data.as_function() else { return };
        let count = context.signature(site.ty).parameters.len();
        let given = prints.passing(site.ty, site.convention, site.attributes, count);
        let expected = prints.passing(data.ty, callee.convention, callee.attributes, count);
        if given != expected {
            self.claim(hash_of((data.name(), given, expected)), &[], "a call that does not match its callee");
            self.doubt("a call does not match its callee");
        }
    }

    /// `tail` promises that the callee leaves the caller's stack alone.
    fn claim_tail(&mut self, inst: Inst, is_unknown: bool, arguments: &[Typed<'t>], subject: &[Term<'t>]) {
        if !matches!(self.body.op(inst), Op::Call(_, TailKind::Tail | TailKind::MustTail)) {
            return;
        }
        let may_see_stack = if is_unknown {
            let is_variadic = self.context.signature(self.context.globals[self.survey.function.global].ty).variadic;
            self.store.truth(is_variadic || self.locals.iter().any(|local| !local.is_heap && !local.is_private()))
        } else {
            let pointers = arguments.iter().filter(|(ty, _)| *ty == Type::PTR);
            self.store.any(pointers.map(|(_, lanes)| Pointer::of(lanes[0].bits).is_on_stack()))
        };
        if self.is_source() {
            self.vouch(hash_of("tail"), subject, self.store.truth(true));
            self.doubt_if(may_see_stack, "`tail` is not modelled");
        } else {
            self.claim_if(hash_of("tail"), subject, may_see_stack, "`tail`");
        }
    }

    /// A `convergent` or `noduplicate` call has to stay under the very same branches, which no single execution shows.
    pub fn pin(&mut self, call: &Call<'_>, callee: Term<'t>) {
        for kind in [AttributeKind::Convergent, AttributeKind::NoDuplicate] {
            if call.has(self.context, kind) {
                let place = (self.state.branches(), self.loop_index());
                self.claim(hash_of((kind, place)), &[callee, self.state.last_event], format_args!("a `{kind}` call"));
                self.doubt(format_args!("`{kind}` is not modelled"));
            }
        }
    }
}

/// Each by its place, its kind unless it is a string, and its fingerprint.
fn promises_in(
    prints: &Fingerprints<'_>,
    list: AttributeList,
    count: usize,
) -> Vec<(Place, Option<AttributeKind>, u64)> {
    let (context, mut promises) = (prints.context, Vec::new());
    let arguments = (0..count).map(|index| (Place::Argument(index), context.parameter_attributes(list, index)));
    let others =
        [(Place::Function, context.function_attributes(list)), (Place::Result, context.result_attributes(list))];
    for (place, attributes) in others.into_iter().chain(arguments) {
        let kinds = roles::attributes_in(attributes, Role::Promise);
        promises.extend(kinds.map(|attribute| (place, Some(attribute.0), prints.attribute(attribute))));
        promises.extend(roles::strings_in(attributes, Role::Promise).map(|string| (place, None, hash_of(string))));
    }
    promises
}

/// Whether the encoding of a call holds it to a promise, or shows the promise to be true.
fn is_accounted_for(place: Place, kind: Option<AttributeKind>, is_unknown: bool, is_event: bool) -> bool {
    use AttributeKind::*;
    match (place, kind) {
        (Place::Function, Some(WillReturn)) => true,
        (Place::Function, Some(MustProgress | NoCallback | NoRecurse)) => !is_unknown,
        // These are part of an event's `Effects`.
        (Place::Function, Some(Memory | NoFree)) | (Place::Argument(_), Some(ReadOnly | ReadNone)) => is_event,
        _ => false,
    }
}
