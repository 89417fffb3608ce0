//! The assembler's error type.

use std::fmt;

/// A request that cannot be assembled.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    /// Whether the request may be valid, but needs what we lack or passes one of our limits.
    pub is_unsupported: bool,
    /// The number of the unit at fault, where there is one.
    pub unit: Option<u32>,
    /// Whether the message shows the statement of assembly text that is at fault.
    pub shows_statement: bool,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), is_unsupported: false, unit: None, shows_statement: false }
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Self { is_unsupported: true, ..Self::new(message) }
    }

    /// Shows the innermost statement at fault.
    pub(crate) fn in_statement(mut self, statement: &[u8]) -> Self {
        const SHOWN: usize = 80;
        if !self.shows_statement {
            self.shows_statement = true;
            let shown = statement.iter().take(SHOWN).map(|&byte| if byte == b'\t' { b' ' } else { byte });
            self.message = format!("{}, in {}", self.message, quoted(&shown.collect::<Vec<_>>()));
        }
        self
    }

    pub(crate) fn in_unit(self, number: u32) -> Self {
        Self { unit: self.unit.or(Some(number)), ..self }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A user's name as a message shows it.
pub(crate) fn quoted(name: &[u8]) -> String {
    format!("`{}`", String::from_utf8_lossy(name).replace(char::is_control, "\u{fffd}"))
}
