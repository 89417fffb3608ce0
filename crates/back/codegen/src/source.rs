//! Adds the source line, from debug information, to an error about an instruction.

use bezoar_ir::{Body, Context, Error, Field, Id, Inst, Position};

/// How many inlined calls a message lists.
const MAX_CALLS: usize = 16;

/// Adds the source lines of the instruction that `error` is about, if there is debug information.
pub(crate) fn with_source(context: &Context, body: &Body, error: Error) -> Error {
    with_lines(context, body, error, 0)
}

/// Adds only the calls that were inlined, for a module that keeps its bodies: whoever reports that finds the rest.
pub fn with_inlined_calls(context: &Context, body: &Body, error: Error) -> Error {
    with_lines(context, body, error, 1)
}

fn with_lines(context: &Context, body: &Body, error: Error, skipped: usize) -> Error {
    if error.position == Position::UNKNOWN {
        return error;
    }
    let mut culprits = (0..body.inst_id_count()).map(Inst::new).filter(|&inst| body[inst].position == error.position);
    let location = culprits.find_map(|inst| body.location(inst));
    let chain =
        std::iter::successors(location.and_then(|it| context.metadata.as_debug(it)), |it| it.node(Field::InlinedAt));
    chain.take(MAX_CALLS).enumerate().skip(skipped).fold(error, |error, (depth, location)| {
        let file = location.node(Field::Scope).and_then(|scope| scope.node(Field::File));
        let file = String::from_utf8_lossy(file.map_or(&[], |file| file.string(Field::Filename)));
        let (line, column) = (location.number(Field::Line), location.number(Field::Column));
        let relation = if depth == 0 { "in the source, this is" } else { "which was inlined at" };
        error.with_note(Position::UNKNOWN, format!("{relation} {file}:{line}:{column}"))
    })
}
