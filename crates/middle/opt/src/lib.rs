//! Internal to bezoar: analyses, passes, rewrite rules and pipelines.

mod analysis;
mod manager;
mod pass;
mod utility;

pub use manager::*;
pub use utility::names::settle as settle_names;
