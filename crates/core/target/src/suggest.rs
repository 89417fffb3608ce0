//! Messages about names that a target does not have.

use bezoar_ir::Error;

use crate::Description;

/// If no name is close to the unknown one, a target with at most this many lists them all.
const MAX_LISTED: usize = 16;

pub(crate) fn unknown_processor(description: &Description, name: &str) -> Error {
    let known = description.processors.iter().flat_map(|processor| processor.0.split_whitespace());
    let help = suggestion(name, "", &known.collect::<Vec<_>>());
    Error::unplaced(format!("{} has no processor `{name}`", description.name))
        .with_help(help.unwrap_or_else(|| "leave out the processor, and name its features with `-mattr`".into()))
}

/// `item` is the name with its `+` or `-`.
pub(crate) fn unknown_feature(description: &Description, item: &str) -> Error {
    let known = description.features.iter().map(|feature| feature.0).chain(description.hints.split_whitespace());
    let name = item.trim_start_matches(['+', '-']);
    let warning = Error::unplaced(format!("{} has no feature `{item}`, so it is ignored", description.name));
    match suggestion(name, &item[..item.len() - name.len()], &known.collect::<Vec<_>>()) {
        Some(help) => warning.with_help(help),
        None => warning,
    }
}

fn suggestion(name: &str, sign: &str, known: &[&str]) -> Option<String> {
    let distance = |candidate: &str| strsim::damerau_levenshtein(name, candidate);
    let closest = known.iter().min_by_key(|candidate| distance(candidate))?;
    if distance(closest) <= name.len() / 3 {
        Some(format!("did you mean `{sign}{closest}`?"))
    } else if known.len() <= MAX_LISTED {
        Some(format!("it has `{}`", known.join("`, `")))
    } else {
        None
    }
}
