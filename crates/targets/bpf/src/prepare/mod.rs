//! Rewrites the IR before legalisation so that it uses only what a BPF program can do, or else reports an error.

mod calls;
mod ends;

use bezoar_ir::{Body, Context, Module, Result};
pub use calls::COMPARE_BLOCKS;

pub fn module(module: &mut Module) -> Result<()> {
    let errors = module.map_bodies(|context, function, body| {
        ends::bypass_unreachable(body);
        ends::refuse_dead_ends(context, function, body)
            .map_err(|error| bezoar_codegen::with_inlined_calls(context, body, error))
    });
    errors.into_iter().collect::<Result<()>>()?;
    // Loaders know neither groups of sections nor two sections of one name, and discard nothing.
    let globals = &mut module.context.globals;
    globals.in_order().into_iter().for_each(|global| globals[global].comdat = None);
    if let Some(list) = globals.find(b"llvm.used").and_then(|list| globals[list].as_variable_mut()) {
        list.initialiser = None;
    }
    Ok(())
}

pub fn body(context: &Context, body: &mut Body) {
    for inst in body.all_insts().filter(|&inst| body.op(inst).call_site().is_some()).collect::<Vec<_>>() {
        calls::copy_arguments(context, body, inst);
        calls::recognise_library(context, body, inst);
    }
}
