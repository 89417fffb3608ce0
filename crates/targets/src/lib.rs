//! Internal to bezoar: chooses the back end for a module's triple, and tells the optimiser about it.

use bezoar_codegen::Options;
use bezoar_ir::{Error, Module, Result};
use bezoar_opt::{Level, Pipeline, Settings};
use bezoar_x86::X86;

/// What a module without a triple is compiled for.
pub const DEFAULT_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Compiles a verified module, which loses its bodies.
pub fn compile(module: &mut Module, options: &Options) -> Result<Vec<u8>> {
    let triple = &module.context.triple;
    if X86::serves(triple) {
        bezoar_codegen::compile(module, &X86, options)
    } else {
        Err(Error::unplaced(format!("there is no code generator for `{triple}`"))
            .with_help("bezoar compiles for x86-64 Linux; `-mtriple` overrides the module's target"))
    }
}

/// What the optimiser has to know of the module's target.
pub fn facts(module: &Module) -> bezoar_opt::Target {
    let is_hosted = !module.context.triple.starts_with("bpf");
    bezoar_opt::Target { has_library: is_hosted, has_lookup_tables: is_hosted }
}

/// Runs a standard pipeline on a verified module.
pub fn optimise(module: &mut Module, level: Level) -> Result<(), Vec<Error>> {
    let settings = Settings { target: facts(module), ..Settings::default() };
    Pipeline::of_level(level).run(module, &settings).map(drop)
}
