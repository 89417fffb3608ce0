//! Takes over a job that would generate code.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use bezoar_build::reproducer;
use bezoar_driver::{Diagnostic, Error, ErrorKind, Label, Module, Result, Session, Severity};

use crate::fat;
use crate::invocation::Invocation;
use crate::job::{Job, Streams};
use crate::scratch::Scratch;
use crate::settings::{Product, Settings};
use crate::stop::Outcome;
use crate::table;

const STANDARD_INPUT: &str = "<stdin>";
const IDENT: &str = concat!("\t.ident\t\"bezoar ", env!("CARGO_PKG_VERSION"), "\"\n");

/// Whether a job would have LLVM generate code, at once or at the link.
pub fn is_ours(invocation: &Invocation, job: &Job) -> bool {
    if job.arguments.first().is_none_or(|first| first != "-cc1") {
        return false;
    }
    let settings = table::read(job);
    match settings.product {
        Product::Object | Product::Assembly => true,
        Product::Bitcode => settings.wants_lto && !invocation.has_word("-emit-llvm"),
        Product::Other => false,
    }
}

pub fn run(invocation: &Invocation, job: &Job, scratch: &Scratch) -> Outcome {
    let unit = Unit::new(invocation, job);
    // clang may have to read its input twice.
    let saved = (invocation.falls_back && unit.reads_standard_input()).then(|| save_input(scratch)).transpose()?;
    let streams = Streams { input: saved.as_deref(), ..Streams::default() };
    let fall_back = |error, flags: &[&str]| {
        unit.excuse(error)?;
        unit.settings.fallback(job, flags).run(streams, scratch).map(drop)
    };
    if let Err(error) = unit.check_options() {
        return fall_back(error, &[]);
    }
    // The standard output is the user's, who may want dependencies or a dump there.
    let file = scratch.write("module", &[])?;
    unit.settings.front_end(job, &file).run(streams, scratch)?;
    match unit.compile(fs::read(&file).map_err(|cause| Error::of_file("read", &file, &cause))?) {
        Ok((code, warnings)) => unit.finish(&code, warnings, job.output().unwrap_or("-".as_ref())),
        // The front end has given its warnings already.
        Err(error) => fall_back(error, &["-w"]),
    }
}

/// Finishes a job whose front end has run.
pub fn from_bitcode(invocation: &Invocation, job: &Job, bitcode: Vec<u8>, output: &Path) -> Outcome {
    let unit = Unit::new(invocation, job);
    let (code, warnings) = unit.check_options().and_then(|()| unit.compile(bitcode)).map_err(suggest_fallback)?;
    unit.finish(&code, warnings, output)
}

/// A translation unit.
struct Unit<'a> {
    invocation: &'a Invocation,
    settings: Settings,
    /// The source file, as messages call it.
    name: String,
}

impl<'a> Unit<'a> {
    fn new(invocation: &'a Invocation, job: &Job) -> Self {
        let source = job.arguments.last().filter(|&source| source != "-");
        let name = source.map_or(STANDARD_INPUT.into(), |source| source.display().to_string());
        Self { invocation, settings: table::read(job), name }
    }

    fn reads_standard_input(&self) -> bool {
        self.name == STANDARD_INPUT
    }

    fn check_options(&self) -> Result<()> {
        let Some((option, reason)) = &self.settings.refusal else { return Ok(()) };
        Err(Error::new(ErrorKind::Unsupported, format!("cannot compile `{}` with `{option}`: {reason}", self.name)))
    }

    /// Gives the object or the listing, and the warnings.
    fn compile(&self, bitcode: Vec<u8>) -> Result<(Vec<u8>, Vec<Diagnostic>)> {
        let (sender, warnings) = mpsc::channel();
        let mut session = Session::new(self.settings.options.clone(), move |warning| _ = sender.send(warning));
        let (settings, name) = (&self.settings, &self.name);
        let outcome =
            self.invocation.threads.run_for(bitcode.len(), || generate(&mut session, settings, name, bitcode));
        let code = outcome.map_err(|error| {
            let error = bezoar_build::attribute(error, &format!("`{name}`"));
            let bitcode = session.inputs().first().map_or(&[][..], |input| input.bytes);
            reproducer::of_compiling(error, &session.options, bitcode)
        })?;
        Ok((code, warnings.try_iter().collect()))
    }

    fn finish(&self, code: &[u8], warnings: Vec<Diagnostic>, output: &Path) -> Outcome {
        let shown = warnings.into_iter().filter_map(|warning| self.settings.warnings.apply(warning));
        let (diagnostics, warnings): (Vec<_>, Vec<_>) = shown.partition(|it| it.severity == Severity::Error);
        warnings.iter().for_each(|warning| self.invocation.host.report(warning));
        if !diagnostics.is_empty() {
            return Err(Error { kind: ErrorKind::BadInput, diagnostics, reproducer: None }.into());
        }
        Ok(self.invocation.host.write(output, code)?)
    }

    /// Turns an error into a warning, if clang may have the file instead. Input that is wrong for us, such as an
    /// instruction that our assembler has never heard of, may well be right for clang.
    fn excuse(&self, error: Error) -> Result<()> {
        if !self.invocation.falls_back || !matches!(error.kind, ErrorKind::Unsupported | ErrorKind::BadInput) {
            return Err(suggest_fallback(error));
        }
        let warning =
            Diagnostic::new(Severity::Warning, format!("clang compiles `{}`, since bezoar cannot", self.name));
        let notes = error.diagnostics.into_iter().take(1).map(|cause| cause.main).collect();
        self.invocation.host.report(&Diagnostic { notes, ..warning });
        Ok(())
    }
}

fn suggest_fallback(mut error: Error) -> Error {
    if error.kind == ErrorKind::Unsupported {
        let first = &mut error.diagnostics[0];
        let advice = first.help.replace("with `--fallback`, clang compiles such a file".into());
        // After a semicolon it names an option of `bezoar llc`.
        first.notes.extend(advice.as_deref().and_then(|it| it.split("; `-").next()).map(Label::new));
    }
    error
}

fn save_input(scratch: &Scratch) -> Result<PathBuf> {
    let mut text = Vec::new();
    io::stdin().read_to_end(&mut text).map_err(|cause| Error::of_file("read", STANDARD_INPUT.as_ref(), &cause))?;
    scratch.write("input", &text)
}

fn generate(session: &mut Session, settings: &Settings, name: &str, bitcode: Vec<u8>) -> Result<Vec<u8>> {
    let mut module = session.parse(name, bitcode)?;
    // As an option they would override a function's own, and so its `target` attribute.
    if !states_features(&module) {
        session.options.features = settings.features.join(",");
    }
    if settings.has_intel_syntax && !module.context.assembly.is_empty() {
        module.context.assembly.splice(..0, *b".intel_syntax noprefix\n");
    }
    if settings.wants_lto && settings.is_linked_as_elf() && settings.product != Product::Assembly {
        return fat::compile(session, &mut module, settings.runs_passes);
    }
    if settings.runs_passes {
        session.optimise(&mut module)?;
    }
    match settings.product {
        // The assembler makes the object, which should still say where its code came from.
        Product::Assembly if settings.is_linked_as_elf() => {
            Ok([&session.compile(&mut module)?, IDENT.as_bytes()].concat())
        }
        _ => session.compile(&mut module),
    }
}

fn states_features(module: &Module) -> bool {
    let context = &module.context;
    let attributes = |function| context.function_attributes(context.function(function).attributes);
    module.definitions().iter().any(|&(function, _)| attributes(function).string("target-features").is_some())
}
