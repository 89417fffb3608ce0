//! `opt --check`: what each pass does to a function goes to the checker.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use bezoar_check::{Function, Options, Verdict};
use bezoar_ir::{Body, Error, Global, Module, Result};
use bezoar_opt::{FunctionStep, Observer};
use serde_json::json;

use crate::failure::Outcome;
use crate::message::Format;
use crate::session::Session;
use crate::{output, verdicts};

#[derive(clap::Args)]
pub struct Proofs {
    /// Prove each step of each function pass, and stop at a counterexample
    #[arg(long)]
    check: bool,
    /// How many seconds one step may take
    #[arg(long, value_name = "S", default_value = "1", value_parser = crate::commands::seconds, requires = "check")]
    check_timeout: Duration,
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
        self.check
    }

    /// After a counterexample, the module is used up in saving it.
    pub fn sum_up(&self, module: &mut Module, session: &Session) -> Outcome<()> {
        let Findings { counts, refuted } =
            std::mem::take(&mut *self.findings.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some((function, bodies)) = refuted {
            return save(module, function, bodies);
        }
        let total = counts.values().fold([0; 2], |[proved, unknown], own| [proved + own[0], unknown + own[1]]);
        for (pass, [proved, unknown]) in counts.into_iter().chain(self.check.then_some(("all passes", total))) {
            _ = match session.format {
                Format::Human => writeln!(std::io::stderr(), "{proved:>8} proved {unknown:>8} unknown  {pass}"),
                Format::Json => writeln!(
                    std::io::stderr(),
                    "{}",
                    json!({ "kind": "steps", "pass": pass, "proved": proved, "unknown": unknown })
                ),
            };
        }
        Ok(())
    }
}

/// Writes two modules in which only `function` is defined.
fn save(module: &mut Module, function: Global, bodies: [Body; 2]) -> Outcome<()> {
    for global in module.context.globals.in_order().into_iter().filter(|&global| global != function) {
        let data = &mut module.context.globals[global];
        if let Some(other) = data.as_function_mut().filter(|other| other.defined) {
            (other.defined, other.personality, module.bodies[global]) = (false, None, None);
            (data.linkage, data.comdat, data.attachments) = (bezoar_ir::Linkage::External, None, Vec::new());
        }
    }
    SAVED.into_iter().zip(bodies).try_for_each(|(name, body)| {
        module.bodies[function] = Some(body);
        output::write_module(&PathBuf::from(name), module, true)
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
        let Some(before) = step.before.filter(|_| step.changed && !step.is_interprocedural) else { return Ok(()) };
        let pair = [before, step.after].map(|body| Function { context: step.context, global: step.function, body });
        let verdict = bezoar_check::check(
            pair[0],
            pair[1],
            &Options { timeout: self.check_timeout, unroll: 2, is_local: true, ..Options::default() },
        );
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
        findings.refuted = Some((step.function, [before.clone(), step.after.clone()]));
        Err(error.with_help(format!("`bezoar check {}` shows it again", SAVED.join(" "))))
    }
}
