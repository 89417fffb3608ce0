//! The way of one module to an object: through the cache, the optimiser and the code generator, or else the fallback.

use std::sync::mpsc;

use bezoar_driver::{Diagnostic, Error, ErrorKind, Input, Module, Options, Result, Session};
use bezoar_ir::{Context, Stage};
use rustc_hash::FxHashSet;

use crate::bytes::Bytes;
use crate::cache::Cache;
use crate::inputs::{Fate, Member, Object, Unit};
use crate::jobs::Jobs;
use crate::key::{self, Key};
use crate::messages::{self, Warning};
use crate::{debug, reproducer};

/// Link-time optimisation: how much modules may learn of each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lto {
    Off,
    /// As `Thin`, but only among the direct objects, and among the members of one archive.
    Local,
    /// As `Local`, but first the codegen units of each Rust crate become one module.
    Units,
    /// Each module imports small functions from the others, and is compiled on its own.
    Thin,
    /// All modules become one.
    Fat,
}

/// Whether something beyond the inputs may refer to the symbol with this name.
pub type Exports<'a> = dyn Fn(&[u8]) -> bool + Sync + 'a;

/// Makes an object of a module's bitcode by other means.
pub type Fallback<'a> = dyn Fn(&[u8]) -> Result<Vec<u8>> + Sync + 'a;

pub struct Compiler<'a> {
    pub options: Options,
    pub lto: Lto,
    pub cache: Option<Cache>,
    pub jobs: &'a Jobs,
    /// What messages call a module, such as "the crate `regex`". It is given a file's path or a member's name.
    pub describe: &'a (dyn Fn(&str) -> String + Sync),
    /// Without one, an unsupported module is an error. Its use is reported, and its objects are never cached.
    pub fallback: Option<&'a Fallback<'a>>,
    /// Is given each warning and remark, in the order of the inputs.
    pub report: &'a (dyn Fn(Diagnostic) + Sync),
}

/// An object to be made of a unit, in the way that `recipe` says.
pub(crate) struct Task<'a, R> {
    pub unit: &'a Unit,
    pub key: Key,
    pub recipe: R,
}

/// Gives a module as the optimiser is to get it, and the same each time.
pub(crate) type Load<'a> = dyn Fn(&mut Session) -> Result<Module> + 'a;

