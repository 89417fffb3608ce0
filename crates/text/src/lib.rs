//! Internal to bezoar: reading and writing the textual form of the IR.

mod read;

pub use read::{ReadOptions, read};
