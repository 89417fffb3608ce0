//! `bezoar check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bezoar_check::{Function, Options, Verdict};
use bezoar_ir::{Error, Linkage, Module};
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

/// What the checker made of one pair.
struct Decision {
    verdict: Verdict,
    time: Duration,
    /// As SMT-LIB, if they are asked for.
    queries: String,
}

pub fn run(arguments: Arguments, session: &mut Session) -> Outcome {
    // Status 1 is kept for counterexamples.
    check(&arguments, session).map_err(|failure| failure.with_status(WRONG_USAGE))
}

fn check(arguments: &Arguments, session: &mut Session) -> Outcome {
    let mut load = |path| session.load(path, &Default::default()).map(|module| &*module);
    let (source, target) = (load(&arguments.source)?, arguments.target.as_deref().map(load).transpose()?);
    let pairs = pairs(source, target)?;
    target.into_iter().flat_map(|target| lost(source, target)).for_each(|warning| session.warn(warning));
    arguments.solver.map(Solver::require_installed).transpose()?;
    let progress = indicatif::ProgressBar::new(pairs.len() as u64);
    let decisions = pairs.par_iter().with_max_len(1).map(|&pair| decide(pair, arguments));
    let decisions: Vec<_> = decisions.inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    if let Some(path) = &arguments.emit_smt {
        output::write_bytes(path, decisions.iter().map(|it| &*it.queries).collect::<String>().as_bytes())?;
    }
    report(&pairs, &decisions, session.format)
}

fn decide([source, target]: [Function<'_>; 2], arguments: &Arguments) -> Decision {
    let (start, queries) = (Instant::now(), Mutex::new(String::new()));
    let ask = arguments.solver.map(|solver| move |script: &str, time| solver.ask(script, time));
    let listen = |query: &str| queries.lock().unwrap_or_else(PoisonError::into_inner).extend([query, "(reset)\n"]);
    let options = Options {
        timeout: arguments.timeout,
        unroll: arguments.unroll,
        is_local: false,
        solver: ask.as_ref().map(|ask| ask as _),
        listener: arguments.emit_smt.as_ref().map(|_| &listen as _),
    };
    let verdict = bezoar_check::check(source, target, &options);
    Decision { verdict, time: start.elapsed(), queries: queries.into_inner().unwrap_or_else(PoisonError::into_inner) }
}

fn report(pairs: &[[Function<'_>; 2]], decisions: &[Decision], format: Format) -> Outcome {
    let describe = |(&pair, decision): (_, &Decision)| match format {
        Format::Human => verdicts::for_people(pair, &decision.verdict),
        Format::Json => format!("{}\n", verdicts::as_json(pair, &decision.verdict, decision.time)),
    };
    let mut report: String = pairs.iter().zip(decisions).map(describe).collect();
    let refuted = decisions.iter().filter(|it| matches!(it.verdict, Verdict::Counterexample(_))).count();
    let unknown = decisions.iter().filter(|it| matches!(it.verdict, Verdict::Unknown(_))).count();
    if pairs.len() > 1 && format == Format::Human {
        let proved = pairs.len() - refuted - unknown;
        report += &format!("{proved} proved, {refuted} with a counterexample, {unknown} unknown\n");
    }
    output::write_bytes(Path::new("-"), report.as_bytes())?;
    Ok(ExitCode::from(match (refuted, unknown) {
        (0, 0) => 0,
        (0, _) => UNKNOWN,
        _ => WRONG_INPUT,
    }))
}

/// A warning for each function that `source` offers to other modules, and `target` does not define.
fn lost(source: &Module, target: &Module) -> Vec<Error> {
    let functions = source.definitions().into_iter().map(|(global, _)| &source.context.globals[global]);
    functions
        .filter(|data| data.linkage == Linkage::External && function(target, data.name()).is_none())
        .map(|data| {
            Error::new(data.position, format!("{} is not checked: only this module defines it", data.display_name()))
        })
        .collect()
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
