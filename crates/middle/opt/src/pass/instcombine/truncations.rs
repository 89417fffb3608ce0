//! Computes a truncated expression in the narrow type, if it was only widened on the way, as C's promotions do.

use bezoar_ir::*;
use bezoar_target::uniform_int;
use smallvec::SmallVec;

use super::Combiner;
use crate::pass::vectorise::lanewise::Lanewise;
use crate::pass::vectorise::narrowing::{Demand, Part, can_narrow, extension, narrowed};

impl Combiner<'_> {
    pub(super) fn through_truncation(&mut self, inst: Inst) -> Option<Value> {
        if self.body.op(inst) != Op::Cast(CastOp::Trunc) || !self.may_build() {
            return None;
        }
        let (ty, [wide]) = (self.body[inst].ty, self.body.first_operands(inst));
        let width = self.context.lane_type(ty).int_width().filter(|width| matches!(width, 8 | 16 | 32))?;
        let part = |value: Value| {
            let is_local = value.as_inst().is_some_and(|own| self.body.parent(own) == self.body.parent(inst));
            if is_local && self.has_one_use(value) { Part::Inner } else { Part::Refused }
        };
        let demand = Demand { width, bits: width };
        if extension(self.body, wide).is_some() || !can_narrow(self.context, self.body, wide, demand, part) {
            return None;
        }
        Some(self.narrow(wide, demand, ty))
    }

    fn narrow(&mut self, value: Value, demand: Demand, ty: Type) -> Value {
        if let Some(int) = uniform_int(self.context, value) {
            return self.context.int(ty, int.low_bits() as i64).into();
        } else if let Some((source, is_signed)) = extension(self.body, value) {
            let op = Op::Cast(if is_signed { CastOp::SExt } else { CastOp::ZExt });
            return if self.function().type_of(source) == ty {
                self.share(source)
            } else {
                self.make(op, ty, &[source])
            };
        }
        let step = value.as_inst().and_then(|inst| Some((inst, narrowed(self.context, self.body, inst, demand)?)));
        let (inst, step) = step.expect("the whole expression can be narrowed");
        let mut operands = SmallVec::<[Value; 3]>::from_slice(step.operation.operands(self.body, inst));
        for (index, operand) in operands.iter_mut().enumerate() {
            *operand = if step.operands.contains(&index) {
                self.narrow(*operand, step.demand, ty)
            } else {
                self.share(*operand)
            };
        }
        match step.operation {
            Lanewise::Op(op) => self.build(op, Flags::empty(), ty, &operands),
            Lanewise::Intrinsic(Intrinsic::Abs) => {
                self.call(Intrinsic::Abs, ty, &[operands[0], Constant::FALSE.into()])
            }
            Lanewise::Intrinsic(intrinsic) => self.call(intrinsic, ty, &operands),
        }
    }
}
