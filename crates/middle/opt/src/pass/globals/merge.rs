//! `mergefunc` and `constmerge`: keep one of each set of equivalent functions, or of equal constants.
//!
//! Only globals whose addresses mean nothing take part. They are hash-consed in postorder, so one pass also merges
//! those that only differed in naming equal globals, except round a cycle. An internal duplicate is removed, and an
//! exported function becomes an alias. No use moves from or to a name that the loader may bind elsewhere.

use bezoar_ir::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::equivalence::{self, Referent, Shape};
use super::rename::{Renamer, Survivors, rename_everywhere};
use super::usage::{Usages, has_section};
use crate::analysis::{FunctionRef, ReferenceWalker};
use crate::context::ModulePassContext;
use crate::utility::{clone, globals};

/// How many functions of the same shape, but with other attributes, one is compared with.
const MAX_COMPARISONS: usize = 4;

pub fn merge_functions(pass: &mut ModulePassContext<'_>) -> bool {
    let module = &mut *pass.module;
    let mut shapes = function_shapes(module, pass.target.description().has_function_aliases);
    let order = postorder(&module.context, |global| shapes[global].as_ref().map(|shape| &shape.references[..]));
    let mut known = FxHashMap::<(u64, Vec<Referent>), SmallVec<[Global; 1]>>::default();
    let mut survivors = Survivors::default();
    for function in order {
        let Some(Shape { hash, references }) = shapes[function].take() else { continue };
        let referent = |global: Global| match module.context.globals[global].is_dso_local() {
            true => Referent::Definition(survivors.get(&global).copied().unwrap_or(global)),
            false => Referent::Preemptible(global),
        };
        let view = |global| {
            let body = module.bodies[global].as_ref().expect("it has a shape");
            FunctionRef { context: &module.context, global, body }
        };
        let alike = known.entry((hash, references.into_iter().map(referent).collect())).or_default();
        let is_equivalent = |&other: &Global| equivalence::are_equivalent([other, function].map(view), referent);
        match alike.iter().copied().take(MAX_COMPARISONS).find(is_equivalent) {
            Some(kept) => _ = survivors.insert(function, kept),
            None => alike.push(function),
        }
    }
    prefer_internal_survivors(&module.context, &mut survivors);
    survivors.iter().for_each(|(&duplicate, &kept)| equivalence::stand_for(module, kept, duplicate));
    pass.counters.add("functions merged", survivors.len());
    replace_duplicates(module, &survivors)
}

pub fn merge_constants(pass: &mut ModulePassContext<'_>) -> bool {
    let context = &pass.module.context;
    let pinned = pinned_globals(context);
    let mut references = SideTable::<Global, Option<Vec<Global>>>::default();
    for global in context.globals.in_order() {
        if is_mergeable_constant(&context.globals[global]) && !pinned.contains(&global) {
            let list = references[global].insert(Vec::new());
            ReferenceWalker::new(context).in_definition(global, &mut |named| list.push(named));
        }
    }
    let mut known = FxHashMap::<(Constant, u32), Global>::default();
    let mut survivors = Survivors::default();
    for global in postorder(context, |global| references[global].as_deref()) {
        let data = &context.globals[global];
        let Some(initialiser) = data.as_variable().and_then(|variable| variable.initialiser) else { continue };
        let contents = Renamer::new(context, &survivors).constant(initialiser);
        let kept = *known.entry((contents, data.address_space)).or_insert(global);
        if kept != global {
            survivors.insert(global, kept);
        }
    }
    pass.counters.add("constants merged", survivors.len());
    replace_duplicates(pass.module, &survivors)
}

/// The shapes of the functions that may be merged, whose bodies it makes compact.
fn function_shapes(module: &mut Module, has_aliases: bool) -> SideTable<Global, Option<Shape>> {
    let pinned = pinned_globals(&module.context);
    let has_address = |data: &GlobalData| data.unnamed_address != Some(UnnamedAddress::Global);
    let is_in_doubt = |data: &GlobalData| data.linkage.is_local() && has_address(data);
    let has_doubts = module.definitions().iter().any(|&(function, _)| is_in_doubt(&module.context.globals[function]));
    let usages = has_doubts.then(|| Usages::new(module));
    let found = module.map_bodies(|context, global, body| {
        let is_only_called = usages.as_ref().is_some_and(|usages| usages.is_only_called(global));
        if (has_address(&context.globals[global]) && !is_only_called) || pinned.contains(&global) {
            return None;
        }
        let can_give_way = has_aliases || context.globals[global].linkage.is_local();
        if !can_give_way || !is_mergeable_function(FunctionRef { context, global, body }) {
            return None;
        }
        if !clone::is_compact(body) {
            clone::compact(body);
        }
        Some((global, Shape::of(FunctionRef { context, global, body })))
    });
    let mut shapes = SideTable::default();
    found.into_iter().flatten().for_each(|(function, shape)| shapes[function] = Some(shape));
    shapes
}

