//! `bezoar check`

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bezoar_check::{Comparison, Options, Pair, Verdict};
use bezoar_driver::{Module, Session, Severity, defined_function};
use rayon::prelude::*;

use crate::failure::{Failure, Outcome, WRONG_USAGE};
use crate::message::Format;

use crate::solvers::Solver;
use crate::{output, verdicts};

const COUNTEREXAMPLE: u8 = 1;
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
    #[arg(long, value_name = "S", default_value = "10", value_parser = crate::values::seconds)]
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

/// What the checker made of one pair.
struct Decision {
    verdict: Verdict,
    /// Whether it is proved only because the source is never defined.
    is_vacuous: bool,
    time: Duration,
    /// As SMT-LIB, if they are asked for.
    queries: String,
}

pub fn run(arguments: Arguments, session: &mut Session, format: Format) -> Outcome {
    // Status 1 is kept for counterexamples.
    check(&arguments, session, format).map_err(|failure| Failure::with_status(WRONG_USAGE, failure.error))
}

fn check(arguments: &Arguments, session: &mut Session, format: Format) -> Outcome {
    let mut load = |path| session.load(path).map(|module| &*super::keep(module));
    let source = load(&arguments.source)?;
    let target = arguments.target.as_deref().map(load).transpose()?;
    let comparison = comparison(source, target)?;
    let pairs = &comparison.pairs;
    arguments.solver.map(Solver::require_installed).transpose()?;
    let progress = indicatif::ProgressBar::new(pairs.len() as u64);
    let decisions = pairs.par_iter().with_max_len(1).map(|pair| decide(pair, arguments, session));
    let decisions: Outcome<Vec<_>> = decisions.inspect(|_| progress.inc(1)).collect();
    progress.finish_and_clear();
    let decisions = decisions?;
    if let Some(path) = &arguments.emit_smt {
        output::write_bytes(path, decisions.iter().map(|it| &*it.queries).collect::<String>().as_bytes())?;
    }
    for (pair, _) in pairs.iter().zip(&decisions).filter(|(_, decision)| decision.is_vacuous) {
        let data = &source.context.globals[pair.functions[0].global];
        let name = if target.is_some() { pair.name.clone() } else { data.display_name() };
        let message = format!("{name} has undefined behaviour for all inputs, so anything refines it");
        session.report(Severity::Warning, source, &[bezoar_ir::Error::new(data.position, message)]);
    }
    report(&comparison, &decisions, format)
}

fn decide(pair: &Pair<'_>, arguments: &Arguments, session: &Session) -> Outcome<Decision> {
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
    let bezoar_driver::Decision { verdict, is_vacuous } = session.check(pair, &options)?;
    let queries = queries.into_inner().unwrap_or_else(PoisonError::into_inner);
    Ok(Decision { verdict, is_vacuous, time: start.elapsed(), queries })
}

fn report(Comparison { pairs, differences }: &Comparison<'_>, decisions: &[Decision], format: Format) -> Outcome {
    let describe = |(pair, decision): (&Pair<'_>, &Decision)| match format {
        Format::Human => verdicts::under_name(&pair.name, pair.functions, &decision.verdict),
        Format::Json => format!("{}\n", verdicts::as_json(pair, &decision.verdict, decision.time)),
    };
    let mut report: String = pairs.iter().zip(decisions).map(describe).collect();
    report.extend(differences.iter().map(|difference| verdicts::difference(difference, format)));
    let refuted = decisions.iter().filter(|it| matches!(it.verdict, Verdict::Counterexample(_))).count();
    let proved = decisions.iter().filter(|it| matches!(it.verdict, Verdict::Proved)).count();
    let unknown = pairs.len() + differences.len() - refuted - proved;
    if pairs.len() + differences.len() > 1 && format == Format::Human {
        report += &format!("{proved} proved, {refuted} with a counterexample, {unknown} unknown\n");
    }
    output::write_bytes(Path::new("-"), report.as_bytes())?;
    Ok(ExitCode::from(match (refuted, unknown) {
        (0, 0) => 0,
        (0, _) => UNKNOWN,
        _ => COUNTEREXAMPLE,
    }))
}

fn comparison<'a>(source: &'a Module, target: Option<&'a Module>) -> Outcome<Comparison<'a>> {
    let Some(target) = target else {
        let functions = defined_function(source, "src").zip(defined_function(source, "tgt"));
        let functions = functions.ok_or_else(|| Failure::usage("a file on its own has to define `@src` and `@tgt`"))?;
        let pair = Pair { name: "@tgt".into(), functions: functions.into(), excuse: None };
        return Ok(Comparison { pairs: vec![pair], differences: Vec::new() });
    };
    let comparison = Comparison::new(source, target);
    if comparison.pairs.is_empty() && comparison.differences.is_empty() {
        return Err(Failure::usage("no function is defined in both modules"));
    }
    Ok(comparison)
}
