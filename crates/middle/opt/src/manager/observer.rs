//! Instrumentation of a pipeline: callbacks around each pass, and the report of times, counters and remarks.

use std::time::Duration;

use bezoar_ir::{Body, Context, Global, Module, Result};

use crate::context::Counters;
use crate::remarks::Remark;

/// One function pass, just run on one function.
pub struct FunctionStep<'a> {
    pub pass: &'static str,
    pub context: &'a Context,
    pub function: Global,
    /// Given if the observer [asks for it](Observer::wants_before).
    pub before: Option<&'a Body>,
    pub after: &'a Body,
    pub changed: bool,
    /// Whether the pass drew on the bodies of other functions.
    pub is_interprocedural: bool,
}

/// An error from any method ends the run.
pub trait Observer: Sync {
    /// Whether the steps must come one at a time, in the same order on every run.
    fn is_ordered(&self) -> bool {
        true
    }

    fn wants_before(&self) -> bool {
        false
    }

    /// Whether each value that a pass makes is given a name, which it then keeps.
    fn wants_lasting_names(&self) -> bool {
        false
    }

    /// Asked before each pass that may be left out. `function` is `None` for a module pass.
    fn should_run(&self, _pass: &'static str, _context: &Context, _function: Option<Global>) -> bool {
        true
    }

    fn after_function_pass(&self, _step: &FunctionStep<'_>) -> Result<()> {
        Ok(())
    }

    fn after_module_pass(&self, _pass: &'static str, _module: &Module, _changed: bool) -> Result<()> {
        Ok(())
    }
}

impl Observer for Vec<&dyn Observer> {
    fn is_ordered(&self) -> bool {
        self.iter().any(|observer| observer.is_ordered())
    }

    fn wants_before(&self) -> bool {
        self.iter().any(|observer| observer.wants_before())
    }

    fn wants_lasting_names(&self) -> bool {
        self.iter().any(|observer| observer.wants_lasting_names())
    }

    fn should_run(&self, pass: &'static str, context: &Context, function: Option<Global>) -> bool {
        self.iter().all(|observer| observer.should_run(pass, context, function))
    }

    fn after_function_pass(&self, step: &FunctionStep<'_>) -> Result<()> {
        self.iter().try_for_each(|observer| observer.after_function_pass(step))
    }

    fn after_module_pass(&self, pass: &'static str, module: &Module, changed: bool) -> Result<()> {
        self.iter().try_for_each(|observer| observer.after_module_pass(pass, module, changed))
    }
}

/// What a run leaves besides the module.
#[derive(Debug, Default)]
pub struct Report {
    /// In order of name. Empty unless [`crate::Settings::measure`] is set.
    pub passes: Vec<PassReport>,
    /// Names and contents of the files that passes want written.
    pub files: Vec<(String, String)>,
    /// Only warnings, unless [`crate::Settings::remarks`] is set.
    pub remarks: Vec<Remark>,
}

#[derive(Debug, Default)]
pub struct PassReport {
    pub name: &'static str,
    /// Summed over all threads.
    pub time: Duration,
    pub runs: u64,
    /// The runs that changed something.
    pub changes: u64,
    pub counters: Counters,
}

impl Report {
    pub(super) fn note(&mut self, name: &'static str, time: Duration, changed: bool, counters: &Counters) {
        let index = self.passes.binary_search_by_key(&name, |pass| pass.name).unwrap_or_else(|index| {
            self.passes.insert(index, PassReport { name, ..PassReport::default() });
            index
        });
        let pass = &mut self.passes[index];
        pass.time += time;
        pass.runs += 1;
        pass.changes += u64::from(changed);
        counters.0.iter().for_each(|&(what, amount)| pass.counters.add(what, amount as usize));
        pass.counters.0.sort_unstable();
    }
}
