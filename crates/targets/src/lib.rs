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
    if let Some(target) = bezoar_thumb::Platform::of(triple) {
        if options.jumps_for_exceptions.unwrap_or(target.is_apple) {
            let pipeline = Pipeline::parse("sjlj-eh-prepare").expect("the pass exists");
            pipeline.run(module, &Settings::default()).map_err(|mut errors| errors.remove(0))?;
        }
        bezoar_thumb::compile(module, target, options)
    } else if options.jumps_for_exceptions == Some(true) {
        Err(Error::unplaced(format!("setjmp/longjmp exceptions are not supported for `{triple}`")))
    } else if X86::serves(triple) {
        bezoar_x86::compile(module, options)
    } else if bezoar_bpf::serves(triple) {
        bezoar_bpf::compile(module, options)
    } else {
        Err(Error::unplaced(format!("there is no code generator for `{triple}`"))
            .with_help("bezoar compiles for x86-64 Linux, BPF and ARMv7; `-mtriple` overrides the module's target"))
    }
}

/// What the optimiser has to know of the module's target.
pub fn facts(module: &Module) -> bezoar_opt::Target {
    match bezoar_bpf::serves(&module.context.triple) {
        true => bezoar_opt::Target {
            has_library: false,
            has_lookup_tables: false,
            lower_intrinsics: bezoar_bpf::lower_intrinsics,
        },
        false => bezoar_opt::Target::default(),
    }
}

/// Runs a standard pipeline on a verified module.
pub fn optimise(module: &mut Module, level: Level) -> Result<(), Vec<Error>> {
    let settings = Settings { target: facts(module), ..Settings::default() };
    Pipeline::of_level(level).run(module, &settings).map(drop)
}
