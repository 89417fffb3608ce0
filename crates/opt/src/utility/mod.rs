//! What passes share.

pub mod effects;
pub mod merge;
pub mod uses;
