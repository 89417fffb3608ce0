//! What every command needs: reading modules, and telling the user about them.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bezoar_ir::{Error, Linker, Module};
use bezoar_text::ReadOptions;

use crate::failure::{Failure, Outcome};
use crate::message::{Format, Message, Severity};
use crate::sources::Sources;

pub struct Session {
    pub format: Format,
    pub sources: Sources,
}

enum Input {
    Module(Box<Module>),
    Archive(Vec<Module>),
}

/// An archive that comes first is taken whole. Of the others, only the members that are needed or define one of `wanted`.
fn link(inputs: impl Iterator<Item = Outcome<Input>>, wanted: &[String]) -> Outcome<Module> {
    let (mut linker, mut spare) = (Linker::default(), Vec::new());
    for (index, input) in inputs.enumerate() {
        match input? {
            Input::Module(module) => linker.add(*module)?,
            Input::Archive(members) if index == 0 => members.into_iter().try_for_each(|member| linker.add(member))?,
            Input::Archive(members) => spare.extend(members),
        }
    }
    linker.add_needed(spare, wanted)?;
    let module = linker.finish()?;
    verify(&module).map(|()| module)
}

impl Session {
    pub fn new(format: Format) -> Self {
        Self { format, sources: Sources::default() }
    }

    /// Reads and verifies a module. Of the options, only those about the triple count.
    pub fn read(&mut self, path: &Path, options: &ReadOptions) -> Outcome<Module> {
        match self.open(path, options)? {
            Input::Module(module) => Ok(*module),
            Input::Archive(members) => link([Ok(Input::Archive(members))].into_iter(), &[]),
        }
    }

    fn open(&mut self, path: &Path, options: &ReadOptions) -> Outcome<Input> {
        match self.open_any(path, options)? {
            Input::Archive(members) if members.is_empty() => {
                let error = Error::unplaced(format!("`{}` holds no bitcode", path.display()));
                Err(error.with_help("machine code goes to the linker, after `--`").into())
            }
            input => Ok(input),
        }
    }

    fn open_any(&mut self, path: &Path, options: &ReadOptions) -> Outcome<Input> {
        let source = self.sources.open(path).map_err(|cause| Failure::of_file("read", path, &cause))?;
        let read = |bytes: &[u8], identifier: String, offset: usize| {
            let read = if source.is_text() { bezoar_text::read } else { bezoar_bitcode::read };
            let module =
                read(bytes, &ReadOptions { identifier, base: source.base + offset as u32, ..options.clone() })?;
            source.release();
            verify(&module).map(|()| module)
        };
        if !bezoar_bitcode::is_archive(source.bytes()) {
            return Ok(Input::Module(read(source.bytes(), source.name.clone(), 0)?.into()));
        }
        let members = bezoar_bitcode::archive_members(source.bytes())?;
        members
            .iter()
            .map(|member| read(member.bitcode, format!("{}({})", source.name, member.name), member.offset))
            .collect::<Outcome<_>>()
            .map(Input::Archive)
    }

    /// [`Session::load`], for several files that are linked.
    pub fn load_linked(&mut self, paths: &[PathBuf], options: &ReadOptions) -> Outcome<&'static mut Module> {
        match paths {
            [path] => self.load(path, options),
            _ => link(paths.iter().map(|path| self.open(path, options)), &[]).map(|module| self.keep(module)),
        }
    }

    /// [`Session::load_linked`], for all that it takes to define `wanted`. Files of machine code are passed over.
    pub fn load_for(
        &mut self,
        wanted: &[String],
        paths: &[PathBuf],
        options: &ReadOptions,
    ) -> Outcome<&'static mut Module> {
        link(paths.iter().map(|path| self.open_any(path, options)), wanted).map(|module| self.keep(module))
    }

    /// [`Session::read`], for a module that lasts the run: freeing it piece by piece would only cost time.
    pub fn load(&mut self, path: &Path, options: &ReadOptions) -> Outcome<&'static mut Module> {
        self.read(path, options).map(|module| self.keep(module))
    }

    fn keep(&self, module: Module) -> &'static mut Module {
        self.warn_of(&module);
        Box::leak(module.into())
    }

    pub fn print(&self, message: &Message) {
        message.print(self.format, &self.sources);
    }

    pub fn warn(&self, warning: impl Into<Message>) {
        let mut message = warning.into();
        message.severity = Severity::Warning;
        self.print(&message);
    }

    /// Prints the warnings that work on the module has left.
    pub fn warn_of(&self, module: &Module) {
        let warnings = module.context.take_warnings();
        if !warnings.is_empty() {
            Message::all_in(module, warnings).into_iter().for_each(|message| self.warn(message));
        }
    }

    pub fn fail(&self, failure: &Failure) -> ExitCode {
        failure.messages.iter().for_each(|message| self.print(message));
        failure.status.into()
    }
}

pub fn verify(module: &Module) -> Outcome<()> {
    let errors = bezoar_ir::verify(module);
    if errors.is_empty() { Ok(()) } else { Err(Failure::in_module(module, errors)) }
}
