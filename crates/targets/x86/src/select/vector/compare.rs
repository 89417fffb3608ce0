//! Comparisons of vectors: into lanes of 0 and -1, into a mask register, or into the bits of an integer.

use bezoar_ir::{FloatPredicate, IntPredicate, Intrinsic};

use crate::asm::Register;
use crate::machine_op::Evex;
use crate::select::prelude::*;
use crate::{Features, packed};

/// In the order of their encodings. SSE has the first eight.
const FLOAT_PREDICATES: [FloatPredicate; 16] = {
    use FloatPredicate::*;
    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord, Ueq, Ult, Ule, False, One, Oge, Ogt, True]
};

fn float_code(predicate: FloatPredicate) -> u8 {
    FLOAT_PREDICATES.iter().position(|&own| own == predicate).expect("AVX has every predicate") as u8
}

fn integer_code(predicate: IntPredicate) -> u8 {
    use IntPredicate::*;
    match predicate {
        Eq => 0,
        Slt | Ult => 1,
        Sle | Ule => 2,
        Ne => 4,
        Sge | Uge => 5,
        Sgt | Ugt => 6,
    }
}

impl Selector<'_> {
    /// All ones in the lanes where the comparison holds.
    pub(super) fn compare_to_lanes(&mut self, comparison: Inst, may_fold: bool) -> Virtual {
        let (mut op, [mut left, mut right]) = (self.body.op(comparison), self.compared(comparison));
        if op == Op::ICmp(IntPredicate::Slt) {
            (op, left, right) = (Op::ICmp(IntPredicate::Sgt), right, left);
        } else if op == Op::ICmp(IntPredicate::Eq) {
            (left, right) = self.commuted(left, right);
        }
        let (features, lane, size) = (self.features, self.lane_type(left), self.size(left));
        let instruction = |action| packed::instruction(features, action, lane, size);
        let first = self.register(left);
        match (op, instruction(op.into())) {
            (Op::FCmp(predicate), Some(mnemonic)) => {
                let second = self.register(right);
                self.compare_float_lanes(mnemonic, predicate, size, [first, second])
            }
            (_, Some(mnemonic)) => {
                let second = self.register_or_memory_if(right, size, may_fold);
                self.combine(mnemonic, size, first, second)
            }
            (Op::ICmp(IntPredicate::Ule), _) => {
                let [least, equal] = [Intrinsic::Umin.into(), Op::ICmp(IntPredicate::Eq).into()]
                    .map(|action| instruction(action).expect("an unsigned comparison is legal with both"));
                let second = self.register_or_memory_if(right, size, may_fold);
                let least = self.combine(least, size, first, second);
                self.combine(equal, size, least, Anywhere(first, size))
            }
            _ => {
                let second = self.register(right);
                self.compare_quadwords(op == Op::ICmp(IntPredicate::Eq), first, second)
            }
        }
    }

    /// The operands of a comparison, with the one that may be in memory last if their order does not matter.
    fn compared(&self, comparison: Inst) -> [Value; 2] {
        let [left, right] = self.body.first_operands(comparison);
        match self.body.op(comparison) {
            Op::ICmp(predicate) if predicate.is_equality() => self.commuted(left, right).into(),
            _ => [left, right],
        }
    }

    /// For SSE2. To be greater, the upper halves decide, and where they are equal, the borrow from the lower halves.
    fn compare_quadwords(&mut self, is_equality: bool, left: Virtual, right: Virtual) -> Virtual {
        let mut join = |mnemonic, left, right| self.combine(mnemonic, Xmmword, left, Anywhere(right, Xmmword));
        let equal = join(Mnemonic::Pcmpeqd, left, right);
        if is_equality {
            let swapped = self.doublewords(equal, 0b10_11_00_01);
            return self.combine(Mnemonic::Pand, Xmmword, equal, Anywhere(swapped, Xmmword));
        }
        let (borrow, by_upper) = (join(Mnemonic::Psubq, right, left), join(Mnemonic::Pcmpgtd, left, right));
        let by_lower = join(Mnemonic::Pand, borrow, equal);
        let upper = join(Mnemonic::Por, by_lower, by_upper);
        self.doublewords(upper, 0b11_11_01_01)
    }

    fn doublewords(&mut self, source: Virtual, picks: i64) -> Virtual {
        let result = self.temporary(Class::Float);
        self.emit(Mnemonic::Pshufd, [Write(result, Xmmword), Anywhere(source, Xmmword), Immediate(picks)]);
        result
    }

    fn compare_float_lanes(
        &mut self,
        mnemonic: Mnemonic,
        predicate: FloatPredicate,
        size: Size,
        [left, right]: [Virtual; 2],
    ) -> Virtual {
        use FloatPredicate::*;
        let code = float_code(predicate);
        if code < 8 || self.features.contains(Features::AVX) {
            let result = self.temporary(Class::Float);
            self.emit(mnemonic, [Modify(result, left, size), Anywhere(right, size), Immediate(code.into())]);
            return result;
        }
        let (junction, parts) = match predicate {
            False => return self.vector_number(0, size),
            True => return self.vector_number(u128::MAX, size),
            One => (Mnemonic::Andps, [Une, Ord]),
            Ueq => (Mnemonic::Orps, [Oeq, Uno]),
            _ => return self.compare_float_lanes(mnemonic, predicate.swapped(), size, [right, left]),
        };
        let [first, second] = parts.map(|part| self.compare_float_lanes(mnemonic, part, size, [left, right]));
        self.combine(junction, size, first, Anywhere(second, size))
    }

    /// Sets the bits of `mask` where the comparison holds, but only those that are set in `within`.
    pub(super) fn compare_to_mask(
        &mut self,
        mask: Register,
        within: Option<Register>,
        comparison: Inst,
        may_fold: bool,
    ) {
        use Mnemonic::*;
        let (op, [left, right]) = (self.body.op(comparison), self.compared(comparison));
        let (size, evex) = (self.size(left), Evex { mask: within, ..Evex::NONE });
        if let Op::ICmp(predicate @ (IntPredicate::Eq | IntPredicate::Ne)) = op
            && self.context.is_zero(right)
        {
            let choices = match predicate {
                IntPredicate::Eq => [Vptestnmb, Vptestnmw, Vptestnmd, Vptestnmq],
                _ => [Vptestmb, Vptestmw, Vptestmd, Vptestmq],
            };
            let [first, second] = self.tested(left, may_fold);
            return self.emit_evex(self.by_lane(left, choices), &[Named(mask), first, second], evex);
        }
        let (mnemonic, code) = match op {
            Op::FCmp(predicate) => (if self.lane_bits(left) == 32 { Vcmpps } else { Vcmppd }, float_code(predicate)),
            Op::ICmp(predicate) if predicate.is_signed() => {
                (self.by_lane(left, [Vpcmpb, Vpcmpw, Vpcmpd, Vpcmpq]), integer_code(predicate))
            }
            Op::ICmp(predicate) => (self.by_lane(left, [Vpcmpub, Vpcmpuw, Vpcmpud, Vpcmpuq]), integer_code(predicate)),
            _ => unreachable!("only comparisons are compared"),
        };
        let (left, right) = (Read(self.register(left), size), self.register_or_memory_if(right, size, may_fold));
        self.emit_evex(mnemonic, &[Named(mask), left, right, Immediate(code.into())], evex);
    }

    /// Two arguments whose `and` is `value`.
    fn tested(&mut self, value: Value, may_fold: bool) -> [Argument; 2] {
        let size = self.size(value);
        let Some((inst, Op::Binary(BinaryOp::And))) = self.exclusive(value) else {
            return [Read(self.register(value), size); 2];
        };
        let [left, right] = self.body.first_operands(inst);
        let (left, right) = self.commuted(left, right);
        [Read(self.register(left), size), self.register_or_memory_if(right, size, may_fold)]
    }

    /// An integer with a bit for each lane of a comparison. Without mask registers, that can only ask for the signs.
    pub(in crate::select) fn comparison_bits(&mut self, value: Value) -> Virtual {
        let comparison = value.as_inst().expect("a vector is cast to an integer only as a comparison");
        let [left, right] = self.body.first_operands(comparison);
        let (size, bits) = (self.size(left), self.lane_bits(left));
        let is_sign = self.body.op(comparison) == Op::ICmp(IntPredicate::Slt) && self.context.is_zero(right);
        if is_sign && (size == Xmmword || (size == Ymmword && bits != 16)) {
            let vector = self.register(left);
            return self.signs(vector, size, bits);
        }
        self.compare_to_mask(K1, None, comparison, self.exclusive(value).is_some());
        self.read_mask(K1, 8 * size.bytes() / bits)
    }

    fn signs(&mut self, mut vector: Virtual, size: Size, lane_bits: u32) -> Virtual {
        if lane_bits == 16 {
            let zero = self.vector_number(0, size);
            vector = self.combine(Mnemonic::Packsswb, size, vector, Read(zero, size));
        }
        let mnemonic = match lane_bits {
            32 => Mnemonic::Movmskps,
            64 => Mnemonic::Movmskpd,
            _ => Mnemonic::Pmovmskb,
        };
        self.produce(mnemonic, Class::Integer, Dword, Read(vector, size))
    }
}
