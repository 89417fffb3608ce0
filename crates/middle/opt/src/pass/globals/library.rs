//! `inferattrs`: adds what the C standard promises about library functions to their declarations, as attributes.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use crate::analysis::{FunctionRef, allows_builtin};
use crate::context::ModulePassContext;

/// Each letter is a parameter: a pointer that is only `r`ead, or `w`ritten too, one that the result may be `d`erived
/// from, or an `i`nteger. These functions access no other memory.
const FUNCTIONS: &[(&str, &str)] = &[
    ("bcmp", "rri"),
    ("memchr", "dii"),
    ("memcmp", "rri"),
    ("strchr", "di"),
    ("strcmp", "rr"),
    ("strcspn", "rr"),
    ("strlen", "r"),
    ("strncmp", "rri"),
    ("strnlen", "ri"),
    ("strpbrk", "dr"),
    ("strrchr", "di"),
    ("strspn", "rr"),
    ("strstr", "dr"),
    ("free", "w"),
];

pub fn infer_attributes(pass: &mut ModulePassContext<'_>) -> bool {
    if !pass.target.description().has_library {
        return false;
    }
    let context = &pass.module.context;
    let describe = |&(name, letters): &(&str, &str)| {
        let global = context.globals.find(name.as_bytes())?;
        Some((global, described(context, &context.globals[global], letters)?))
    };
    let mut found: Vec<(Global, AttributeList)> = FUNCTIONS.iter().filter_map(describe).collect();
    found.retain(|&(global, list)| context.function(global).attributes != list);
    if found.is_empty() {
        return false;
    }
    // A declaration speaks for all its calls, so one call that means the user's own function is enough.
    let own =
        pass.module.map_bodies(|context, global, body| called_as_own(FunctionRef { context, global, body }, &found));
    let own: Vec<Global> = own.into_iter().flatten().collect();
    found.retain(|(global, _)| !own.contains(global));
    for &(global, list) in &found {
        pass.module.context.globals[global].as_function_mut().expect("it was described").attributes = list;
    }
    !found.is_empty()
}

/// Those of `candidates` that a body calls as ordinary functions.
fn called_as_own(function: FunctionRef<'_>, candidates: &[(Global, AttributeList)]) -> Vec<Global> {
    let mut own = Vec::new();
    for inst in function.body.all_insts().filter(|&inst| function.body.op(inst).call_site().is_some()) {
        let callee = function.body.operands(inst)[0];
        let Some(&(global, _)) = candidates.iter().find(|candidate| callee == candidate.0.into()) else { continue };
        let is_marked = function.call(inst).is_some_and(|call| call.has(function.context, NoBuiltin));
        if (is_marked || !function.allows_builtin(function.context.globals[global].name())) && !own.contains(&global) {
            own.push(global);
        }
    }
    own
}

fn described(context: &Context, data: &GlobalData, letters: &str) -> Option<AttributeList> {
    let list = context.attribute_list_data(data.as_function().filter(|function| !function.defined)?.attributes);
    let (types, mut own) = (&context.signature(data.ty).parameters, context.attributes(list.function).clone());
    let fits = |(ty, letter): (&Type, char)| if letter == 'i' { ty.is_int() } else { ty.is_pointer() };
    if own.has(NoBuiltin) || !allows_builtin(&own, data.name()) {
        return None;
    }
    if types.len() != letters.len() || !types.iter().zip(letters.chars()).all(fits) {
        return None; // another function of the same name
    }
    let memory = match letters.contains('w') {
        true => MemoryEffects::NONE
            .with(MemoryLocation::Argument, MemoryAccess::ReadWrite)
            .with(MemoryLocation::Inaccessible, MemoryAccess::ReadWrite),
        false => MemoryEffects::NONE.with(MemoryLocation::Argument, MemoryAccess::Read),
    };
    own.set(Memory, AttributeValue::Number(own.memory().intersect(memory).0));
    own.merge(&Attributes::of(&[NoUnwind, WillReturn]));
    let parameter = |(index, letter)| {
        let mut attributes = context.attributes(list.parameter(index)).clone();
        if matches!(letter, 'r' | 'w') {
            attributes.set(Captures, AttributeValue::Number(0));
        }
        context.attribute_set(&attributes)
    };
    Some(context.attribute_list(
        context.attribute_set(&own),
        list.result,
        &letters.chars().enumerate().map(parameter).collect::<Vec<_>>(),
    ))
}
