//! `bezoar cc` and `bezoar c++`. Their arguments never reach clap, which only lists them and shows their help.

use std::any::Any;
use std::ffi::OsString;
use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use bezoar_cc::{Host, Language};
use bezoar_driver::{Diagnostic, Error, Options, Result, Session};
use bezoar_ir::Stage;

use crate::failure::{Failure, Outcome};
use crate::message::{self, Format};
use crate::output;
use crate::signals::RemovalOnSignal;

/// Leaves out the options that all other commands have.
const HELP: &str = "{about-with-newline}\n{usage-heading} {usage}{after-help}";

pub mod c {
    pub use super::refuse_late as run;

    /// Be a C compiler: an installed clang parses, and bezoar optimises and generates code
    ///
    /// ARGS are clang's. With `--fallback`, clang compiles a file that bezoar cannot, and a warning says so. The newest
    /// clang from 14 to 22 on the PATH is used, or the one that BEZOAR_CLANG names.
    #[derive(clap::Args)]
    #[command(help_template = super::HELP, override_usage = "bezoar cc [--fallback] ARGS...")]
    #[command(after_help = "Examples:\n  bezoar cc -O2 hello.c -o hello\n  CC='bezoar cc' ./configure && make")]
    pub struct Arguments {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<std::ffi::OsString>,
    }
}

pub mod cxx {
    pub use super::refuse_late as run;

    /// Be a C++ compiler, in the same way as `cc`
    #[derive(clap::Args)]
    #[command(help_template = super::HELP, override_usage = "bezoar c++ [--fallback] ARGS...")]
    #[command(after_help = "Example:\n  CC='bezoar cc' CXX='bezoar c++' cmake -B build && cmake --build build")]
    pub struct Arguments {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<std::ffi::OsString>,
    }
}

/// clap meets the command only if one of bezoar's own options came before it.
pub fn refuse_late<Arguments>(_: Arguments, _: &mut Session, _: Format) -> Outcome {
    Err(Failure::usage("`cc` and `c++` take only clang's options, and must be the first argument"))
}

pub fn compile(language: Language, words: Vec<OsString>) -> ExitCode {
    // The driver guards its own steps. This is for the rest of the command.
    let session = Session::new(Options::default(), |_| {});
    let status = session.guard(Stage::on_module("cc"), || bezoar_cc::run(language, words, &Terminal));
    status.unwrap_or_else(|error| Terminal.fail(error)).into()
}

struct Terminal;

impl Host for Terminal {
    fn report(&self, diagnostic: &Diagnostic) {
        Format::Human.print(diagnostic);
    }

    fn fail(&self, error: Error) -> u8 {
        message::fail(error)
    }

    fn relay(&self, text: &[u8]) {
        _ = std::io::stderr().write_all(text);
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        output::write_bytes(path, bytes).map_err(|failure| failure.error)
    }

    fn remove_on_signal(&self, path: &Path) -> Box<dyn Any> {
        Box::new(RemovalOnSignal::new(path))
    }

    fn remove_folder_on_signal(&self, folder: &Path) -> Box<dyn Any> {
        Box::new(RemovalOnSignal::of_folder(folder))
    }
}
