//! Facts about a body's control flow. Each is a snapshot: compute it again after changing an edge.

mod dominators;
mod flow;
mod loops;

pub use dominators::*;
pub use flow::*;
pub use loops::*;
