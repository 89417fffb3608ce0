//! Inline assembly.

use bezoar_codegen::machine::Role;
use bezoar_codegen::select::SelectAssembly;

use super::prelude::*;
use crate::constraints::Constraints;

impl<'a> SelectAssembly<'a> for Selector<'a> {
    type Address = Virtual;

    fn assembly_address(&mut self, pointer: Value) -> Virtual {
        self.register(pointer)
    }

    fn read_assembly_address(&mut self, register: Virtual) {
        self.operand(Operand { register, role: Role::LateRead, constraint: Constraint::Register });
    }

    fn assembly_input(&mut self, value: Value) -> Virtual {
        self.extended(value, false)
    }
}

impl Selector<'_> {
    pub(super) fn assembly(&mut self, inst: Inst) -> Result<()> {
        let (statement, clobbers) = bezoar_codegen::select::inline_assembly(self, &Constraints, inst)?;
        self.push(MachineOp::Assembly(Box::new(statement)), clobbers);
        Ok(())
    }
}
