//! What selection leaves for emission: the Thumb side of each machine instruction, and the function's needs.
//!
//! The flags never live from one machine instruction to the next, so any may use the short encodings that set them.

use crate::asm::{Condition, Instruction};
use bezoar_asm::{Expression, Symbol};
use bezoar_codegen::call::CallKind;
use bezoar_codegen::frame::Slot;
use bezoar_codegen::inline_asm::Statement;
use bezoar_codegen::machine::{Block, Virtual};
use smallvec::SmallVec;

/// In a machine operation, the register with this number is the instruction's first operand, and so on.
pub const OPERAND: i32 = 32;
/// Added to such a number for the upper half of a double-precision register.
pub const UPPER: i32 = 64;
/// What a branch within a machine operation has as its operand, in order to go to that operation's start or its end.
pub const AGAIN: i32 = 0;
pub const DONE: i32 = 1;

pub type Instructions = SmallVec<[Instruction; 2]>;

pub enum MachineOp {
    Code(Instructions),
    /// A load, a store or an addition, whose second and third operands are a base and an offset that may not fit.
    BaseOffset(Instruction, Base),
    /// Puts an address in its operand.
    Address(SymbolicAddress),
    /// The code sets the flags.
    Branch(Instructions, Condition, [Block; 2]),
    Table(Vec<Block>),
    /// Without a target, it goes to its first operand.
    Call(Option<Symbol>, CallKind),
    Return,
    /// Keeps in its second operand's buffer where to come back to, and gives 1 in its first on doing so.
    SetJump,
    Assembly(Box<Statement<Virtual>>),
}

#[derive(Clone, Copy)]
pub enum SymbolicAddress {
    Symbol(Symbol, i32),
    /// One of [`Needs::words`].
    Word(u32),
    ExceptionTable,
    /// Where an exception arrives by `longjmp`.
    Dispatch,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Base,
    /// With the shift that scales it. Only beside a register, and without an offset.
    pub index: Option<(Virtual, i32)>,
    pub offset: i32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Base {
    Register(Virtual),
    Slot(Slot),
    /// The function's own stack arguments.
    Incoming,
    /// The stack arguments of the next call.
    Outgoing,
    /// What lies just above those.
    Allocated,
}

impl From<Base> for Address {
    fn from(base: Base) -> Self {
        Self { base, index: None, offset: 0 }
    }
}

impl From<Virtual> for Address {
    fn from(register: Virtual) -> Self {
        Base::Register(register).into()
    }
}

impl Address {
    pub fn plus(self, bytes: i32) -> Self {
        Self { offset: self.offset.wrapping_add(bytes), ..self }
    }
}

/// What a function needs besides its instructions and slots.
#[derive(Default)]
pub struct Needs {
    /// Addresses and offsets that only a relocation of data can give.
    pub words: Vec<Expression>,
    /// Bytes of stack arguments, in the call that has most.
    pub outgoing: u32,
    /// Whether the stack pointer changes after the prologue.
    pub moves_stack: bool,
    pub frame_pointer: bool,
    /// Whether the argument registers are pushed, so that they lie in one row with the stack arguments.
    pub pushes_arguments: bool,
    /// For setjmp/longjmp exceptions: the function's context, and the number and landing pad of each `invoke`.
    pub context: Option<Slot>,
    pub numbered: Vec<(u64, Block)>,
}
