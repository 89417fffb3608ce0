//! Internal to bezoar: `bezoar cc` and `bezoar c++`.
//!
//! clang's driver explains the arguments as a list of jobs, and we run them. A job that would generate code is changed to
//! give unoptimised bitcode, which this process optimises and compiles. All other jobs run as they are.

mod clang;
mod compile;
mod fat;
mod host;
mod invocation;
mod job;
mod link;
mod plan;
mod scratch;
mod settings;
mod shortcut;
mod stop;
mod table;
mod warnings;

use std::ffi::OsString;
use std::path::Path;

pub use crate::clang::Language;
pub use crate::host::Host;
use crate::invocation::Invocation;
use crate::job::{Job, Streams};
use crate::plan::Plan;
use crate::scratch::Scratch;
use crate::shortcut::{OneObject, Shortcut};
use crate::stop::{Outcome, Stop};

/// Does what clang's arguments `words` ask for, and gives the exit status. Where there is no code to generate, clang may
/// take this process's place.
pub fn run(language: Language, words: Vec<OsString>, host: &'static dyn Host) -> u8 {
    let outcome = Invocation::new(language, words, host).map_err(Stop::from).and_then(|it| choose_route(&it));
    outcome.map_or_else(|stop| stop.report(host), |()| 0)
}

fn choose_route(invocation: &Invocation) -> Outcome {
    match shortcut::recognise(&invocation.words) {
        Some(Shortcut::NoCode) => Err(invocation.clang.take_over(&invocation.words).into()),
        Some(Shortcut::OneObject(command)) if invocation.clang.is_version_known() && !invocation.falls_back => {
            compile_one_object(invocation, &command)
        }
        _ => follow_plan(invocation),
    }
}

fn compile_one_object(invocation: &Invocation, command: &OneObject) -> Outcome {
    let outcome = command.run(&invocation.clang).and_then(|translated| match translated {
        Some((job, bitcode)) => compile::from_bitcode(invocation, &job, bitcode, &command.output),
        None => follow_plan(invocation),
    });
    outcome.inspect_err(|_| remove_stale(&command.output))
}

/// Like clang's driver, goes on after a failure with the jobs that do not depend on it.
fn follow_plan(invocation: &Invocation) -> Outcome {
    let Invocation { host, clang, words, .. } = invocation;
    let scratch = Scratch::new(*host)?;
    let plan = Plan::ask(clang, words, &scratch)?;
    if plan.jobs.is_empty() && !plan.has_errors {
        drop(scratch);
        return Err(clang.take_over(words).into());
    }
    host.relay(&plan.messages(invocation.is_verbose()));
    if plan.has_errors {
        return Err(Stop::Status(1));
    }
    let mut status = 0;
    let mut missing: Vec<&Path> = Vec::new();
    for job in &plan.jobs {
        if missing.iter().any(|path| job.reads(path)) {
            missing.extend(job.output());
        } else if let Err(stop) = run_job(invocation, job, &scratch) {
            status = status.max(stop.report(*host));
            missing.extend(job.output());
        }
    }
    if status == 0 { Ok(()) } else { Err(Stop::Status(status)) }
}

fn run_job(invocation: &Invocation, job: &Job, scratch: &Scratch) -> Outcome {
    if invocation.is_verbose() {
        invocation.host.relay(&job.echo());
    }
    let output = job.output().filter(|path| is_replaceable(path) && !job.reads(path));
    let _removal = output.map(|path| invocation.host.remove_on_signal(path));
    let outcome = if compile::is_ours(invocation, job) {
        compile::run(invocation, job, scratch)
    } else if link::involves_bitcode(job) {
        link::run(invocation, job, scratch)
    } else {
        job.run(Streams::default(), scratch).map(drop)
    };
    outcome.inspect_err(|_| output.into_iter().for_each(remove_stale))
}

/// Whether an output is an ordinary file, and no stream, device or link to one.
fn is_replaceable(output: &Path) -> bool {
    !bezoar_driver::is_standard_stream(output) && output.symlink_metadata().map_or(true, |about| about.is_file())
}

/// After a failure, clang leaves neither a part of the new output nor the old one.
fn remove_stale(output: &Path) {
    if is_replaceable(output) {
        _ = std::fs::remove_file(output);
    }
}
