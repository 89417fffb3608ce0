//! Each function's text after each pass that changed it, kept as differences.

use std::sync::{Mutex, PoisonError, RwLock};

use bezoar_ir::{Body, Context, Global, Module, Result};
use bezoar_opt::{FunctionStep, Observer};
use bezoar_text::Excerpts;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use similar::{Algorithm, DiffTag};

/// Past so many lines that differ, finding the fewest differences is not worth its quadratic cost.
const MAX_SEARCHED_LINES: usize = 20_000;

/// What the checker found of one step.
pub struct Verdict {
    /// `proved`, `counterexample` or `unknown`.
    pub word: &'static str,
    pub explanation: String,
}

/// Gives no verdict on a step that it cannot be asked about.
pub type Judge<'a> = dyn Fn(&FunctionStep<'_>) -> Option<Verdict> + Sync + 'a;

pub struct History {
    pub name: String,
    pub steps: Vec<Step>,
    latest: String,
}

pub struct Step {
    pub pass: &'static str,
    pub edits: Vec<Edit>,
    pub verdict: Option<Verdict>,
}

/// What to do with the next lines of the text before.
pub enum Edit {
    Keep(usize),
    Remove(usize),
    Insert(String),
}

impl History {
    fn record(&mut self, pass: &'static str, text: String, verdict: Option<Verdict>) {
        if text != self.latest {
            self.steps.push(Step { pass, edits: edits(&self.latest, &text), verdict });
            self.latest = text;
        }
    }
}

fn edits(before: &str, after: &str) -> Vec<Edit> {
    let [old, new] = [before, after].map(|text| text.lines().collect::<Vec<_>>());
    let mut numbers = FxHashMap::default();
    let [old_numbers, new_numbers] = [&old, &new].map(|lines| {
        let number = |&line| {
            let next = numbers.len();
            *numbers.entry(line).or_insert(next)
        };
        lines.iter().map(number).collect::<Vec<_>>()
    });
    if 2 * numbers.len() > MAX_SEARCHED_LINES + old.len() + new.len() {
        return vec![Edit::Remove(old.len()), Edit::Insert(new.join("\n"))];
    }
    let mut edits = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old_numbers, &new_numbers) {
        match operation.as_tag_tuple() {
            (DiffTag::Equal, kept, _) => edits.push(Edit::Keep(kept.len())),
            (_, removed, inserted) => {
                edits.extend((!removed.is_empty()).then_some(Edit::Remove(removed.len())));
                edits.extend((!inserted.is_empty()).then(|| Edit::Insert(new[inserted].join("\n"))));
            }
        }
    }
    edits
}

/// The observer of a pipeline that keeps the histories.
pub struct Recorder<'a> {
    histories: RwLock<Histories>,
    judge: Option<&'a Judge<'a>>,
}

#[derive(Default)]
struct Histories {
    /// In the order of the input, and then those of the functions that passes have made.
    all: Vec<(Global, Mutex<History>)>,
    indices: FxHashMap<Global, usize>,
}

impl Histories {
    /// Starts a history for each function that has none.
    fn add_new(&mut self, module: &Module) {
        for (function, _) in module.definitions() {
            self.indices.entry(function).or_insert_with(|| {
                let name = module.context.globals[function].display_name();
                self.all.push((function, Mutex::new(History { name, steps: Vec::new(), latest: String::new() })));
                self.all.len() - 1
            });
        }
    }

    fn record(&self, function: Global, pass: &'static str, text: String, verdict: Option<Verdict>) {
        let history = &self.all[self.indices[&function]].1;
        history.lock().unwrap_or_else(PoisonError::into_inner).record(pass, text, verdict);
    }
}

impl<'a> Recorder<'a> {
    /// Names the module's unnamed values, so that they can be followed from pass to pass.
    pub fn new(module: &mut Module, judge: Option<&'a Judge<'a>>) -> Self {
        module.map_bodies(|_, _, body| bezoar_opt::settle_names(body));
        let recorder = Self { histories: RwLock::default(), judge };
        recorder.record_all("input", module);
        recorder
    }

    pub(crate) fn finish(self) -> Vec<History> {
        let all = self.histories.into_inner().unwrap_or_else(PoisonError::into_inner).all;
        all.into_iter().map(|entry| entry.1.into_inner().unwrap_or_else(PoisonError::into_inner)).collect()
    }

    /// A function that has gone is left with no text.
    fn record_all(&self, pass: &'static str, module: &Module) {
        let histories = &mut *self.histories.write().unwrap_or_else(PoisonError::into_inner);
        histories.add_new(module);
        histories.all.par_iter().for_each(|&(function, _)| {
            let text = module.bodies[function].as_ref().map(|body| text(&module.context, function, body));
            histories.record(function, pass, text.unwrap_or_default(), None);
        });
    }
}

/// Without the remarks on predecessors, which the graph shows, and without empty lines.
fn text(context: &Context, function: Global, body: &Body) -> String {
    let printed = Excerpts::new(context, function, body).function();
    let lines = printed.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
    lines
        .map(|line| line.strip_prefix(' ').map_or_else(|| without_remark(line), |_| line))
        .collect::<Vec<_>>()
        .join("\n")
}

fn without_remark(line: &str) -> &str {
    if line.starts_with("define ") {
        return line;
    }
    let name_end = line.strip_prefix('"').and_then(|rest| rest.find('"')).unwrap_or(0);
    line[name_end..].find(": ").map_or(line, |colon| &line[..=name_end + colon])
}

impl Observer for Recorder<'_> {
    fn is_ordered(&self) -> bool {
        false
    }

    fn wants_before(&self) -> bool {
        self.judge.is_some()
    }

    fn wants_lasting_names(&self) -> bool {
        true
    }

    fn after_function_pass(&self, step: &FunctionStep<'_>) -> Result<()> {
        if step.changed {
            let (text, verdict) =
                (text(step.context, step.function, step.after), self.judge.and_then(|judge| judge(step)));
            let histories = self.histories.read().unwrap_or_else(PoisonError::into_inner);
            histories.record(step.function, step.pass, text, verdict);
        }
        Ok(())
    }

    fn after_module_pass(&self, pass: &'static str, module: &Module, changed: bool) -> Result<()> {
        if changed {
            self.record_all(pass, module);
        }
        Ok(())
    }
}
