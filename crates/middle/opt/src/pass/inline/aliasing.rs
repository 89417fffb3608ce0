//! Keeps what a call and its callee promise about aliasing. The callee's scopes are made anew, its `noalias` parameters
//! become scopes, and the call's own metadata passes to the accesses that take its place.

use bezoar_ir::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{InlineSite, call_analysis};
use crate::analysis::alias::{declared_scopes, domain_of, scopes_in};
use crate::analysis::{FunctionRef, effects};
use crate::call_graph::{ExclusiveParameters, NamedScopes, ParameterSet};
use crate::utility::{aliasing, scopes};

/// A list of this many scopes or groups gets no more.
const MAX_LISTED: usize = 16;

/// The scopes of one inlined call.
pub(super) struct Scopes<'a> {
    named: &'a NamedScopes,
    /// What the callee's own scopes become. If it is empty, they are dropped.
    renewed: FxHashMap<Metadata, Metadata>,
    parameters: Option<&'a ExclusiveParameters>,
    /// Each with the parameter that it stands for.
    of_parameters: SmallVec<[(ParameterSet, Metadata); 4]>,
}

impl<'a> Scopes<'a> {
    /// Declares the new scopes before the call, if any `are_wanted`.
    pub fn declare(builder: &mut Builder<'_>, caller: Global, site: &InlineSite<'a>, are_wanted: bool) -> Self {
        let callee = FunctionRef { context: builder.context, global: site.callee, body: site.body };
        let named = site.summary.named_scopes(callee);
        let mut scopes =
            Self { named, renewed: FxHashMap::default(), parameters: None, of_parameters: SmallVec::new() };
        if are_wanted {
            scopes.renew(builder);
            scopes.add_parameters(builder, caller, site);
        }
        scopes
    }

    fn renew(&mut self, builder: &mut Builder<'_>) {
        if !self.named.are_worth_keeping {
            return;
        }
        let (context, mut domains) = (builder.context, FxHashMap::default());
        for &scope in &self.named.all {
            let domain = *domains.entry(domain_of(context, scope)).or_insert_with(|| scopes::new_scope(context, None));
            self.renewed.insert(scope, scopes::new_scope(context, Some(domain)));
        }
        self.named.undeclared.iter().for_each(|scope| scopes::declare(builder, self.renewed[scope]));
    }

    fn add_parameters(&mut self, builder: &mut Builder<'_>, caller: Global, site: &InlineSite<'a>) {
        let context = builder.context;
        let function = FunctionRef { context, global: caller, body: builder.body };
        let callee = FunctionRef { global: site.callee, body: site.body, ..function };
        let is_lost = |index: u32| {
            callee.parameter_attributes(index).has(AttributeKind::NoAlias)
                && !is_own_object(function, site.arguments[index as usize])
        };
        if !(0..site.body.parameters.len() as u32).any(is_lost) {
            return;
        }
        let parameters = *self.parameters.insert(site.summary.exclusive_parameters(callee));
        let sets = parameters.indices.iter().enumerate().map(|(position, &index)| (1 << position, index));
        let wanted: SmallVec<[ParameterSet; 4]> =
            sets.filter(|&(set, index)| parameters.useful & set != 0 && is_lost(index)).map(|it| it.0).collect();
        let mut domain = None;
        for set in wanted {
            let scope =
                scopes::new_scope(context, Some(*domain.get_or_insert_with(|| scopes::new_scope(context, None))));
            scopes::declare(builder, scope);
            self.of_parameters.push((set, scope));
        }
    }

