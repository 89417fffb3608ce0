//! What passes share.

pub mod cfg;
pub mod clone;
pub mod constants;
pub mod convert;
pub mod debug;
pub mod demote;
pub mod duplicate;
pub mod edges;
pub mod effects;
pub mod mentions;
pub mod merge;
pub mod names;
pub mod scopes;
pub mod ssa;
pub mod uses;
pub mod weights;
