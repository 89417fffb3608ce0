//! Passes on a module's globals.

mod dead;
mod equivalence;
mod library;
mod linkage;
mod merge;
mod rename;
pub mod usage;
mod variables;

pub use dead::remove_dead;
pub use library::infer_attributes;
pub use linkage::{drop_available, internalise};
pub use merge::{merge_constants, merge_functions};
pub use variables::optimise;
