//! Passes on a module's globals.

mod dead;
mod library;
mod linkage;
pub mod usage;
mod variables;

pub use dead::remove_dead;
pub use library::infer_attributes;
pub use linkage::{drop_available, internalise};
pub use variables::optimise;
