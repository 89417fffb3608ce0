//! The vectorisers, and what they share.

pub mod lanewise;
pub mod reduction;
