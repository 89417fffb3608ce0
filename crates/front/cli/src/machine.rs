//! The options that say which machine to compile for.

use bezoar_driver::{DEFAULT_TRIPLE, Options};

/// What both the optimiser and the code generator are told.
#[derive(clap::Args)]
pub struct Target {
    /// The target, in place of the module's own
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// The processor, or `native` for this one
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to turn on or off, such as `+avx2,-bmi`
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The alignment of the stack at every call on x86-64, in place of the module's own flag
    #[arg(long, value_name = "BYTES")]
    stack_alignment: Option<u32>,
}

impl Target {
    pub fn into_options(self) -> Options {
        Options {
            triple: self.mtriple,
            cpu: self.mcpu.unwrap_or_default(),
            features: self.mattr.join(","),
            stack_alignment: self.stack_alignment,
            ..Options::default()
        }
    }
}

#[derive(clap::Args)]
pub struct Machine {
    #[command(flatten)]
    target: Target,
    /// How far apart code and data may lie on x86-64, in place of the module's own flag
    #[arg(long, value_name = "MODEL")]
    code_model: Option<CodeModel>,
    /// In the medium code model, the size above which a variable may lie far from the code
    #[arg(long, value_name = "BYTES")]
    large_data_threshold: Option<u64>,
    /// How exceptions find their handlers
    #[arg(long, value_name = "MODEL", default_value = "default")]
    exception_model: ExceptionModel,
    /// Give each function a section of its own, which the linker can drop
    #[arg(long)]
    function_sections: bool,
    /// The same for each variable
    #[arg(long)]
    data_sections: bool,
    /// With `false`, those sections keep the usual names, such as `.text`
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    unique_section_names: Option<bool>,
    /// Put variables that start as zeros into `.data`
    #[arg(long)]
    nozero_initialized_in_bss: bool,
    /// List constructors in `.ctors`, and not in `.init_array`
    #[arg(long)]
    use_ctors: bool,
    /// Make every tail call between `fastcc` functions a jump, which changes that convention
    #[arg(long)]
    tailcallopt: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum RelocationModel {
    Static,
    // Code for an executable that may use shared libraries; on x86-64 LLVM makes it the same way.
    #[value(alias = "dynamic-no-pic")]
    Pic,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum CodeModel {
    Small,
    Kernel,
    Medium,
    Large,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ExceptionModel {
    /// As the triple says
    Default,
    /// By tables
    #[value(alias = "arm")]
    Dwarf,
    /// By setjmp and longjmp
    Sjlj,
}

impl Machine {
    pub fn into_options(self) -> Options {
        Options {
            default_triple: Some(DEFAULT_TRIPLE.into()),
            code_model: self.code_model.map(|model| match model {
                CodeModel::Small => bezoar_driver::CodeModel::Small,
                CodeModel::Kernel => bezoar_driver::CodeModel::Kernel,
                CodeModel::Medium => bezoar_driver::CodeModel::Medium,
                CodeModel::Large => bezoar_driver::CodeModel::Large,
            }),
            large_data_threshold: self.large_data_threshold,
            exception_model: match self.exception_model {
                ExceptionModel::Default => None,
                ExceptionModel::Dwarf => Some(bezoar_driver::ExceptionModel::Tables),
                ExceptionModel::Sjlj => Some(bezoar_driver::ExceptionModel::SetjmpLongjmp),
            },
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            shares_section_names: self.unique_section_names == Some(false),
            keeps_zeros_in_data: self.nozero_initialized_in_bss,
            uses_ctors: self.use_ctors,
            guarantees_tail_calls: self.tailcallopt,
            ..self.target.into_options()
        }
    }
}
