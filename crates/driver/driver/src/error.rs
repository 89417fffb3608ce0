//! The one error type that front ends see.

use std::io;
use std::path::{Path, PathBuf};

use bezoar_ir::ErrorKind;

use crate::diagnostic::{Diagnostic, Label, Severity};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a step of the driver failed. It holds all that is needed to show it, and outlives its session.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    /// At least one. The verifier reports every mistake that it finds.
    pub diagnostics: Vec<Diagnostic>,
    /// For an internal error, the folder that holds the inputs and a script that repeats it.
    pub reproducer: Option<PathBuf>,
}

impl Error {
    /// An error that has no place in any input.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, diagnostics: vec![Diagnostic::new(Severity::Error, message)], reproducer: None }
    }

    /// `verb` is what could not be done to the file, such as "read".
    pub fn of_file(verb: &str, path: &Path, cause: &io::Error) -> Self {
        Self::new(ErrorKind::Io, format!("cannot {verb} `{}`: {cause}", path.display()))
    }

    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.first().notes.push(Label::new(note));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.first().help = Some(help.into());
        self
    }

    fn first(&mut self) -> &mut Diagnostic {
        &mut self.diagnostics[0]
    }
}
