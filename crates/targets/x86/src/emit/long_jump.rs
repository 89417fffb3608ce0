//! `__builtin_setjmp` and `__builtin_longjmp`, with their buffer in `rcx` and laid out as LLVM's.

use crate::asm::Mnemonic::*;
use crate::asm::{Condition, Memory, Operand, Register, Size};
use bezoar_codegen::emit::Emit;

use super::Emitter;

/// The words of the buffer.
enum Word {
    FramePointer,
    Resumption,
    StackPointer,
    ShadowStackPointer,
}

impl From<Word> for Operand {
    fn from(word: Word) -> Self {
        Memory::based(Size::Qword, Register::RCX, 8 * word as i32).into()
    }
}

const RAX: Operand = Operand::Register(Register::RAX);
const EAX: Operand = Operand::Register(Register::EAX);
const RDX: Operand = Operand::Register(Register::RDX);

impl Emitter<'_, '_> {
    pub(super) fn set_jump(&mut self) {
        let [resumption, done] = [(); 2].map(|()| self.unit.new_label());
        self.put(Lea, [RAX, Memory::relative(Size::Unsized, resumption).into()]);
        self.put(Mov, [Word::Resumption.into(), RAX]);
        if self.settings.has_shadow_stack {
            self.read_shadow_stack_pointer();
            self.put(Mov, [Word::ShadowStackPointer.into(), RAX]);
        }
        self.put(Xor, [EAX, EAX]);
        self.jump(done);
        self.unit.bind(resumption);
        if self.settings.tracks_branches {
            self.mark_branch_target();
        }
        self.put(Mov, [EAX, 1.into()]);
        self.unit.bind(done);
    }

    pub(super) fn long_jump(&mut self) {
        if self.settings.has_shadow_stack {
            self.unwind_shadow_stack();
        }
        self.put(Mov, [RAX, Word::Resumption.into()]);
        self.put(Mov, [Register::RBP.into(), Word::FramePointer.into()]);
        self.put(Mov, [Register::RSP.into(), Word::StackPointer.into()]);
        self.transfer(Jmp, RAX, true);
    }

    /// Gives zero where there is no shadow stack, as the instruction then does nothing.
    fn read_shadow_stack_pointer(&mut self) {
        self.put(Xor, [EAX, EAX]);
        self.put(Rdsspq, [RAX]);
    }

    /// Pops the return addresses of the frames that are left.
    fn unwind_shadow_stack(&mut self) {
        let done = self.unit.new_label();
        self.put(Mov, [RDX, 1.into()]);
        let again = self.unit.here();
        self.read_shadow_stack_pointer();
        self.put(Test, [RAX, RAX]);
        self.jump_if(Condition::Equal, done);
        self.put(Cmp, [RAX, Word::ShadowStackPointer.into()]);
        self.jump_if(Condition::AboveOrEqual, done);
        self.put(Incsspq, [RDX]);
        self.jump(again);
        self.unit.bind(done);
    }
}
