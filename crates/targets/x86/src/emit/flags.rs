//! Redundant comparison elimination: tracks what the flags hold, so that a `cmp` or `test` which would set them to the
//! same is left out.

use crate::asm::{Condition, Mnemonic, Operand, Register, Size};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Flags {
    #[default]
    Unknown,
    /// As after comparing a register with another or with a number.
    Compared(Register, Operand),
    /// As after testing the register against itself.
    Tested(Register),
    /// Only the zero and sign flags are as after that.
    Summed(Register),
}

impl Flags {
    /// What they say after an instruction.
    #[inline]
    pub fn after(self, mnemonic: Mnemonic, operands: &[Operand]) -> Self {
        use Mnemonic::*;
        use Operand::{Immediate, Register};
        match (mnemonic, operands) {
            (Cmp, &[Register(left), right @ (Register(_) | Immediate(_))]) => Self::Compared(left, right),
            (Test, &[Register(left), Register(right)]) if left == right => Self::Tested(left),
            (And | Or | Xor, &[Register(result), _]) => Self::Tested(result),
            (Add | Sub | Inc | Dec, &[Register(result), ..]) => Self::Summed(result),
            (Jcc(_), _) => self,
            (Mov | Movzx | Movsx | Movsxd | Lea | Setcc(_) | Cmovcc(_), &[written, ..])
                if !self.depends_on(written) =>
            {
                self
            }
            _ => Self::Unknown,
        }
    }

    /// Whether a comparison adds nothing. `only_reader` is what the one jump that reads its flags asks.
    #[inline]
    pub fn makes_redundant(
        self,
        mnemonic: Mnemonic,
        operands: &[Operand],
        only_reader: impl Fn() -> Option<Condition>,
    ) -> bool {
        matches!(mnemonic, Mnemonic::Cmp | Mnemonic::Test)
            && match (self, self.after(mnemonic, operands)) {
                (_, Self::Unknown) => false,
                (Self::Summed(sum), Self::Tested(tested)) => {
                    sum == tested && matches!(only_reader(), Some(Condition::Equal | Condition::NotEqual))
                }
                (known, new) => known == new,
            }
    }

    fn depends_on(self, operand: Operand) -> bool {
        let Operand::Register(register) = operand else { return false };
        let is_it = |own: Register| own.resized(Size::Qword) == register.resized(Size::Qword);
        match self {
            Self::Unknown => true,
            Self::Compared(left, Operand::Register(right)) => is_it(left) || is_it(right),
            Self::Compared(only, _) | Self::Tested(only) | Self::Summed(only) => is_it(only),
        }
    }
}
