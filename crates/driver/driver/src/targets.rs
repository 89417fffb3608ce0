//! The list of targets, and the choice among them by a module's triple.

use bezoar_codegen::pipeline::TargetEntry;
use bezoar_codegen::{ExceptionModel, Options};
use bezoar_ir::{Error, Intrinsic, Module, Result};
use bezoar_opt::{Pipeline, Settings};
use bezoar_target::Target;

static TARGETS: [&TargetEntry; 3] = [&bezoar_x86::TARGET, &bezoar_bpf::TARGET, &bezoar_thumb::TARGET];

/// What a module without a triple is compiled for.
pub const DEFAULT_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Compiles a verified module, which loses its bodies.
pub fn compile(module: &mut Module, options: &Options) -> Result<Vec<u8>> {
    prepare(module)?;
    let triple = &module.context.triple;
    let target = TARGETS.iter().find(|target| (target.serves)(triple)).ok_or_else(|| no_code_generator(triple))?;
    if target.exception_model(triple, options)? == ExceptionModel::SetjmpLongjmp {
        run_passes(module, "sjlj-eh-prepare")?;
    }
    target.compile(module, options)
}

fn no_code_generator(triple: &str) -> Error {
    let [others @ .., last] = TARGETS.map(|target| target.systems);
    let systems = format!("{} and {last}", others.join(", "));
    Error::unsupported(format!("there is no code generator for `{triple}`"))
        .with_help(format!("bezoar compiles for {systems}; `-mtriple` overrides the module's target"))
}

/// Does what every code generator needs done, whether or not the module was optimised.
pub fn prepare(module: &mut Module) -> Result<()> {
    let globals = &module.context.globals;
    let intrinsics = globals.in_order().into_iter().filter_map(|global| globals[global].as_function()?.intrinsic);
    if intrinsics.into_iter().any(|it| matches!(it, Intrinsic::Objectsize | Intrinsic::IsConstant)) {
        run_passes(module, "lower-constant-intrinsics")?;
    }
    run_passes(module, "ee-instrument,ee-instrument<post-inline>")
}

fn run_passes(module: &mut Module, passes: &str) -> Result<()> {
    let pipeline = Pipeline::parse(passes).expect("the passes exist");
    pipeline.run(module, &Settings::default()).map(drop).map_err(|mut errors| errors.remove(0))
}

/// The module's target, for the optimiser. A triple that no target describes gets cautious defaults.
pub fn facts(module: &Module, cpu: &str, features: &str) -> Target {
    let triple = &module.context.triple;
    let described = TARGETS.iter().find_map(|target| Target::new(target.description, triple, cpu, features));
    described.unwrap_or_else(|| Target::generic(cpu, features))
}
