//! What can be known about a function's values and memory.

pub mod alias;
mod constant_memory;
mod defined;
pub mod known;
mod view;

pub use constant_memory::*;
pub use defined::*;
pub use view::*;
