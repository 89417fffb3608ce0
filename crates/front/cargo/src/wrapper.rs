//! What cargo starts in place of rustc. It has rustc write bitcode, and compiles that of libraries afterwards.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use bezoar_build::{Exports, Jobs, Lto};
use bezoar_driver::{Diagnostic, Error, ErrorKind, Result, Severity};

use crate::build::{self, Build};
use crate::compile::{self, Crate};
use crate::report::{Render, Report};
use crate::rustc::{Arguments, Plan, Version};
use crate::{linker, process, tools};

/// As `wait` tells it. Cargo takes any other status for a crash.
const EXITED_WITH_1: i32 = 1 << 8;

/// With any other `--print`, rustc stops before it compiles.
const PRINTED_BY_BUILD: [&str; 2] = ["link-args", "native-static-libs"];

/// One run of rustc that makes a library or a program.
struct Unit<'a> {
    build: &'a Build,
    /// rustc, or a wrapper for the workspace's own crates, whose first argument is then rustc.
    program: &'a OsString,
    arguments: Arguments,
    folder: PathBuf,
    /// What the names of the outputs have in common.
    stem: String,
    report: Report,
    render: Render,
}

pub fn run(build: &Build, words: Vec<OsString>, render: Render) -> Result<ExitStatus> {
    let jobs = Jobs::from_environment();
    let [program, rest @ ..] = &words[..] else {
        return Err(Error::new(ErrorKind::BadInput, "the first argument must name rustc"));
    };
    if rest.last().is_some_and(|last| last == "-vV") && build::is_child_of_cargo() {
        let Version(text) = Version::ask(rustc(build, program).args(rest), &build.folder)?;
        _ = io::stdout().write_all(text.as_bytes());
        return Ok(ExitStatus::default());
    }
    let arguments = Arguments::parse(rest)?;
    let Some(mut unit) = Unit::new(build, program, arguments, render) else {
        return process::replace_by(rustc(build, program).args(rest));
    };
    unit.report.clear();
    let status = unit.make(&jobs).unwrap_or_else(|error| {
        unit.report.add_error(&error, render);
        ExitStatus::from_raw(EXITED_WITH_1)
    });
    unit.report.messages().for_each(|message| _ = writeln!(io::stderr(), "{message}"));
    unit.report.clear();
    Ok(status)
}

fn rustc(build: &Build, program: &OsString) -> Command {
    let mut command = Command::new(build.wrapper.as_ref().unwrap_or(program));
    command.args(build.wrapper.is_some().then_some(program));
    command
}

impl<'a> Unit<'a> {
    /// `None` for queries, checks and the probes of build scripts, and for a plain cargo that a part of this build runs.
    fn new(build: &'a Build, program: &'a OsString, arguments: Arguments, render: Render) -> Option<Self> {
        let folder = PathBuf::from(arguments.value("--out-dir")?);
        let emits = |kind| arguments.list("--emit").any(|it| it == kind);
        let is_from_cargo = emits("dep-info") && arguments.value("--error-format") == Some("json");
        let is_query = arguments.list("--print").any(|it| !PRINTED_BY_BUILD.iter().any(|kind| it.starts_with(kind)));
        if !is_from_cargo || !emits("link") || is_query || !folder.starts_with(&build.folder) {
            return None;
        }
        let stem = [arguments.value("--crate-name")?, arguments.value("-Cextra-filename").unwrap_or("")].concat();
        let report = Report { path: folder.join(format!("{stem}.bezoar-report")) };
        Some(Self { build, program, arguments, folder, stem, report, render })
    }

    fn make(&mut self, jobs: &Jobs) -> Result<ExitStatus> {
        let status = match Plan::new(&self.arguments) {
            Ok(plan) => self.make_by(&plan, jobs)?,
            Err(refusal) if self.build.fallback.is_some() => self.leave_to_llvm(&refusal)?,
            Err(refusal) => return Err(compile::with_fallback_help(refusal)),
        };
        if status.success() {
            self.record_dependencies()?;
        }
        Ok(status)
    }

