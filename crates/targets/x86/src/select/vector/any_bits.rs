//! The `or` of all lanes of a vector. Mostly it is only compared with zero, which is `ptest`.

use bezoar_ir::Intrinsic;

use crate::select::prelude::*;

impl Selector<'_> {
    pub(in crate::select) fn or_of_lanes(&mut self, vector: Value) -> Virtual {
        let (lane, mut rest) = (size_of(self.lane_type(vector)), self.register(vector));
        if self.size(vector) == Ymmword {
            let upper = self.upper_half(rest, Ymmword);
            rest = self.combine(Mnemonic::Por, Xmmword, upper, Read(rest, Xmmword));
        }
        for distance in [8, 4, 2, 1].into_iter().filter(|&distance| distance >= lane.bytes()) {
            let upper = self.combine(Mnemonic::Psrldq, Xmmword, rest, Immediate(distance.into()));
            rest = self.combine(Mnemonic::Por, Xmmword, upper, Read(rest, Xmmword));
        }
        self.cross(rest, widened(lane))
    }

    /// If `value` is such an `or` that is only compared, tests the vector and returns the condition for its being zero.
    pub(in crate::select) fn test_lanes(&mut self, value: Value, may_fold: bool) -> Option<Condition> {
        let (inst, Op::Call(..)) = self.exclusive(value)? else { return None };
        if self.body.intrinsic(self.context, inst)? != Intrinsic::VectorReduceOr {
            return None;
        }
        let vector = self.unwrapped(self.body.operands(inst)[1]);
        let size = self.size(vector);
        let Some((both, Op::Binary(BinaryOp::And))) = self.exclusive(vector) else {
            let vector = self.register(vector);
            self.emit(Mnemonic::Ptest, [Read(vector, size), Again(size)]);
            return Some(Condition::Equal);
        };
        let [left, right] = self.body.first_operands(both);
        let ((first, second), condition) = match (self.complemented(left), self.complemented(right)) {
            (Some(inner), _) => ((inner, right), Condition::Below),
            (_, Some(inner)) => ((inner, left), Condition::Below),
            _ => (self.commuted(left, right), Condition::Equal),
        };
        let arguments = [Read(self.register(first), size), self.register_or_memory_if(second, size, may_fold)];
        self.emit(Mnemonic::Ptest, arguments);
        Some(condition)
    }
}
