//! Internal to bezoar: analyses, passes, rewrite rules and pipelines.

pub mod analysis;
mod manager;
pub mod pass;
pub mod utility;

pub use manager::*;
pub use utility::names::settle as settle_names;
