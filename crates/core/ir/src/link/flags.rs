//! Merging the modules' flags, each by the behaviour that it states.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::FlagBehaviour::{Append, AppendUnique, Max, Min, Override, Require, Warning};
use crate::{Context, Error, FlagBehaviour, Metadata, ModuleFlag, Result};

/// Leaves one flag for each key, of those that `module_count` modules have brought. Equal metadata has to be one by
/// now.
pub(super) fn merge(context: &Context, nodes: &[Metadata], module_count: usize) -> Result<Vec<Metadata>> {
    // Each flag, with how many modules have it.
    let mut merged = Vec::<(Metadata, usize)>::new();
    let mut indices = FxHashMap::default();
    for &node in nodes {
        let flag = read(context, node);
        let index = *indices.entry(if flag.behaviour == Require { node } else { flag.key }).or_insert(merged.len());
        match merged.get_mut(index) {
            None => merged.push((node, 1)),
            Some((old, count)) => (*old, *count) = (combined(context, *old, node)?, *count + 1),
        }
    }
    let finished = |(node, count)| if count < module_count { with_absent(context, node) } else { node };
    Ok(merged.into_iter().map(finished).collect())
}

fn read(context: &Context, node: Metadata) -> ModuleFlag {
    ModuleFlag::read(context, node).expect("the module is verified")
}

/// A flag that some module lacks counts as 0 there, if the least value wins.
fn with_absent(context: &Context, node: Metadata) -> Metadata {
    let (table, flag) = (&context.metadata, read(context, node));
    match (flag.behaviour, flag.value.and_then(|value| table.as_constant(value))) {
        (Min, Some(value)) => {
            let zero = table.constant(context.zero(context.constant_type(value)));
            ModuleFlag { value: Some(zero), ..flag }.write(context)
        }
        _ => node,
    }
}

fn combined(context: &Context, old: Metadata, new: Metadata) -> Result<Metadata> {
    let (table, flags) = (&context.metadata, [old, new].map(|node| read(context, node)));
    let (behaviours, agree) = (flags.map(|flag| flag.behaviour), flags[0].value == flags[1].value);
    let conflict = |what: &str| {
        let message = format!("the modules disagree on {what} `{}`", flags[0].name(context).escape_ascii());
        Error::new(table.position(new), message).with_note(table.position(old), "the other value is here")
    };
    if !agree && behaviours.contains(&Warning) && !behaviours.contains(&Override) {
        context.warn(conflict("the flag"));
    }
    match behaviours {
        [Override, Override] | [FlagBehaviour::Error, FlagBehaviour::Error] if !agree => Err(conflict("the flag")),
        [Override, _] => Ok(old),
        [_, Override] => Ok(new),
        [Append, Append] | [AppendUnique, AppendUnique] => Ok(appended(context, flags)),
        [Max, Max | Warning] | [Warning, Max] => {
            extreme(context, flags, Max).ok_or_else(|| conflict("the type of the flag"))
        }
        [Min, Min | Warning] | [Warning, Min] => {
            extreme(context, flags, Min).ok_or_else(|| conflict("the type of the flag"))
        }
        [first, second] if first == second => Ok(old),
        _ => Err(conflict("how to merge the flag")),
    }
}

fn appended(context: &Context, flags: [ModuleFlag; 2]) -> Metadata {
    let table = &context.metadata;
    let mut items: Vec<_> = flags.iter().filter_map(|flag| table.as_tuple(flag.value?)).flatten().copied().collect();
    if flags[0].behaviour == AppendUnique {
        let mut seen = FxHashSet::default();
        items.retain(|&item| seen.insert(item));
    }
    ModuleFlag { value: Some(table.tuple(&items)), ..flags[0] }.write(context)
}

/// The flag with the greater value or the lesser, as `behaviour` says. `None` unless both are numbers.
fn extreme(context: &Context, [old, new]: [ModuleFlag; 2], behaviour: FlagBehaviour) -> Option<Metadata> {
    let (first, second) = (old.number(context)?, new.number(context)?);
    let replaces = if behaviour == Max { second > first } else { second < first };
    Some(ModuleFlag { behaviour, ..if replaces { new } else { old } }.write(context))
}
