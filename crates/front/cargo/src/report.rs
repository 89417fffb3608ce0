//! Our messages about one crate, as the lines of JSON that cargo expects from rustc.
//!
//! rustc hides what a linker says, or buries it under the linker's command line. So the messages go into a file, from
//! which the wrapper passes them on.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use bezoar_driver::{Diagnostic, Error, Severity};
use serde_json::{Value, json};

/// Lays a message out for people.
pub type Render = fn(&Diagnostic) -> String;

/// A line that is no message, and says that LLVM compiled something.
const FALLBACK: &str = "fallback";

#[derive(Clone)]
pub struct Report {
    pub path: PathBuf,
}

impl Report {
    pub fn add(&self, diagnostic: &Diagnostic, render: Render) {
        let level = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Remark => "note",
        };
        self.add_line(&json!({
            "$message_type": "diagnostic",
            "message": diagnostic.main.text,
            "code": null,
            "level": level,
            "spans": [],
            "children": [],
            "rendered": render(diagnostic) + "\n\n",
        }));
    }

    pub fn add_error(&self, error: &Error, render: Render) {
        error.diagnostics.iter().for_each(|diagnostic| self.add(diagnostic, render));
    }

    pub fn note_fallback(&self) {
        self.add_line(&FALLBACK.into());
    }

    /// One write, so that the lines of several processes do not mix.
    fn add_line(&self, value: &Value) {
        let line = format!("{value}\n");
        let file = File::options().create(true).append(true).open(&self.path);
        if file.and_then(|mut file| file.write_all(line.as_bytes())).is_err() {
            _ = io::stderr().write_all(line.as_bytes());
        }
    }

    fn lines(&self) -> Vec<Value> {
        let text = fs::read_to_string(&self.path).unwrap_or_default();
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    pub fn messages(&self) -> impl Iterator<Item = Value> {
        self.lines().into_iter().filter(Value::is_object)
    }

    pub fn has_errors(&self) -> bool {
        self.messages().any(|message| message["level"] == "error")
    }

    pub fn has_fallback(&self) -> bool {
        self.lines().contains(&FALLBACK.into())
    }

    pub fn clear(&self) {
        _ = fs::remove_file(&self.path);
    }
}
