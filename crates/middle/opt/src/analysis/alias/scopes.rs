//! Scoped no-alias analysis, on `!alias.scope` and `!noalias`.
//!
//! A scope begins anew at each `llvm.experimental.noalias.scope.decl`, so it only tells two accesses apart if no such
//! declaration runs between them. All the declarations of its domain count, since copied code declares a new scope of
//! that domain, and may go on to accesses that still name the old one.

use std::ops::RangeInclusive;

use bezoar_ir::{AttachmentKind, Body, Context, Inst, Intrinsic, Metadata};
use rustc_hash::FxHashMap;

use crate::analysis::FunctionRef;

/// Longer lists are not compared.
const MAX_LIST: usize = 48;

/// The list of scopes in a call of `llvm.experimental.noalias.scope.decl`.
pub fn declared_scopes(context: &Context, body: &Body, inst: Inst) -> Option<Metadata> {
    match body.intrinsic(context, inst)? {
        Intrinsic::ExperimentalNoaliasScopeDecl => body.operands(inst)[1].as_metadata(),
        _ => None,
    }
}

pub fn scopes_in(context: &Context, list: Metadata) -> impl Iterator<Item = Metadata> + Clone {
    context.metadata.as_tuple(list).unwrap_or_default().iter().flatten().copied()
}

pub fn domain_of(context: &Context, scope: Metadata) -> Option<Metadata> {
    context.metadata.operand(scope, 1)
}

/// When scopes are declared. Each list of times is in order.
#[derive(Default, PartialEq)]
pub(super) struct Declarations {
    all: Vec<u32>,
    of_domains: FxHashMap<Option<Metadata>, Vec<u32>>,
}

impl Declarations {
    pub fn add(&mut self, context: &Context, list: Metadata, time: u32) {
        self.all.push(time);
        for scope in scopes_in(context, list) {
            self.of_domains.entry(domain_of(context, scope)).or_default().push(time);
        }
    }

    pub fn has_any(&self, during: &RangeInclusive<u32>) -> bool {
        includes(during, &self.all)
    }

    /// Whether two accesses are promised not to overlap, if all that runs between them has its time in `during`.
    pub fn separate(
        &self,
        function: FunctionRef<'_>,
        [first, second]: [Inst; 2],
        during: &RangeInclusive<u32>,
    ) -> bool {
        self.excludes(function, first, second, during) || self.excludes(function, second, first, during)
    }

    /// Whether the `!noalias` of `outsider` lists all the scopes that `member` has in some domain.
    fn excludes(&self, function: FunctionRef<'_>, outsider: Inst, member: Inst, during: &RangeInclusive<u32>) -> bool {
        let context = function.context;
        let list = |inst, kind| {
            let scopes = scopes_in(context, function.body.attachment(inst, kind)?);
            scopes.clone().nth(MAX_LIST).is_none().then_some(scopes)
        };
        let (Some(own), Some(excluded)) =
            (list(member, AttachmentKind::ALIAS_SCOPE), list(outsider, AttachmentKind::NOALIAS))
        else {
            return false;
        };
        let is_excluded = |scope: Metadata| excluded.clone().any(|other| other == scope);
        own.clone().filter(|&scope| is_excluded(scope)).map(|scope| domain_of(context, scope)).any(|domain| {
            own.clone().filter(|&scope| domain_of(context, scope) == domain).all(is_excluded)
                && self.of_domains.get(&domain).is_none_or(|times| !includes(during, times))
        })
    }
}

fn includes(range: &RangeInclusive<u32>, times: &[u32]) -> bool {
    times.get(times.partition_point(|time| time < range.start())).is_some_and(|time| range.contains(time))
}