    /// Gives the copies their metadata. `copy_of` maps the callee's instructions to them.
    pub fn apply(
        &self,
        context: &Context,
        body: &mut Body,
        site: &InlineSite<'_>,
        copy_of: &Table<Inst, Option<Inst>>,
    ) {
        let copies = || copy_of.values().iter().flatten().copied();
        copies().for_each(|copy| aliasing::weaken_tag_beyond_call(context, body, copy));
        if !self.renewed.is_empty() {
            scopes::rename_scopes(context, body, copies(), &self.renewed);
        } else if !self.named.all.is_empty() {
            copies().for_each(|copy| aliasing::forget_scopes(body, copy));
        }
        if let Some(parameters) = self.parameters
            && !self.of_parameters.is_empty()
        {
            for access in &parameters.accesses {
                let Some(copy) = copy_of[access.inst] else { continue };
                let through = self.scopes_of(access.through);
                if through.len() == access.through.count_ones() as usize {
                    extend_list(context, body, copy, AttachmentKind::ALIAS_SCOPE, &through);
                }
                extend_list(context, body, copy, AttachmentKind::NOALIAS, &self.scopes_of(access.apart));
            }
        }
        pass_on(context, body, site, copies());
    }

    fn scopes_of(&self, set: ParameterSet) -> SmallVec<[Metadata; 4]> {
        self.of_parameters.iter().filter(|own| own.0 & set != 0).map(|own| own.1).collect()
    }

    /// Whether one of the callee's instructions declares a scope that is dropped.
    pub fn drops(&self, context: &Context, source: &Body, inst: Inst) -> bool {
        self.renewed.is_empty() && declared_scopes(context, source, inst).is_some()
    }
}

/// Whether alias analysis can tell an argument's object from others without help.
fn is_own_object(function: FunctionRef<'_>, argument: Value) -> bool {
    let parameter = function.split_offset(argument).0.as_parameter();
    call_analysis::is_in_slot(function, argument)
        || parameter.is_some_and(|index| function.parameter_attributes(index).has(AttributeKind::NoAlias))
}

/// Gives the call's scopes and access groups to the copies. They say nothing of the callee's own stack slots.
fn pass_on(context: &Context, body: &mut Body, site: &InlineSite<'_>, copies: impl Iterator<Item = Inst>) {
    let is_list = |it: &&Attachment| {
        matches!(it.kind, AttachmentKind::ALIAS_SCOPE | AttachmentKind::NOALIAS | AttachmentKind::ACCESS_GROUP)
    };
    let lists: SmallVec<[Attachment; 3]> = body.attachments(site.inst).iter().filter(is_list).copied().collect();
    let parameter = |index| context.parameter_attributes(context.function(site.callee).attributes, index);
    let has_slots = || {
        site.summary.frame_size > 0
            || site.summary.grows_stack
            || (0..site.arguments.len()).any(|index| parameter(index).has(AttributeKind::ByVal))
    };
    if lists.is_empty() || has_slots() {
        return;
    }
    for copy in copies {
        if effects::may_read(context, body, copy) || effects::may_write(context, body, copy) {
            lists.iter().for_each(|&list| extend_list(context, body, copy, list.kind, &members(context, list)));
        }
    }
}

fn members(context: &Context, Attachment { kind, node }: Attachment) -> SmallVec<[Metadata; 8]> {
    match kind {
        AttachmentKind::ACCESS_GROUP => aliasing::access_groups(context, node).into_iter().collect(),
        _ => scopes_in(context, node).collect(),
    }
}

/// The `added` scopes must be of other domains than those that are listed.
fn extend_list(context: &Context, body: &mut Body, inst: Inst, kind: AttachmentKind, added: &[Metadata]) {
    let old = body.attachment(inst, kind).map(|node| members(context, Attachment { kind, node })).unwrap_or_default();
    if added.is_empty() || old.len() >= MAX_LISTED {
        return;
    }
    let all: SmallVec<[_; 8]> = old.iter().chain(added).map(|&member| Some(member)).collect();
    let node = match all[..] {
        [Some(group)] if kind == AttachmentKind::ACCESS_GROUP => group,
        _ => context.metadata.tuple(&all),
    };
    let others = body.attachments(inst).iter().copied().filter(|it| it.kind != kind);
    let attachments: SmallVec<[Attachment; 4]> = others.chain([Attachment { kind, node }]).collect();
    body.set_attachments(inst, &attachments);
}
