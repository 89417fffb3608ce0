//! The stack frame: its layout, and the code that builds it and takes it down.
//!
//! From high addresses to low: the return address, the frame pointer if there is one, pushed registers, slots, and the
//! stack arguments of calls.

use bezoar_asm::Cfi;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::frame::{Contents, Frame, Slot};
use bezoar_codegen::registers::{Physical, RegisterSet};
use bezoar_ir::{Align, AttributeKind, Attributes, Result};
use bezoar_x86_asm::Size::{Qword, Unsized, Xmmword};
use bezoar_x86_asm::{Condition, Memory, Mnemonic, Operand, Register};

use super::Emitter;
use crate::payload::Needs;
use crate::registers::{GENERAL, VECTOR, named};

const STACK_ALIGN: Align = Align::at_least(16);
/// What a function that calls nothing may use below the stack pointer.
const RED_ZONE: i32 = 128;
/// The stack grows by no more than this between two accesses, where it is probed.
const PAGE: i32 = 4096;

pub struct Layout {
    pushed: RegisterSet,
    saved_vectors: Vec<(Physical, Slot)>,
    /// The distance from the caller's stack pointer to ours, after the pushes and after the whole prologue.
    pushed_depth: i32,
    depth: i32,
    /// The distance from the caller's stack pointer to the first slot.
    pub(super) slots_depth: i32,
    /// The bytes that are kept free for stack arguments.
    outgoing: i32,
    is_probed: bool,
    is_naked: bool,
}

impl Layout {
    /// `saved` are the registers that have to be preserved, apart from a frame pointer.
    pub fn new(frame: &mut Frame, saved: RegisterSet, needs: &Needs, attributes: &Attributes) -> Result<Self> {
        let save = |register| (register, frame.new_slot(16, STACK_ALIGN, Contents::Spill));
        let saved_vectors = (saved & VECTOR).iter().map(save).collect();
        let pushed = saved & GENERAL;
        let pushed_depth = 8 * (1 + i32::from(needs.frame_pointer) + pushed.iter().count() as i32);
        let slot_bytes = frame.lay_out()?;
        let outgoing = STACK_ALIGN.round_up(needs.outgoing) as i32;
        let slots_depth = STACK_ALIGN.round_up(u64::from(slot_bytes) + pushed_depth as u64) as i32;
        let is_leaf = needs.call_align.is_none() && !needs.moves_stack;
        let has_red_zone = !attributes.has(AttributeKind::NoRedZone) && slots_depth - pushed_depth <= RED_ZONE;
        Ok(Self {
            pushed,
            saved_vectors,
            pushed_depth,
            depth: if is_leaf && (has_red_zone || slot_bytes == 0) { pushed_depth } else { slots_depth + outgoing },
            slots_depth,
            outgoing,
            is_probed: attributes.string("probe-stack").is_some(),
            is_naked: attributes.has(AttributeKind::Naked),
        })
    }

    /// Whether the prologue has a loop, which takes `r11`.
    pub fn probes_pages(&self) -> bool {
        self.is_probed && self.depth - self.pushed_depth >= PAGE
    }
}

/// Addresses.
impl Emitter<'_, '_> {
    /// The register and displacement for what is `offset` bytes from the caller's stack pointer.
    #[inline]
    pub(super) fn frame_place(&self, offset: i32) -> (Register, i32) {
        if self.needs.moves_stack { (Register::RBP, offset + 16) } else { (Register::RSP, offset + self.layout.depth) }
    }

    pub(super) fn outgoing_size(&self) -> i32 {
        self.layout.outgoing
    }
}

/// Code.
impl Emitter<'_, '_> {
    pub(super) fn build_frame(&mut self) {
        if self.layout.is_naked {
            return;
        }
        let mut depth = 8;
        if self.needs.frame_pointer {
            self.push(Register::RBP, &mut depth);
            self.put(Mnemonic::Mov, [Register::RBP.into(), Register::RSP.into()]);
            self.cfi(Cfi::DefineCfaRegister(Register::RBP.dwarf_number()));
        }
        for register in self.layout.pushed.iter() {
            self.push(named(register, Qword), &mut depth);
        }
        let bytes = self.layout.depth - depth;
        if self.layout.probes_pages() {
            self.probe_pages(bytes / PAGE, depth);
            self.lower_stack(bytes % PAGE);
        } else {
            self.lower_stack(bytes);
        }
        if bytes > 0 {
            self.note_depth(self.layout.depth);
        }
        self.realign_stack();
        for index in 0..self.layout.saved_vectors.len() {
            let (register, slot) = self.layout.saved_vectors[index];
            self.put(Mnemonic::Movaps, [self.slot_memory(slot, Xmmword).into(), named(register, Xmmword).into()]);
        }
    }

