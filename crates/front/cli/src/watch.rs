//! The options of `opt` that show what the passes do.

use std::io::Write;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use bezoar_ir::{Context, Global, Module, Result};
use bezoar_opt::{FunctionStep, Observer, PassReport};
use bezoar_text::Excerpts;
use serde_json::json;

use crate::message::Format;

#[derive(clap::Args)]
pub struct Watch {
    /// Print the IR after every pass
    #[arg(long)]
    print_after_all: bool,
    /// Print the IR after every pass that changed it
    #[arg(long)]
    print_changed: bool,
    /// Run only this many of the passes that may be left out, and list them all; -1 runs them all
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    opt_bisect_limit: Option<i64>,
    /// Say how long each pass took
    #[arg(long)]
    time_passes: bool,
    /// Say how much each pass did
    #[arg(long)]
    stats: bool,
    #[arg(skip)]
    passes_met: AtomicI64,
}

impl Watch {
    pub fn observes(&self) -> bool {
        self.print_after_all || self.print_changed || self.opt_bisect_limit.is_some()
    }

    pub fn measures(&self) -> bool {
        self.time_passes || self.stats
    }

    pub fn sum_up(&self, passes: Vec<PassReport>, format: Format) {
        if self.stats {
            Self::print_counts(&passes, format);
        }
        if self.time_passes {
            Self::print_times(passes, format);
        }
    }

    fn print_counts(passes: &[PassReport], format: Format) {
        for pass in passes {
            for (what, count) in pass.counters.0.iter().filter(|counter| counter.1 > 0) {
                format.tell(
                    format_args!("{count:>9} {} - {what}", pass.name),
                    json!({ "kind": "count", "pass": pass.name, "what": what, "count": count }),
                );
            }
        }
    }

    fn print_times(mut passes: Vec<PassReport>, format: Format) {
        passes.sort_by_key(|pass| std::cmp::Reverse(pass.time));
        if format == Format::Human {
            say("  seconds      runs   changes  pass");
        }
        for PassReport { name, time, runs, changes, .. } in passes {
            let seconds = time.as_secs_f64();
            format.tell(
                format_args!("{seconds:>9.4} {runs:>9} {changes:>9}  {name}"),
                json!({ "kind": "time", "pass": name, "seconds": seconds, "runs": runs, "changes": changes }),
            );
        }
    }

    fn show(&self, changed: bool, pass: &str, subject: &str, text: impl FnOnce() -> String) {
        if self.print_after_all || (self.print_changed && changed) {
            say(&format!("; *** IR Dump After {pass} on {subject} ***\n{}", text()));
        }
    }
}

/// Nothing is lost if nobody reads it.
fn say(line: &str) {
    _ = writeln!(std::io::stderr(), "{line}");
}

impl Observer for Watch {
    fn is_ordered(&self) -> bool {
        true
    }

    fn should_run(&self, pass: &'static str, context: &Context, function: Option<Global>) -> bool {
        let Some(limit) = self.opt_bisect_limit else { return true };
        let number = self.passes_met.fetch_add(1, Relaxed) + 1;
        let runs = limit < 0 || number <= limit;
        let subject = function.map_or("[module]".into(), |function| context.globals[function].display_name());
        say(&format!("BISECT: {}running pass ({number}) {pass} on {subject}", if runs { "" } else { "NOT " }));
        runs
    }

    fn after_function_pass(&self, step: &FunctionStep<'_>) -> Result<()> {
        let name = step.context.globals[step.function].display_name();
        self.show(step.changed, step.pass, &name, || Excerpts::new(step.context, step.function, step.after).function());
        Ok(())
    }

    fn after_module_pass(&self, pass: &'static str, module: &Module, changed: bool) -> Result<()> {
        self.show(changed, pass, "[module]", || bezoar_text::to_string(module));
        Ok(())
    }
}
