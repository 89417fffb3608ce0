//! A link with `-flto`.
//!
//! Which archive members a link takes, and which symbols it exports, depends on many options, scripts and libraries. We
//! do not guess at that: fat objects link as they are, so the linker has a trial run and tells us. Then the bitcode of the
//! objects that it took is optimised together, and linked in their place.

mod archive;
mod command;
mod exports;
mod foreign;
mod merge;
mod trace;

use std::ffi::OsString;

use bezoar_build::{Compiler, Fallback, Lto};
use bezoar_driver::{Diagnostic, ErrorKind, Label, Severity, Tuning};

use self::command::LinkCommand;
use self::merge::Merge;
use crate::invocation::Invocation;
use crate::job::{Job, Streams};
use crate::scratch::Scratch;
use crate::stop::Outcome;

/// Whether the linker would have LLVM compile something.
pub fn involves_bitcode(job: &Job) -> bool {
    let is_for_llvm = |word: &OsString| {
        word.as_encoded_bytes().starts_with(b"-plugin-opt=") || foreign::is_bitcode_file(word.as_ref())
    };
    !job.is_clang() && job.arguments.iter().any(is_for_llvm)
}

pub fn run(invocation: &Invocation, job: &Job, scratch: &Scratch) -> Outcome {
    let mut command = LinkCommand::read(job)?;
    command.options.tuning = tuning(invocation);
    let (clang, relocation) = (&invocation.clang, command.options.relocation);
    let fallback = |bitcode: &[u8]| foreign::compile_with_clang(clang, relocation, bitcode);
    let host = invocation.host;
    let compiler = Compiler {
        options: command.options.clone(),
        lto: Lto::Off,
        cache: None,
        jobs: &invocation.threads,
        describe: &|name| format!("`{name}`"),
        fallback: invocation.falls_back.then_some(&fallback as &Fallback<'_>),
        report: &|warning| host.report(&warning),
    };
    command.job = foreign::compile(&compiler, &command, scratch)?;
    // The fat objects gave their warnings when they were compiled.
    let is_thin = command.is_thin || invocation.has_word("-flto=thin");
    let lto = if is_thin { Lto::Thin } else { Lto::Fat };
    let report = |message: Diagnostic| {
        if message.severity == Severity::Remark {
            host.report(&message);
        }
    };
    match merge::link(&Compiler { lto, fallback: None, report: &report, ..compiler }, &command, scratch) {
        Ok(Merge::Linked(messages)) => {
            invocation.host.relay(&messages);
            return Ok(());
        }
        Ok(Merge::Declined(reason)) if invocation.is_verbose() => {
            tell(invocation, Severity::Remark, Label::new(reason))
        }
        Ok(Merge::Declined(_)) => {}
        Err(error) if error.kind == ErrorKind::Internal => return Err(error.into()),
        Err(mut error) => tell(invocation, Severity::Warning, error.diagnostics.swap_remove(0).main),
    }
    command.job.run(Streams::default(), scratch).map(drop)
}

/// clang does not hand these flags on to a link.
fn tuning(invocation: &Invocation) -> Tuning {
    let choice = |names: &[&str]| {
        let is_given = |prefix| names.iter().any(|name| invocation.has_word(&format!("{prefix}{name}")));
        if is_given("-fno-") { Some(false) } else { is_given("-f").then_some(true) }
    };
    Tuning {
        vectorise_loops: choice(&["vectorize", "tree-vectorize"]),
        vectorise_slp: choice(&["slp-vectorize", "tree-slp-vectorize"]),
        unroll_loops: choice(&["unroll-loops"]),
        ..Tuning::default()
    }
}

fn tell(invocation: &Invocation, severity: Severity, reason: Label) {
    let message = Diagnostic::new(severity, "the objects are linked as they are, and not optimised together");
    invocation.host.report(&Diagnostic { notes: vec![reason], ..message });
}
