//! `bezoar llc`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::backend::{self, FileType, Job, Machine, RelocationModel};
use crate::failure::Outcome;
use crate::output;
use crate::session::Session;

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
    #[command(flatten)]
    machine: Machine,
}

/// Shorter text is compiled in less time than it takes to start threads and hand them work.
const MIN_BYTES_FOR_THREADS: u64 = 64 << 10;

impl Arguments {
    pub fn is_brief(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "ll")
            && self.file.metadata().is_ok_and(|about| about.is_file() && about.len() < MIN_BYTES_FOR_THREADS)
    }
}

pub fn run(arguments: Arguments, session: &mut Session) -> Outcome {
    let Arguments { file, output, level, filetype, relocation_model, machine } = arguments;
    let output = output.unwrap_or_else(|| output::beside(&file, if filetype == FileType::Obj { "o" } else { "s" }));
    if filetype == FileType::Obj {
        output::refuse_terminal(&output, "`-filetype=asm` for a listing")?;
    }
    let module = session.load(&file, &machine.read_options())?;
    let job = Job { machine: &machine, optimises: level > 0, file_type: filetype, relocation: relocation_model };
    output::write_bytes(&output, &backend::compile(module, &job, session)?)?;
    Ok(ExitCode::SUCCESS)
}
