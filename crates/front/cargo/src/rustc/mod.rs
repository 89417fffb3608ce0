//! What rustc is asked to do, and what that asks of us.

mod arguments;
mod plan;
mod version;

pub use arguments::Arguments;
pub use plan::{Plan, check_target};
pub use version::Version;
