//! Compiles each module together with what it imports.
//!
//! An object is cached under its own module, its exporters and its plan. So an edit reaches only the edited module, those
//! that import from it, and those that have to export something else now.

use std::collections::{BTreeMap, BTreeSet};

use bezoar_driver::{ErrorKind, Module, Result, Session};
use bezoar_ir::{Extraction, Global, Id, Inst, Linkage, Position, Stage};

use super::import::{self, Import, Plan};
use super::linkage;
use super::summary::{Flags, Summarised};
use crate::bytes::Bytes;
use crate::compiler::{Compiler, Task};
use crate::inputs::{Member, Object, Unit};
use crate::key::Key;
use crate::{debug, messages, reproducer};

/// A module that is read once for all that import from it. Only the bodies that they want are left.
struct Exporter<'a> {
    summarised: &'a Summarised,
    module: Module,
    globals: Vec<Global>,
}

type Exporters<'a> = BTreeMap<usize, Exporter<'a>>;

pub fn compile(compiler: &Compiler<'_>, members: &mut [Member], modules: &[Summarised]) -> Result<()> {
    let base = compiler.base_key().and(&"thin");
    let tasks = modules.iter().zip(import::plan(modules)).map(|(Summarised { unit, .. }, plan)| {
        let with_import = |key: Key, (&it, import): (&usize, &Import)| {
            key.and(&(modules[it].unit.hash.0, &import.copied, &import.named))
        };
        let key = plan.imports.iter().fold(base.and(&(unit.hash.0, &plan.exports)), with_import);
        Task { unit, key, recipe: plan }
    });
    let missing = compiler.restore(members, tasks.collect());
    let exporters = read_exporters(compiler, modules, &missing)?;
    compiler.run_tasks(members, &missing, |task| compile_one(compiler, task, &exporters))
}

fn read_exporters<'a>(
    compiler: &Compiler<'_>,
    modules: &'a [Summarised],
    tasks: &[Task<'_, Plan>],
) -> Result<Exporters<'a>> {
    let mut wanted = BTreeMap::<usize, BTreeSet<u32>>::new();
    for (&exporter, import) in tasks.iter().flat_map(|task| &task.recipe.imports) {
        wanted.entry(exporter).or_default().extend(&import.copied);
    }
    let read = |(number, copied): &(usize, BTreeSet<u32>)| {
        let (summarised, mut session) = (&modules[*number], compiler.quiet_session());
        let Unit { name, bytes, .. } = &summarised.unit;
        let input = session.add_input(name, bytes.clone())?;
        let mut module = compiler.read_again(&session, &input).map_err(|error| {
            messages::attribute(reproducer::of_loading(error, &session.inputs()), &(compiler.describe)(name))
        })?;
        let globals = module.context.globals.in_order();
        let unwanted = globals.iter().zip(0..).filter(|(_, index)| !copied.contains(index));
        unwanted.for_each(|(&global, _)| module.bodies[global] = None);
        Ok((*number, Exporter { summarised, module, globals }))
    };
    let wanted: Vec<_> = wanted.into_iter().collect();
    compiler.jobs.map(&wanted, |(number, _)| modules[*number].unit.bytes.len(), read)?.into_iter().collect()
}

fn compile_one(compiler: &Compiler<'_>, task: &Task<'_, Plan>, exporters: &Exporters<'_>) -> Result<Object> {
    let (unit, plan) = (task.unit, &task.recipe);
    let load_own = |session: &mut Session| {
        let input = session.add_input(&unit.name, unit.bytes.clone())?;
        let mut module = compiler.read_again(session, &input)?;
        export(&mut module, unit, &plan.exports);
        Ok(module)
    };
    let load_with_imports = |session: &mut Session| {
        let own = load_own(session)?;
        let has_debug_information = debug::is_current(&own.context);
        let copy = |(number, import)| exporters[number].copy(import, has_debug_information);
        let copies: Vec<_> = session.guard(Stage::on_module("import"), || plan.imports.iter().map(copy).collect())?;
        session.merge([own].into_iter().chain(copies).map(Ok))
    };
    if !plan.imports.is_empty() {
        match compiler.generate(task.key, &load_with_imports) {
            // The cause may have been imported, and is then its own module's to report.
            Err(error) if error.kind != ErrorKind::Internal => {}
            outcome => return outcome,
        }
    }
    let bitcode = || {
        if plan.exports.is_empty() {
            return Ok(unit.bytes.clone());
        }
        let mut session = compiler.quiet_session();
        let module = load_own(&mut session)?;
        session.to_bitcode(&module).map(Bytes::new)
    };
    compiler.generate(task.key, &load_own).or_else(|error| compiler.fall_back(error, bitcode))
}

fn export(Module { context, .. }: &mut Module, unit: &Unit, exports: &BTreeSet<u32>) {
    let globals = context.globals.in_order();
    for &index in exports {
        let global = globals[index as usize];
        if context.globals[global].linkage.is_local() {
            linkage::promote(context, global, unit, index);
        } else {
            linkage::retain(&mut context.globals[global]);
        }
    }
}

impl Exporter<'_> {
    /// A module to be linked into an importer.
    fn copy(&self, Import { copied, named }: &Import, has_debug_information: bool) -> Module {
        let Summarised { unit, summary } = self.summarised;
        let indices: Vec<u32> = copied.iter().chain(named.difference(copied)).copied().collect();
        let globals: Vec<Global> = indices.iter().map(|&index| self.globals[index as usize]).collect();
        let (defined, declared) = globals.split_at(copied.len());
        let mut module = self.module.extract(defined, declared, Extraction::Copy);
        let context = &mut module.context;
        for (global, index) in context.globals.in_order().into_iter().zip(indices) {
            if !named.contains(&index) {
                linkage::make_unique(context, global, unit, index);
                linkage::internalise(&mut context.globals[global]);
                continue;
            }
            if summary.symbols[index as usize].is(Flags::LOCAL) {
                linkage::promote(context, global, unit, index);
            }
            if copied.contains(&index) {
                let data = &mut context.globals[global];
                (data.linkage, data.dso_local) = (Linkage::AvailableExternally, false);
            }
        }
        if !has_debug_information {
            debug::strip(&mut module);
        }
        forget_positions(&mut module);
        module
    }
}

/// They would be taken for places in the importer's file.
fn forget_positions(module: &mut Module) {
    for global in module.context.globals.in_order() {
        module.context.globals[global].position = Position::UNKNOWN;
        if let Some(body) = &mut module.bodies[global] {
            (0..body.inst_id_count()).for_each(|index| body[Inst::new(index)].position = Position::UNKNOWN);
        }
    }
}
