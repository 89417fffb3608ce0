//! The attributes and flags that ask for code that we do not generate.

use bezoar_ir::{AttributeKind, Attributes, Context, Error, Result};

const KINDS: [AttributeKind; 4] = {
    use AttributeKind::*;
    [SafeStack, ShadowCallStack, SpeculativeLoadHardening, FnRetThunkExtern]
};
const STRINGS: [&str; 11] = [
    "fentry-call",
    "function-instrument",
    "instrument-function-entry-inlined",
    "instrument-function-exit-inlined",
    "no_caller_saved_registers",
    "patchable-function",
    "patchable-function-entry",
    "patchable-function-prefix",
    "split-stack",
    "stackrealign",
    "zero-call-used-regs",
];
/// These matter to a caller.
const CALL_STRINGS: [&str; 2] = ["no_callee_saved_registers", "trap-func-name"];
const GUARD_FLAGS: [&str; 4] = [
    "stack-protector-guard",
    "stack-protector-guard-reg",
    "stack-protector-guard-offset",
    "stack-protector-guard-symbol",
];

/// `kinds` and `strings` are the attributes that only this target lacks.
pub fn of_function(attributes: &Attributes, kinds: &[AttributeKind], strings: &[&'static str]) -> Result<()> {
    let kind = KINDS.iter().chain(kinds).find(|&&kind| attributes.has(kind));
    kind.map_or_else(|| of_strings(attributes, STRINGS.iter().chain(strings)), |kind| refuse(kind.keyword()))
}

pub(crate) fn of_call(context: &Context, call: &bezoar_ir::Call<'_>) -> Result<()> {
    if let Some((tag, _)) =
        call.bundles().find(|&(tag, _)| call.intrinsic(context).is_none() && context.text(tag) != b"funclet")
    {
        let tag = context.text(tag).escape_ascii();
        return Err(Error::unplaced(format!("the operand bundle `{tag}` is not supported on this target")));
    }
    let lists = [call.site.attributes, call.callee_attributes(context)];
    lists.into_iter().try_for_each(|list| of_strings(context.function_attributes(list), CALL_STRINGS.iter()))
}

/// Each target has one place for the stack protector's guard.
pub(crate) fn of_stack_guard(context: &Context) -> Result<()> {
    match GUARD_FLAGS.into_iter().find(|flag| context.metadata.module_flag(flag).is_some()) {
        Some(flag) => Err(Error::unplaced(format!("the module flag `{flag}` is not supported on this target"))),
        None => Ok(()),
    }
}

fn of_strings<'a>(attributes: &Attributes, mut keys: impl Iterator<Item = &'a &'static str>) -> Result<()> {
    let is_on = |value: &[u8]| !matches!(value, b"false" | b"0" | b"skip" | b"xray-never");
    keys.find(|key| attributes.string(key).is_some_and(is_on)).map_or(Ok(()), |key| refuse(key))
}

fn refuse(name: &str) -> Result<()> {
    Err(Error::unplaced(format!("the attribute `{name}` is not supported on this target")))
}
