//! What cargo starts in place of rustdoc. rustdoc runs rustc itself for doc tests, and passes our options on to it.
//! So all of their bitcode reaches the linker shim.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::io::{self, Write};
use std::process::{Command, ExitStatus};

use bezoar_driver::{Error, Result};

use crate::build::Build;
use crate::report::Report;
use crate::rustc::{Arguments, Plan};
use crate::{compile, linker, process, tools};

pub fn run(build: &Build, words: Vec<OsString>) -> Result<ExitStatus> {
    let mut rustdoc = Command::new(&build.rustdoc);
    let mut arguments = Arguments::parse(&words)?;
    if !arguments.has("--test") {
        return process::replace_by(rustdoc.args(words));
    }
    let plan = match Plan::new(&arguments) {
        Ok(plan) => plan,
        Err(refusal) if build.fallback.is_some() => {
            _ = writeln!(io::stderr(), "warning: LLVM compiles the doc tests: {}", refusal.diagnostics[0].main.text);
            return process::replace_by(rustdoc.args(words));
        }
        Err(refusal) => return Err(compile::with_fallback_help(refusal)),
    };
    let scratch = tempfile::tempdir().map_err(|cause| Error::of_file("write in", &std::env::temp_dir(), &cause))?;
    let report = Report { path: scratch.path().join("report") };
    linker::prepare(&mut rustdoc, &arguments, &report);
    plan.ask_for_bitcode(&mut arguments, Some(&tools::linker_shim(&build.folder, &plan.linker)?));
    let status = process::run(rustdoc.args(arguments.for_command(&scratch.path().join("arguments"))?))?;
    // Many tests may say the same.
    let messages: BTreeSet<_> = report.messages().filter_map(|it| it["rendered"].as_str().map(String::from)).collect();
    messages.iter().for_each(|message| _ = write!(anstream::stderr(), "{message}"));
    Ok(status)
}
