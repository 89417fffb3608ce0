//! Checks that a global of the target may replace one of the source. The bodies of functions are not compared here.

use bezoar_ir::{
    Align, Constant, Context, Function, Global, GlobalData, GlobalKind, Linkage, UnnamedAddress, Variable,
};
use rustc_hash::FxHashSet;

use crate::fingerprint::{Fingerprints, globals_in, hash_of};
use crate::roles::{self, Role};

/// The fingerprint of each thing that has to stay the same, with what a message calls it.
type Properties = Vec<(&'static str, u64)>;

fn first_difference([source, target]: [Properties; 2]) -> Option<&'static str> {
    source.into_iter().zip(target).find(|(first, second)| first != second).map(|(first, _)| first.0)
}

/// What the callers of a function, and the code generator, rely on.
fn interface(fingerprints: &Fingerprints<'_>, global: Global) -> Properties {
    let context = fingerprints.context;
    let ty = fingerprints.context.globals[global].ty;
    // The personality counts where exceptions are caught.
    let Function { convention, attributes, garbage_collector, prefix, prologue, .. } = *context.function(global);
    vec![
        ("type", fingerprints.ty(ty)),
        (
            "calling convention",
            fingerprints.passing(ty, convention, attributes, context.signature(ty).parameters.len()),
        ),
        ("attributes", hash_of(fingerprints.attributes(context.function_attributes(attributes), Role::Setting))),
        ("garbage collector", hash_of(fingerprints.text(garbage_collector))),
        ("prefix or prologue", hash_of([prefix, prologue].map(|data| data.map(|it| fingerprints.constant(it))))),
    ]
}

pub fn interface_difference(fingerprints: [&Fingerprints<'_>; 2], functions: [Global; 2]) -> Option<&'static str> {
    first_difference([0, 1].map(|side| interface(fingerprints[side], functions[side])))
}

fn variable_properties(fingerprints: &Fingerprints<'_>, data: &GlobalData, variable: &Variable) -> Properties {
    let Variable { initialiser, constant, externally_initialised, code_model, sanitizers, attributes } = variable;
    let attributes = fingerprints.context.attributes(*attributes);
    vec![
        ("size", fingerprints.context.alloc_size(data.ty)),
        ("contents", hash_of((initialiser.map(|it| fingerprints.constant(it)), externally_initialised))),
        ("constancy", hash_of(constant)),
        ("code model", hash_of(code_model)),
        ("attributes", hash_of((sanitizers, fingerprints.attributes(attributes, Role::Setting)))),
    ]
}

fn properties(fingerprints: &Fingerprints<'_>, global: Global) -> Properties {
    let context = fingerprints.context;
    let data = &fingerprints.context.globals[global];
    let linkage = if data.linkage.is_local() { Linkage::Internal } else { data.linkage };
    let comdat = data.comdat.map(|it| (&context.comdats[it].name, context.comdats[it].selection));
    let attachments = data.attachments.iter().filter(|it| roles::of_global_metadata(context, it.kind) != Role::Hint);
    let attachments: Vec<_> =
        attachments.map(|it| (context.metadata.attachment_name(it.kind), fingerprints.metadata(it.node))).collect();
    let mut properties = vec![
        ("kind", hash_of(std::mem::discriminant(&data.kind))),
        ("definition", hash_of(data.is_declaration())),
        ("linkage", hash_of((linkage, comdat))),
        ("visibility", hash_of((data.visibility, data.is_dso_local(), data.dll_storage))),
        ("thread-local model", hash_of(data.thread_local)),
        (
            "placement",
            hash_of((data.address_space, fingerprints.text(data.section), fingerprints.text(data.partition))),
        ),
        ("metadata", hash_of(attachments)),
    ];
    properties.extend(match data.kind {
        GlobalKind::Function(_) => interface(fingerprints, global),
        GlobalKind::Variable(ref variable) => variable_properties(fingerprints, data, variable),
        GlobalKind::Alias(to) | GlobalKind::IndirectFunction(to) => {
            vec![("type", fingerprints.ty(data.ty)), ("target", fingerprints.constant(to))]
        }
    });
    properties
}

pub fn alignment(context: &Context, global: Global) -> u64 {
    let data = &context.globals[global];
    let is_sized = data.as_variable().is_some() && context.alloc_size(data.ty) != 0;
    data.align.unwrap_or_else(|| if is_sized { context.abi_align(data.ty) } else { Align::ONE }).bytes()
}

fn difference(fingerprints: [&Fingerprints<'_>; 2], globals: [Global; 2]) -> Option<&'static str> {
    if let Some(property) = first_difference([0, 1].map(|side| properties(fingerprints[side], globals[side]))) {
        return Some(property);
    }
    let [source, target] = [0, 1].map(|side| &fingerprints[side].context.globals[globals[side]]);
    let [before, after] = [0, 1].map(|side| alignment(fingerprints[side].context, globals[side]));
    // Only the definition that is sure to be used decides where an object lies. A section may be an array of objects.
    let decides_place = (target.linkage.is_local() || target.linkage == Linkage::External) && target.section.is_none();
    let keeps_alignment = match (target.is_declaration(), decides_place) {
        (true, _) => after <= before,
        (false, true) => after >= before && (after == before || !fingerprints[1].context.is_interposable(globals[1])),
        (false, false) => after == before,
    };
    if !keeps_alignment {
        return Some("alignment");
    }
    let is_unnamed = |data: &GlobalData| data.unnamed_address == Some(UnnamedAddress::Global);
    if is_unnamed(target) && !is_unnamed(source) && !target.linkage.is_local() {
        return Some("`unnamed_addr`");
    }
    None
}

/// The constants in a global's definition, apart from a function's body.
pub fn constants_of(data: &GlobalData) -> Vec<Constant> {
    match &data.kind {
        GlobalKind::Function(it) => [it.prefix, it.prologue, it.personality].into_iter().flatten().collect(),
        GlobalKind::Variable(it) => it.initialiser.into_iter().collect(),
        GlobalKind::Alias(to) | GlobalKind::IndirectFunction(to) => vec![*to],
    }
}

/// Compares a global of one `side` with its counterpart, and so all that it leads to and that has not been `seen`.
/// The error completes "unknown, because".
pub fn compare(
    fingerprints: [&Fingerprints<'_>; 2],
    side: usize,
    global: Global,
    seen: &mut FxHashSet<[Global; 2]>,
) -> Result<(), String> {
    let own = fingerprints[side];
    let mut pending = vec![global];
    while let Some(global) = pending.pop() {
        if let Some(other) = own.counterpart(global, fingerprints[1 - side]) {
            let pair = if side == 0 { [global, other] } else { [other, global] };
            let is_new = seen.insert(pair);
            if !is_new {
                continue;
            }
            if let Some(property) = difference(fingerprints, pair) {
                return Err(format!("the modules differ in the {property} of {}", own.symbol(global)));
            }
            pending.extend(globals_in(own.context, constants_of(&own.context.globals[global])));
        }
    }
    Ok(())
}
