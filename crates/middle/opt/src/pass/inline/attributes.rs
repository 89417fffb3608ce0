//! Merges the function attributes of an inlined callee into those of its caller.

use std::borrow::Cow;

use bezoar_ir::AttributeKind::{self, *};
use bezoar_ir::Attributes;

use super::{InlineSite, strict};
use crate::context::PassContext;
use crate::utility::constants::denormal_modes;

/// From the strongest to the weakest.
const PROTECTORS: [AttributeKind; 3] = [StackProtectRequired, StackProtectStrong, StackProtect];
/// The caller keeps one of these only if the callee has it too.
const ASSUMPTIONS: [&str; 6] = [
    "approx-func-fp-math",
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "unsafe-fp-math",
];

pub(super) fn have_same_target(caller: &Attributes, callee: &Attributes) -> bool {
    ["target-cpu", "target-features"].into_iter().all(|key| caller.string(key) == callee.string(key))
}

/// Whether the callee may run with subnormal numbers treated as in the caller.
pub(super) fn has_compatible_denormal_mode(caller: &Attributes, callee: &Attributes) -> bool {
    let mut modes = denormal_modes(caller).into_iter().zip(denormal_modes(callee));
    modes.all(|(own, needed)| own == needed || needed == b"dynamic")
}

/// Whether a call that stayed in the callee may be decided differently in the caller.
pub(super) fn affects_inlining(pass: &PassContext<'_>, site: &InlineSite<'_>) -> bool {
    let (caller, callee) = (pass.context.function_attributes(pass.properties.attributes), site.attributes);
    if std::ptr::eq(caller, callee) {
        return false;
    }
    let is_lifted = |kind| callee.has(kind) && !caller.has(kind);
    let is_gained = |kind| caller.has(kind) && !callee.has(kind);
    !have_same_target(caller, callee)
        || [OptSize, MinSize, OptNone].into_iter().any(is_lifted)
        || [NullPointerIsValid, StrictFp].into_iter().any(is_gained)
}

/// Makes the caller ask for all that the callee does, and promise no more.
pub(super) fn inherit(pass: &mut PassContext<'_>, site: &InlineSite<'_>) {
    let (context, callee) = (pass.context, pass.context.function(site.callee));
    pass.properties.personality = pass.properties.personality.or(callee.personality);
    pass.properties.garbage_collector = pass.properties.garbage_collector.or(callee.garbage_collector);
    let own = context.function_attributes(pass.properties.attributes);
    if std::ptr::eq(own, site.attributes) {
        return;
    }
    if site.attributes.has(StrictFp) && !own.has(StrictFp) {
        let insts: Vec<_> = pass.body.all_insts().collect();
        insts.into_iter().for_each(|inst| strict::constrain(context, pass.body, inst));
    }
    let mut merged = Cow::Borrowed(own);
    merge_requirements(&mut merged, site.attributes);
    merge_stack_attributes(&mut merged, site.attributes);
    intersect_assumptions(&mut merged, site.attributes);
    if let Cow::Owned(merged) = merged {
        let list = context.attribute_list_data(pass.properties.attributes);
        pass.properties.attributes =
            context.attribute_list(context.attribute_set(&merged), list.result, &list.parameters);
    }
}

fn merge_requirements(caller: &mut Cow<'_, Attributes>, callee: &Attributes) {
    for kind in [NullPointerIsValid, NoImplicitFloat, SpeculativeLoadHardening, StrictFp] {
        if callee.has(kind) && !caller.has(kind) {
            caller.to_mut().add(kind);
        }
    }
    if !has_compatible_denormal_mode(caller, callee) {
        caller.to_mut().set_string(b"denormal-fp-math", b"dynamic,dynamic");
        caller.to_mut().remove_string("denormal-fp-math-f32");
    }
    for (key, value) in callee.strings() {
        let is_demand = key.starts_with(b"no-builtin") || (key, value) == (b"no-jump-tables", b"true");
        if is_demand && !caller.strings().any(|own| own == (key, value)) {
            caller.to_mut().set_string(key, value);
        }
    }
}

fn merge_stack_attributes(caller: &mut Cow<'_, Attributes>, callee: &Attributes) {
    // A function without a protector stays so: it may be the one that sets the guard.
    let [own, other] = [&**caller, callee].map(|side| PROTECTORS.into_iter().position(|kind| side.has(kind)));
    if let (Some(own), Some(other)) = (own, other)
        && other < own
    {
        PROTECTORS.into_iter().for_each(|kind| caller.to_mut().remove(kind));
        caller.to_mut().add(PROTECTORS[other]);
    }
    if let (None, Some(probe)) = (caller.string("probe-stack"), callee.string("probe-stack")) {
        caller.to_mut().set_string(b"probe-stack", probe);
    }
    for key in ["stack-probe-size", "stack-protector-buffer-size"] {
        let is_stricter = |size| match number(caller, key) {
            Some(own) => size < own,
            None => key == "stack-probe-size",
        };
        if let Some(size) = number(callee, key).filter(|&size| is_stricter(size)) {
            caller.to_mut().set_string(key.as_bytes(), size.to_string().as_bytes());
        }
    }
}

fn intersect_assumptions(caller: &mut Cow<'_, Attributes>, callee: &Attributes) {
    if caller.has(MustProgress) && !callee.has(MustProgress) && !callee.has(WillReturn) {
        caller.to_mut().remove(MustProgress);
    }
    for key in ASSUMPTIONS {
        if caller.string(key) == Some(b"true") && callee.string(key) != Some(b"true") {
            caller.to_mut().remove_string(key);
        }
    }
    require_vector_width(caller, callee);
}

/// Makes the caller ask for vector registers as wide as the callee does. A function that does not say needs the widest.
pub(super) fn require_vector_width(caller: &mut Cow<'_, Attributes>, callee: &Attributes) {
    const WIDTH: &str = "min-legal-vector-width";
    match (number(caller, WIDTH), number(callee, WIDTH)) {
        (Some(own), Some(needed)) if needed > own => {
            caller.to_mut().set_string(WIDTH.as_bytes(), needed.to_string().as_bytes())
        }
        (Some(_), None) => _ = caller.to_mut().remove_string(WIDTH),
        _ => {}
    }
}

fn number(attributes: &Attributes, key: &str) -> Option<u64> {
    str::from_utf8(attributes.string(key)?).ok()?.parse().ok()
}
