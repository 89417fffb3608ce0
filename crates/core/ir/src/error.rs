//! The one error type of all crates: what went wrong, of which kind, and where.

use std::fmt;
use std::num::NonZeroU32;

/// A byte of the input. All files of one run share one range of offsets, so a position also tells its file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Position(Option<NonZeroU32>);

impl Position {
    /// The position of what was not read from text.
    pub const UNKNOWN: Self = Self(None);

    #[inline]
    pub fn at(offset: u32) -> Self {
        Self(NonZeroU32::new(offset.wrapping_add(1)))
    }

    pub fn offset(self) -> Option<u32> {
        self.0.map(|biased| biased.get() - 1)
    }

    /// This position, or `fallback` if it is unknown.
    pub fn or(self, fallback: Self) -> Self {
        Self(self.0.or(fallback.0))
    }
}

/// Why a module cannot be read, is wrong, or cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<ErrorDetails>);

/// Whose fault an error is. The command line's exit status follows from it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The input is wrong.
    BadInput,
    /// The input may be right, but it needs something that bezoar lacks, or passes one of bezoar's limits.
    Unsupported,
    /// A file, a thread or another program failed.
    Io,
    /// A bug in bezoar.
    Internal,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ErrorDetails {
    pub kind: ErrorKind,
    pub position: Position,
    /// The cause, in lower case and without a full stop.
    pub message: String,
    /// Other places that explain it.
    pub notes: Vec<(Position, String)>,
    /// What to do about it.
    pub help: Option<String>,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// An error of the kind [`ErrorKind::BadInput`].
    #[cold]
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        let (kind, message) = (ErrorKind::BadInput, message.into());
        Self(Box::new(ErrorDetails { kind, position, message, notes: Vec::new(), help: None }))
    }

    /// An error of the kind [`ErrorKind::Unsupported`], for a caller to place.
    #[cold]
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::unplaced(message).with_kind(ErrorKind::Unsupported)
    }

    /// An error for a caller to place, with [`Error::or_at`].
    #[cold]
    pub fn unplaced(message: impl Into<String>) -> Self {
        Self::new(Position::UNKNOWN, message)
    }

    /// Places the error, unless it has a place.
    pub fn or_at(mut self, position: Position) -> Self {
        self.0.position = self.0.position.or(position);
        self
    }

    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub fn with_note(mut self, position: Position, note: impl Into<String>) -> Self {
        self.0.notes.push((position, note.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

impl std::ops::Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
