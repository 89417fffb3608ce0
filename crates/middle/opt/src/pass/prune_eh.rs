//! `prune-eh`: finds the functions that cannot unwind, and turns each `invoke` of one into a `call`.
//!
//! The analysis is optimistic: a function is `nounwind` unless a chain of calls leads from it to something that throws.
//! Unlike `function-attrs`, it therefore sees through recursion, and through cleanups that only such calls lead to. It
//! needs no other pass before it, so it can remove those cleanups before any time is spent on them.

use bezoar_ir::*;
use rayon::prelude::*;

use super::function_attrs::has_exact_definition;
use crate::analysis::{Cfg, effects};
use crate::context::ModulePassContext;
use crate::utility::{edges, joins};

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    let found = functions_that_cannot_unwind(pass.module);
    let context = &mut pass.module.context;
    for &function in &found {
        let old = context.function(function).attributes;
        let new = context.edit_function_attributes(old, |attributes| attributes.add(AttributeKind::NoUnwind));
        context.globals[function].as_function_mut().expect("it has a body").attributes = new;
    }
    let pruned: usize = pass.module.map_bodies(prune).into_iter().sum();
    pass.counters.add("functions marked `nounwind`", found.len());
    pass.counters.add("invokes made calls", pruned);
    found.len() + pruned > 0
}

/// Those that are not marked so yet.
fn functions_that_cannot_unwind(module: &Module) -> Vec<Global> {
    let context = &module.context;
    let mut candidates = module.definitions();
    candidates.retain(|&(function, _)| {
        let is_excluded = [AttributeKind::NoUnwind, AttributeKind::OptNone, AttributeKind::PresplitCoroutine];
        let attributes = context.function_attributes(context.function(function).attributes);
        has_exact_definition(context, function) && !is_excluded.into_iter().any(|kind| attributes.has(kind))
    });
    let sources: Vec<_> = candidates.par_iter().map(|&(_, body)| sources_of_exceptions(context, body)).collect();
    let mut may_unwind = Table::<Global, bool>::filled(true, context.globals.id_count());
    let mut calls = Vec::new();
    for (&(function, _), callees) in candidates.iter().zip(sources) {
        may_unwind[function] = callees.is_none();
        calls.extend(callees.into_iter().flatten().map(|callee| (callee, function)));
    }
    let callers = Lists::group(may_unwind.len(), &calls);
    let mut pending: Vec<Global> = may_unwind.ids().filter(|&function| may_unwind[function]).collect();
    while let Some(callee) = pending.pop() {
        pending.extend(callers[callee].iter().filter(|&&caller| !std::mem::replace(&mut may_unwind[caller], true)));
    }
    candidates.into_iter().map(|(function, _)| function).filter(|&function| !may_unwind[function]).collect()
}

/// The functions whose exceptions would be the first to leave this body, or `None` if it throws in any other way.
fn sources_of_exceptions(context: &Context, body: &Body) -> Option<Vec<Global>> {
    let mut is_reached = Table::<Block, bool>::filled(false, body.block_id_count());
    let (mut pending, mut callees) = (vec![body.entry()], Vec::new());
    while let Some(block) = pending.pop() {
        for inst in body.insts(block).filter(|&inst| effects::may_unwind_to_caller(context, body, inst)) {
            callees.push(body.as_call(context, inst)?.callee.as_global()?);
        }
        // Any other pad only runs once the function is known to unwind.
        let last = edges::terminator(body, block);
        let skips_pad = matches!(body.op(last), Op::Invoke(_)) && !effects::catches_all(context, body, last);
        let successors = body.successors(block).take(if skips_pad { 1 } else { usize::MAX });
        pending.extend(successors.filter(|&next| !std::mem::replace(&mut is_reached[next], true)));
    }
    Some(callees)
}

/// Returns how many invokes became calls.
fn prune(context: &Context, function: Global, body: &mut Body) -> usize {
    let properties = context.function(function);
    if properties.personality.is_none()
        || context.function_attributes(properties.attributes).has(AttributeKind::OptNone)
    {
        return 0;
    }
    let is_needless = |&last: &Inst| {
        matches!(body.op(last), Op::Invoke(_))
            && !effects::may_throw(context, body, last)
            && body.successors(body.block_of(last)).next_back().is_some_and(|landing| {
                let is_landing_pad = |pad| matches!(body.op(pad), Op::LandingPad { .. });
                body.first_non_phi(landing).is_some_and(is_landing_pad) && !joins::is_wide(body, landing)
            })
    };
    let invokes: Vec<Inst> = body.blocks().map(|block| edges::terminator(body, block)).filter(is_needless).collect();
    invokes.iter().for_each(|&invoke| edges::make_call(context, body, invoke));
    if !invokes.is_empty() {
        edges::remove_unreachable_blocks(context, body, &Cfg::new(body));
    }
    invokes.len()
}
