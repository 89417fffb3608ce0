//! What the user is told, for people or as JSON.

mod human;
mod json;
mod origin;

use std::ffi::OsString;
use std::fmt::Display;
use std::io::Write;

use bezoar_ir::{Error, Module, Position};

use self::origin::Origin;
use crate::failure::WRONG_USAGE;
use crate::sources::Sources;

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
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
}

pub struct Message {
    pub severity: Severity,
    main: Remark,
    notes: Vec<Remark>,
    help: Option<String>,
}

/// A sentence about one place.
struct Remark {
    text: String,
    position: Position,
    origin: Origin,
}

impl From<Error> for Message {
    fn from(error: Error) -> Self {
        let remark = |position, text: &String| Remark { text: text.clone(), position, origin: Origin::default() };
        Self {
            severity: Severity::Error,
            main: remark(error.position, &error.message),
            notes: error.notes.iter().map(|(position, text)| remark(*position, text)).collect(),
            help: error.help.clone(),
        }
    }
}

impl Message {
    /// Messages about a module, each with what the module knows of its places. Costs one walk over the module.
    pub fn all_in(module: &Module, errors: impl IntoIterator<Item = Error>) -> Vec<Self> {
        let mut messages: Vec<Self> = errors.into_iter().map(Self::from).collect();
        let remarks = messages.iter_mut().flat_map(|it| std::iter::once(&mut it.main).chain(&mut it.notes));
        let remarks: Vec<&mut Remark> = remarks.collect();
        let origins = origin::find(module, remarks.iter().map(|remark| remark.position));
        for remark in remarks {
            remark.origin = origins.get(&remark.position).cloned().unwrap_or_default();
        }
        messages
    }

    /// Writes the message to standard error. If that fails, there is nowhere to say so.
    pub fn print(&self, format: Format, sources: &Sources) {
        use std::io::Write;
        let text = match format {
            Format::Human => human::render(self, sources),
            Format::Json => json::render(self, sources).to_string(),
        };
        _ = writeln!(anstream::stderr(), "{text}");
    }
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
    Message::from(Error::unplaced(cause)).print(Format::Json, &Sources::default());
    std::process::exit(WRONG_USAGE.into())
}