fn is_mergeable_function(function: FunctionRef<'_>) -> bool {
    use AttributeKind::{Naked, NoMerge, OptNone, PresplitCoroutine, ReturnsTwice};
    let (context, body) = (function.context, function.body);
    let (data, properties) = (&context.globals[function.global], context.function(function.global));
    if !(data.linkage.is_local() || data.linkage == Linkage::External) || context.is_interposable(function.global) {
        return false; // the linker may choose another definition
    }
    if is_placed(data) || data.attachments.iter().any(|attachment| attachment.kind != AttachmentKind::DBG) {
        return false;
    }
    if properties.prefix.or(properties.prologue).is_some() || properties.garbage_collector.is_some() {
        return false; // more than its code is found by its address
    }
    let escapes_slots = |inst| function.intrinsic(inst) == Some(Intrinsic::Localescape);
    if !body.addressed_blocks.is_empty() || body.insts(body.entry()).any(escapes_slots) {
        return false; // others name its parts
    }
    ![Naked, NoMerge, OptNone, PresplitCoroutine, ReturnsTwice].into_iter().any(|kind| function.attributes().has(kind))
}

fn is_mergeable_constant(data: &GlobalData) -> bool {
    let is_plain = |it: &Variable| it.constant && !it.externally_initialised && it.sanitizers.is_empty();
    data.linkage.is_local()
        && data.unnamed_address == Some(UnnamedAddress::Global)
        && data.as_variable().is_some_and(|variable| is_plain(variable) && variable.code_model.is_none())
        && data.thread_local.is_none()
        && data.attachments.is_empty()
        && !is_placed(data)
}

/// Whether the front end has said where in the object file a global goes.
fn is_placed(data: &GlobalData) -> bool {
    has_section(data) || data.comdat.is_some() || data.partition.is_some()
}

/// The globals that assembly or the linker may look for.
fn pinned_globals(context: &Context) -> FxHashSet<Global> {
    let mut pinned = FxHashSet::default();
    let mut walker = ReferenceWalker::new(context);
    for list in [&b"llvm.used"[..], b"llvm.compiler.used"].into_iter().filter_map(|name| context.globals.find(name)) {
        walker.in_definition(list, &mut |global| _ = pinned.insert(global));
    }
    pinned
}

/// The globals that have `references`, each after those that it names, except round a cycle.
fn postorder<'a>(context: &Context, references: impl Fn(Global) -> Option<&'a [Global]>) -> Vec<Global> {
    let mut is_seen = Table::<Global, bool>::filled(false, context.globals.id_count());
    let roots = context.globals.in_order();
    let (mut order, mut path) = (Vec::new(), vec![(None, roots.iter())]);
    while let Some((global, left)) = path.last_mut() {
        match left.find(|&&next| !std::mem::replace(&mut is_seen[next], true)) {
            Some(&next) => path.extend(references(next).map(|named| (Some(next), named.iter()))),
            None => {
                order.extend(*global);
                path.pop();
            }
        }
    }
    order
}

/// An internal function is called directly, whereas a call of an exported one may go through a table.
fn prefer_internal_survivors(context: &Context, survivors: &mut Survivors) {
    let is_local = |global: Global| context.globals[global].linkage.is_local();
    let mut better = Survivors::default();
    for duplicate in context.globals.in_order().into_iter().filter(|&global| is_local(global)) {
        if let Some(&kept) = survivors.get(&duplicate).filter(|&&kept| !is_local(kept)) {
            better.entry(kept).or_insert(duplicate);
        }
    }
    survivors.values_mut().for_each(|kept| *kept = better.get(kept).copied().unwrap_or(*kept));
    survivors.extend(better);
    survivors.retain(|duplicate, kept| duplicate != kept);
}

/// Says whether there are any.
fn replace_duplicates(module: &mut Module, survivors: &Survivors) -> bool {
    if survivors.is_empty() {
        return false;
    }
    let mut removed = Vec::new();
    for (&duplicate, &kept) in survivors {
        module.bodies[duplicate] = None;
        inherit_placement(&mut module.context, kept, duplicate);
        let data = &mut module.context.globals[duplicate];
        if data.linkage.is_local() {
            removed.push(duplicate);
        } else {
            (data.kind, data.align, data.attachments) = (GlobalKind::Alias(kept.into()), None, Vec::new());
        }
    }
    let mut renamed = survivors.clone();
    renamed.retain(|&duplicate, kept| [duplicate, *kept].iter().all(|&it| module.context.globals[it].is_dso_local()));
    rename_everywhere(module, &renamed);
    globals::remove_globals(module, &removed);
    true
}

fn inherit_placement(context: &mut Context, kept: Global, duplicate: Global) {
    let [own, other] = [kept, duplicate].map(|global| &context.globals[global]);
    let implied = own.as_variable().map(|_| context.preferred_align(own.ty));
    let align = if own.align == other.align { own.align } else { own.align.or(implied).max(other.align.or(implied)) };
    // Its address may now be taken, but still means nothing.
    let unnamed_address = own.unnamed_address.or(other.unnamed_address);
    (context.globals[kept].align, context.globals[kept].unnamed_address) = (align, unnamed_address);
}
