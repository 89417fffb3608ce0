//! `bezoar link`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_driver::Session;

use crate::failure::Outcome;
use crate::message::Format;
use crate::output;

/// Merge modules into one
///
/// Of an archive, only the members that define something missing are taken, unless it is the first input.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bezoar link main.bc parser.ll libsupport.a -o all.bc")]
pub struct Arguments {
    /// The modules and archives
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
    /// Where to write the result
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S')]
    text: bool,
}

pub fn run(arguments: Arguments, session: &mut Session, _: Format) -> Outcome {
    let module = super::keep(session.link(&arguments.files)?);
    output::write_module(session, &arguments.output, module, arguments.text).map(|()| ExitCode::SUCCESS)
}
