//! What is known about the two functions before they are encoded.

mod call_attributes;
mod effects;
mod function;
pub mod known_names;
mod pairing;
mod types;

pub use call_attributes::{argument_has, copies_argument, memory_of};
pub use effects::{ArgumentEffects, CallEffects, Freeing};
pub use function::FunctionInfo;
pub use pairing::Pairing;
pub use types::{MAX_LANES, fixed_size, scalar_types};
