//! The top of the frame, which links it to its caller's. From high addresses to low:
//!
//! 1. The return address.
//! 2. If a tail call has more stack arguments than we do, room for them, which ends in a copy of the return address.
//!    Unwinders are told of the copy, so they are right even while the arguments are being replaced.
//! 3. With a frame pointer, the caller's `rbp`. This and the word above it are the *frame record*.
//! 4. In Swift's extended frame record, the asynchronous context. A bit in the saved `rbp` says that it is there, so
//!    unwinders are told of a clean copy of that, which comes last.

use bezoar_asm::{Cfi, Section, SectionFlags};
use bezoar_codegen::emit::Emit;

use super::Emitter;
use crate::asm::Size::Qword;
use crate::asm::{Memory, Mnemonic, Operand, Register};
use crate::machine_op::{AsyncContext, Needs};
use crate::registers::{RBP_STAND_IN, named};

/// DWARF's number for the return address.
const RETURN_ADDRESS: u16 = 16;
const EXTENDED_RECORD_BIT: i64 = 60;

/// The distance from the caller's stack pointer to the return address, or to its copy.
fn return_depth(needs: &Needs) -> i32 {
    8 + needs.linkage.growth
}

/// The distance from the caller's stack pointer to the frame record.
#[inline]
pub(super) fn record_depth(needs: &Needs) -> i32 {
    return_depth(needs) + 8
}

/// The distance from the caller's stack pointer to the end of the linkage.
pub(super) fn size(needs: &Needs) -> i32 {
    match (needs.frame_pointer, needs.linkage.async_context) {
        (false, _) => return_depth(needs),
        (true, None) => record_depth(needs),
        (true, Some(_)) => record_depth(needs) + 16,
    }
}

fn word(base: Register, displacement: i32) -> Operand {
    Memory::based(Qword, base, displacement).into()
}

impl Emitter<'_, '_> {
    pub(super) fn build_linkage(&mut self) {
        let growth = self.needs.linkage.growth;
        if growth > 0 {
            self.lower_stack(growth - 8);
            self.cfi(Cfi::DefineCfaOffset(growth.into()));
            self.put(Mnemonic::Push, [word(Register::RSP, growth - 8)]);
            self.cfi(Cfi::DefineCfaOffset(return_depth(self.needs).into()));
            self.note_saved(RETURN_ADDRESS, return_depth(self.needs));
        }
        if self.needs.frame_pointer {
            self.push_frame_record();
        }
    }

    fn push_frame_record(&mut self) {
        let (rbp, depth) = (Register::RBP, record_depth(self.needs));
        if self.needs.linkage.receives_rbp {
            self.put(Mnemonic::Mov, [named(RBP_STAND_IN, Qword).into(), rbp.into()]);
        }
        self.put(Mnemonic::Push, [rbp.into()]);
        self.cfi(Cfi::DefineCfaOffset(depth.into()));
        self.note_saved(rbp.dwarf_number(), depth);
        self.put(Mnemonic::Mov, [rbp.into(), Register::RSP.into()]);
        self.cfi(Cfi::DefineCfaRegister(rbp.dwarf_number()));

        let Some(context) = self.needs.linkage.async_context else { return };
        match context {
            AsyncContext::Parameter => self.put(Mnemonic::Push, [Register::R14.into()]),
            AsyncContext::Null => self.put(Mnemonic::Push, [0.into()]),
        }
        self.put(Mnemonic::Push, [word(rbp, 0)]);
        self.note_saved(rbp.dwarf_number(), depth + 16);
        self.put(Mnemonic::Bts, [word(rbp, 0), EXTENDED_RECORD_BIT.into()]);
    }

    /// Leaves the stack pointer at the return address, or at its copy.
    pub(super) fn pop_frame_record(&mut self) {
        if !self.needs.frame_pointer {
            return;
        }
        if self.needs.linkage.async_context.is_some() {
            self.put(Mnemonic::Btr, [word(Register::RBP, 0), EXTENDED_RECORD_BIT.into()]);
            self.note_saved(Register::RBP.dwarf_number(), record_depth(self.needs));
            self.raise_stack(16);
        }
        self.put(Mnemonic::Pop, [Register::RBP.into()]);
        self.cfi(Cfi::DefineCfa(Register::RSP.dwarf_number(), return_depth(self.needs).into()));
    }

