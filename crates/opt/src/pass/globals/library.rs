//! `inferattrs`: what the C standard says of its library's functions, as attributes of their declarations.

use bezoar_ir::AttributeKind::*;
use bezoar_ir::*;

use crate::ModuleSubject;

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
    let (context, mut changed) = (&mut subject.module.context, false);
    for &(name, letters) in FUNCTIONS.iter().filter(|_| subject.target.has_library) {
        let Some(global) = context.globals.find(name.as_bytes()) else { continue };
        if let Some(list) = described(context, &context.globals[global], letters)
            && let Some(function) = context.globals[global].as_function_mut()
        {
            changed |= std::mem::replace(&mut function.attributes, list) != list;
        }
    }
    changed
}

fn described(context: &Context, data: &GlobalData, letters: &str) -> Option<AttributeList> {
    let list = context.attribute_list_data(data.as_function().filter(|function| !function.defined)?.attributes);
    let (types, mut own) = (&context.signature(data.ty).parameters, context.attributes(list.function).clone());
    let fits = |(ty, letter): (&Type, char)| if letter == 'i' { ty.is_int() } else { ty.is_pointer() };
    if own.has(NoBuiltin)
        || own.string("no-builtins").is_some()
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
