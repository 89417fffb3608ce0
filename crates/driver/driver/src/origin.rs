//! What a module knows of a position: bitcode has no lines to show, and debug information leads back to the source.

use std::collections::HashMap;

use bezoar_ir::{Context, Field, Metadata, Module, Position};
use bezoar_text::{Excerpts, ReadOptions};

use crate::sources::Sources;

#[derive(Clone, Debug, Default)]
pub struct Origin {
    /// With its `@`.
    pub global: Option<String>,
    pub instruction: Option<String>,
    pub source: Option<SourceLine>,
}

/// A place in the program that the front end compiled.
#[derive(Clone, Debug)]
pub struct SourceLine {
    pub file: String,
    pub line: u64,
    pub column: u64,
}

pub(crate) fn find(module: &Module, positions: &[Position]) -> HashMap<Position, Origin> {
    let known = positions.iter().copied().filter(|&position| position != Position::UNKNOWN);
    let mut origins: HashMap<_, _> = known.map(|position| (position, Origin::default())).collect();
    let context = &module.context;
    for global in context.globals.in_order() {
        let name = || Some(context.globals[global].display_name());
        if let Some(origin) = origins.get_mut(&context.globals[global].position) {
            origin.global = name();
        }
        let Some(body) = &module.bodies[global] else { continue };
        let mut excerpts = None;
        for inst in body.all_insts() {
            if let Some(origin) = origins.get_mut(&body[inst].position).filter(|origin| origin.instruction.is_none()) {
                let excerpts = excerpts.get_or_insert_with(|| Excerpts::new(context, global, body));
                let source = body.location(inst).and_then(|location| source_line(context, location));
                *origin = Origin { global: name(), instruction: Some(excerpts.inst(inst)), source };
            }
        }
    }
    origins
}

/// Code generation uses the bodies up. So the function that held an instruction is found by reading its bitcode again.
pub(crate) fn name_vanished(origins: &mut HashMap<Position, Origin>, sources: &Sources) {
    let vanished: Vec<_> = origins.iter().filter(|(_, origin)| origin.global.is_none()).map(|(&it, _)| it).collect();
    for source in sources.iter() {
        let range = source.base..source.base + source.bytes().len() as u32;
        let is_inside = |position: &Position| position.offset().is_some_and(|offset| range.contains(&offset));
        if !vanished.iter().any(is_inside) || !bezoar_bitcode::is_bitcode(source.bytes()) {
            continue;
        }
        let options = ReadOptions { base: source.base, ..ReadOptions::default() };
        let Ok(module) = bezoar_bitcode::read(source.bytes(), &options) else { continue };
        for (position, Origin { global, .. }) in find(&module, &vanished) {
            if is_inside(&position) {
                origins.insert(position, Origin { global, ..Origin::default() });
            }
        }
    }
}

pub(crate) fn source_line(context: &Context, location: Metadata) -> Option<SourceLine> {
    let location = context.metadata.as_debug(location)?;
    let file = location.node(Field::Scope)?.node(Field::File)?.string(Field::Filename);
    let (line, column) = (location.number(Field::Line), location.number(Field::Column));
    (line != 0).then(|| SourceLine { file: String::from_utf8_lossy(file).into_owned(), line, column })
}
