//! Messages for programs. `docs/command-line.md` lists the keys.

use bezoar_driver::{Diagnostic, ErrorKind, Label, Location, Severity};
use serde_json::{Value, json};

pub(super) fn render(diagnostic: &Diagnostic, kind: Option<ErrorKind>) -> Value {
    let mut object = label(&diagnostic.main);
    object["kind"] = json!(match diagnostic.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Remark => "remark",
    });
    object["cause"] = json!(kind.map(cause));
    object["notes"] = diagnostic.notes.iter().map(label).collect();
    object["help"] = json!(diagnostic.help);
    object
}

fn cause(kind: ErrorKind) -> &'static str {
    match kind {
        ErrorKind::BadInput => "bad-input",
        ErrorKind::Unsupported => "unsupported",
        ErrorKind::Io => "io",
        _ => "internal",
    }
}

fn label(Label { text, location, origin }: &Label) -> Value {
    let line = location.as_ref().and_then(Location::line);
    let line = line.as_ref();
    json!({
        "message": text,
        "file": location.as_ref().map(Location::file),
        "offset": location.as_ref().map(|location| location.offset),
        "line": line.map(|line| line.number),
        "column": line.map(|line| line.column()),
        "global": origin.global,
        "instruction": origin.instruction,
        "source": origin.source.as_ref().map(|at| json!({ "file": at.file, "line": at.line, "column": at.column })),
    })
}
