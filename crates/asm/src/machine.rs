//! What an instruction set tells this layer about itself.

use std::ops::RangeInclusive;

use crate::{Cfi, Code, Error, Listing, Modifier};

/// An instruction set.
pub trait Isa {
    type Instruction;

    const MACHINE: &'static Machine;

    fn encode(instruction: &Self::Instruction, code: &mut Code) -> Result<(), Error>;

    /// Writes the instruction as GNU as reads it, without indentation or line end.
    fn print(instruction: &Self::Instruction, listing: &mut Listing) -> Result<(), Error>;
}

/// The facts about a little-endian target that layout and object files depend on.
pub struct Machine {
    /// ELF's `e_machine`.
    pub elf_machine: u16,
    pub pointer_size: u8,
    /// What starts a comment in a listing.
    pub comment: &'static str,
    pub frames: FrameRules,
    /// Fills the slice with instructions that do nothing.
    pub fill_with_nops: fn(&mut [u8]),
    /// The ELF relocation type for a field, if there is one.
    pub relocation: fn(Field, Modifier) -> Option<u32>,
}

/// What all call frames of a target have in common.
pub struct FrameRules {
    pub code_alignment: u8,
    pub data_alignment: i8,
    /// The DWARF number of the return address.
    pub return_address: u8,
    /// The state on entry to a function.
    pub initial: &'static [Cfi],
}

/// Bytes that are to hold the value of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    pub size: u8,
    /// Whether the field's own address is subtracted from the value.
    pub relative: bool,
    pub usage: Usage,
}

/// What reads a field, as far as that decides its range and its relocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// The bits are taken as they are.
    Data,
    /// The processor extends the sign.
    Signed,
    /// A call or jump, which may go through the procedure linkage table.
    Branch,
    /// A load that the linker may rewrite if it goes through the global offset table.
    Relaxable,
    /// The same, in an instruction with a register-extension prefix.
    RelaxableExtended,
}

impl Field {
    pub(crate) fn data(size: u8, relative: bool) -> Self {
        Self { size, relative, usage: Usage::Data }
    }

    /// The values that the field can hold.
    pub(crate) fn range(self) -> RangeInclusive<i64> {
        let lowest = i64::MIN >> (64 - 8 * u32::from(self.size));
        let either_sign = self.usage == Usage::Data && !self.relative && self.size < 8;
        lowest..=if either_sign { !(lowest << 1) } else { !lowest }
    }
}

/// One size of a branch: an opcode, then the distance from the branch's end to its target.
#[derive(Debug)]
pub struct BranchForm {
    pub opcode: [u8; 2],
    pub opcode_size: u8,
    pub distance_size: u8,
}

impl BranchForm {
    pub(crate) fn size(&self) -> u64 {
        u64::from(self.opcode_size + self.distance_size)
    }

    pub(crate) fn field(&self) -> Field {
        Field { size: self.distance_size, relative: true, usage: Usage::Branch }
    }
}
