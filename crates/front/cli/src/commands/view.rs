//! `bezoar view`

use std::path::PathBuf;
use std::process::ExitCode;

use bezoar_check::Verdict;
use bezoar_opt::FunctionStep;
use bezoar_text::ReadOptions;

use crate::failure::{Failure, Outcome};
use crate::passes::Passes;
use crate::proofs::Checker;
use crate::session::Session;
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

pub fn run(Arguments { file, output, passes, checker }: Arguments, session: &mut Session) -> Outcome {
    let (pipeline, module) = (passes.pipeline(session)?, session.load(&file, &ReadOptions::default())?);
    let judge = |step: &FunctionStep<'_>| {
        let (pair, verdict) = checker.judge(step)?;
        let word = match verdict {
            Verdict::Proved => "proved",
            Verdict::Counterexample(_) => "counterexample",
            Verdict::Unknown(_) => "unknown",
        };
        Some(bezoar_view::Verdict { word, explanation: verdicts::for_people(pair, &verdict) })
    };
    let (title, target) = (file.display().to_string(), bezoar_driver::facts(module));
    let page = bezoar_view::view(module, &title, &pipeline, target, checker.is_wanted.then_some(&judge));
    checker.finish();
    session.warn_of(module);
    let page = page.map_err(|errors| Failure::in_module(module, errors))?;
    output::write_bytes(&output.unwrap_or_else(|| output::beside(&file, "html")), page.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
