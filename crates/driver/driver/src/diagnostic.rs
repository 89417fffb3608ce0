//! Errors, warnings and remarks as data, with their positions looked up. A front end decides how to show them.

use bezoar_ir::{Module, Position};

use crate::origin::{self, Origin};
use crate::sources::{Location, Sources};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
    Remark,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    /// The cause.
    pub main: Label,
    /// Other places that explain it.
    pub notes: Vec<Label>,
    /// What to do about it.
    pub help: Option<String>,
}

/// A sentence about one place in the input.
#[derive(Clone, Debug)]
pub struct Label {
    pub text: String,
    pub location: Option<Location>,
    pub origin: Origin,
}

impl Diagnostic {
    /// One that has no place in any input.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self { severity, main: Label::new(message), notes: Vec::new(), help: None }
    }
}

impl Label {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), location: None, origin: Origin::default() }
    }
}

/// Looks up the positions of `errors` in the inputs, and in the module if there is one. That costs one walk over it.
pub(crate) fn resolve(
    errors: &[bezoar_ir::Error],
    severity: Severity,
    sources: &Sources,
    module: Option<&Module>,
) -> Vec<Diagnostic> {
    let mut positions = Vec::new();
    for error in errors {
        positions.push(error.position);
        positions.extend(error.notes.iter().map(|&(position, _)| position));
    }
    let mut origins = module.map(|module| origin::find(module, &positions)).unwrap_or_default();
    origin::name_vanished(&mut origins, sources);
    let label = |position: Position, text: &String| Label {
        text: text.clone(),
        location: sources.locate(position),
        origin: origins.get(&position).cloned().unwrap_or_default(),
    };
    let diagnostic = |error: &bezoar_ir::Error| Diagnostic {
        severity,
        main: label(error.position, &error.message),
        notes: error.notes.iter().map(|(position, text)| label(*position, text)).collect(),
        help: error.help.clone(),
    };
    errors.iter().map(diagnostic).collect()
}
