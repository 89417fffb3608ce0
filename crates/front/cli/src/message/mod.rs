//! Shows the driver's diagnostics, for people or as JSON. If standard error fails, there is nowhere to say so.

pub mod human;
mod json;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;

use bezoar_driver::{Diagnostic, Error, ErrorKind};

use crate::failure::{Failure, WRONG_USAGE};
use crate::panics;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Human,
    /// One object a line
    Json,
}

impl Format {
    /// Writes a figure to standard error, in one of its two forms.
    pub fn tell(self, for_people: impl Display, as_json: serde_json::Value) {
        _ = writeln!(std::io::stderr(), "{}", if self == Self::Json { &as_json as &dyn Display } else { &for_people });
    }

    /// Prints a warning or a remark.
    pub fn print(self, diagnostic: &Diagnostic) {
        self.print_of_kind(diagnostic, None);
    }

    pub fn print_error(self, error: &Error) {
        for diagnostic in &error.diagnostics {
            self.print_of_kind(diagnostic, Some(error.kind));
        }
    }

    fn print_of_kind(self, diagnostic: &Diagnostic, kind: Option<ErrorKind>) {
        let text = match self {
            Self::Human => human::render(diagnostic),
            Self::Json => json::render(diagnostic, kind).to_string(),
        };
        _ = writeln!(anstream::stderr(), "{text}");
    }
}

/// Shows the error of a command that has no `--message-format`, and gives its exit status.
pub fn fail(error: Error) -> u8 {
    let Failure { status, error } = error.into();
    Format::Human.print_error(&panics::with_location(error));
    status
}

/// Ends the process with clap's complaint, or with the help that was asked for.
pub fn refuse_usage(error: &clap::Error, words: &[OsString]) -> ! {
    let wants_json = words.iter().any(|word| word == "--message-format=json")
        || words.windows(2).any(|pair| pair == ["--message-format", "json"]);
    if !wants_json || !error.use_stderr() {
        error.exit();
    }
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    Format::Json.print_error(&Error::new(ErrorKind::BadInput, cause));
    std::process::exit(WRONG_USAGE.into())
}
