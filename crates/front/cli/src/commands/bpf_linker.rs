//! `bezoar bpf-linker`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_driver::{Diagnostic, Level, Module, Options, Output, Session, Severity};

use crate::failure::Outcome;
use crate::message::Format;
use crate::{bpf_program, output};

/// rustc exports these for a code generator that calls them. Ours expands them in place.
const BUILT_IN: [&str; 5] = ["memcpy", "memmove", "memset", "memcmp", "bcmp"];

/// Link, optimise and compile a Rust program for BPF, as rustc asks of its linker
///
/// rustc calls this through the link named `bpf-linker`, which `bezoar links` makes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bezoar bpf-linker --export count --btf program.bc libsupport.rlib -o program.o")]
pub struct Arguments {
    /// Modules and archives; those without bitcode are passed over
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Where to write the result
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// `bpfel` or `bpfeb`, in place of the modules' own target
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
    /// `generic`, or `v1` to `v4`
    #[arg(long, default_value = "generic")]
    cpu: String,
    /// Features to turn on or off, such as `+alu32`
    #[arg(long, value_name = "FEATURES", default_value = "", allow_hyphen_values = true)]
    cpu_features: String,
    /// What to write
    #[arg(long, default_value = "obj")]
    emit: Emit,
    /// Describe the program's types and lines to the kernel
    #[arg(long)]
    btf: bool,
    /// How hard to optimise; 0 counts as 1
    #[arg(short = 'O', default_value = "2", value_parser = crate::values::level)]
    level: Level,
    /// Keep the symbols that this file lists, one on each line
    #[arg(long, value_name = "FILE")]
    export_symbols: Option<PathBuf>,
    /// Keep these symbols
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    export: Vec<String>,
    /// Inline functions even if they say not to
    #[arg(long)]
    ignore_inline_never: bool,
    /// Write the linked module to this folder, before and after it is optimised
    #[arg(long, value_name = "DIR")]
    dump_module: Option<PathBuf>,
    #[command(flatten)]
    ignored: Ignored,
}

/// The options that change nothing here.
#[derive(clap::Args)]
struct Ignored {
    #[arg(short = 'L', hide = true)]
    library_folders: Vec<PathBuf>,
    #[arg(long, hide = true)]
    debug: bool,
    #[arg(long, hide = true)]
    disable_memory_builtins: bool,
    #[arg(long, hide = true)]
    disable_expand_memcpy_in_order: bool,
    #[arg(long, hide = true, num_args = 0..=1, require_equals = true)]
    fatal_errors: Option<Option<bool>>,
    #[arg(long, hide = true)]
    log_level: Option<String>,
    #[arg(long, hide = true)]
    log_file: Option<PathBuf>,
    #[arg(long, hide = true)]
    unroll_loops: bool,
    #[arg(long, hide = true)]
    allow_bpf_trap: bool,
    #[arg(long, hide = true, allow_hyphen_values = true)]
    llvm_args: Vec<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Emit {
    Obj,
    Asm,
    LlvmBc,
    LlvmIr,
}

impl Ignored {
    /// Warns of those that would have changed the code.
    fn warn(&self, session: &Session) {
        let options = [
            ("unroll-loops", self.unroll_loops),
            ("allow-bpf-trap", self.allow_bpf_trap),
            ("llvm-args", !self.llvm_args.is_empty()),
        ];
        for (name, is_given) in options {
            if is_given {
                session.emit(Diagnostic::new(Severity::Warning, format!("`--{name}` has no effect")));
            }
        }
    }
}

pub fn run(arguments: Arguments, session: &mut Session, _: Format) -> Outcome {
    arguments.ignored.warn(session);
    let exported = exported(&arguments, session)?;
    session.options = Options {
        triple: arguments.target,
        level: if arguments.level == Level::O0 { Level::O1 } else { arguments.level },
        output: if matches!(arguments.emit, Emit::Asm) { Output::Assembly } else { Output::Object },
        cpu: arguments.cpu,
        features: arguments.cpu_features,
        debug_information: arguments.btf,
        ..Options::default()
    };
    let module = super::keep(session.link_for(&exported, &arguments.files)?);
    bpf_program::adapt(module, &exported, arguments.ignore_inline_never);
    let dump = |module: &Module, name| match &arguments.dump_module {
        Some(folder) => output::write_module(session, &folder.join(name), module, true),
        None => Ok(()),
    };
    dump(module, "pre-opt.ll")?;
    session.optimise(module)?;
    dump(module, "post-opt.ll")?;
    match arguments.emit {
        Emit::Obj | Emit::Asm => output::write_bytes(&arguments.output, &session.compile(module)?)?,
        Emit::LlvmBc => output::write_module(session, &arguments.output, module, false)?,
        Emit::LlvmIr => output::write_module(session, &arguments.output, module, true)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn exported(arguments: &Arguments, session: &mut Session) -> Outcome<Vec<String>> {
    let mut names = arguments.export.clone();
    if let Some(path) = &arguments.export_symbols {
        names.splice(..0, session.read_text(path)?.split_whitespace().map(String::from));
    }
    names.retain(|name| !BUILT_IN.contains(&name.as_str()));
    Ok(names)
}
