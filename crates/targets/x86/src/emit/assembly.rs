//! Inline assembly: the text of its operands, and the moves to and from the flags and the x87 stack.

use crate::asm::{self as asm, Memory, Mnemonic, Register, Size};
use bezoar_asm::{Dialect, Expression};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::emit::Emit;
use bezoar_codegen::inline_asm::Argument;
use bezoar_codegen::registers::Class;
use bezoar_ir::{Result, Type};

use super::Emitter;
use crate::constraints::Special;
use crate::machine_op::{Address, Assembly};
use crate::registers::{named, size_in, size_of};

impl Emitter<'_, '_> {
    pub(super) fn assembly(&mut self, assembly: &Assembly, locations: &[Location]) -> Result<()> {
        let statement = &assembly.statement;
        let is_intel = statement.source(self.module_info.context).intel_dialect;
        let printer = OperandPrinter { emitter: self, locations, is_intel };
        let text = statement.text(&self.emission, |argument, modifier| printer.argument(argument, modifier))?;
        let mut x87_operands: Vec<_> = assembly.x87_operands().collect();
        x87_operands.sort_unstable_by_key(|operand| operand.depth);
        let scratch = |emitter: &Self, size| {
            assembly
                .scratch
                .map(|slot| emitter.memory(&slot, size, &mut [].iter()).into())
                .expect("x87 operands have a slot")
        };
        for input in x87_operands.iter().rev().filter(|operand| !operand.is_output) {
            self.put(
                self.vector_move(),
                [scratch(self, Size::Xmmword), self.operand(locations[input.operand], Size::Xmmword)],
            );
            self.put(Mnemonic::Fld, [scratch(self, size_of(input.ty))]);
        }
        let dialect = if is_intel { Dialect::Intel } else { Dialect::Gnu };
        self.unit.assemble(&text, dialect).map_err(bezoar_codegen::from_inline_assembly)?;
        let mut popped = assembly.popped;
        for output in x87_operands.iter().filter(|operand| operand.is_output) {
            self.put(Mnemonic::Fstp, [scratch(self, size_of(output.ty))]);
            self.put(
                self.vector_move(),
                [self.operand(locations[output.operand], Size::Xmmword), scratch(self, Size::Xmmword)],
            );
            popped |= 1 << output.depth;
        }
        for _ in x87_operands.iter().filter(|operand| !operand.is_output && popped >> operand.depth & 1 == 0) {
            self.put(Mnemonic::Fstp, [Register::st(0).into()]);
        }
        self.take_flags(&statement.arguments, locations);
        if statement.jumps {
            self.continue_in(self.function.successors[self.block][0]);
        }
        Ok(())
    }

    fn take_flags(&mut self, arguments: &[Argument<Address>], locations: &[Location]) {
        for argument in arguments {
            if let Argument::Special { number, operand, is_output: true, .. } = *argument
                && let Special::Flag(condition) = Special::numbered(number)
            {
                let [byte, whole] = [Size::Byte, Size::Dword].map(|size| self.operand(locations[operand], size));
                self.put(Mnemonic::Setcc(condition), [byte]);
                self.put(Mnemonic::Movzx, [whole, byte]);
            }
        }
    }
}

struct OperandPrinter<'s, 'a, 'u> {
    emitter: &'s Emitter<'a, 'u>,
    locations: &'s [Location],
    is_intel: bool,
}

