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

use bezoar_target::Lanes;

pub use self::mask::{BLOCK, Mask, Origin, Pick};
use self::single::Shuffle;
pub use self::step::{Plan, Step};
use crate::Features;

pub fn plan(features: Features, of_floats: bool, mask: Mask) -> Plan {
    let sources = [0, 1].map(Plan::Source);
    Shuffle { features, of_floats, sources: sources.clone(), mask: Mask(Vec::new()) }.of(sources, mask).plan()
}

/// How many instructions a shuffle of the lanes of two such registers takes.
pub fn shuffle_steps(features: Features, register: Lanes, mask: &[Option<u32>]) -> u32 {
    let (count, size) = (register.count as usize, register.width as usize / 8);
    let pick = |index: usize| Pick::of(index / count, index % count * size);
    let lanes: Vec<_> = mask.iter().map(|index| index.map_or(Pick::Any, |index| pick(index as usize))).collect();
    plan(features, register.lane.is_float(), Mask::of_lanes(&lanes, size)).steps().len() as u32
}
