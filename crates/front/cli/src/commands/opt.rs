//! `bezoar opt`

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use bezoar_opt::{Observer, Settings};
use bezoar_text::ReadOptions;

use crate::failure::{Failure, Outcome};
use crate::output;
use crate::passes::Passes;
use crate::proofs::Proofs;
use crate::remarks::Remarks;
use crate::session::Session;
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
    /// The target, in place of the module's own
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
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

pub fn run(arguments: Arguments, session: &mut Session) -> Outcome {
    let pipeline = arguments.passes.pipeline(session)?;
    let module = session.load(&arguments.file, &ReadOptions { triple: arguments.mtriple, ..Default::default() })?;
    let (watch, target) = (&arguments.watch, bezoar_driver::facts(module));
    let both = [
        watch.observes().then_some(watch as &dyn Observer),
        arguments.proofs.is_wanted().then_some(&arguments.proofs as _),
    ];
    let observers: Vec<_> = both.into_iter().flatten().collect();
    let settings = Settings {
        target,
        observer: (!observers.is_empty()).then_some(&observers as _),
        verify_each: arguments.verify_each,
        measure: watch.measures(),
        remarks: arguments.remarks.are_wanted(),
    };
    let outcome = pipeline.run(module, &settings);
    arguments.proofs.sum_up(module, session)?;
    session.warn_of(module);
    let report = outcome.map_err(|errors| Failure::in_module(module, errors))?;
    arguments.remarks.print(report.remarks, module, session);
    watch.sum_up(report.passes, session.format);
    for (name, contents) in &report.files {
        output::write_bytes(Path::new(name), contents.as_bytes())?;
    }
    if !arguments.disable_output {
        output::write_module(&arguments.output, module, arguments.text)?;
    }
    Ok(ExitCode::SUCCESS)
}
