//! Analyses of a function's control flow, values and memory. None of them changes the IR.
//!
//! Those that describe a whole function implement [`Analysis`], and are cached in [`Analyses`]. The others answer one
//! query at a time by a bounded search, or, like [`known_bits::Facts`], follow a pass on its walk.

pub mod alias;
mod cache;
mod conditions;
mod constant_memory;
mod control_flow;
mod cycles;
mod defined;
pub mod dependence;
mod dereferenceable;
pub mod effects;
pub mod evolution;
mod float_range;
mod function;
pub mod known_bits;
mod live_out;
mod loop_hints;
mod loop_nest;
mod memory_ssa;
pub mod object_size;
mod references;
mod temperature;
mod uses;

pub use cache::*;
pub use conditions::*;
pub use constant_memory::*;
pub use control_flow::*;
pub use cycles::*;
pub use defined::*;
pub use dereferenceable::*;
pub use float_range::*;
pub use function::*;
pub use live_out::*;
pub use loop_hints::*;
pub use loop_nest::*;
pub use memory_ssa::*;
pub use references::*;
pub use temperature::*;
pub use uses::*;
