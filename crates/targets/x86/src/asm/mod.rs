//! x86-64 instructions as plain data, and one table that encodes, prints and parses them.
//!
//! The table is in the crate's `instructions` folder.
//!
//! Operands are in Intel's order, destination first. Hand an [`Instruction`] to a [`Unit<X86>`](bezoar_asm::Unit).

mod condition;
mod decorations;
mod encode;
mod instruction;
mod machine;
mod operand;
mod parse;
mod print;
mod register;
mod size;
mod table;
#[cfg(test)]
mod tests;

pub use condition::Condition;
pub use decorations::{Encoding, Rounding};
pub use instruction::{Instruction, Prefix};
pub use machine::{GLOBAL_OFFSET_TABLE, X86, far_global_offset_table, general_dynamic_tls};
pub use operand::{Memory, Operand};
pub use register::{Class, Register};
pub use size::Size;
pub use table::Mnemonic;
