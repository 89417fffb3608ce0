//! Vectors of 128, 256 and 512 bits.

mod arithmetic;
mod bitwise;
mod compare;
mod halves;
mod lanes;
mod masks;
mod select;
mod shuffle;

use bezoar_ir::Intrinsic;

use super::prelude::*;
use crate::packed;

impl Selector<'_> {
    /// Selects `inst` if it computes a vector in a way that a scalar would not be.
    pub(super) fn vector(&mut self, inst: Inst) -> Option<Virtual> {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let lane = self.context.as_vector(self.body[inst].ty)?.element;
        Some(match op {
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => self.bitwise(inst),
            Op::Binary(_) => self.lanewise(inst),
            Op::Select if self.type_of(operands[0]) != Type::I1 => self.select_lanes(inst),
            Op::Cast(CastOp::SExt) if self.lane_type(operands[0]) == Type::I1 => self.extend_mask(inst),
            Op::Cast(op) => match packed::conversion(op, self.lane_type(operands[0]), lane) {
                Some(mnemonic) => self.packed_unary(mnemonic, operands[0]),
                None => self.register(operands[0]),
            },
            Op::InsertElement => self.insert_lane(inst),
            Op::ShuffleVector => self.slice(inst).unwrap_or_else(|| self.shuffle(inst)),
            _ => match self.body.intrinsic(self.context, inst)? {
                // These are selected as for scalars.
                Intrinsic::Fma | Intrinsic::Fmuladd | Intrinsic::Other => return None,
                intrinsic if packed::rounding_control(intrinsic).is_some() => return None,
                _ => self.lanewise(inst),
            },
        })
    }

    fn lane_type(&self, vector: Value) -> Type {
        self.context.lane_type(self.type_of(vector))
    }

    fn lane_bits(&self, vector: Value) -> u32 {
        8 * size_of(self.lane_type(vector)).bytes()
    }

    /// The one of four that suits the lanes of `vector`, from bytes up.
    fn by_lane(&self, vector: Value, choices: [Mnemonic; 4]) -> Mnemonic {
        choices[self.lane_bits(vector).ilog2() as usize - 3]
    }

    fn packed(&mut self, mnemonic: Mnemonic, left: Value, right: Value) -> Virtual {
        let size = self.size(left);
        let (left, right) = (self.register(left), self.register_or_memory(right, size));
        self.combine(mnemonic, size, left, right)
    }

    fn packed_unary(&mut self, mnemonic: Mnemonic, value: Value) -> Virtual {
        let size = self.size(value);
        let source = self.register_or_memory(value, size);
        self.produce(mnemonic, Class::Float, size, source)
    }

    /// A two-address instruction on two vector registers.
    fn join(&mut self, mnemonic: Mnemonic, left: Virtual, right: Virtual) -> Virtual {
        self.combine(mnemonic, Xmmword, left, Anywhere(right, Xmmword))
    }

    /// A two-address instruction with an immediate besides.
    fn join_by(&mut self, mnemonic: Mnemonic, left: Virtual, right: Argument, control: u8) -> Virtual {
        let result = self.temporary(Class::Float);
        self.emit(mnemonic, [Modify(result, left, Xmmword), right, Immediate(control.into())]);
        result
    }

    fn shift_lanes(&mut self, mnemonic: Mnemonic, vector: Virtual, amount: u8) -> Virtual {
        self.combine(mnemonic, Xmmword, vector, Immediate(amount.into()))
    }

    fn with_literal(&mut self, mnemonic: Mnemonic, vector: Virtual, bits: u128) -> Virtual {
        let literal = self.literal(bits, Xmmword);
        self.combine(mnemonic, Xmmword, vector, Memory(literal, Xmmword))
    }
}
