//! A whole module: its functions and data side by side, joined into one file.

mod notes;
mod variables;

use bezoar_asm::{Mode, Symbols, Unit};
use bezoar_ir::{Body, Context, DataLayout, Error, Global, GlobalKind, Linkage, Module, Position, Result};
use rayon::prelude::*;

use crate::debug_info::DebugInfo;
use crate::support::Targets;
use crate::{Linker, Options, Output, Target, dwarf};

/// How many globals without a body share a unit.
const GLOBALS_PER_UNIT: usize = 256;

/// What one unit is made from.
enum Job<'a> {
    Assembly,
    Function(Global, Box<Body>),
    Data(&'a [Global]),
}

/// Compiles a verified module to an object file or a listing. The module loses its bodies.
pub fn compile<T: Target>(module: &mut Module, target: &T, options: &Options) -> Result<Vec<u8>> {
    if module.context.data_layout().text().is_empty() {
        module.context.set_data_layout(DataLayout::parse(target.data_layout()).map_err(Error::unplaced)?);
    }
    let context = &module.context;
    let globals = context.globals.in_order();
    let symbols = Symbols::new();
    let linker = Linker::new(context, options, &symbols, &globals, <T::Isa as bezoar_asm::Isa>::MACHINE);
    linker.support.check_module(&globals)?;
    let mode = if options.output == Output::Object { Mode::Object } else { Mode::Listing };

    let data: Vec<Global> = globals.iter().copied().filter(|&global| is_data(context, global)).collect();
    let emitted = globals.iter().filter(|&&global| context.globals[global].linkage != Linkage::AvailableExternally);
    let functions = emitted.filter_map(|&global| Some(Job::Function(global, module.bodies[global].take()?.into())));
    let jobs: Vec<Job> =
        [Job::Assembly].into_iter().chain(functions).chain(data.chunks(GLOBALS_PER_UNIT).map(Job::Data)).collect();
    let positions: Vec<Position> = jobs.iter().map(|job| job.position(context)).collect();

    let mut jobs: Vec<(usize, Job)> = jobs.into_iter().enumerate().collect();
    let run = |(number, job): (usize, Job)| {
        let mut unit = Unit::new(&symbols, mode, number as u32);
        (
            number,
            job.run(&linker, target, &mut unit)
                .map(|trace| (unit, trace))
                .map_err(|error| error.or_at(positions[number])),
        )
    };
    // Inline assembly may use what the module's assembly defines.
    let assembly = run(jobs.remove(0));
    // The largest go first, so that no thread is left alone with one at the end.
    jobs.sort_by_key(|(_, job)| std::cmp::Reverse(job.size()));
    let mut done: Vec<_> = jobs.into_iter().par_bridge().map(run).collect();
    done.push(assembly);
    done.sort_by_cached_key(|&(number, _)| number);
    let (mut units, traces): (Vec<_>, Vec<_>) = done.into_iter().map(|(_, result)| result).collect::<Result<_>>()?;
    let traces: Vec<DebugInfo> = traces.into_iter().flatten().collect();

    let described = dwarf::described_globals(context, &globals);
    let describe = |(index, compile_unit): (usize, &dwarf::CompileUnit)| {
        let mut unit = Unit::new(&symbols, mode, (positions.len() + index) as u32);
        compile_unit.write(&linker, T::dwarf_number, &mut unit).map(|()| unit)
    };
    if linker.wants_debug_information() {
        let written: Vec<_> =
            dwarf::compile_units(context, &traces, &described).par_iter().enumerate().map(describe).collect();
        units.extend(written.into_iter().collect::<Result<Vec<_>>>()?);
    }
    let mut last = Unit::new(&symbols, mode, units.len() as u32);
    target.finish(&linker, &traces, &mut last)?;
    linker.finish(&globals, &mut last);
    if matches!(linker.target, Targets::X86 | Targets::THUMB_ELF) {
        notes::write(context, &mut last)?;
    }
    units.push(last);
    bezoar_asm::join(&symbols, mode, &context.source_filename, units).map_err(|error| {
        let position = error.unit.and_then(|number| positions.get(number as usize).copied());
        Error::new(position.unwrap_or_default(), error.message)
    })
}

fn is_data(context: &Context, global: Global) -> bool {
    let data = &context.globals[global];
    !matches!(data.kind, GlobalKind::Function(_))
        && !data.is_declaration()
        && data.linkage != Linkage::AvailableExternally
}

impl Job<'_> {
    fn position(&self, context: &Context) -> Position {
        match *self {
            Job::Assembly => context.assembly_position,
            Job::Function(global, _) | Job::Data(&[global, ..]) => context.globals[global].position,
            Job::Data(_) => Position::UNKNOWN,
        }
    }

    fn size(&self) -> usize {
        match self {
            Job::Assembly => 0,
            Job::Function(_, body) => body.inst_id_count(),
            Job::Data(globals) => globals.len(),
        }
    }

    fn run<T: Target>(self, linker: &Linker, target: &T, unit: &mut Unit<T::Isa>) -> Result<Option<DebugInfo>> {
        match self {
            Job::Assembly if linker.context.assembly.is_empty() => target.start(linker, unit)?,
            Job::Assembly => {
                target.start(linker, unit).and_then(|()| target.assembly(&linker.context.assembly, unit))?
            }
            Job::Function(function, mut body) => {
                unit.section(&linker.code_section(function)?);
                let compiled =
                    linker.support.check_body(&body).and_then(|()| target.function(linker, function, &mut body, unit));
                return compiled.map_err(|error| crate::source::with_source(linker.context, &body, error));
            }
            Job::Data(globals) => globals.iter().try_for_each(|&global| {
                variables::define(linker, global, unit)
                    .map_err(|error| error.or_at(linker.context.globals[global].position))
            })?,
        }
        Ok(None)
    }
}
