//! Why a command stopped, and the exit status that tells of it.

use std::process::ExitCode;

use bezoar_driver::{Error, ErrorKind};

pub type Outcome<T = ExitCode> = Result<T, Failure>;

/// For input that is wrong or unsupported, and for a file that cannot be read or written.
pub const FAILED: u8 = 1;
pub const WRONG_USAGE: u8 = 2;
/// `EX_SOFTWARE` in `sysexits.h`.
pub const INTERNAL_ERROR: u8 = 70;

pub struct Failure {
    pub status: u8,
    pub error: Error,
}

impl Failure {
    pub fn usage(text: impl ToString) -> Self {
        Self::with_status(WRONG_USAGE, Error::new(ErrorKind::BadInput, text.to_string()))
    }

    /// For a command that gives its statuses a meaning of their own. An internal error has the same status everywhere.
    pub fn with_status(status: u8, error: Error) -> Self {
        Self { status: if error.kind == ErrorKind::Internal { INTERNAL_ERROR } else { status }, error }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::with_status(FAILED, error)
    }
}
