//! Constants in registers, and in the literals beside the code.

use bezoar_ir::{Constant, ConstantKind};

use super::prelude::*;

impl Selector<'_> {
    pub(super) fn constant(&mut self, constant: Constant) -> Virtual {
        let ty = self.context.constant_type(constant);
        if Class::of(ty) == Class::Float {
            let bits = self.vector_bits(constant).unwrap_or_else(|| {
                self.refuse("a vector constant that holds an address is not supported on x86-64".into());
                0
            });
            return self.vector_number(bits, size_of(ty));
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

    /// A vector register whose low `size` is `bits`.
    pub(super) fn vector_number(&mut self, bits: u128, size: Size) -> Virtual {
        let (mnemonic, size) = match (bits, size) {
            (0, _) => return self.produce(Mnemonic::Xorps, Class::Float, Xmmword, Again(Xmmword)),
            (u128::MAX, _) => return self.produce(Mnemonic::Pcmpeqd, Class::Float, Xmmword, Again(Xmmword)),
            (_, Word | Dword) => (Mnemonic::Movss, Dword),
            (_, Qword) => (Mnemonic::Movsd, Qword),
            _ => (Mnemonic::Movaps, Xmmword),
        };
        let literal = self.literal(bits, size);
        self.produce(mnemonic, Class::Float, size, Memory(literal, size))
    }

    /// Aligned memory that holds `size` bytes of `bits`.
    pub(super) fn literal(&mut self, bits: u128, size: Size) -> Address {
        let (literals, literal) = (&mut self.needs.literals, (bits, size.bytes() as u8));
        let number = self.literal_numbers.entry(literal).or_insert_with(|| {
            literals.push(literal);
            literals.len() as u32 - 1
        });
        Base::Literal(*number).into()
    }

    /// A literal for a constant that belongs in a vector register, unless it is quicker to make.
    pub(super) fn float_literal(&mut self, constant: Constant, size: Size) -> Option<Address> {
        if Class::of(self.context.constant_type(constant)) != Class::Float || size.bytes() < 4 {
            return None;
        }
        let bits = self.vector_bits(constant).filter(|&bits| bits != 0)?;
        Some(self.literal(bits, size))
    }

    /// The bits of a float, or of a vector of numbers.
    pub(super) fn vector_bits(&self, constant: Constant) -> Option<u128> {
        match self.context.constant_kind(constant) {
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Some(0),
            ConstantKind::Float(bits) => Some(bits),
            ConstantKind::Int(int) => Some(int.low_bits()),
            _ => {
                let vector = self.context.as_vector(self.context.constant_type(constant))?;
                let width = self.context.bit_size(vector.element);
                (0..u64::from(vector.lanes)).try_fold(0, |bits, lane| {
                    Some(bits | self.vector_bits(self.context.element(constant, lane)?)? << (lane * width))
                })
            }
        }
    }
}
