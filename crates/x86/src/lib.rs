//! Internal to bezoar: the x86-64 back end.

mod capabilities;
mod features;

pub use features::Features;
