//! How the operands of inline assembly are written into its template, under each modifier.

use bezoar_asm::{Expression, Label};
use bezoar_codegen::allocate::Location;
use bezoar_codegen::inline_asm::Argument;
use bezoar_codegen::machine::Block;
use bezoar_ir::Type;

use super::Emitter;
use crate::asm::{Class, Memory, Register, Size};
use crate::constraints::{Bank, Special};
use crate::machine_op::Address;
use crate::registers::{named, size_in};

pub(super) struct OperandPrinter<'s, 'a, 'u> {
    pub emitter: &'s Emitter<'a, 'u>,
    pub locations: &'s [Location],
    /// The labels that stand in for blocks.
    pub exits: &'s [(Block, Label)],
    pub is_intel: bool,
}

impl OperandPrinter<'_, '_, '_> {
    /// `None` if the argument cannot take the modifier.
    pub fn argument(&self, argument: &Argument<Address>, modifier: Option<u8>) -> Option<Vec<u8>> {
        let size = |ty: Type| size_in(self.emitter.module_info.context, ty);
        let allocated = |operand: usize, ty| match self.locations[operand] {
            Location::Register(register) => Some(named(register, size(ty))),
            Location::Slot(_) => None,
        };
        match *argument {
            Argument::Register { second: Some(operand), ty, .. } if modifier == Some(b'H') => {
                self.register(allocated(operand, ty)?, None)
            }
            Argument::Register { operand, ty, .. } => self.register(allocated(operand, ty)?, modifier),
            Argument::Special { number, ty, .. } => {
                self.register(named(Special::numbered(number).register()?, size(ty)), modifier)
            }
            Argument::Unallocated { bank, number, ty } => {
                self.register(Bank::numbered(bank).register(number, size(ty)), modifier)
            }
            // This is how Microsoft's style of statement names a callee, or an array before an index.
            Argument::Memory { constant: Some(value), .. } if self.is_intel && modifier == Some(b'P') => {
                Some(self.spelling(value))
            }
            Argument::Memory { address, operand, .. } => {
                let address = address.plus(if modifier == Some(b'H') { 8 } else { 0 });
                Some(self.memory(self.emitter.memory(&address, Size::Unsized, &mut self.locations[operand..].iter())))
            }
            Argument::Constant(value) => self.constant(value, modifier),
            Argument::Label(block) => {
                let exit = self.exits.iter().find(|exit| exit.0 == block);
                Some(self.spelling(exit.map_or(self.emitter.label(block), |exit| exit.1).into()))
            }
        }
    }

    fn spelling(&self, value: Expression) -> Vec<u8> {
        self.emitter.unit.spelling(value)
    }

    fn constant(&self, value: Expression, modifier: Option<u8>) -> Option<Vec<u8>> {
        let prefix: &[u8] = match (modifier, value.constant()) {
            (Some(b'c' | b'P' | b'p' | b'l'), _) | (Some(b'a'), Some(_)) => b"",
            (Some(b'n'), Some(number)) => return Some(self.spelling(number.wrapping_neg().into())),
            (Some(b'n'), None) => return Some([b"-(", &self.spelling(value)[..], b")"].concat()),
            (Some(b'a'), None) => {
                let displacement = value.addend.try_into().ok()?;
                return Some(self.memory(Memory { displacement, ..Memory::relative(Size::Unsized, value.reference?) }));
            }
            _ if !self.is_intel => b"$",
            (_, Some(_)) => b"",
            (_, None) => b"offset ",
        };
        Some([prefix, &self.spelling(value)].concat())
    }

    fn name(&self, register: Register) -> String {
        format!("{}{}", if self.is_intel { "" } else { "%" }, register.name())
    }

    fn register(&self, own: Register, modifier: Option<u8>) -> Option<Vec<u8>> {
        let text = match modifier {
            None | Some(b'c' | b'P') => self.name(own),
            Some(b'x') if own.is_vector() => self.name(Register::vector(own.number(), Size::Xmmword)),
            Some(b't') if own.is_vector() => self.name(Register::vector(own.number(), Size::Ymmword)),
            Some(b'g') if own.is_vector() => self.name(Register::vector(own.number(), Size::Zmmword)),
            _ if !own.is_general() => return None,
            Some(b'b') => self.name(own.resized(Size::Byte)),
            Some(b'w') => self.name(own.resized(Size::Word)),
            Some(b'k') => self.name(own.resized(Size::Dword)),
            Some(b'q') => self.name(own.resized(Size::Qword)),
            Some(b'h') if own.number() < 4 => self.name(Register::new(Class::HighByte, own.number())),
            Some(b'V') => own.resized(Size::Qword).name().into(),
            Some(b'a') if self.is_intel => format!("[{}]", self.name(own)),
            Some(b'a') => format!("({})", self.name(own)),
            Some(b'A') if self.is_intel => self.name(own),
            Some(b'A') => format!("*{}", self.name(own)),
            _ => return None,
        };
        Some(text.into())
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
        [before.into_bytes(), self.spelling(offset), after.into_bytes()].concat()
    }
}
