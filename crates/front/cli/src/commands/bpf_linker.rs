//! `bezoar bpf-linker`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_codegen::{Options, Output};
use bezoar_ir::{Error, Module};
use bezoar_opt::Level;
use bezoar_text::ReadOptions;

use crate::failure::{Failure, Outcome};
use crate::session::Session;
use crate::{backend, bpf_program, output};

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
    #[arg(short = 'O', default_value = "2", value_parser = crate::passes::level)]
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
    moot: Moot,
}

/// The options that change nothing here.
#[derive(clap::Args)]
struct Moot {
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

pub fn run(arguments: Arguments, session: &mut Session) -> Outcome {
    let moot = &arguments.moot;
    let asked = [
        ("unroll-loops", moot.unroll_loops),
        ("allow-bpf-trap", moot.allow_bpf_trap),
        ("llvm-args", !moot.llvm_args.is_empty()),
    ];
    asked
        .iter()
        .filter(|it| it.1)
        .for_each(|(name, _)| session.warn(Error::unplaced(format!("`--{name}` has no effect"))));

    let exported = exported(&arguments)?;
    let module = session.load_for(
        &exported,
        &arguments.files,
        &ReadOptions { triple: arguments.target.clone(), ..Default::default() },
    )?;
    bpf_program::adapt(module, &exported, arguments.ignore_inline_never);
    let dump = |module: &Module, name| {
        arguments.dump_module.iter().try_for_each(|folder| output::write_module(&folder.join(name), module, true))
    };
    dump(module, "pre-opt.ll")?;
    backend::optimise(module, if arguments.level == Level::O0 { Level::O1 } else { arguments.level })?;
    dump(module, "post-opt.ll")?;

    let output = match arguments.emit {
        Emit::Obj => Output::Object,
        Emit::Asm => Output::Assembly,
        form => {
            return output::write_module(&arguments.output, module, matches!(form, Emit::LlvmIr))
                .map(|()| ExitCode::SUCCESS);
        }
    };
    let options = Options {
        output,
        cpu: arguments.cpu,
        features: arguments.cpu_features,
        omits_debug_information: !arguments.btf,
        ..Options::default()
    };
    let code = bezoar_driver::compile(module, &options).map_err(|error| Failure::in_module(module, [error]))?;
    session.warn_of(module);
    output::write_bytes(&arguments.output, &code).map(|()| ExitCode::SUCCESS)
}

fn exported(arguments: &Arguments) -> Outcome<Vec<String>> {
    let read = |path: &PathBuf| std::fs::read_to_string(path).map_err(|cause| Failure::of_file("read", path, &cause));
    let listed = arguments.export_symbols.as_ref().map(read).transpose()?.unwrap_or_default();
    let names = listed.split_whitespace().map(String::from).chain(arguments.export.iter().cloned());
    Ok(names.filter(|name| !BUILT_IN.contains(&name.as_str())).collect())
}
