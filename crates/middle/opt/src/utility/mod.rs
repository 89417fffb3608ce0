//! Transformations that several passes share.

pub mod aliasing;
pub mod clone;
pub mod constants;
pub mod convert;
pub mod debug;
pub mod demote;
pub mod duplicate;
pub mod edges;
pub mod expander;
pub mod globals;
pub mod joins;
pub mod loop_copy;
pub mod loop_id;
pub mod merge;
pub mod names;
pub mod scopes;
pub mod ssa;
pub mod transfer;
pub mod weights;
