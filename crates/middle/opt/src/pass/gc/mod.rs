//! The passes for garbage collectors and for runtimes that deoptimise.

pub mod barriers;
pub mod guards;
pub mod polls;
pub mod rewrite;
mod safepoints;
pub mod shadow_stack;
