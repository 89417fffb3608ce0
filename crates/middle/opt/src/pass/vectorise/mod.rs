//! The vectorisers, and what they share.

pub mod combine;
pub mod lanewise;
pub mod loops;
pub mod narrowing;
pub mod reduction;
pub mod slp;
