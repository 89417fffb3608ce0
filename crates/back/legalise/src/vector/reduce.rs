//! `llvm.vector.reduce.*`.

use bezoar_ir::Flags;

use crate::prelude::*;

impl<'e> Expander<'e> {
    pub(super) fn reduction(&'e self, intrinsic: Intrinsic, flags: Flags, operands: &[Term<'e>]) -> Option<Term<'e>> {
        use Intrinsic::*;
        let binary = |op| Action::Op(Op::Binary(op));
        let step = match intrinsic {
            VectorReduceAdd => binary(BinaryOp::Add),
            VectorReduceMul => binary(BinaryOp::Mul),
            VectorReduceAnd => binary(BinaryOp::And),
            VectorReduceOr => binary(BinaryOp::Or),
            VectorReduceXor => binary(BinaryOp::Xor),
            VectorReduceFadd => binary(BinaryOp::FAdd),
            VectorReduceFmul => binary(BinaryOp::FMul),
            VectorReduceSmax => Smax.into(),
            VectorReduceSmin => Smin.into(),
            VectorReduceUmax => Umax.into(),
            VectorReduceUmin => Umin.into(),
            VectorReduceFmax => Maxnum.into(),
            VectorReduceFmin => Minnum.into(),
            VectorReduceFmaximum => Maximum.into(),
            VectorReduceFminimum => Minimum.into(),
            _ => return None,
        };
        let (&(mut vector), start) = operands.split_last()?;
        let combine = |left: Term<'e>, right: Term<'e>| {
            let operands = [left.value, right.value];
            let plain = Operation::new(self.context(), &self.body(), step, left.ty, &operands);
            self.perform(&Operation { flags: flags & Flags::FAST, ..plain })
        };
        if let (Shape::Mask(_), VectorReduceAnd | VectorReduceOr) = (vector.shape(), intrinsic) {
            let mask =
                self.merged_registers(if intrinsic == VectorReduceOr { BinaryOp::Or } else { BinaryOp::And }, vector);
            let bits = mask.bitcast(Type::int(mask.lane_count()));
            return Some(if intrinsic == VectorReduceOr { bits.differs(0) } else { bits.equals(-1) });
        }
        // Only the reductions that have a start value have an order.
        let may_reorder = start.is_empty() || flags.contains(Flags::REASSOC);
        while may_reorder && vector.lane_count() % 4 == 0 && self.legality.register_type(vector.ty).is_some() {
            let half = vector.lane_count() / 2;
            vector = combine(vector.shuffle(vector, 0..half), vector.shuffle(vector, half..2 * half));
        }
        start.iter().copied().chain(self.lanes(vector)).reduce(combine)
    }
}
