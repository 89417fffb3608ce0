//! `bezoar verify`

use std::path::PathBuf;
use std::process::ExitCode;

use crate::failure::Outcome;
use crate::session::Session;

/// Report every mistake in each file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bezoar verify first.ll second.bc")]
pub struct Arguments {
    /// The modules
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments, session: &mut Session) -> Outcome {
    let mut status = ExitCode::SUCCESS;
    for file in &arguments.files {
        if let Err(failure) = session.read(file, &Default::default()) {
            status = session.fail(&failure);
        }
        session.sources = Default::default();
    }
    Ok(status)
}
