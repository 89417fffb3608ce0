//! Internal to bezoar: turns the bitcode in a build's objects and archives into machine code.
//!
//! A front end makes a [`Compiler`], and gives it one module, one archive, or the inputs of a link. The compiler starts
//! threads only for what its [`Cache`] lacks, and as many as its [`Jobs`] allow. No output depends on either.

mod bytes;
mod cache;
mod compiler;
mod debug;
mod inputs;
mod jobs;
mod key;
mod link;
mod lto;
mod messages;
mod outputs;
mod pages;
pub mod reproducer;

pub use cache::Cache;
pub use compiler::{Compiler, Exports, Fallback, Lto};
pub use inputs::list_members;
pub use jobs::Jobs;
pub use key::identity;
pub use messages::attribute;