impl OperandPrinter<'_, '_, '_> {
    fn argument(&self, argument: &Argument<Address>, modifier: Option<u8>) -> Option<Vec<u8>> {
        let spelling = |value| self.emitter.unit.spelling(value);
        Some(match (*argument, modifier) {
            (Argument::Register { second: Some(operand), ty, .. }, Some(b'H')) => {
                self.register(operand, ty, None)?.into()
            }
            (Argument::Register { operand, ty, .. }, _) => self.register(operand, ty, modifier)?.into(),
            (Argument::Special { number, .. }, None) => match Special::numbered(number) {
                Special::X87(depth) => self.name(Register::st(depth)).into(),
                Special::Flag(_) => return None,
            },
            (Argument::Special { .. }, _) => return None,
            (Argument::Memory { address, operand }, _) => {
                let address = address.plus(if modifier == Some(b'H') { 8 } else { 0 });
                self.memory(self.emitter.memory(&address, Size::Unsized, &mut self.locations[operand..].iter()))
            }
            (Argument::Constant(value), Some(b'c' | b'P' | b'p' | b'l')) => spelling(value),
            (Argument::Constant(value), Some(b'n')) => spelling(value.constant()?.wrapping_neg().into()),
            (Argument::Constant(value), Some(b'a')) if value.constant().is_some() => spelling(value),
            (Argument::Constant(value), Some(b'a')) => self.memory(Memory {
                displacement: value.addend as i32,
                ..Memory::relative(Size::Unsized, value.reference?)
            }),
            (Argument::Constant(value), _) => match (self.is_intel, value.constant()) {
                (false, _) => [b"$", &spelling(value)[..]].concat(),
                (true, Some(_)) => spelling(value),
                (true, None) => [b"offset ", &spelling(value)[..]].concat(),
            },
            (Argument::Label(block), _) => spelling(self.emitter.label(block).into()),
        })
    }

    fn name(&self, register: Register) -> String {
        format!("{}{}", if self.is_intel { "" } else { "%" }, register.name())
    }

    fn register(&self, operand: usize, ty: Type, modifier: Option<u8>) -> Option<String> {
        let Location::Register(register) = self.locations[operand] else { return None };
        let own = named(register, size_in(self.emitter.module_info.context, ty));
        Some(match (register.class(), modifier) {
            (_, None) | (Class::Float, Some(b'x')) => self.name(own),
            (Class::Float, Some(b't')) => self.name(Register::new(asm::Class::Ymm, own.number())),
            (Class::Integer, Some(b'b')) => self.name(own.resized(Size::Byte)),
            (Class::Integer, Some(b'w')) => self.name(own.resized(Size::Word)),
            (Class::Integer, Some(b'k')) => self.name(own.resized(Size::Dword)),
            (Class::Integer, Some(b'q')) => self.name(own.resized(Size::Qword)),
            (Class::Integer, Some(b'h')) if own.number() < 4 => {
                self.name(Register::new(asm::Class::HighByte, own.number()))
            }
            (Class::Integer, Some(b'a')) if self.is_intel => format!("[{}]", self.name(own)),
            (Class::Integer, Some(b'a')) => format!("({})", self.name(own)),
            (Class::Integer, Some(b'A')) => format!("*{}", self.name(own)),
            (_, Some(b'V')) => own.name().into(),
            (_, Some(b'P')) => self.name(own),
            _ => return None,
        })
    }

    fn memory(&self, memory: Memory) -> Vec<u8> {
        let offset = Expression { reference: memory.target, base: None, addend: memory.displacement.into() };
        let segment = memory.segment.map(|segment| self.name(segment) + ":").unwrap_or_default();
        let (base, index, scale) =
            (memory.base.map(|base| self.name(base)), memory.index.map(|index| self.name(index)), memory.scale);
        let (before, after) = if self.is_intel {
            let terms: String = base
                .into_iter()
                .chain(index.map(|index| format!("{index}*{scale}")))
                .map(|term| term + " + ")
                .collect();
            (format!("{segment}[{terms}"), "]".into())
        } else {
            let inside = base.unwrap_or_default() + &index.map(|index| format!(",{index},{scale}")).unwrap_or_default();
            (segment, if inside.is_empty() { inside } else { format!("({inside})") })
        };
        [before.into_bytes(), self.emitter.unit.spelling(offset), after.into_bytes()].concat()
    }
}
