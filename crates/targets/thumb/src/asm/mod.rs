//! Thumb-2 instructions as plain data, and one table that encodes, prints and parses them.

mod encode;
mod fixups;
mod machine;
mod parse;
mod print;
mod rows;
mod table;

use bezoar_asm::Expression;
pub use encode::{float_immediate, modified_immediate};
pub use fixups::table_entry;
pub use machine::Thumb;
pub use rows::Kind;
pub use table::Form;

pub const IP: i32 = 12;
pub const SP: i32 = 13;
pub const LR: i32 = 14;
pub const PC: i32 = 15;

/// In the order of their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Condition {
    Equal,
    NotEqual,
    HigherOrSame,
    Lower,
    Minus,
    Plus,
    Overflow,
    NoOverflow,
    Higher,
    LowerOrSame,
    GreaterOrEqual,
    Less,
    Greater,
    LessOrEqual,
    Always,
}

impl Condition {
    const ALL: [Self; 15] = {
        use Condition::*;
        [
            Equal,
            NotEqual,
            HigherOrSame,
            Lower,
            Minus,
            Plus,
            Overflow,
            NoOverflow,
            Higher,
            LowerOrSame,
            GreaterOrEqual,
            Less,
            Greater,
            LessOrEqual,
            Always,
        ]
    };
    const SUFFIXES: [&str; 15] =
        ["eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", ""];

    /// Not for [`Condition::Always`].
    pub fn negated(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flags {
    Keep,
    Set,
    /// Whichever is shorter.
    Either,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    pub form: Form,
    /// Anything but a branch needs an IT block for this.
    pub condition: Condition,
    pub flags: Flags,
    /// Whether 32 bits are wanted even where 16 would do.
    pub is_wide: bool,
    /// As the form's [`Kind`]s say.
    pub operands: [i32; 5],
}

impl Instruction {
    pub fn new<const N: usize>(form: Form, given: [i32; N]) -> Self {
        let mut operands = [0; 5];
        operands[..N].copy_from_slice(&given);
        Self { form, condition: Condition::Always, flags: Flags::Either, is_wide: false, operands }
    }

    pub fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    pub fn when(self, condition: Condition) -> Self {
        Self { condition, ..self }
    }

    /// The `it` for instructions with these conditions: one to four, each the first or its negation.
    pub fn block(conditions: &[Condition]) -> Self {
        let mask = conditions[1..].iter().fold(0, |mask, &next| mask << 1 | next as i32 & 1) << 1 | 1;
        Self::new(Form::It, [(conditions[0] as i32) << 4 | mask << (4 - conditions.len())])
    }

    pub fn to(self, target: impl Into<Expression>) -> Statement {
        Statement { instruction: self, target: Some(target.into()) }
    }
}

/// An instruction, with the address that it goes to or takes half of.
#[derive(Clone, Copy)]
pub struct Statement {
    pub instruction: Instruction,
    pub target: Option<Expression>,
}

impl From<Instruction> for Statement {
    fn from(instruction: Instruction) -> Self {
        Self { instruction, target: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    Signed,
    Rotate,
}

impl Shift {
    const NAMES: [&str; 4] = ["lsl", "lsr", "asr", "ror"];

    /// The operand that shifts a register by an amount from 1 to 31.
    pub fn by(self, amount: u32) -> i32 {
        (amount as i32) << 2 | self as i32
    }
}
