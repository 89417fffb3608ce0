//! Puts the histories into the page. Whatever comes from the user is in JSON, and the scripts only ever show it as text.

use serde_json::{Value, json};

use crate::history::{Edit, History, Step};

pub fn write(title: &str, histories: &[History]) -> String {
    let names: Vec<&str> = histories.iter().map(|history| &*history.name).collect();
    let mut data = element("index", &json!({ "title": title, "names": names }));
    // One element for each function, so that only those that are opened are parsed.
    for (place, history) in histories.iter().enumerate() {
        data += &element(&format!("function-{place}"), &history.steps.iter().map(step).collect());
    }
    let (style, scripts) = (
        include_str!("style.css"),
        [include_str!("graph.js"), include_str!("listing.js"), include_str!("main.js")].concat(),
    );
    format!(include_str!("page.html"), style = style, data = data, scripts = scripts)
}

fn element(id: &str, value: &Value) -> String {
    format!("<script type=\"application/json\" id=\"{id}\">{}</script>\n", value.to_string().replace('<', "\\u003c"))
}

fn step(step: &Step) -> Value {
    let edit = |edit: &Edit| match edit {
        Edit::Keep(count) => json!(count),
        Edit::Remove(count) => json!(-(*count as i64)),
        Edit::Insert(lines) => json!(lines),
    };
    let verdict =
        step.verdict.as_ref().map(|verdict| json!({ "word": verdict.word, "explanation": verdict.explanation }));
    json!({ "pass": step.pass, "edits": step.edits.iter().map(edit).collect::<Value>(), "verdict": verdict })
}
