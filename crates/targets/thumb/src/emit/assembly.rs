//! Inline assembly: the text of its operands.

use bezoar_asm::Dialect;
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::inline_asm::{Argument, Statement};
use bezoar_codegen::machine::Virtual;
use bezoar_ir::{Result, Type};

use super::{Emitter, number};

impl<const APPLE: bool> Emitter<'_, '_, APPLE> {
    pub(super) fn assembly(&mut self, statement: &Statement<Virtual>, locations: &[Location]) -> Result<()> {
        let register = |operand: usize| number(locations[operand]);
        let spell = |argument: &Argument<Virtual>, modifier: Option<u8>| {
            let text = match (*argument, modifier) {
                (Argument::Register { operand, ty: Type::FLOAT, .. }, None) => format!("s{}", 2 * register(operand)),
                (Argument::Register { operand, ty: Type::DOUBLE, .. }, None | Some(b'P')) => {
                    format!("d{}", register(operand))
                }
                (Argument::Register { second: Some(operand), .. }, Some(b'R' | b'H'))
                | (Argument::Register { operand, .. }, None | Some(b'Q'))
                | (Argument::Memory { operand, .. }, Some(b'm')) => format!("r{}", register(operand)),
                (Argument::Register { operand, .. }, Some(b'a')) | (Argument::Memory { operand, .. }, None) => {
                    format!("[r{}]", register(operand))
                }
                (Argument::Constant(value), None) if let Some(number) = value.constant() => format!("#{number}"),
                (Argument::Constant(value), Some(b'B')) => (!value.constant()?).to_string(),
                (Argument::Constant(value), Some(b'L')) => (value.constant()? & 0xffff).to_string(),
                (Argument::Constant(value), None | Some(b'c')) => return Some(self.unit.spelling(value)),
                (Argument::Label(block), _) => return Some(self.unit.spelling(self.label(block).into())),
                _ => return None,
            };
            Some(text.into_bytes())
        };
        let text = statement.text(&self.emission, spell)?;
        self.unit.assemble(&text, Dialect::Gnu).map_err(bezoar_codegen::from_inline_assembly)?;
        if statement.jumps {
            self.continue_in(self.function.successors[self.block][0]);
        }
        Ok(())
    }
}
