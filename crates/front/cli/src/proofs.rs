//! `--check`: what each pass does to a function goes to the checker.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bezoar_check::{Function, Verdict};
use bezoar_driver::Session;
use bezoar_ir::{Body, Error, Global, Module, Result};
use bezoar_opt::{FunctionStep, Observer};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::failure::Outcome;
use crate::message::Format;
use crate::{output, verdicts};

#[derive(clap::Args)]
pub struct Checker {
    /// Hand each step of each function pass to the checker
    #[arg(long = "check")]
    pub is_wanted: bool,
    /// How many seconds one step may take
    #[arg(long, value_name = "S", default_value = "1", value_parser = crate::values::seconds, requires = "is_wanted")]
    check_timeout: Duration,
    #[arg(skip)]
    progress: OnceLock<ProgressBar>,
}

impl Checker {
    /// `None` for a step that changed nothing, or that drew on other functions.
    pub fn judge<'a>(&self, step: &FunctionStep<'a>) -> Option<([Function<'a>; 2], Verdict)> {
        let judged = bezoar_driver::check_step(step, self.check_timeout)?;
        let style = || ProgressStyle::with_template("{spinner} checking step {pos}").expect("the template is valid");
        self.progress.get_or_init(|| ProgressBar::no_length().with_style(style())).inc(1);
        Some(judged)
    }

    pub fn finish(&self) {
        if let Some(progress) = self.progress.get() {
            progress.finish_and_clear();
        }
    }
}

/// Counts the verdicts, and stops at a counterexample.
#[derive(clap::Args)]
pub struct Proofs {
    #[command(flatten)]
    checker: Checker,
    #[arg(skip)]
    findings: Mutex<Findings>,
}

#[derive(Default)]
struct Findings {
    /// For each pass, the steps that were proved and those that were not.
    counts: BTreeMap<&'static str, [u64; 2]>,
    /// The function of a counterexample, before and after.
    refuted: Option<(Global, [Body; 2])>,
}

const SAVED: [&str; 2] = ["counterexample.src.ll", "counterexample.tgt.ll"];

impl Proofs {
    pub fn is_wanted(&self) -> bool {
        self.checker.is_wanted
    }

    /// After a counterexample, the module is used up in saving it.
    pub fn sum_up(&self, module: &mut Module, session: &Session, format: Format) -> Outcome<()> {
        self.checker.finish();
        let Findings { counts, refuted } =
            std::mem::take(&mut *self.findings.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((function, bodies)) = refuted {
            return save(session, module, function, bodies);
        }
        let total = counts.values().fold([0; 2], |[proved, unknown], own| [proved + own[0], unknown + own[1]]);
        for (pass, [proved, unknown]) in counts.into_iter().chain(self.is_wanted().then_some(("all passes", total))) {
            format.tell(
                format_args!("{proved:>8} proved {unknown:>8} unknown  {pass}"),
                json!({ "kind": "steps", "pass": pass, "proved": proved, "unknown": unknown }),
            );
        }
        Ok(())
    }
}

/// Writes two modules in which only `function` is defined.
fn save(session: &Session, module: &mut Module, function: Global, bodies: [Body; 2]) -> Outcome<()> {
    for global in module.context.globals.in_order().into_iter().filter(|&global| global != function) {
        let data = &mut module.context.globals[global];
        if let Some(other) = data.as_function_mut().filter(|other| other.defined) {
            (other.defined, other.personality, module.bodies[global]) = (false, None, None);
            (data.linkage, data.comdat, data.attachments) = (bezoar_ir::Linkage::External, None, Vec::new());
        }
    }
    SAVED.into_iter().zip(bodies).try_for_each(|(name, body)| {
        module.bodies[function] = Some(body);
        output::write_module(session, &PathBuf::from(name), module, true)
    })
}

impl Observer for Proofs {
    fn is_ordered(&self) -> bool {
        false
    }

    fn wants_before(&self) -> bool {
        true
    }

    fn after_function_pass(&self, step: &FunctionStep<'_>) -> Result<()> {
        let Some((pair, verdict)) = self.checker.judge(step) else { return Ok(()) };
        let mut findings = self.findings.lock().unwrap_or_else(PoisonError::into_inner);
        findings.counts.entry(step.pass).or_default()[usize::from(!matches!(verdict, Verdict::Proved))] += 1;
        let Verdict::Counterexample(example) = verdict else { return Ok(()) };
        let data = &step.context.globals[step.function];
        let error = Error::new(data.position, format!("`{}` is wrong about {}", step.pass, data.display_name()));
        let error = verdicts::story(pair, &example)
            .lines()
            .fold(error, |error, line| error.with_note(Default::default(), line));
        if findings.refuted.is_some() {
            return Err(error);
        }
        findings.refuted = Some((step.function, pair.map(|function| function.body.clone())));
        Err(error.with_help(format!("`bezoar check {}` shows it again", SAVED.join(" "))))
    }
}