    fn push(&mut self, register: Register, depth: &mut i32) {
        self.put(Mnemonic::Push, [register.into()]);
        *depth += 8;
        if *depth == 16 || !self.needs.frame_pointer {
            self.cfi(Cfi::DefineCfaOffset((*depth).into()));
        }
        self.cfi(Cfi::Offset(register.dwarf_number(), -i64::from(*depth)));
    }

    fn lower_stack(&mut self, bytes: i32) {
        if bytes > 0 {
            self.put(Mnemonic::Sub, [Register::RSP.into(), i64::from(bytes).into()]);
        }
    }

    fn realign_stack(&mut self) {
        if let Some(align) = self.needs.call_align.filter(|&align| align > STACK_ALIGN) {
            self.put(Mnemonic::And, [Register::RSP.into(), (-(align.bytes() as i64)).into()]);
        }
    }

    fn note_depth(&mut self, depth: i32) {
        if !self.needs.frame_pointer {
            self.cfi(Cfi::DefineCfaOffset(depth.into()));
        }
    }

    /// Lowers the stack a page at a time. Meanwhile the frame is found from the register that holds the goal.
    fn probe_pages(&mut self, pages: i32, depth: i32) {
        let goal = Register::R11;
        self.put(Mnemonic::Lea, [goal.into(), Memory::based(Unsized, Register::RSP, -pages * PAGE).into()]);
        if !self.needs.frame_pointer {
            self.cfi(Cfi::DefineCfa(goal.dwarf_number(), (depth + pages * PAGE).into()));
        }
        let again = self.unit.here();
        self.probe_page();
        self.put(Mnemonic::Cmp, [Register::RSP.into(), goal.into()]);
        self.jump_if(Condition::NotEqual, again);
        if !self.needs.frame_pointer {
            self.cfi(Cfi::DefineCfaRegister(Register::RSP.dwarf_number()));
        }
    }

    fn probe_page(&mut self) {
        self.lower_stack(PAGE);
        self.touch_stack();
    }

    fn touch_stack(&mut self) {
        self.put(Mnemonic::Or, [Memory::based(Qword, Register::RSP, 0).into(), 0.into()]);
    }

    /// Lowers the stack pointer by `bytes`, a register that may be destroyed.
    pub(super) fn allocate(&mut self, bytes: Operand) {
        if self.layout.is_probed {
            let (again, rest) = (self.unit.here(), self.unit.new_label());
            self.touch_stack();
            self.put(Mnemonic::Cmp, [bytes, i64::from(PAGE).into()]);
            self.jump_if(Condition::Below, rest);
            self.lower_stack(PAGE);
            self.put(Mnemonic::Sub, [bytes, i64::from(PAGE).into()]);
            self.jump(again);
            self.unit.bind(rest);
        }
        self.put(Mnemonic::Sub, [Register::RSP.into(), bytes]);
        self.realign_stack();
        if self.layout.is_probed {
            self.touch_stack();
        }
    }

    /// Takes the frame down, and emits the instruction that leaves the function.
    pub(super) fn leave<const N: usize>(&mut self, mnemonic: Mnemonic, operands: [Operand; N]) {
        if self.layout.is_naked || (self.layout.depth == 8 && self.layout.saved_vectors.is_empty()) {
            return self.put(mnemonic, operands);
        }
        let is_followed = !self.is_at_end();
        if is_followed {
            self.cfi(Cfi::RememberState);
        }
        self.take_down_frame();
        self.put(mnemonic, operands);
        if is_followed {
            self.cfi(Cfi::RestoreState);
        }
    }

    fn take_down_frame(&mut self) {
        for index in 0..self.layout.saved_vectors.len() {
            let (register, slot) = self.layout.saved_vectors[index];
            self.put(Mnemonic::Movaps, [named(register, Xmmword).into(), self.slot_memory(slot, Xmmword).into()]);
        }
        let mut depth = self.layout.pushed_depth;
        if self.needs.moves_stack {
            self.put(Mnemonic::Lea, [Register::RSP.into(), Memory::based(Unsized, Register::RBP, 16 - depth).into()]);
        } else if self.layout.depth > depth {
            self.put(Mnemonic::Add, [Register::RSP.into(), i64::from(self.layout.depth - depth).into()]);
            self.note_depth(depth);
        }
        for number in (0..16).rev() {
            if self.layout.pushed.contains(Physical::new(bezoar_codegen::registers::Class::Integer, number)) {
                self.put(Mnemonic::Pop, [Register::general(number, Qword).into()]);
                depth -= 8;
                self.note_depth(depth);
            }
        }
        if self.needs.frame_pointer {
            self.put(Mnemonic::Pop, [Register::RBP.into()]);
            self.cfi(Cfi::DefineCfa(Register::RSP.dwarf_number(), 8));
        }
    }

    fn cfi(&mut self, cfi: Cfi) {
        if self.describes_frame {
            self.unit.cfi(cfi);
        }
    }
}
