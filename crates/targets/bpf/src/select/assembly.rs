//! Inline assembly.

use bezoar_codegen::machine::Role;
use bezoar_codegen::select::SelectAssembly;

use super::prelude::*;
use crate::constraints::Constraints;
use crate::machine_op::Address;

impl<'a> SelectAssembly<'a> for Selector<'a> {
    type Address = Address;

    fn assembly_address(&mut self, pointer: Value) -> Address {
        self.address(pointer)
    }

    fn read_assembly_address(&mut self, address: Address) {
        if let Some(register) = address.register() {
            self.operand(Operand { role: Role::LateRead, ..read(register) });
        }
    }

    /// A template that says `r` computes with the whole register.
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
