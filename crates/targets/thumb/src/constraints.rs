//! What the constraint codes of inline assembly mean on ARM.

use bezoar_codegen::inline_asm::{Carrier, ConstraintCodes, OperandKind};
use bezoar_codegen::registers::{Class, RegisterSet};
use bezoar_ir::{ConstraintCode, Context, Type};
use smallvec::{SmallVec, smallvec};

use crate::asm::modified_immediate;
use crate::registers::{ALL, LINK, core, double};

pub struct Constraints;

/// The allocated registers that a name covers.
fn named(name: &[u8]) -> RegisterSet {
    let Some((&letter, digits)) = name.split_first() else { return RegisterSet::EMPTY };
    let number = str::from_utf8(digits).ok().and_then(|digits| digits.parse::<u8>().ok());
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
    fn operand_kinds(&self, code: ConstraintCode, _: Type) -> SmallVec<[OperandKind; 4]> {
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
        if context.is_aggregate(ty) {
            return None;
        }
        let bits = u32::try_from(context.bit_size(ty)).ok()?;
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

fn fits(number: u32) -> bool {
    modified_immediate(number).is_some()
}
