//! Choosing a target, and handing a module to its code generator.

use bezoar_codegen::{Options, Output, Relocation};
use bezoar_ir::{Error, Module};
use bezoar_opt::{Level, Pipeline, Settings};
use bezoar_text::ReadOptions;
use bezoar_x86::X86;

use crate::failure::{Failure, Outcome};

/// What a module without a triple is compiled for.
pub const DEFAULT_TRIPLE: &str = "x86_64-unknown-linux-gnu";

/// The options that say which machine to compile for.
#[derive(clap::Args)]
pub struct Machine {
    /// The target, in place of the module's own
    #[arg(long, value_name = "TRIPLE")]
    pub mtriple: Option<String>,
    /// The processor
    #[arg(long, value_name = "CPU")]
    pub mcpu: Option<String>,
    /// Features to turn on or off, such as `+avx2,-bmi`
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    pub mattr: Vec<String>,
}

impl Machine {
    pub fn read_options(&self) -> ReadOptions {
        ReadOptions { triple: self.mtriple.clone(), default_triple: Some(DEFAULT_TRIPLE.into()), ..Default::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum RelocationModel {
    Static,
    Pic,
}

pub struct Job<'a> {
    pub machine: &'a Machine,
    pub level: u8,
    pub file_type: FileType,
    pub relocation: RelocationModel,
}

pub fn compile(module: &mut Module, job: &Job<'_>) -> Outcome<Vec<u8>> {
    let options = Options {
        level: job.level,
        output: if job.file_type == FileType::Obj { Output::Object } else { Output::Assembly },
        relocation: if job.relocation == RelocationModel::Pic {
            Relocation::PositionIndependent
        } else {
            Relocation::Static
        },
        cpu: job.machine.mcpu.clone().unwrap_or_default(),
        features: job.machine.mattr.join(","),
    };
    let triple = &module.context.triple;
    let compiled = if X86::serves(triple) {
        bezoar_codegen::compile(module, &X86, &options)
    } else {
        Err(Error::unplaced(format!("there is no code generator for `{triple}`"))
            .with_help("bezoar compiles for x86-64 Linux; `-mtriple` overrides the module's target"))
    };
    compiled.map_err(|error| Failure::in_module(module, vec![error]))
}

/// What the optimiser has to know of the module's target.
pub fn facts(module: &Module) -> bezoar_opt::Target {
    let is_hosted = !module.context.triple.starts_with("bpf");
    bezoar_opt::Target { has_library: is_hosted, has_lookup_tables: is_hosted }
}

pub fn optimise(module: &mut Module, level: Level) -> Outcome<()> {
    let settings = Settings { target: facts(module), ..Settings::default() };
    Pipeline::of_level(level).run(module, &settings).map(drop).map_err(|errors| Failure::in_module(module, errors))
}
