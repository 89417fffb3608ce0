//! What passes share.

pub mod cfg;
pub mod clone;
pub mod debug;
pub mod edges;
pub mod effects;
pub mod mentions;
pub mod merge;
pub mod ssa;
pub mod uses;
