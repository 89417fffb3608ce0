//! `bezoar llc`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_driver::{Level, Options, Output, Relocation, Session};

use crate::failure::Outcome;
use crate::hints::Hints;
use crate::machine::{Machine, RelocationModel};
use crate::message::Format;
use crate::output;

/// Generate machine code for a module
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bezoar llc -O0 -filetype=obj -relocation-model=pic input.ll -o input.o")]
pub struct Arguments {
    /// The module
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the result [default: beside the module, with `.s` or `.o`]
    #[arg(short, value_name = "OUT")]
    output: Option<PathBuf>,
    /// 0 for the quickest compilation; 1, 2 or 3 for good code
    #[arg(short = 'O', default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// An assembly listing or an object file
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    filetype: FileType,
    /// Whether the code must work at any address
    #[arg(long, value_name = "MODEL", default_value = "static")]
    relocation_model: RelocationModel,
    /// Check the result of register allocation
    #[arg(long, alias = "verify-machineinstrs")]
    verify_each: bool,
    #[command(flatten)]
    machine: Machine,
    #[command(flatten)]
    hints: Hints,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum FileType {
    Asm,
    Obj,
}

/// Shorter text is compiled in less time than it takes to start threads and hand them work.
const MIN_BYTES_FOR_THREADS: u64 = 64 << 10;

impl Arguments {
    pub fn is_brief(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "ll")
            && self.file.metadata().is_ok_and(|about| about.is_file() && about.len() < MIN_BYTES_FOR_THREADS)
    }
}

pub fn run(arguments: Arguments, session: &mut Session, _: Format) -> Outcome {
    let Arguments { file, output, level, filetype, relocation_model, verify_each, machine, hints: _ } = arguments;
    let output = output.unwrap_or_else(|| output::beside(&file, if filetype == FileType::Obj { "o" } else { "s" }));
    if filetype == FileType::Obj {
        output::refuse_terminal(&output, "`-filetype=asm` for a listing")?;
    }
    session.options = Options {
        level: if level == 0 { Level::O0 } else { Level::O2 },
        verify_each,
        output: match filetype {
            FileType::Asm => Output::Assembly,
            FileType::Obj => Output::Object,
        },
        relocation: match relocation_model {
            RelocationModel::Static => Relocation::Static,
            RelocationModel::Pic => Relocation::PositionIndependent,
        },
        ..machine.into_options()
    };
    let module = super::keep(session.load(&file)?);
    output::write_bytes(&output, &session.compile(module)?)?;
    Ok(ExitCode::SUCCESS)
}
