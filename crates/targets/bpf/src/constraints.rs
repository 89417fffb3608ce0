//! What the constraint codes of inline assembly mean on BPF.

use bezoar_codegen::inline_asm::{Carrier, ConstraintCodes, OperandKind};
use bezoar_codegen::registers::{Class, Physical, RegisterSet};
use bezoar_ir::{ConstraintCode, Context, Type};
use smallvec::{SmallVec, smallvec};

pub struct Constraints;

fn named(name: &[u8]) -> Option<Physical> {
    let [b'r' | b'w', digit @ b'0'..=b'9'] = *name else { return None };
    Some(Physical::new(Class::Integer, digit - b'0'))
}

impl ConstraintCodes for Constraints {
    fn operand_kinds(&self, code: ConstraintCode, _: Type) -> SmallVec<[OperandKind; 4]> {
        let register = OperandKind::Register(Class::Integer);
        match code {
            ConstraintCode::Class(b"r" | b"w") => smallvec![register],
            ConstraintCode::Class(b"m" | b"o") => smallvec![OperandKind::Memory],
            ConstraintCode::Class(b"i" | b"s") => smallvec![OperandKind::Constant],
            ConstraintCode::Class(b"n") => smallvec![OperandKind::Number(|_| true)],
            ConstraintCode::Class(b"X" | b"g") => smallvec![OperandKind::Constant, register],
            ConstraintCode::Named(name) => named(name).map(OperandKind::Fixed).into_iter().collect(),
            _ => smallvec![],
        }
    }

    fn carrier(&self, context: &Context, ty: Type, _: Class) -> Option<Carrier> {
        let bits = Some(context.bit_size(ty) as u32).filter(|&bits| bits <= 64 && !context.is_aggregate(ty))?;
        Some(Carrier::One(if ty.is_pointer() { ty } else { Type::int(bits.next_power_of_two().max(8)) }))
    }

    fn clobbered(&self, name: &[u8]) -> RegisterSet {
        named(name).map_or(RegisterSet::EMPTY, Into::into)
    }
}
