//! The checker's verdicts, for people and as JSON.

use std::time::Duration;

use bezoar_check::{Counterexample, Difference, Function, Pair, Step, Verdict};
use bezoar_ir::{LocalNumbers, Value};
use bezoar_text::Excerpts;
use serde_json::json;

use crate::message::Format;

const SIDES: [&str; 2] = ["source", "target"];
/// Values are lined up after instructions of at most this length.
const MAX_COLUMN: usize = 60;

fn instruction(function: Function<'_>, inst: bezoar_ir::Inst) -> String {
    Excerpts::new(function.context, function.global, function.body)
        .inst(inst)
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
}

/// Each parameter's name, with its value.
fn arguments<'a>(source: Function<'_>, example: &'a Counterexample) -> Vec<(String, &'a str)> {
    let numbers = LocalNumbers::new(source.body);
    let name = |parameter: Value| match source.body.name(parameter) {
        b"" => format!("%{}", numbers.get(parameter)),
        name => format!("%{}", name.escape_ascii()),
    };
    (0..).map(Value::parameter).map(name).zip(example.arguments.iter().map(String::as_str)).collect()
}

fn outcome(step: &Step) -> Option<&str> {
    if step.is_undefined { Some("undefined behaviour") } else { step.value.as_deref() }
}

pub fn for_people(pair: [Function<'_>; 2], verdict: &Verdict) -> String {
    under_name(&pair[1].context.globals[pair[1].global].display_name(), pair, verdict)
}

pub fn under_name(name: &str, pair: [Function<'_>; 2], verdict: &Verdict) -> String {
    match verdict {
        Verdict::Proved => format!("{name}: proved\n"),
        Verdict::Unknown(reason) => format!("{name}: unknown, because {reason}\n"),
        Verdict::Counterexample(example) => format!("{name}: counterexample: {}", story(pair, example)),
    }
}

pub fn difference(Difference { subject, reason }: &Difference, format: Format) -> String {
    match format {
        Format::Human => format!("{subject}: unknown, because {reason}\n"),
        Format::Json => {
            let verdict = json!({ "kind": "verdict", "function": subject, "verdict": "unknown", "seconds": 0.0, "message": reason });
            format!("{verdict}\n")
        }
    }
}

pub fn story(pair: [Function<'_>; 2], example: &Counterexample) -> String {
    let mut lines = vec![example.problem.to_string()];
    lines.extend(example.place.map(|inst| format!("  at `{}`", instruction(pair[1], inst))));
    lines.extend(example.detail.iter().map(|detail| format!("  {detail}")));
    lines.extend((!example.arguments.is_empty()).then(|| "arguments:".to_owned()));
    lines.extend(arguments(pair[0], example).iter().map(|(name, value)| format!("  {name} = {value}")));
    for ((side, function), trace) in SIDES.iter().zip(pair).zip(&example.traces) {
        let texts: Vec<String> = trace.iter().map(|step| instruction(function, step.inst)).collect();
        let column = texts.iter().map(String::len).filter(|&length| length <= MAX_COLUMN).max().unwrap_or(0);
        lines.push(format!("{side}:"));
        lines.extend(texts.iter().zip(trace).map(|(text, step)| {
            outcome(step).map_or(format!("  {text}"), |value| format!("  {text:column$}  ; {value}"))
        }));
    }
    lines.join("\n") + "\n"
}

pub fn as_json(Pair { name, functions, .. }: &Pair<'_>, verdict: &Verdict, time: Duration) -> serde_json::Value {
    let pair = *functions;
    let mut object = json!({ "kind": "verdict", "function": name, "verdict": "proved", "seconds": time.as_secs_f64() });
    match verdict {
        Verdict::Proved => {}
        Verdict::Unknown(reason) => (object["verdict"], object["message"]) = (json!("unknown"), json!(reason)),
        Verdict::Counterexample(example) => {
            (object["verdict"], object["message"], object["detail"]) =
                (json!("counterexample"), json!(example.problem.keyword()), json!(example.detail));
            object["instruction"] = json!(example.place.map(|inst| instruction(pair[1], inst)));
            object["arguments"] = arguments(pair[0], example)
                .iter()
                .map(|(name, value)| json!({ "name": name, "value": value }))
                .collect();
            for ((side, function), trace) in SIDES.iter().zip(pair).zip(&example.traces) {
                object[side] = trace
                    .iter()
                    .map(|step| json!({ "instruction": instruction(function, step.inst), "value": outcome(step) }))
                    .collect();
            }
        }
    }
    object
}
