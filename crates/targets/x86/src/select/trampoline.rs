//! Trampolines: code that a program writes as it runs, which calls a nested function with its static chain.

use super::prelude::*;

// The instructions, as little-endian numbers.
const ENDBR64: i64 = 0xfa1e_0ff3_u32 as i32 as i64;
const MOVABS_R11: i64 = 0xbb49_u16 as i16 as i64;
const MOVABS_R10: i64 = 0xba49_u16 as i16 as i64;
const JMP_R11: [u8; 3] = [0x49, 0xff, 0xe3];

/// The bytes that a trampoline takes if it starts with an `endbr64`. Front ends count on 4 fewer.
const TRACKED_SIZE: u64 = 27;

impl Selector<'_> {
    /// Writes `movabs r11, function`, `movabs r10, chain` and `jmp r11`.
    pub(super) fn write_trampoline(&mut self, [buffer, function, chain]: [Value; 3]) {
        self.needs.executes_stack = true;
        let (function, chain, mut next) = (self.register(function), self.register(chain), self.address(buffer));
        if self.settings.tracks_branches {
            if self.allocated_size(buffer).is_none_or(|size| size < TRACKED_SIZE) {
                self.refuse(format!("with tracked branches, a trampoline needs an `alloca` of {TRACKED_SIZE} bytes"));
            }
            self.emit(Mnemonic::Mov, [Memory(next, Dword), Immediate(ENDBR64)]);
            next = next.plus(4);
        }
        for (opcode, operand) in [(MOVABS_R11, function), (MOVABS_R10, chain)] {
            self.emit(Mnemonic::Mov, [Memory(next, Word), Immediate(opcode)]);
            self.store(operand, Qword, next.plus(2));
            next = next.plus(10);
        }
        for (offset, byte) in (0..).zip(JMP_R11) {
            self.emit(Mnemonic::Mov, [Memory(next.plus(offset), Byte), Immediate((byte as i8).into())]);
        }
    }

    fn allocated_size(&self, pointer: Value) -> Option<u64> {
        let (alloca, Op::Alloca { allocated, .. }) = self.definition(pointer)? else { return None };
        self.context.alloc_size(allocated).checked_mul(self.context.as_u64(self.body.operands(alloca)[0])?)
    }
}
