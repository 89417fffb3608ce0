//! Running passes.

use bezoar_ir::Module;
use bezoar_opt::{Observer, Pipeline, Report, Settings};

use crate::error::Result;
use crate::session::Session;
use crate::targets;

/// What a front end wants to learn about a run of passes.
#[derive(Clone, Copy, Default)]
pub struct Instrumentation<'a> {
    pub observer: Option<&'a dyn Observer>,
    /// Whether to fill in [`Report::passes`].
    pub statistics: bool,
    /// Whether to fill in [`Report::remarks`].
    pub remarks: bool,
}

impl Session {
    /// Runs the standard pipeline of the session's level. After an error, the module is only fit to be dropped.
    pub fn optimise(&self, module: &mut Module) -> Result<()> {
        self.run_passes(
            module,
            &Pipeline::of_level(self.options.level, self.options.tuning),
            Instrumentation::default(),
        )
        .map(drop)
    }

    pub fn run_passes(&self, module: &mut Module, pipeline: &Pipeline, wanted: Instrumentation<'_>) -> Result<Report> {
        self.stage("optimise", module, |module| {
            let settings = Settings {
                target: targets::facts(module, &self.options.cpu, &self.options.features),
                observer: wanted.observer,
                verify_each: self.options.verify_each,
                measure: wanted.statistics,
                remarks: wanted.remarks,
            };
            pipeline.run(module, &settings)
        })
    }
}
