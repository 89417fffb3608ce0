//! The attributes that ask for instrumented or hardened code.

use bezoar_ir::{AttributeKind, Attributes, Error, Result};

/// Fails for attributes that ask for code that we do not generate. `others` are those that only this target lacks.
pub fn refuse_instrumentation(attributes: &Attributes, others: &[&'static str]) -> Result<()> {
    use AttributeKind::*;
    const STRINGS: [&str; 6] = [
        "fentry-call",
        "function-instrument",
        "instrument-function-entry-inlined",
        "patchable-function-entry",
        "split-stack",
        "zero-call-used-regs",
    ];
    let kind = [SafeStack, ShadowCallStack, SpeculativeLoadHardening, FnRetThunkExtern]
        .into_iter()
        .find(|&kind| attributes.has(kind));
    let is_on = |value: &[u8]| !matches!(value, b"false" | b"0" | b"skip" | b"xray-never");
    let string = || STRINGS.iter().chain(others).copied().find(|key| attributes.string(key).is_some_and(is_on));
    match kind.map(AttributeKind::keyword).or_else(string) {
        Some(name) => Err(Error::unplaced(format!("the attribute `{name}` is not supported on this target"))),
        None => Ok(()),
    }
}
