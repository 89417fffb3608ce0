//! `bezoar completions`

use std::path::Path;
use std::process::ExitCode;

use clap::CommandFactory;

use bezoar_driver::Session;

use crate::failure::Outcome;
use crate::message::Format;
use crate::output;

/// Print a shell's script for completing bezoar's arguments
#[derive(clap::Args)]
#[command(after_help = "Example:\n  source <(bezoar completions bash)")]
pub struct Arguments {
    shell: clap_complete::Shell,
}

pub fn run(Arguments { shell }: Arguments, _: &mut Session, _: Format) -> Outcome {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut crate::Arguments::command(), "bezoar", &mut script);
    output::write_bytes(Path::new("-"), &script)?;
    Ok(ExitCode::SUCCESS)
}
