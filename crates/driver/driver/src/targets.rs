//! Chooses the back end for a module's triple, and tells the optimiser about it.

use bezoar_codegen::Options;
use bezoar_ir::{Attributes, Error, Intrinsic, Module, Result};
use bezoar_opt::{Pipeline, Settings, Target};
use bezoar_x86::{Extensions, X86};

/// What a module without a triple is compiled for.
pub const DEFAULT_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// Compiles a verified module, which loses its bodies.
pub fn compile(module: &mut Module, options: &Options) -> Result<Vec<u8>> {
    prepare(module)?;
    let triple = &module.context.triple;
    if let Some(target) = bezoar_thumb::Platform::of(triple) {
        if options.jumps_for_exceptions.unwrap_or(target.is_apple) {
            run_passes(module, "sjlj-eh-prepare")?;
        }
        bezoar_thumb::compile(module, target, options)
    } else if options.jumps_for_exceptions == Some(true) {
        Err(Error::unplaced(format!("setjmp/longjmp exceptions are not supported for `{triple}`")))
    } else if X86::serves(triple) {
        bezoar_x86::compile(module, options)
    } else if bezoar_bpf::serves(triple) {
        bezoar_bpf::compile(module, options)
    } else {
        Err(Error::unsupported(format!("there is no code generator for `{triple}`"))
            .with_help("bezoar compiles for x86-64 Linux, BPF and ARMv7; `-mtriple` overrides the module's target"))
    }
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

/// What the optimiser has to know of the module's target.
pub fn facts(module: &Module) -> Target {
    let triple = &module.context.triple;
    if bezoar_bpf::serves(triple) {
        let lower_intrinsics = bezoar_bpf::lower_intrinsics;
        Target { has_library: false, has_lookup_tables: false, lower_intrinsics, ..Target::default() }
    } else if triple.is_empty() || triple.starts_with("x86_64") || triple.starts_with("amd64") {
        let vector_bits = |function: &Attributes| Extensions::of_function(function).map_or(0, Extensions::vector_bits);
        Target { has_features_of: has_x86_features_of, vector_bits, ..Target::default() }
    } else {
        Target::default()
    }
}

fn has_x86_features_of(caller: &Attributes, callee: &Attributes) -> bool {
    match [caller, callee].map(Extensions::of_function) {
        [Some(own), Some(needed)] => own.contains(needed),
        _ => Target::lists_features_of(caller, callee),
    }
}
