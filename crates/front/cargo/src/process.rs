//! Starting the programs that we stand in front of.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};

use bezoar_driver::{Error, ErrorKind, Result};

pub fn cannot_run(command: &Command, cause: &io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot run `{}`: {cause}", command.get_program().display()))
}

/// Gives this process over to the command, and only returns if it cannot be started.
pub fn replace_by(command: &mut Command) -> Result<ExitStatus> {
    let cause = command.exec();
    Err(cannot_run(command, &cause))
}

pub fn run(command: &mut Command) -> Result<ExitStatus> {
    command.status().map_err(|cause| cannot_run(command, &cause))
}

/// What the command prints. If it fails, its complaint becomes ours.
pub fn answer(command: &mut Command) -> Result<String> {
    let output = command.stdin(Stdio::null()).output().map_err(|cause| cannot_run(command, &cause))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    let message = match said.trim() {
        "" => format!("`{}` failed ({})", command.get_program().display(), output.status),
        said => said.trim_start_matches("error: ").into(),
    };
    Err(Error::new(ErrorKind::BadInput, message))
}
