//! Merging the modules' flags, each by the behaviour that it states.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::FlagBehaviour::{Append, AppendUnique, Max, Min, Override, Require};
use crate::{Context, Error, FlagBehaviour, Metadata, ModuleFlag, Result};

/// Leaves one flag for each key, of those that `module_count` modules have brought. Equal metadata has to be one by now.
pub(super) fn merge(context: &Context, nodes: &[Metadata], module_count: usize) -> Result<Vec<Metadata>> {
    let (mut merged, mut places) = (Vec::<(Metadata, usize)>::new(), FxHashMap::default());
    for &node in nodes {
        let flag = read(context, node);
        let index = *places.entry(if flag.behaviour == Require { node } else { flag.key }).or_insert(merged.len());
        match merged.get_mut(index) {
            None => merged.push((node, 1)),
            Some((old, count)) if *old == node && flag.behaviour != Append => *count += 1,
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
    match flag.value.and_then(|value| table.as_constant(value)).filter(|_| flag.behaviour == Min) {
        Some(value) => {
            let zero = table.constant(context.zero(context.constant_type(value)));
            ModuleFlag { value: Some(zero), ..flag }.write(context)
        }
        None => node,
    }
}

fn combined(context: &Context, old: Metadata, new: Metadata) -> Result<Metadata> {
    let (table, flags) = (&context.metadata, [old, new].map(|node| read(context, node)));
    let numbers = flags.map(|flag| flag.number(context).unwrap_or(0));
    Ok(match flags.map(|flag| flag.behaviour) {
        [Override, Override] | [FlagBehaviour::Error, FlagBehaviour::Error] => {
            let key = flags[0].name(context).escape_ascii();
            return Err(Error::new(table.position(new), format!("the modules disagree on the flag `{key}`"))
                .with_note(table.position(old), "the other value is here"));
        }
        [Override, _] => old,
        [_, Override] => new,
        [first @ (Append | AppendUnique), Append | AppendUnique] => {
            let (lists, mut seen) = (flags.iter().filter_map(|flag| table.as_tuple(flag.value?)), FxHashSet::default());
            let items: Vec<_> = lists.flatten().copied().filter(|&item| first == Append || seen.insert(item)).collect();
            ModuleFlag { value: Some(table.tuple(&items)), ..flags[0] }.write(context)
        }
        [Max, _] | [_, Max] if numbers[1] > numbers[0] => new,
        [Min, _] | [_, Min] if numbers[1] < numbers[0] => new,
        _ => old,
    })
}
