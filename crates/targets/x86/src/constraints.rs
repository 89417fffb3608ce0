//! What the constraint codes of inline assembly mean on x86-64.

use bezoar_codegen::inline_asm::{Carrier, ConstraintCodes, OperandKind};
use bezoar_codegen::registers::{Class, Physical, RegisterSet};
use bezoar_ir::{ConstraintCode, Context, Type};
use smallvec::{SmallVec, smallvec};

use crate::Features;
use crate::asm::{self, Condition, Register};
use crate::registers::*;

/// The places that only the statement itself may change, so that it moves its operands there and back.
#[derive(Clone, Copy, PartialEq)]
pub enum Special {
    Flag(Condition),
    StackPointer,
    FramePointer,
}

impl Special {
    /// The conditions have the numbers below these.
    const STACK_POINTER: u8 = 16;
    const FRAME_POINTER: u8 = 17;

    pub fn numbered(number: u8) -> Self {
        match number {
            Self::STACK_POINTER => Self::StackPointer,
            Self::FRAME_POINTER => Self::FramePointer,
            _ => Self::Flag(Condition::numbered(number)),
        }
    }

    pub fn register(self) -> Option<Physical> {
        match self {
            Self::Flag(_) => None,
            Self::StackPointer => Some(RSP),
            Self::FramePointer => Some(RBP),
        }
    }

    fn operand_kind(self) -> OperandKind {
        let number = match self {
            Self::Flag(condition) => condition as u8,
            Self::StackPointer => Self::STACK_POINTER,
            Self::FramePointer => Self::FRAME_POINTER,
        };
        OperandKind::Special(Class::Integer, number)
    }
}

/// The sets of registers that hold no value from one IR instruction to the next.
#[derive(Clone, Copy, PartialEq)]
pub enum Bank {
    /// A register's number is its depth in the stack.
    X87,
    Mmx,
    Mask,
    /// The vector registers from 16 on.
    UpperVector,
}

impl Bank {
    pub fn numbered(number: u8) -> Self {
        [Self::X87, Self::Mmx, Self::Mask, Self::UpperVector][usize::from(number)]
    }

    fn operand_kind(self, named: Option<u8>) -> OperandKind {
        let class = if matches!(self, Self::Mmx | Self::Mask) { Class::Integer } else { Class::Float };
        OperandKind::Unallocated { class, bank: self as u8, named }
    }

    /// The name of a register that holds a value of this size.
    pub fn register(self, number: u8, size: asm::Size) -> Register {
        match self {
            Self::X87 => Register::st(number),
            Self::Mmx => Register::new(asm::Class::Mmx, number),
            Self::Mask => Register::mask(number),
            Self::UpperVector => Register::vector(number, size),
        }
    }
}

pub struct Constraints(pub Features);

impl ConstraintCodes for Constraints {
    fn operand_kinds(&self, code: ConstraintCode, ty: Type) -> SmallVec<[OperandKind; 4]> {
        let general = OperandKind::Register(Class::Integer);
        let only = match code {
            ConstraintCode::Class(b"g") => return smallvec![OperandKind::Constant, general, OperandKind::Memory],
            ConstraintCode::Class(b"X") => {
                let (number, register) = (OperandKind::Number(|_| true), OperandKind::Register(Class::of(ty)));
                return smallvec![number, OperandKind::Symbol, register, OperandKind::Memory];
            }
            ConstraintCode::Class(letters) => class(letters),
            // No instruction can move a value to such a register from any other.
            ConstraintCode::Named(b"ah" | b"bh" | b"ch" | b"dh") | ConstraintCode::Tied(_) => None,
            ConstraintCode::Named(name) => named(name),
        };
        only.into_iter().filter(|&kind| self.has(kind, ty)).collect()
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
            (Class::Float, _) if ty.is_float() => Carrier::One(ty),
            (Class::Float, ..=32) => Carrier::One(Type::FLOAT),
            (Class::Float, ..=64) => Carrier::One(Type::DOUBLE),
            (Class::Float, 128 | 256 | 512) if bits <= self.0.vector_bits() => {
                let is_usual =
                    context.as_vector(ty).is_some() && matches!(context.bit_size(context.lane_type(ty)), 32 | 64);
                Carrier::One(if is_usual { ty } else { context.vector_type(Type::I64, bits / 64) })
            }
            _ => return None,
        })
    }

    fn second_halves(&self) -> RegisterSet {
        ALL - RSP
    }

    fn clobbered(&self, name: &[u8]) -> RegisterSet {
        match named(name) {
            Some(OperandKind::Fixed(register)) => register.into(),
            Some(OperandKind::Special(_, number)) => self.special_clobbers(number),
            _ => RegisterSet::EMPTY,
        }
    }

    fn special_clobbers(&self, number: u8) -> RegisterSet {
        if Special::numbered(number) == Special::FramePointer { RBP.into() } else { RegisterSet::EMPTY }
    }
}

