//! The options about the machine, and handing a module to its code generator.

use bezoar_codegen::{Options, Output, Relocation};
use bezoar_driver::DEFAULT_TRIPLE;
use bezoar_ir::Module;
use bezoar_opt::Level;
use bezoar_text::ReadOptions;

use crate::failure::{Failure, Outcome};
use crate::session::Session;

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
    /// How far apart code and data may lie on x86-64, in place of the module's own flag
    #[arg(long, value_name = "MODEL")]
    pub code_model: Option<CodeModel>,
    /// In the medium code model, the size above which a variable may lie far from the code
    #[arg(long, value_name = "BYTES")]
    pub large_data_threshold: Option<u64>,
    /// How exceptions find their handlers
    #[arg(long, value_name = "MODEL", default_value = "default")]
    pub exception_model: ExceptionModel,
    /// Give each function a section of its own, which the linker can drop
    #[arg(long)]
    pub function_sections: bool,
    /// The same for each variable
    #[arg(long)]
    pub data_sections: bool,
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

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum CodeModel {
    Small,
    Kernel,
    Medium,
    Large,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ExceptionModel {
    /// As the triple says
    Default,
    /// By tables
    #[value(alias = "arm")]
    Dwarf,
    /// By setjmp and longjmp
    Sjlj,
}

pub struct Job<'a> {
    pub machine: &'a Machine,
    pub optimises: bool,
    pub file_type: FileType,
    pub relocation: RelocationModel,
}

pub fn compile(module: &mut Module, job: &Job<'_>, session: &Session) -> Outcome<Vec<u8>> {
    let options = Options {
        optimises: job.optimises,
        output: if job.file_type == FileType::Obj { Output::Object } else { Output::Assembly },
        relocation: if job.relocation == RelocationModel::Pic {
            Relocation::PositionIndependent
        } else {
            Relocation::Static
        },
        cpu: job.machine.mcpu.clone().unwrap_or_default(),
        features: job.machine.mattr.join(","),
        function_sections: job.machine.function_sections,
        data_sections: job.machine.data_sections,
        code_model: job.machine.code_model.map(|model| match model {
            CodeModel::Small => bezoar_ir::CodeModel::Small,
            CodeModel::Kernel => bezoar_ir::CodeModel::Kernel,
            CodeModel::Medium => bezoar_ir::CodeModel::Medium,
            CodeModel::Large => bezoar_ir::CodeModel::Large,
        }),
        large_data_threshold: job.machine.large_data_threshold,
        jumps_for_exceptions: match job.machine.exception_model {
            ExceptionModel::Default => None,
            model => Some(matches!(model, ExceptionModel::Sjlj)),
        },
        ..Options::default()
    };
    let code = bezoar_driver::compile(module, &options);
    session.warn_of(module);
    code.map_err(|error| Failure::in_module(module, vec![error]))
}

pub fn optimise(module: &mut Module, level: Level) -> Outcome<()> {
    bezoar_driver::optimise(module, level).map_err(|errors| Failure::in_module(module, errors))
}
