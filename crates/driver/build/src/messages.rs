//! Words errors and warnings for someone who knows crates and source files, and has never seen the bitcode.

use std::io;

use bezoar_driver::{Diagnostic, Error, ErrorKind, Label, Severity};
use borsh::{BorshDeserialize, BorshSerialize};

/// Makes an error say which module it is about, and which function.
pub fn attribute(mut error: Error, module: &str) -> Error {
    if error.kind == ErrorKind::Internal {
        return error.with_note(format!("it happened in {module}"));
    }
    let Label { text, origin, .. } = &mut error.diagnostics[0].main;
    *text = format!("cannot compile {}: {text}", place(origin.global.as_deref(), module));
    error
}

/// `global` has its `@`.
fn place(global: Option<&str>, module: &str) -> String {
    match global {
        Some(name) => format!("`{:#}` in {module}", rustc_demangle::demangle(name.strip_prefix('@').unwrap_or(name))),
        None => module.to_owned(),
    }
}

/// A warning or a remark in the form that the cache keeps: without the name of its module, which the next build may call
/// otherwise.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Warning {
    is_remark: bool,
    text: String,
    global: Option<String>,
    notes: Vec<String>,
    help: Option<String>,
}

impl Warning {
    pub fn new(Diagnostic { severity, main, notes, help }: Diagnostic) -> Self {
        let source = main.origin.source.map(|at| format!("from {}:{}:{}", at.file, at.line, at.column));
        let notes = source.into_iter().chain(notes.into_iter().map(|it| it.text)).collect();
        Self { is_remark: severity == Severity::Remark, text: main.text, global: main.origin.global, notes, help }
    }

    /// Says what was done about an error instead.
    pub fn instead_of(mut error: Error, remedy: &str) -> Self {
        let cause = Self::new(error.diagnostics.swap_remove(0));
        Self { text: format!("{remedy}: {}", cause.text), help: None, ..cause }
    }

    pub fn into_diagnostic(self, module: &str) -> Diagnostic {
        let text = format!("{}: {}", place(self.global.as_deref(), module), self.text);
        let notes = self.notes.into_iter().map(Label::new).collect();
        let severity = if self.is_remark { Severity::Remark } else { Severity::Warning };
        Diagnostic { notes, help: self.help, ..Diagnostic::new(severity, text) }
    }
}

impl BorshSerialize for Warning {
    fn serialize<W: io::Write>(&self, writer: &mut W) -> io::Result<()> {
        (self.is_remark, &self.text, &self.global, &self.notes, &self.help).serialize(writer)
    }
}

impl BorshDeserialize for Warning {
    fn deserialize_reader<R: io::Read>(reader: &mut R) -> io::Result<Self> {
        let (is_remark, text, global, notes, help) = BorshDeserialize::deserialize_reader(reader)?;
        Ok(Self { is_remark, text, global, notes, help })
    }
}
