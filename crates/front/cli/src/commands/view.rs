//! `bezoar view`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_check::Verdict;
use bezoar_opt::FunctionStep;
use bezoar_view::Recorder;

use bezoar_driver::{Instrumentation, Session};

use crate::failure::Outcome;
use crate::message::Format;
use crate::passes::Passes;
use crate::proofs::Checker;
use crate::{output, verdicts};

/// Write a page that shows each function's graph, and what each pass does to it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  bezoar view input.ll -O2 --check -o page.html")]
pub struct Arguments {
    /// The module
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the page [default: beside the module]
    #[arg(short, value_name = "PAGE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    passes: Passes,
    #[command(flatten)]
    checker: Checker,
}

pub fn run(Arguments { file, output, passes, checker }: Arguments, session: &mut Session, _: Format) -> Outcome {
    let pipeline = passes.pipeline(session)?;
    let module = super::keep(session.load(&file)?);
    let judge = |step: &FunctionStep<'_>| {
        let (pair, verdict) = checker.judge(step)?;
        let word = match verdict {
            Verdict::Proved => "proved",
            Verdict::Counterexample(_) => "counterexample",
            Verdict::Unknown(_) => "unknown",
        };
        Some(bezoar_view::Verdict { word, explanation: verdicts::for_people(pair, &verdict) })
    };
    let recorder = Recorder::new(module, checker.is_wanted.then_some(&judge));
    let instrumentation = Instrumentation { observer: Some(&recorder), ..Instrumentation::default() };
    let outcome = session.run_passes(module, &pipeline, instrumentation);
    checker.finish();
    outcome?;
    let page = bezoar_view::page(&file.display().to_string(), recorder);
    output::write_bytes(&output.unwrap_or_else(|| output::beside(&file, "html")), page.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
