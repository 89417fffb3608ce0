//! The symbolic values, memory and behaviour that `encode` produces and that `refinement` compares.

mod behaviour;
mod domain;
mod event;
mod memory;
mod mode;
pub mod pointer;
mod value;

pub use behaviour::{Approximation, Behaviour, TraceStep};
pub use domain::{REWRITING, Symbolic};
pub use event::{Callee, EVENT_WIDTH, Event, EventKind, MemoryView};
pub use memory::{Byte, ByteAddress, ObjectSet};
pub use mode::{Ambiguity, Inputs, Mode};
pub use pointer::{BLOCK_WIDTH, Pointer, foreign_block, is_private};
pub use value::{ObservedValue, Scalar, Scalars, TypedValue, lanes_of, pick_lanes, terms_of};
