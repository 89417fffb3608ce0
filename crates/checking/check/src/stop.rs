//! The reasons for which a check ends without an answer.

/// Why work was given up.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Limit(Limit),
    /// Completes "unknown, because".
    Unsupported(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time,
    Size,
}

pub type Result<T = ()> = std::result::Result<T, Stop>;

pub fn unsupported<T>(what: impl std::fmt::Display) -> Result<T> {
    Err(Stop::Unsupported(format!("{what} is not supported")))
}
