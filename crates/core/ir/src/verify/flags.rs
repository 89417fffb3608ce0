//! The module's flags.

use rustc_hash::FxHashMap;

use crate::FlagBehaviour::{Append, AppendUnique, Max, Min, Require};
use crate::{Context, Error, MODULE_FLAGS, Metadata, ModuleFlag, Result};

pub(crate) fn check(context: &Context) -> Result<()> {
    let table = &context.metadata;
    let mut flags = FxHashMap::default();
    let mut requirements = Vec::new();
    for &node in table.named_operands(MODULE_FLAGS) {
        let flag = well_formed(context, node).map_err(|error| error.or_at(table.position(node)))?;
        if flag.behaviour == Require {
            requirements.push((node, flag));
            continue;
        }
        let earlier = flags.insert(flag.name(context), (node, flag));
        if earlier.is_some() {
            let message = format!("the module has two flags called \"{}\"", flag.name(context).escape_ascii());
            return Err(Error::new(table.position(node), message));
        }
    }
    for (node, requirement) in requirements {
        let (key, value) = required(context, requirement).expect("the flag is well formed");
        let unmet = |problem| {
            Error::new(
                table.position(node),
                format!("this requires the flag \"{}\", which {problem}", key.escape_ascii()),
            )
        };
        match flags.get(key) {
            None => return Err(unmet("the module lacks")),
            Some(&(other, flag)) if flag.value != value => {
                return Err(unmet("has another value").with_note(table.position(other), "the flag is here"));
            }
            Some(_) => {}
        }
    }
    Ok(())
}

fn well_formed(context: &Context, node: Metadata) -> Result<ModuleFlag> {
    let table = &context.metadata;
    let flag = ModuleFlag::read(context, node)
        .ok_or_else(|| Error::unplaced("a module flag is a behaviour from 1 to 8, a string and a value"))?;
    let integer = flag.value.and_then(|value| context.as_int(table.as_constant(value)?));
    let (fits, shape) = match flag.behaviour {
        Require => (required(context, flag).is_some(), "a pair of another flag's name and its value"),
        Append | AppendUnique => (flag.value.is_some_and(|value| table.is_node(value)), "a node"),
        Max => (integer.is_some(), "an integer"),
        Min => (integer.is_some_and(|it| !it.bit(it.width() - 1)), "an integer that is not negative"),
        _ => return Ok(flag),
    };
    require!(fits, "the value of a flag with the behaviour {:?} is {shape}", flag.behaviour);
    Ok(flag)
}

/// The key and the value that a flag requires.
fn required(context: &Context, flag: ModuleFlag) -> Option<(&[u8], Option<Metadata>)> {
    let &[key, value] = context.metadata.as_tuple(flag.value?)? else { return None };
    Some((context.metadata.as_string(key?)?, value))
}
