//! Why a command stopped.

use std::path::Path;
use std::process::ExitCode;

use bezoar_ir::{Error, Module};

use crate::message::Message;

pub type Outcome<T = ExitCode> = Result<T, Failure>;

/// The exit status for input that is wrong or unsupported.
pub const WRONG_INPUT: u8 = 1;
pub const WRONG_USAGE: u8 = 2;

pub struct Failure {
    pub status: u8,
    pub messages: Vec<Message>,
}

impl Failure {
    pub fn new(text: impl Into<String>) -> Self {
        Error::unplaced(text).into()
    }

    pub fn usage(text: impl ToString) -> Self {
        Self::new(text.to_string()).with_status(WRONG_USAGE)
    }

    /// `verb` is what could not be done to the file, such as "read".
    pub fn of_file(verb: &str, path: &Path, cause: &std::io::Error) -> Self {
        Self::new(format!("cannot {verb} `{}`: {cause}", path.display()))
    }

    /// Errors about a module, each with what the module knows of its place.
    pub fn in_module(module: &Module, errors: impl IntoIterator<Item = Error>) -> Self {
        Self { status: WRONG_INPUT, messages: Message::all_in(module, errors) }
    }

    pub fn with_status(self, status: u8) -> Self {
        Self { status, ..self }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { status: WRONG_INPUT, messages: vec![error.into()] }
    }
}
