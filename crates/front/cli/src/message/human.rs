//! Messages for people: the cause, the line, and a mark under the place.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use bezoar_driver::{Diagnostic, Label, Line, Severity};

pub fn render(diagnostic: &Diagnostic) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Remark => Level::NOTE.with_name("remark"),
    };
    let mut groups = vec![group(level, &diagnostic.main)];
    groups.extend(diagnostic.notes.iter().map(|note| group(Level::NOTE, note)));
    groups.extend(diagnostic.help.iter().map(|help| Group::with_title(Level::HELP.primary_title(help))));
    Renderer::styled().render(&groups)
}

fn group<'a>(level: Level<'a>, label: &'a Label) -> Group<'a> {
    let mut group = Group::with_title(level.primary_title(&label.text));
    let Some(location) = &label.location else { return group };
    let mut notes = Vec::new();
    if let Some(line) = location.line() {
        let mark = AnnotationKind::Primary.span(line.mark..word_end(&line));
        group =
            group.element(Snippet::source(line.text).path(location.file()).line_start(line.number).annotation(mark));
    } else {
        group = group.element(Origin::path(location.file()));
        notes.push(match (&label.origin.global, &label.origin.instruction) {
            (Some(function), Some(instruction)) => format!("in {function}: {instruction}"),
            (Some(global), None) => format!("in {global}"),
            _ => format!("at byte {}", location.offset),
        });
    }
    notes.extend(label.origin.source.iter().map(|at| format!("from {}:{}:{}", at.file, at.line, at.column)));
    group.elements(notes.iter().map(|note| Level::NOTE.message(without_controls(note))))
}

/// The renderer cleans titles and lines itself, but lets notes carry terminal escapes.
fn without_controls(text: &str) -> String {
    text.replace(|character: char| character.is_control() && character != '\n', "\u{fffd}")
}

fn word_end(line: &Line) -> usize {
    let rest = &line.text[line.mark..];
    line.mark + rest.find(|next: char| next.is_whitespace() || ",()[]{}<>".contains(next)).unwrap_or(rest.len())
}
