//! Constants in registers, and in the literals beside the code.

use bezoar_ir::{Constant, ConstantKind};

use super::prelude::*;
use crate::Features;
use crate::machine_op::Literal;

impl Selector<'_> {
    pub(super) fn constant(&mut self, constant: Constant) -> Virtual {
        let ty = self.context.constant_type(constant);
        if Class::of(ty) == Class::Float {
            let bytes = self.constant_bytes(constant).unwrap_or_else(|| {
                self.refuse("a vector constant that holds an address is not supported on x86-64".into());
                Literal::new()
            });
            return self.vector_of_bytes(bytes, self.size_of(ty));
        }
        match self.bits(constant.into()) {
            // Narrow constants are extended with zeros, so that they are known to be.
            Some(bits) => self.number(bits & (u64::MAX >> (64 - 8 * size_of(ty).bytes())) as i64),
            None => self.constant_pointer(constant),
        }
    }

    /// A register with all 64 bits of `value`.
    pub(super) fn number(&mut self, value: i64) -> Virtual {
        match value {
            0 => self.produce(Mnemonic::Xor, Class::Integer, Dword, Again(Dword)),
            1..=0xffff_ffff => self.produce(Mnemonic::Mov, Class::Integer, Dword, Immediate(value)),
            _ => self.produce(Mnemonic::Mov, Class::Integer, Qword, Immediate(value)),
        }
    }

    /// A vector register whose low `size` is `bits`, in each 16 bytes of that.
    pub(super) fn vector_number(&mut self, bits: u128, size: Size) -> Virtual {
        self.vector_of_bytes(repeated(bits, size), size)
    }

    /// A vector register whose low `size` is `bytes`, with zeros after them.
    pub(super) fn vector_of_bytes(&mut self, mut bytes: Literal, size: Size) -> Virtual {
        if bytes.iter().all(|&byte| byte == 0) {
            let zero = self.produce(Mnemonic::Xorps, Class::Float, Xmmword, Again(Xmmword));
            self.note_size(zero, size);
            return zero;
        }
        let is_all_ones = bytes.iter().all(|&byte| byte == 0xff);
        let (mnemonic, size) = match size {
            Zmmword if is_all_ones => {
                let ones = self.temporary(Class::Float);
                self.emit(Mnemonic::Vpternlogd, [Write(ones, size), Again(size), Again(size), Immediate(0xff)]);
                return ones;
            }
            Xmmword | Ymmword if is_all_ones && (size == Xmmword || self.features.contains(Features::AVX2)) => {
                return self.produce(Mnemonic::Pcmpeqd, Class::Float, size, Again(size));
            }
            Word | Dword => (Mnemonic::Movss, Dword),
            Qword => (Mnemonic::Movsd, Qword),
            Ymmword | Zmmword => (Mnemonic::Movaps, size),
            _ => (Mnemonic::Movaps, Xmmword),
        };
        bytes.resize(size.bytes() as usize, 0);
        let literal = self.literal_bytes(&bytes);
        self.produce(mnemonic, Class::Float, size, Memory(literal, size))
    }

    /// An operand of `size` bytes of `bits`, which repeat after 16.
    pub(super) fn vector_operand(&mut self, bits: u128, size: Size) -> Argument {
        if self.keeps_constants() {
            Anywhere(self.vector_number(bits, size), size)
        } else {
            Memory(self.literal_bytes(&repeated(bits, size)), size)
        }
    }

    pub(super) fn literal_bytes(&mut self, bytes: &[u8]) -> Address {
        let literals = &mut self.needs.literals;
        let number = self.literal_numbers.entry(Literal::from_slice(bytes)).or_insert_with_key(|literal| {
            literals.push(literal.clone());
            literals.len() as u32 - 1
        });
        Base::Literal(*number).into()
    }

    /// A literal for a constant that belongs in a vector register, unless it is quicker to make or to keep.
    pub(super) fn float_literal(&mut self, constant: Constant, size: Size) -> Option<Address> {
        if Class::of(self.context.constant_type(constant)) != Class::Float || size.bytes() < 4 || self.keeps_constants()
        {
            return None;
        }
        let mut bytes = self.constant_bytes(constant).filter(|bytes| bytes.iter().any(|&byte| byte != 0))?;
        bytes.resize(size.bytes() as usize, 0);
        Some(self.literal_bytes(&bytes))
    }

    /// The bytes of a float, or of a vector of numbers.
    pub(super) fn constant_bytes(&self, constant: Constant) -> Option<Literal> {
        let ty = self.context.constant_type(constant);
        let bits = match self.context.constant_kind(constant) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => 0,
            ConstantKind::Float(bits) => bits,
            ConstantKind::Int(int) => int.low_bits(),
            _ => {
                let lane = |index| self.constant_bytes(self.context.element(constant, index)?);
                return (0..self.context.as_vector(ty)?.lanes.into()).try_fold(Literal::new(), |mut bytes, index| {
                    bytes.extend_from_slice(&lane(index)?);
                    Some(bytes)
                });
            }
        };
        Some(repeated(bits, self.size_of(ty)))
    }
}

fn repeated(bits: u128, size: Size) -> Literal {
    bits.to_le_bytes().into_iter().cycle().take(size.bytes() as usize).collect()
}