    pub(super) fn return_and_pop(&mut self) {
        let (growth, popped) = (self.needs.linkage.growth, self.needs.linkage.popped);
        match u16::try_from(popped) {
            Ok(bytes) if !self.hardening.returns_by_thunk => {
                if growth > 0 {
                    self.raise_stack(growth);
                    self.note_bare_frame(0);
                }
                self.return_to_caller(bytes);
            }
            _ => {
                self.raise_return_address(popped);
                self.return_to_caller(0);
            }
        }
    }

    /// Jumps, since a shadow stack would not allow a `ret` to there.
    pub(super) fn return_to_handler(&mut self) {
        self.put(Mnemonic::Mov, [Register::RSP.into(), Register::RCX.into()]);
        self.put(Mnemonic::Pop, [Register::RCX.into()]);
        self.transfer(Mnemonic::Jmp, Register::RCX.into(), true);
    }

    /// Tells the linker if the stack has to be executable, and lists the escaped slots by their distances from `rbp`.
    pub(super) fn describe_stack(&mut self) {
        if self.needs.executes_stack {
            self.unit.section(&Section { flags: SectionFlags::EXECUTE, ..Section::STACK_NOTE });
        }
        if self.needs.escaped.is_empty() {
            return;
        }
        let section = self.module_info.table_section(self.global, Section::RODATA);
        self.unit.section(&section);
        self.unit.align(4);
        let (table, start) = (self.module_info.escaped_slots_symbol(self.global), self.unit.here());
        self.unit.alias(table, start);
        for &slot in &self.needs.escaped {
            let distance = self.slot_offset(slot) + record_depth(self.needs);
            self.unit.bytes(&distance.to_le_bytes());
        }
    }

    /// Once the frame is down, puts the return address on top of the stack, `shift` bytes above where it came.
    pub(super) fn raise_return_address(&mut self, shift: i32) {
        let distance = self.needs.linkage.growth + shift;
        if distance > 0 {
            // The address is computed after the stack pointer has risen.
            self.put(Mnemonic::Pop, [word(Register::RSP, distance - 8)]);
            self.note_bare_frame(distance - 8);
            self.raise_stack(distance - 8);
            self.note_bare_frame(0);
        }
    }

    /// Says that all is restored, and that the return address is `distance` bytes above the stack pointer.
    fn note_bare_frame(&mut self, distance: i32) {
        self.cfi(Cfi::DefineCfaOffset((distance + 8).into()));
        self.note_saved(RETURN_ADDRESS, 8);
        let pushed = self.layout.pushed.iter().map(|register| named(register, Qword));
        for register in pushed.chain(self.needs.frame_pointer.then_some(Register::RBP)) {
            self.cfi(Cfi::Restore(register.dwarf_number()));
        }
    }

    /// Gives `rbp` to a callee. Meanwhile the frame pointer is in the second word of the stack arguments, since a
    /// callee may pop the first.
    pub(super) fn lend_frame_pointer(&mut self) {
        const DW_CFA_DEF_CFA_EXPRESSION: u8 = 0x0f;
        const DW_OP_BREG_RSP: u8 = 0x77;
        const DW_OP_DEREF: u8 = 0x06;
        const DW_OP_CONST4U: u8 = 0x0c;
        const DW_OP_PLUS: u8 = 0x22;
        self.put(Mnemonic::Mov, [word(Register::RSP, 8), Register::RBP.into()]);
        let depth = record_depth(self.needs).to_le_bytes();
        let cfa = [&[DW_OP_BREG_RSP, 8, DW_OP_DEREF, DW_OP_CONST4U][..], &depth, &[DW_OP_PLUS]].concat();
        for byte in [DW_CFA_DEF_CFA_EXPRESSION, cfa.len() as u8].into_iter().chain(cfa) {
            self.cfi(Cfi::Escape(byte));
        }
        self.pass_rbp();
    }

    pub(super) fn pass_rbp(&mut self) {
        self.put(Mnemonic::Mov, [Register::RBP.into(), named(RBP_STAND_IN, Qword).into()]);
    }

    pub(super) fn reclaim_frame_pointer(&mut self) {
        self.put(Mnemonic::Mov, [Register::RBP.into(), word(Register::RSP, 8)]);
        self.cfi(Cfi::DefineCfa(Register::RBP.dwarf_number(), record_depth(self.needs).into()));
    }

    pub(super) fn raise_stack(&mut self, bytes: i32) {
        if bytes > 0 {
            self.put(Mnemonic::Add, [Register::RSP.into(), i64::from(bytes).into()]);
        }
    }

    /// Says that a register is saved `depth` bytes below the caller's stack pointer.
    fn note_saved(&mut self, register: u16, depth: i32) {
        self.cfi(Cfi::Offset(register, -i64::from(depth)));
    }
}
