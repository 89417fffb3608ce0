//! `inferattrs`: what the C standard says of its library's functions, as attributes of their declarations.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use crate::ModuleSubject;
use crate::analysis::{View, allows_builtin};

/// Each letter is a parameter: a pointer that is only `r`ead, or `w`ritten too, one that the result may be `d`erived from,
/// or an `i`nteger. These functions touch no other memory.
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

pub fn infer_attributes(subject: &mut ModuleSubject<'_>) -> bool {
    if !subject.target.has_library {
        return false;
    }
    let context = &subject.module.context;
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
    let own = subject.module.map_bodies(|context, global, body| called_as_own(View { context, global, body }, &found));
    let own: Vec<Global> = own.into_iter().flatten().collect();
    found.retain(|(global, _)| !own.contains(global));
    for &(global, list) in &found {
        subject.module.context.globals[global].as_function_mut().expect("it was described").attributes = list;
    }
    !found.is_empty()
}

/// Those of `candidates` that a body calls as ordinary functions.
fn called_as_own(view: View<'_>, candidates: &[(Global, AttributeList)]) -> Vec<Global> {
    let mut own = Vec::new();
    for inst in view.body.all_insts().filter(|&inst| view.body.op(inst).call_site().is_some()) {
        let callee = view.body.operands(inst)[0];
        let Some(&(global, _)) = candidates.iter().find(|candidate| callee == candidate.0.into()) else { continue };
        let is_marked = view.call(inst).is_some_and(|call| call.has(view.context, NoBuiltin));
        if (is_marked || !view.allows_builtin(view.context.globals[global].name())) && !own.contains(&global) {
            own.push(global);
        }
    }
    own
}

fn described(context: &Context, data: &GlobalData, letters: &str) -> Option<AttributeList> {
    let list = context.attribute_list_data(data.as_function().filter(|function| !function.defined)?.attributes);
    let (types, mut own) = (&context.signature(data.ty).parameters, context.attributes(list.function).clone());
    let fits = |(ty, letter): (&Type, char)| if letter == 'i' { ty.is_int() } else { ty.is_pointer() };
    if own.has(NoBuiltin)
        || !allows_builtin(&own, data.name())
        || types.len() != letters.len()
        || !types.iter().zip(letters.chars()).all(fits)
    {
        return None;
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
