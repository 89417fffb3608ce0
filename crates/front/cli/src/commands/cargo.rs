//! `bezoar cargo`, and the programs that it has cargo start. clap only lists the command and shows its help.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use bezoar_cargo::Role;
use bezoar_driver::{Options, Result, Session};
use bezoar_ir::Stage;

use crate::failure::{FAILED, Failure, Outcome};
use crate::message::{self, Format, human};
use crate::signals;

/// Run cargo, with bezoar's optimiser and code generator in place of LLVM's
///
/// `cargo bezoar` is the same command. The results are in `target/bezoar`, and plain cargo's files stay as they are.
#[derive(clap::Args)]
#[command(arg_required_else_help = true, after_help = "Examples:\n  cargo bezoar build --release\n  cargo bezoar test")]
pub struct Arguments {
    /// Let LLVM compile a module that bezoar cannot, and say so
    #[arg(long)]
    fallback: bool,
    /// cargo's command and its arguments
    #[arg(value_name = "ARGS", trailing_var_arg = true, allow_hyphen_values = true)]
    words: Vec<OsString>,
}

/// clap meets the command only if one of bezoar's own options came before it.
pub fn run(_: Arguments, _: &mut Session, _: Format) -> Outcome {
    Err(Failure::usage("`cargo` takes only cargo's options, and must be the first argument"))
}

/// `None` if only our own help or version is asked for.
pub fn launch(words: Vec<OsString>) -> Option<ExitCode> {
    let asks_about_us = words.iter().all(|word| ["-h", "--help", "-V", "--version"].iter().any(|it| word == it));
    (!asks_about_us).then(|| end_as(|| bezoar_cargo::launch(words)))
}

pub fn play(role: Role, words: Vec<OsString>) -> ExitCode {
    end_as(|| bezoar_cargo::play(role, words, human::render))
}

/// Ends in the same way as the program that `work` has run.
fn end_as(work: impl FnOnce() -> Result<ExitStatus>) -> ExitCode {
    let session = Session::new(Options::default(), drop);
    match session.guard(Stage::on_module("cargo"), work).flatten() {
        Ok(status) => match status.signal() {
            Some(signal) => signals::end_by(signal),
            None => status.code().map_or(FAILED, |code| code as u8).into(),
        },
        Err(error) => message::fail(error).into(),
    }
}
