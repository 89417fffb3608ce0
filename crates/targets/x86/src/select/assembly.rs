//! Inline assembly.

use bezoar_codegen::inline_asm::{self, OperandKind, Statement, Unallocated};
use bezoar_codegen::machine::Role;
use bezoar_codegen::registers::Physical;
use bezoar_codegen::select::SelectAssembly;
use bezoar_ir::{Align, Error, Result};

use super::prelude::*;
use crate::constraints::{self, Constraints, Special};
use crate::convention::SYSTEM_V;
use crate::machine_op::Assembly;
use crate::registers::{ALL, RAX, RDX};

impl<'a> SelectAssembly<'a> for Selector<'a> {
    type Address = Address;

    fn assembly_address(&mut self, pointer: Value) -> Address {
        self.address(pointer)
    }

    fn read_assembly_address(&mut self, address: Address) {
        self.read_address(address, Role::LateRead);
    }

    fn pass_unallocated(&mut self, operands: &mut [Unallocated], clobbers: &[&[u8]]) -> Result<()> {
        self.fill_banks(operands, clobbers)
    }
}

impl Selector<'_> {
    pub(super) fn assembly(&mut self, inst: Inst) -> Result<()> {
        let (statement, mut clobbers) =
            bezoar_codegen::select::inline_assembly(self, &Constraints(self.features), inst)?;
        let source = statement.source(self.context);
        let clobbered = inline_asm::clobber_names(&source.parse_constraints()?);
        let specials = specials(&statement, &clobbered)?;
        for argument in &statement.arguments {
            if let inline_asm::Argument::Register { operand, ty, .. } = *argument {
                self.note_size(self.pending_operands()[operand].register, self.size_of(ty));
            }
        }
        // The frame must not be found by a register that the statement changes.
        self.needs.moves_stack |= specials.contains(&Special::StackPointer);
        if source.align_stack {
            self.note_call(Align::ONE);
        }
        let mut exception = None;
        if matches!(self.body.op(inst), Op::Invoke(_)) {
            // The unwinder restores only the registers that a callee preserves.
            clobbers |= ALL - SYSTEM_V.callee_saved;
            exception = Some([RAX, RDX].map(|register| self.output_in(register)));
        }
        let unallocated = statement.unallocated.clone();
        let changes_rbp = specials.contains(&Special::FramePointer);
        self.push(MachineOp::Assembly(Box::new(Assembly { statement, changes_rbp, exception })), clobbers);
        self.empty_banks(inst, &unallocated, &clobbered)
    }

    /// What the statement that is being selected leaves in `fixed`.
    fn output_in(&mut self, fixed: Physical) -> Virtual {
        let is_there = |operand: &&Operand| !operand.is_read() && operand.constraint == Constraint::Fixed(fixed);
        if let Some(operand) = self.pending_operands().iter().find(is_there) {
            return operand.register;
        }
        let register = self.temporary(Class::Integer);
        self.operand(Operand::write(register, Constraint::Fixed(fixed)));
        register
    }

    /// The exception and its selector, on the way from the statement that has just been selected to its successor with
    /// this index.
    pub(super) fn after_assembly(&self, successor: usize) -> Option<[Virtual; 2]> {
        let last = self.ops.iter().rev().find_map(|op| if let MachineOp::Assembly(it) = op { Some(it) } else { None });
        if successor == 0 { None } else { last?.exception }
    }
}

/// The special places that a statement has as operands or as clobbers.
fn specials(statement: &Statement<Address>, clobbers: &[&[u8]]) -> Result<Vec<Special>> {
    let mut specials = Vec::new();
    for argument in &statement.arguments {
        let inline_asm::Argument::Special { number, is_output, .. } = *argument else { continue };
        match Special::numbered(number) {
            Special::Flag(_) if !is_output => return Err(Error::unplaced("a flag can only be an output")),
            special => specials.push(special),
        }
    }
    specials.extend(clobbers.iter().filter_map(|name| match constraints::named(name)? {
        OperandKind::Special(_, number) => Some(Special::numbered(number)),
        _ => None,
    }));
    Ok(specials)
}
