//! Internal to bezoar: analyses, passes, rewrite rules and pipelines.

pub mod utility;
