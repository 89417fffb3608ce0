//! Internal to bezoar: one HTML page that shows each function's graph, and what each pass did to it.

mod history;
mod page;

use bezoar_ir::{Error, Module};
use bezoar_opt::{FunctionStep, Pipeline, Settings, Target};

use crate::history::Recorder;

/// What the checker found of one step.
pub struct Verdict {
    /// `proved`, `counterexample` or `unknown`.
    pub word: &'static str,
    pub explanation: String,
}

/// Gives no verdict on a step that it cannot be asked about.
pub type Judge<'a> = dyn Fn(&FunctionStep<'_>) -> Option<Verdict> + Sync + 'a;

/// Runs `pipeline` on a verified module, and gives the page.
pub fn view(
    module: &mut Module,
    title: &str,
    pipeline: &Pipeline,
    target: Target,
    judge: Option<&Judge<'_>>,
) -> Result<String, Vec<Error>> {
    module.map_bodies(|_, _, body| bezoar_opt::settle_names(body));
    let recorder = Recorder::new(module, judge);
    pipeline.run(module, &Settings { target, observer: Some(&recorder), ..Settings::default() })?;
    Ok(page::write(title, &recorder.finish()))
}
