//! Passes that change the parameters and results of internal functions, whose calls are all known.

mod dead;
mod promotion;
mod rewrite;

use bezoar_ir::*;
use rayon::prelude::*;

pub use self::dead::run as remove_dead_values;
pub use self::promotion::run as promote_arguments;
use crate::analysis::ReferenceWalker;

/// Which globals are functions that may be given another signature.
fn changeable_functions(module: &Module) -> SideTable<Global, bool> {
    let (context, definitions) = (&module.context, module.definitions());
    let mut is_changeable = SideTable::default();
    definitions.iter().for_each(|&(function, _)| is_changeable[function] = has_free_signature(context, function));
    let mut fixed: Vec<Global> =
        definitions.par_iter().flat_map_iter(|&(function, body)| fixed_by(context, function, body)).collect();
    let mut walker = ReferenceWalker::new(context);
    for global in context.globals.in_order() {
        walker.in_definition(global, &mut |named| fixed.push(named));
    }
    fixed.into_iter().for_each(|global| is_changeable[global] = false);
    is_changeable
}

fn has_free_signature(context: &Context, function: Global) -> bool {
    use AttributeKind::*;
    let (data, properties) = (&context.globals[function], context.function(function));
    let list = context.attribute_list_data(properties.attributes);
    let is_special = |&set: &AttributeSet| {
        let kinds = [Naked, OptNone, PresplitCoroutine, AllocKind, AllocSize, InAlloca, Preallocated, SwiftError];
        kinds.into_iter().any(|kind| context.attributes(set).has(kind))
    };
    data.linkage.is_local()
        && data.comdat.is_none()
        && data.attachments.iter().all(|attachment| attachment.kind == AttachmentKind::DBG)
        && !context.signature(data.ty).variadic
        && matches!(properties.convention, Convention::C | Convention::FAST)
        && !list.parameters.iter().chain([&list.function]).any(is_special)
}

/// The globals that a body uses other than by a plain call. A `musttail` call also fixes the signature of its caller.
fn fixed_by(context: &Context, function: Global, body: &Body) -> Vec<Global> {
    let (mut fixed, mut walker) = (Vec::new(), ReferenceWalker::new(context));
    for inst in body.all_insts() {
        let is_guaranteed = matches!(body.op(inst), Op::Call(_, TailKind::MustTail));
        if is_guaranteed {
            fixed.push(function);
        }
        let is_plain_call = body.as_call(context, inst).is_some_and(|call| {
            let has_its_type = call.callee.as_global().is_some_and(|callee| context.globals[callee].ty == call.site.ty);
            let names_parameters = context.function_attributes(call.site.attributes).has(AttributeKind::AllocSize);
            has_its_type && !is_guaranteed && !names_parameters && call.site.bundles.is_empty()
        });
        for constant in body.operands(inst)[usize::from(is_plain_call)..].iter().filter_map(|it| it.as_constant()) {
            walker.in_constant(constant, &mut |global| fixed.push(global));
        }
    }
    fixed
}
