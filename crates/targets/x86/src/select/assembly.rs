//! Inline assembly.

use bezoar_codegen::inline_asm::{self, OperandKind};
use bezoar_codegen::machine::Role;
use bezoar_codegen::select::SelectAssembly;
use bezoar_ir::{Align, ConstraintCode, ConstraintKind, Error, Result};

use super::prelude::*;
use crate::constraints::{self, Constraints, Special};
use crate::machine_op::Assembly;

impl<'a> SelectAssembly<'a> for Selector<'a> {
    type Address = Address;

    fn assembly_address(&mut self, pointer: Value) -> Address {
        self.address(pointer)
    }

    fn read_assembly_address(&mut self, address: Address) {
        self.read_address(address, Role::LateRead);
    }
}

impl Selector<'_> {
    pub(super) fn assembly(&mut self, inst: Inst) -> Result<()> {
        let (statement, clobbers) = bezoar_codegen::select::inline_assembly(self, &Constraints, inst)?;
        let source = statement.source(self.context);
        let is_special = |argument: &_| matches!(argument, inline_asm::Argument::Special { .. });
        if statement.jumps && statement.arguments.iter().any(is_special) {
            return Err(Error::unsupported(
                "inline assembly that jumps cannot have the flags or the x87 stack as operands",
            ));
        }
        for operand in source.parse_constraints()?.iter().filter(|each| each.kind != ConstraintKind::Clobber) {
            if operand.codes().any(|code| matches!(code, ConstraintCode::Named(b"ah" | b"bh" | b"ch" | b"dh"))) {
                return Err(Error::unsupported("an operand of inline assembly cannot be in `ah`, `bh`, `ch` or `dh`"));
            }
        }
        if source.align_stack {
            self.note_call(Align::ONE);
        }
        let mut assembly = Assembly { statement, scratch: None, popped: 0 };
        if assembly.x87_operands().next().is_some() {
            assembly.scratch = Some(self.scratch());
            for clobber in source.parse_constraints()?.iter().filter(|each| each.kind == ConstraintKind::Clobber) {
                if let Some(ConstraintCode::Named(name)) = clobber.codes().next()
                    && let Some(OperandKind::Special(_, number)) = constraints::named(name)
                    && let Special::X87(depth) = Special::numbered(number)
                {
                    assembly.popped |= 1 << depth;
                }
            }
        }
        self.push(MachineOp::Assembly(Box::new(assembly)), clobbers);
        Ok(())
    }
}
