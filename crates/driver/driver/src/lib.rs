//! Internal to bezoar: the driver, which loads, links, optimises, compiles and runs modules.

mod targets;

use bezoar_ir::{Error, Module};
use bezoar_opt::{Level, Pipeline, Settings};
pub use targets::*;

/// Runs a standard pipeline on a verified module.
pub fn optimise(module: &mut Module, level: Level) -> Result<(), Vec<Error>> {
    let settings = Settings { target: facts(module), ..Settings::default() };
    Pipeline::of_level(level).run(module, &settings).map(drop)
}
