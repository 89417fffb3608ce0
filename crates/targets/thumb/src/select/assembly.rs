//! Inline assembly, and what its constraint codes mean.

use bezoar_codegen::inline_asm::{Carrier, ConstraintCodes, OperandKind};
use bezoar_codegen::machine::Role;
use bezoar_codegen::select::SelectAssembly;
use bezoar_ir::{ConstraintCode, Context};
use smallvec::{SmallVec, smallvec};

use super::arithmetic::fits;
use super::prelude::*;
use crate::registers::{ALL, LINK, core, double};

pub struct Constraints;

/// The allocated registers that a name covers.
fn named(name: &[u8]) -> RegisterSet {
    let (&letter, number) = name.split_first().map_or((&0, None), |(letter, digits)| {
        (letter, str::from_utf8(digits).ok().and_then(|it| it.parse::<u8>().ok()))
    });
    ALL & match (letter, number) {
        _ if name == b"lr" => LINK.into(),
        (b'r', Some(number @ ..16)) => core(number).into(),
        (b's', Some(number @ ..32)) => double(number / 2).into(),
        (b'd', Some(number @ ..16)) => double(number).into(),
        (b'q', Some(number @ ..8)) => RegisterSet::of(&[double(2 * number), double(2 * number + 1)]),
        _ => RegisterSet::EMPTY,
    }
}

impl ConstraintCodes for Constraints {
    fn operand_kinds(&self, code: ConstraintCode, _: Type) -> SmallVec<[OperandKind; 3]> {
        let register = OperandKind::Register(Class::Integer);
        smallvec![match code {
            ConstraintCode::Class(b"g" | b"X") => return smallvec![OperandKind::Constant, register],
            ConstraintCode::Class(b"r") => register,
            ConstraintCode::Class(b"l") => OperandKind::Among(RegisterSet::first(Class::Integer, 7)),
            ConstraintCode::Class(b"w" | b"t") => OperandKind::Register(Class::Float),
            ConstraintCode::Class(b"m" | b"o" | b"Q") => OperandKind::Memory,
            ConstraintCode::Class(b"i" | b"s") => OperandKind::Constant,
            ConstraintCode::Class(b"n") => OperandKind::Number(|_| true),
            ConstraintCode::Class(b"I") => OperandKind::Number(|number| fits(number as u32)),
            ConstraintCode::Class(b"J") => OperandKind::Number(|number| (-4095..4096).contains(&number)),
            ConstraintCode::Class(b"K") => OperandKind::Number(|number| fits(!number as u32)),
            ConstraintCode::Class(b"L") => OperandKind::Number(|number| fits((number as u32).wrapping_neg())),
            ConstraintCode::Class(b"M") => OperandKind::Number(|number| (0..=32).contains(&number)),
            ConstraintCode::Class(b"j") => OperandKind::Number(|number| u16::try_from(number).is_ok()),
            // An operand is never in the upper half of a register.
            ConstraintCode::Named(name)
                if name.first() != Some(&b's') || name.last().is_some_and(|digit| digit % 2 == 0) =>
            {
                return named(name).lowest().map(OperandKind::Fixed).into_iter().collect();
            }
            _ => return smallvec![],
        }]
    }

    fn carrier(&self, context: &Context, ty: Type, class: Class) -> Option<Carrier> {
        let bits = u32::try_from(context.bit_size(ty)).ok().filter(|_| !context.is_aggregate(ty))?;
        Some(match (class, bits) {
            (Class::Integer, 32) if ty.is_pointer() => Carrier::One(ty),
            (Class::Integer, ..=32) => Carrier::One(Type::int(bits.next_power_of_two().max(8))),
            (Class::Integer, 64) => Carrier::Pair(Type::I32),
            (Class::Float, 32) => Carrier::One(Type::FLOAT),
            (Class::Float, 64) => Carrier::One(Type::DOUBLE),
            _ => return None,
        })
    }

    fn clobbered(&self, name: &[u8]) -> RegisterSet {
        named(name)
    }

    fn second_halves(&self) -> RegisterSet {
        ALL
    }
}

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
        self.push(Payload::Assembly(Box::new(statement)), clobbers);
        Ok(())
    }
}
