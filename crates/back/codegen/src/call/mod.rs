//! Calling conventions, and the lowering of calls, function entries, returns and tail calls for every target.
//!
//! The legaliser has already cut each argument and result into pieces of legal types. From there on:
//!
//! 1. A [`CallingConvention`] is a table of registers and rules. A target's [`Abi`] picks the table for a call.
//! 2. [`assign`] follows the table to give each piece its [`Location`].
//! 3. [`lower_call`], [`lower_entry`] and [`lower_return`] move the values to and from their locations. They ask the
//!    target for single instructions, through [`CallLowering`].

mod assignment;
mod callee;
mod caller;
mod convention;
mod copies;
mod hooks;
mod moves;
mod stack_maps;
mod state;
mod tail;
#[cfg(test)]
mod tests;

pub use assignment::{Abi, Aggregate, Argument, Assigner, Assignment, Location, Locations, assign, result_types};
pub use callee::{lower_entry, lower_return};
pub use caller::{after_call, lower_call, lower_library_call};
pub use convention::{
    ByValue, CallingConvention, FloatResult, Overflow, Registers, StructReturn, Variadic, unknown_convention,
};
pub use hooks::CallLowering;
pub use moves::keep_variadic_registers;
pub use stack_maps::plan_stack_map;
pub use state::{Area, Binding, Bindings, CallKind, CallSite, CallState, MachineCall, StackAddress};
