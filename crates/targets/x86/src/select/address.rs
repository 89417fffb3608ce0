//! Addressing modes: folds as much of a pointer's computation as fits into the instruction that uses the pointer.

use crate::asm::Register;
use bezoar_codegen::Offset;
use bezoar_codegen::select::GepOffset;
use bezoar_ir::{Constant, ConstantKind, Flags};

use super::prelude::*;

/// The largest displacement that is folded. It leaves room for a frame's size, and for a symbol's place in the image.
const MAX_DISPLACEMENT: i64 = 1 << 22;
/// How many `getelementptr`s are folded into one address.
const MAX_CHAIN: usize = 6;

/// The segment that a pointer of this type is relative to.
#[inline]
pub fn segment(pointer: Type) -> Option<Register> {
    match pointer.address_space()? {
        256 => Some(Register::GS),
        257 => Some(Register::FS),
        258 => Some(Register::SS),
        _ => None,
    }
}

impl Selector<'_> {
    /// The memory that `pointer` points to.
    #[inline]
    pub(super) fn address(&mut self, pointer: Value) -> Address {
        if let Some(slot) = self.slot_of(pointer) {
            return Base::Slot(slot).into();
        }
        let ty = self.type_of(pointer);
        if let Some(space @ 259..) = ty.address_space() {
            self.refuse(format!("memory in address space {space} is not supported on x86-64"));
        }
        Address { segment: segment(ty), ..self.sum_address(pointer, GepOffset::default()) }
    }

    pub(super) fn element_pointer(&mut self, inst: Inst) -> Virtual {
        let sum = self.gep_offset(inst);
        let address = self.sum_address(self.body.operands(inst)[0], sum);
        self.lea(address)
    }

    /// The address as a number, without its segment.
    pub(super) fn lea(&mut self, address: Address) -> Virtual {
        match address {
            Address { base: Base::Register(base), index: None, displacement: 0, .. } => base,
            _ => self.produce(
                Mnemonic::Lea,
                Class::Integer,
                Qword,
                Memory(Address { segment: None, ..address }, Unsized),
            ),
        }
    }

    fn sum_address(&mut self, mut pointer: Value, mut sum: GepOffset) -> Address {
        let mut is_sole_use = true;
        for _ in 0..MAX_CHAIN {
            let Some((inst, Op::GetElementPtr { .. })) = self.definition(pointer) else { break };
            let own = self.gep_offset(inst);
            is_sole_use &= self.has_one_use(inst);
            if !self.is_worth_folding(inst, &own, &sum, is_sole_use) {
                break;
            }
            sum.bytes = sum.bytes.wrapping_add(own.bytes);
            sum.terms.extend(own.terms);
            pointer = self.body.operands(inst)[0];
        }
        let mut address = self.base_address(pointer, &mut sum.bytes);
        for &(index, stride) in sum.terms.iter().rev() {
            let (index, stride) = self.peel(index, stride, &mut sum.bytes, is_sole_use);
            let (index, scale) = self.scaled(index, stride);
            address = self.indexed(address, index, scale);
        }
        self.displaced(address, sum.bytes)
    }

    fn is_worth_folding(&self, inst: Inst, own: &GepOffset, above: &GepOffset, is_sole_use: bool) -> bool {
        let is_in_frame = || self.slot_of(self.body.operands(inst)[0]).is_some();
        match own.terms[..] {
            [] => self.is_only_an_address(inst) || self.is_cheap_offset(inst) || is_in_frame(),
            _ if !self.is_only_an_address(inst) || self.is_hoisted(inst) => false,
            [(index, 1 | 2 | 4 | 8)] if above.terms.is_empty() && self.size(index) == Qword => {
                is_sole_use || self.body.operands(inst)[0].as_constant().is_none() || self.keeps_constants()
            }
            _ => is_sole_use && self.is_local(inst),
        }
    }

    /// Moves a constant that an index is shifted by, or has added to it, into the address.
    fn peel(&self, mut index: Value, mut stride: u64, bytes: &mut i64, is_sole_use: bool) -> (Value, u64) {
        while let Some((inst, Op::Binary(op))) = self.definition(index)
            && (self.is_cheap_offset(inst) || (is_sole_use && self.exclusive(index).is_some()))
            && self.size(index) == Qword
            && let [inner, constant] = self.body.first_operands(inst)
            && let Some(constant) = self.immediate(constant)
        {
            match op {
                _ if self.is_addition(inst) && constant.abs() < 1 << 16 => {
                    *bytes = bytes.wrapping_add(constant.wrapping_mul(stride as i64));
                }
                BinaryOp::Shl if (0..32).contains(&constant) && stride < 1 << 32 => stride <<= constant,
                _ => break,
            }
            index = inner;
        }
        (index, stride)
    }

    pub(super) fn is_addition(&self, inst: Inst) -> bool {
        self.body.op(inst) == Op::Binary(BinaryOp::Add) || self.body[inst].flags.contains(Flags::DISJOINT)
    }

    /// A register and a scale whose product is `index * stride`.
    fn scaled(&mut self, index: Value, stride: u64) -> (Virtual, u8) {
        if stride > 8
            && stride.is_power_of_two()
            && let Some(field) = self.shifted_field(index, stride.ilog2())
        {
            return (field, 1);
        }
        let index =
            if self.size(index) == Qword { self.register(index) } else { self.sign_extended(index, Qword, false) };
        match stride {
            1 | 2 | 4 | 8 => (index, stride as u8),
            _ if stride.trailing_zeros() <= 3 && matches!(stride >> stride.trailing_zeros(), 3 | 5 | 9) => {
                let scale = 1 << stride.trailing_zeros();
                (self.times(index, stride as i64 / scale, Qword), scale as u8)
            }
            _ => (self.times(index, stride as i64, Qword), 1),
        }
    }

    /// `index << shift`, if `index` is a field of a 32-bit word that a shorter shift can leave in that place.
    fn shifted_field(&mut self, index: Value, shift: u32) -> Option<Virtual> {
        let (extension, Op::Cast(CastOp::ZExt)) = self.exclusive(index)? else { return None };
        let with_constant = |value, wanted| {
            let (inst, _) = self.exclusive(value).filter(|&(_, op)| op == Op::Binary(wanted))?;
            let [inner, constant] = self.body.first_operands(inst);
            Some((inner, self.bits(constant)? as u32))
        };
        let field = self.body.operands(extension)[0];
        let (shifted, mask) = with_constant(field, BinaryOp::And).unwrap_or((field, u32::MAX));
        let (word, position) = with_constant(shifted, BinaryOp::LShr)?;
        if self.size(index) != Qword || self.size(word) != Dword || !(shift + 1..32).contains(&position) {
            return None;
        }
        let word = self.register(word);
        let placed = self.combine(Mnemonic::Shr, Dword, word, Immediate((position - shift).into()));
        Some(self.combine(Mnemonic::And, Dword, placed, Immediate(((mask << shift) as i32).into())))
    }

    fn indexed(&mut self, address: Address, index: Virtual, scale: u8) -> Address {
        let address = if address.takes_index() { address } else { self.lea(address).into() };
        Address { index: Some(index), scale, ..address }
    }

    fn displaced(&mut self, address: Address, bytes: i64) -> Address {
        if (-MAX_DISPLACEMENT..MAX_DISPLACEMENT).contains(&bytes) {
            return address.plus(bytes as i32);
        }
        let distance = self.number(bytes);
        self.indexed(address, distance, 1)
    }

    /// The address of `pointer`, except for a constant part that is added to `bytes`.
    fn base_address(&mut self, pointer: Value, bytes: &mut i64) -> Address {
        if let Some(slot) = self.slot_of(pointer) {
            return Base::Slot(slot).into();
        }
        let Some(constant) = pointer.as_constant() else { return self.register(pointer).into() };
        let offset = Offset::of(self.context, constant);
        *bytes = bytes.wrapping_add(offset.bytes);
        match self.context.constant_kind(offset.base) {
            ConstantKind::Global(global) | ConstantKind::NoCfi(global) | ConstantKind::DsoLocalEquivalent(global) => {
                self.global_address(global)
            }
            ConstantKind::BlockAddress { function, label } => {
                self.local_address(self.module_info.block_symbol(function, label), self.is_large_model())
            }
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Base::None.into(),
            _ => {
                match self.module_info.address(offset.base).ok().and_then(|address| address.constant()) {
                    Some(number) => *bytes = bytes.wrapping_add(number),
                    None => self.refuse("this constant pointer is not supported on x86-64".into()),
                }
                Base::None.into()
            }
        }
    }

    pub(super) fn constant_pointer(&mut self, pointer: Constant) -> Virtual {
        let address = self.sum_address(pointer.into(), GepOffset::default());
        self.lea(address)
    }
}