impl Constraints {
    /// Whether the processor has such an operand for a value of type `ty`.
    fn has(&self, kind: OperandKind, ty: Type) -> bool {
        let OperandKind::Unallocated { bank, .. } = kind else { return true };
        match Bank::numbered(bank) {
            Bank::X87 => matches!(ty, Type::FLOAT | Type::DOUBLE | Type::X86_FP80 | Type::I32 | Type::I64),
            Bank::Mmx => true,
            Bank::Mask | Bank::UpperVector => self.0.contains(Features::AVX512),
        }
    }
}

fn class(letters: &[u8]) -> Option<OperandKind> {
    Some(match letters {
        b"r" | b"q" | b"l" | b"jr" | b"jR" => OperandKind::Register(Class::Integer),
        b"x" | b"v" | b"Y" | b"Yi" | b"Y2" | b"Yt" => OperandKind::Register(Class::Float),
        b"Q" => OperandKind::Among(RegisterSet::of(&[RAX, RBX, RCX, RDX])),
        b"R" => OperandKind::Among(RegisterSet::of(&[RAX, RBX, RCX, RDX, RSI, RDI])),
        b"a" => OperandKind::Fixed(RAX),
        b"b" => OperandKind::Fixed(RBX),
        b"c" => OperandKind::Fixed(RCX),
        b"d" => OperandKind::Fixed(RDX),
        b"S" => OperandKind::Fixed(RSI),
        b"D" => OperandKind::Fixed(RDI),
        b"A" => OperandKind::FixedPair([RAX, RDX]),
        b"Yz" => OperandKind::Fixed(xmm(0)),
        b"f" => Bank::X87.operand_kind(None),
        b"t" => Bank::X87.operand_kind(Some(0)),
        b"u" => Bank::X87.operand_kind(Some(1)),
        b"y" | b"Ym" => Bank::Mmx.operand_kind(None),
        b"k" | b"Yk" => Bank::Mask.operand_kind(None),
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

/// What the name between braces stands for, as an operand or as a clobber.
pub fn named(name: &[u8]) -> Option<OperandKind> {
    let name = str::from_utf8(name).ok()?;
    if let Some(condition) = name.strip_prefix("@cc") {
        return Some(Special::Flag(Condition::named(condition)?).operand_kind());
    }
    let register = match name.strip_prefix("st").and_then(|depth| depth.parse().ok()) {
        Some(depth @ 0..8) => Register::st(depth),
        _ => Register::named(name)?,
    };
    let number = register.number();
    Some(match register.class() {
        asm::Class::X87 => Bank::X87.operand_kind(Some(number)),
        asm::Class::Mmx => Bank::Mmx.operand_kind(Some(number)),
        asm::Class::Mask => Bank::Mask.operand_kind(Some(number)),
        _ if register.is_vector() && number >= 16 => Bank::UpperVector.operand_kind(Some(number)),
        _ if register.is_vector() => OperandKind::Fixed(xmm(number)),
        _ if !register.is_general() => return None,
        _ => match Physical::new(Class::Integer, number) {
            RSP => Special::StackPointer.operand_kind(),
            RBP => Special::FramePointer.operand_kind(),
            register => OperandKind::Fixed(register),
        },
    })
}
