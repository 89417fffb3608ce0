//! What every command needs: reading modules, and telling the user about them.

use std::path::Path;
use std::process::ExitCode;

use bezoar_ir::Module;
use bezoar_text::ReadOptions;

use crate::failure::{Failure, Outcome};
use crate::message::{Format, Message, Severity};
use crate::sources::Sources;

pub struct Session {
    pub format: Format,
    pub sources: Sources,
}

impl Session {
    pub fn new(format: Format) -> Self {
        Self { format, sources: Sources::default() }
    }

    /// Reads and verifies a module. Of the options, only those about the triple count.
    pub fn read(&mut self, path: &Path, options: &ReadOptions) -> Outcome<Module> {
        let source = self.sources.open(path).map_err(|cause| Failure::of_file("read", path, &cause))?;
        let options = ReadOptions { identifier: source.name.clone(), base: source.base, ..options.clone() };
        let read = if source.is_text() { bezoar_text::read } else { bezoar_bitcode::read };
        let module = read(source.bytes(), &options)?;
        source.release();
        verify(&module)?;
        Ok(module)
    }

    /// [`Session::read`], for a module that lasts the run: freeing it piece by piece would only cost time.
    pub fn load(&mut self, path: &Path, options: &ReadOptions) -> Outcome<&'static mut Module> {
        Ok(Box::leak(self.read(path, options)?.into()))
    }

    pub fn print(&self, message: &Message) {
        message.print(self.format, &self.sources);
    }

    pub fn warn(&self, warning: impl Into<Message>) {
        let mut message = warning.into();
        message.severity = Severity::Warning;
        self.print(&message);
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
