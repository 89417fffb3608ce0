//! Errors, with their places in the text.

use std::fmt;

use bezoar_ir::Position;

/// The result of anything here that can fail.
///
/// ```
/// fn empty() -> bezoar::Result<bezoar::Module> {
///     bezoar::Module::parse("empty.ll", "")
/// }
/// assert!(empty().is_ok());
/// ```
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why something could not be done. It is displayed with its place, and with any notes on further lines.
///
/// ```
/// let error = bezoar::Module::parse("broken.ll", "\n@count = global i32 1.5").unwrap_err();
/// assert!(error.to_string().starts_with("broken.ll:2:21: "));
/// ```
#[derive(Clone, Debug)]
pub struct Error {
    message: String,
    position: Option<(usize, usize)>,
    display: String,
}

impl Error {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        let message = message.into();
        Self { display: message.clone(), message, position: None }
    }

    /// The cause alone. Its wording may change between releases.
    ///
    /// ```
    /// let error = bezoar::Module::parse("broken.ll", "@alias = alias i8, ptr @missing").unwrap_err();
    /// assert!(error.message().contains("@missing"));
    /// ```
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The line and the byte in it, both counted from 1, if the cause lies in text that was parsed.
    ///
    /// ```
    /// let error = bezoar::Module::parse("broken.ll", "\n  nonsense").unwrap_err();
    /// assert_eq!(error.position(), Some((2, 3)));
    /// ```
    pub fn position(&self) -> Option<(usize, usize)> {
        self.position
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.display)
    }
}

impl std::error::Error for Error {}

/// As much of a module's input as it takes to place an error.
pub(crate) struct Source {
    pub name: String,
    /// Empty unless the input was text.
    line_starts: Vec<u32>,
}

impl Source {
    pub fn new(name: &str, text: Option<&[u8]>) -> Self {
        let ends = memchr::memchr_iter(b'\n', text.unwrap_or_default()).map(|end| end as u32 + 1);
        Self { name: name.into(), line_starts: text.map(|_| 0).into_iter().chain(ends).collect() }
    }

    fn locate(&self, position: Position) -> Option<(usize, usize)> {
        let offset = position.offset()?;
        let line = self.line_starts.partition_point(|&start| start <= offset);
        Some((line, (offset - self.line_starts[line.checked_sub(1)?]) as usize + 1))
    }

    fn remark(&self, position: Position, text: &str) -> String {
        match self.locate(position) {
            Some((line, column)) => format!("{}:{line}:{column}: {text}", self.name),
            None => format!("{}: {text}", self.name),
        }
    }

    pub fn error(&self, error: bezoar_ir::Error) -> Error {
        let mut lines = vec![self.remark(error.position, &error.message)];
        lines.extend(error.notes.iter().map(|(position, note)| self.remark(*position, &format!("note: {note}"))));
        lines.extend(error.help.iter().map(|help| format!("help: {help}")));
        Error { message: error.message.clone(), position: self.locate(error.position), display: lines.join("\n") }
    }

    pub fn first_error(&self, errors: Vec<bezoar_ir::Error>) -> Result<()> {
        errors.into_iter().next().map_or(Ok(()), |error| Err(self.error(error)))
    }
}
