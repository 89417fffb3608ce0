//! Inline assembly: the text of its operands.

use bezoar_asm::Dialect;
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::inline_asm::{Argument, Statement};
use bezoar_ir::{ConstraintCode, Result};

use super::{Emitter, number};
use crate::asm::FRAME_POINTER;
use crate::machine_op::{Address, Base};

impl<const BIG_ENDIAN: bool> Emitter<'_, '_, BIG_ENDIAN> {
    pub(super) fn assembly(&mut self, statement: &Statement<Address>, locations: &[Location]) -> Result<()> {
        let constraints = statement.source(self.module_info.context).parse_constraints()?;
        let is_half = |argument: &Argument<Address>| {
            let index = statement.arguments.iter().position(|other| std::ptr::eq(other, argument));
            let code = |index: usize| constraints.get(index)?.codes().next();
            let code = index
                .and_then(code)
                .and_then(|it| if let ConstraintCode::Tied(output) = it { code(output) } else { Some(it) });
            matches!(code, Some(ConstraintCode::Class(b"w") | ConstraintCode::Named([b'w', ..])))
        };
        let spell = |argument: &Argument<Address>, modifier: Option<u8>| {
            Some(match *argument {
                Argument::Register { operand, .. } if modifier.is_none() => {
                    format!("{}{}", if is_half(argument) { 'w' } else { 'r' }, number(locations[operand])).into()
                }
                Argument::Memory { address: Address { base: Base::Slot(slot), offset }, .. } => {
                    format!("(r{FRAME_POINTER} {:+})", i32::from(offset) + self.slot_offset(slot)).into()
                }
                Argument::Memory { address, operand, .. } => {
                    format!("(r{} {:+})", number(locations[operand]), address.offset).into()
                }
                Argument::Constant(value) => self.unit.spelling(value),
                Argument::Label(block) => self.unit.spelling(self.label(block).into()),
                _ => return None,
            })
        };
        let text = statement.text(&self.emission, spell)?;
        self.last_constant = None;
        self.unit.assemble(&text, Dialect::Gnu).map_err(bezoar_codegen::from_inline_assembly)?;
        if statement.jumps {
            self.continue_in(self.function.successors[self.block][0]);
        }
        Ok(())
    }
}
