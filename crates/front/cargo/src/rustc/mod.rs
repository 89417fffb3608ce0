//! What rustc is asked to do, and what that asks of us.

mod arguments;
mod plan;

pub use arguments::Arguments;
pub use plan::{Plan, check_target};
