//! The `verify` pass, and the checks of `-verify-each`. A pipeline's input is valid, so a failure is an internal error.

use bezoar_ir::{Error, Module, Result, Stage};

use crate::context::{ModulePassContext, PassContext};

pub fn run(pass: &mut ModulePassContext<'_>) -> bool {
    pass.errors.extend(check_module("verify", pass.module, "an earlier pass left invalid IR").err());
    false
}

/// Verifies the module that the pass `name` has changed.
pub fn module_after(name: &str, module: &Module) -> Result<()> {
    check_module(name, module, "it left invalid IR")
}

/// Verifies the body if the pass has changed it, and the analyses that are still cached.
pub fn function_after(stage: Stage<'_>, pass: &PassContext<'_>, changed: bool) -> Result<()> {
    if changed {
        let errors = stage.guard(|| bezoar_ir::verify_body(pass.context, pass.global, &pass.properties, pass.body))?;
        blame(stage, "it left invalid IR", &errors)?;
    }
    match stage.guard(|| pass.analyses.find_stale(pass.body))? {
        Some(analysis) => Err(stage.internal_error(&format!("it claims to preserve the {analysis}, but does not"))),
        None => Ok(()),
    }
}

fn check_module(name: &str, module: &Module, cause: &str) -> Result<()> {
    let context = &module.context;
    let errors = Stage::on_module(name).guard(|| bezoar_ir::verify(module))?;
    if errors.is_empty() {
        return Ok(());
    }
    // The errors do not say which function they are in, so the bodies are verified again one by one.
    for (function, body) in module.definitions() {
        let stage = Stage::on_function(name, context, function);
        let own = stage.guard(|| bezoar_ir::verify_body(context, function, context.function(function), body))?;
        blame(stage, cause, &own)?;
    }
    blame(Stage::on_module(name), cause, &errors)
}

/// Makes one internal error of the verifier's errors, with a note for each.
fn blame(stage: Stage<'_>, cause: &str, errors: &[Error]) -> Result<()> {
    let Some(first) = errors.first() else { return Ok(()) };
    let internal = stage.internal_error(&format!("{cause}: {first}"));
    Err(errors.iter().fold(internal, |internal, error| internal.with_note(error.position, error.message.clone())))
}
