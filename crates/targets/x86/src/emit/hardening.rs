//! Emits the hardening that [`crate::hardening`] describes, and the `endbr64`s of Intel's indirect branch tracking.

use crate::asm::{Instruction, Mnemonic, Operand, Prefix, Register, Size, X86};
use bezoar_asm::{Label, Modifier, Reference, Section, SectionFlags};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emission;
use bezoar_codegen::machine::Exit;
use bezoar_codegen::registers::Class;
use bezoar_ir::{self as ir, SideTable};
use rustc_hash::FxHashSet;

use super::{Emitter, registers_among};
use crate::Features;
use crate::registers::named;

/// The places that an `indirectbr`, the unwinder or inline assembly may jump to.
pub(super) fn branch_targets(emission: &Emission<'_, '_, X86>) -> FxHashSet<Label> {
    let (function, mut is_addressed) = (emission.function, SideTable::<ir::Block, bool>::default());
    emission.body.addressed_blocks.iter().for_each(|&(_, block)| is_addressed[block] = true);
    let mut branch_targets = FxHashSet::default();
    for (block, data) in function.blocks.iter() {
        let targets = match data.exit {
            Exit::Indirect => &function.successors[block][..],
            Exit::Call => &function.successors[block][1..],
            _ => &[],
        };
        branch_targets.extend(targets.iter().map(|&target| emission.label(target)));
        if !data.is_edge && is_addressed[data.origin] {
            branch_targets.insert(emission.label(block));
        }
    }
    branch_targets
}

impl Emitter<'_, '_> {
    pub(super) fn patchable_prefix(&mut self) {
        self.patchable_nops(self.hardening.patch_bytes[0]);
    }

    pub(super) fn mark_entry(&mut self) {
        if self.hardening.marks_entry {
            self.mark_branch_target();
        }
        self.patchable_nops(self.hardening.patch_bytes[1]);
        if self.hardening.calls_fentry {
            self.put(Mnemonic::Call, [self.runtime_function("__fentry__")]);
        }
    }

    /// Lets a tracked branch come here.
    pub(super) fn mark_branch_target(&mut self) {
        self.put(Mnemonic::Endbr64, []);
    }

    fn patchable_nops(&mut self, bytes: u32) {
        if bytes > 0 && self.patch.is_none() {
            self.patch = Some(self.unit.here());
        }
        (0..bytes).for_each(|_| self.put(Mnemonic::Nop, []));
    }

    /// Adds the function to the list in which a patcher finds the room.
    pub(super) fn list_patch(&mut self) {
        let Some(patch) = self.patch else { return };
        let name = self.hardening.patch_section.as_deref().filter(|name| !name.is_empty());
        let own = self.module_info.table_section(self.global, Section::DATA);
        let section = Section {
            flags: SectionFlags::DATA,
            group: own.group,
            keeps_duplicates: own.keeps_duplicates,
            linked_to: Some(self.module_info.symbol(self.global)),
            ..Section::named(name.unwrap_or(b"__patchable_function_entries"))
        };
        self.unit.section(&section);
        self.unit.align(8);
        self.unit.address(8, patch);
    }

    fn runtime_function(&self, name: &str) -> Operand {
        Operand::Branch(Reference::new(self.module_info.library_symbol(name), Modifier::Plt))
    }

    /// A call or a jump.
    pub(super) fn transfer(&mut self, mnemonic: Mnemonic, target: Operand, is_tracked: bool) {
        let is_indirect = !matches!(target, Operand::Branch(_));
        let mut instruction = Instruction::new(mnemonic, [target]);
        if is_indirect && !is_tracked && self.settings.tracks_branches {
            instruction.prefix = Some(Prefix::Notrack);
        }
        self.unit.instruction(&instruction);
        if is_indirect && mnemonic == Mnemonic::Jmp {
            self.stop_speculation(Features::HARDEN_JUMPS);
        }
    }

    /// Returns, and pops `bytes` more. A thunk cannot pop any.
    pub(super) fn return_to_caller(&mut self, bytes: u16) {
        const CS: u8 = 0x2e;
        if !self.hardening.returns_by_thunk {
            match bytes {
                0 => self.put(Mnemonic::Ret, []),
                _ => self.put(Mnemonic::Ret, [i64::from(bytes).into()]),
            }
            return self.stop_speculation(Features::HARDEN_RETURNS);
        }
        if self.settings.pads_thunk_jumps {
            self.unit.bytes(&[CS]);
        }
        self.put(Mnemonic::Jmp, [self.runtime_function("__x86_return_thunk")]);
    }

    /// Keeps the processor from running on past a jump, if the `defence` is asked for.
    fn stop_speculation(&mut self, defence: Features) {
        if self.hardening.features.contains(defence) {
            self.put(Mnemonic::Int3, []);
        }
    }

    #[inline]
    pub(super) fn zero_registers(&mut self, carried: &[Location]) {
        let (zeroed, x87) = (self.hardening.zeroed, self.hardening.zeroed_x87);
        (0..x87).for_each(|_| self.put(Mnemonic::Fldz, []));
        (0..x87).for_each(|_| self.put(Mnemonic::Fstp, [Register::st(0).into()]));
        for number in self.hardening.zeroed_masks.clone() {
            self.put(Mnemonic::Kxorw, [Register::mask(number).into(); 3]);
        }
        for number in self.hardening.zeroed_high_vectors.clone() {
            self.put(Mnemonic::Vpxord, [Register::vector(number, Size::Zmmword).into(); 3]);
        }
        if zeroed.is_empty() {
            return;
        }
        for register in (zeroed - registers_among(carried)).iter() {
            let operand = named(register, Size::Dword).into();
            match register.class() {
                Class::Integer => self.put(Mnemonic::Xor, [operand; 2]),
                // Only this encoding clears the upper half too.
                Class::Float if self.hardening.features.contains(Features::AVX) => {
                    self.put(Mnemonic::Vxorps, [operand; 3]);
                }
                Class::Float => self.put(Mnemonic::Xorps, [operand; 2]),
            }
        }
    }
}
