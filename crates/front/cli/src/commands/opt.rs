//! `bezoar opt`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bezoar_opt::Observer;

use bezoar_driver::{Instrumentation, Options, Session};

use crate::failure::Outcome;
use crate::hints::Hints;
use crate::machine::{RelocationModel, Target};
use crate::message::Format;
use crate::output;
use crate::passes::Passes;
use crate::proofs::Proofs;
use crate::remarks::Remarks;
use crate::watch::Watch;

/// Transform a module
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  bezoar opt -O2 -S input.ll\n  bezoar opt -passes=mem2reg,dce input.bc -o output.bc"
)]
pub struct Arguments {
    /// The module
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the result
    #[arg(short, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Write text, not bitcode
    #[arg(short = 'S')]
    text: bool,
    /// Write nothing
    #[arg(long)]
    disable_output: bool,
    #[command(flatten)]
    target: Target,
    /// No pass depends on it, and the IR has no place for it.
    #[arg(long, hide = true)]
    relocation_model: Option<RelocationModel>,
    #[command(flatten)]
    hints: Hints,
    #[command(flatten)]
    passes: Passes,
    /// Verify the module after every pass
    #[arg(long)]
    verify_each: bool,
    #[command(flatten)]
    watch: Watch,
    #[command(flatten)]
    remarks: Remarks,
    #[command(flatten)]
    proofs: Proofs,
}

pub fn run(arguments: Arguments, session: &mut Session, format: Format) -> Outcome {
    let pipeline = arguments.passes.pipeline(session)?;
    let remarks = arguments.remarks.into_filter();
    session.options = Options { verify_each: arguments.verify_each, remarks, ..arguments.target.into_options() };
    let module = super::keep(session.load(&arguments.file)?);
    session.record_target_options(module)?;
    let mut observers: Vec<&dyn Observer> = Vec::new();
    if arguments.watch.observes() {
        observers.push(&arguments.watch);
    }
    if arguments.proofs.is_wanted() {
        observers.push(&arguments.proofs);
    }
    let instrumentation = Instrumentation {
        observer: if observers.is_empty() { None } else { Some(&observers) },
        statistics: arguments.watch.measures(),
    };
    let outcome = session.run_passes(module, &pipeline, instrumentation);
    arguments.proofs.sum_up(module, session, format)?;
    let report = outcome?;
    arguments.watch.sum_up(report.passes, format);
    for (name, contents) in &report.files {
        output::write_bytes(Path::new(name), contents.as_bytes())?;
    }
    if !arguments.disable_output {
        output::write_module(session, &arguments.output, module, arguments.text)?;
    }
    Ok(ExitCode::SUCCESS)
}
