//! What can be known about a function's values and memory.

pub mod alias;
mod constant_memory;
mod cycles;
mod defined;
pub mod known;
pub mod object_size;
mod readable;
mod view;

pub use constant_memory::*;
pub use cycles::*;
pub use defined::*;
pub use readable::*;
pub use view::*;
