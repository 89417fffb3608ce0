//! Stack maps: tables that tell a runtime where values are at a place in the code.
//!
//! Stack maps, patch points and statepoints all take one way through the back end:
//!
//! 1. `lower` turns each into an ordinary call, with a bundle that lists what to record. A statepoint's pointers are
//!    stored to stack slots before the call and loaded after it, so later steps know nothing of relocation.
//! 2. The target selects that call like any other, reads the [`Site`] from the bundle, and has
//!    [`plan_stack_map`](crate::call::plan_stack_map) add the operands.
//! 3. Emission turns each [`Plan`] into a record, once registers and offsets are known.
//! 4. The records of all functions are written as the section `.llvm_stackmaps`, in version 3 of LLVM's format.

mod entries;
mod lower;
mod section;
mod site;
mod slots;

pub(crate) use self::lower::{lower, occurs_in};
pub(crate) use self::section::{FunctionRecord, Location, Record, StackMaps};
pub(crate) use self::site::Place;
pub use self::site::{Callee, Kind, Plan, Site};