    fn make_by(&mut self, plan: &Plan, jobs: &Jobs) -> Result<ExitStatus> {
        let mut command = rustc(self.build, self.program);
        let mut shim = None;
        if self.links() {
            linker::prepare(&mut command, &self.arguments, &self.report);
            shim = Some(tools::linker_shim(&self.build.folder, &plan.linker)?);
        }
        plan.ask_for_bitcode(&mut self.arguments, shim.as_deref());
        let status = self.run_rustc(command)?;
        if status.success() {
            let this = Crate { build: self.build, plan, jobs, report: &self.report, render: self.render };
            if self.makes(&["lib", "rlib"]) {
                self.compile_library(&this, "rlib", plan.rlib_lto, &|_| true)?;
            }
            if self.makes(&["staticlib"]) {
                self.compile_library(&this, "a", Some(plan.lto), &compile::is_exported)?;
            }
        }
        Ok(status)
    }

    /// Without `lto`, the library keeps its bitcode.
    fn compile_library(
        &self,
        this: &Crate<'_>,
        extension: &str,
        lto: Option<Lto>,
        exports: &Exports<'_>,
    ) -> Result<()> {
        let archive = self.folder.join(format!("lib{}.{extension}", self.stem));
        this.check_for_bitcode(&archive)?;
        lto.map_or(Ok(()), |lto| this.compile(lto, |compiler| compiler.compile_archive(&archive, exports)))
    }

    fn leave_to_llvm(&self, refusal: &Error) -> Result<ExitStatus> {
        let name = self.arguments.value("--crate-name").unwrap_or_default();
        let mut warning = Diagnostic::new(Severity::Warning, format!("LLVM compiles the crate `{name}`"));
        warning.notes.push(refusal.diagnostics[0].main.clone());
        self.report.add(&warning, self.render);
        self.report.note_fallback();
        self.run_rustc(rustc(self.build, self.program))
    }

    fn makes(&self, types: &[&str]) -> bool {
        self.arguments.crate_types().iter().any(|it| types.contains(it))
    }

    fn links(&self) -> bool {
        self.makes(&["bin", "cdylib", "dylib", "proc-macro"])
    }

    fn run_rustc(&self, mut command: Command) -> Result<ExitStatus> {
        let long_arguments = self.folder.join(format!("{}.bezoar-arguments", self.stem));
        command.args(self.arguments.for_command(&long_arguments)?);
        let status = if self.links() { self.run_filtered(&mut command) } else { command.status() };
        _ = fs::remove_file(long_arguments);
        status.map_err(|cause| process::cannot_run(&command, &cause))
    }

    /// When the shim has an error to report, rustc's own complaint about the linker would only bury it.
    fn run_filtered(&self, command: &mut Command) -> io::Result<ExitStatus> {
        const COMPLAINT: &[u8] = br#"{"$message_type":"diagnostic","message":"linking with `"#;
        let mut child = command.stderr(Stdio::piped()).spawn()?;
        let mut said = BufReader::new(child.stderr.take().expect("it is piped"));
        let mut line = Vec::new();
        while said.read_until(b'\n', &mut line)? > 0 {
            if !(line.starts_with(COMPLAINT) && self.report.has_errors()) {
                io::stderr().write_all(&line)?;
            }
            line.clear();
        }
        child.wait()
    }

    /// Cargo's fingerprints know nothing of a wrapper, but they do know the variables that a crate is said to read.
    fn record_dependencies(&self) -> Result<()> {
        let mut lines = format!("# env-dep:{}={}\n", build::IDENTITY, escaped(&bezoar_build::identity()));
        if let Some(lld) = &self.build.fallback
            && self.report.has_fallback()
        {
            lines += &format!("# env-dep:{}={}\n", build::FALLBACK, escaped(&lld.to_string_lossy()));
        }
        let path = self.folder.join(format!("{}.d", self.stem));
        append(&path, &lines).map_err(|cause| Error::of_file("write", &path, &cause))
    }
}

fn escaped(value: &str) -> String {
    value.replace('\\', r"\\").replace('\n', r"\n").replace('\r', r"\r")
}

fn append(path: &Path, text: &str) -> io::Result<()> {
    File::options().append(true).open(path)?.write_all(text.as_bytes())
}
