//! Vectors of 128, 256 and 512 bits.

mod any_bits;
mod arithmetic;
mod bitwise;
mod compare;
mod convert;
mod halves;
mod lanes;
mod masked;
mod masks;
mod neighbours;
mod planner;
mod select;
mod shuffle;

use bezoar_ir::Intrinsic;

pub use self::planner::shuffle_steps;
use super::prelude::*;
use crate::packed;

impl Selector<'_> {
    /// Selects `inst` if it computes a vector in a way that a scalar would not be.
    pub(super) fn vector(&mut self, inst: Inst) -> Option<Virtual> {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let ty = self.body[inst].ty;
        self.context.as_vector(ty)?;
        Some(match op {
            Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor) => self.bitwise(inst),
            Op::Binary(op) => (self
                .horizontal(inst, Op::Binary(op).into(), [operands[0], operands[1]])
                .or_else(|| self.contracted(inst, op)))
            .unwrap_or_else(|| self.lanewise(inst)),
            Op::Select if self.type_of(operands[0]) != Type::I1 => self.select_lanes(inst),
            Op::Cast(CastOp::SExt) if self.lane_type(operands[0]) == Type::I1 => self.extend_mask(inst),
            Op::Cast(op) => self.convert_lanes(op, operands[0], ty),
            Op::InsertElement => self.insert_lane(inst),
            Op::ShuffleVector => self.slice(inst).unwrap_or_else(|| self.shuffle(inst)),
            _ => match self.body.intrinsic(self.context, inst)? {
                intrinsic @ (Intrinsic::MaskedLoad | Intrinsic::MaskedGather | Intrinsic::MaskedExpandload) => {
                    self.masked_load(intrinsic, [operands[1], operands[2], operands[3]])
                }
                intrinsic @ (Intrinsic::SaddSat | Intrinsic::SsubSat) => self
                    .horizontal(inst, intrinsic.into(), [operands[1], operands[2]])
                    .unwrap_or_else(|| self.lanewise(inst)),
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
}
