//! What can be known about a function's values and memory.

pub mod alias;
mod constant_memory;
mod defined;
pub mod known;
mod readable;
mod view;

pub use constant_memory::*;
pub use defined::*;
pub use readable::*;
pub use view::*;
