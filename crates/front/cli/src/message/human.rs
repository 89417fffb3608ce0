//! Messages for people: the cause, the line, and a mark under the place.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::{Message, Remark, Severity};
use crate::sources::{Line, Sources};

pub(super) fn render(message: &Message, sources: &Sources) -> String {
    let level = match message.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Remark => Level::NOTE.with_name("remark"),
    };
    let mut groups = vec![group(level, &message.main, sources)];
    groups.extend(message.notes.iter().map(|note| group(Level::NOTE, note, sources)));
    groups.extend(message.help.iter().map(|help| Group::with_title(Level::HELP.primary_title(help))));
    Renderer::styled().render(&groups)
}

fn group<'a>(level: Level<'a>, remark: &'a Remark, sources: &'a Sources) -> Group<'a> {
    let mut group = Group::with_title(level.primary_title(&remark.text));
    let Some(place) = sources.locate(remark.position) else { return group };
    let mut notes = Vec::new();
    if let Some(line) = place.line {
        let mark = AnnotationKind::Primary.span(line.mark..word_end(&line));
        group = group.element(Snippet::source(line.text).path(place.file).line_start(line.number).annotation(mark));
    } else {
        group = group.element(Origin::path(place.file));
        notes.push(match (&remark.origin.global, &remark.origin.instruction) {
            (Some(function), Some(instruction)) => format!("in {function}: {instruction}"),
            (Some(global), None) => format!("in {global}"),
            _ => format!("at byte {}", place.offset),
        });
    }
    notes.extend(remark.origin.source.iter().map(|at| format!("from {}:{}:{}", at.file, at.line, at.column)));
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
