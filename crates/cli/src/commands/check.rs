//! `bezoar check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bezoar_check::{Function, Options, Verdict};
use bezoar_ir::Module;
use rayon::prelude::*;

use crate::failure::{Failure, Outcome, WRONG_INPUT, WRONG_USAGE};
use crate::message::Format;
use crate::session::Session;
use crate::solvers::Solver;
use crate::{output, verdicts};

const UNKNOWN: u8 = 3;

/// Prove that functions refine others, or show how they do not
///
/// The exit status is 0 if all are proved, 1 for a counterexample, 2 for input that cannot be read, and otherwise 3.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  bezoar check fold.ll\n  bezoar check --timeout=60 before.ll after.ll")]
pub struct Arguments {
    /// The module before the change; if it is the only one, its `@tgt` is held against its `@src`
    #[arg(value_name = "SRC", default_value = "-")]
    source: PathBuf,
    /// The module after it
    #[arg(value_name = "TGT")]
    target: Option<PathBuf>,
    /// How many seconds each function may take
    #[arg(long, value_name = "S", default_value = "10", value_parser = seconds)]
    timeout: Duration,
    /// How often a loop that is not proved by induction may go round again
    #[arg(long, value_name = "N", default_value_t = Options::default().unroll)]
    unroll: u32,
    /// Use this installed solver, not the embedded one
    #[arg(long)]
    solver: Option<Solver>,
    /// Write all queries to this file, as SMT-LIB
    #[arg(long, value_name = "FILE")]
    emit_smt: Option<PathBuf>,
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..1e9).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or("expected a number of seconds")
}

pub fn run(arguments: Arguments, session: &mut Session) -> Outcome {
    let mut load = |path| {
        session
            .load(path, &Default::default())
            .map(|module| &*module)
            .map_err(|failure| failure.with_status(WRONG_USAGE))
    };
    let pairs = pairs(load(&arguments.source)?, arguments.target.as_deref().map(load).transpose()?)?;
    arguments.solver.map(Solver::require_installed).transpose()?;
    let ask = arguments.solver.map(|solver| move |script: &str, time| solver.ask(script, time));
    let progress = indicatif::ProgressBar::new(pairs.len() as u64);
    let decide = |&[source, target]: &[Function<'_>; 2]| {
        let (start, queries) = (Instant::now(), Mutex::new(String::new()));
        let listen = |query: &str| queries.lock().unwrap_or_else(PoisonError::into_inner).extend([query, "(reset)\n"]);
        let (solver, listener) = (ask.as_ref().map(|ask| ask as _), arguments.emit_smt.as_ref().map(|_| &listen as _));
        let verdict = bezoar_check::check(
            source,
            target,
            &Options { timeout: arguments.timeout, unroll: arguments.unroll, is_local: false, solver, listener },
        );
        progress.inc(1);
        (verdict, start.elapsed(), queries.into_inner().unwrap_or_else(PoisonError::into_inner))
    };
    let results: Vec<_> = pairs.par_iter().with_max_len(1).map(decide).collect();
    progress.finish_and_clear();
    if let Some(path) = &arguments.emit_smt {
        output::write_bytes(path, results.iter().map(|result| &*result.2).collect::<String>().as_bytes())
            .map_err(|failure| failure.with_status(WRONG_USAGE))?;
    }
    let describe = |(&pair, (verdict, time, _)): (_, &(_, Duration, _))| match session.format {
        Format::Human => verdicts::for_people(pair, verdict),
        Format::Json => format!("{}\n", verdicts::as_json(pair, verdict, *time)),
    };
    let mut report: String = pairs.iter().zip(&results).map(describe).collect();
    let count = |is: fn(&Verdict) -> bool| results.iter().filter(|result| is(&result.0)).count();
    let (refuted, unknown) =
        (count(|it| matches!(it, Verdict::Counterexample(_))), count(|it| matches!(it, Verdict::Unknown(_))));
    if pairs.len() > 1 && session.format == Format::Human {
        report += &format!(
            "{} proved, {refuted} with a counterexample, {unknown} unknown\n",
            pairs.len() - refuted - unknown
        );
    }
    output::write_bytes(Path::new("-"), report.as_bytes()).map_err(|failure| failure.with_status(WRONG_USAGE))?;
    Ok(ExitCode::from(if refuted > 0 {
        WRONG_INPUT
    } else if unknown > 0 {
        UNKNOWN
    } else {
        0
    }))
}

fn function<'a>(module: &'a Module, name: &[u8]) -> Option<Function<'a>> {
    let global = module.context.globals.find(name)?;
    Some(Function { context: &module.context, global, body: module.bodies[global].as_ref()? })
}

fn pairs<'a>(source: &'a Module, target: Option<&'a Module>) -> Outcome<Vec<[Function<'a>; 2]>> {
    let Some(target) = target else {
        let pair = function(source, b"src").zip(function(source, b"tgt"));
        return pair
            .map(|pair| vec![pair.into()])
            .ok_or_else(|| Failure::usage("a file on its own has to define `@src` and `@tgt`"));
    };
    let names = source.definitions().into_iter().map(|(global, _)| source.context.globals[global].name());
    let pairs: Vec<_> = names.filter_map(|name| Some([function(source, name)?, function(target, name)?])).collect();
    if pairs.is_empty() { Err(Failure::usage("no function is defined in both modules")) } else { Ok(pairs) }
}
