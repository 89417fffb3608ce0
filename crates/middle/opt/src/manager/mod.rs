//! The pass manager: which passes there are, how a list of them is written, and running it.
//!
//! Consecutive function passes are fused, so that a body goes through all of them while it is in the cache, and bodies
//! go through side by side. Nothing here reads or writes a file: what a user asks to see goes to an [`Observer`].

mod bottom_up;
mod observer;
mod parse;
mod pipelines;
mod recursion;
mod registry;
mod run;
mod subject;

pub(crate) use bottom_up::CallGraph;
pub use observer::*;
pub use parse::{ParseError, Pipeline};
pub use pipelines::Level;
pub use registry::{is_pass, pass_names};
pub use run::Settings;
pub use subject::*;
