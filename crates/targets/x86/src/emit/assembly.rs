//! Inline assembly: its text, and the moves to and from the flags, the stack pointer and the frame pointer.

use bezoar_asm::{Dialect, Label};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::inline_asm::Argument;
use bezoar_codegen::machine::Block;
use bezoar_ir::{Error, Result};

use super::Emitter;
use super::template::OperandPrinter;
use crate::asm::Size::{Byte, Dword, Qword, Unsized};
use crate::asm::{Memory, Mnemonic, Register};
use crate::constraints::Special;
use crate::machine_op::{Address, Assembly, Base};
use crate::registers::named;

impl Emitter<'_, '_> {
    pub(super) fn assembly(&mut self, assembly: &Assembly, locations: &[Location]) -> Result<()> {
        let statement = &assembly.statement;
        let source = statement.source(self.module_info.context);
        let exits = self.exits(assembly);
        let printer = OperandPrinter { emitter: self, locations, exits: &exits, is_intel: source.intel_dialect };
        let text = statement.text(&self.emission, |argument, modifier| printer.argument(argument, modifier))?;
        self.enter_assembly(assembly, locations)?;
        let invoke_start = assembly.exception.is_some().then(|| self.unit.here());
        let dialect = if source.intel_dialect { Dialect::Intel } else { Dialect::Gnu };
        self.unit.assemble(&text, dialect).map_err(bezoar_codegen::from_inline_assembly)?;
        if let Some(start) = invoke_start {
            self.note_invoke(start);
        } else if source.may_unwind {
            self.note_call();
        }
        self.leave_assembly(assembly, locations);
        if !statement.jumps {
            return Ok(());
        }
        let mut next = self.function.successors[self.block][0];
        for (block, label) in exits {
            self.jump(self.label(next));
            self.unit.bind(label);
            self.mark_branch_target();
            self.leave_assembly(assembly, locations);
            next = block;
        }
        self.continue_in(next);
        Ok(())
    }

    /// If code has to follow the statement, each label that it may jump to stands for a copy of that code.
    fn exits(&mut self, assembly: &Assembly) -> Vec<(Block, Label)> {
        if specials(assembly, true).next().is_none() && !self.borrows_frame_pointer(assembly) {
            return Vec::new();
        }
        let targets = &self.function.successors[self.block];
        let is_named = |&&block: &&Block| {
            assembly.statement.arguments.iter().any(|it| matches!(*it, Argument::Label(named) if named == block))
        };
        targets.iter().filter(is_named).map(|&block| (block, self.unit.new_label())).collect()
    }

    fn borrows_frame_pointer(&self, assembly: &Assembly) -> bool {
        assembly.changes_rbp && self.needs.frame_pointer && !self.layout.is_naked
    }

    fn enter_assembly(&mut self, assembly: &Assembly, locations: &[Location]) -> Result<()> {
        if self.borrows_frame_pointer(assembly) {
            if assembly.exception.is_some() || (self.needs.moves_stack && loses_frame(assembly)) {
                return Err(Error::unsupported(
                    "this inline assembly cannot have `rbp`, which is needed to find the frame",
                ));
            }
            // Twice keeps the stack aligned.
            for _ in 0..if self.needs.moves_stack { 2 } else { 0 } {
                self.put(Mnemonic::Push, [Register::RBP.into()]);
            }
        }
        // The new stack pointer may be in `rbp`.
        for wanted in [Special::StackPointer, Special::FramePointer] {
            for (special, operand) in specials(assembly, false).filter(|found| found.0 == wanted) {
                let register = named(special.register().expect("only a flag has no register"), Qword);
                self.put(Mnemonic::Mov, [register.into(), self.operand(locations[operand], Qword)]);
            }
        }
        Ok(())
    }

    fn leave_assembly(&mut self, assembly: &Assembly, locations: &[Location]) {
        for (special, operand) in specials(assembly, true) {
            let [byte, dword, qword] = [Byte, Dword, Qword].map(|size| self.operand(locations[operand], size));
            match special {
                Special::Flag(condition) => {
                    self.put(Mnemonic::Setcc(condition), [byte]);
                    self.put(Mnemonic::Movzx, [dword, byte]);
                }
                Special::StackPointer => self.put(Mnemonic::Mov, [qword, Register::RSP.into()]),
                Special::FramePointer => self.put(Mnemonic::Mov, [qword, Register::RBP.into()]),
            }
        }
        if !self.borrows_frame_pointer(assembly) {
            return;
        }
        if self.needs.moves_stack {
            (0..2).for_each(|_| self.put(Mnemonic::Pop, [Register::RBP.into()]));
        } else {
            let (base, displacement) = self.frame_reference(-16);
            self.put(Mnemonic::Lea, [Register::RBP.into(), Memory::based(Unsized, base, displacement).into()]);
        }
    }
}

/// The special inputs or outputs, each with the index of its operand.
fn specials(assembly: &Assembly, outputs: bool) -> impl Iterator<Item = (Special, usize)> {
    assembly.statement.arguments.iter().filter_map(move |argument| match *argument {
        Argument::Special { number, operand, is_output, .. } if is_output == outputs => {
            Some((Special::numbered(number), operand?))
        }
        _ => None,
    })
}

/// Whether a statement that changes `rbp` needs the old value itself, or would not find it on the stack afterwards.
fn loses_frame(assembly: &Assembly) -> bool {
    assembly.statement.arguments.iter().any(|argument| match *argument {
        Argument::Memory { address: Address { base, .. }, .. } => {
            matches!(base, Base::Slot(_) | Base::Incoming | Base::Allocated)
        }
        Argument::Special { number, .. } => Special::numbered(number) == Special::StackPointer,
        _ => false,
    })
}
