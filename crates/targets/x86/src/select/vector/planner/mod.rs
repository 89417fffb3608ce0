//! The shuffle planner: from what a shuffle does and what the processor has, to a short tree of instructions.
//!
//! It first matches the shuffle against each instruction. If none fits, it tries several ways to split the shuffle
//! into simpler ones, plans those, and keeps the cheapest result. It knows neither the IR nor registers.

mod compound;
mod mask;
mod single;
mod step;
#[cfg(test)]
mod tests;

pub use self::mask::{BLOCK, Mask, Origin, Pick};
use self::single::Shuffle;
pub use self::step::{Plan, Step};
use crate::Features;

pub fn plan(features: Features, of_floats: bool, mask: Mask) -> Plan {
    let sources = [0, 1].map(Plan::Source);
    Shuffle { features, of_floats, sources: sources.clone(), mask: Mask(Vec::new()) }.of(sources, mask).plan()
}
