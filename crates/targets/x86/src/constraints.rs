//! What the constraint codes of inline assembly mean on x86-64.

use crate::asm::{self as asm, Condition, Register};
use bezoar_codegen::inline_asm::{Carrier, ConstraintCodes, OperandKind};
use bezoar_codegen::registers::{Class, Physical, RegisterSet};
use bezoar_ir::{ConstraintCode, Context, Type};
use smallvec::{SmallVec, smallvec};

use crate::registers::*;

/// The locations of operands that the register allocator does not manage.
#[derive(Clone, Copy, PartialEq)]
pub enum Special {
    Flag(Condition),
    /// This far down the x87 stack.
    X87(u8),
}

impl Special {
    const FIRST_X87: u8 = 16;

    pub fn numbered(number: u8) -> Self {
        number.checked_sub(Self::FIRST_X87).map_or_else(|| Self::Flag(Condition::numbered(number)), Self::X87)
    }

    fn operand_kind(self) -> OperandKind {
        match self {
            Self::Flag(condition) => OperandKind::Special(Class::Integer, condition as u8),
            Self::X87(depth) => OperandKind::Special(Class::Float, Self::FIRST_X87 + depth),
        }
    }
}

pub struct Constraints;

impl ConstraintCodes for Constraints {
    fn operand_kinds(&self, code: ConstraintCode, _: Type) -> SmallVec<[OperandKind; 3]> {
        let general = OperandKind::Register(Class::Integer);
        let only = match code {
            ConstraintCode::Class(b"g") => return smallvec![OperandKind::Constant, general, OperandKind::Memory],
            ConstraintCode::Class(b"X") => {
                return smallvec![OperandKind::Constant, general, OperandKind::Register(Class::Float)];
            }
            ConstraintCode::Class(letters) => class(letters),
            ConstraintCode::Named(name) => named(name),
            ConstraintCode::Tied(_) => None,
        };
        only.into_iter().collect()
    }

    fn carrier(&self, context: &Context, ty: Type, class: Class) -> Option<Carrier> {
        if context.is_aggregate(ty) {
            return None;
        }
        let bits = u32::try_from(context.bit_size(ty)).ok()?;
        Some(match (class, bits) {
            (Class::Integer, 64) if ty.is_pointer() => Carrier::One(ty),
            (Class::Integer, ..=64) => Carrier::One(Type::int(bits.next_power_of_two().max(8))),
            (Class::Integer, 128) => Carrier::Pair(Type::I64),
            (Class::Float, ..=128) if ty.is_float() || (ty.is_composite() && bits == 128) => Carrier::One(ty),
            (Class::Float, ..=32) => Carrier::One(Type::FLOAT),
            (Class::Float, ..=64) => Carrier::One(Type::DOUBLE),
            (Class::Float, 128) => Carrier::One(context.vector_type(Type::I64, 2)),
            _ => return None,
        })
    }

    fn second_halves(&self) -> RegisterSet {
        ALL - RSP
    }

    fn clobbered(&self, name: &[u8]) -> RegisterSet {
        if let Some(OperandKind::Fixed(register)) = named(name) { register.into() } else { RegisterSet::EMPTY }
    }
}

fn class(letters: &[u8]) -> Option<OperandKind> {
    Some(match letters {
        b"r" | b"q" | b"l" => OperandKind::Register(Class::Integer),
        b"x" | b"v" | b"Yi" | b"Y2" | b"Yt" => OperandKind::Register(Class::Float),
        b"Q" => OperandKind::Among(RegisterSet::of(&[RAX, RBX, RCX, RDX])),
        b"R" => OperandKind::Among(RegisterSet::of(&[RAX, RBX, RCX, RDX, RSI, RDI])),
        b"a" => OperandKind::Fixed(RAX),
        b"b" => OperandKind::Fixed(RBX),
        b"c" => OperandKind::Fixed(RCX),
        b"d" => OperandKind::Fixed(RDX),
        b"S" => OperandKind::Fixed(RSI),
        b"D" => OperandKind::Fixed(RDI),
        b"Yz" => OperandKind::Fixed(xmm(0)),
        b"t" => Special::X87(0).operand_kind(),
        b"u" => Special::X87(1).operand_kind(),
        b"m" | b"o" | b"V" => OperandKind::Memory,
        b"p" => OperandKind::Address,
        b"i" | b"s" | b"Ws" => OperandKind::Constant,
        b"n" => OperandKind::Number(|_| true),
        b"I" => OperandKind::Number(|number| (0..32).contains(&number)),
        b"J" => OperandKind::Number(|number| (0..64).contains(&number)),
        b"K" => OperandKind::Number(|number| i8::try_from(number).is_ok()),
        b"L" => OperandKind::Number(|number| matches!(number, 0xff | 0xffff | 0xffff_ffff)),
        b"M" => OperandKind::Number(|number| (0..4).contains(&number)),
        b"N" => OperandKind::Number(|number| u8::try_from(number).is_ok()),
        b"O" => OperandKind::Number(|number| (0..128).contains(&number)),
        b"e" => OperandKind::Number(|number| i32::try_from(number).is_ok()),
        b"Z" => OperandKind::Number(|number| u32::try_from(number).is_ok()),
        _ => return None,
    })
}

pub fn named(name: &[u8]) -> Option<OperandKind> {
    let name = str::from_utf8(name).ok()?;
    if let Some(condition) = name.strip_prefix("@cc") {
        return Some(Special::Flag(Condition::named(condition)?).operand_kind());
    } else if let Some(depth) = name.strip_prefix("st") {
        let depth = if depth.is_empty() { 0 } else { depth.trim_matches(['(', ')']).parse().ok()? };
        return (depth < 8).then(|| Special::X87(depth).operand_kind());
    }
    let register = Register::named(&name.replace("zmm", "xmm"))?;
    let class = match register.class() {
        _ if register.number() >= 16 => return None,
        asm::Class::Xmm | asm::Class::Ymm => Class::Float,
        _ if register.is_general() => Class::Integer,
        _ => return None,
    };
    Some(Physical::new(class, register.number())).filter(|&register| register != RSP).map(OperandKind::Fixed)
}
