//! Merging the modules' flags, each by the behaviour that it states.

use crate::*;

const ERROR: u64 = 1;
const REQUIRE: u64 = 3;
const OVERRIDE: u64 = 4;
const APPEND: u64 = 5;
const APPEND_UNIQUE: u64 = 6;
const MAX: u64 = 7;
const MIN: u64 = 8;

/// Leaves one flag for each key. Equal metadata has to be one by now.
pub(super) fn merge(context: &Context, flags: &[Metadata]) -> Result<Vec<Metadata>> {
    let (table, mut merged) = (&context.metadata, Vec::<Metadata>::new());
    let mut places = rustc_hash::FxHashMap::default();
    for &flag in flags {
        let key = if number(context, flag, 0) == Some(REQUIRE) { Some(flag) } else { table.operand(flag, 1) };
        match *places.entry(key).or_insert(merged.len()) {
            index if index == merged.len() => merged.push(flag),
            index if merged[index] != flag || number(context, flag, 0) == Some(APPEND) => {
                merged[index] = combined(context, merged[index], flag)?
            }
            _ => {}
        }
    }
    Ok(merged)
}

fn number(context: &Context, flag: Metadata, index: usize) -> Option<u64> {
    context.as_u64(context.metadata.as_constant(context.metadata.operand(flag, index)?)?)
}

fn combined(context: &Context, old: Metadata, new: Metadata) -> Result<Metadata> {
    let table = &context.metadata;
    let [behaviours, values] = [0, 2].map(|index| [old, new].map(|flag| number(context, flag, index).unwrap_or(0)));
    Ok(match behaviours {
        [OVERRIDE, OVERRIDE] | [ERROR, ERROR] => {
            let key = table.operand(new, 1).and_then(|key| table.as_string(key)).unwrap_or_default().escape_ascii();
            return Err(Error::new(table.position(new), format!("the modules disagree on the flag `{key}`"))
                .with_note(table.position(old), "the other value is here"));
        }
        [OVERRIDE, _] => old,
        [_, OVERRIDE] => new,
        [APPEND | APPEND_UNIQUE, APPEND | APPEND_UNIQUE] => {
            let mut items: Vec<_> = [old, new]
                .into_iter()
                .filter_map(|flag| table.as_tuple(table.operand(flag, 2)?))
                .flatten()
                .copied()
                .collect();
            let mut seen = rustc_hash::FxHashSet::default();
            items.retain(|&item| behaviours[0] == APPEND || seen.insert(item));
            table.tuple(&[table.operand(old, 0), table.operand(old, 1), Some(table.tuple(&items))])
        }
        [MAX, _] | [_, MAX] if values[1] > values[0] => new,
        [MIN, _] | [_, MIN] if values[1] < values[0] => new,
        _ => old,
    })
}
