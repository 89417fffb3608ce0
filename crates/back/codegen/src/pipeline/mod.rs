//! The one pipeline that drives every back end.
//!
//! A target crate exports a [`TargetEntry`], and implements [`Backend`]. [`compile`] does the rest. Each step runs as a
//! [`Stage`](bezoar_ir::Stage), so that a panic becomes an internal error which names the step and the function.

mod backend;
mod entry;
mod function;
mod module;
mod subtargets;

pub use backend::{Allocated, Backend, Job, Selected};
pub use entry::TargetEntry;
pub use module::compile;
