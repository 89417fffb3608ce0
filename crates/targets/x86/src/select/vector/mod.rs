//! Vectors of 128 bits.

mod lanes;
mod shuffle;

use bezoar_ir::{FloatPredicate, IntPredicate, Intrinsic};
use bezoar_legalise::{Action, uniform_int};

use super::prelude::*;
use crate::packed;

impl Selector<'_> {
    /// Selects `inst` if it computes a vector in a way that a scalar would not be.
    pub(super) fn vector(&mut self, inst: Inst) -> Option<Virtual> {
        let (op, operands) = (self.body.op(inst), self.body.operands(inst));
        let lane = self.context.as_vector(self.body[inst].ty)?.element;
        Some(match op {
            Op::Binary(op) => self.packed_binary(op, lane, operands[0], operands[1]),
            Op::Cast(CastOp::SExt) => self.packed_comparison(operands[0].as_inst()?),
            Op::Cast(op) => match packed::conversion(op, self.lane_type(operands[0]), lane) {
                Some(mnemonic) => self.packed_unary(mnemonic, operands[0]),
                None => self.register(operands[0]),
            },
            Op::InsertElement => self.insert_lane(inst),
            Op::ShuffleVector => self.shuffle(inst),
            _ => match self.body.intrinsic(self.context, inst)? {
                intrinsic @ (Intrinsic::Abs | Intrinsic::Sqrt) => {
                    self.packed_unary(self.packed_instruction(intrinsic, lane), operands[1])
                }
                // These are selected as for scalars.
                Intrinsic::Fma | Intrinsic::Fmuladd => return None,
                intrinsic if packed::rounding_control(intrinsic).is_some() => return None,
                intrinsic => self.packed(self.packed_instruction(intrinsic, lane), operands[1], operands[2]),
            },
        })
    }

    fn lane_type(&self, vector: Value) -> Type {
        self.context.lane_type(self.type_of(vector))
    }

    fn packed_instruction(&self, action: impl Into<Action>, lane: Type) -> Mnemonic {
        packed::instruction(self.features, action.into(), lane).expect("the legaliser leaves only what SSE does")
    }

    fn packed(&mut self, mnemonic: Mnemonic, left: Value, right: Value) -> Virtual {
        let (left, right) = (self.register(left), self.register_or_memory(right, Xmmword));
        self.combine(mnemonic, Xmmword, left, right)
    }

    fn packed_unary(&mut self, mnemonic: Mnemonic, value: Value) -> Virtual {
        let source = self.register_or_memory(value, Xmmword);
        self.produce(mnemonic, Class::Float, Xmmword, source)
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

    fn packed_binary(&mut self, op: BinaryOp, lane: Type, left: Value, right: Value) -> Virtual {
        let mnemonic = self.packed_instruction(Op::Binary(op), lane);
        if op.is_shift() {
            let amount = uniform_int(self.context, right).expect("a legal shift is by one constant");
            let left = self.register(left);
            return self.shift_lanes(mnemonic, left, amount.low_bits() as u8);
        }
        let (left, right) = if op.is_commutative() { self.commuted(left, right) } else { (left, right) };
        match (op, self.complemented(left), self.complemented(right)) {
            (BinaryOp::And, Some(inner), _) => self.packed(Mnemonic::Pandn, inner, right),
            (BinaryOp::And, _, Some(inner)) => self.packed(Mnemonic::Pandn, inner, left),
            _ => self.packed(mnemonic, left, right),
        }
    }

    fn complemented(&self, value: Value) -> Option<Value> {
        let (inst, Op::Binary(BinaryOp::Xor)) = self.exclusive(value)? else { return None };
        let [inner, mask] = self.body.first_operands(inst);
        uniform_int(self.context, mask)?.is_all_ones().then_some(inner)
    }

    /// All ones in the lanes where the comparison holds.
    fn packed_comparison(&mut self, comparison: Inst) -> Virtual {
        let (op, [left, right]) = (self.body.op(comparison), self.body.first_operands(comparison));
        match (op, packed::instruction(self.features, op.into(), self.lane_type(left))) {
            (Op::FCmp(predicate), Some(mnemonic)) => {
                let (left, right) = (self.register(left), self.register(right));
                self.compare_float_lanes(mnemonic, predicate, left, right)
            }
            (_, Some(mnemonic)) => self.packed(mnemonic, left, right),
            (Op::ICmp(IntPredicate::Eq), None) => {
                let halves = self.packed(Mnemonic::Pcmpeqd, left, right);
                let swapped = self.permute(Mnemonic::Pshufd, halves, [1, 0, 3, 2]);
                self.join(Mnemonic::Pand, halves, swapped)
            }
            _ => self.greater_quadwords(left, right),
        }
    }

    /// The upper halves decide. Where they are equal, the borrow from subtracting the lower halves does.
    fn greater_quadwords(&mut self, left: Value, right: Value) -> Virtual {
        let (left, right) = (self.register(left), self.register(right));
        let (borrow, equal) = (self.join(Mnemonic::Psubq, right, left), self.join(Mnemonic::Pcmpeqd, left, right));
        let (by_lower, by_upper) =
            (self.join(Mnemonic::Pand, borrow, equal), self.join(Mnemonic::Pcmpgtd, left, right));
        let upper = self.join(Mnemonic::Por, by_lower, by_upper);
        self.permute(Mnemonic::Pshufd, upper, [1, 1, 3, 3])
    }

    fn compare_float_lanes(
        &mut self,
        mnemonic: Mnemonic,
        predicate: FloatPredicate,
        left: Virtual,
        right: Virtual,
    ) -> Virtual {
        use FloatPredicate::*;
        // In the order of their encodings.
        if let Some(code) = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord].iter().position(|&own| own == predicate) {
            return self.join_by(mnemonic, left, Anywhere(right, Xmmword), code as u8);
        }
        let (junction, parts) = match predicate {
            False => return self.vector_number(0, Xmmword),
            True => return self.vector_number(u128::MAX, Xmmword),
            One => (Mnemonic::Andps, [Une, Ord]),
            Ueq => (Mnemonic::Orps, [Oeq, Uno]),
            _ => return self.compare_float_lanes(mnemonic, predicate.swapped(), right, left),
        };
        let [first, second] = parts.map(|part| self.compare_float_lanes(mnemonic, part, left, right));
        self.join(junction, first, second)
    }
}
