//! The code of stack maps, patch points and statepoints, and what their records have to know about the frame.

use bezoar_asm::Isa;
use bezoar_codegen::emit::FrameDescription;
use bezoar_codegen::stack_map::{Callee, Kind, Plan};

use super::{Emitter, linkage};
use crate::asm::{Mnemonic, Register, Size, X86};
use crate::registers::{RBP, RSP, named};

const MOVE_BYTES: u32 = 10;
/// `movabs r11, target` and `call r11`.
pub const PATCH_POINT_CALL_BYTES: u32 = MOVE_BYTES + 3;

impl Emitter<'_, '_> {
    /// Emits the site with this index. `call` emits the call as it would be without a record.
    pub(super) fn recorded_call(&mut self, index: u32, call: impl FnOnce(&mut Self)) {
        let Plan { kind, bytes, callee, .. } = self.function.stack_maps[index as usize];
        if kind != Kind::Statepoint {
            self.note_stack_map(index);
        }
        match (kind, callee) {
            (_, Callee::Nothing) => self.no_ops(bytes),
            (Kind::Statepoint, _) => call(self),
            (_, Callee::Address(address)) => {
                // An assembler may choose a shorter form for a small number.
                self.unit.bytes(&[&[0x49, 0xbb][..], &address.to_le_bytes()].concat());
                self.finish_patch_point(bytes);
            }
            (_, Callee::Operand) => {
                // The target is in `r11` already, and the return address is to be the same in both cases.
                self.no_ops(MOVE_BYTES);
                self.finish_patch_point(bytes);
            }
        }
        // A collector looks a frame up by its return address.
        if kind == Kind::Statepoint {
            self.note_stack_map(index);
        }
    }

    fn finish_patch_point(&mut self, bytes: u32) {
        self.put(Mnemonic::Call, [Register::R11.into()]);
        self.no_ops(bytes - PATCH_POINT_CALL_BYTES);
    }

    fn no_ops(&mut self, bytes: u32) {
        if bytes > 0 {
            let mut code = vec![0; bytes as usize];
            (X86::MACHINE.fill_with_nops)(&mut code);
            self.unit.bytes(&code);
        }
    }

    pub(super) fn list_stack_maps(&mut self) {
        let (depth, slots_depth) = (self.layout.depth, self.layout.slots_depth);
        let from_rsp = (Register::RSP.dwarf_number(), depth - slots_depth);
        let from_rbp = (Register::RBP.dwarf_number(), linkage::record_depth(self.needs) - slots_depth);
        self.emission.finish_stack_maps(&FrameDescription {
            slots_at_statepoints: if self.needs.has_fixed_size { from_rsp } else { from_rbp },
            slots_elsewhere: from_rbp,
            stack_size: self.needs.has_fixed_size.then_some(depth as u64 - 8),
            callee_saved: (self.needs.linkage.preserved | RBP) - RSP,
            register_sizes: [8, (self.hardening.features.vector_bits() / 8) as u8],
            dwarf_number: |register| named(register, Size::Qword).dwarf_number(),
        });
    }
}
