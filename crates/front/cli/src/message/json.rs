//! Messages for programs. `docs/command-line.md` lists the keys.

use serde_json::{Value, json};

use super::{Message, Remark, Severity};
use crate::sources::Sources;

pub(super) fn render(message: &Message, sources: &Sources) -> Value {
    let mut object = remark(&message.main, sources);
    object["kind"] = json!(match message.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Remark => "remark",
    });
    object["notes"] = message.notes.iter().map(|note| remark(note, sources)).collect();
    object["help"] = json!(message.help);
    object
}

fn remark(remark: &Remark, sources: &Sources) -> Value {
    let (place, origin) = (sources.locate(remark.position), &remark.origin);
    let line = place.as_ref().and_then(|place| place.line.as_ref());
    json!({
        "message": remark.text,
        "file": place.as_ref().map(|place| place.file),
        "offset": place.as_ref().map(|place| place.offset),
        "line": line.map(|line| line.number),
        "column": line.map(|line| line.column()),
        "global": origin.global,
        "instruction": origin.instruction,
        "source": origin.source.as_ref().map(|at| json!({ "file": at.file, "line": at.line, "column": at.column })),
    })
}
