//! How a run ended, as data for the caller to show.

use bezoar_ir::{Error, ErrorKind, Global, Inst, Module, Position, keywords};

keywords! {
    /// The kinds of undefined behaviour that can be allowed one by one.
    pub enum Kind {
        Poison = "poison",
        Undef = "undef",
        Division = "division",
        Unreachable = "unreachable",
        Assume = "assume",
        Attribute = "attribute",
        Call = "call",
        OutOfBounds = "out-of-bounds",
        Null = "null",
        Misaligned = "misaligned",
        UseAfterFree = "use-after-free",
        UseAfterScope = "use-after-scope",
        InvalidFree = "invalid-free",
        ConstantWrite = "constant-write",
        Overlap = "overlap",
    }
}

/// An instruction of a function, or a global itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ProgramPoint {
    pub global: Global,
    pub inst: Option<Inst>,
}

#[derive(Clone, Debug)]
pub struct Report {
    /// The kind that [`Report::to_error`] gives its error. Undefined behaviour is bad input.
    pub kind: ErrorKind,
    pub message: String,
    pub place: Option<ProgramPoint>,
    /// Where the poison came from, or where the allocation began and ended.
    pub notes: Vec<(Option<ProgramPoint>, String)>,
    /// The innermost calls that were under way, the latest first.
    pub callers: Vec<ProgramPoint>,
    /// How many outer calls `callers` leaves out.
    pub omitted_callers: usize,
}

#[derive(Clone, Debug)]
pub enum Ending {
    Exited(i32),
    /// The program called `abort` or trapped, where a process would end by this signal.
    Killed(i32),
    /// The function named by [`crate::Options::entry`] gave this value, as text would spell it.
    Returned(String),
    Undefined(Kind, Report),
    CannotRun(Report),
}

/// Undefined behaviour that was allowed, at one instruction.
#[derive(Clone, Debug)]
pub struct Passed {
    pub kind: Kind,
    pub first: Report,
    pub times: u64,
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// In the order of their first occurrence.
    pub passed: Vec<Passed>,
    /// The instructions that were executed.
    pub steps: u64,
}

impl Outcome {
    pub(crate) fn refusal(kind: ErrorKind, message: impl Into<String>) -> Self {
        let report = Report {
            kind,
            message: message.into(),
            place: None,
            notes: Vec::new(),
            callers: Vec::new(),
            omitted_callers: 0,
        };
        Self { ending: Ending::CannotRun(report), passed: Vec::new(), steps: 0 }
    }
}

impl ProgramPoint {
    pub fn position(self, module: &Module) -> Position {
        let own = self.inst.zip(module.bodies[self.global].as_ref()).map(|(inst, body)| body[inst].position);
        own.unwrap_or_default().or(module.context.globals[self.global].position)
    }
}

impl Report {
    /// The report with its notes and callers, after `prefix`.
    pub fn to_error(&self, module: &Module, prefix: &str) -> Error {
        let position = |place: Option<ProgramPoint>| place.map_or(Position::UNKNOWN, |place| place.position(module));
        let mut error = Error::new(position(self.place), format!("{prefix}{}", self.message)).with_kind(self.kind);
        for (place, note) in &self.notes {
            error = error.with_note(position(*place), note);
        }
        for caller in &self.callers {
            let name = module.context.globals[caller.global].display_name();
            error = error.with_note(caller.position(module), format!("called from {name}"));
        }
        if self.omitted_callers > 0 {
            error = error.with_note(Position::UNKNOWN, format!("and {} more calls", self.omitted_callers));
        }
        error
    }
}
