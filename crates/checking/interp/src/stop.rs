//! Why execution leaves its straight path, and the diagnostic that explains an error.

use crate::value::Site;
use crate::{Ending, Report};

pub enum Stop {
    End(Box<Ending>),
    /// The program called `exit`, and its handlers have run.
    Exit(i32),
    /// Holds the address of the unwinder's header of the exception.
    Unwind(u64),
    LongJump(Box<Jump>),
    /// The interpreter itself has panicked. A panic may not unwind through the host's frames, so it travels as a value
    /// until none is left.
    Panic(Box<Report>),
}

pub type Result<T = ()> = std::result::Result<T, Stop>;

/// What `setjmp` leaves in its buffer, and the value that `longjmp` was given.
pub struct Jump {
    pub depth: usize,
    pub serial: u32,
    pub site: Site,
    pub stack_top: u64,
    pub value: u64,
}

/// What went wrong, and what else explains it.
pub struct Diagnostic {
    pub message: String,
    pub notes: Vec<(Site, String)>,
}

impl<T: Into<String>> From<T> for Diagnostic {
    fn from(message: T) -> Self {
        Self { message: message.into(), notes: Vec::new() }
    }
}

impl Diagnostic {
    pub fn with_note(mut self, site: Site, note: impl Into<String>) -> Self {
        self.notes.push((site, note.into()));
        self
    }
}

/// A count and its noun.
pub fn bytes(count: u64) -> String {
    if count == 1 { "1 byte".to_owned() } else { format!("{count} bytes") }
}
