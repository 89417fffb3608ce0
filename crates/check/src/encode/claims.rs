//! Promises whose meaning is not modelled. The target may make one only where the source makes it too.

use std::hash::{DefaultHasher, Hash, Hasher};

use bezoar_ir::{AttachmentKind, AttributeKind, AttributeList, Call, Context, Flags, Inst, Metadata};
use bezoar_semantics::Bits;
use rustc_hash::FxHashMap;

use super::Run;
use super::globals::fingerprint;
use crate::term::Term;

const METADATA: [AttachmentKind; 8] = {
    use AttachmentKind as Kind;
    [
        Kind::TBAA,
        Kind::TBAA_STRUCT,
        Kind::ALIAS_SCOPE,
        Kind::NOALIAS,
        Kind::INVARIANT_LOAD,
        Kind::INVARIANT_GROUP,
        Kind::CALLEES,
        Kind::FPMATH,
    ]
};
const OF_ARGUMENTS: [AttributeKind; 8] = {
    use AttributeKind::*;
    [NoAlias, WriteOnly, Captures, Initializes, NoFree, DeadOnReturn, DeadOnUnwind, Returned]
};
const OF_CALLEES: [AttributeKind; 5] = {
    use AttributeKind::*;
    [NoSync, NoCallback, NoRecurse, AllocKind, AllocSize]
};
/// How many other subjects one is compared with by value.
const MAX_COMPARED: usize = 32;

/// For each claim, what it is made about, and when.
pub type Claims<'t> = FxHashMap<u64, Vec<(Term<'t>, Term<'t>)>>;

pub fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Hashes that are the same for nodes of two modules that mean the same. Distinct nodes go by the order of meeting.
#[derive(Default)]
pub struct NodeHashes(FxHashMap<Metadata, u64>);

impl NodeHashes {
    pub fn of(&mut self, context: &Context, node: Metadata) -> u64 {
        let (table, mut hasher) = (&context.metadata, DefaultHasher::new());
        if let Some(&known) = self.0.get(&node) {
            return known;
        }
        self.0.insert(node, self.0.len() as u64);
        match (table.as_tuple(node), table.as_constant(node), table.as_string(node)) {
            (Some(operands), ..) if !table.is_distinct(node) => {
                operands.iter().for_each(|operand| operand.map(|it| self.of(context, it)).hash(&mut hasher));
            }
            (_, Some(constant), _) => fingerprint(context, constant, &mut hasher),
            (.., Some(string)) => string.hash(&mut hasher),
            _ => return self.0[&node],
        }
        self.0.insert(node, hasher.finish());
        hasher.finish()
    }
}

impl<'t> Run<'t> {
    /// Notes that `claim` may be made about `subject` from here on.
    pub fn vouch(&mut self, claim: u64, subject: Term<'t>) {
        self.world.claims.borrow_mut().entry(claim).or_default().push((subject, self.state.reach()));
    }

    pub fn claim(&mut self, claim: u64, subject: Term<'t>, what: impl std::fmt::Display) {
        if self.is_source() {
            return self.vouch(claim, subject);
        }
        let made = self.world.claims.borrow().get(&claim).cloned().unwrap_or_default();
        let (same, others): (Vec<_>, Vec<_>) =
            made.into_iter().filter(|it| it.0.width == subject.width).partition(|it| it.0 == subject);
        let is_surely_made = same.iter().any(|it| it.1 == self.state.reach());
        let compared = same.into_iter().chain(others.into_iter().take(MAX_COMPARED));
        if !is_surely_made {
            let is_made = self.store.any(compared.map(|(other, reach)| reach & other.equals(&subject)));
            self.gap_if(!is_made, format_args!("{what} is not modelled, and may have been added"));
        }
    }

    /// `subject` is the address that the instruction accesses, or else what tells it from others.
    pub fn claim_metadata(&mut self, inst: Inst, subject: Term<'t>) {
        let source = self.world.pairing.surveys[0].function.body;
        for (index, kind) in METADATA.into_iter().enumerate() {
            let Some(node) = self.body.attachment(inst, kind) else { continue };
            let is_one_context = std::ptr::eq(
                self.world.pairing.surveys[0].function.context,
                self.world.pairing.surveys[1].function.context,
            );
            let meaning = if is_one_context { hash_of(node) } else { self.node_hashes.of(self.context, node) };
            let is_kept = !self.is_source()
                && self.world.pairing.is_one_function()
                && bezoar_ir::Id::index(inst) < source.inst_id_count()
                && source.attachment(inst, kind) == Some(node);
            if !is_kept {
                self.claim(hash_of((index, meaning)), subject, "a promise in metadata");
            }
        }
    }

    pub fn claim_call(&mut self, inst: Inst, call: &Call<'_>, callee: Term<'t>) {
        let place = callee.concat(&self.state.last_event);
        self.claim_metadata(inst, place);
        for claim in claims_in(self.context, call, call.callee_attributes(self.context)) {
            self.claim(claim, callee, "an attribute of a callee");
            self.vouch(claim, place);
        }
        let flags = (self.body[inst].flags & Flags::FAST).iter().map(hash_of);
        for claim in claims_in(self.context, call, call.site.attributes).into_iter().chain(flags) {
            self.claim(claim, place, "an attribute or flag of a call");
        }
    }
}

fn claims_in(context: &Context, call: &Call<'_>, list: AttributeList) -> Vec<u64> {
    let stated = |place: usize, attributes: &bezoar_ir::Attributes, kinds: &[AttributeKind]| {
        let claim = |&kind: &AttributeKind| {
            attributes.has(kind).then(|| hash_of((place, kind, format!("{:?}", attributes.value(kind)))))
        };
        kinds.iter().filter_map(claim).collect::<Vec<_>>()
    };
    let own = context.function_attributes(list);
    let mut claims =
        [stated(0, own, &OF_CALLEES), stated(1, context.result_attributes(list), &[AttributeKind::NoAlias])].concat();
    // What a call that writes may touch is compared with its event.
    if !own.memory().may_write() {
        claims.extend(stated(0, own, &[AttributeKind::Memory]));
    }
    claims.extend(
        (0..call.arguments.len())
            .flat_map(|index| stated(2 + index, context.parameter_attributes(list, index), &OF_ARGUMENTS)),
    );
    claims
}
