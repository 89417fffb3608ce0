//! The passes, a file or a folder each. `manager/registry.rs` gives them their names.

pub mod dce;
pub mod inline;
pub mod mem2reg;
pub mod verify;
