//! The trait through which a unit encodes and prints the instructions of a target.

use crate::{Code, Error, Listing, Machine};

/// An instruction set.
pub trait Isa {
    type Instruction;

    const MACHINE: &'static Machine;

    fn encode(instruction: &Self::Instruction, code: &mut Code) -> Result<(), Error>;

    /// Writes the instruction as GNU as reads it, without indentation or line end.
    fn print(instruction: &Self::Instruction, listing: &mut Listing) -> Result<(), Error>;
}
