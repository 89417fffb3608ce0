//! Compiles one crate's bitcode as its plan says, in the wrapper or in the linker shim.

use std::fs;
use std::path::Path;
use std::process::Command;

use bezoar_build::{Compiler, Jobs, Lto};
use bezoar_driver::{Diagnostic, Error, ErrorKind, Label, Level, Result, Severity};

use crate::build::Build;
use crate::process;
use crate::report::{Render, Report};
use crate::rustc::Plan;

pub const FALLBACK_HELP: &str = "`cargo bezoar --fallback` leaves to LLVM what bezoar cannot compile";

/// How the name of a module that rustc has made ends.
pub const MODULE_ENDING: &str = ".rcgu.o";

pub struct Crate<'a> {
    pub build: &'a Build,
    pub plan: &'a Plan,
    pub jobs: &'a Jobs,
    pub report: &'a Report,
    pub render: Render,
}

impl Crate<'_> {
    pub fn compile<T>(&self, lto: Lto, work: impl FnOnce(&Compiler<'_>) -> Result<T>) -> Result<T> {
        let fallback = self.build.fallback.as_deref().map(|lld| move |bitcode: &[u8]| self.with_llvm(lld, bitcode));
        let compiler = Compiler {
            options: self.plan.options.clone(),
            lto,
            cache: if self.plan.is_local { self.build.cache() } else { None },
            jobs: self.jobs,
            describe: &|module| self.describe(module),
            fallback: fallback.as_ref().map(|fallback| fallback as _),
            report: &|diagnostic| self.report.add(&diagnostic, self.render),
        };
        work(&compiler).map_err(with_fallback_help)
    }

    /// Warns if rustc wrote machine code after all. The first module in `file` must be one of the crate's own.
    pub fn check_for_bitcode(&self, file: &Path) -> Result<()> {
        let first = bezoar_build::list_members(file)?.into_iter().find(|(name, _)| name.ends_with(MODULE_ENDING));
        if first.is_some_and(|(_, is_bitcode)| !is_bitcode) {
            let text = format!("LLVM compiles the crate `{}`, and does not optimise it", self.plan.name);
            let notes = vec![Label::new("rustc always gives a `#![no_builtins]` crate to LLVM")];
            self.report.add(&Diagnostic { notes, ..Diagnostic::new(Severity::Warning, text) }, self.render);
        }
        Ok(())
    }

    /// rustc calls a module `NAME-HASH.UNIT.rcgu.o`, or leaves out the hash.
    fn describe(&self, module: &str) -> String {
        let file = module.rsplit(['/', '(']).next().unwrap_or(module).trim_end_matches(')');
        match file.split(['-', '.']).next() {
            Some(name) if file.ends_with(MODULE_ENDING) => format!("the crate `{name}`"),
            _ => format!("`{file}` in the crate `{}`", self.plan.name),
        }
    }

    /// The toolchain's linker holds the very LLVM that wrote the bitcode, and compiles it in a relocatable link.
    fn with_llvm(&self, lld: &Path, bitcode: &[u8]) -> Result<Vec<u8>> {
        self.report.note_fallback();
        let unwritable = |cause| Error::of_file("write in", &self.build.folder, &cause);
        let scratch = tempfile::tempdir_in(&self.build.folder).map_err(unwritable)?;
        let [input, output] = ["module.bc", "module.o"].map(|name| scratch.path().join(name));
        fs::write(&input, bitcode).map_err(unwritable)?;
        let level = if self.plan.options.level == Level::O0 { 0 } else { 2 };
        let mut command = Command::new(lld);
        command.args(["-flavor", "gnu", "-r", "--threads=1"]).arg(format!("--lto-O{level}"));
        process::answer(command.arg(format!("--lto-CGO{level}")).arg(input).arg("-o").arg(&output))?;
        fs::read(&output).map_err(|cause| Error::of_file("read", &output, &cause))
    }
}

pub fn with_fallback_help(error: Error) -> Error {
    if error.kind == ErrorKind::Unsupported { error.with_help(FALLBACK_HELP) } else { error }
}

/// Whether code that is not Rust may know a symbol. It cannot know a mangled name, which holds a hash, nor one that
/// LLVM made up when it optimised the standard library.
pub fn is_exported(symbol: &[u8]) -> bool {
    let name = String::from_utf8_lossy(symbol);
    let is_made_up = name.contains(".llvm.");
    !is_made_up && !is_mangled(&name)
}

fn is_mangled(name: &str) -> bool {
    let hash = name.strip_prefix("_ZN").and_then(|rest| rest.strip_suffix('E')?.rsplit_once("17h"));
    let is_legacy = hash.is_some_and(|(_, hash)| hash.len() == 16 && hash.bytes().all(|it| it.is_ascii_hexdigit()));
    is_legacy || (name.starts_with("_R") && rustc_demangle::try_demangle(name).is_ok())
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_rusts_own_names_are_private() {
        let private = ["_ZN4core3fmt5write17h0123456789abcdefE", "_RNvCs1234_7mycrate3foo", "anon.1.llvm.77"];
        let exported = ["main", "_Reset", "_ZN5space5valueE", "_ZN5space17has_seventeen_lenE"];
        assert!(!private.iter().any(|name| super::is_exported(name.as_bytes())));
        assert!(exported.iter().all(|name| super::is_exported(name.as_bytes())));
    }
}
