//! Combines the attributes of a call with those of its callee.

use bezoar_ir::{AttributeKind, Call, ConstantKind, Context, MemoryAccess, MemoryEffects, MemoryLocation};

/// The memory that a call may access.
pub fn memory_of(context: &Context, call: &Call<'_>) -> MemoryEffects {
    let [own, declared] =
        [call.site.attributes, call.callee_attributes(context)].map(|list| context.function_attributes(list).memory());
    let memory =
        if call.site.bundles.is_empty() || call.intrinsic(context).is_some() { own.intersect(declared) } else { own };
    // The copy is the caller's work, of which the callee's attributes say nothing.
    let memory = if copies_argument(context, call) && !memory.at(MemoryLocation::Argument).reads() {
        let writes = memory.at(MemoryLocation::Argument).writes();
        memory.with(MemoryLocation::Argument, if writes { MemoryAccess::ReadWrite } else { MemoryAccess::Read })
    } else {
        memory
    };
    // These are no functions of their arguments and of memory, whatever they say.
    let callee = call.callee.as_constant().map(|callee| context.constant_kind(callee));
    let has_side_effects = matches!(callee, Some(ConstantKind::InlineAssembly(assembly)) if assembly.side_effects);
    if has_side_effects || call.has(context, AttributeKind::Convergent) {
        return memory.with(MemoryLocation::Inaccessible, MemoryAccess::ReadWrite);
    }
    memory
}

pub fn copies_argument(context: &Context, call: &Call<'_>) -> bool {
    (0..call.arguments.len()).any(|index| argument_has(context, call, index, AttributeKind::ByVal))
}

pub fn argument_has(context: &Context, call: &Call<'_>, index: usize, kind: AttributeKind) -> bool {
    [call.site.attributes, call.callee_attributes(context)]
        .iter()
        .any(|&list| context.parameter_attributes(list, index).has(kind))
}
