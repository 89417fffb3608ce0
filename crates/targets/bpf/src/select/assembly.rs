//! Inline assembly, and what its constraint codes mean.

use bezoar_codegen::inline_asm::{Carrier, ConstraintCodes, OperandKind};
use bezoar_codegen::machine::Role;
use bezoar_codegen::select::SelectAssembly;
use bezoar_ir::{ConstraintCode, Context};
use smallvec::{SmallVec, smallvec};

use super::Address;
use super::prelude::*;

pub struct Constraints;

fn named(name: &[u8]) -> Option<Physical> {
    let [b'r' | b'w', digit @ b'0'..=b'9'] = *name else { return None };
    Some(Physical::new(Class::Integer, digit - b'0'))
}

impl ConstraintCodes for Constraints {
    fn operand_kinds(&self, code: ConstraintCode, _: Type) -> SmallVec<[OperandKind; 3]> {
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
        self.push(Payload::Assembly(Box::new(statement)), clobbers);
        Ok(())
    }
}