impl Compiler<'_> {
    /// Optimises and compiles one module, which may also be text.
    pub fn compile(&self, name: &str, bitcode: Vec<u8>) -> Result<Vec<u8>> {
        let unit = Unit::new(0, name, Bytes::new(bitcode));
        let mut members = [Member { name: name.into(), bytes: unit.bytes.clone(), is_lazy: false, fate: Fate::Kept }];
        self.compile_separately(&mut members, &[unit])?;
        self.report_warnings(&members);
        Ok(members[0].contents().expect("it was compiled").to_vec())
    }

    pub(crate) fn compile_separately(&self, members: &mut [Member], units: &[Unit]) -> Result<()> {
        let base = self.base_key();
        let tasks = units.iter().map(|unit| Task { unit, key: base.and(&unit.hash.0), recipe: () }).collect();
        let missing = self.restore(members, tasks);
        self.run_tasks(members, &missing, |&Task { unit, key, .. }| {
            let load = |session: &mut Session| {
                let input = session.add_input(&unit.name, unit.bytes.clone())?;
                self.read(session, &input)
            };
            self.generate(key, &load).or_else(|error| self.fall_back(error, || Ok(unit.bytes.clone())))
        })
    }

    /// What every key starts from.
    pub(crate) fn base_key(&self) -> Key {
        Key::of(format!("{} {:?}", key::identity(), self.options).as_bytes())
    }

    /// What `native` means depends on the machine, and several may share a cache.
    pub(crate) fn usable_cache(&self) -> Option<&Cache> {
        if self.options.cpu == "native" { None } else { self.cache.as_ref() }
    }

    /// Finishes the tasks whose objects the cache has, and gives back the others.
    pub(crate) fn restore<'u, R>(&self, members: &mut [Member], tasks: Vec<Task<'u, R>>) -> Vec<Task<'u, R>> {
        let mut missing = Vec::new();
        for task in tasks {
            match self.cached(task.key) {
                Some(object) => members[task.unit.member].fate = Fate::Compiled(object),
                None => missing.push(task),
            }
        }
        missing
    }

    pub(crate) fn cached(&self, key: Key) -> Option<Object> {
        let entry = self.usable_cache()?.get(key)?;
        Some(Object { warnings: borsh::from_slice(&entry.remarks).ok()?, bytes: entry.result, entry: Some(entry.path) })
    }

    /// Runs tasks in parallel. All are tried, so that which error is given does not depend on timing.
    pub(crate) fn run_tasks<'u, R: Sync>(
        &self,
        members: &mut [Member],
        tasks: &[Task<'u, R>],
        make: impl Fn(&Task<'u, R>) -> Result<Object> + Sync,
    ) -> Result<()> {
        for (task, outcome) in tasks.iter().zip(self.jobs.map(tasks, |task| task.unit.bytes.len(), make)?) {
            let object = outcome.map_err(|error| messages::attribute(error, &(self.describe)(&task.unit.name)))?;
            members[task.unit.member].fate = Fate::Compiled(object);
        }
        Ok(())
    }

    /// A session whose warnings another one gives too.
    pub(crate) fn quiet_session(&self) -> Session {
        Session::new(self.options.clone(), drop)
    }

    pub(crate) fn read(&self, session: &Session, input: &Input) -> Result<Module> {
        self.without_unwanted_debug_information(session, session.read_input(input)?)
    }

    /// Reads a module that has a summary, and so needs no verifying.
    pub(crate) fn read_again(&self, session: &Session, input: &Input) -> Result<Module> {
        self.without_unwanted_debug_information(session, session.read_unverified(input)?)
    }

    fn without_unwanted_debug_information(&self, session: &Session, mut module: Module) -> Result<Module> {
        let is_wanted = self.options.debug_information && debug::is_current(&module.context);
        if !is_wanted && debug::has_units(&module.context) {
            session.guard(Stage::on_module("strip-debug"), || debug::strip(&mut module))?;
        }
        Ok(module)
    }

    /// Optimises and compiles a module, and stores the object under `key`.
    pub(crate) fn generate(&self, key: Key, load: &Load<'_>) -> Result<Object> {
        let (sender, warnings) = mpsc::channel();
        let mut session = Session::new(self.options.clone(), move |warning| _ = sender.send(Warning::new(warning)));
        let mut module = load(&mut session).map_err(|error| reproducer::of_loading(error, &session.inputs()))?;
        let cache = if reads_files(&module.context) { None } else { self.usable_cache() };
        let outcome = session
            .record_target_options(&mut module)
            .and_then(|()| session.optimise(&mut module))
            .and_then(|()| session.compile(&mut module));
        drop(module);
        let bytes = outcome.map_err(|error| self.with_reproducer(error, load))?;
        let warnings: Vec<_> = warnings.try_iter().collect();
        let entry = cache.and_then(|cache| cache.put(key, &bytes, &key::encode(&warnings)).ok());
        Ok(Object { bytes: Bytes::new(bytes), entry, warnings })
    }

    /// The passes have used the module up, so it is loaded once more.
    fn with_reproducer(&self, error: Error, load: &Load<'_>) -> Error {
        if error.kind != ErrorKind::Internal {
            return error;
        }
        let mut session = self.quiet_session();
        let saved = load(&mut session).and_then(|mut module| {
            session.record_target_options(&mut module)?;
            session.to_bitcode(&module)
        });
        match saved {
            Ok(bitcode) => reproducer::of_compiling(error, &self.options, &bitcode),
            Err(_) => reproducer::of_loading(error, &session.inputs()),
        }
    }

    /// Hands a module to the fallback if there is one, and if `error` says that the module is unsupported.
    pub(crate) fn fall_back(&self, error: Error, bitcode: impl FnOnce() -> Result<Bytes>) -> Result<Object> {
        let (Some(fallback), ErrorKind::Unsupported) = (self.fallback, error.kind) else { return Err(error) };
        let warning = Warning::instead_of(error, "the module was left to LLVM");
        Ok(Object { bytes: Bytes::new(fallback(&bitcode()?)?), entry: None, warnings: vec![warning] })
    }

    /// The many modules of a crate may all have the same warning, which is given once.
    pub(crate) fn report_warnings(&self, members: &[Member]) {
        let mut given = FxHashSet::default();
        for member in members {
            let Fate::Compiled(object) = &member.fate else { continue };
            for warning in &object.warnings {
                let module = (self.describe)(&member.name);
                if given.insert((module.clone(), warning)) {
                    (self.report)(warning.clone().into_diagnostic(&module));
                }
            }
        }
    }
}

/// Whether the module's assembly may take in files, which no key covers.
fn reads_files(context: &Context) -> bool {
    let includes = |text: &[u8]| text.windows(4).any(|start| start.eq_ignore_ascii_case(b".inc"));
    includes(&context.assembly) || context.inline_assemblies().any(|assembly| includes(&assembly.template))
}
