//! `bezoar verify`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_driver::{ErrorKind, Session};

use crate::failure::{FAILED, Outcome};
use crate::message::Format;

/// Report every mistake in each file
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bezoar verify first.ll second.bc")]
pub struct Arguments {
    /// The modules
    #[arg(value_name = "FILE", default_value = "-")]
    files: Vec<PathBuf>,
}

pub fn run(arguments: Arguments, session: &mut Session, format: Format) -> Outcome {
    let mut status = ExitCode::SUCCESS;
    for file in &arguments.files {
        match session.load(file) {
            Ok(_) => {}
            Err(error) if error.kind == ErrorKind::Internal => return Err(error.into()),
            Err(error) => {
                format.print_error(&error);
                status = FAILED.into();
            }
        }
        session.forget_inputs();
    }
    Ok(status)
}
